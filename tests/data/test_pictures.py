"""2D images and masks, in the forms and layouts that people have them in."""

import numpy as np
import pytest
import SimpleITK
from PIL import Image

from nasnoise_bench.data.checking.scans import load_scans
from nasnoise_bench.data.reading import pictures
from nasnoise_bench.data.reading.dataset import open_dataset
from nasnoise_bench.errors import InputError

SHAPE = 40, 56


def disc(number=0):
    rows, columns = np.indices(SHAPE)
    return np.hypot(rows - 15 - number, columns - 30) < 9


def grey(number=0):
    return (np.random.default_rng(number).integers(0, 90, SHAPE) + 120 * disc(number)).astype("u1")


def white(number=0):
    return disc(number) * np.uint8(255)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def write(folder, image="images/c{}.png", mask="masks/c{}.png", numbers=range(5)):
    for number in numbers:
        save(folder / image.format(number), grey(number))
        save(folder / mask.format(number), white(number))
    return folder


def problems_of(folder):
    dataset, problems = open_dataset(folder), []
    list(load_scans(dataset, dataset.cases, problems))
    return problems


def loaded(folder):
    dataset, problems = open_dataset(folder), []
    scans = list(load_scans(dataset, dataset.cases, problems))
    assert not problems
    return dataset, scans


def with_palette(entries, colours):
    picture = Image.fromarray(entries.astype("u1"))
    picture.putpalette(np.array(colours, "u1").tobytes())
    return picture


def channels(*planes):
    return np.dstack(planes).astype("u1")


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("imagesTr/c{}_0000.png", "labelsTr/c{}.png"),
        ("images/c{}.tif", "masks/c{}.bmp"),
        ("Img/c{}.PNG", "GT/C{}.png"),
        ("images/c{}.png", "Ground Truth/c{}_segmentation.png"),
        ("train/images/c{}.png", "train/labels/c{}.png"),
        ("images/training/c{}.png", "annotations/training/c{}.png"),
        ("c{}.png", "c{}_mask.png"),
        ("c{}.tiff", "c{}-GT.png"),
        ("c{}/images/any.png", "c{}/masks/other.png"),
    ],
)
def test_every_layout_gives_the_same_cases(tmp_path, image, mask):
    dataset, scans = loaded(write(tmp_path, image, mask))
    assert [case.id for case in dataset.cases] == [f"c{n}" for n in range(5)]
    assert (dataset.preset, dataset.label_values) == (None, (255,))
    for number, scan in enumerate(scans):
        np.testing.assert_array_equal(scan.image.voxels, grey(number)[None, ..., None])
        np.testing.assert_array_equal(scan.mask[..., 0], white(number))


@pytest.mark.parametrize(
    ("image", "mask", "layout"),
    [
        ("images/clip_frame{}.png", "masks/clip_frame{}.png", "two folders"),
        ("images/p{}_frame01.png", "masks/p{}_frame01_gt.png", "two folders"),
        ("patient{}/images/a.png", "patient{}/masks/a.png", "case folders"),
    ],
)
def test_names_like_those_of_acdc_do_not_hide_another_layout(tmp_path, image, mask, layout):
    dataset, scans = loaded(write(tmp_path, image, mask))
    assert (dataset.layout, len(scans)) == (layout, 5)


def test_an_image_suffix_goes_with_a_mask_suffix(tmp_path):
    dataset, scans = loaded(write(tmp_path, "c{}_image.png", "c{}_mask.png"))
    assert len(dataset.cases) == 5
    np.testing.assert_array_equal(scans[3].mask[..., 0], white(3))


def test_splits_are_pooled_and_keep_equal_names_apart(tmp_path):
    write(tmp_path, "train/images/{}.png", "train/masks/{}.png")
    write(tmp_path, "val/images/{}.png", "val/masks/{}.png", numbers=[4, 5])
    save(tmp_path / "test/images/9.png", grey())
    ids = [case.id for case in loaded(tmp_path)[0].cases]
    assert ids == ["0", "1", "2", "3", "5", "train_4", "val_4"]


def test_the_masks_of_several_objects_are_joined(tmp_path):
    write(tmp_path, "c{}.png", "c{}_mask.png")
    save(tmp_path / "c0_mask_1.png", white(12))
    np.testing.assert_array_equal(loaded(tmp_path)[1][0].mask[..., 0], white(0) | white(12))
    save(tmp_path / "c0_mask_1.png", disc(3) * np.uint8(7))
    assert "another label" in problems_of(tmp_path)[0]


def test_an_image_without_its_mask_does_not_drop_out(tmp_path):
    write(tmp_path, "c{}.png", "c{}_mask.png", range(6))
    (tmp_path / "c2_mask.png").unlink()
    (problem,) = problems_of(tmp_path)
    assert "c2_mask.*: the mask of case c2 is missing" in problem


def test_two_folders_that_could_hold_the_masks_are_named(tmp_path):
    save(write(tmp_path) / "labels/c0.png", white())
    with pytest.raises(InputError, match="both labels/ and masks/"):
        open_dataset(tmp_path)


def test_previews_beside_volumes_are_no_cases(scans):
    folder = scans.write()
    save(folder / "imagesTr/case1.png", grey())
    assert len(loaded(folder)[1]) == 6


def test_slices_of_promise12_become_scans(tmp_path):
    for case in range(5):
        split = "val" if case == 2 else "train"
        name = f"Case0{case}_0_{{:02}}.png"
        write(tmp_path, f"{split}/Img/{name}", f"{split}/GT/{name}", range(3))
    save(tmp_path / "val/Img/Case02_0_00.png", 0 * grey())
    dataset, scans = loaded(tmp_path)
    assert (dataset.preset, dataset.cases[2].subject, len(scans)) == ("promise12", "Case02", 5)
    np.testing.assert_array_equal(scans[2].mask, np.dstack([white(n) for n in range(3)]))
    np.testing.assert_array_equal(scans[2].image.voxels[0, ..., 1], grey(1))
    for part in ("Img", "GT"):
        (tmp_path / f"val/{part}/Case02_0_01.png").unlink()
    assert "the slice before it is missing" in problems_of(tmp_path)[0]


def test_a_few_cases_named_as_breast_s_are_not_taken_for_it(tmp_path):
    write(tmp_path, "case{:03}.png", "case{:03}_tumor.png", range(5))
    assert open_dataset(tmp_path).preset is None


def test_colour_gives_three_modalities_also_beside_grey(tmp_path):
    colours = channels(grey(7), grey(8), grey(9))
    save(write(tmp_path) / "images/c4.png", np.dstack([colours, white()]))
    dataset, scans = loaded(tmp_path)
    assert len(dataset.modalities) == 3
    np.testing.assert_array_equal(scans[4].image.voxels[..., 0], colours.transpose(2, 0, 1))
    np.testing.assert_array_equal(scans[0].image.voxels[..., 0], [grey(0)] * 3)


def test_a_preset_s_grey_is_pillow_s(tmp_path):
    name = "{0:064x}"
    write(tmp_path, f"{name}/images/{name}.png", f"{name}/masks/a.png")
    colours = Image.fromarray(channels(grey(7), grey(8), grey(9)))
    save(tmp_path / f"{name}/images/{name}.png".format(0), colours)
    dataset, scans = loaded(tmp_path)
    assert (dataset.preset, dataset.modalities) == ("nuclei", ("microscopy",))
    np.testing.assert_allclose(scans[0].image.voxels[0, ..., 0], colours.convert("L"), atol=0.51)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("count", [1, 3, 4])
def test_all_16_bits_are_kept(tmp_path, suffix, count):
    pixels = np.random.default_rng(0).integers(0, 2**16, (*SHAPE, count)).astype("u2")
    path = tmp_path / f"deep{suffix}"
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(pixels.squeeze(), isVector=count > 1), path)
    np.testing.assert_array_equal(pictures.read_picture(path), pixels[..., :3])


def test_an_image_s_palette_is_applied(tmp_path):
    inverted = with_palette(255 - grey(), [[255 - n] * 3 for n in range(256)])
    read = pictures.read_picture(save(tmp_path / "a.png", inverted))
    np.testing.assert_array_equal(read, grey()[..., None])


FULL, NONE = np.full(SHAPE, 255), np.zeros(SHAPE)
MASKS = {
    "0-1.png": (disc().astype("u1"), 1),
    "0-1 in three.png": (channels(disc(), disc(), disc()), 1),
    "one bit.tif": (disc(), 255),
    "16 bits.png": (disc() * np.uint16(300), 300),
    "opaque.png": (channels(white(), white(), white(), FULL), 255),
    "all four.png": (channels(*[white()] * 4), 255),
    "grey and alpha.png": (channels(white(), FULL), 255),
    "alpha alone.png": (channels(NONE, NONE, NONE, white()), 255),
    "red.bmp": (channels(white(), NONE, NONE), 255),
    "palette.png": (with_palette(2 * disc(), [[0, 0, 0], [128, 0, 0], [0, 128, 0]]), 2),
    "white first.png": (with_palette(~disc(), [[255] * 3, [0] * 3]), 255),
    "grey.jpg": (white(), 255),
    "colour.jpeg": (channels(*[white()] * 3), 255),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_save_them(tmp_path, name):
    pixels, label = MASKS[name]
    labels = pictures.read_labels(save(tmp_path / name, pixels))
    np.testing.assert_array_equal(labels[..., 0], disc() * label)


@pytest.mark.parametrize("quality", [75, 90, 95])
def test_a_mask_that_once_was_a_jpeg_loses_its_rim(tmp_path, quality):
    rimmed = np.asarray(Image.open(save(tmp_path / "a.jpg", white(), quality=quality)))
    assert len(np.unique(rimmed)) > 10
    labels = pictures.read_labels(save(tmp_path / "a.png", rimmed))
    np.testing.assert_array_equal(labels[..., 0], white())


@pytest.mark.parametrize(
    "values", [(200, 250), (50, 200, 250), (253, 254, 255), (1, 200, 250), (1, 253, 254)]
)
def test_bright_classes_are_not_taken_for_the_rim_of_a_jpeg(tmp_path, values):
    mask = np.zeros(SHAPE, np.uint8)
    for number, value in enumerate(values):
        mask[disc(6 * number)] = value
    labels = pictures.read_labels(save(tmp_path / "a.png", mask))
    np.testing.assert_array_equal(labels[..., 0], mask)


def test_thin_classes_are_not_taken_for_the_rim_of_a_jpeg(tmp_path):
    mask = np.zeros(SHAPE, np.uint8)
    mask[10:13] = np.array([[1], [200], [250]])
    labels = pictures.read_labels(save(tmp_path / "a.png", mask))
    np.testing.assert_array_equal(labels[..., 0], mask)


AMBIGUOUS = {
    "bright.jpg": (np.where(disc(14), 210, white()).astype("u1"), "not just black and white"),
    "classes.jpg": (np.where(disc(14), 128, white()).astype("u1"), "not just black and white"),
    "0-1.jpg": (disc().astype("u1"), "not just black and white"),
    "colours.png": (channels(white(), white(12), NONE), "which colour is which class"),
    "hidden.png": (channels(*[255 - white()] * 3, white()), "transparency mark different"),
    "reordered.png": (with_palette(~disc(), [[128, 0, 0], [0] * 3]), "not the first entry"),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_an_ambiguous_mask_is_named_with_the_cause(tmp_path, name):
    pixels, cause = AMBIGUOUS[name]
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        pictures.read_labels(save(tmp_path / name, pixels))


def test_files_that_cannot_be_read_are_all_named(tmp_path, monkeypatch):
    images = write(tmp_path, numbers=range(10)) / "images"
    for number in range(5):
        (images / f"c{number}.png").unlink()
    turned = Image.Exif()
    turned[274] = 6
    save(images / "c0.jpg", grey(), exif=turned)
    save(images / "c1.tif", grey(), save_all=True, append_images=[Image.fromarray(grey())])
    (images / "c2.png").write_bytes((images / "c9.png").read_bytes()[:900])
    (images / "c3.bmp").write_text("not a picture")
    save(images / "c4.png", np.zeros((100, 100), "u1"))
    monkeypatch.setattr(pictures, "MAX_PIXELS", 9_999)
    causes = ["Exif", "several pages", "truncated", "not in the format", "over 9,999 pixels"]
    problems = problems_of(tmp_path)
    for number, (problem, cause) in enumerate(zip(problems, causes, strict=True)):
        assert f"c{number}." in problem and cause in problem


@pytest.mark.parametrize("read", [pictures.read_picture, pictures.read_labels])
@pytest.mark.parametrize("name", ["a.png", "a.tif", "after.png"])
def test_every_turned_picture_is_refused(tmp_path, name, read):
    turned = Image.Exif()
    turned[274] = 3
    path = save(tmp_path / name, white(), exif=turned)
    if name == "after.png":  # The chunk may also follow the pixels.
        data = path.read_bytes()
        start, end = data.index(b"eXIf") - 4, data.index(b"IDAT") - 4
        path.write_bytes(data[:start] + data[end:-12] + data[start:end] + data[-12:])
    with pytest.raises(InputError, match="Exif tag says to turn it"):
        read(path)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_no_flipped_bit_in_compressed_pixels_changes_a_mask(tmp_path, name):
    path = save(tmp_path / name, white(), compression="tiff_adobe_deflate")
    sound = path.read_bytes()
    start = sound.index(b"\x78\x9c")
    refused = 0
    for at in range(start, start + 70):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 2]) + sound[at + 1 :])
        try:
            np.testing.assert_array_equal(pictures.read_labels(path)[..., 0], white())
        except InputError:
            refused += 1
    assert refused > 60
