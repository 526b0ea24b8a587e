"""Masks of new images, judged by SimpleITK from the written files."""

import json
import shutil
from dataclasses import replace

import nibabel
import numpy as np
import pytest
import SimpleITK
from PIL import Image
from scipy.spatial.transform import Rotation

from nasnoise_bench import InputError
from nasnoise_bench.models import load_model, predict_masks, segmentation, train_model
from nasnoise_bench.writing import UNSIGNED, signed

CASE = "phantom_001.nii.gz"


def voxels(path):
    return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))


def with_changes(model_folder, place, preset=None, **preprocessing):
    folder = shutil.copytree(model_folder, place / "model")
    document = json.loads((folder / "model.json").read_text()) | {"preset": preset}
    document["profile"]["preprocessing"]["default"] |= preprocessing
    (folder / "model.json").write_text(json.dumps(document))
    return folder


@pytest.fixture(scope="module")
def plain_mask(model_folder, new_scans, tmp_path_factory):
    masks = predict_masks(model_folder, new_scans / "imagesTr" / CASE, tmp_path_factory.mktemp("m"))
    return masks["phantom_001"][0]


@pytest.mark.torch
def test_from_images_to_masks_and_a_picture(nasnoise, model_folder, new_scans, tmp_path, itk_dice):
    command = "predict", model_folder, new_scans / "imagesTr", "--json", "-o"
    report = nasnoise(*command, tmp_path / "native", "--picture", tmp_path / "masks.png").json
    assert (list(report["masks"]), report["warnings"]) == (["phantom_001", "phantom_002"], [])
    assert nasnoise(*command, tmp_path / "torch", "--engine", "torch").code == 0
    for reference in (new_scans / "labelsTr").iterdir():
        native, other = (tmp_path / engine / reference.name for engine in ("native", "torch"))
        assert itk_dice(native, reference) > 0.85
        assert np.unique(voxels(native)).tolist() == [0, 2, 7]
        assert np.mean(voxels(native) == voxels(other)) >= 0.999
    red, _, blue = np.asarray(Image.open(tmp_path / "masks.png").convert("RGB"), int).T
    assert np.mean(abs(red - blue) > 30) > 0.02  # more colour than the legend has


@pytest.mark.parametrize("suffix", [".nii", ".mha", ".nrrd"])
@pytest.mark.parametrize("orientation", ["LPS", "SAR", "PIL"])
def test_a_flipped_and_oblique_scan_gets_the_same_mask(
    model_folder, new_scans, plain_mask, tmp_path, suffix, orientation
):
    def turned(path):
        image = SimpleITK.DICOMOrient(SimpleITK.ReadImage(path), orientation)
        tilt = Rotation.from_euler("xyz", [15, -10, 20], degrees=True).as_matrix()
        image.SetDirection((tilt @ np.reshape(image.GetDirection(), (3, 3))).ravel().tolist())
        image.SetOrigin((11.5, -70.25, 3))
        return image

    SimpleITK.WriteImage(turned(new_scans / "imagesTr" / CASE), tmp_path / f"a{suffix}")
    predict_masks(model_folder, tmp_path / f"a{suffix}", tmp_path / "masks")
    ours, expected = SimpleITK.ReadImage(tmp_path / f"masks/a{suffix}"), turned(plain_mask)
    assert not SimpleITK.GetArrayFromImage(ours != expected).any()  # ITK checks the geometry


def test_the_mask_does_not_depend_on_how_many_slices_go_at_once(
    model_folder, new_scans, plain_mask, tmp_path, monkeypatch
):
    monkeypatch.setattr(segmentation, "_SOFTMAX_VALUES_AT_ONCE", 2 * 3 * 32 * 32)
    predict_masks(model_folder, new_scans / "imagesTr" / CASE, tmp_path)
    assert (tmp_path / CASE).read_bytes() == plain_mask.read_bytes()


def padded(scans, target, margins):
    """With zeros about the image of the case, and about its mask."""
    for part in ("imagesTr", "labelsTr"):
        image = SimpleITK.ConstantPad(SimpleITK.ReadImage(scans / part / CASE), *margins)
        SimpleITK.WriteImage(image, target / f"{part}.mha")
    return target / "imagesTr.mha", target / "labelsTr.mha"


def test_patches_slide_over_the_non_zero_part(
    training_scans, new_scans, quick_profile, tmp_path, itk_dice
):
    profile = quick_profile(
        ('spacing = "fit"', 'spacing = "median"\npatches = true'),
        ("window = [32, 32]", "window = [24, 24]"),
    )
    train_model("dR-uR", training_scans, tmp_path / "model", profile=profile)
    assert load_model(tmp_path / "model").preprocessing.spacing == 2
    image, reference = padded(new_scans, tmp_path, [(30, 3, 2), (0, 9, 1)])
    predict_masks(tmp_path / "model", image, tmp_path / "masks")
    assert itk_dice(tmp_path / "masks" / image.name, reference) > 0.8


def test_a_window_that_crops(model_folder, new_scans, tmp_path, itk_dice):
    folder = with_changes(model_folder, tmp_path, spacing=3.0, window=[30, 40])
    warnings = []
    predict_masks(folder, new_scans / "imagesTr" / CASE, tmp_path, notify=warnings.append)
    assert itk_dice(tmp_path / CASE, new_scans / "labelsTr" / CASE) > 0.85
    assert warnings == []


def test_a_structure_that_the_window_cuts_is_segmented_whole(model_folder, new_scans, tmp_path):
    folder = with_changes(model_folder, tmp_path, spacing=2.0, window=[32, 32])
    for part in ("imagesTr", "labelsTr"):
        image = SimpleITK.ReadImage(new_scans / part / CASE)
        wider = SimpleITK.ZeroFluxNeumannPad(image, (40, 0, 0), (0, 0, 0))
        SimpleITK.WriteImage(wider, tmp_path / f"{part}.mha")
    reference = voxels(tmp_path / "labelsTr.mha") > 0
    assert reference[..., reference.shape[2] // 2 + 17 :].sum() > 0.4 * reference.sum()
    predict_masks(folder, tmp_path / "imagesTr.mha", tmp_path / "masks")
    found = voxels(tmp_path / "masks/imagesTr.mha") > 0
    assert 2 * (found & reference).sum() > 0.85 * (found.sum() + reference.sum())


@pytest.mark.parametrize(
    ("suffix", "written"), [(".png", "PNG"), (".TIF", "TIFF"), (".bmp", "BMP"), (".jpg", "PNG")]
)
def test_colour_pictures(picture_model, draw_picture, tmp_path, suffix, written):
    references = {}
    for number in range(2):  # They count cases, as in the training, and are not modalities.
        image, references[f"img_{number:04d}"] = draw_picture(100 + number)
        image.save(tmp_path / f"img_{number:04d}{suffix}")
    masks = predict_masks(picture_model, tmp_path, tmp_path / "masks")
    assert masks.keys() == references.keys()
    for case, reference in references.items():
        mask = Image.open(masks[case][0])
        assert (mask.format, mask.mode, np.unique(mask).tolist()) == (written, "L", [0, 255])
        assert np.mean(np.asarray(mask) == reference) > 0.95


def test_slices_are_segmented_as_one_scan(model_folder, new_scans, plain_mask, tmp_path):
    folder = with_changes(model_folder, tmp_path, preset="promise12")
    for number, plane in enumerate(voxels(new_scans / "imagesTr" / CASE)):
        Image.fromarray(plane.T.astype(np.float32)).save(tmp_path / f"Case07_0_{number + 8}.tif")
    masks = predict_masks(folder, tmp_path, tmp_path / "masks")
    assert masks["Case07"][2].name == "Case07_0_10.tif"
    assert np.array_equal(
        [np.asarray(Image.open(p)).T for p in masks["Case07"]], voxels(plain_mask)
    )


@pytest.mark.parametrize("form", ["fourth axis", "files"])
def test_a_wrong_number_of_modalities(nasnoise, model_folder, new_scans, tmp_path, form):
    images = shutil.copytree(new_scans / "imagesTr", tmp_path / "images")
    if form == "files":
        for number in range(2):
            shutil.copy(images / CASE, images / f"two_{number:04d}.nii.gz")
    else:
        both = np.stack([nibabel.load(images / CASE).get_fdata()] * 2, axis=3)
        nibabel.save(nibabel.Nifti1Image(both, np.eye(4)), images / "two.nii")
    outcome = nasnoise("predict", model_folder, images, "-o", tmp_path / "masks")
    assert (outcome.code, (tmp_path / "masks").exists()) == (2, False)
    assert "1 case of 3 cannot be segmented" in outcome.err
    assert f"{images}/two" in outcome.err
    assert "has 2 modalities" in outcome.err
    assert ("separate cases, rename" in outcome.err) == (form == "files")


def test_nothing_is_overwritten_unasked(nasnoise, model_folder, new_scans, plain_mask, tmp_path):
    images = shutil.copytree(new_scans / "imagesTr", tmp_path / "images")
    theirs = tmp_path / "phantom_002.nii.gz"
    theirs.write_text("mine")
    refused = nasnoise("predict", model_folder, images, "-o", tmp_path, "--overwrite")
    assert (refused.code, theirs.read_text(), (tmp_path / CASE).exists()) == (2, "mine", False)
    assert "delete those files yourself" in refused.err

    theirs.unlink()
    predict_masks(model_folder, images, tmp_path)
    refused = nasnoise("predict", model_folder, images, "-o", tmp_path)
    assert refused.code == 2 and "add --overwrite" in refused.err
    assert nasnoise("predict", model_folder, images, "-o", tmp_path, "--overwrite").code == 0
    assert voxels(theirs).max() == 7

    corrected = nibabel.load(theirs)
    nibabel.save(nibabel.Nifti1Image(0 * corrected.get_fdata(), None, corrected.header), theirs)
    with pytest.raises(InputError, match="somebody's own work"):
        predict_masks(model_folder, images, tmp_path, overwrite=True)

    before = (images / CASE).read_bytes()
    refused = nasnoise("predict", model_folder, images, "-o", images / "../images", "--overwrite")
    assert (refused.code, (images / CASE).read_bytes()) == (2, before)
    assert "one of the inputs" in refused.err

    (tmp_path / "mine.png").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        predict_masks(model_folder, images, tmp_path / "new", picture=tmp_path / "mine.png")


def test_two_masks_of_one_name_are_refused(model_folder, new_scans, tmp_path):
    for name in ("a.nii.gz", "a_0000.nii.gz"):
        shutil.copy(new_scans / "imagesTr" / CASE, tmp_path / name)
    with pytest.raises(InputError, match="would be written twice"):
        predict_masks(model_folder, tmp_path, tmp_path / "masks")


@pytest.mark.parametrize(
    ("name", "cause"), [("1.dcm", "is DICOM"), ("t2.nii", "image of case patient1 is missing")]
)
def test_patient_folders_without_frames_are_refused(picture_model, tmp_path, name, cause):
    (tmp_path / "patient1").mkdir()
    (tmp_path / "patient1" / name).touch()
    with pytest.raises(InputError, match=cause):
        predict_masks(picture_model, tmp_path, tmp_path / "masks")


def test_an_empty_mask_is_named(picture_model, tmp_path):
    empty = picture_model.snapshots[0]._replace(weights=picture_model.snapshots[0].weights * 0)
    model, warnings = replace(picture_model, snapshots=(empty,)), []
    Image.effect_noise((20, 20), 30).save(tmp_path / "noise.png")
    predict_masks(model, tmp_path / "noise.png", tmp_path / "masks", notify=warnings.append)
    assert warnings == ["The model finds nothing in 1 case: 'noise'."]


def test_a_picture_is_refused_where_it_would_be_cut_into_lines(model_folder, tmp_path):
    folder = with_changes(model_folder, tmp_path, plane="sagittal")
    Image.effect_noise((20, 20), 30).save(tmp_path / "slice.png")
    with pytest.raises(InputError, match=r"slice\.png: the model cuts sagittal slices"):
        predict_masks(folder, tmp_path / "slice.png", tmp_path / "masks")


def test_an_interrupted_overwrite_leaves_the_earlier_masks(model_folder, new_scans, tmp_path):
    names = sorted(path.name for path in (new_scans / "imagesTr").iterdir())
    earlier = signed(f"An earlier model's. {UNSIGNED}".encode())
    for name in names:
        (tmp_path / name).write_bytes(earlier)
    calls = []

    def stop_after_the_first_mask(*counts):
        calls.append(counts)
        if len(calls) > len(names):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        options = {"overwrite": True, "progress": stop_after_the_first_mask}
        predict_masks(model_folder, new_scans / "imagesTr", tmp_path, **options)
    left = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert left == dict.fromkeys(names, earlier)


def test_training_masks_are_never_replaced(model_folder, new_scans, tmp_path):
    scans = shutil.copytree(new_scans, tmp_path / "scans")
    with pytest.raises(InputError, match="is a training mask"):
        predict_masks(model_folder, scans / "imagesTr", scans / "labelsTr", overwrite=True)
