import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nasnoise_bench import InputError
from nasnoise_bench.analysis import Estimate, compare
from nasnoise_bench.analysis.comparing.comparison import verdict
from nasnoise_bench.analysis.win_rate import unpaired_win_rate


def pair(leads, **columns):
    leads = np.ravel(leads)
    columns = columns or {"seed": range(len(leads))}
    sides = {"a": leads, "b": 0.0 * leads}
    return pd.concat(pd.DataFrame({"config": k, "score": v, **columns}) for k, v in sides.items())


def cross_validated(leads):
    split = np.arange(np.size(leads))
    return pair(leads, split=split, seed=split, partition=split // 5)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.55, 0.8, "better"),
        (0.2, 0.45, "worse"),
        (0.55, 0.7, "negligible"),
        (0.3, 0.45, "negligible"),
        (0.5, 0.99, "undecided"),
    ],
)
def test_verdicts(low, high, expected):
    assert verdict(Estimate((low + high) / 2, low, high)) == expected


def test_seeds_give_the_exact_binomial_interval():
    found = compare(pair([1] * 17 + [-1] * 3), "a", "b")
    exact = stats.binomtest(17, 20).proportion_ci()
    assert [found.probability.low, found.probability.high] == pytest.approx(exact)
    assert (found.verdict, found.passes_threshold) == ("better", True)
    assert compare(pair([1] * 17 + [-1] * 3), "a", "b", minimize=True).verdict == "worse"


def test_ties_count_half():
    assert compare(pair([1, 0, 0, 0]), "a", "b").probability.value == 0.625


def test_the_partition_is_the_unit(rng):
    leads = rng.normal(size=(12, 1)) * 3 + rng.normal(size=(12, 5))
    found = compare(cross_validated(leads), "a", "b")
    assert (found.unit, found.units) == ("partition", 12)
    for figure, values in (found.advantage, leads), (found.probability, leads > 0):
        expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
        assert [figure.low, figure.high] == pytest.approx(expected)


def test_the_folds_of_one_partition_decide_nothing():
    found = compare(cross_validated([1, 1.1, 1.2, 0.9, 1]), "a", "b")
    assert (found.probability, found.advantage) == (Estimate(1, 0, 1), None)
    assert (found.verdict, found.passes_threshold) == ("undecided", True)


def test_a_clean_sweep_keeps_an_interval(rng):
    found = compare(cross_validated(1 + rng.random(30)), "a", "b")
    assert found.verdict == "better"
    assert found.probability.low < 0.9


def test_unshared_seeds_give_the_mann_whitney_share(rng):
    a, b = rng.normal(1, 1, 15).round(), rng.normal(0, 2, 9).round()
    frame = pd.DataFrame({"config": ["a"] * 15 + ["b"] * 9, "seed": range(24), "score": [*a, *b]})
    found = compare(frame, "a", "b")
    assert not found.paired
    assert found.probability.value == pytest.approx(stats.mannwhitneyu(a, b).statistic / 135)
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert [found.advantage.low, found.advantage.high] == pytest.approx(welch)


def test_setups_are_judged_by_the_partitions_that_they_never_see():
    leads = np.ones((6, 5))
    leads[0] = [-2, -2, -2, 1, 1]
    found = compare(cross_validated(leads), "a", "b")
    shares = {entry.setup: entry.agreement.value for entry in found.setups}
    assert shares == pytest.approx({"1fold": 27 / 30, "cv": 5 / 6, "3cv": 1})


def test_a_lead_that_rests_on_the_cohort_shows_over_subjects(simulate_cases, rng):
    frame, cases = simulate_cases(rng, 30, 6, affinity=3)
    found = compare(frame, "a", "b", cases=cases)
    assert found.advantage.high - found.advantage.low < 0.3
    leads = cases.pivot_table("score", "case", "config").eval("a - b")
    expected = stats.ttest_1samp(leads, 0).confidence_interval()
    wide = found.over_subjects.advantage
    assert [wide.low, wide.high] == pytest.approx(expected, abs=0.15)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="'resnet'"):
        compare(pair([1, 2]).replace({"config": {"a": "resnet"}}), "resnt", "b")


@pytest.mark.parametrize("few", [2, 3, 5])
def test_a_few_runs_against_many_raise_no_more_false_alarms(rng, few):
    def called_different():
        a, b = rng.normal(size=few), rng.normal(size=30)
        return not unpaired_win_rate(a, b, np.arange(few), np.arange(30)).covers(0.5)

    assert np.mean([called_different() for _ in range(1000)]) < 0.065


def test_a_clear_lead_on_too_few_seeds_is_said():
    found = compare(pair([-1, -1.1, -1.2, -0.9, -0.8]), "a", "b")
    assert found.verdict == "undecided"
    assert "b leads on average, by 1 (0.804 to 1.2)" in found.summary


def test_a_clear_lead_on_three_partitions_decides(rng):
    assert compare(cross_validated(10 + rng.normal(size=15)), "a", "b").verdict == "better"


def test_two_partitions_with_the_same_lead_decide_nothing():
    assert compare(cross_validated([1, 2, 1, 1, 1, 2, 1, 1, 1, 1]), "a", "b").verdict == "undecided"


def test_subjects_do_not_turn_folds_into_repeats(simulate_cases, rng):
    frame, cases = simulate_cases(rng, 30, 1, affinity=1)
    assert compare(frame, "a", "b", cases=cases).over_subjects is None


def test_an_unfinished_partition_counts_as_much_as_a_whole_one_and_a_note_says_so():
    found = compare(cross_validated([1, 2, 3, 4, 5, -1]), "a", "b")
    assert (found.probability.value, found.advantage.value) == (0.5, 1)
    assert any("Each partition counts alike" in note for note in found.notes)
    whole = compare(cross_validated(np.arange(1, 11)), "a", "b")
    assert not any("counts alike" in note for note in whole.notes)
