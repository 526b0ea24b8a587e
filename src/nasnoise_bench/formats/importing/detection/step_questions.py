"""What a column of epochs or steps leaves open. Each question names the answering option."""

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing import vocabulary
from nasnoise_bench.formats.importing.case_means import numbered
from nasnoise_bench.formats.importing.choices import Choices
from nasnoise_bench.formats.importing.detection.cases import distinct
from nasnoise_bench.formats.importing.detection.curves import (
    each_row_is_a_run,
    run_columns,
    steps_as_in_a_log,
)
from nasnoise_bench.formats.importing.detection.layout import Layout
from nasnoise_bench.formats.importing.detection.trackers import WANDB
from nasnoise_bench.formats.importing.numbers import plain_numbers
from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of, words
from nasnoise_bench.formats.results.fields import is_blank
from nasnoise_bench.wording import listed

_FEW_LENGTHS = 5  # A sweep seldom tries more numbers of epochs than this.


def ask_what_steps_are(
    frame: pd.DataFrame, layout: Layout, choices: Choices, unused: list[str], program: str | None
) -> None:
    naming, step = layout.settings.naming, layout.roles.get("step")
    if step is None and choices.fidelity is None:
        _ask_if_runs_finished(frame, layout, unused, program)
    if choices.config:
        return
    _ask_for_fixed_settings(frame, layout)
    if counter := next(filter(vocabulary.names_progress, naming), None):
        raise _curve_or_settings(counter, naming)
    if choices.fidelity is None and step:
        _ask_if_curves_join_runs(frame, layout, unused)
    elif step is None and choices.repeated is None:
        _ask_if_lengths_were_set(frame, layout, unused)


def _ask_for_fixed_settings(frame: pd.DataFrame, layout: Layout) -> None:
    """Refuses a setting that changes along the curves, as a logged learning rate does."""
    naming = layout.settings.naming
    counters = [name for name in frame if kind_of(name) is Kind.FIDELITY]
    step = layout.roles.get("step") or next(filter(vocabulary.names_progress, counters), None)
    changing = [name for name in naming if vocabulary.may_follow_a_schedule(name)]
    if step is None or not changing or each_row_is_a_run(frame, step):
        return
    steps = pd.Series(plain_numbers(frame[step]))

    def starts(run: list[str]) -> pd.Series:
        return steps.groupby(numbered(frame, run)).transform("min")

    fixed = [n for n in run_columns(layout.settings, layout.roles) if n not in {*changing, step}]
    start = starts(fixed)
    late = next((name for name in changing if (starts([*fixed, name]) > start).any()), None)
    if late and steps_as_in_a_log(frame, step, fixed):
        raise InputError(
            f"{listed([late])} seems to change with {listed([step])} during a run. Name the "
            "columns that stay fixed in a run with --config. If the runs began with different "
            "values, first add a column that holds each run's initial value."
        )


def _ask_if_curves_join_runs(frame: pd.DataFrame, layout: Layout, unused: list[str]) -> None:
    """Refuses to join rows into curves if they may be separate trainings."""
    step, naming = layout.roles["step"], layout.settings.naming
    run = run_columns(layout.settings, layout.roles)
    settings = [name for name in unused if kind_of(name) is Kind.SETTING]
    # A cyclic schedule jumps about too, but keeps returning to the same few values.
    are_new = settings and 2 * distinct(frame, [*run, *settings]) > len(frame)
    if are_new and any(_jumps_about(frame, name, step, run) for name in settings):
        raise _curve_or_settings(step, [*naming, *settings])
    values = np.unique(plain_numbers(frame[step].drop_duplicates()))
    gaps = np.diff(values[np.isfinite(values)])
    if vocabulary.names_a_length(step) and len(values) <= _FEW_LENGTHS and (gaps != 1).any():
        raise _curve_or_settings(step, [*naming, step])
    if len(gaps) > 1 and not np.ptp(gaps):
        return
    # A column with one value at each step is a schedule, or the setting that decides the length.
    tied = [
        name
        for name in unused
        if kind_of(name) in (Kind.SETTING, Kind.UNKNOWN)
        and 1 < frame[name].nunique() <= len(frame) / 2
        and distinct(frame, [step, name]) == distinct(frame, [step])
    ]
    if tied and not steps_as_in_a_log(frame, step, run):
        raise _curve_or_settings(step, [*naming, *tied])


def _jumps_about(frame: pd.DataFrame, name: str, step: str, run: list[str]) -> bool:
    """Whether a column rises and falls from step to step, as the trials of a search do."""
    order = np.argsort(plain_numbers(frame[step]), kind="stable")
    runs = numbered(frame, run)[order]
    moves = pd.Series(plain_numbers(frame[name])[order]).groupby(runs).diff()
    turns = (moves * moves.groupby(runs).shift()).dropna()
    return bool((turns < 0).sum() > max(len(turns) / 3, runs.max() + 1))


def _ask_if_lengths_were_set(frame: pd.DataFrame, layout: Layout, unused: list[str]) -> None:
    """Refuses repeats whose lengths differ, which a sweep or early stopping may have set."""
    naming, keys = layout.settings.naming, list(layout.roles.values())
    # A sweep over lengths would have run each shared seed or split once for each length.
    if keys and distinct(frame, keys) < len(frame):
        return
    for name in unused:
        if kind_of(name) is not Kind.FIDELITY:
            continue
        count, configs = frame[name].nunique(), distinct(frame, naming)
        sizes = np.bincount(numbered(frame, [*naming, name]))
        if len(sizes) == configs or count > len(frame) / 2:
            continue
        is_grid = len(sizes) == count * configs and 2 * sizes.min() >= sizes.max()
        if is_grid or (vocabulary.names_a_length(name) and count <= _FEW_LENGTHS):
            raise InputError(
                f"Rows that would count as repeats differ in {listed([name])}. Give --config "
                f"{listed([','.join([*naming, name])], 1, 400)} if it is a setting, --fidelity "
                f"{listed([name])} if the rows are points on curves, or --repeated runs if it only "
                "says where each run stopped."
            )


def _curve_or_settings(step: str, settings: list[str]) -> InputError:
    return InputError(
        f"Rows that differ in {listed([step])} may be one training or several. Give --fidelity "
        f"{listed([step])} if they are points on one curve, or --config "
        f"{listed([','.join(settings)], 1, 400)} if they are different settings."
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
    ends = pd.Series(plain_numbers(frame[name]), frame.index)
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
