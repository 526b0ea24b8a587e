"""How far the answers of runs fall short of the best configuration on their landscapes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.searching.landscapes import HIDDEN, parts_of
from nasnoise_bench.benchmark import Benchmark
from nasnoise_bench.replicates import FOLDS, STANDARD_PARTITIONS

# For each landscape, the partitions that its searches never see.
HIDDEN_PARTITIONS = np.add.outer(range(STANDARD_PARTITIONS), HIDDEN) % STANDARD_PARTITIONS
FIRST_FOLDS = range(0, FOLDS * STANDARD_PARTITIONS, FOLDS)


def partition_scores(bench: Benchmark, archs: tuple[str, ...]) -> NDArray:
    """The stored cv scores, of shape (configurations, partitions). NaN where a fold is missing."""
    return np.array([bench.query_many(archs, "cv", first) for first in FIRST_FOLDS]).T


def best_hidden_scores(runs: pd.DataFrame, whole_space: NDArray | None) -> pd.DataFrame:
    """What the best configuration of each landscape scores on each hidden partition.

    `whole_space` comes from `partition_scores`. Without it, the best answer of any run counts.
    """
    parts = parts_of("independent_score")
    if whole_space is None:
        best = runs.loc[runs.groupby("landscape")["independent_score"].idxmax()]
        return best.set_index("landscape")[parts]
    landscapes = np.unique(runs["landscape"])
    hidden = whole_space[:, HIDDEN_PARTITIONS[landscapes]]
    winners = hidden.mean(axis=2).argmax(axis=0)
    return pd.DataFrame(hidden[winners, np.arange(len(landscapes))], landscapes, parts)


def with_regret(runs: pd.DataFrame, best: pd.DataFrame, scale: float = 1) -> pd.DataFrame:
    """Add `raw_regret` in Dice, and `regret` and its parts by partition in units of `scale`."""
    short = best.loc[runs["landscape"]].to_numpy() - runs[best.columns].to_numpy()
    parts = dict(zip(parts_of("regret"), short.T / scale, strict=True))
    return runs.assign(raw_regret=short.mean(axis=1), regret=short.mean(axis=1) / scale, **parts)
