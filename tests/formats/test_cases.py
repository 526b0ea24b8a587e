"""Files with a score for each case."""

import numpy as np
import pandas as pd
import pytest

from nasnoise_bench import InputError
from nasnoise_bench.formats import load_results, save_results

ORGANS = {"1": "liver", "2": "spleen", "3": "left kidney"}


@pytest.fixture
def cases(scores):
    return scores.groupby(["model", "case"], as_index=False)["dice"].mean()


def means(frame):
    return frame.groupby("model")["dice"].mean().tolist()


def assert_one_run_each(results, expected):
    assert list(results.frame) == ["config", "score"]
    assert results.frame["config"].tolist() == ["unet", "vit"]
    np.testing.assert_allclose(results.frame["score"], expected)


@pytest.mark.parametrize("options", [{}, {"config": "model"}])
@pytest.mark.parametrize("title", ["class", "Label", "organ", "label_id", "ROI"])
def test_classes_are_averaged(title, options, read, scores, cases):
    results = read(scores.rename(columns={"class": title}), **options)
    assert_one_run_each(results, means(scores))
    np.testing.assert_allclose(results.cases["score"], cases["dice"])
    assert results.warnings == ()


def test_a_column_of_unknown_meaning_is_never_a_seed(read, scores):
    frame = scores.rename(columns={"class": "part"})
    with pytest.raises(InputError, match=r"differ in 'part'.*--class"):
        read(frame)
    assert_one_run_each(read(frame, class_="part"), means(scores))
    assert_one_run_each(read(frame.replace({"part": ORGANS})), means(scores))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["dice_1", "dice_2", "dice_3"], "123"),
        (["Dice1", "Dice2", "Dice3"], "123"),
        (["class1", "class2", "class3"], "123"),
        (["dice_class_1", "dice_class_2", "dice_class_3"], "123"),
        (["Dice (A b)", "Dice (C)", "Dice (D)"], ["A b", "C", "D"]),
        (["liver", "spleen", "other"], ["liver", "spleen", "other"]),
    ],
)
def test_a_column_for_each_class(names, expected, read, scores):
    wide = scores.pivot(index=["model", "case"], columns="class", values="dice")
    results = read(wide.set_axis(names, axis=1).assign(mean=wide.mean(axis=1)).reset_index())
    assert_one_run_each(results, means(scores))
    assert results.classes["class"].unique().tolist() == list(expected)


def test_columns_of_several_measures_and_classes(read):
    text = "model,case,dice_lv,dice_rv,hd95_lv,hd95_rv\na,1,0.1,0.3,5,7\na,2,0.5,0.7,1,3\n"
    with pytest.raises(InputError, match="'dice', 'hd95'"):
        read(text)
    results = read(text, score="hd95")
    assert (results.cases["score"].tolist(), results.minimize) == ([6, 2], True)
    assert results.score_name == "hd95"
    for header in ("dice,iou", "val_dice,test_dice", "dice,surface_dice"):
        with pytest.raises(InputError, match="Several columns could be the score"):
            read(f"model,case,{header}\na,1,0.1,0.3\na,2,0.5,0.7\n")
    with pytest.raises(InputError, match="some hold fractions"):
        read("model,case,liver,spleen,volume\na,1,0.1,0.3,17.5\na,2,0.5,0.7,20.1\n")


@pytest.mark.parametrize("pattern", ["{}", "dice_{}", "{} Dice"])
def test_a_column_for_each_model(pattern, read, cases):
    wide = cases.pivot(index="case", columns="model", values="dice").rename(columns=pattern.format)
    assert_one_run_each(read(wide.reset_index()), means(cases))
    assert read(wide.reset_index(), class_=list(wide)).classes["class"].nunique() == 2


def test_a_column_for_each_case(read, cases):
    wide = cases.pivot(index="model", columns="case", values="dice")
    results = read(wide.rename(columns=lambda name: f"case_{name[1:]}").reset_index())
    assert_one_run_each(results, means(cases))
    assert len(results.cases) == 12


@pytest.mark.parametrize("title", ["", "X", "index", "id", "Unnamed: 0"])
@pytest.mark.parametrize("numbers", [range(1, 13), [*range(6)] * 2])
def test_row_numbers_are_never_seeds(title, numbers, read, cases):
    cases.insert(0, title, numbers)
    assert_one_run_each(read(cases, config="model"), means(cases))
    assert_one_run_each(read(cases), means(cases))


def test_row_numbers_that_begin_again_do_not_pair_runs(read, runs):
    frame = runs.drop(columns="seed").set_axis([0, 1, 2] * 6)
    assert "seed" not in read(frame.to_csv()).frame


def test_run_ids_are_seeds_where_they_tell_runs_apart(read, cases):
    again = pd.concat([cases.assign(run=1), cases.assign(run=2, dice=cases["dice"] / 2)])
    assert read(again).frame["seed"].tolist() == [1, 1, 2, 2]


def test_classes_without_cases(read, scores):
    frame = scores.groupby(["model", "class"], as_index=False)["dice"].mean()
    assert_one_run_each(read(frame), means(scores))
    wide = "model,dice_1,dice_2\nunet,0.1,0.3\nvit,0.5,0.7\n"
    with pytest.raises(InputError, match="--class"):
        read(wide)
    assert read(wide, score="dice_*").frame["seed"].tolist() == [1, 2, 1, 2]
    assert_one_run_each(read(wide, class_="dice_*"), [0.2, 0.6])
    assert_one_run_each(read(wide.replace("_1", "_liver").replace("_2", "_lung")), [0.2, 0.6])


def test_what_is_only_named_like_a_class(read, cases):
    diagnosed = read(cases.assign(**{"class": ["benign", "malignant"] * 6}))
    assert diagnosed.classes is None
    assert_one_run_each(diagnosed, means(cases))
    assert_one_run_each(read(cases.rename(columns={"model": "label"})), means(cases))


@pytest.mark.parametrize(
    ("name", "dice", "kept"), [("0", 0.999, False), ("0", 0.8, True), ("Background", 0.8, False)]
)
def test_background(name, dice, kept, read, scores):
    more = scores[scores["class"] == "1"].assign(dice=dice, **{"class": name})
    assert (name in set(read(pd.concat([scores, more])).classes["class"])) is kept


def test_runs_are_averaged_over_the_cases_that_all_have(read):
    lines = [f"worse,{n},0.7" for n in range(4)] + [f"better,{n},0.8" for n in range(4)]
    results = read(
        "\n".join(["model,case,dice", *lines, "better,4,0.1", "worse,5,", "better,5,0.1"])
    )
    np.testing.assert_allclose(results.frame["score"], [(4 * 0.7 + 0) / 5, (4 * 0.8 + 0.1) / 5])
    assert "'worse' has 5, 'better' has 6" in results.warnings[1]
    assert (len(results.cases), results.cases["score"].isna().sum()) == (11, 1)


def test_a_run_with_few_cases_fails_alone(read, cases):
    results = read(pd.concat([cases, cases.head(2).assign(model="stopped")]))
    np.testing.assert_allclose(results.frame["score"], [*means(cases), np.nan])


@pytest.mark.parametrize("infinity", ["inf", "Infinity", "∞"])
def test_an_infinite_distance_is_kept_and_does_not_help(infinity, read, tmp_path):
    text = "model,case,hd95\nfinds,1,9\nfinds,2,3\nfinds,3,X\nmisses,1,X\nmisses,2,1\nmisses,3,X\n"
    save_results(read(text.replace("X", infinity)), tmp_path / "out")
    results = load_results(tmp_path / "out")
    np.testing.assert_array_equal(results.frame["score"], [(9 + 3) / 2, (9 + 8 + 1) / 2])
    assert results.cases["score"].tolist() == [9, 3, np.inf, np.inf, 1, np.inf]


def test_an_imported_folder_keeps_the_classes(read, scores, tmp_path):
    save_results(before := read(scores), tmp_path / "out")
    after = load_results(tmp_path / "out")
    pd.testing.assert_frame_equal(after.classes, before.classes)
    assert after.score_name == "dice"


def folds(model, fold_of_case, **more):
    frame = pd.DataFrame({"model": model, **more, "fold": fold_of_case, "case": range(40)})
    return frame.assign(dice=np.random.default_rng(len(model)).uniform(0.6, 0.9, 40))


def test_folds_of_one_name_with_other_cases_are_other_splits(read):
    assigned, cut = np.arange(40) % 4, np.arange(40) // 10
    parts = [folds("odd", cut), folds("a", assigned), folds("bb", assigned).drop([0, 1])]
    results = read(pd.concat(parts))
    assert results.frame.groupby("config")["partition"].max().to_dict() == {
        "a": 0,
        "bb": 0,
        "odd": 1,
    }
    assert results.frame["split"].nunique() == results.cases["split"].nunique() == 8
    assert "'odd' have other cases" in results.warnings[0]
    assert read(pd.concat(parts[1:])).frame["split"].tolist() == [0, 1, 2, 3, 2, 3, 0, 1]


def test_many_runs_that_lack_cases_at_random_share_their_splits(read):
    frame = pd.concat([folds("a", np.arange(40) % 2, seed=seed) for seed in range(300)])
    results = read(frame.sample(frac=0.93, random_state=0))
    assert set(results.frame["split"]) == {0, 1}
    assert "few cases in common" in results.warnings[0]
    # All seeds score alike on a case, so their means agree whichever cases they lack.
    assert results.frame.groupby("split")["score"].std().max() < 1e-12


def test_cases_are_known_by_their_files(read, cases):
    paths = cases["model"] + "/" + cases["case"] + ".nii.gz"
    results = read(cases.drop(columns="case").assign(filename=paths))
    assert results.cases["case"].tolist() == cases["case"].tolist()
    scans = read(cases.assign(case=cases["case"] + "/image.png"))
    assert scans.cases["case"].nunique() == 6


def test_subjects(read, cases):
    visits = [f"sub-{n // 2}_ses-{n % 2}" for n in range(6)] * 2
    assert read(cases.assign(case=visits)).cases["subject"].nunique() == 3
    within = read(cases.assign(case=[0, 1] * 6, donor=np.arange(12) // 2 % 3), subject="donor")
    assert_one_run_each(within, means(cases))
    assert within.cases[["case", "subject"]].nunique().tolist() == [6, 3]


def test_cases_at_each_runs_best_step(read, scores):
    early = scores.assign(epoch=1, dice=np.where(scores["model"] == "vit", 0.95, 0.1))
    results = read(pd.concat([early, scores.assign(epoch=2)]), fidelity="best")
    assert_one_run_each(results, [means(scores)[0], 0.95])
    assert (len(results.classes), len(results.curves)) == (36, 4)


def test_a_model_spelt_otherwise_on_one_row_is_one_model(read, cases):
    cases.loc[0, "model"] = "UNet"
    np.testing.assert_allclose(
        read(cases).frame["score"], cases["dice"].values.reshape(2, 6).mean(1)
    )


def test_units_and_infinity_under_a_column_for_each_model(read):
    results = read("case,a,b\n-,[1],[1]\nx,0.1,inf\ny,0.3,0.4\n", minimize=False)
    assert results.cases["score"].tolist() == [0.1, np.inf, 0.3, 0.4]


def test_a_column_for_each_model_and_class(read):
    text = "case,a_dice_liver,a_dice_lung,b_dice_liver,b_dice_lung\n"
    text += "x,0.1,0.3,0.5,0.7\ny,0.1,0.3,0.5,0.7"
    assert read(text).frame.round(9).to_numpy().tolist() == [["a", 0.2], ["b", 0.6]]
    assert read(text.replace("a_", "left_").replace("b_", "right_")).classes["class"].nunique() == 4


def test_columns_that_are_only_called_name_and_id(read, cases):
    assert_one_run_each(read(cases.rename(columns={"model": "name"})), means(cases))
    many = pd.concat([cases, cases.assign(case="other " + cases["case"])])
    assert_one_run_each(read(many.rename(columns={"case": "id"})), means(cases))


def test_json_keyed_by_case(read):
    results = read('{"case_1": {"dice": 0.25}, "case_2": {"dice": 0.75}}', "unet.json")
    assert results.frame.to_numpy().tolist() == [["unet", 0.5]]


def test_the_chosen_measure_gives_the_direction(read, cases):
    frame = pd.concat([cases.assign(metric=name) for name in ("dice", "hd95")])
    frame = frame.rename(columns={"dice": "value"})
    with pytest.raises(InputError, match="--where 'metric=dice'"):
        read(frame)
    results = read(frame, where="metric=hd95")
    assert (results.minimize, results.score_name) == (True, "hd95")


def test_a_class_that_only_one_model_lacks(read, scores):
    scores.loc[0, "dice"] = np.nan
    results = read(scores)
    assert "count at their worst" in results.warnings[0]
    np.testing.assert_allclose(results.frame["score"], means(scores.fillna(0)))
    scores.loc[18, "dice"] = 0
    assert read(scores).warnings == ()


def test_a_sentinel_among_cases(read, cases):
    cases.loc[[0, 1], "dice"] = [-1, 0]
    np.testing.assert_array_equal(read(cases).cases["score"][:2], [np.nan, 0])


@pytest.mark.parametrize(
    ("title", "minimize"),
    [
        *((title, True) for title in ("Hausdorff95", "95HD", "AHD", "MASD", "RAVD", "ASSD (mm)")),
        ("Avg. Surface Distance", True),
        ("normalized_surface_distance", False),
        ("NSD", False),
    ],
)
def test_the_direction_of_a_masks_measures(title, minimize, read, cases):
    assert read(cases.rename(columns={"dice": title})).minimize is minimize
    assert read(cases.rename(columns={"dice": "value"}).assign(metric=title)).minimize is minimize


def test_a_files_name_may_give_a_distance(read, scores):
    wide = scores.pivot(index=["model", "case"], columns="class", values="dice")
    wide = wide.rename(columns=ORGANS).reset_index()
    assert read(wide, "hausdorff_raw.csv").minimize
    assert not read(wide, "msd_error_analysis.csv").minimize


def test_repeated_rows_of_a_patient_are_not_seeds_in_silence(read, cases):
    slices = pd.concat(cases.assign(slice=n, dice=cases["dice"] / n) for n in (1, 2))
    slices = slices.rename(columns={"case": "patient"})
    with pytest.raises(InputError, match=r"several scores .* --repeated runs"):
        read(slices.drop(columns="slice"))
    with pytest.raises(InputError, match=r"differ in 'slice'.* --case"):
        read(slices)
    assert read(slices, case="slice").cases[["case", "subject"]].nunique().tolist() == [12, 6]


def test_numbered_settings_are_not_cases(read):
    model, setting, fold = np.indices((2, 12, 3)).reshape(3, -1)
    frame = pd.DataFrame({"model": model, "recipe": [f"aug_{n:03}" for n in setting], "fold": fold})
    results = read(frame.assign(dice=np.linspace(0.6, 0.9, 72)))
    assert (results.cases, results.frame["config"].nunique()) == (None, 24)


@pytest.mark.parametrize("replicate", ["seed", "fold"])
@pytest.mark.parametrize("rival_has_it", [True, False])
def test_a_row_without_case_and_score_is_a_failed_run(read, replicate, rival_has_it):
    rng = np.random.default_rng(0)
    rows = [
        (model, run, f"c{case + 10 * run * (replicate == 'fold')}", rng.uniform(0.7, 0.9))
        for model in ("unet", "vit")
        for run in range(4)
        for case in range(10)
    ]
    frame = pd.DataFrame(rows, columns=["model", replicate, "case", "dice"])
    crashed = frame[replicate].eq(3) & frame["model"].eq("unet")
    frame.loc[crashed, "dice"] = np.nan
    frame = frame[rival_has_it | crashed | frame[replicate].ne(3)]
    # One row stands for the crashed run, and one is a stray row of a run that has its cases.
    short = pd.DataFrame({"model": ["unet", "vit"], replicate: [3, 0]})
    found = read(pd.concat([frame.dropna(), short]))
    if replicate == "fold" and not rival_has_it:
        assert "Left out 1 failed run on splits without cases." in found.warnings
        return
    failed = found.frame[found.frame["score"].isna()]
    assert failed["config"].tolist() == ["unet"] and len(found.frame) == 7 + rival_has_it
    order = [*found.frame.columns[:-1], "case"]
    pd.testing.assert_frame_equal(
        *(each.cases.sort_values(order, ignore_index=True) for each in (found, read(frame)))
    )
