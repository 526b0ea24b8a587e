"""A stored surrogate must give the same answers in every later version."""

import json
import shutil
from pathlib import Path

import nasnoise_bench as nb
from nasnoise_bench.store import create_table, open_table

PINNED = Path(__file__).parent / "pinned"


def test_format_1_answers_as_it_did(tmp_path):
    create_table(tmp_path, open_table("acdc-full").info)
    shutil.copy(PINNED / "format-1.npz", tmp_path / "surrogate.npz")
    bench = nb.load(tmp_path)
    for arch, scores in json.loads((PINNED / "format-1.json").read_text()).items():
        assert [bench.query(arch, "1fold", replicate).score for replicate in (0, 29)] == scores


def test_the_shipped_surrogate_answers_by_default(nasnoise):
    [run] = nasnoise("search", "acdc-full", "--budget", "T", "--runs", 1, "--json").json["runs"]
    assert run["sources"]["surrogate"] > 0 and 0.78 < run["independent_score"] < 0.9
