"""What commit a3b81bb stored opens whole, and what it made public is still there."""

import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

import nasnoise_bench as nb
from nasnoise_bench.benchmark.tables.records import read_records
from nasnoise_bench.cli.app import app
from nasnoise_bench.formats import load_results
from nasnoise_bench.generate.planning.plan_file import read_plan
from nasnoise_bench.search.output import read_search
from nasnoise_bench.store import open_table, shipped_names
from nasnoise_bench.store.rows import jobs_of
from nasnoise_bench.store.shards import RUNS
from nasnoise_bench.surrogate.storage import load_surrogate
from nasnoise_bench.training.native_engine import instruction_sets

HERE = Path(__file__).parent
WRITER = runpy.run_path(str(HERE / "write_format_1.py"))
PRINTED, COMMANDS = (
    json.loads((HERE / "format-1" / f"{name}.json").read_text()) for name in ("printed", "commands")
)
# Defaults that now depend on other options, or that did harm: CSV in out.parquet, and a user's own
# net.svg or report.html replaced.
MENDED = {
    ("nasnoise study", "--runs"): "None",
    ("nasnoise export", "--format"): "None",
    ("nasnoise draw", "--output"): "None",
    ("nasnoise draw", "-o"): "None",
    ("nasnoise report", "--output"): "None",
    ("nasnoise report", "-o"): "None",
}
# Add each table when it is finished.
CONTENT_HASHES = {
    "breast-core": "838a756b37cd771f",
    "hippocampus-core": "54b931aa6678c09b",
    "hippocampus-joint": "9eeb36cbf8291548",
    "hippocampus-large": "3adc640649161100",
    "nuclei-core": "962bf857747a0156",
    "prostate-core": "c978e94f75c85d93",
    "prostate-joint": "389c69cd2d160ca5",
}
SURROGATE_HASHES = {"acdc-full": "7c009ca8026c6a9e", "prostate-full": "f170968de9e3a6d0"}


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(HERE / "format-1", tmp_path / "stored")


@pytest.mark.parametrize("name", CONTENT_HASHES)
def test_a_finished_table_never_changes(name):
    assert name in shipped_names() and open_table(name).content_hash() == CONTENT_HASHES[name]


def test_prostate_full_keeps_its_released_rows_while_live_searches_add_others():
    table, parts = open_table("prostate-full"), ["uniform", "shaped", "repeated", "repeated-shaped"]
    released = set(read_plan("prostate-full")[1].with_parts([*parts, "replicated"]).jobs())
    rows = table.read()
    rows = rows.filter([job in released for job in jobs_of(rows)])
    assert table.content_hash(rows) == "45f504cf7b09a41a"


def test_acdc_full_keeps_its_released_rows_when_it_gains_small_networks():
    table, plan = open_table("acdc-full"), read_plan("acdc-full")[1]
    later, rows = set(plan.with_parts(["small", "repeated-small"]).jobs()), table.read()
    rows = rows.filter([job not in later for job in jobs_of(rows)])
    assert table.content_hash(rows) == "0fbf3c5a1ace56de"


@pytest.mark.parametrize("name", shipped_names())
def test_recorded_runs_replay_from_real_rows(name):
    """A change to a searcher's path would orphan them, and `recorded_runs` would refuse."""
    table = open_table(name)
    runs = nb.load(name).recorded_runs() if table.shards(RUNS).paths() else ()
    assert len(runs) == len(read_records(table)) >= 2 * (name == "acdc-full")
    # A training that stopped at a checkpoint counts whole as a source, and in part as spent.
    assert all(sum(run.sources.values()) == run.sources["table"] >= run.trainings for run in runs)


@pytest.mark.parametrize("name", SURROGATE_HASHES)
def test_the_surrogate_opens(name):
    """The format's answers are pinned in tests/surrogate/test_stored.py."""
    assert load_surrogate(open_table(name)).hash == SURROGATE_HASHES[name]


def test_the_table_opens(stored, nasnoise):
    assert nasnoise("tables", "verify", stored / "table", "--json").json["trainings"] == 22
    assert open_table(stored / "table").content_hash() == PRINTED["content_hash"]


@pytest.mark.skipif("avx2" not in instruction_sets(), reason="its rows are of native-avx2")
def test_the_plan_gives_the_table_s_jobs_and_they_train_to_its_bits(stored, nasnoise):
    table, scans = stored / "table", WRITER["write_scans"](stored / "scans")
    shard = min((table / "trainings").iterdir())
    lost = len(pd.read_parquet(shard))
    shard.unlink()
    arguments = "--plan", stored / "plan.toml", "--data", scans, "--workers", 1, "--json"
    done = nasnoise("generate", table, *arguments).json
    assert (done["trained"], done["skipped"]) == (lost, 22 - lost)
    assert open_table(table).content_hash() == PRINTED["content_hash"]


def test_the_imported_folder_opens(stored):
    results, runs = load_results(stored / "imported"), pd.read_csv(stored / "runs.csv")
    assert sorted(results.frame["score"]) == sorted(runs.query("epoch == 20")["val_acc"])
    assert sorted(results.curves["score"]) == sorted(runs["val_acc"])
    assert list(results.variables) == ["lr", "depth"]
    assert nb.load(stored / "imported").evaluator(budget=3).cardinalities == (2, 3)


def test_the_search_s_output_opens_and_its_command_prints_the_same(stored, nasnoise):
    curves = pd.read_parquet(stored / "search/trajectories.parquet")
    read = pd.concat(read_search(stored / "search").trajectories, ignore_index=True)
    pd.testing.assert_frame_equal(read, curves, check_dtype=False)
    line = "search hippocampus-core --algorithm tpe --setup cv --budget 50 --runs 3 --json"
    for then, now in zip(PRINTED["search"], nasnoise(*line.split()).json["runs"], strict=True):
        assert {key: now[key] for key in then} == then


def test_the_study_opens_and_keeps_its_results(stored, nasnoise):
    study = stored / "study"
    before = {file: file.read_bytes() for file in study.glob("searches/*.parquet")}
    assert nasnoise("study", "hippocampus-core", "--runs", 6, "-o", study).code == 0
    assert (study / "report.html").stat().st_size
    assert before and all(file.read_bytes() == content for file, content in before.items())
    # The searchers that are still the same give the same runs.
    same = "algorithm in ('random', 'ls', 'tpe') and setup in ('1fold', 'cv', '3cv')"
    columns = ["algorithm", "setup", "run", "budget", "arch", "independent_score"]
    then, now = (
        pd.read_parquet(folder / "runs.parquet").query(same)[columns].to_numpy().tolist()
        for folder in (HERE / "format-1/study", study)
    )
    assert sorted(then) == sorted(now)


def test_every_command_takes_the_options_that_it_did():
    today = WRITER["commands"](get_command(app))
    for command, then in COMMANDS.items():
        now = today[command]
        # The one argument of report takes any number of paths, which tests/report checks.
        assert now["arguments"] == then["arguments"] - (command == "nasnoise report"), command
        for name, option in now["options"].items():
            wanted = then["options"].get(name, option | {"required": False})
            wanted = wanted | {"default": MENDED.get((command, name), wanted["default"])}
            assert option == wanted | {"required": option["required"] and wanted["required"]}, (
                command,
                name,
            )
        assert then["options"].keys() <= now["options"].keys(), command
