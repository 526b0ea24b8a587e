"""Several files, a folder for each model, and nnU-Net's folders."""

import itertools
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from nasnoise_bench import InputError
from nasnoise_bench.cli.results import config_name
from nasnoise_bench.formats import load_results
from nasnoise_bench.formats.importing.readers.joined import first_spellings
from nasnoise_bench.formats.results.foreground import foreground_means


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def own_file(scores, model, **options):
    return scores[scores["model"] == model].drop(columns="model").to_csv(index=False, **options)


@pytest.mark.parametrize("pattern", ["{}.csv", "{}/test.csv", "runs/{}/eval/scores.csv"])
def test_models_are_named_by_their_paths(pattern, scores, rows, tmp_path):
    first = write(tmp_path / pattern.format("unet"), own_file(scores, "unet"))
    second = own_file(scores, "vit", sep=";").replace("case", "CASE")
    second = write(tmp_path / pattern.format("vit"), second)
    write(first.parent / "config.json", '{"lr": 0.1}')
    write(first.parent / "~$open.xlsx", "")
    for source in (tmp_path, [first, str(second)], [first.parent, second.parent]):
        results = load_results(source)
        assert rows(results.classes.drop(columns="subject")) == rows(scores)
        assert results.warnings == ()


@pytest.mark.parametrize(
    ("pattern", "values", "is_asked"),
    [
        ("{1}/{0}.csv", ("cifar10", "mnist"), True),
        ("{0}/{1}/scores.csv", ("cifar10", "mnist"), True),
        ("{0}/{1}.csv", ("train", "test"), True),
        ("{0}/{1}.csv", ("lr0.1", "lr0.01"), False),
        ("{1}/Task004_Hippocampus/{0}.csv", ("2d", "3d"), False),
        ("{0}/{0}_{1}.csv", ("small", "large"), False),
    ],
)
def test_folders_that_may_be_datasets(pattern, values, is_asked, tmp_path):
    files = [
        write(tmp_path / pattern.format(*pair), f"seed,acc\n0,0.{n}1\n1,0.{n}2\n")
        for n, pair in enumerate(itertools.product(("unet", "vit"), values))
    ]
    if is_asked:
        with pytest.raises(InputError, match=r"the files of only one.*--config model"):
            load_results(tmp_path)
        assert load_results(files[::2]).frame["config"].tolist() == ["unet"] * 2 + ["vit"] * 2
    rivals = load_results(tmp_path, config="model" if is_asked else None)
    assert rivals.frame["config"].nunique() == 4


@pytest.mark.parametrize(
    ("pattern", "values", "gap", "key", "is_asked"),
    [
        ("{1}_{0}.csv", ("cifar10", "mnist"), 0.2, "seed,acc", True),
        ("res-{0}-{1}-v2.csv", ("cifar10", "fashion-mnist"), 0.2, "seed,acc", True),
        ("{1}_{0}/test.csv", ("drive", "stare"), 0.2, "case,dice", True),
        ("{0}_{1}.csv", ("adam", "sgd"), 0.03, "seed,acc", False),
        ("{0}_{1}.csv", ("lr0.1", "lr0.01"), 0.2, "seed,acc", False),
        ("{0}_{1}.csv", ("small", "large"), 0.2, "seed,acc", False),
        ("{0}_{1}.csv", ("adam", "sgd"), 0.2, "case,dice", False),
    ],
)
def test_names_that_may_hold_datasets(pattern, values, gap, key, is_asked, tmp_path):
    files = []
    for (i, model), (j, value) in itertools.product(*map(enumerate, (("unet", "vit"), values))):
        # Only datasets have cases of their own.
        lines = (f"{n + 3 * j * is_asked},{0.6 + i / 50 + j * gap + n / 999:.4f}" for n in range(3))
        files.append(write(tmp_path / pattern.format(model, value), "\n".join([key, *lines])))
    if is_asked:
        with pytest.raises(
            InputError, match=rf"{values[0]}.*the files of only one.*--config model"
        ):
            load_results(tmp_path)
        assert load_results(files[::2]).frame["config"].nunique() == 2
    rivals = load_results(tmp_path, config="model" if is_asked else None)
    assert rivals.frame["config"].nunique() == 4


@pytest.mark.parametrize(
    ("pattern", "column"),
    [("{}_seed{}.csv", "seed"), ("{}/version_{}/a.csv", "seed"), ("{}/fold-{}/a.csv", "split")],
)
def test_paths_give_seeds_and_folds(pattern, column, tmp_path):
    for model in ("a", "b"):
        for number in (1, 2):
            text = f"case,dice\nx,0.{number}\ny,0.{ord(model)}\n"
            write(tmp_path / "run_7" / pattern.format(model, number), text)
    frame = load_results(tmp_path).frame
    assert frame[["config", column]].to_numpy().tolist() == [["a", 1], ["a", 2], ["b", 1], ["b", 2]]


def test_numbered_runs_without_another_name_are_models(scores, tmp_path):
    for name, model in (("run1", "unet"), ("run2", "vit")):
        write(tmp_path / f"{name}.csv", own_file(scores, model))
    assert load_results(tmp_path).frame["config"].tolist() == ["run1", "run2"]


def test_files_that_name_their_models_keep_those_names(runs, rows, tmp_path):
    write(tmp_path / "march.csv", runs[runs["seed"] == 0].to_csv(index=False))
    write(tmp_path / "april.csv", runs[runs["seed"] > 0].to_csv(index=False))
    assert rows(load_results(tmp_path).frame) == rows(runs)
    write(tmp_path / "april.csv", runs.assign(accuracy=runs["accuracy"] / 2).to_csv(index=False))
    with pytest.raises(InputError, match="--config 'results file,config'"):
        load_results(tmp_path)
    assert len(load_results(tmp_path, config="results file,config").frame) == 24


@pytest.mark.parametrize("spelling", ["Val Acc", "val-acc", "VAL_ACC"])
def test_files_may_spell_a_column_differently(runs, rows, tmp_path, spelling):
    for name, first, score in ("april", True, "val_acc"), ("march", False, spelling):
        own = runs[(runs["seed"] == 0) == first].rename(columns={"accuracy": score})
        write(tmp_path / f"{name}.csv", own.to_csv(index=False))
    assert rows(load_results(tmp_path).frame) == rows(runs)


@pytest.mark.parametrize("other", ["Val Acc", "VAL_ACC"])
def test_spellings_that_one_file_tells_apart_are_different_columns(tmp_path, other):
    write(tmp_path / "a.csv", f"model,seed,val_acc,{other}\nunet,0,0.1,0.7\nunet,1,0.2,0.8\n")
    write(tmp_path / "b.csv", f"model,seed,{other}\nvit,0,0.5\nvit,1,0.6\n")
    assert load_results(tmp_path, score=other).frame["score"].tolist() == [0.7, 0.8, 0.5, 0.6]
    with pytest.raises(InputError, match=r"b\.csv has no column 'val_acc'"):
        load_results(tmp_path, score="val_acc")


def test_a_sign_in_a_column_s_name_is_no_spelling():
    names = "shift -1", "shift 1"
    assert first_spellings([name] for name in names) == {name: name for name in names}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case,class,dice\nc0,1,high\n", r"Row 2 of .*vit\.csv: 'high'"),
        ("case,dice\nc0,0.5\n", r"vit\.csv has no column 'class'"),
        ("", r"vit\.csv: It is empty"),
    ],
)
def test_the_file_at_fault_is_named(text, cause, scores, tmp_path):
    write(tmp_path / "unet.csv", own_file(scores, "unet"))
    write(tmp_path / "vit.csv", text)
    with pytest.raises(InputError, match=cause):
        load_results(tmp_path)


def test_files_without_scores_are_named(scores, tmp_path):
    write(tmp_path / "dataset.json", '{"channel_names": {"0": "CT"}}')
    with pytest.raises(InputError, match="holds no results"):
        load_results(tmp_path)
    write(tmp_path / "sites.csv", "site,city\n1,Delft\n")
    with pytest.raises(InputError, match="holds no results"):
        load_results(tmp_path)
    write(tmp_path / "all.csv", scores.to_csv(index=False))
    (tmp_path / "loop").symlink_to(tmp_path)
    assert "sites.csv" in load_results(tmp_path).warnings[0]


def test_commands_take_several_files(nasnoise, runs, table, tmp_path):
    files = [
        write(tmp_path / f"{name}.csv", rows.drop(columns="config").to_csv(index=False))
        for name, rows in runs.groupby("config")
    ]
    assert nasnoise("import", *files, "-o", tmp_path / "out", "--json").json["configs"] == 6
    by_name = nasnoise("noise", "compare", *files[:2], "007", "012", "--json")
    assert by_name.json == nasnoise("noise", "compare", *files[:2], "--json").json
    for pair in (files[0], tmp_path / "o12.csv"), (tmp_path / "o12.csv", files[0]):
        assert "o12.csv: There is no such file" in nasnoise("noise", "compare", *pair).err
    assert nasnoise("export", *files, "-o", files[3]).code == 2
    assert "read alone" in nasnoise("noise", "ranks", files[0], table.folder).err


def summary(version, dice_of_case):
    cases = []
    for case, dice in dice_of_case.items():
        classes = {str(label): {"Dice": d, "IoU": d / 2} for label, d in enumerate(dice, 1)}
        if version == 1:
            paths = {"reference": f"C:\\gt\\{case}.nii.gz", "test": "elsewhere"}
            cases.append({"0": {"Dice": 0.5, "IoU": 0.5}, **classes, **paths})
        else:
            cases.append({"metrics": classes, "reference_file": f"/gt/{case}.nii.gz"})
    first, second = {"results": {"all": cases, "mean": {}}}, {"metric_per_case": cases}
    return json.dumps(first if version == 1 else second)


@pytest.fixture(params=[1, 2])
def nnunet(request, tmp_path):
    version = request.param
    above, validation = [("2d/Task001_X", "validation_raw"), ("Dataset001_X", "validation")][
        version - 1
    ]
    for trainer, lead in (("Trainer", 0), ("TrainerDA5", 0.1)):
        model = tmp_path / above / f"{trainer}__Plans"
        for fold in range(2):
            dice = {
                f"a{fold}": [0.2 + lead, 0.4 + lead],
                f"b{fold}": [0.7 + lead + fold / 8, np.nan],
            }
            write(model / f"fold_{fold}" / validation / "summary.json", summary(version, dice))
        for other in (
            f"fold_all/{validation}",
            f"fold_1_again/{validation}",
            "fold_0/validation_raw_postprocessed",
            "crossval_results_folds_0_1",
        ):
            write(model / other / "summary.json", summary(version, {"a0": [1, 1]}))
        write(model / "plans.json", "{}")
    return model


def test_nnunet_folders(nnunet, tmp_path):
    results = load_results(tmp_path)
    assert results.frame["config"].unique().tolist() == ["TrainerDA5__Plans", "Trainer__Plans"]
    np.testing.assert_allclose(results.frame["score"], [0.6, 0.6625, 0.5, 0.5625])
    assert results.frame[["partition", "split"]].to_numpy().tolist() == [[0, 0], [0, 1]] * 2
    assert results.cases["case"].tolist() == ["a0", "b0", "a1", "b1"] * 2
    assert results.classes["score"].isna().sum() == 4
    (warning,) = results.warnings
    assert "fold_1_again" in warning
    assert "fold_all" in warning
    np.testing.assert_allclose(load_results(tmp_path, score="iou").frame["score"][0], 0.3)
    assert config_name(results, "Trainer") == "Trainer__Plans"
    assert config_name(results, str(nnunet)) == "TrainerDA5__Plans"
    with pytest.raises(InputError, match="several names"):
        config_name(results, "Plans")


def test_parts_of_nnunet_folders(nnunet):
    for source, runs in ((nnunet, 2), (nnunet / "fold_0", 1)):
        assert load_results(source).frame["config"].tolist() == ["TrainerDA5__Plans"] * runs
    with pytest.raises(InputError, match=r"trained on.* --training-cases"):
        load_results(nnunet / "fold_all")
    assert "trained on" in load_results(next(nnunet.glob("fold_all/*/*.json"))).warnings[0]
    pooled = load_results(sorted(nnunet.parent.glob("*/crossval*/summary.json")))
    assert pooled.frame["config"].tolist() == ["TrainerDA5__Plans", "Trainer__Plans"]


@pytest.mark.parametrize(
    ("version", "fold"), [(1, "all/validation_raw"), (2, "fold_all/validation")]
)
def test_scores_on_training_cases_are_read_only_on_request(version, fold, tmp_path):
    for model, part in itertools.product("ab", (fold, f"{fold}_postprocessed")):
        write(tmp_path / model / part / "summary.json", summary(version, {"x": [0.9], "y": [0.8]}))
    with pytest.raises(InputError, match="--training-cases"):
        load_results(tmp_path)
    assert load_results(tmp_path, training_cases=True).frame["config"].tolist() == ["a", "b"]
    write(tmp_path / "a/test/summary.json", summary(version, {"z": [0.5], "w": [0.7]}))
    assert load_results(tmp_path).frame["score"].tolist() == [0.6]


@pytest.mark.parametrize("folders", [("liver", "lung"), ("Dataset001_A", "Dataset002_B")])
def test_datasets_in_paths_are_not_ranked_together(folders, scores, rows, tmp_path):
    for folder, model in itertools.product(folders, ("unet", "vit")):
        write(tmp_path / folder / f"{model}.csv", own_file(scores, model))
    with pytest.raises(InputError, match=f"--where 'dataset={folders[0]}'"):
        load_results(tmp_path)
    found = load_results(tmp_path, where=f"dataset={folders[0]}").classes
    assert rows(found.drop(columns="subject")) == rows(scores)


def test_words_survive_among_decimal_commas(tmp_path):
    write(tmp_path / "wide/x.csv", "model;seed_0;seed_1\na;0,8;0,7\nb;0,6;failed\n")
    write(tmp_path / "wide/y.csv", "model;seed_0;seed_1\nc;0,8;0,9\n")
    assert load_results(tmp_path / "wide").frame["score"].isna().sum() == 1
    write(tmp_path / "long/unet.csv", "state;dice\ncrashed;0,3\n")
    write(tmp_path / "long/vit.csv", "state;dice\nfinished;0,8\n")
    scores = load_results(tmp_path / "long", decimal=",").frame["score"]
    assert scores.isna().tolist() == [True, False]


@pytest.mark.parametrize("units", [["64,128", "64,128,256"], ["2,1", "2,10"], ["1,280", "1,28"]])
@pytest.mark.parametrize(
    ("separators", "marks", "decimal"),
    [
        (",,", "..", None),
        (",,", "..", "."),
        (";;", ",,", ","),
        (",;", ".,", None),
        (",,", ",,", None),
    ],
)
def test_a_list_is_no_number(units, separators, marks, decimal, tmp_path):
    for seed, (separator, mark) in enumerate(zip(separators, marks, strict=True)):
        frame = pd.DataFrame({"units": units, "acc": [f"0{mark}7{seed}", f"0{mark}6"]})
        write(tmp_path / f"seed{seed}.csv", frame.to_csv(index=False, sep=separator))
    frame = load_results(tmp_path, decimal=decimal).frame
    assert frame["config"].tolist() == units * 2
    assert frame["score"].tolist() == [0.7, 0.6, 0.71, 0.6]


def test_a_setting_with_either_decimal_mark_is_one(tmp_path):
    write(tmp_path / "seed0.csv", "lr,gamma,acc\n0.1,0.5,0.7\n0.1,0.9,0.6\n1e-3,0.5,0.5\n")
    write(tmp_path / "seed1.csv", "lr;gamma;acc\n0,1;0,5;0,8\n0,1;0,9;0,7\n0,001;0,5;0,4\n")
    assert load_results(tmp_path).frame["config"].value_counts().tolist() == [2, 2, 2]
    assert load_results(tmp_path, where="lr=0.1").frame["score"].tolist() == [0.7, 0.6, 0.8, 0.7]


@pytest.mark.parametrize("seeds", [1, 2])
def test_a_thousand_among_decimal_commas_is_not_one(seeds, tmp_path):
    for seed in range(seeds):
        write(tmp_path / f"seed{seed}.csv", f"params_trees;acc\n1;0,5{seed}\n1.000;0,9\n")
    assert load_results(tmp_path).frame["config"].tolist() == ["1", "1.000"] * seeds


def sweep(*seeds, column="seed"):
    lines = (f"0.{lr},{seed},0.{lr + 5}{seed}\n" for seed in seeds for lr in (1, 2))
    return f"lr,{column},acc\n" + "".join(lines)


@pytest.mark.parametrize("column", ["seed", "fold"])
@pytest.mark.parametrize(
    ("pattern", "models"),
    [
        ("{2}{1}.csv", [""]),
        ("0{1}/log.csv", [""]),
        ("{0}_{2}{1}.csv", ["unet", "vit"]),
        ("{0}-1_{1}.csv", ["unet", "vit"]),
    ],
)
def test_a_files_own_seed_in_its_name_is_no_model(pattern, models, column, tmp_path):
    for model, seed in itertools.product(models, (0, 1, 42)):
        write(tmp_path / pattern.format(model, seed, column[0]), sweep(seed, column=column))
    runs = load_results(tmp_path).frame["config"].value_counts()
    assert runs.tolist() == [3] * 2 * len(models)


@pytest.mark.parametrize(
    ("patterns", "models"),
    [
        (["depth_{}"], None),
        (["batch_size-{}/log"], None),
        (["depth={}"], 2),
        (["depth_seed{}"], 1),
        (["unet_dropout_{}"], 1),
        (["unet_{}", "dropout_{}"], 2),
        (["low_lr_{}", "high_lr_{}"], 2),
    ],
)
def test_a_number_that_may_be_a_setting_or_the_seed(patterns, models, tmp_path):
    for pattern, seed in itertools.product(patterns, (1, 2)):
        write(
            tmp_path / f"{pattern.format(seed)}.csv", f"seed,acc\n{seed},0.{seed}{len(pattern)}\n"
        )
    if models:
        assert load_results(tmp_path).frame["config"].nunique() == models
    else:
        with pytest.raises(InputError, match=r"may be the \w+ or the file's seed"):
            load_results(tmp_path)


@pytest.mark.parametrize(
    ("files", "is_asked"),
    [
        ({"monday": [0], "friday": [1]}, True),
        ({"part1": [0, 1], "part2": [2, 3]}, True),
        ({"unet": [0], "vit": [0]}, False),
        ({"unet": [0, 1], "vit": [2, 3]}, False),
        ({"resnet18": [0, 1], "resnet50": [0, 1]}, False),
    ],
)
def test_files_that_may_be_seeds_of_one_sweep(files, is_asked, tmp_path):
    for name, seeds in files.items():
        write(tmp_path / f"{name}.csv", sweep(*seeds))
    if is_asked:
        with pytest.raises(InputError, match=r"--config 'lr'.*--config 'model,lr'"):
            load_results(tmp_path)
        assert load_results(tmp_path, config="lr").frame["config"].nunique() == 2
    rivals = load_results(tmp_path, config="model,lr" if is_asked else None)
    assert rivals.frame["config"].nunique() == 4


def test_each_file_has_its_own_form_and_what_is_left_out_is_named(tmp_path):
    write(tmp_path / "dots.csv", "seed,rmse\n0,1.250\n1,2.5\n")
    write(tmp_path / "commas.csv", "seed;rmse\n0;3,125\n1;4,250\n")
    with zipfile.ZipFile(tmp_path / "packed.v2.zip", "w") as archive:
        archive.writestr("inner.tsv", "seed\trmse\n0\t5,5\n1\t6\n")
    others = ["old.xls", "more.json", "notes.txt", "code.zip", "search/search.json"]
    for name in [*others, "search/trajectories.parquet", *(f"{n}.png" for n in range(5))]:
        write(tmp_path / name, "?")
    results = load_results(tmp_path)
    assert results.frame["score"].tolist() == [3.125, 4.25, 1.25, 2.5, 5.5, 6]
    said = " ".join([*results.notes, *results.warnings])
    assert all(name in said for name in [*others[:4], "'search'", "5 that end in '.png'"])


def test_nnunets_own_mean_is_given_where_it_differs(nnunet, nasnoise):
    found = nasnoise("noise", "ranks", nnunet.parent, "--json").json
    expected = (np.mean([0.2, 0.2, 0.7, 0.825]) + 0.4) / 2
    assert found["foreground_mean"]["Trainer__Plans"] == pytest.approx(expected)
    assert found["models"][1]["score"] != pytest.approx(expected)
    assert f"{expected:.4g}" in nasnoise("noise", "compare", nnunet.parent).out


def test_real_foreground_means_are_those_that_nnunet_wrote(real_data):
    folder = real_data / "results" / "nnunet-ms"
    # Each trainer with one fold has a summary.json of all its cases.
    means, folds = foreground_means(load_results(folder)), list(folder.glob("*/*/fold_?/*/*.json"))
    trainers = [file.parents[2].name for file in folds]
    alone = [file for file in folds if trainers.count(file.parents[2].name) == 1]
    assert len(alone) == 5
    for file in alone:
        written = json.loads(file.read_text())["foreground_mean"]["Dice"]
        assert means[file.parents[2].name] == pytest.approx(written)


def test_real_nnunet_results_need_no_option(real_data):
    results = load_results(real_data / "results" / "nnunet-ms")
    names = ("nnUNetTrainerExtremeOversamplingEarlyStoppingLowLR", "nnUNetTrainerEarlyStopping")
    grid = results.cases.pivot(index="case", columns="config", values="score")
    a, b = grid[[config_name(results, name) for name in names]].dropna().to_numpy().T
    assert (len(a), (a - b).mean()) == (81, pytest.approx(0.0390, abs=5e-5))
    assert ttest_rel(a, b).confidence_interval() == pytest.approx((0.008, 0.070), abs=5e-4)
    assert results.frame.groupby("partition")["config"].nunique().tolist() == [8, 1]


@pytest.fixture
def challenge():
    """For two models, a frame of 20 cases by three classes."""
    names = [f"BraTS-GLI-{n:05}-000" for n in range(20)]
    dice = np.random.default_rng(0).uniform(0.6, 0.9, (2, 20, 3)).round(4)
    frames = (pd.DataFrame(own, names, ["WT", "TC", "ET"]) for own in dice)
    return dict(zip(("unet", "vit"), frames, strict=True))


def with_statistics(frame):
    frame = pd.concat([frame.add_prefix("Dice_"), (9 * frame).add_prefix("Hausdorff95_")], axis=1)
    rows = frame.describe().loc[["mean", "std", "50%", "25%", "75%"]]
    rows = rows.set_axis(["Mean", "StdDev", "Median", "25quantile", "75quantile"])
    return pd.concat([frame, rows]).to_csv(index_label="Label")


def as_dice(frame):
    return frame.mean(axis=1).to_frame("dice")


@pytest.mark.parametrize(
    ("suffix", "text", "options"),
    [
        ("csv", with_statistics, {"score": "dice"}),
        ("csv", lambda frame: as_dice(frame).to_csv(), {}),
        ("csv", lambda frame: as_dice(frame).to_csv(index_label="study"), {}),
        ("csv", lambda frame: pd.concat([as_dice(frame), as_dice(frame).describe()]).to_csv(), {}),
        ("json", lambda frame: frame.mean(axis=1).to_json(), {}),
        ("json", lambda frame: frame.to_json(orient="index"), {}),
    ],
)
def test_cases_with_a_datasets_own_names(suffix, text, options, challenge, tmp_path):
    for model, frame in challenge.items():
        write(tmp_path / f"{model}.{suffix}", text(frame))
    results = load_results(tmp_path, **options)
    found = results.cases.pivot(index="case", columns="config", values="score")
    expected = pd.DataFrame({model: frame.mean(axis=1) for model, frame in challenge.items()})
    assert (list(found), list(found.index)) == (list(expected), list(expected.index))
    np.testing.assert_allclose(found, expected)
    assert (results.minimize, results.warnings) == (False, ())


def test_cases_that_only_have_row_numbers(challenge, tmp_path):
    for model, frame in challenge.items():
        write(tmp_path / f"{model}.csv", as_dice(frame).reset_index(drop=True).to_csv())
    with pytest.raises(InputError, match=r"cases or trainings.* --case"):
        load_results(tmp_path)
    assert len(load_results(tmp_path, repeated="runs").frame) == 40
    assert load_results(tmp_path, case="column 1").cases["case"].nunique() == 20
