"""Make the runs that exhaustive tables ship, so that a leaderboard need not repeat them.

python scripts/ship_runs.py hippocampus-joint prostate-joint
python scripts/ship_runs.py hippocampus-core --no-outside
python scripts/ship_runs.py hippocampus-joint --searcher bayes --searcher optuna-gp

Each searcher's runs on a table are stored as they end, and the same command goes on after a stop.
Ship only once a table has all its planned rows, since any further row makes the runs stale.
Other libraries' optimisers need the extra `peers`. Delete their files after editing their example.
"""

import argparse
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from nasnoise_bench.arguments import count_threads
from nasnoise_bench.cli.output import progress_bar
from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.leaderboards.entrants import BUILT_IN, Entrant, entrants_of
from nasnoise_bench.leaderboards.known_runs import ship
from nasnoise_bench.leaderboards.tasks import default_budgets, open_tasks
from nasnoise_bench.replicates import BUDGET_UNIT, parse_budgets

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
RUNS = 600
OUTSIDE_RUNS = 30  # Other libraries' optimisers are slow, so they also stop at T trainings.
# Each one's package and searcher, the quickest first. SMAC3 chooses its own replicates, and the
# others get the setup of the built-in `tpe`.
OUTSIDE = {
    "syne-tune-asha": ("syne_tune", "syne_tune_schedulers.py:asha:cv"),
    "optuna-tpe": ("optuna", "optuna_samplers.py:tpe:cv"),
    "optuna-gp": ("optuna", "optuna_samplers.py:gp:cv"),
    "syne-tune-bohb": ("syne_tune", "syne_tune_schedulers.py:bohb:cv"),
    "smac3": ("smac", "with_smac.py:smac"),
}


def entrant_of(name: str) -> tuple[Entrant, str | None]:
    """The searcher, and the library behind it."""
    if name not in OUTSIDE:
        return entrants_of(name, built_in=False)[0], None
    package, spec = OUTSIDE[name]
    require_extra("peers", package)
    (entrant,) = entrants_of({name: str(EXAMPLES / spec)}, built_in=False)
    # None of these plans by its budget, so one run answers at every budget.
    searcher = replace(entrant.searcher, reads_budget=False)
    return replace(entrant, searcher=searcher), f"{package} {version(package)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="+")
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument(
        "--searcher",
        action="append",
        help=f"as in a leaderboard, or one of {', '.join(OUTSIDE)}; by default all",
    )
    chosen.add_argument("--no-outside", action="store_true", help="only the built-in searchers")
    parser.add_argument("--budget", action="append", help="by default the leaderboard's")
    parser.add_argument("--runs", type=int, help=f"by default {RUNS}; of a file, {OUTSIDE_RUNS}")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    try:
        names = given.searcher or (*BUILT_IN, *(() if given.no_outside else OUTSIDE))
        entrants, workers = list(map(entrant_of, names)), count_threads(given.workers)
        asked = tuple(sorted(set(parse_budgets(given.budget or ()))))
        tasks = open_tasks(given.tables, None)
        # A leaderboard uses a searcher's runs only once all of its tasks have them.
        for entrant, library in entrants:
            for task in tasks:
                usual = default_budgets(task, [task])
                budgets = asked or tuple(b for b in usual if entrant.built_in or b <= BUDGET_UNIT)
                runs = given.runs or (RUNS if entrant.built_in else OUTSIDE_RUNS)
                with progress_bar(f"{entrant.name} on {task.name}") as bar:
                    path, is_new = ship(task, entrant, budgets, runs, workers, bar, library)
                print("Made" if is_new else "Kept", path, flush=True)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
