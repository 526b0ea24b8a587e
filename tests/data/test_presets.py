import pytest

from nasnoise_bench.data.presets import PRESETS, subject_by_name


@pytest.mark.parametrize("name", ["patient{:03d}", "Patient{:03d}", "PATIENT{}"])
def test_acdc_s_two_copies_are_one_subject_however_they_are_named(name):
    cases = [name.format(number) for number in (74, 75, 76, 176)]
    expected = [cases[0], cases[1], cases[0], cases[3]]
    assert list(map(PRESETS["acdc"].subject, cases)) == expected
    converted = [subject_by_name(f"{case}_frame01") for case in cases]
    assert converted == [subject.lower() for subject in expected]
