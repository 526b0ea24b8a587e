"""Regret on a task: what it is measured from, and the reference rows that need no search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.searching.landscapes import parts_of
from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments import regret
from nasnoise_bench.experiments.answers import HiddenScores
from nasnoise_bench.leaderboards.tasks import SURROGATE, TABLE, OpenTask
from nasnoise_bench.store.standard import StandardView

_SAMPLED = 500  # The median of a surrogate's space is taken over this many configurations.
_LEAST_SCALE = 1e-9
_TEST_REGRET = ["test_regret", *parts_of("test_regret")]


@dataclass(frozen=True)
class Task:
    """`scale` is the Dice between the best configuration and the median one: a regret of 1.

    `floor` is the regret that is left after training every configuration on all visible replicates.
    `transfer` is the configuration that is best on the other tasks.
    """

    name: str
    basis: str  # "table", "surrogate" or "train"
    budgets: tuple[int, ...]
    scale: float
    floor: float | None
    content_hash: str
    surrogate_hash: str | None
    credit: tuple[str, ...]
    transfer: str | None = None


def scored(
    task: OpenTask, runs: pd.DataFrame, budgets: Sequence[int], transfer: str | None
) -> tuple[Task, pd.DataFrame]:
    """The task's description, and its runs with `regret`, `raw_regret` and `test_regret` added."""
    assert task.basis
    measure = {TABLE: _of_table, SURROGATE: _of_surrogate}.get(task.basis, _of_live_table)
    best, scale, floor = measure(task, runs)
    if not scale > _LEAST_SCALE:
        raise InputError(
            f"No configuration of {task.name} beats the median one, so regret has no scale there. "
            "Leave that task out."
        )
    runs = regret.with_regret(runs, best, scale)
    runs[_TEST_REGRET] = _test_regret(task, runs) if task.basis == TABLE else np.nan
    dataset = task.bench.table.info.dataset
    credit = tuple(filter(None, (dataset.licence, dataset.source)))
    measured = task.name, task.basis, tuple(budgets), scale, floor
    return Task(*measured, *task.hashes, credit, transfer), runs


@dataclass(frozen=True)
class Constant:
    """The one configuration with the least mean regret on all tasks, chosen in hindsight."""

    arch: str
    regret: float


def constants(tasks: Sequence[OpenTask]) -> tuple[dict[OpenTask, str], Constant | None]:
    """For each exhaustive task, the configuration with the least mean regret on the others; and
    the best configuration on all. Both are empty unless several such tasks share a space."""
    whole = [task for task in tasks if task.basis == TABLE]
    if len(whole) < 2 or len({task.bench.space.architectures for task in whole}) > 1:
        return {}, None
    archs = whole[0].bench.space.architectures
    regrets = {}
    for task in whole:
        scores = task.hidden.of(archs, "independent_score")[..., 0]
        short = (scores.max(axis=0) - scores).mean(axis=1)
        regrets[task] = short / max(_lead_over_median(scores), _LEAST_SCALE)

    def best_on(others: Iterable[OpenTask]) -> Constant:
        means = np.mean([regrets[task] for task in others], axis=0)
        return Constant(archs[means.argmin()], float(means.min()))

    transfers = {task: best_on(t for t in whole if t is not task).arch for task in whole}
    return transfers, best_on(whole)


def constant_rows(task: OpenTask, arch: str, runs: pd.DataFrame) -> pd.DataFrame:
    """One configuration as the answer on each landscape of `runs`, at each of their budgets."""
    places = runs[["task", "landscape", "budget"]].drop_duplicates()
    return task.hidden.added_to(places.assign(arch=arch, evaluations=0))


def _of_table(task: OpenTask, runs: pd.DataFrame) -> tuple[pd.DataFrame, float, float | None]:
    scores = task.whole_space
    best = regret.best_hidden_scores(runs, scores)
    hidden = scores[:, regret.HIDDEN_PARTITIONS[best.index]]  # by configuration and landscape
    independent = hidden.mean(axis=2)
    chosen = (scores.sum(axis=1, keepdims=True) - hidden.sum(axis=2)).argmax(axis=0)
    short = best.to_numpy().mean() - independent[chosen, np.arange(len(best))].mean()
    scale = _lead_over_median(independent)
    return best, scale, float(short) / max(scale, _LEAST_SCALE)


def _of_surrogate(task: OpenTask, runs: pd.DataFrame) -> tuple[pd.DataFrame, float, None]:
    bench, best = task.bench, regret.best_hidden_scores(runs, None)
    # A search cannot find what the surrogate cannot answer for.
    archs = filter(bench.evaluator().name, bench.space.sample_many(_SAMPLED))
    scores = np.array([[bench.query(a, "cv", r).score for r in regret.FIRST_FOLDS] for a in archs])
    independent = scores[:, regret.HIDDEN_PARTITIONS[best.index]].mean(axis=2)
    return best, float(best.to_numpy().mean() - np.median(independent, axis=0).mean()), None


def _of_live_table(task: OpenTask, runs: pd.DataFrame) -> tuple[pd.DataFrame, float, None]:
    """The best is chosen among all configurations that have a landscape's hidden replicates.

    The median is taken over the table's uniform sample, or else over all stored configurations.
    """
    table = task.bench.live.table
    view = StandardView.read(table, ["dice", "test_dice"])
    means = view.frame("dice").mean(axis=1).drop(table.baselines(), errors="ignore")
    landscapes = np.unique(runs["landscape"])
    hidden = HiddenScores(view).of(means.index, "independent_score")[:, landscapes]
    top = hidden[np.nanargmax(hidden[..., 0], axis=0), np.arange(len(landscapes))]
    uniform = means[means.index.isin(table.planned_samples().get("uniform", ()))]
    median = (uniform if len(uniform) else means).median()
    # A few short searches may find nothing better than the median. The unit must stay positive.
    lead = top[:, 0].mean() - median
    scale = lead if lead > _LEAST_SCALE else means.max() - median
    return pd.DataFrame(top[:, 1:], landscapes, parts_of("independent_score")), float(scale), None


def _test_regret(task: OpenTask, runs: pd.DataFrame) -> NDArray:
    """As regret, but from the best and the median configuration on the test subjects."""
    landscapes, places = np.unique(runs["landscape"], return_inverse=True)
    scores = task.hidden.of(task.bench.space.architectures, "test_score")[:, landscapes]
    if not (scale := _lead_over_median(scores[..., 0])) > _LEAST_SCALE:
        return np.full((len(runs), len(_TEST_REGRET)), np.nan)
    best = scores[scores[..., 0].argmax(axis=0), np.arange(len(landscapes))]
    return (best[places] - runs[["test_score", *parts_of("test_score")]].to_numpy()) / scale


def _lead_over_median(scores: NDArray) -> float:
    """How far the best score lies above the median one, on average. A column is a landscape."""
    return float((scores.max(axis=0) - np.median(scores, axis=0)).mean())
