import csv

import pandas as pd
import pytest

from nasnoise_bench.formats import export_results, load_results
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.space import get_space
from nasnoise_bench.store.synthetic import write_synthetic_table


def test_csv_keeps_names_as_text_and_imports_unchanged(odd, odd_names, tmp_path):
    export_results(odd, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        fields = {field for row in csv.reader(file) for field in row}
    assert {"'=1+1", "''=quoted", "'@a;=b", "'=0", "-1", "-0.25"} <= fields
    assert not [field for field in fields if field.startswith(("=", "@", "+"))]
    again = load_results(tmp_path / "out.csv")
    assert again.frame["config"].unique().tolist() == odd_names
    pd.testing.assert_frame_equal(again.frame, odd.frame)
    pd.testing.assert_frame_equal(again.variables, odd.variables)
    assert again.minimize


def test_csv_of_a_table_holds_every_training(table, nasnoise, rows, tmp_path):
    assert (
        nasnoise("export", table.folder, "-o", tmp_path / "all.csv", "--json").json["runs"] == 378
    )
    written = pd.read_csv(tmp_path / "all.csv", engine="pyarrow")
    assert written["score"].equals(table.to_pandas()["dice"])
    assert {"test_dice", "seconds", "parameters", "status"} <= set(written)
    whole = load_results(table.folder, sample="all", cells="all").frame
    assert rows(
        load_results(tmp_path / "all.csv", sample="all", cells="all").frame[list(whole)]
    ) == rows(whole)


def test_an_export_does_not_overwrite_its_source(nasnoise, runs, tmp_path):
    runs.to_csv(tmp_path / "runs.csv")
    before = (tmp_path / "runs.csv").read_bytes()
    assert nasnoise("export", tmp_path / "runs.csv", "-o", tmp_path / "runs.csv").code == 2
    assert (tmp_path / "runs.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["mine.csv", "mine.tsv", "mine.csv.gz", "mine.txt"])
def test_an_export_replaces_an_earlier_one_but_no_other_csv(nasnoise, runs, tmp_path, name):
    runs.to_csv(tmp_path / "runs.csv", index=False)
    command = "export", tmp_path / "runs.csv", "--format", "csv", "-o", (mine := tmp_path / name)
    assert nasnoise(*command).code == nasnoise(*command).code == 0
    pd.DataFrame({"config": ["a"], "score": [0.5]}).to_csv(mine, index=False)
    for content in mine.read_bytes(), b"\xff\xfe neither text nor gzip":
        mine.write_bytes(content)
        assert "already exists" in nasnoise(*command).err and mine.read_bytes() == content


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A uniform sample, a top sample that partly lies in it, a baseline, and crossed seeds."""
    folder, archs = tmp_path_factory.mktemp("tables") / "mixed", get_space("core").sample_many(16)
    samples = {"uniform": archs[:10], "top": archs[8:15], "baseline": archs[15:]}
    write_synthetic_table(folder, archs, samples=samples)
    crossed = [Replicate.of_split(0, f, s) for f in range(5) for s in range(3) if f != s]
    write_synthetic_table(folder, archs[:5], replicates=crossed, seed=1)
    return folder


@pytest.mark.parametrize(
    ("name", "when_written", "when_read"),
    [
        ("all.csv", [], []),
        ("all.parquet", [], []),
        ("all.csv", [], ["--sample", "top"]),
        ("top.csv", ["--sample", "top"], []),
        ("standard.csv", ["--cells", "standard"], []),
        ("crossed.csv", ["--cells", "crossed"], []),
    ],
)
def test_an_export_gives_the_tables_figures(
    name, when_written, when_read, mixed, nasnoise, tmp_path
):
    assert nasnoise("export", mixed, "-o", tmp_path / name, *when_written).code == 0
    for command, keys in (
        ("ranks", ["configs", "replicates", "spearman", "top_spearman"]),
        ("variance", ["results", "noise_sd", *["crossed"] * (not when_written)]),
    ):
        own = nasnoise("noise", command, mixed, *when_written, *when_read, "--json").json
        found = nasnoise("noise", command, tmp_path / name, *when_read, "--json").json
        assert [found[key] for key in keys] == [own[key] for key in keys]


def test_an_export_that_does_not_name_its_samples(mixed, nasnoise, tmp_path):
    nasnoise("export", mixed, "-o", file := tmp_path / "all.csv")
    pd.read_csv(file).drop(columns="samples").to_csv(file, index=False)
    assert "--sample all" in nasnoise("noise", "ranks", file).err
    assert nasnoise("noise", "ranks", file, "--sample", "all", "--json").json["configs"] == 16
