import runpy
from pathlib import Path

import numpy as np

import nasnoise_bench as nb
from nasnoise_bench.leaderboards.standings import paired_tests

SCRIPT = Path(__file__).parents[2] / "docs/scripts/searcher_copies.py"
COPIES, RUNS = 40, 12


def test_two_copies_of_a_searcher_are_rarely_called_different(tasks):
    """Each run has a seed of its own, so each stretch of runs is a copy of the searcher."""
    both = [tasks.wide.bench, tasks.narrow.bench]
    runs = nb.leaderboard("random:1fold", both, 20, runs=COPIES * RUNS).runs
    runs["searcher"] = runs["run"] // RUNS
    p_values = np.array([test["p_uncorrected"] for test in paired_tests(runs, own=())])
    assert len(p_values) == 780 and 0 < np.mean(p_values < 0.05) <= 0.07


def test_more_budgets_give_the_verdict_no_more_false_alarms(tasks):
    script, budgets = runpy.run_path(str(SCRIPT)), [1, 2, 4, 8, 16, 32, 64]
    runs = nb.leaderboard("random:1fold", tasks.wide.bench, budgets, runs=1200).runs
    copies = script["two_copies"](runs, 60, np.random.default_rng(0))
    assert set(copies.groupby(["searcher", "budget", "replicate"]).size()) == {2}
    assert copies.groupby("run")["searcher"].nunique().max() == 1
    shares = script["false_alarms"](runs, 30, 300)
    assert shares["verdict"] <= 0.07 < shares["at any budget"]
