import gzip
import json
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nasnoise_bench.formats.importing import limits

GOOD = b"model,seed,acc\na,0,0.1\na,1,0.2\nb,0,0.3\nb,1,0.4\n"


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", b"", [], "empty"),
        ("a.csv", b",,\n,,\n", [], "empty"),
        ("a.csv", b"model,seed,acc\n", [], "no rows"),
        ("a.csv", b"a,0,0.1\na,1,0.2\n", [], "Add a header"),
        ("a.csv", b"model,seed,acc\na,0,0,5\na,1,0,6\n", [], "Row 2 has more fields"),
        ("a.csv", GOOD + b'"c,0,0.5\n', [], "quotation"),
        ("a.csv", GOOD + b",2,0.5\n", [], "Row 6 has a score but nothing in 'model'"),
        ("a.csv", b"model,acc,acc\na,0.1,0.2\n", [], "Several columns are named 'acc'"),
        ("a.csv", b"model,seed,acc\na,0,\na,1,\n", [], "No run has a score"),
        ("a.csv", b"model,seed\na,0\na,1\n", [], "--score"),
        ("a.csv", bytes(range(256)), [], "not text"),
        ("a.csv", GOOD, ["--seed", "sed"], "'model', 'seed', 'acc'"),
        ("a.csv", GOOD, ["--seed", "seed", "--split", "seed"], "two roles"),
        ("a.csv", GOOD, ["--fidelity", "3"], "no fidelity column"),
        ("a.csv", GOOD, ["--folds", "0"], "does not fit"),
        ("a.csv", GOOD, ["--where", "model=c"], "'a', 'b'"),
        ("a.csv", GOOD, ["--sample", "top"], "does not apply"),
        ("a.pkl", GOOD, [], ".pkl files are not read"),
        ("a.csv.gz", GOOD, [], "is no .gz file"),
        ("a.csv.gz", gzip.compress(GOOD, mtime=0)[:-9], [], "cut short"),
        ("a.csv.zst", GOOD, [], "is no .zst file"),
        ("a.csv.xz", GOOD, [], "is no .xz file"),
        ("a.zip", GOOD, [], "is no .zip file"),
        ("a.tar.gz", GOOD, [], "Unpack it"),
        ("summary.json", b'{"metric_per_case": [{"metrics": 1}]}', [], "not as nnU-Net writes"),
        ("summary.json", b'{"metric_per_case": []}', [], "no case"),
        ("a.xlsx", GOOD, [], "not a workbook"),
        ("a.parquet", GOOD, [], "not Parquet"),
        ("a.json", b'[{"acc": 0.1},\n{"acc"', [], "Line 2, column 7"),
        ("a.json", b"[1, 2]", [], "no records"),
        ("a.json", b"{}", [], "no rows"),
        ("a.json", b'[{"acc": 0.1, "t": null}]', ["--fidelity", "t"], "no number in 't'"),
        ("a.json", b'[{"acc": 0.1, "c": null}]', ["--case", "c"], "nothing in 'c'"),
        pytest.param("a.json", b"[" * 100_000, [], "nested", id="deep-lists"),
        pytest.param("a.json", b'{"a":' * 40 + b"1" + b"}" * 40, [], "nested", id="deep-objects"),
        pytest.param("a.json", b'{"a": %s}' % (b"9" * 5000), [], "valid JSON", id="long-number"),
        pytest.param("a.csv", b"a," * 6000 + b"\n", [], "limit is 5,000", id="columns"),
        pytest.param("a.csv", b"1\n" * 5_000_002, [], "limit is 5,000,000", id="rows"),
        pytest.param("a.jsonl", b"1\n" * 5_000_002, [], "limit is 5,000,000", id="lines"),
    ],
)
def test_one_message_names_the_file_and_the_cause(
    name, content, options, cause, nasnoise, tmp_path
):
    (tmp_path / name).write_bytes(content)
    outcome = nasnoise("import", tmp_path / name, "-o", tmp_path / "out", *options)
    assert outcome.code == 2
    assert outcome.err.startswith(f"Error: {tmp_path / name}: ")
    assert cause in outcome.err
    assert not (tmp_path / "out").exists()


def test_a_huge_file_is_refused_by_its_size(nasnoise, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + limits.MIB)
    assert "limit is 512 MiB" in nasnoise("import", file.name, "-o", tmp_path / "out").err


def test_small_files_that_would_grow_huge_are_refused(nasnoise, tmp_path):
    pd.DataFrame({"acc": [True] * (limits.MAX_ROWS + 1)}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.json").write_text(json.dumps([{f"k{i}": 1} for i in range(6000)]))
    for name in ("a.parquet", "a.json"):
        assert "the limit is" in nasnoise("import", tmp_path / name, "-o", tmp_path / "out").err


def test_unpacking_stops_at_the_limit(nasnoise, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_BYTES", limits.MIB)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(GOOD * 50_000))
    assert "unpacks to more" in nasnoise("import", tmp_path / "a.csv.gz", "-o", tmp_path / "o").err


def many_packed_files(folder):
    for number in range(3):
        (folder / f"{number}.csv.gz").write_bytes(gzip.compress(GOOD + b"a,0,0.1\n" * 2_000_000, 1))


def packed_json(folder):
    (folder / "a.json.gz").write_bytes(gzip.compress(b'{"a":[' + b"1," * 15_000_000 + b"1]}", 1))


def one_text_in_every_row(folder, nested=False):
    texts = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int8), ["x" * 100_000])
    texts = pa.StructArray.from_arrays([texts], ["name"]) if nested else texts
    pq.write_table(pa.table({"model": texts}), folder / "a.parquet", store_schema=False)


def one_long_line(folder):
    (folder / "a.csv.gz").write_bytes(gzip.compress(GOOD + b"x" * 5 * limits.MIB, 1))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (many_packed_files, "limit is 5,000,000"),
        (packed_json, "limit is 15,000,000"),
        (one_text_in_every_row, "limit of 512 MiB"),
        (partial(one_text_in_every_row, nested=True), "limit of 512 MiB"),
        (one_long_line, "a line of over 2 MiB"),
    ],
)
def test_what_unpacks_large_is_refused_before_it_is_parsed(write, cause, nasnoise, tmp_path):
    write(tmp_path)
    outcome = nasnoise("noise", "ranks", tmp_path)
    assert (outcome.code, cause in outcome.err) == (2, True)


def test_a_missing_file(nasnoise, tmp_path):
    outcome = nasnoise("import", tmp_path / "gone.csv", "-o", tmp_path / "out")
    assert (outcome.code, "no such file" in outcome.err) == (2, True)
