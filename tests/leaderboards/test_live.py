"""A leaderboard on real trainings, of tiny networks on phantom scans."""

from pathlib import Path

import pytest

import nasnoise_bench as nb
from nasnoise_bench.data.phantom import write_phantom
from nasnoise_bench.generate.trainer import Choices, create_table_from_scans
from nasnoise_bench.leaderboards import tasks as task_module
from nasnoise_bench.study.searches import recorded_rows

PROFILE = Path(__file__).parents[1] / "released/format-1/tiny.toml"
SEARCHER = """
def first(evaluator, seed):
    evaluator("dV-uV")
    evaluator("dR-uR")
"""


def test_live_runs_are_scored_recorded_and_shown_beside_later_ones(nasnoise, tmp_path, monkeypatch):
    scans = write_phantom(tmp_path / "scans", cases=7)
    choices = Choices("core", PROFILE, cases=6, test_cases=1)
    table = create_table_from_scans(tmp_path / "table", scans, choices).folder
    (tmp_path / "mine.py").write_text(SEARCHER)
    command = ["leaderboard", "--suite", "full", "--fallback", "train", "--data", scans]
    command += ["--budget", 2, "--runs", 2, "--workers", 1, "--json"]
    monkeypatch.setitem(task_module.SUITES, "full", (table, "prostate-full"))
    document = nasnoise(*command, "--searcher", f"{tmp_path}/mine.py:first:1fold").json
    assert document["tasks"] == ["table"] and "prostate-full is left out" in document["notes"][0]
    assert [(row["searcher"], row["basis"]) for row in document["rows"]] == [
        ("first:1fold", "train")
    ]

    bench = nb.load(table)
    assert [run.algorithm for run in bench.recorded_runs()] == ["first", "first"]
    options = {"budgets": [1, 2], "runs": 2, "fallback": "train", "workers": 1}

    def constant(evaluator, seed):
        return "dR-uR"

    board = nb.leaderboard(constant, table, **options)
    assert board.rows.groupby("searcher")["budget"].agg(list).to_dict() == {
        "constant": [1, 2],
        "first:1fold (recorded)": [2],  # It may have planned by its budget.
    }
    assert len(board.tests) == 1 and "table (live)" in str(board)
    for run in board.runs.itertuples():
        stored = nb.load(table).query(run.arch, "independent", run.replicate)
        assert run.independent_score == pytest.approx(stored.score) and run.regret >= -1e-12


def test_a_function_that_is_named_like_a_built_in_searcher_is_recorded_apart(tmp_path):
    def tpe(evaluator, seed):
        evaluator("dV-uV")

    scans = write_phantom(tmp_path / "scans", cases=7)
    choices = Choices("core", PROFILE, cases=6, test_cases=1)
    table = create_table_from_scans(tmp_path / "table", scans, choices).folder
    options = {"budgets": [1], "runs": 2, "fallback": "train", "workers": 1}
    for searcher, beside in (tpe, []), ("tpe", ["tpe (own):1fold"]), (tpe, ["tpe:1fold"]):
        with nb.load(table, data=scans, workers=1) as bench:
            board = nb.leaderboard([(searcher, "1fold")], bench, **options)
        assert set(board.rows["searcher"]) == {"tpe:1fold", *(f"{b} (recorded)" for b in beside)}
    bench = nb.load(table)
    in_a_study = recorded_rows(bench.table, bench.recorded_runs())["algorithm"]
    assert sorted(in_a_study) == ["tpe", "tpe", "tpe (own)", "tpe (own)"]
