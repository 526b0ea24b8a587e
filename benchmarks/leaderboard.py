"""What a leaderboard costs beside its searches, and what a second core gives a file's searcher.

python benchmarks/leaderboard.py
python benchmarks/leaderboard.py hippocampus-core --only beside

The figure for two cores is of wall time, and so needs both of them idle.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nasnoise_bench as nb
from nasnoise_bench.experiments import steps

QUICK = """
def search(evaluator, seed):
    for step in range(25):
        evaluator.train(evaluator.sample(seed + step))
"""
SLOW = """
def search(evaluator, seed):
    while not evaluator.done:
        seed += 1
        sum(range(20_000))  # in place of a model's fit
        evaluator.train(evaluator.sample(seed))
"""


def beside_searches(searcher: str, tasks: list[str] | None, folder: Path) -> str:
    """The default leaderboard for one new searcher, in this process's time since it started.

    The new searcher's own runs are made in other processes, and so do not count.
    """
    searching = defaultdict[bool, float](float)

    def replay(bench: Any, searcher: Any, *arguments: Any, **options: Any) -> object:
        start = time.process_time()
        runs = nb.replay(bench, searcher, *arguments, **options)
        searching[searcher.built_in] += time.process_time() - start
        return runs

    with patch.object(steps, "replay", replay):
        board = nb.leaderboard(searcher, tasks, output=folder)
    str(board)
    rest = time.process_time() - sum(searching.values())
    return (
        f"{board.new_runs} runs of a new searcher on {', '.join(t.name for t in board.tasks)}: "
        f"{searching[True]:.1f} s of its rivals' searches, and {rest:.1f} s beside all searches"
    )


def two_cores(searcher: str) -> str:
    def wall_seconds(workers: int) -> float:
        start = time.perf_counter()
        nb.leaderboard(searcher, "hippocampus-core", runs=60, built_in=False, workers=workers)
        return time.perf_counter() - start

    one, two = wall_seconds(1), wall_seconds(2)
    return f"a searcher from a file: {one:.1f} s on one core, {one / two:.2f}× as fast on two"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="by default the leaderboard's suite")
    parser.add_argument("--only", choices=["beside", "cores"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (quick := Path(scratch, "quick.py")).write_text(QUICK, "utf-8")
        (slow := Path(scratch, "slow.py")).write_text(SLOW, "utf-8")
        if given.only != "cores":
            print(beside_searches(f"{quick}:search", given.tables or None, Path(scratch, "board")))
        if given.only != "beside":
            print(two_cores(f"{slow}:search"))


if __name__ == "__main__":
    main()
