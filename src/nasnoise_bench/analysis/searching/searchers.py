"""Which searcher finds better configurations, budget by budget."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis import win_rate
from nasnoise_bench.analysis.estimate import TAIL, Estimate
from nasnoise_bench.analysis.inputs.runs import dense
from nasnoise_bench.analysis.inputs.tidy_results import (
    MAX_RESULTS,
    require_columns,
    require_numbers,
)
from nasnoise_bench.analysis.searching.landscapes import (
    Mean,
    landscape_mean,
    over_tasks,
    parts_of,
    with_largest_overlap,
)
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import SEARCH_SETUPS, STANDARD_PARTITIONS

MAX_TESTS = 10_000

_BANDS = ("independent_score", "search_score", "test_score", "overfitting", "visited")
_COMPARED = "compared"
_OF_THE_SEARCH = ("search_score", "visited")  # these depend on no independent partition

Place = tuple[Hashable, Hashable]  # a task and a landscape


@dataclass(frozen=True)
class SearchPoint:
    """A searcher at one budget: means over landscapes. A figure needs two, or is None.

    Attributes:
        searcher: Its name.
        budget: In trainings.
        runs: The number of runs.
        landscapes: The number of landscapes that they searched.
        independent_score: The answers' score on replicates that the search did not see.
        search_score: Their score in the search.
        test_score: Their score on the test cases.
        overfitting: How much better the search score is than the independent one.
        visited: The share of the space that was evaluated.
        score: The mean of the column that was compared.
        rank: Its mean rank over the landscapes that all searchers have; 1 is best.
    """

    searcher: str
    budget: float
    runs: int
    landscapes: int
    independent_score: Estimate | None
    search_score: Estimate | None
    test_score: Estimate | None
    overfitting: Estimate | None
    visited: Estimate | None
    score: Estimate | None = None
    rank: float | None = None


@dataclass(frozen=True)
class SearcherTest:
    """Two searchers at one budget.

    Attributes:
        a: A searcher's name.
        b: Its rival's.
        budget: In trainings.
        test: "t" or "wilcoxon" on shared landscapes, else "mann-whitney".
        advantage: A's mean lead, positive where A is better.
        probability: The chance that a run of A beats a run of B.
        p_value: The test's two-sided p-value.
        holm_p_value: The p-value with Holm's correction for all pairs at this budget.
    """

    a: str
    b: str
    budget: float
    test: str
    advantage: Estimate
    probability: Estimate
    p_value: float
    holm_p_value: float


@dataclass(frozen=True)
class SearcherComparison:
    """What `compare_searchers` finds.

    Attributes:
        score: The column that was compared.
        points: One for each searcher and budget.
        tests: One for each pair of searchers and budget.
        notes: What was left out or assumed.
    """

    score: str
    points: tuple[SearchPoint, ...]
    tests: tuple[SearcherTest, ...]
    notes: tuple[str, ...]


def compare_searchers(
    runs: pd.DataFrame,
    *,
    score: str = "independent_score",
    minimize: bool = False,
    by_task: bool = False,
) -> SearcherComparison:
    """Curves with bands, and tests of every pair of searchers.

    Runs on one landscape share its noise, so all figures rest on landscape means. A table's
    landscapes overlap. Intervals and tests allow for that where the columns SCORE_0 to SCORE_2
    hold a score on each independent partition; `search.answer_frame` gives such rows. If those
    rows are compared by a score that lacks such columns, the largest overlap is allowed for.

    Args:
        runs: A row for each run and budget: `searcher`, `budget`, the score, and optionally
            `landscape`, `search_score`, `independent_score`, `test_score` and `visited`. Without
            `landscape`, each run is a landscape of its own.
        score: The column to compare.
        minimize: Whether lower scores are better.
        by_task: Whether figures are means over the column `task`.

    Returns:
        A point for each searcher and budget, and a test for each pair and budget.

    Examples:
        >>> import pandas as pd
        >>> runs = pd.DataFrame({"searcher": [*"aaabbb"], "landscape": [0, 1, 2] * 2, "budget": 50})
        >>> runs["independent_score"] = [0.85, 0.84, 0.86, 0.83, 0.83, 0.83]
        >>> f"{compare_searchers(runs).tests[0].advantage:.3f}"
        '0.020 [-0.005, 0.045]'
    """
    require_columns(runs, "searcher", "budget", score)
    if (runs.groupby("budget")["searcher"].nunique() ** 2).sum() // 2 > MAX_TESTS:
        raise InputError(
            f"The limit is {MAX_TESTS:,} pairs of searchers over all budgets. Keep fewer budgets."
        )
    samples = _samples(runs, score, minimize, by_task)
    tests: list[SearcherTest] = []
    notes = set()
    for budget in sorted({sample.budget for sample in samples}):
        sides = [s for s in samples if s.budget == budget and s.merits]
        if thin := [side.searcher for side in sides if len(side.merits) < 2]:
            notes.add(f"Not tested, for want of a second landscape: {', '.join(thin)}.")
        family = [
            _test(*pair) for pair in combinations((s for s in sides if s.searcher not in thin), 2)
        ]
        adjusted = holm(np.array([test.p_value for test in family]))
        tests += [replace(t, holm_p_value=float(p)) for t, p in zip(family, adjusted, strict=True)]
        landscapes = {landscape for side in sides for _, landscape in side.merits}
        if all(test.test == "t" for test in family):
            continue
        if len(family) * 0.5 ** (len(landscapes) - 1) > 2 * TAIL:
            notes.add(
                f"With {len(landscapes)} landscapes and {len(family)} pairs, no corrected rank "
                "test can reach 0.05. Read the intervals."
            )
        if "landscape" in runs and landscapes == set(range(STANDARD_PARTITIONS)):
            notes.add(
                "Without scores by partition, the landscapes are taken as independent. If they "
                "are a table's, pass the rows of search.answer_frame with all their columns."
            )
    return SearcherComparison(score, _points(samples), tuple(tests), tuple(sorted(notes)))


def search_points(
    runs: pd.DataFrame,
    *,
    score: str = "independent_score",
    minimize: bool = False,
    by_task: bool = False,
) -> tuple[SearchPoint, ...]:
    """The points of `compare_searchers`, for curves that need no tests."""
    return _points(_samples(runs, score, minimize, by_task))


def holm(p_values: NDArray) -> NDArray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


@dataclass(frozen=True, eq=False)
class _Sample:
    """The runs of one searcher at one budget. A merit is a score times `sign`: higher is better."""

    searcher: str
    budget: float
    sign: int
    columns: dict[str, NDArray]
    places: dict[Place, NDArray]  # the rows of `columns` that belong to each place
    overlapping: frozenset[str]  # the columns whose landscapes share a table's partitions

    def means(self, column: str) -> dict[Place, NDArray]:
        """For each place that has the score: its mean, and then its mean on each partition."""
        if column not in self.columns:
            return {}
        values = self.columns[column]
        known = (
            (place, values[rows][~np.isnan(values[rows, 0])]) for place, rows in self.places.items()
        )
        return {place: rows.mean(axis=0) for place, rows in known if len(rows)}

    @cached_property
    def mean_merits(self) -> dict[Place, NDArray]:
        return {place: self.sign * mean for place, mean in self.means(_COMPARED).items()}

    @cached_property
    def merits(self) -> dict[Place, NDArray]:
        merits = self.sign * self.columns[_COMPARED][:, 0]
        known = (
            (place, merits[rows][~np.isnan(merits[rows])]) for place, rows in self.places.items()
        )
        return {place: values for place, values in known if len(values)}


def _samples(runs: pd.DataFrame, score: str, minimize: bool, by_task: bool) -> list[_Sample]:
    require_columns(runs, "searcher", "budget", score, *["task"] * by_task)
    if len(runs) > MAX_RESULTS:
        raise InputError(f"The limit is {MAX_RESULTS:,} rows. Keep fewer budgets.")
    require_numbers(runs, "budget", *(c for s in (score, *_BANDS) for c in (s, *parts_of(s))))
    sign = -1 if minimize else 1
    columns = {name: _with_parts(runs, name) for name in _BANDS if name in runs}
    columns[_COMPARED] = _with_parts(runs, score)
    if {"search_score", "independent_score"} <= set(columns):
        lead = columns["search_score"][:, :1] - columns["independent_score"]
        columns["overfitting"] = sign * lead
    keys = pd.DataFrame(
        {
            "searcher": runs["searcher"].astype(str).to_numpy(),
            "budget": runs["budget"].to_numpy(),
            "task": runs["task"].to_numpy() if by_task else 0,
            "landscape": runs["landscape"].to_numpy() if "landscape" in runs else range(len(runs)),
        }
    )
    groups: dict[tuple[str, float], dict[Place, NDArray]] = {}
    for (searcher, budget, *place), rows in keys.groupby(list(keys)).indices.items():
        groups.setdefault((searcher, float(budget)), {})[tuple(place)] = rows
    apart = {*_OF_THE_SEARCH, *[_COMPARED] * (score in _OF_THE_SEARCH)}
    overlapping = frozenset(columns.keys() - apart if _is_of_a_table(runs) else ())
    return [_Sample(*key, sign, columns, groups[key], overlapping) for key in sorted(groups)]


def _is_of_a_table(runs: pd.DataFrame) -> bool:
    """Whether the landscapes are a table's six, which share their independent partitions."""
    if "landscape" not in runs or not runs["landscape"].isin(range(STANDARD_PARTITIONS)).all():
        return False
    signs = runs.reindex(columns=["setup", parts_of("independent_score")[0]])
    return bool(signs["setup"].isin(SEARCH_SETUPS).all() or signs.iloc[:, 1].notna().any())


def _with_parts(runs: pd.DataFrame, score: str) -> NDArray:
    """A column with the score, and one for each independent partition; NaN where not known."""
    values = runs.reindex(columns=[score, *parts_of(score)]).astype(float).to_numpy(copy=True)
    if "landscape" not in runs or not runs["landscape"].isin(range(STANDARD_PARTITIONS)).all():
        values[:, 1:] = np.nan
    return values


def mean_over_places(means: dict[Place, NDArray], overlapping: bool) -> Mean | None:
    """Averages each task's landscapes, and then the tasks. None unless every task has two.

    Scores by partition measure the overlap. Without them, `overlapping` allows for the largest.
    """
    tasks: dict[Hashable, dict[Any, NDArray]] = {}
    for (task, landscape), mean in means.items():
        tasks.setdefault(task, {})[landscape] = mean
    found = []
    for landscapes in tasks.values():
        values = np.array(list(landscapes.values()))
        if len(values) < 2:
            return None
        if values.shape[1] > 1 and not np.isnan(values).any():
            found.append(landscape_mean(values[:, 0], values[:, 1:], list(map(int, landscapes))))
        else:
            plain = landscape_mean(values[:, 0])
            found.append(
                with_largest_overlap(plain, list(map(int, landscapes))) if overlapping else plain
            )
    return over_tasks(found) if found else None


def _points(samples: Sequence[_Sample]) -> tuple[SearchPoint, ...]:
    ranks: dict[_Sample, float] = {}
    for budget in {sample.budget for sample in samples}:
        ours = [s for s in samples if s.budget == budget and s.mean_merits]
        merits = pd.DataFrame([{p: m[0] for p, m in s.mean_merits.items()} for s in ours])
        if (shared := merits.dropna(axis=1)).size:
            ranks |= dict(zip(ours, shared.rank(ascending=False).mean(axis=1), strict=True))

    def band(sample: _Sample, column: str) -> Estimate | None:
        mean = mean_over_places(sample.means(column), column in sample.overlapping)
        return mean.estimate if mean else None

    return tuple(
        SearchPoint(
            sample.searcher,
            sample.budget,
            sum(map(len, sample.places.values())),
            len(sample.places),
            independent_score=band(sample, "independent_score"),
            search_score=band(sample, "search_score"),
            test_score=band(sample, "test_score"),
            overfitting=band(sample, "overfitting"),
            visited=(visited := band(sample, "visited")) and visited.clipped(0, 1),
            score=band(sample, _COMPARED),
            rank=ranks.get(sample),
        )
        for sample in samples
    )


def _test(a: _Sample, b: _Sample) -> SearcherTest:
    ours, theirs = a.merits, b.merits
    leads = {
        place: a.mean_merits[place] - b.mean_merits[place] for place in ours if place in theirs
    }
    if lead := mean_over_places(leads, overlapping := _COMPARED in a.overlapping):
        test, advantage, p_value = "t", lead.estimate, lead.p_value
        outcomes = [win_rate.placements(ours[place], theirs[place]) for place in leads]
        by_run = np.concatenate([ours[place] - theirs[place].mean() for place in leads])
        probability = win_rate.paired_win_rate(np.concatenate(outcomes), by_run, _owners(outcomes))
        values = np.array(list(leads.values()))
        independent = not overlapping and np.isnan(values).any()
        if independent and len({task for task, _ in leads}) == 1:
            test, p_value = "wilcoxon", _wilcoxon(values[:, 0])
        elif (
            plain := mean_over_places({p: v[:1] for p, v in leads.items()}, False)
        ) and plain.variance:
            probability = _stretched(probability, np.sqrt(lead.variance / plain.variance))
    else:
        from scipy import stats  # slow to import

        groups = [list(side.values()) for side in (ours, theirs)]
        x, y = (np.array([merit.mean() for merit in group]) for group in groups)
        test, advantage = "mann-whitney", win_rate.unpaired_gap(x, y)
        probability = win_rate.unpaired_win_rate(
            *map(np.concatenate, groups), *map(_owners, groups)
        )
        p_value = stats.mannwhitneyu(x, y).pvalue if np.ptp([*x, *y]) else 1
    return SearcherTest(
        a.searcher, b.searcher, a.budget, test, advantage, probability, float(p_value), 1.0
    )


def _wilcoxon(leads: NDArray) -> float:
    from scipy import stats  # slow to import

    return stats.wilcoxon(leads).pvalue if leads.any() else 1


def _stretched(share: Estimate, factor: float) -> Estimate:
    """Widens a share's interval by the factor by which the overlap widened the leads' interval."""
    low, high = (share.value + factor * (end - share.value) for end in (share.low, share.high))
    return Estimate(share.value, low, high).clipped(0, 1)


def _owners(groups: list[NDArray]) -> NDArray:
    return dense(np.repeat(np.arange(len(groups)), [len(group) for group in groups]))
