"""How often does the leaderboard call two copies of one searcher different? It trains nothing.

python docs/scripts/searcher_copies.py

Every run has a seed of its own. So each trial draws two separate sets from one built-in searcher's
600 runs a task, and tests them as two users' searchers. The searchers take turns. Trials share
their runs, and so are not independent. This takes seconds if the tables ship their runs.
"""

import argparse
from itertools import cycle, islice

import numpy as np
import pandas as pd

import nasnoise_bench as nb
from nasnoise_bench.analysis.searching.landscapes import parts_of
from nasnoise_bench.leaderboards.entrants import BUILT_IN
from nasnoise_bench.leaderboards.field import RUNS_BESIDE_SHIPPED
from nasnoise_bench.leaderboards.standings import paired_tests
from nasnoise_bench.leaderboards.views import LEVEL
from nasnoise_bench.replicates import STANDARD_REPLICATES

TRIALS, RUNS = 300, 600
COLUMNS = ["task", "run", "landscape", "budget", "regret", *parts_of("regret")]


def two_copies(runs: pd.DataFrame, size: int, rng: np.random.Generator) -> pd.DataFrame:
    """The searchers 0 and 1, with `size` runs a task each, and equally many on each replicate."""
    tasks = pd.factorize(runs["task"])[0]
    rounds, places = np.divmod(runs["run"].to_numpy(int), STANDARD_REPLICATES)
    shape = tasks.max() + 1, STANDARD_REPLICATES, rounds.max() + 1
    order = rng.random(shape).argsort()
    copies = order[tasks, places, rounds] // (size // STANDARD_REPLICATES)
    return runs.assign(searcher=copies)[copies < 2]


def false_alarms(runs: pd.DataFrame, size: int, trials: int) -> pd.Series:
    """The share of trials with a difference: at each budget, at any, and in the verdict on all."""
    pools = [own[COLUMNS] for _, own in runs.groupby("searcher")]
    rng, found = np.random.default_rng(0), []
    for pool in islice(cycle(pools), trials):
        tests = paired_tests(two_copies(pool, size, rng), own=())
        by_budget = {f"at {test['budget']:,}": test["p"] < LEVEL for test in tests}
        verdict = any(test["p_all_budgets"] < LEVEL for test in tests)
        found.append(by_budget | {"at any budget": any(by_budget.values()), "verdict": verdict})
    return pd.DataFrame(found).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="by default the leaderboard's suite")
    board = nb.leaderboard(BUILT_IN, parser.parse_args().tables or None, runs=RUNS)
    print(f"{TRIALS} trials on {', '.join(task.name for task in board.tasks)}:")
    print(false_alarms(board.runs, RUNS_BESIDE_SHIPPED, TRIALS).map("{:.1%}".format).to_string())


if __name__ == "__main__":
    main()
