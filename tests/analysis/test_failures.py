"""Failed runs, copied replicates and false positives in healthy cases."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nasnoise_bench.analysis import compare, compare_cases, rank_models


def long(key, **scores):
    wide = pd.DataFrame(scores).reset_index(names=key)
    return wide.melt(key, var_name="config", value_name="score")


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("seeded", [False, True])
def test_a_failed_run_loses(minimize, seeded, rng):
    ahead, behind = rng.normal([[0.3], [0.4]] if minimize else [[0.4], [0.3]], 0.01, (2, 30))
    ahead[:24] = np.nan
    runs = long("seed", a=ahead, b=behind)
    found = compare(runs if seeded else runs.drop(columns="seed"), "a", "b", minimize=minimize)
    assert found.probability.value == pytest.approx(6 / 30)
    assert (found.verdict, found.failures) == ("worse", (24, 0))
    assert found.advantage.high < 0


@pytest.mark.parametrize("keys", [["seed"], ["split"], ["split", "seed"], []])
def test_a_failed_run_without_cases_loses_although_the_cases_differ(keys, rng):
    index = pd.MultiIndex.from_product(
        [[*"ab"], range(30), range(8)], names=["config", "n", "case"]
    )
    cases = index.to_frame(index=False).assign(score=rng.normal(0.7, 0.01, len(index)))
    cases = cases.assign(seed=100 + cases["n"], split=7 * cases["n"])
    cases.loc[cases["config"] == "a", "score"] += 0.1
    cases.loc[(cases["config"] == "a") & (cases["n"] >= 6), "score"] = np.nan
    runs = cases.groupby(["config", "split", "seed"], as_index=False)["score"].mean()
    cases = cases.dropna()[1:][["config", *keys, "case", "score"]]
    found = compare(runs[["config", *keys, "score"]], "a", "b", cases=cases)
    assert found.failures == (24, 0)
    assert found.probability.value == pytest.approx(6 / 30)


def test_a_replicate_on_which_both_failed_is_left_out(rng):
    a, b = rng.normal([[0.8], [0.7]], 0.01, (2, 10))
    a[0] = b[0] = np.nan
    found = compare(long("seed", a=a, b=b), "a", "b")
    assert (found.units, found.failures) == (9, (0, 0))
    assert found.mean_a == pytest.approx(a[1:].mean())


@pytest.mark.parametrize("distinct", [1, 3])
def test_copies_count_once_although_a_third_model_varies(distinct, rng):
    a, b = np.tile(rng.normal([[0.8], [0.7]], 0.01, (2, distinct)), 12 // distinct)
    found = compare(long("seed", a=a, b=b, c=rng.random(12)), "a", "b")
    assert (found.units, found.verdict) == (distinct, "undecided")


def test_coarse_scores_that_tie_by_chance_all_count(rng):
    a, b = rng.normal([[0.8], [0.7]], 0.01, (2, 30)).round(2)
    assert len(set(zip(a, b, strict=True))) < 30
    assert compare(long("seed", a=a, b=b), "a", "b").units == 30


@pytest.fixture
def screening(rng):
    """45 ill cases and 15 healthy ones. `eager` leads on the ill, and sees 12 false lesions."""
    ill = rng.uniform(0.6, 0.85, 45)
    careful = np.r_[ill, [np.nan] * 15]
    eager = np.r_[ill + rng.normal(0.03, 0.01, 45), [0] * 12, [np.nan] * 3]
    return {"careful": careful, "eager": eager}


def test_false_positives_in_healthy_cases_count(screening):
    means = {name: np.nanmean(scores) for name, scores in screening.items()}
    found = compare_cases(long("case", **screening), "eager", "careful")
    assert found.advantage.value == pytest.approx(means["eager"] - means["careful"])
    assert "better" not in found.verdict
    models = rank_models(long("case", **screening)).models
    assert {model.config: model.score.value for model in models} == pytest.approx(means)
    own = stats.ttest_1samp(screening["careful"][:45], 0).confidence_interval()
    assert (models[0].score.low, models[0].score.high) == pytest.approx(own)


def test_a_third_models_score_shows_that_a_case_is_not_healthy(screening):
    cases = long("case", **screening, third=np.full(60, 0.5))
    found = compare_cases(cases, "eager", "careful")
    assert [count.failed for count in found.counts] == [3, 15]
    assert found.advantage.value > 0


def test_the_leads_interval_allows_for_how_few_cases_are_ill(rng):
    """The oracle is a bootstrap of the difference between the two models' own means."""
    healthy = np.arange(400) < 320
    alarms = np.where(rng.random((2, 400)) < 0.3, 0, np.nan)
    a, b = np.where(healthy, alarms, rng.uniform(0.5, 0.9, (2, 400)))
    picks = rng.integers(400, size=(2000, 400))
    error = np.std(np.nanmean(a[picks], axis=1) - np.nanmean(b[picks], axis=1))
    lead = compare_cases(long("case", a=a, b=b), "a", "b").advantage
    assert lead.high - lead.low == pytest.approx(2 * 1.96 * error, rel=0.07)
