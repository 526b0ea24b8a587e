import json

import pandas as pd
import pytest

from nasnoise_bench import InputError
from nasnoise_bench.formats import load_results, save_results


@pytest.fixture
def imported(nasnoise, runs, tmp_path):
    curves = pd.concat([runs.assign(epoch=1, accuracy=0.5), runs.assign(epoch=2)])
    curves.to_csv(tmp_path / "runs.csv", index=False)
    return nasnoise("import", tmp_path / "runs.csv", "-o", tmp_path / "out", "--minimize", "--json")


def test_an_imported_folder_holds_what_the_file_did(imported, tmp_path):
    assert (imported.json["configs"], imported.json["runs"]) == (6, 18)
    assert "fidelity = 'epoch'" in imported.err
    before, after = load_results(tmp_path / "runs.csv"), load_results(tmp_path / "out")
    for part in ("frame", "variables", "curves"):
        pd.testing.assert_frame_equal(getattr(after, part), getattr(before, part))
    assert after.minimize
    assert after.cases is None


def test_a_folder_in_use_is_left_alone(imported, read, runs, tmp_path):
    with pytest.raises(InputError, match="new or empty folder"):
        save_results(read(runs.head(6), "other.csv"), tmp_path / "out")
    assert len(load_results(tmp_path / "out").frame) == 18


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("results.json", json.dumps({"format": 2}), "Upgrade"),
        ("results.json", "[1]", "results.json is damaged"),
        ("results.parquet", "PAR1", "results.parquet is missing or damaged"),
    ],
)
def test_newer_and_damaged_folders(name, content, cause, imported, tmp_path):
    (tmp_path / "out" / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        load_results(tmp_path / "out")


def test_format_1_opens(tmp_path):
    source = {"name": "old", "notes": [], "warnings": ["Mind this."]}
    info = {"format": 1, "direction": "minimize", "variables": {"k": ["3"]}, "parts": []}
    (tmp_path / "results.json").write_text(json.dumps(info | {"source": source, "credit": {}}))
    frame = pd.DataFrame({"config": ["a"], "seed": [0], "score": [0.5], "param_k": ["3"]})
    frame.to_parquet(tmp_path / "results.parquet")
    results = load_results(tmp_path)
    assert results.frame.to_numpy().tolist() == [["a", 0, 0.5]]
    assert (results.minimize, results.warnings) == (True, ("Mind this.",))
    assert results.variables.loc["a", "k"] == "3"
