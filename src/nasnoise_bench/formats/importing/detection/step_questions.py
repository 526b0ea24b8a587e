"""What a column of epochs or steps leaves open. Each question names the answering option."""

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing import vocabulary
from nasnoise_bench.formats.importing.case_means import numbered
from nasnoise_bench.formats.importing.choices import Choices
from nasnoise_bench.formats.importing.detection.cases import distinct
from nasnoise_bench.formats.importing.detection.curves import (
    are_evenly_spaced,
    each_row_is_a_run,
    rows_per_step,
    step_values,
)
from nasnoise_bench.formats.importing.detection.layout import Layout
from nasnoise_bench.formats.importing.detection.trackers import WANDB
from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of, words
from nasnoise_bench.formats.results.fields import is_blank
from nasnoise_bench.wording import listed

_FEW_LENGTHS = 5  # A sweep seldom tries more numbers of epochs than this.


def ask_what_steps_are(
    frame: pd.DataFrame, layout: Layout, choices: Choices, unused: list[str], program: str | None
) -> None:
    if not choices.config:
        _ask_for_fixed_settings(frame, layout)
    if choices.fidelity is not None:
        return
    if "step" not in layout.roles:
        _ask_if_runs_finished(frame, layout, unused, program)
    elif not choices.config:
        _ask_if_steps_are_lengths(frame, layout, unused)


def _ask_for_fixed_settings(frame: pd.DataFrame, layout: Layout) -> None:
    """Refuses a setting that changes along the curves, as a logged learning rate does."""
    naming = layout.settings.naming
    counters = [name for name in frame if kind_of(name) is Kind.FIDELITY]
    step = layout.roles.get("step") or next(filter(vocabulary.names_progress, counters), None)
    if step is None or each_row_is_a_run(frame, step):
        return
    keys = [name for name in layout.roles.values() if name != step]
    changing = [name for name in naming if vocabulary.may_follow_a_schedule(name)]
    steps = pd.Series(step_values(frame[step]))

    def starts(run: list[str]) -> pd.Series:
        return steps.groupby(numbered(frame, run)).transform("min")

    fixed = [name for name in [*naming, *keys] if name not in {*changing, step}]
    late = [name for name in changing if (starts([*fixed, name]) > starts(fixed)).any()]
    if not late:
        return
    cells = rows_per_step(frame, step, fixed)
    # A further run that starts late adds rows, whereas a new value only replaces an earlier one.
    if are_evenly_spaced(cells) and not (cells.groupby("run")["rows"].diff() > 0).any():
        raise InputError(
            f"{listed(late[:1])} seems to change with {listed([step])} during a run. Name the "
            "columns that stay fixed in a run with --config. If the runs began with different "
            "values, first add a column that holds each run's initial value."
        )


def _ask_if_steps_are_lengths(frame: pd.DataFrame, layout: Layout, unused: list[str]) -> None:
    """Refuses to join rows into curves if they may be trainings of different lengths."""
    step, naming = layout.roles["step"], layout.settings.naming
    values = np.unique(step_values(frame[step].drop_duplicates()))
    gaps, are_few = np.diff(values[np.isfinite(values)]), len(values) <= _FEW_LENGTHS
    if (gaps == (1 if are_few else gaps[0])).all():
        return
    # A column with one value at each step is a schedule, or the setting that decides the length.
    tied = [
        name
        for name in unused
        if kind_of(name) in (Kind.SETTING, Kind.UNKNOWN)
        and 1 < frame[name].nunique() <= len(frame) / 2
        and distinct(frame, [step, name]) == distinct(frame, [step])
    ]
    if tied and not are_few:
        run = [*naming, *(name for name in layout.roles.values() if name != step)]
        tied = [] if are_evenly_spaced(rows_per_step(frame, step, run)) else tied
    if tied or (are_few and vocabulary.names_a_length(step)):
        whole = ",".join([*naming, *(tied or [step])])
        raise InputError(
            f"Rows that differ in {listed([step, *tied], 3)} may be one training or several. Give "
            f"--fidelity {listed([step])} if they are points on one curve, or --config "
            f"{listed([whole], 1, 400)} if they are different settings."
        )


def _ask_if_runs_finished(
    frame: pd.DataFrame, layout: Layout, unused: list[str], program: str | None
) -> None:
    """Refuses runs that ended early, since a tracker keeps the last score of a crashed run."""
    if Kind.STATUS in map(kind_of, frame):
        return
    names = sorted(filter(vocabulary.names_progress, unused), key=lambda n: "epoch" not in words(n))
    timed = [name for name in unused if words(name)[-1:] == ("runtime",) and program == WANDB]
    if not (names or timed):
        return
    name, naming = [*names, *timed][0], layout.settings.naming
    frame = frame[~is_blank(frame[next(iter(layout.scores.columns))])]
    ends = pd.Series(step_values(frame[name]), frame.index)
    longest = ends.groupby(numbered(frame, naming)).transform("max")
    early = (ends < longest / 4) & (program is not None)
    if names and (ends == ends.max()).mean() > 0.5:  # most runs keep to one schedule
        early = ends < ends.max()
    if early.any():
        remedy = "export them with their state"
        if names:
            remedy = f"give --fidelity {listed([f'{name}={ends.max():.15g}'])}"
        raise InputError(
            f"Runs such as that of row {frame.index[np.argmax(early)]} end at {listed([name])} "
            f"{ends[early].iloc[0]:g}, and others at {ends.max():g}. If they crashed, {remedy}. If "
            "their scores count, give --fidelity last."
        )
