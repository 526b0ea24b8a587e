"""Each replicate's winner, and what is lost by trusting a single replicate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.estimate import NORMAL_QUANTILE, Estimate, mean_interval


@dataclass(frozen=True)
class Winner:
    """The best configuration of one replicate.

    Attributes:
        replicate: The replicate, in words.
        config: The configuration's name.
        score: Its score there.
        among: The number of configurations that the replicate ran.
    """

    replicate: str
    config: str
    score: float
    among: int


def winners(
    grid: NDArray, configs: pd.Index, labels: Sequence[str], minimize: bool
) -> tuple[Winner, ...]:
    """`grid` is (configurations, replicates), already negated if `minimize`."""
    sign, among = -1 if minimize else 1, np.sum(~np.isnan(grid), axis=0)
    return tuple(
        Winner(labels[column], configs[row], float(sign * grid[row, column]), int(among[column]))
        for column, row in enumerate(np.nanargmax(grid, axis=0))
    )


def regret(grid: NDArray) -> Estimate:
    """How far the mean of a replicate's winner lies below the best mean, over the replicates."""
    grid = grid[:, ~np.isnan(grid).all(axis=0)]
    means, picks = np.nanmean(grid, axis=1), np.nanargmax(grid, axis=0)
    # A replicate is not to blame for missing a configuration that it never ran.
    best = np.array([means[~np.isnan(scores)].max() for scores in grid.T])
    found = mean_interval(best - means[picks])
    # The means are noisy themselves, so even a unanimous winner may not be the best. The weight
    # of one half on their error was chosen by simulation, and errs on the wide side.
    picked = grid[picks] - np.nanmean(grid - means[:, None], axis=0)
    error = np.mean(np.nanvar(picked, axis=1, ddof=1) / np.sum(~np.isnan(picked), axis=1))
    margin = NORMAL_QUANTILE * np.sqrt(error / 2)
    return found.widened(margin, margin).clipped()
