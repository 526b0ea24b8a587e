import re
import runpy
import shutil
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nasnoise_bench as nb
from nasnoise_bench.benchmark.replaying import _Replay
from nasnoise_bench.experiments.steps import Step
from nasnoise_bench.leaderboards import entrants, known_runs
from nasnoise_bench.leaderboards.tasks import OpenTask
from nasnoise_bench.leaderboards.text import markdown
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.search.searchers import find_searcher
from nasnoise_bench.store import shipped_names
from nasnoise_bench.store.locations import shipped_folder
from nasnoise_bench.store.synthetic import write_synthetic_table

SCRIPT = Path(__file__).parents[2] / "scripts/ship_runs.py"
HELD_OUT = Path(__file__).parents[2] / "docs/scripts/held_out_bayes.py"
BUDGETS = [10, 40]


def run_script(script, folder, options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [script.name, str(folder), *options.split()])
        runpy.run_path(str(script), run_name="__main__")


def guess(evaluator, seed):
    return evaluator.sample(seed)


@pytest.fixture(scope="module")
def shipping(tasks, tmp_path_factory):
    """A table with 36 runs of two built-in searchers, and 6 short ones of another."""
    folder = shutil.copytree(tasks.wide.folder, tmp_path_factory.mktemp("shipping") / "wide")
    run_script(
        SCRIPT, folder, "--searcher random --searcher halving --budget 10 --budget 40 --runs 36"
    )
    (outsider,) = entrants.entrants_of({"outsider": guess}, built_in=False)
    known_runs.ship(OpenTask(folder), outsider, (10,), 6, workers=1)
    return folder


@pytest.fixture
def made(monkeypatch):
    """The searchers whose steps really run. Only two built-in ones join."""
    names, run = set(), Step.run
    monkeypatch.setattr(entrants, "BUILT_IN", ("random", "halving"))
    monkeypatch.setattr(Step, "run", lambda s, *rest: names.add(s.searcher.name) or run(s, *rest))
    return names


def differing_runs(task, shipped):
    """Of a seeded sample, each made again at a budget of its own."""
    rng, origin = np.random.default_rng(0), shipped.origin
    searcher = find_searcher(origin.algorithm).with_options(origin.options)
    rows = shipped.rows(task, shipped.budgets, shipped.runs).set_index(["run", "budget"])
    for budget in shipped.budgets[-1], int(rng.choice(shipped.budgets)):
        number = int(rng.integers(shipped.runs))
        plan = _Replay(range(number, number + 1), origin.setup, budget, shipped.seed, None, None)
        [run], row = plan.run(task.bench, searcher, 1, None), rows.loc[number, budget]
        if (run.arch, run.evaluations) != (row["arch"], row["evaluations"]):
            yield number


@pytest.mark.parametrize("name", shipped_names())
def test_the_runs_that_the_package_ships_are_those_of_this_version(name):
    if not (shipped_folder() / name / known_runs.FOLDER).is_dir():
        pytest.skip("This table ships no runs.")
    task = OpenTask(name)
    found = known_runs.shipped_runs(task)
    assert {s.name for s in found if s.built_in and s.runs == 600} >= set(entrants.BUILT_IN)
    for shipped in found:
        assert (shipped.content_hash, shipped.seed) == (task.hashes[0], task.seed(0))
        assert not (shipped.built_in and list(differing_runs(task, shipped)))


def test_that_check_notices_other_runs(shipping):
    task = OpenTask(shipping)
    halving, _, random = known_runs.shipped_runs(task)
    assert not [*differing_runs(task, halving), *differing_runs(task, random)]
    assert list(differing_runs(task, replace(random, seed=1)))


def test_shipped_runs_give_the_figures_of_new_ones(shipping, tasks, made):
    searchers = ["random", "halving"]
    shipped = nb.leaderboard(searchers, shipping, BUDGETS, runs=12)
    assert not made and set(shipped.runs["source"]) == {"shipped"}
    new = nb.leaderboard(searchers, tasks.wide.bench, BUDGETS, runs=12)
    pd.testing.assert_frame_equal(shipped.rows, new.rows)
    found, expected = (b.runs.sort_values(["searcher", "run", "budget"]) for b in (shipped, new))
    pd.testing.assert_frame_equal(
        *(runs.drop(columns="source").reset_index(drop=True) for runs in (found, expected)),
        check_like=True,
    )


def test_by_default_a_user_runs_only_their_own_150_times(shipping, made):
    board = nb.leaderboard(guess, shipping, BUDGETS)
    assert made == {"guess"} and board.to_dict()["runs"] == 150
    rows = board.rows.query("task == 'all'").groupby("searcher")
    assert rows["runs"].max().to_dict() == {
        "guess": 150,
        "random": 36,
        "halving": 36,
        "outsider": 6,
    }
    assert rows["budget"].max()["outsider"] == 10
    assert "| – |  | 6 |" in markdown(board) and "tests of the searcher guess" in markdown(board)
    # The outsider lacks a budget, so it moves no other searcher's rank.
    assert board.rows.query("task == 'all' and searcher != 'outsider'")["rank"].mean() == 2


def test_the_page_warns_of_stale_runs_and_not_of_shipped_ones(shipping, tmp_path):
    changed = replace(find_searcher("ls"), name="random")
    nb.leaderboard([changed, "halving"], shipping, 10, runs=2).save(tmp_path)
    page = (tmp_path / "leaderboard.html").read_text("utf-8")
    (warning,) = re.findall(r"Warning\.</strong> (.*)", page)
    assert "no longer repeats" in warning and "runs of halving are shipped" in page


def test_a_tuned_baseline_costs_a_user_none_of_their_150_runs(shipping, made):
    board = nb.leaderboard([guess, "evolution:population=5"], shipping, 10)
    assert made == {"guess", "evolution"} and board.new_runs == 150


def test_tasks_are_pooled_only_over_runs_that_were_made_alike(shipping, tasks, tmp_path, made):
    other = OpenTask(shutil.copytree(tasks.narrow.folder, tmp_path / "narrow"))
    *built_in, outsider = entrants.entrants_of(
        {"random": "random", "halving": "halving", "outsider": guess}, built_in=False
    )
    for entrant in built_in:
        known_runs.ship(other, entrant, (10,), 30, workers=1)
    known_runs.ship(other, outsider, (10,), 6, workers=1, library="guesswork 2.0")
    board = nb.leaderboard((), [shipping, other.bench], 10)
    counts = board.runs.groupby(["searcher", "task"]).size()
    assert set(counts) == {30} and list(board.searchers) == ["random", "halving"]
    assert board.notes[0].startswith("outsider is left out")


def test_an_outside_optimiser_is_shipped_once_and_meets_bayes(tasks, tmp_path, made, capsys):
    folder = shutil.copytree(tasks.wide.folder, tmp_path / "wide")
    with pytest.raises(SystemExit):
        run_script(HELD_OUT, folder, "--runs 2")
    assert "ship no outside optimiser" in capsys.readouterr().err
    for outcome in "Made", "Kept":
        run_script(SCRIPT, folder, "--searcher optuna-tpe --runs 2 --workers 1")
        assert capsys.readouterr().out.startswith(outcome)
    task = OpenTask(folder)
    (shipped,) = known_runs.shipped_runs(task)
    assert (shipped.name, shipped.budgets) == ("optuna-tpe", (25, 50, 100, 200, 375))
    # It ran at 375 trainings alone, and must have answered as a run of 100 does.
    tpe = runpy.run_path(str(SCRIPT.parents[1] / "examples/optuna_samplers.py"))["tpe"]
    assert shipped.origin.setup == "cv" and shipped.repeat(find_searcher(tpe), task)

    run_script(HELD_OUT, folder, "--runs 2")
    printed = capsys.readouterr().out
    assert f"optuna-tpe (optuna {version('optuna')})" in printed
    hidden = [np.roll(tasks.wide.scores, -5 * shift, 1)[:, 15:].mean(axis=1) for shift in (0, 1)]
    scale = np.mean([scores.max() - np.median(scores) for scores in hidden])

    def score(searcher, setup, budget):
        runs = nb.replay(task.bench, searcher, setup, budget, 2, shipped.seed)
        return np.mean([each.independent_score for each in runs]) / scale

    for rival, lead in {
        "tpe": score("bayes", None, 150) - score("tpe", None, 1500),
        "optuna-tpe": score("bayes", None, 125) - score(tpe, "cv", 375),
    }.items():
        figures = re.search(rf"^{rival} +2 .*?\] +(\S+)", printed, re.MULTILINE)
        assert float(figures[1]) == pytest.approx(lead, abs=0.001)


@pytest.mark.parametrize("options", [{"seed": 1}, {"runs": 37}, {"budgets": 20}])
def test_what_is_not_shipped_runs_anew(shipping, made, options):
    board = nb.leaderboard("random", shipping, **{"budgets": 10} | options)
    assert made == {"random"} and board.new_runs == options.get("runs", 30)


def test_stale_or_damaged_runs_are_never_used(shipping, tasks, tmp_path, made):
    board = nb.leaderboard(replace(find_searcher("ls"), name="random"), shipping, 10, runs=2)
    assert "random no longer repeats its shipped runs on wide" in board.notes[0]
    folder = shutil.copytree(shipping, tmp_path / "wide")
    file = folder / known_runs.FOLDER / "random.parquet"
    content = file.read_bytes()
    file.write_bytes(content[:40] + bytes(20) + content[60:])
    with pytest.raises(nb.InputError, match=r"random\.parquet is damaged"):
        nb.leaderboard("random", folder, 10, runs=2)
    write_synthetic_table(folder, tasks.archs[:1], replicates=[Replicate.of_split(6, 0)])
    board = nb.leaderboard("halving", folder, 10, runs=2)
    assert "other rows than when it got its shipped runs" in board.notes[0]
    assert made == {"random", "halving"}
