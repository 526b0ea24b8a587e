import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nasnoise_bench as nb
from nasnoise_bench.analysis import compare_searchers
from nasnoise_bench.analysis.searching.landscapes import landscape_mean, parts_of
from nasnoise_bench.analysis.searching.searchers import holm
from nasnoise_bench.errors import InputError
from nasnoise_bench.search import answer_frame

HIDDEN = (np.arange(6)[:, None] + [3, 4, 5]) % 6


@pytest.fixture
def runs(rng):
    searcher, landscape, _ = np.indices((3, 6, 5)).reshape(3, -1)
    score = 3 * rng.normal(size=6)[landscape] - searcher + 0.3 * rng.normal(size=90)
    names = np.array(["a", "b", "c"])[searcher]
    frame = pd.DataFrame({"searcher": names, "landscape": landscape, "independent_score": score})
    return frame.assign(budget=375, search_score=score + 2, visited=0.1)


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_figures_rest_on_landscape_means(runs):
    found = compare_searchers(runs)
    means = runs.pivot_table("independent_score", "landscape", "searcher")
    point, test = found.points[0], found.tests[0]
    band = stats.ttest_1samp(means["a"], 0).confidence_interval()
    assert [point.independent_score.low, point.independent_score.high] == pytest.approx(band)
    assert (point.overfitting.value, point.visited.value) == pytest.approx((2, 0.1))
    assert (test.test, test.p_value, test.holm_p_value) == ("wilcoxon", 1 / 32, 3 / 32)
    assert test.advantage.covers(1)
    assert test.probability.low > 0.5
    assert "no corrected rank test" in found.notes[0]


def test_runs_without_landscapes_are_unpaired(runs):
    test = compare_searchers(runs.drop(columns="landscape"), minimize=True).tests[0]
    a, b = (runs["independent_score"][runs["searcher"] == name] for name in "ab")
    expected = stats.mannwhitneyu(b, a)
    assert test.p_value == pytest.approx(expected.pvalue)
    assert test.probability.value == pytest.approx(expected.statistic / 900)


def test_searchers_that_always_find_the_same(runs):
    found = compare_searchers(runs.assign(independent_score=0.8))
    assert {(test.p_value, test.probability.value) for test in found.tests} == {(1, 0.5)}


def test_mean_ranks_count_each_landscape_once():
    scores = {"a": [3, 3, 1], "b": [2, 3, 2], "c": [1, 1, 3]}
    frame = pd.DataFrame(scores).rename_axis(index="landscape", columns="searcher").stack()
    frame = frame.rename("loss").reset_index().assign(budget=1)
    points = compare_searchers(frame, score="loss", minimize=True).points
    assert [point.rank for point in points] == pytest.approx([6.5 / 3, 6.5 / 3, 5 / 3])
    assert points[2].score.value == pytest.approx(5 / 3)


def answers(parts, **labels):
    """`parts` is (landscapes, runs, independent partitions)."""
    frame = pd.DataFrame(parts.reshape(-1, 3), columns=parts_of("independent_score"))
    landscape = np.arange(len(parts)).repeat(parts.shape[1])
    return frame.assign(independent_score=frame.mean(axis=1), landscape=landscape, **labels)


def test_tasks_count_alike_and_add_their_errors(rng):
    parts = rng.normal(size=(2, 2, 6, 5, 3))
    frame = pd.concat(
        answers(parts[task, side] + task * side, task=task, searcher="ab"[side], budget=1)
        for task, side in np.ndindex(2, 2)
    )
    alone = [compare_searchers(rows).tests[0].advantage for _, rows in frame.groupby("task")]
    (both,) = compare_searchers(frame, by_task=True).tests
    variances = np.array([((e.high - e.value) / stats.t.ppf(0.975, 5)) ** 2 for e in alone])
    freedom = 5 * variances.sum() ** 2 / np.sum(variances**2)
    expected = stats.t(freedom, np.mean([e.value for e in alone]), np.sqrt(variances.sum()) / 2)
    assert [both.advantage.low, both.advantage.high] == pytest.approx(expected.interval(0.95))
    assert (both.test, both.p_value) == ("t", pytest.approx(2 * expected.sf(0)))


@pytest.mark.parametrize("landscapes", [6, 4])
@pytest.mark.parametrize("sds", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 1, 2)])
def test_intervals_are_neither_narrow_nor_wide_where_landscapes_overlap(rng, sds, landscapes):
    own, shared, rest = (sd * rng.normal(size=(1500, 6, 3)) for sd in sds)
    parts = (own[..., :1] + shared[:, HIDDEN, 0] + rest)[:, :landscapes]
    found = (landscape_mean(part.mean(axis=1), part, range(landscapes)) for part in parts)
    assert 0.93 < np.mean([mean.estimate.covers(0) for mean in found]) < 0.985


def test_the_public_interval_allows_for_the_overlap(rng):
    covered = []
    for _ in range(150):
        lead = rng.normal(size=6)[HIDDEN][:, None] + 0.3 * rng.normal(size=(6, 5, 3))
        frame = pd.concat([answers(lead, searcher="a"), answers(0 * lead, searcher="b")])
        (test,) = compare_searchers(frame.assign(budget=1)).tests
        assert test.advantage.covers(0) == (test.p_value > 0.05)
        covered.append((test.advantage.covers(0), test.probability.covers(0.5)))
    advantage, probability = np.mean(covered, axis=0)
    assert 0.9 < advantage < 0.99 and probability > 0.87  # 0.65 without the allowance


def test_a_score_without_partitions_gets_the_largest_overlap_on_a_table_s_rows(rng):
    covered = []
    for _ in range(150):
        lead = rng.normal(size=6)[HIDDEN][:, None]
        frame = pd.concat([answers(lead, searcher="a"), answers(0 * lead, searcher="b")])
        frame = frame.assign(budget=1, regret=1 - frame["independent_score"])
        (test,) = compare_searchers(frame, score="regret", minimize=True).tests
        covered.append(test.advantage.covers(0))
    assert np.mean(covered) > 0.9  # 0.65 as independent landscapes
    # Each landscape is the mean of 3 of 6 partitions: their scatter has eigenvalues 4, 4 and 1.
    margin = stats.t.ppf(0.975, 81 / 33) * 5**0.5 * stats.sem(lead.mean(axis=(1, 2)))
    assert test.advantage.high - test.advantage.value == pytest.approx(margin)


def test_missing_scores_by_partition_are_named(runs):
    assert "taken as independent" in compare_searchers(runs).notes[1]


@pytest.mark.parametrize(
    ("algorithm", "setup", "budget", "count"),
    [
        ("random", "cv", 25, 12),
        pytest.param("tpe", "1fold", 200, 30, marks=pytest.mark.slow),
        pytest.param("ls", "cv", 750, 30, marks=pytest.mark.slow),
        pytest.param("race", "3cv", 100, 30, marks=pytest.mark.slow),
    ],
)
def test_two_copies_of_a_searcher_are_rarely_called_different(algorithm, setup, budget, count):
    bench, trials = nb.load("hippocampus-core"), 300
    runs = [
        run
        for seed in range(2 * trials)
        for run in nb.replay(bench, algorithm, setup, budget, count, seed, workers=1)
    ]
    rows = answer_frame(runs).drop(columns=["search_score", "test_score"])
    # Each trial stands as a budget, since those are tested apart.
    found = compare_searchers(rows.assign(searcher=rows["seed"] % 2, budget=rows["seed"] // 2))
    different = np.mean([test.holm_p_value < 0.05 for test in found.tests])
    print(f"\n{algorithm}, {setup}, {budget}: {different:.1%}")
    assert len(found.tests) == trials and 0.01 <= different <= 0.07


@pytest.mark.parametrize("column", ["budget", "independent_score", "test_score", "test_score_1"])
def test_a_column_of_text_is_named(column):
    runs = pd.DataFrame({"searcher": [*"aabb"], "budget": 10, "independent_score": [1, 2, 3, 4]})
    with pytest.raises(InputError, match=f"'{column}' must hold numbers"):
        compare_searchers(runs.assign(**{column: "4T"}))
    with pytest.raises(InputError, match=f"'{column}' holds an infinite value"):
        compare_searchers(runs.assign(**{column: [1, 2, 3, -np.inf]}))
