"""A stored surrogate, and a seeded search, must give the same answers in every later version."""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest

import nasnoise_bench as nb
from nasnoise_bench.generate.planning.plan_file import read_plan
from nasnoise_bench.store import create_table, open_table
from nasnoise_bench.store.synthetic import write_synthetic_table

PINNED = Path(__file__).parent / "pinned"
PATHS = {
    "random": 1762880881,
    "ls": 2741189971,
    "gomea": 348768722,
    "sagomea": 3512211224,
    "tpe": 2495685666,
    "race": 919158895,
}


@pytest.fixture
def bench(tmp_path):
    create_table(tmp_path, open_table("acdc-full").info)
    shutil.copy(PINNED / "format-1.npz", tmp_path / "surrogate.npz")
    return nb.load(tmp_path)


def test_format_1_answers_as_it_did(bench):
    for arch, scores in json.loads((PINNED / "format-1.json").read_text()).items():
        assert [bench.query(arch, "1fold", replicate).score for replicate in (0, 29)] == scores


@pytest.mark.parametrize(("algorithm", "checksum"), PATHS.items())
def test_a_searcher_takes_the_path_that_it_did(bench, algorithm, checksum):
    [run] = nb.replay(bench, algorithm, budget="2T", runs=1)
    assert zlib.crc32(" ".join((*run.trajectory.archs, run.arch)).encode()) == checksum


def test_the_live_searches_replay_from_real_rows_alone():
    runs = nb.load("acdc-full").recorded_runs()
    assert [run.algorithm for run in runs] == ["sagomea-0.2.0", "tpe"]
    assert all(run.sources["table"] == 375 and run.independent_source == "table" for run in runs)
    winners = read_plan("acdc-full")[1].with_parts(["top"]).parts[0].archs[:2]
    assert tuple(run.arch for run in runs) == winners


@pytest.mark.parametrize(("name", "least"), [("acdc-full", 0.78), ("prostate-full", 0.66)])
def test_a_shipped_surrogate_answers_by_default(nasnoise, name, least):
    [run] = nasnoise("search", name, "--budget", "T", "--runs", 1, "--json").json["runs"]
    assert run["sources"]["surrogate"] > 0 and least < run["independent_score"] < least + 0.12


def test_a_fit_keeps_what_it_has_seen_although_its_table_grows(copy):
    write_synthetic_table(copy, ["dV-uV", "stem"], 0.5, space="full")
    bench = nb.load(copy)
    assert bench.query("dV-uV").score == 0.5
    with pytest.raises(nb.InputError, match=r"dR-uV: its number of cells is 2"):
        bench.query("dR-uV")


def test_a_first_file_does_not_take_later_small_networks_for_learnt(copy):
    """Such a file does not say what it has seen, so the table's rows must tell."""
    arrays = dict(np.load(copy / "surrogate.npz"))
    del arrays["reach"]
    np.savez(copy / "surrogate.npz", **arrays)
    small = ["dV-uV", "stem"]
    write_synthetic_table(copy, small, 0.5, samples={"small": small}, space="full")
    with pytest.raises(nb.InputError, match="number of cells is 2"):
        nb.load(copy).query("dR-uV")
