"""Designs of `race` against the fixed pairings and its two baselines.

Run: python benchmarks/race.py acdc-full
     python benchmarks/race.py acdc-full --core      (its surrogate, within the small space)
     python benchmarks/race.py FOLDER      (results that `nasnoise import` read)

Designs are chosen on these only, never on hippocampus-core, which is kept for testing the choice.
Regret is counted from the best independent score that any run on that replicate found.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import nasnoise_bench as nb
from nasnoise_bench import _search
from nasnoise_bench.benchmark import Benchmark
from nasnoise_bench.evaluator import Evaluator, Trajectory
from nasnoise_bench.evaluator.landscape import Landscape
from nasnoise_bench.space import get_space
from nasnoise_bench.store import open_table
from nasnoise_bench.store.synthetic import write_synthetic_table
from nasnoise_bench.study import race_baselines
from nasnoise_bench.study.searches import BUDGETS, FIXED, answer_at
from nasnoise_bench.surrogate.storage import load_surrogate

# Whether newcomers take the cells in turn, the regression's gain, the brood (0 for TPE), the
# parents, the optimism, the newcomers' share and `forget`: see cpp/search/race.hpp.
DESIGNS = {
    "tpe, one cell first": (False, 0, 0, 20, 2, 0.5, 0),
    "offspring, one cell first": (False, 0, 1, 20, 2, 0.5, 0),
    "offspring, cells in turn": (True, 0, 1, 20, 2, 0.5, 0),
    "regression, one cell first": (False, 0.5, 16, 20, 2, 0.5, 0),
    "regression, cells in turn": (True, 0.5, 16, 20, 2, 0.5, 0),
    "regression, half of its own pull": (True, 0.5, 16, 20, 2, 0.5, 0.5),
    "regression, none of its own pull": (True, 0.5, 16, 20, 2, 0.5, 1),
}

Answers = Iterator[tuple[str, int, str]]  # searcher, budget, architecture


def at_budgets(name: str, trajectory: Trajectory) -> Answers:
    for budget in BUDGETS:
        yield name, budget, trajectory.archs[answer_at(trajectory, budget)[1]]


def races(landscape: Landscape, run: int, designs: dict[str, tuple]) -> Answers:
    for name, design in designs.items():
        evaluator = Evaluator(landscape, max(BUDGETS))
        _search.race_as(evaluator._native, _search.Generator(0, run), *design)
        yield from at_budgets(f"race: {name}", evaluator.trajectory)


def rivals(bench: Benchmark, landscape: Landscape, run: int) -> Answers:
    def values(arch: str) -> tuple[float, ...]:
        return landscape.answer(arch).values

    imported = landscape.setup == "half"
    for setup in ("1fold", "half") if imported else ("1fold", "cv", "3cv"):
        for algorithm in FIXED:
            evaluator = Evaluator(bench._landscape(setup, landscape.replicate or 0, None), "8T")
            _search.search(algorithm, evaluator._native, _search.Generator(0, run), lambda: None)
            trajectory = evaluator.trajectory
            yield from at_budgets(f"{algorithm}, {setup}", trajectory)
            for budget in BUDGETS if setup == "1fold" else ():
                arch = race_baselines.recheck(trajectory, values, budget, landscape.cells)
                yield f"{algorithm}, recheck", budget, arch
    if imported:
        drawn = random.Random(run).sample(bench.space.architectures, max(BUDGETS))
    else:
        drawn = bench.space.sample_many(max(BUDGETS) // 2, run)
    for budget in BUDGETS:
        rungs = race_baselines.halving_rungs(budget, landscape.cells, len(drawn))
        yield "halving", budget, race_baselines.halve(drawn[: rungs[0][0]], values, rungs)


def answers(bench: Benchmark, runs: int, designs: dict[str, tuple], others: bool) -> pd.DataFrame:
    rows = []
    for run in range(runs):
        replicate = bench._replicate_of_run(run, bench._race_setup)
        landscape = bench._landscape(bench._race_setup, replicate, None)
        found = [
            *races(landscape, run, designs),
            *(rivals(bench, landscape, run) if others else ()),
        ]
        rows += [(name, budget, replicate, landscape.held_out(a)[0]) for name, budget, a in found]
    return pd.DataFrame(rows, columns=["searcher", "budget", "replicate", "score"])


def simulated_core(table: str, folder: str) -> Benchmark:
    """A space that a search can nearly exhaust, where telling the best apart is the hard part."""
    archs, surrogate = get_space("core").architectures, load_surrogate(open_table(table))
    assert surrogate, f"{table} has no surrogate"
    return nb.load(write_synthetic_table(Path(folder), archs, surrogate.simulate(archs)).folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--core", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = simulated_core(options.table, folder) if options.core else nb.load(options.table)
        scores = answers(bench, options.runs, DESIGNS, others=True)
    scores["regret"] = scores.groupby("replicate")["score"].transform("max") - scores["score"]
    regrets = scores.pivot_table("regret", "searcher", "budget")
    print(regrets.sort_values(BUDGETS[2]).to_string(float_format="{:.4f}".format))
