"""benchmarks/held_out.py, on made-up runs and tables."""

import runpy
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_rel

import nasnoise_bench as nb
from nasnoise_bench.search.registry import BUILT_IN

SCRIPT = runpy.run_path(str(Path(__file__).resolve().parents[2] / "benchmarks/held_out.py"))


def runs_of(searcher, budget, **regrets):
    rows = [
        (searcher, budget, task, landscape, regret)
        for task, values in regrets.items()
        for landscape, regret in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=["searcher", "budget", "task", "landscape", "regret"])


def test_no_task_is_one_that_the_searcher_was_designed_on():
    [tested] = (searcher for searcher in BUILT_IN if searcher.name == SCRIPT["TESTED"])
    assert tested.designed_on and not set(tested.designed_on) & set(SCRIPT["TASKS"])


def test_the_best_rival_is_chosen_for_each_task_and_paired_across_budgets():
    own, close = [0.1, 0.3, 0.5], [0.2, 0.35, 0.7]
    rivals = [runs_of("x", 375, a=close, b=[2, 3, 4]), runs_of("y", 375, a=[1, 1, 2], b=[0, 0, 0])]
    found = SCRIPT["against_the_best"](runs_of("bayes", 125, a=own, b=own), pd.concat(rivals))
    found = found.set_index("task")
    assert found["rival"].to_dict() == {"all": "y", "a": "x", "b": "y"}
    lead = found.loc["a", "advantage"]
    assert (lead.low, lead.high) == pytest.approx(ttest_rel(close, own).confidence_interval())
    assert found.loc["b", "advantage"].value == pytest.approx(-0.3)


def test_the_advantage_is_that_of_the_tested_searcher_whatever_its_rival_is_called():
    regrets = {"aaa": [2, 3, 5], "bayes": [1, 2, 3], "zzz": [0, 1, 1]}
    runs = [runs_of(name, b, a=regrets[name]) for name, b in product(regrets, (100, 200))]
    found = SCRIPT["ranking"](pd.concat(runs)).query("budget == 200")
    assert found["searcher"].tolist() == ["zzz", "bayes", "aaa"]
    assert [lead.value for lead in found["advantage"].dropna()] == pytest.approx([-4 / 3, 4 / 3])


def test_runs_of_separate_leaderboards_are_those_of_one(tasks):
    def runs(searchers):
        board = nb.leaderboard(searchers, tasks.wide.bench, 10, runs=6, built_in=False)
        return board.runs.set_index(["searcher", "run"])["regret"]

    apart = pd.concat([runs(SCRIPT["OPTUNA"]), runs(["bayes"])])
    assert apart.equals(runs(SCRIPT["OPTUNA"] | {"bayes": "bayes"}))
