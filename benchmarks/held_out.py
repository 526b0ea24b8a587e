"""The one test of `bayes`, on tasks that it was not designed on.

PYTHONHASHSEED=0 python benchmarks/held_out.py DIR [--task TABLE ...]

Its targets are the regret that the best searcher with a fixed setup has at 375 trainings, with 125;
and the best mean rank at 100, 200 and 375. DIR keeps the runs, so the command resumes. SMAC3 takes
10 to 20 minutes a task.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import optuna
import pandas as pd

import nasnoise_bench as nb
from nasnoise_bench.analysis import Estimate, compare_searchers
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.replicates import SEARCH_SETUPS
from nasnoise_bench.search.adapters import optuna_objective

TASKS = ("prostate-core", "breast-core", "nuclei-core")
TESTED = "bayes"
BUDGETS = (100, 200, 375)
SHORT, LONG = 125, 375
FIXED = [
    f"{name}:{setup}"
    for name in ("random", "ls", "gomea", "sagomea", "tpe", "evolution")
    for setup in SEARCH_SETUPS
]
SMAC = f"{Path(__file__).resolve().parents[1]}/examples/with_smac.py:smac"


def optuna_tpe(evaluator: Evaluator, seed: int) -> None:
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(optuna_objective(evaluator), n_trials=10 * evaluator.budget)


OPTUNA = {f"optuna:{setup}": (optuna_tpe, setup) for setup in ("1fold", "cv")}
# The arguments of each leaderboard. Regret does not depend on the rivals, so they can be pooled.
BOARDS: dict[str, dict] = {
    "built-in": {"budgets": BUDGETS},
    "optuna": {"searchers": OPTUNA, "built_in": False, "budgets": BUDGETS, "runs": 12},
    "smac": {"searchers": [SMAC], "built_in": False, "budgets": BUDGETS, "runs": 6},
    "fixed": {"searchers": FIXED, "budgets": LONG},
    "short": {"searchers": [TESTED], "budgets": SHORT},
}


def advantage(ours: pd.DataFrame, theirs: pd.DataFrame) -> Estimate:
    """Their regret minus ours, paired by landscape, whatever the two budgets."""
    both = pd.concat([ours.assign(searcher="a"), theirs.assign(searcher="b")]).assign(budget=1)
    return compare_searchers(both, score="regret", minimize=True, by_task=True).tests[0].advantage


def against_the_best(ours: pd.DataFrame, rivals: pd.DataFrame) -> pd.DataFrame:
    """The rival is chosen on the runs that then score it, which favours it."""
    tasks = list(ours["task"].unique())
    rows = []
    for name, kept in {"all": tasks, **{task: [task] for task in tasks}}.items():
        own, others = (runs[runs["task"].isin(kept)] for runs in (ours, rivals))
        regrets = others.groupby("searcher")["regret"].mean()
        best = regrets.idxmin()
        lead = advantage(own, others[others["searcher"] == best])
        rows.append((name, own["regret"].mean(), best, regrets[best], lead))
    return pd.DataFrame(rows, columns=["task", "regret", "rival", "its regret", "advantage"])


def ranking(runs: pd.DataFrame) -> pd.DataFrame:
    """Each searcher's regret and mean rank, and the advantage of the tested one over it."""
    found = compare_searchers(runs, score="regret", minimize=True, by_task=True)
    leads = {
        (rival, test.budget): (test.advantage.scaled(sign), test.holm_p_value)
        for test in found.tests
        for tested, rival, sign in ((test.a, test.b, 1), (test.b, test.a, -1))
        if tested == TESTED
    }
    rows = [
        (p.budget, p.searcher, p.rank, p.score, *leads.get((p.searcher, p.budget), (None, None)))
        for p in found.points
    ]
    columns = ["budget", "searcher", "rank", "regret", "advantage", "p"]
    return pd.DataFrame(rows, columns=columns).sort_values(["budget", "rank"])


def run_boards(tasks: Sequence[str], folder: Path) -> dict[str, pd.DataFrame]:
    return {
        name: nb.leaderboard(tasks=tasks, output=folder / name, **arguments).runs
        for name, arguments in BOARDS.items()
    }


def show(title: str, rows: pd.DataFrame) -> None:
    text = rows.map(lambda value: f"{value:.3f}" if isinstance(value, Estimate) else value)
    print(title, text.to_string(index=False, float_format="{:.3g}".format), "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--task", action="append")
    options = parser.parse_args()
    if sys.flags.hash_randomization:
        parser.error("Set PYTHONHASHSEED=0, without which SMAC3's runs do not repeat.")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    warnings.filterwarnings("ignore", module="sklearn")  # SMAC3's forest warns at every fit.
    runs = run_boards(options.task or TASKS, options.folder)
    fixed = pd.concat([runs["fixed"], runs["optuna"].query("budget == @LONG")])
    show(
        f"{TESTED} at {SHORT} trainings, against the best fixed setup at {LONG}",
        against_the_best(runs["short"], fixed),
    )
    field = pd.concat([runs[name] for name in ("built-in", "optuna", "smac")])
    show(f"All searchers, and the advantage of {TESTED}", ranking(field))


if __name__ == "__main__":
    main()
