"""The two downloads of the Weights & Biases website: a chart, and a table of runs."""

import re

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices
from nasnoise_bench.formats.importing.readers.joined import joined
from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of
from nasnoise_bench.formats.results.fields import TEXT, is_blank, labels

RUN = "Name"
_BOUNDS = ("__min", "__max")
_ONLY_THERE = {"Created", "Sweep", "Job Type", "_wandb"}
_ALSO_ELSEWHERE = {"State", "Runtime", "Notes", "User", "Tags", "Group", "ID", "Hostname"}


def is_run_table(frame: pd.DataFrame) -> bool:
    """Whether this is a table of runs. Any column that the page hid is missing from it."""
    columns = set(frame.columns)
    if RUN not in columns:
        return False
    names = frame[RUN].head(100).astype(str)
    is_generated = names.is_unique and names.str.fullmatch(r"[a-z]+-[a-z]+-\d+").all()
    return bool(columns & _ONLY_THERE or len(columns & _ALSO_ELSEWHERE) > 2 or is_generated)


def is_chart(frame: pd.DataFrame) -> bool:
    lines = [name for name in frame if " - " in name]
    return len(lines) < frame.shape[1] and any(name.lower().endswith(_BOUNDS) for name in lines)


def rows_of_chart(frame: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """A row for each run and step, from columns such as "calm-sea-1 - val/dice"."""
    names = [name for name in frame if " - " in name]
    axis = min(frame.columns.drop(names), key=lambda name: kind_of(name) is not Kind.FIDELITY)
    step = axis if kind_of(axis) is Kind.FIDELITY else "Step"
    runs: dict[str, dict[str, str]] = {}
    is_grouped = False
    for name in names:
        run, _, measure = name.rpartition(" - ")
        if name.lower().endswith(_BOUNDS):
            is_grouped |= name[:-5] in frame and _differ(frame[name], frame[name[:-5]])
        elif not re.fullmatch(r"_(step|runtime|timestamp)", measure):
            runs.setdefault(run, {})[measure] = name
    parts = []
    for run, measures in runs.items():
        rows = pd.DataFrame({measure: frame[name] for measure, name in measures.items()})
        rows[step], rows[RUN] = frame[axis], pd.Series(run, index=frame.index, dtype=TEXT)
        logged = ~pd.DataFrame({name: is_blank(rows[name]) for name in measures}).all(axis=1)
        # A run that logged nothing still counts, as failed.
        parts.append(rows[logged.to_numpy()] if logged.any() else rows.head(1))
    if is_grouped and not (choices.config or choices.seed):
        raise InputError(
            "The chart's lines are means of grouped runs or of steps, which vary less than runs "
            "do. Ungroup the runs before the download. Or give --seed Name if each line is one "
            "run, or --config Name if each is a configuration."
        )
    if not parts:
        raise InputError("The chart has no line. Download one that shows the score.")
    rows = joined(parts)
    return rows[[step, *rows.columns.drop(step)]]


def _differ(bound: pd.Series, line: pd.Series) -> bool:
    first, second = (
        pd.to_numeric(labels(fields).str.replace(",", ".").astype(object), errors="coerce")
        for fields in (bound, line)
    )
    return bool(((first - second).abs() > 0).any())
