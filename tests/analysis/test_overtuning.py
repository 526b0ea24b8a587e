import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nasnoise_bench as nb
from nasnoise_bench import InputError, search
from nasnoise_bench.analysis import compare_searchers, overtuning


def trajectories(*runs, **labels):
    parts = (
        pd.DataFrame({"run": run, "trainings": np.arange(len(scores)) + 1, "test_score": scores})
        for run, scores in enumerate(runs)
    )
    return pd.concat(parts).assign(algorithm="random", **labels)


@pytest.fixture(scope="module")
def runs():
    return nb.replay("prostate-core", "random", setup="1fold", budget=40, runs=30)


@pytest.mark.parametrize("minimize", [False, True])
def test_known_answers(minimize):
    frame = trajectories([0.5, 0.7, 0.8], [0.5, 0.9, 0.8], [0.5, 0.6, 0.3], [0.5, 0.5005, 0.4])
    if minimize:
        frame["test_score"] = 1 - frame["test_score"]
    found = overtuning(frame.sample(frac=1, random_state=0), minimize=minimize)
    lost = [0, 0.1, 0.3, 0.1005]
    assert found.runs["overtuning"].tolist() == pytest.approx(lost)
    relative = found.runs["relative_overtuning"].tolist()
    assert relative == pytest.approx([0, 0.25, 3, np.nan], nan_ok=True)
    random = found["random"]
    assert (random.runs, random.improved, random.overtuned.value) == (4, 3, 0.75)
    assert (random.median_relative, random.severe.value) == pytest.approx((0.25, 1 / 3))
    assert random.overtuning.high == pytest.approx(
        stats.ttest_1samp(lost, 0).confidence_interval().high
    )
    assert found.summary.startswith("In 3 of 4 runs")


@pytest.mark.parametrize("score", ["test_score", "independent_score"])
@pytest.mark.parametrize("budget", [None, 12])
def test_real_runs_follow_the_definition(runs, score, budget):
    found = overtuning(search.trajectory_frame(runs), score=score, budget=budget)
    rows = found.runs.set_index("run")
    for run in runs:
        errors = [1 - getattr(run.answer_at(t), score) for t in range(1, (budget or 40) + 1)]
        lost, gain = errors[-1] - min(errors), errors[0] - min(errors)
        assert rows.loc[run.run, "overtuning"] == pytest.approx(lost)
        expected = lost / gain if gain >= 0.001 else np.nan
        assert rows.loc[run.run, "relative_overtuning"] == pytest.approx(expected, nan_ok=True)
    labels = search.answer_frame(runs).set_index("run")[["searcher", "landscape"]]
    assert rows.loc[labels.index, list(labels)].to_numpy().tolist() == labels.to_numpy().tolist()
    point = compare_searchers(found.runs, score="overtuning", minimize=True).points[0]
    assert found.searchers[0].overtuning == point.score.clipped()
    assert point.landscapes == 6 and point.score.value > 0


def test_tasks_count_alike():
    one = trajectories([0.5, 0.4], [0.5, 0.2], task="one")
    two = trajectories(*[[0.5, 0.6]] * 6, task="two")
    assert overtuning(pd.concat([one, two]))["random"].overtuning.value == pytest.approx(0.1)
    with pytest.raises(InputError, match="column 'task'"):
        overtuning(pd.concat([one, two]).drop(columns="task"))


def test_no_overtuning_in_a_few_runs_leaves_its_share_open():
    found = overtuning(trajectories(*[[0.5, 0.6]] * 8))["random"]
    assert found.overtuned.high == pytest.approx(
        stats.binomtest(0, 8).proportion_ci(method="wilson").high
    )


def test_the_independent_score_stands_in_only_for_all_test_scores():
    frame = trajectories([0.5, np.nan, 0.6], independent_score=[0.5, 0.7, 0.6])
    with pytest.raises(InputError, match="some answer has no test_score"):
        overtuning(frame)
    found = overtuning(frame.assign(test_score=np.nan))
    assert (found.score, found.runs["overtuning"][0]) == ("independent_score", pytest.approx(0.1))


def test_the_wrong_direction_and_unusable_budgets_are_refused(runs):
    frame = search.trajectory_frame(runs)
    with pytest.raises(InputError, match="Pass minimize=False"):
        overtuning(frame, minimize=True)
    with pytest.raises(InputError, match="within the budget"):
        overtuning(frame, budget=0)
    with pytest.raises(InputError, match="within the budget"):
        overtuning(frame[:0])
    with pytest.raises(InputError, match="no column 'trainings'"):
        overtuning(search.answer_frame(runs))


@pytest.mark.parametrize("column", ["trainings", "test_score"])
def test_a_column_of_text_is_named(column):
    run = pd.DataFrame({"algorithm": "random", "trainings": [1, 2], "test_score": [0.7, 0.8]})
    with pytest.raises(InputError, match=f"'{column}' must hold numbers"):
        overtuning(run.assign(**{column: ["1", "none"]}))
