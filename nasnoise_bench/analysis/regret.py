"""What picking the best configuration by a single replicate gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.estimate import Estimate, mean_interval


@dataclass(frozen=True)
class Winner:
    replicate: str
    config: str
    score: float


def winners(
    grid: NDArray, configs: pd.Index, labels: Sequence[str], minimize: bool
) -> tuple[Winner, ...]:
    """`grid` is (configurations, replicates), already negated if `minimize`."""
    return tuple(
        Winner(labels[column], configs[row], float(grid[row, column] * (-1 if minimize else 1)))
        for column, row in enumerate(np.nanargmax(grid, axis=0))
    )


def regret(grid: NDArray) -> Estimate | None:
    """How far the mean of a replicate's winner lies below the best mean, over the replicates."""
    grid = grid[:, ~np.isnan(grid).all(axis=0)]
    means = np.nanmean(grid, axis=1)
    return mean_interval(means.max() - means[np.nanargmax(grid, axis=0)]).clipped()
