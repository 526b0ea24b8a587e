"""Results that an earlier version imported, which did not make today's checks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from nasnoise_bench.arguments import FAULT
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing import vocabulary
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.measures import as_meant
from nasnoise_bench.formats.importing.runs import one_row_a_run
from nasnoise_bench.formats.results import REPLICATE_COLUMNS, Part, Results
from nasnoise_bench.wording import listed

_SCORED_PARTS = ("curves", "cases", "classes")
# Earlier versions gave these warnings where we now ask. Only the original files can answer them.
_OPEN = re.compile(
    "are ranked together|measured on the training data|on the cases that it trained on"
    "|are taken as seeds|count as repeats differ|There is no seed column|The scores differ in"
    "|Duplicate keys:|have no row at fidelity|means of grouped runs|taken as a training of its own"
    "|are one number, but count as|both a configuration and its replicate"
)
_OF_DIRECTION = "does not export a study's direction"
# These warnings no longer hold once the scores are corrected.
_OF_SCORES = re.compile(
    "^Infinite:|a sentinel for failure|look like fractions|may flatter it|failed or missing"
    "|do not compare|^Not all runs have|^Counted as failed"
)


def rechecked(
    stored: Results, notes: Sequence[str], choices: Choices, knows_direction: bool
) -> Results:
    """The results as today's import would give them, or `stored` if that changes no score.

    `notes` are the notes of the first import.
    """
    named = re.search(r"\bscore = '([^']*)'", " ".join(notes))
    measure = stored.score_name or (named[1] if named else vocabulary.UNNAMED)
    if doubt := next(filter(_OPEN.search, stored.warnings), None):
        raise InputError(
            f'Its import left a doubt open: "{doubt}" Import the original files '
            "again, or give --as-before if the results are right as they are."
        )
    warnings = [text for text in stored.warnings if _OF_DIRECTION not in text]
    is_open = len(warnings) < len(stored.warnings) or vocabulary.lower_is_better(measure)
    if is_open and not (stored.minimize or knows_direction):
        raise InputError(
            f"Its import took higher values of {listed([measure])} as better. Give "
            "--minimize or --maximize."
        )
    remarks = Remarks()
    frame, parts = _with_todays_scores(stored, measure, choices, remarks)
    kept = {name: part for name, part in stored.parts.items() if name not in _SCORED_PARTS}
    if frame is None:
        is_same = len(warnings) == len(stored.warnings)
        return stored if is_same else replace(stored, warnings=tuple(warnings))
    note = "An earlier version imported these results, so their scores were checked again."
    return replace(
        stored,
        frame=frame,
        parts=kept | {name: part.copy for name, part in parts.items()},
        notes=(*stored.notes, note, *remarks.notes),
        warnings=(*(text for text in warnings if not _OF_SCORES.search(text)), *remarks.warnings),
    )


def marked(stored: Results, notes: Sequence[str], knows_direction: bool) -> Results:
    """The stored values. If today's checks find fault with them, the statistics refuse them."""
    try:
        today = rechecked(stored, notes, Choices(), knows_direction)
        if today.frame is stored.frame:
            return today
        cause = "It counts a marker such as -999, a signed error or a failed case wrongly."
    except InputError as error:
        cause = str(error)
    fault = (
        f"{listed([stored.name])} was imported by an earlier version. "
        f"{cause} For figures that are right, make a checked copy with `nasnoise import FOLDER -o "
        "NEW`, or use load_results(FOLDER, as_before=False)."
    )

    def mark(part: Part) -> pd.DataFrame | None:
        if (frame := part()) is not None:
            frame.attrs[FAULT] = fault
        return frame

    stored.frame.attrs[FAULT] = fault
    parts = {name: partial(mark, part) for name, part in stored.parts.items()}
    return replace(stored, parts=parts, warnings=(*stored.warnings, fault))


def _with_todays_scores(
    stored: Results, measure: str, choices: Choices, remarks: Remarks
) -> tuple[pd.DataFrame | None, dict[str, pd.DataFrame]]:
    """The runs and their parts. The runs are None if every score stays as it is."""
    minimize, finest = stored.minimize, stored.cases if stored.classes is None else stored.classes
    if finest is None:
        frame = as_meant(stored.frame, measure, minimize, choices, remarks)
        if stored.curves is None:
            return (None if _agree(frame["score"], stored.frame["score"]) else frame), {}
        curves = as_meant(stored.curves, measure, minimize, choices, Remarks())
        pairs = (frame, stored.frame), (curves, stored.curves)
        is_same = all(_agree(new["score"], old["score"]) for new, old in pairs)
        return (None if is_same else frame), {"curves": curves}
    rows = as_meant(finest, measure, minimize, choices, remarks)
    runs, parts = one_row_a_run(rows, choices, minimize, remarks)
    key = [name for name in ("config", *REPLICATE_COLUMNS) if name in runs and name in stored.frame]
    both = runs.merge(stored.frame, on=key)
    if _agree(rows["score"], finest["score"]) and _agree(both["score_x"], both["score_y"]):
        return None, {}
    if stored.curves is not None:
        remarks.notes.append("The curves are left out, since they are means of the earlier scores.")
    return runs, parts


def _agree(first: pd.Series, second: pd.Series) -> bool:
    return np.allclose(first, second, rtol=1e-9, atol=0, equal_nan=True)
