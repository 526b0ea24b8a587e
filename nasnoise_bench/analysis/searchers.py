"""Which searcher finds better architectures, budget by budget."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis import win_rate
from nasnoise_bench.analysis.estimate import TAIL, Estimate, mean_interval
from nasnoise_bench.analysis.runs import dense
from nasnoise_bench.analysis.tidy_results import MAX_RESULTS, require_columns
from nasnoise_bench.errors import InputError

MAX_TESTS = 10_000


@dataclass(frozen=True)
class SearchPoint:
    """Means over landscapes. A figure is None unless two landscapes have it."""

    searcher: str
    budget: float
    runs: int
    landscapes: int
    independent_score: Estimate | None
    search_score: Estimate | None
    test_score: Estimate | None
    overfitting: Estimate | None  # how much better the search score is than the independent one
    visited: Estimate | None  # the share of the space


@dataclass(frozen=True)
class SearcherTest:
    a: str
    b: str
    budget: float
    test: str  # "wilcoxon" on shared landscapes, else "mann-whitney"
    advantage: Estimate  # positive where A is better
    probability: Estimate  # that a run of A beats a run of B
    p_value: float
    holm_p_value: float  # corrected for all pairs at this budget


@dataclass(frozen=True)
class SearcherComparison:
    score: str
    points: tuple[SearchPoint, ...]
    tests: tuple[SearcherTest, ...]
    notes: tuple[str, ...]


def compare_searchers(
    runs: pd.DataFrame, *, score: str = "independent_score", minimize: bool = False
) -> SearcherComparison:
    """Curves with bands, and tests of every pair of searchers on the column `score`.

    `runs` has a row for each run and budget: `searcher`, `budget`, the score, and optionally
    `landscape`, `search_score`, `independent_score`, `test_score` and `visited`. Runs on one
    landscape share its noise, so all figures rest on landscape means. Without that column,
    each run is a landscape of its own.
    """
    require_columns(runs, "searcher", "budget", score)
    tests_asked = (runs.groupby("budget")["searcher"].nunique() ** 2).sum() // 2
    if len(runs) > MAX_RESULTS or tests_asked > MAX_TESTS:
        raise InputError(
            f"The limits are {MAX_RESULTS:,} rows and {MAX_TESTS:,} pairs of searchers over all "
            "budgets. Keep fewer budgets."
        )
    sign = -1 if minimize else 1
    if "landscape" not in runs:
        runs = runs.assign(landscape=np.arange(len(runs)))
    runs = runs.assign(
        searcher=runs["searcher"].astype(str), merit=sign * runs[score].astype(float)
    )
    if {"search_score", "independent_score"} <= set(runs):
        lead = runs["search_score"].astype(float) - runs["independent_score"].astype(float)
        runs["overfitting"] = sign * lead
    points = tuple(
        SearchPoint(
            searcher,
            float(budget),
            len(group),
            group["landscape"].nunique(),
            independent_score=_band(group, "independent_score"),
            search_score=_band(group, "search_score"),
            test_score=_band(group, "test_score"),
            overfitting=_band(group, "overfitting"),
            visited=(visited := _band(group, "visited")) and visited.clipped(0, 1),
        )
        for (searcher, budget), group in runs.groupby(["searcher", "budget"])
    )
    tests: list[SearcherTest] = []
    notes = set()
    for budget, group in runs.dropna(subset="merit").groupby("budget"):
        sides = dict(iter(group.groupby("searcher")))
        if thin := [name for name, side in sides.items() if side["landscape"].nunique() < 2]:
            notes.add(f"Not tested, for want of a second landscape: {', '.join(thin)}.")
        names = [name for name in sides if name not in thin]
        family = [_test(a, b, float(budget), sides[a], sides[b]) for a, b in combinations(names, 2)]
        adjusted = holm(np.array([test.p_value for test in family]))
        tests += [replace(t, holm_p_value=float(p)) for t, p in zip(family, adjusted, strict=True)]
        landscapes = group["landscape"].nunique()
        if len(family) * 0.5 ** (landscapes - 1) > 2 * TAIL:
            notes.add(
                f"With {landscapes} landscapes and {len(family)} pairs, no corrected rank test "
                "can reach 0.05. Read the intervals."
            )
    return SearcherComparison(score, points, tuple(tests), tuple(sorted(notes)))


def holm(p_values: NDArray) -> NDArray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _band(runs: pd.DataFrame, column: str) -> Estimate | None:
    if column not in runs:
        return None
    means = runs[column].astype(float).groupby(runs["landscape"]).mean().dropna()
    return mean_interval(means.to_numpy()) if len(means) > 1 else None


def _test(a: str, b: str, budget: float, *sides: pd.DataFrame) -> SearcherTest:
    from scipy import stats  # slow to import, and needed only here

    ours, theirs = (
        {name: merit.to_numpy() for name, merit in side.groupby("landscape")["merit"]}
        for side in sides
    )
    if len(shared := [name for name in ours if name in theirs]) > 1:
        leads = np.array([ours[name].mean() - theirs[name].mean() for name in shared])
        outcomes = [win_rate.placements(ours[name], theirs[name]) for name in shared]
        test, advantage = "wilcoxon", mean_interval(leads)
        by_run = np.concatenate([ours[name] - theirs[name].mean() for name in shared])
        probability = win_rate.paired_win_rate(np.concatenate(outcomes), by_run, _owners(outcomes))
        p_value = stats.wilcoxon(leads).pvalue if leads.any() else 1
    else:
        groups = [list(side.values()) for side in (ours, theirs)]
        x, y = (np.array([merit.mean() for merit in group]) for group in groups)
        test, advantage = "mann-whitney", win_rate.unpaired_gap(x, y)
        probability = win_rate.unpaired_win_rate(
            *map(np.concatenate, groups), *map(_owners, groups)
        )
        p_value = stats.mannwhitneyu(x, y).pvalue if np.ptp([*x, *y]) else 1
    return SearcherTest(a, b, budget, test, advantage, probability, float(p_value), 1.0)


def _owners(groups: list[NDArray]) -> NDArray:
    return dense(np.repeat(np.arange(len(groups)), [len(group) for group in groups]))
