"""A study whose searches train for real, and its replay without scans."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.benchmark.tables.records import read_records
from nasnoise_bench.cli.app import main
from nasnoise_bench.generate.trainer import Choices, create_table_from_scans
from nasnoise_bench.store import open_table
from nasnoise_bench.study.experiment import Experiment

SMALL = "--live", "--setup", "1fold", "--budget", "4", "--runs", "2"


@pytest.fixture(scope="module")
def empty(tmp_path_factory, scans, profile):
    choices = Choices("full", profile, cases=6, test_cases=2)
    return create_table_from_scans(tmp_path_factory.mktemp("empty"), scans, choices).folder


@pytest.fixture(scope="module")
def studied(tmp_path_factory, empty, scans):
    folder = shutil.copytree(empty, tmp_path_factory.mktemp("studied") / "table")
    with pytest.raises(SystemExit, match="0"):
        main(["study", str(folder), *SMALL, "--data", str(scans), "--workers", "2"])
    return folder


def test_the_published_experiment_has_these_searches():
    searches = pd.DataFrame(Experiment(6, 0, 1500).searches())
    assert searches["run"][:-6].is_monotonic_increasing
    assert searches[-6:].to_numpy().tolist() == [["bayes", "3cv", 1500, 0, n] for n in range(6)]
    assert set(searches.query("searcher == 'random'")["setup"]) == {"cv"}
    assert not searches.duplicated().any()
    assert searches.groupby("searcher")["budget"].agg(["size", "max"]).to_dict("index") == {
        "bayes": {"size": 6, "max": 1500},
        "gomea": {"size": 18, "max": 1500},
        "ls": {"size": 18, "max": 1500},
        "random": {"size": 6, "max": 1500},
        "sagomea": {"size": 18, "max": 3000},
        "tpe": {"size": 18, "max": 3000},
    }


def test_it_replays_without_scans_and_gives_verdicts_on_real_rows(
    studied, nasnoise, tmp_path, monkeypatch
):
    monkeypatch.setenv("NASNOISE_HOME", str(tmp_path / "home"))  # which knows no scans
    runs = nb.load(studied).recorded_runs()
    assert [(run.algorithm, run.budget, run.replicate) for run in runs[::2]] == [
        ("gomea", 4, 0),
        ("ls", 4, 0),
        ("sagomea", 8, 0),
        ("tpe", 8, 0),
    ]
    assert all(run.sources["table"] == run.budget for run in runs)
    findings = nasnoise("study", studied, "-o", tmp_path / "study", "--json").json["findings"]
    assert {finding["basis"] for finding in findings} == {"table"}
    [fall] = [
        f for f in findings if f["figure"] == "Independent score of tpe with 1fold, 8 minus 1"
    ]
    changes = [run.independent_score - run.answer_at(1).independent_score for run in runs[6:]]
    assert fall["value"] == pytest.approx(sum(changes) / 2)


def test_a_killed_study_ends_with_the_rows_of_an_unbroken_one(
    studied, empty, scans, nasnoise, results, tmp_path
):
    table = shutil.copytree(empty, tmp_path / "table")
    arguments = ["study", table, *SMALL, "--data", scans, "--workers", "1"]
    with subprocess.Popen([Path(sys.executable).with_name("nasnoise"), *arguments]) as process:
        while len(list(table.glob("trainings/*"))) < 10 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    assert 0 < len(results(table)) < len(results(studied))
    assert nasnoise(*arguments).code == 0
    assert results(table) == results(studied)
    assert read_records(open_table(table)) == read_records(open_table(studied))


def test_a_user_s_own_live_searcher_replays_without_its_code(empty, scans, tmp_path):
    def mine(evaluator, seed, patience):
        first = evaluator.train(evaluator.sample(seed), epochs=1)
        evaluator.recommend(first.arch)
        evaluator.train(evaluator.sample(seed + 1), replicate=evaluator.replicates[patience])
        return evaluator.train(first.arch)

    table = shutil.copytree(empty, tmp_path / "table")
    with nb.load(table, data=scans, workers=1) as bench:
        for _ in range(2):
            [live] = nb.replay(bench, mine, budget=3, fallback="train", options={"patience": 4})
    [again] = nb.load(table).recorded_runs()
    assert again == live and again.options == {"patience": 4} and again.sources["table"] == 2
    assert again.trajectory.trainings.tolist() == live.trajectory.trainings.tolist()


def test_runs_whose_rows_are_gone_are_refused(studied, empty, tmp_path):
    table = shutil.copytree(empty, tmp_path / "table")
    shutil.copytree(studied / "runs", table / "runs")
    with pytest.raises(nb.InputError, match="recorded runs of table do not replay"):
        nb.load(table).recorded_runs()
    assert not len(open_table(table).read())
