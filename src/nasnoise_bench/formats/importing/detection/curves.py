"""Whether a column of steps traces learning curves, or says how long each run was."""

import numpy as np
import pandas as pd

from nasnoise_bench.formats.importing.case_means import numbered
from nasnoise_bench.formats.importing.detection import wandb
from nasnoise_bench.formats.importing.detection.roles import Roles
from nasnoise_bench.formats.importing.detection.settings import Settings
from nasnoise_bench.formats.importing.numbers import are_numbers, plain_numbers
from nasnoise_bench.formats.importing.vocabulary import (
    Kind,
    kind_of,
    may_follow_a_schedule,
    names_a_length,
    names_a_run,
    names_progress,
)

_MOSTLY = 0.75


def run_columns(settings: Settings, roles: Roles) -> list[str]:
    """The columns in which the rows of one curve agree."""
    return [*settings.naming, *(name for role, name in roles.items() if role != "step")]


def steps_as_in_a_log(frame: pd.DataFrame, step: str, run: list[str]) -> bool:
    """Whether the rows that agree in `run` advance in even steps, and seldom grow in number.

    If the rows are separate runs that stopped early, their epochs are unevenly spaced, and the
    lowest epoch has few rows.
    """
    cells = pd.DataFrame({"run": numbered(frame, run), "step": plain_numbers(frame[step])})
    cells = cells.groupby(["run", "step"]).size().rename("rows").reset_index()
    by_run = cells.groupby("run")
    if (by_run["rows"].median() <= by_run["rows"].first()).mean() <= _MOSTLY:
        return False
    gaps = by_run["step"].diff()
    # A run's last evaluation may come early.
    is_last = (by_run.cumcount(ascending=False) == 0) & (by_run.cumcount() > 2)
    changes = gaps.groupby(cells["run"]).diff()[~is_last].dropna()
    if 2 * len(changes) < by_run.ngroups:  # Two steps cannot show even spacing.
        return bool((gaps == 1).sum() > _MOSTLY * by_run.ngroups)
    return bool(np.isclose(changes, 0).mean() > _MOSTLY)


def each_row_is_a_run(frame: pd.DataFrame, step: str) -> bool:
    """Whether every row has a run's name of its own, so that no two rows are of one curve.

    A budget stays a fidelity even then, since successive halving may train anew for each.
    """
    if not (names_progress(step) or names_a_length(step)):
        return False
    names = [name for name in frame if kind_of(name) is Kind.ID and names_a_run(name)]
    if wandb.RUN in frame and (wandb.is_run_table(frame) or Kind.STATUS in map(kind_of, frame)):
        names.append(wandb.RUN)
    return any(frame[name].is_unique for name in names)


def at_one_step(frame: pd.DataFrame, step: str, titles: list[str], keys: list[str]) -> pd.DataFrame:
    """The rows of the commonest step, and one row of each run that lacks it.

    Runs with different batch sizes, for example, may have no step in common.
    """
    has_step = are_numbers(frame[step])
    kept = frame[step].isin(frame[step][has_step].value_counts().index[:1]).to_numpy(dtype=bool)
    fixed = [name for name in titles if not may_follow_a_schedule(name)]
    kept = kept | _first_rows_of_other_runs(frame, fixed, kept)
    if not has_step.all():
        kept |= _first_rows_of_other_runs(frame, [*titles, *keys], has_step | kept)
    return frame[kept]


def _first_rows_of_other_runs(frame: pd.DataFrame, run: list[str], seen: np.ndarray) -> np.ndarray:
    runs = pd.Index(numbered(frame, run))
    return ~(runs.isin(runs[seen]) | runs.duplicated())


def holds_curves(frame: pd.DataFrame, roles: Roles, settings: Settings) -> bool:
    """Whether the step column traces curves, and does not just say where each run stopped."""
    run = run_columns(settings, roles) + ([settings.run] if settings.run else [])
    frame = frame[are_numbers(frame[roles["step"]])]
    steps = frame[roles["step"]]
    counts = steps.value_counts()
    if "seed" not in roles and not settings.run:
        # Nothing marks a run, but curves have the most rows at their start, or as many throughout.
        values = plain_numbers(counts.index.to_series())
        at_start = counts.iloc[values.argsort()[0]]
        # A resumed log has a few of its steps twice.
        gaps = np.diff(np.sort(values))
        is_resumed = len(gaps) > 3 and np.ptp(gaps) == 0 and counts.iloc[0] <= 2 * counts.min()
        if max(at_start, counts.median()) <= _MOSTLY * counts.iloc[0] and not is_resumed:
            return steps_as_in_a_log(frame, roles["step"], run)
        if not run:
            return True
    at_commonest = frame[steps == counts.index[0]]
    runs = len(frame.drop_duplicates(run))
    if runs == len(frame):
        return False
    is_shared = len(at_commonest.drop_duplicates(run)) > _MOSTLY * runs
    return is_shared or steps_as_in_a_log(frame, roles["step"], run)
