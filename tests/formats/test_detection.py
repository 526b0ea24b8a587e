import itertools
import json

import numpy as np
import pandas as pd
import pytest

from nasnoise_bench import InputError


def grid(**values):
    frame = pd.DataFrame(itertools.product(*values.values()), columns=list(values))
    return frame.assign(acc=np.random.default_rng(1).uniform(0.5, 0.9, len(frame)).round(5))


def test_the_detection_is_printed(read, runs):
    assert "configuration = 'config'; score = 'accuracy'; seed = 'seed'" in read(runs).notes[0]


def test_a_configuration_spans_settings_but_not_measurements(read):
    frame = grid(kernel=[3, 10], gate=["a", "b", "c"], seed=[1, 2, 3, 4])
    noise = np.random.default_rng(2)
    results = read(frame.assign(gpu=noise.choice(["x", "y"], 24), power=noise.random(24)))
    assert results.frame["config"].tolist()[::4][:2] == ["kernel=3,gate=a", "kernel=3,gate=b"]
    assert results.frame["config"].nunique() == 6
    assert results.variables["kernel"].cat.categories.tolist() == ["3", "10"]
    assert "Not used: 'gpu', 'power'." in results.notes


def test_a_name_that_repeats_is_completed_by_other_settings(read):
    results = read(grid(model=["a", "b"], heads=[2, 4], seed=[0, 1, 2]))
    assert results.frame["config"].nunique() == 4
    assert results.warnings == ()


def test_an_id_names_the_configuration_and_settings_describe_it(read):
    frame = grid(run_id=[7, 8, 9], seed=[0, 1]).assign(lr=np.repeat([0.1, 0.2, 0.3], 2))
    assert read(frame).variables["lr"].to_dict() == {"7": "0.1", "8": "0.2", "9": "0.3"}


def test_flags_override_the_detection(read):
    frame = grid(a=[1, 2], b=[1, 2], c=[5, 6], d=["x", "y"]).assign(time=range(16))
    for config in (["a", "B"], "a,b"):
        found = read(frame, config=config, seed="c", split="d", score="time", minimize=True)
        assert found.frame.iloc[-1].tolist() == ["a=2,b=2", "y", 6, 15.0]
        assert found.minimize


def test_repeated_rows_are_replicates(read, runs, rows):
    results = read(runs.drop(columns="seed"))
    assert rows(results.frame) == rows(runs.drop(columns="seed"))
    assert results.warnings == ()


def test_a_column_that_differs_between_unseeded_repeats_is_asked_about(read, runs):
    frame = runs.drop(columns="seed").assign(alpha=np.arange(18) / 7)
    with pytest.raises(InputError, match=r"differ in 'alpha'.*--config"):
        read(frame)
    assert read(frame, config="config").frame["config"].nunique() == 6


def test_runs_with_seeds_of_their_own(read, runs):
    frame = runs.rename(columns={"config": "recipe"}).assign(seed=range(18))
    assert read(frame).frame["config"].nunique() == 6


def test_ragged_seeds_stay_ragged(read, runs, rows):
    ragged = runs.drop([1, 5, 6, 7])
    assert rows(read(ragged).frame) == rows(ragged)


def test_short_rows_of_a_wide_file_are_missing_runs(read):
    text = "model,run 1,run 2,run 3\na,0.1,0.2\nb,0.4,0.5,0.6\n"
    frame = read(text, minimize=True, failed="blank").frame
    np.testing.assert_array_equal(frame["score"], [0.1, 0.2, np.nan, 0.4, 0.5, 0.6])


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("41,42", {"seed": [41, 42]}),
        ("acc_1,acc_2", {"seed": [1, 2]}),
        ("Seed 1 (%),Seed 2 (%)", {"seed": [1, 2]}),
        ("f1_run1,f1_run2", {"seed": [1, 2]}),
        ("fold0_seed1,fold1_seed1", {"partition": [0, 0], "split": [0, 1], "seed": [1, 1]}),
    ],
)
def test_wide_headers(header, expected, read):
    frame = read(f"model,{header},mean\na,0.1,0.2,0.15\nb,0.3,0.4,0.35\n", minimize=True).frame
    assert frame.head(2).to_dict("list") == {"config": ["a", "a"], **expected, "score": [0.1, 0.2]}


def test_wide_files_with_several_measures(read):
    text = "model,acc_seed0,acc_seed1,loss_seed0,loss_seed1\na,0.1,0.2,3,4\nb,0.3,0.4,5,6\n"
    with pytest.raises(InputError, match="'acc', 'loss'"):
        read(text)
    for score in ("loss", "loss_*", ["loss_seed0", "loss_seed1"]):
        results = read(text, score=score)
        assert (results.frame["score"].tolist(), results.minimize) == ([3, 4, 5, 6], True)


def test_several_scores_need_a_choice(read, runs):
    with pytest.raises(InputError, match="--score from 'accuracy', 'test_acc'"):
        read(runs.assign(test_acc=0.5, train_loss=0.1))


@pytest.mark.parametrize(
    ("name", "given", "minimize"),
    [
        ("val_loss", None, True),
        ("neg_mse", None, False),
        ("error", False, False),
        ("x", True, True),
    ],
)
def test_direction(name, given, minimize, read, runs):
    results = read(runs.rename(columns={"accuracy": name}), minimize=given)
    assert results.minimize is minimize
    assert results.frame["score"].equals(runs["accuracy"])


def test_fidelity_defaults_to_its_last_value(read):
    frame = grid(model=["a", "b"], seed=[0, 1], epoch=[100, 9, 20])
    for options, epoch in (({}, 100), ({"fidelity": 20}, 20), ({"fidelity": "epoch=9"}, 9)):
        results = read(frame, **options)
        assert results.frame["score"].tolist() == frame["acc"][frame["epoch"] == epoch].tolist()
        assert results.curves["score"].equals(frame["acc"])
    with pytest.raises(InputError, match="'100', '20', '9'"):
        read(frame, fidelity=50)


def test_a_run_that_stopped_early_has_no_score(read):
    results = read(grid(model=["a", "b"], seed=[0, 1], epoch=[1, 2]).iloc[:-1], fidelity=2)
    assert results.frame["score"].isna().tolist() == [False, False, False, True]
    assert "1 of 4 runs failed" in results.warnings[0]


@pytest.mark.parametrize("dropped", [[], ["seed"]])
def test_the_epoch_at_which_runs_stopped_is_no_fidelity(dropped, read, runs):
    results = read(runs.assign(epoch=[30, 41, 50, 50, 37, 50] * 3).drop(columns=dropped))
    assert results.frame["score"].equals(runs["accuracy"])
    assert results.curves is None


def test_curves_without_seeds(read):
    frame = grid(model=["a", "b"], seed=[0, 1], epoch=[1, 2, 3])
    found = read(frame.drop(columns="seed")).frame
    assert found["score"].tolist() == frame["acc"][2::3].tolist()


def test_folds_are_grouped_by_cross_validation(read):
    repeated = read(grid(model=["a", "b"], repeat=[0, 1], fold=[0, 1, 2])).frame
    assert repeated.groupby("partition")["split"].nunique().tolist() == [3, 3]
    assert repeated["split"].nunique() == 6
    assert set(read(grid(model=["a", "b"], fold=[0, 1, 2])).frame["partition"]) == {0}
    splits = grid(model=["a"], split=range(4))
    assert "partition" not in read(splits).frame
    assert read(splits, folds=2).frame["partition"].tolist() == [0, 0, 1, 1]


def test_named_folds_are_grouped_in_the_order_of_their_numbers(read):
    splits = grid(model=["a"], split=[f"fold{number}" for number in range(10, 0, -1)])
    assert read(splits, folds=5).frame["partition"].tolist() == [1] * 5 + [0] * 5


def test_train_and_test_are_not_replicates(read):
    frame = grid(model=["a", "b"], seed=[0, 1], split=["train", "test"])
    with pytest.raises(InputError, match="--where 'split=test'"):
        read(frame)
    assert read(frame, where="split=test").frame["score"].tolist() == frame["acc"][1::2].tolist()


def test_scores_of_cases_are_averaged_and_kept(read):
    frame = grid(model=["a", "b"], seed=[0, 1], case=["p", "q", "r"])
    results = read(frame.assign(patient=frame["case"].replace("q", "p")))
    np.testing.assert_allclose(results.frame["score"], frame["acc"].values.reshape(4, 3).mean(1))
    assert results.cases["subject"].tolist()[:3] == ["p", "p", "r"]


def test_digit_keys_are_variables_but_running_numbers_are_not(read, runs):
    assert read(runs).variables.loc["012"].tolist() == ["0", "1", "2"]
    assert read(grid(config=["008", "009", "010"], seed=[0, 1])).variables is None
    assert list(read(grid(batch_size=[16, 32, 64], seed=[0, 1])).variables) == ["batch_size"]


@pytest.mark.parametrize(
    "entry",
    [
        lambda a, b: [a, b],
        lambda a, b: {"0": a, "1": b},
        lambda a, b: {"test_acc": [a, b], "mean_acc": (a + b) / 2, "std": 0.1, "params": 9},
        lambda a, b: {"seeds": [0, 1], "acc": [a, b]},
        lambda a, b: [{"seed": 0, "metrics": {"top": a}}, {"seed": 1, "metrics": {"top": b}}],
        lambda a, b: {"runs": [{"seed": 0, "acc": [0.0, a]}, {"seed": 1, "acc": [0.0, b]}]},
    ],
)
def test_json_keyed_by_configuration(entry, read, rows):
    results = read(
        json.dumps({"02": entry(0.1, 0.2), "10": entry(0.3, 0.4)}), "runs.json", minimize=True
    )
    assert rows(results.frame) == [("02", 0, 0.1), ("02", 1, 0.2), ("10", 0, 0.3), ("10", 1, 0.4)]


def test_configurations_may_be_named_after_losses(read):
    frame = read('{"focal_loss": [0.1, 0.2], "baseline": [0.3, 0.4]}', "errors.json").frame
    assert frame["config"].tolist() == ["focal_loss"] * 2 + ["baseline"] * 2


def test_rows_of_a_wide_file_need_no_names(read):
    frame = read("seed_0,seed_1\n0.1,0.2\n0.3,0.4\n", minimize=True).frame
    assert frame["config"].tolist() == ["row 2", "row 2", "row 3", "row 3"]


@pytest.mark.parametrize("counter", ["seed", "Run"])
def test_a_column_for_each_configuration(counter, read, rows):
    results = read(f"{counter},unet,vit\n1,0.1,0.3\n2,0.2,0.4\n", minimize=True)
    expected = [("unet", 1, 0.1), ("unet", 2, 0.2), ("vit", 1, 0.3), ("vit", 2, 0.4)]
    assert rows(results.frame) == expected


@pytest.mark.parametrize("setting", [{"loss": ["focal", "dice"]}, {"memory": [1, 2]}])
def test_settings_named_like_measurements(setting, read):
    results = read(grid(**setting, model=["a", "b", "c"], seed=[0, 1]))
    assert (results.frame["config"].nunique(), results.warnings) == (6, ())


def test_rows_of_several_measures(read):
    frame = grid(model=["a", "b"], seed=[0, 1], metric=["dice", "hd95"])
    with pytest.raises(InputError, match="--where 'metric=dice'"):
        read(frame.rename(columns={"acc": "value"}))


def test_a_setting_may_be_unset(read):
    frame = read(grid(dropout=[None, 0.1], seed=[0, 1])).frame
    assert frame["config"].tolist() == ["dropout=", "dropout=", "0.1", "0.1"]


@pytest.mark.parametrize("dropped", [[], ["seed"]])
def test_numbered_settings_are_not_a_wide_header(dropped, read):
    frame = grid(s1=[1, 2], s2=[3, 4], seed=[0, 1]).drop(columns=dropped)
    found = read(frame).frame
    assert (found["config"][0], found["score"].tolist()) == ("s1=1,s2=3", frame["acc"].tolist())


def test_budgets_of_successive_halving_are_not_repeats(read):
    results = read(
        "model,budget,acc\na,1,0.1\nb,1,0.2\nc,1,0.3\nd,1,0.4\nc,3,0.5\nd,3,0.6\nd,9,0.7\n",
        fidelity=9,
    )
    np.testing.assert_array_equal(results.frame["score"], [np.nan, np.nan, np.nan, 0.7])


_RUNS = [{"seed": 0, "acc": 0.8}, {"seed": 1, "acc": 0.7}]


@pytest.mark.parametrize(
    "document",
    [
        {"unet": [0.8, 0.7], "vit": []},
        {"unet": [0.8, 0.7], "vit": None},
        {"unet": {"acc": [0.8, 0.7]}, "vit": {"acc": []}},
        {"unet": _RUNS, "vit": []},
        {"unet": _RUNS, "cnn": _RUNS, "vit": []},
        [{"model": "unet", "runs": _RUNS}, {"model": "vit", "runs": []}],
    ],
)
def test_a_configuration_without_runs_is_named(document, read):
    results = read(json.dumps(document), "runs.json")
    assert set(results.frame["score"]) == {0.8, 0.7}
    assert "Left out 'vit'" in results.warnings[0]


def test_an_empty_list_loses_no_run(read):
    curves = [{"seed": 0, "acc": [0.5, 0.6]}, {"seed": 1, "acc": []}]
    assert read(json.dumps(curves), "a.json").frame["score"].fillna(0).tolist() == [0.6, 0]
    records = [run | {"steps": []} for run in _RUNS]
    assert read(json.dumps(records), "a.json").frame["score"].tolist() == [0.8, 0.7]
