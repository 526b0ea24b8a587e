import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nasnoise_bench.analysis import compare_searchers
from nasnoise_bench.analysis.searchers import holm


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
