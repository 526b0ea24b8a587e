import pytest

from nasnoise_bench.data.reading.dataset import open_dataset
from nasnoise_bench.data.reading.subjects import read_subjects
from nasnoise_bench.errors import InputError

CASES = ["a1", "a2", "007"]


@pytest.mark.parametrize(
    "text",
    [
        "case,subject\na1,Zoë\na2,Zoë\n007,01\n",
        "\ufeffCase ID;Patient\r\na1;Zoë\r\n;\r\na2 ;\xa0ZOË \r\n007;01\r\n",
        "Our study\n\nage\tsubject\tcase\n9\tZoë\ta1.nii.gz\n9\tZoë\tA2\n7\t01\t007\n8\tX\tb\n",
        'case, subject\ra1, "Zoë"\ra2,Zoe\u0308,\r007,01\r007,01',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "s.csv").write_bytes(text.encode())
    assert read_subjects(tmp_path / "s.csv", CASES) == {"a1": "Zoë", "a2": "Zoë", "007": "01"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a1,x\na2,x\n007,y\n", "no header"),
        (b"case,subject\na1,x\na2,\n7,y\n", "no subject for 2 of the 3 cases, such as a2, 007"),
        (b"case,subject\na1,x\na1,y\n", "line 3: case a1 has the subjects 'x' and 'y'"),
        (b"case,subject\na1,Doe, J\n", "line 2: there are more fields"),
        (b"case,subject\na1,x\0\n", "line 2: .* has a control character"),
        (b"case,subject,patient\n", "Keep one case and one subject"),
        (b"case,subject\na1,Zo\xeb\n", "not a CSV in UTF-8"),
    ],
)
def test_ambiguous_files(tmp_path, data, cause):
    (tmp_path / "s.csv").write_bytes(data)
    with pytest.raises(InputError, match=rf"s\.csv.*{cause}"):
        read_subjects(tmp_path / "s.csv", CASES)


def test_a_tilde_is_the_home_folder(scans, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "s.csv").write_text("case,subject\n" + "".join(f"case{n},x\n" for n in range(9)))
    assert {case.subject for case in open_dataset(scans.write(), "~/s.csv").cases} == {"x"}


def test_the_command_uses_the_file(scans, nasnoise, tmp_path):
    rows = [f"case{n},person{min(n, 5)}" for n in range(1, 7)]
    (tmp_path / "s.csv").write_text("\n".join(["case,subject", *rows]))
    report = nasnoise("data", "check", scans.write(), "--subjects", tmp_path / "s.csv", "--json")
    assert (report.json["cases"], report.json["subjects"]) == (6, 5)
    assert report.json["case_subjects"]["case6"] == "person5"
