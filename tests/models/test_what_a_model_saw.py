"""A model keeps the user's labels and its scans' intensities, and no test subject or name."""

import json
import shutil
from pathlib import Path

import nibabel
import numpy as np
import pytest
from PIL import Image

from nasnoise_bench import InputError
from nasnoise_bench.data.reading.volumes import Volume
from nasnoise_bench.data.settings import Preprocessing
from nasnoise_bench.generate.cohort import create_table_from_scans
from nasnoise_bench.generate.planning.choices import Choices
from nasnoise_bench.models import load_model, predict_masks, train_model
from nasnoise_bench.models.familiarity import familiar


def write_pictures(folder, draw_picture, seeds, name="Roe_Ann_{}", invert=False):
    for seed in seeds:
        image, mask = draw_picture(seed)
        for part, picture in (("images", image), ("masks", Image.fromarray(mask ^ 255 * invert))):
            (folder / part).mkdir(parents=True, exist_ok=True)
            picture.save(folder / part / f"{name.format(seed)}.png")
    return folder


def test_predicted_masks_hold_the_users_own_values(nasnoise, draw_picture, quick_profile, tmp_path):
    scans = write_pictures(tmp_path / "scans", draw_picture, range(8), invert=True)
    command = "train", "nR", "--data", scans, "--profile", quick_profile(), "-o", tmp_path / "m"
    refused = nasnoise(*command)
    assert refused.code == 2 and "--labels background=255" in refused.err
    assert nasnoise(*command, "--labels", "background=255,disc=0").code == 0
    assert load_model(tmp_path / "m").label_choice == "background=255,disc=0"
    new = write_pictures(tmp_path / "new", draw_picture, [50], invert=True)
    printed = nasnoise("predict", tmp_path / "m", new, "-o", tmp_path / "out").out
    assert "255 = background, 0 = disc" in printed
    ours, theirs = (Image.open(f / "Roe_Ann_50.png") for f in (tmp_path / "out", new / "masks"))
    assert np.mean(np.asarray(ours) == np.asarray(theirs)) > 0.95


def test_data_check_takes_a_table_s_profile_and_labels(nasnoise, draw_picture, one_epoch, tmp_path):
    scans = write_pictures(tmp_path / "scans", draw_picture, range(6), invert=True)
    chosen = "--profile", one_epoch(), "--labels", "background=255,disc=0"
    table = "generate", tmp_path / "table", "--data", scans, "--arch", "dV-uV", "--setup", "1fold"
    assert nasnoise(*table, *chosen, "--test-cases", 0, "--workers", 1).code == 0
    by_table = nasnoise("data", "check", scans, "--profile", tmp_path / "table")
    assert (by_table.code, by_table.out) == (0, nasnoise("data", "check", scans, *chosen).out)


def test_a_test_folder_is_left_out_and_no_name_is_saved(draw_picture, one_epoch, tmp_path):
    write_pictures(tmp_path / "scans/train", draw_picture, range(1960, 1963))
    write_pictures(tmp_path / "scans/test", draw_picture, [1970])
    options = {"profile": one_epoch(), "notify": [].append}
    model = train_model("nV", tmp_path / "scans", tmp_path / "m", **options)
    assert model.cases == ("Roe_Ann_1960", "Roe_Ann_1961", "Roe_Ann_1962")
    assert not any(b"roe_ann" in file.read_bytes().lower() for file in tmp_path.glob("m/*"))
    assert load_model(tmp_path / "m").case_count == 3
    asked = train_model("nV", tmp_path / "scans", tmp_path / "a", with_test_cases=True, **options)
    assert asked.case_count == 4


@pytest.mark.parametrize("by_file", [None, "P{}", "{}a"], ids=["names", "file", "first scans"])
def test_no_case_of_a_tables_test_subject_trains(draw_picture, one_epoch, tmp_path, by_file):
    scans, people = tmp_path / "scans", None
    name = "{}{}" if by_file else "sub-{}_{}"
    for visit, letter in enumerate("ab"):
        for person in range(6):
            write_pictures(scans, draw_picture, [10 * visit + person], name.format(person, letter))
    if by_file:
        people = tmp_path / "people.csv"
        rows = (
            f"{person}{letter},{by_file.format(person)}\n" for person in range(6) for letter in "ab"
        )
        people.write_text("case,subject\n" + "".join(rows))
    choices = Choices(profile=one_epoch(), test_cases=1, cases=5, subjects=people)
    create_table_from_scans(tmp_path / "table", scans, choices)

    def trained(folder, **options):
        options |= {"profile": tmp_path / "table", "notify": [].append}
        model = train_model("nV", scans, tmp_path / folder, **options)
        return "".join(case.removeprefix("sub-")[0] for case in model.cases)

    assert trained("printed") == ("01234" if by_file else "0011223344")
    assert trained("told", subjects=people) == "0011223344"
    assert trained("asked", with_test_cases=True) == "001122334455"

    info = tmp_path / "table/table.json"
    stored = json.loads(info.read_text())
    del stored["dataset"]["subjects_from_file"]  # as in a table of version 0.2.0
    info.write_text(json.dumps(stored))
    assert trained("earlier") == "01234"


def in_units(scans, folder, change):
    """The phantom as CT with air along one side, and then changed."""
    shutil.copytree(scans, folder)
    for path in (folder / "imagesTr").iterdir():
        image = nibabel.load(path)
        voxels = image.get_fdata()
        units = 200 * (voxels - np.median(voxels)) / np.ptp(voxels)
        units[:6] = -1000
        nibabel.save(nibabel.Nifti1Image(np.float32(change(units)), image.affine), path)
    return folder


@pytest.fixture(scope="module")
def ct_model(training_scans, quick_profile, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ct")
    scans = in_units(training_scans, folder / "scans", lambda units: units)
    train_model("dR-uR", scans, folder / "model", profile=quick_profile())
    return folder / "model"


@pytest.mark.parametrize(
    "change",
    [lambda u: u + 1024, lambda u: u - 1024, lambda u: (u + 1000) / 1200],
    ids=["higher", "lower", "from 0 to 1"],
)
def test_images_far_outside_what_the_model_saw_are_refused(ct_model, new_scans, tmp_path, change):
    images = in_units(new_scans, tmp_path / "new", change) / "imagesTr"
    with pytest.raises(InputError, match=r"(?s)2 cases of 2 .*--shift"):
        predict_masks(ct_model, images, tmp_path / "masks")
    assert len(predict_masks(ct_model, images, tmp_path / "masks", shift=0, notify=[].append)) == 2


def test_a_shift_or_a_scanners_padding_gives_the_right_mask(
    ct_model, new_scans, tmp_path, itk_dice
):
    changes = {-1024: lambda u: u + 1024, None: lambda u: np.where(u == -1000, -3024, u)}
    for shift, change in changes.items():
        scans = in_units(new_scans, tmp_path / f"new {shift}", change)
        masks = predict_masks(ct_model, scans / "imagesTr", scans / "out", shift=shift)
        assert itk_dice(*masks["phantom_001"], scans / "labelsTr/phantom_001.nii.gz") > 0.8


def test_a_shift_also_restores_the_zeros_around_a_stripped_scan():
    voxels = np.float32(np.pad(np.arange(1, 9).reshape(1, 2, 2, 2), 1)[1:2])
    stored = Volume(voxels + 1024, np.ones(3), np.eye(3), np.zeros(3))
    settings = Preprocessing("axial", "fit", (8, 8), 99, normalisation=("nonzero",))
    assert np.array_equal(familiar(Path("a.nii"), stored, settings, (), -1024).voxels, voxels)


def test_a_model_of_format_1_opens_and_refuses_an_offset(ct_model, new_scans, tmp_path):
    folder = shutil.copytree(ct_model, tmp_path / "model")
    document = json.loads((folder / "model.json").read_text())
    for key in ("background", "label_choice", "case_count", "numbered", "intensities"):
        del document[key]
    (folder / "model.json").write_text(json.dumps(document | {"format": 1, "cases": ["a_0001"]}))
    model = load_model(folder)
    assert (model.cases, model.case_count, model.numbered) == (("a_0001",), 1, True)
    plain = in_units(new_scans, tmp_path / "plain", lambda units: units) / "imagesTr"
    assert len(predict_masks(model, plain, tmp_path / "masks")) == 2
    higher = in_units(new_scans, tmp_path / "higher", lambda units: units + 1024) / "imagesTr"
    with pytest.raises(InputError, match="far above the model's window"):
        predict_masks(model, higher, tmp_path / "other")


def test_modalities_in_another_order_are_refused(training_scans, one_epoch, tmp_path):
    def with_two(folder, scales):
        shutil.copytree(training_scans, folder)
        for path in (folder / "imagesTr").iterdir():
            image = nibabel.load(path)
            both = np.float32(image.get_fdata()[..., None] * scales)
            nibabel.save(nibabel.Nifti1Image(both, image.affine), path)
        return folder

    quiet = {"notify": [].append}
    scans = with_two(tmp_path / "scans", [1, 20])
    model = train_model("nV", scans, tmp_path / "model", profile=one_epoch(), **quiet)
    brighter = with_two(tmp_path / "another scanner", [20, 400]) / "imagesTr"
    assert len(predict_masks(model, brighter, tmp_path / "masks", **quiet)) == 6
    with pytest.raises(InputError, match="each have the other's intensities"):
        predict_masks(model, with_two(tmp_path / "new", [20, 1]) / "imagesTr", tmp_path / "other")
