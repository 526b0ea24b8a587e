"""Means over the six landscapes, whose cells overlap.

Neighbouring landscapes share two of their three independent partitions, so the scatter between
them understates the error of their mean. The scatter between those partitions is added to it.
"""

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.estimate import t_interval
from nasnoise_bench.replicates import PARTITION_OFFSETS, STANDARD_PARTITIONS
from nasnoise_bench.study.figures import Figure, columns

HIDDEN = PARTITION_OFFSETS["independent"]


def parts_of(score: str) -> list[str]:
    """The columns that hold a score on each independent partition."""
    return [f"{score}_{number}" for number in range(len(HIDDEN))]


def having(frame: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows with these values. A tuple allows several."""
    for column, value in wanted.items():
        frame = frame[frame[column].isin(value if isinstance(value, tuple) else (value,))]
    return frame


def by_landscape(runs: pd.DataFrame, score: str, **wanted: object) -> np.ndarray:
    """Means of shape (landscapes, independent partitions). Other scores fill their row."""
    parts = parts_of(score) if parts_of(score)[0] in runs else [score] * len(HIDDEN)
    means = having(runs, **wanted).groupby("landscape")[list(dict.fromkeys(parts))].mean()
    return means[parts].to_numpy()


def overall(means: np.ndarray) -> Figure:
    """The mean of what `by_landscape` gives, or of a difference of two such."""
    by_partition = np.mean([np.roll(part, shift) for shift, part in enumerate(means.T)], axis=0)
    variance = (means.mean(axis=1).var(ddof=1) + by_partition.var(ddof=1)) / STANDARD_PARTITIONS
    return columns(t_interval(means.mean(), np.sqrt(variance), STANDARD_PARTITIONS - 1))


def difference(runs: pd.DataFrame, score: str, a: dict, b: dict, **both: object) -> Figure:
    return overall(by_landscape(runs, score, **a, **both) - by_landscape(runs, score, **b, **both))
