"""A surrogate fitted on a sample of an exhaustive table, against the rest of that table.

Run: python benchmarks/surrogate_truth.py [TABLE] [--networks 1000] [--replicated 50] [--runs 30]

The sample is shaped like acdc-full's: one replicate for each network, and all for a few. Only the
replicates that the whole space has are used, and searches are compared once that is all 30.
"""

import argparse
import tempfile
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

import nasnoise_bench as nb
from nasnoise_bench.replicates import SEARCH_SETUPS, STANDARD_REPLICATES
from nasnoise_bench.space import Space, get_space
from nasnoise_bench.store import Table, create_table, open_table
from nasnoise_bench.study.cell_scores import CellScores
from nasnoise_bench.surrogate.fitting import fit
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.observations import observe
from nasnoise_bench.surrogate.storage import save_surrogate


def fit_on_sample(table: Table, cells: NDArray, networks: int, replicated: int) -> Surrogate:
    rows = observe(table)
    place = np.random.default_rng(0).permutation(len(rows.archs))
    rows, place = rows.only(place < networks), place[place < networks]
    dealt = rows.replicate == cells[place[rows.arch] % len(cells)]
    kept = dealt | (place[rows.arch] < replicated) & np.isin(rows.replicate, cells)
    columns = ("arch", "replicate", "dice", "seconds")
    return fit(replace(rows, **{name: getattr(rows, name)[kept] for name in columns}))


def neighbours(space: Space) -> NDArray:
    """Pairs of networks that differ in one variable, as indices."""
    index = {arch: number for number, arch in enumerate(space.architectures)}
    grid = np.array([index[space.decode(v)] for v in np.ndindex(space.cardinalities)])
    grid = grid.reshape(space.cardinalities)
    pairs = np.hstack(
        [
            [grid.take(a, axis).ravel(), grid.take(b, axis).ravel()]
            for axis, size in enumerate(grid.shape)
            for a, b in combinations(range(size), 2)
        ]
    )
    return np.unique(np.sort(pairs[:, pairs[0] != pairs[1]], axis=0), axis=1)


def describe(scores: NDArray, pairs: NDArray) -> dict[str, float]:
    noise = scores - scores.mean(axis=0)
    noise -= noise.mean(axis=1, keepdims=True)
    between = stats.spearmanr(scores).statistic
    return {
        "SD of a network's noise": noise.std(axis=1, ddof=1).mean(),
        "Spearman between replicates": between[np.triu_indices(len(between), 1)].mean(),
        "Spearman of neighbours' noise": stats.spearmanr(*noise[pairs].reshape(2, -1)).statistic,
    }


def searches(table: Table, surrogate: Surrogate, runs: int) -> pd.DataFrame:
    """The simulated side is a table without rows, so that the surrogate gives every answer."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        save_surrogate(surrogate, create_table(folder, table.info))
        for side, bench in (("real", nb.load(table.folder)), ("simulated", nb.load(folder))):
            for setup in SEARCH_SETUPS:
                for algorithm in ("random", "ls", "gomea", "sagomea", "tpe"):
                    rows += [
                        (side, setup, algorithm, run.search_score, run.independent_score)
                        for run in nb.replay(bench, algorithm, setup, "2T", runs)
                    ]
    frame = pd.DataFrame(rows, columns=["side", "setup", "algorithm", "search", "independent"])
    return frame.pivot_table(["search", "independent"], ["setup", "algorithm"], "side")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="hippocampus-core")
    parser.add_argument("--networks", type=int, default=1000)
    parser.add_argument("--replicated", type=int, default=50)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    table = open_table(options.table)
    space = get_space(table.info.space)
    real = CellScores.of(table).standard.reindex(space.architectures).dropna(axis=1)
    cells, pairs = real.columns.to_numpy(), neighbours(space)
    surrogate = fit_on_sample(table, cells, options.networks, options.replicated)
    print(f"Fitted on {surrogate.trainings:,} trainings, from {len(cells)} replicates.")
    made = surrogate.simulate(space.architectures)[:, cells]
    sides = {"real": describe(real.to_numpy(), pairs), "simulated": describe(made, pairs)}
    print(pd.DataFrame(sides).round(4))
    if len(cells) == STANDARD_REPLICATES:
        print(searches(table, surrogate, options.runs).round(4))
