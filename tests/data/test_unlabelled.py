"""Which cases a file or a folder of images holds."""

import pytest

from nasnoise_bench import InputError
from nasnoise_bench.data.reading.unlabelled import are_numbered, find_images


@pytest.fixture
def found(tmp_path):
    def find(names, given=".", preset=None, known=()):
        for name in names.split():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        cases = find_images(tmp_path / given, preset, are_numbered(known))
        return {c.id: " ".join(c.problems or [path.name for path in c.images]) for c in cases}

    return find


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("b10.NII.GZ b2.mha ._b2.mha notes.txt b2.png", {"b2": "b2.mha", "b10": "b10.NII.GZ"}),
        ("A_0000.nii A_0001.nii b.nii", {"A": "A_0000.nii A_0001.nii", "b": "b.nii"}),
        ("s_0007_0000.nii s_2021.nii", {"s_0007": "s_0007_0000.nii", "s_2021": "s_2021.nii"}),
        ("s_0001.nii s_0002.nii", {"s_0001": "s_0001.nii", "s_0002": "s_0002.nii"}),
        ("s_0000.png s_0020.png", {"s_0000": "s_0000.png", "s_0020": "s_0020.png"}),
        ("a.png a_mask.png b_tumor.png", {"a": "a.png", "b_tumor": "b_tumor.png"}),
        ("imagesTr/a.nii labelsTr/a.nii imagesTs/b_0000.nii", {"b": "b_0000.nii"}),
        ("a.nii images/a.png", {"a": "a.nii"}),
        ("p1_4d.nii p1_frame01.nii p1_frame01_gt.nii", {"p1_frame01": "p1_frame01.nii"}),
        ("preview.png images/a.png masks/a.png", {"a": "a.png"}),
        ("x/images/1.png y/images/1.png y/masks/1.png", {"x": "1.png", "y": "1.png"}),
        ("patient1/images/1.png patient1/masks/1.png", {"patient1": "1.png"}),
        ("a.png patient1/notes.txt", {"a": "a.png"}),
        ("v_frame1.png masks/v_frame1.png", {"v_frame1": "v_frame1.png"}),
        ("preview.png p1/p1_frame01.nii", {"p1": "p1_frame01.nii"}),
        (
            "patient101/patient101_frame01.nii.gz patient101/patient101_frame12.nii.gz",
            {"patient101": "patient101_frame01.nii.gz"},
        ),
    ],
)
def test_folders(found, names, expected):
    assert list(found(names).items()) == list(expected.items())


def test_numbers_count_cases_where_they_did_in_the_training(found):
    assert list(found("s_0000.png s_0001.png", known=["S_0040"])) == ["s_0000", "s_0001"]
    assert list(found("", given="s_0000.png", known=["S_0040"])) == ["s_0000"]


def test_a_file_brings_the_rest_of_its_case(found):
    names = "a_0000.nii a_0001.nii a_0002.mha b_0000.nii a.png Case01_0_9.png Case01_0_10.png"
    assert found(names, given="a_0001.nii") == {"a": "a_0000.nii a_0001.nii"}
    assert found(names, given="a.png") == {"a": "a.png"}
    slices = found(names, given="Case01_0_9.png", preset="promise12")
    assert slices == {"Case01": "Case01_0_9.png Case01_0_10.png"}


def test_what_is_missing_or_there_twice_is_a_problem_of_its_case(found):
    cases = found("a_0000.nii a_0002.nii b_0001.nii c.nii c.mha")
    assert "a_0001.*: the image of case a is missing" in cases["a"]
    assert "b_0000.*: the image of case b is missing" in cases["b"]
    assert "c.nii is the same image" in cases["c"]


@pytest.mark.parametrize(
    ("given", "message"),
    [("gone", "does not exist"), ("a.txt", "is not an image"), (".", "holds no images")],
)
def test_no_images(found, given, message):
    with pytest.raises(InputError, match=message):
        found("a.txt imagesTr/a.nii", given)
