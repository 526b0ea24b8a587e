"""A surrogate fitted on a sample of an exhaustive table, against the whole of that table.

The sample is shaped like acdc-full's: one replicate for each network, and all for a few. Only the
replicates that the whole space has are used.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

import nasnoise_bench as nb
from nasnoise_bench.benchmark import Benchmark
from nasnoise_bench.replicates import FOLDS, setup_cells
from nasnoise_bench.space import Space, get_space
from nasnoise_bench.store import Table, create_table, open_table
from nasnoise_bench.study.experiment import COMPARED
from nasnoise_bench.study.replicate_scores import ReplicateScores
from nasnoise_bench.surrogate.fitting import fit
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.observations import observe
from nasnoise_bench.surrogate.storage import save_surrogate
from result_tables.text import markdown

TABLE, NETWORKS, REPLICATED, RUNS = "hippocampus-core", 1000, 50, 30
SETUPS = "1fold", "cv"
LEADS = {
    "search": "the winners' lead, as the search saw it",
    "elsewhere": "their lead on other partitions",
    "really elsewhere": "their lead in the real rows of those partitions",
}


def fit_on_sample(table: Table, replicates: NDArray, networks: int, replicated: int) -> Surrogate:
    rows = observe(table)
    place = np.random.default_rng(0).permutation(len(rows.archs))
    rows, place = rows.only(place < networks), place[place < networks]
    in_turn = rows.replicate == replicates[place[rows.arch] % len(replicates)]
    kept = in_turn | (place[rows.arch] < replicated) & np.isin(rows.replicate, replicates)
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


def describe(scores: NDArray, pairs: NDArray) -> dict[str, str]:
    noise = scores - scores.mean(axis=0)
    noise -= noise.mean(axis=1, keepdims=True)
    between = stats.spearmanr(scores).statistic
    apart = between[np.triu_indices(len(between), 1)].mean()
    near = stats.spearmanr(*noise[pairs].reshape(2, -1)).statistic
    return {
        "Standard deviation of a network's noise": f"{noise.std(axis=1, ddof=1).mean():.4f}",
        "Spearman between replicates": f"{apart:.2f}",
        "Spearman between the noise of networks that differ in one variable": f"{near:.2f}",
    }


def searches(bench: Benchmark, scores: pd.DataFrame, real: pd.DataFrame, runs: int) -> Iterator:
    """Each winner's score, and its mean on the partitions that the search did not see.

    Scores count from the mean of the space on the same replicates.
    """
    scores, real = scores - scores.mean(), real - real.mean()
    for setup in SETUPS:
        seen = {r: [cell.number for cell in setup_cells(setup, r)] for r in scores}
        unseen = {r: ~np.isin(scores.columns // FOLDS, np.array(seen[r]) // FOLDS) for r in seen}
        usable = [r for r in scores if np.isin(seen[r], scores.columns).all() and unseen[r].any()]
        for algorithm, run in product(COMPARED, range(runs if usable else 0)):
            r = usable[run % len(usable)]
            arch = nb.replay(bench, algorithm, setup, "T", 1, seed=run, replicate=r)[0].arch
            yield {
                "setup": setup,
                "algorithm": algorithm,
                "search": scores.loc[arch, seen[r]].mean(),
                "elsewhere": scores.loc[arch, unseen[r]].mean(),
                "really elsewhere": real.loc[arch, unseen[r]].mean(),
            }


def _column(
    bench: Benchmark, scores: pd.DataFrame, real: pd.DataFrame, pairs: NDArray
) -> list[tuple[str, str]]:
    figures = list(describe(scores.to_numpy(), pairs).items())
    found = pd.DataFrame(searches(bench, scores, real, RUNS))
    for setup, runs in found.groupby("setup"):
        means = runs.groupby("algorithm")[list(LEADS)].mean()
        leads = {words: means[lead].mean() for lead, words in LEADS.items()}
        for lead, where in ("search", "as the search saw it"), ("elsewhere", "on other partitions"):
            leads[f"the best searcher minus the worst, {where}"] = np.ptp(means[lead])
        figures += [(f"`{setup}`: {words}", f"{value:.4f}") for words, value in leads.items()]
    return figures


def table() -> str:
    whole = open_table(TABLE)
    space = get_space(whole.info.space)
    real = ReplicateScores.of(whole).standard.reindex(space.architectures).dropna(axis=1)
    replicates, pairs = real.columns.to_numpy(), neighbours(space)
    surrogate = fit_on_sample(whole, replicates, NETWORKS, REPLICATED)
    made = pd.DataFrame(
        surrogate.simulate(space.architectures)[:, replicates], real.index, replicates
    )
    with tempfile.TemporaryDirectory() as folder:
        # A table without rows, so that the surrogate gives every answer.
        save_surrogate(surrogate, create_table(folder, whole.info))
        simulated = _column(nb.load(folder), made, real, pairs)
    both = zip(_column(nb.load(TABLE), real, real, pairs), simulated, strict=True)
    return markdown(
        ["figure", "real rows", "simulated"], ([*ours, made] for ours, (_, made) in both)
    )
