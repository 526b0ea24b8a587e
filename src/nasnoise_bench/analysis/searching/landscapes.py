"""Means over landscapes whose independent scores share partitions.

Neighbouring landscapes of a table share two of their three independent partitions, so the scatter
between them misses most of what a partition adds to the error of their mean. A score is taken to be
a landscape's effect, plus a partition's, plus a rest. The variance of the partitions' effects is
estimated by Henderson's third method, and the missing part of it is added.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from nasnoise_bench.analysis.estimate import Estimate, t_interval
from nasnoise_bench.replicates import PARTITION_OFFSETS, STANDARD_PARTITIONS

HIDDEN = PARTITION_OFFSETS["independent"]


def parts_of(score: str) -> list[str]:
    """The columns that hold a score on each independent partition."""
    return [f"{score}_{number}" for number in range(len(HIDDEN))]


@dataclass(frozen=True)
class Mean:
    value: float
    variance: float  # of the value
    freedom: float

    @property
    def estimate(self) -> Estimate:
        return t_interval(self.value, np.sqrt(self.variance), self.freedom)

    @property
    def p_value(self) -> float:
        """The p-value against a mean of 0. It is below 0.05 just if the interval excludes 0."""
        if not self.variance:
            return float(not self.value)
        return float(2 * special.stdtr(self.freedom, -abs(self.value) / np.sqrt(self.variance)))


def landscape_mean(
    means: NDArray, parts: NDArray | None = None, landscapes: Sequence[int] = ()
) -> Mean:
    """The mean of two or more landscapes' `means`, with its variance.

    `parts` has a row for each of the `landscapes`, and a column for each independent partition.
    Without it, the landscapes are taken as independent.
    """
    variance = means.var(ddof=1) / len(means)
    if parts is not None:
        values = (parts - parts.mean(axis=1, keepdims=True)).ravel()
        variance += max(values @ _missing_variance(tuple(landscapes)) @ values, 0)
    return Mean(means.mean(), variance, len(means) - 1)


def with_largest_overlap(plain: Mean, landscapes: Sequence[int]) -> Mean:
    """Widens a mean that took its landscapes as independent, to allow for the largest overlap.

    The overlap matters most if the shared partitions cause all of the error.
    """
    seen, true = _seen_and_true(landscapes)
    weights = _partitions(landscapes).mean(axis=1)
    spectrum = np.linalg.svd(weights - weights.mean(axis=0), compute_uv=False) ** 2
    freedom = spectrum.sum() ** 2 / np.sum(spectrum**2)
    return Mean(plain.value, plain.variance * max(true / seen, 1), freedom)


def over_tasks(means: Sequence[Mean]) -> Mean:
    """The mean of independent tasks, for these tasks alone, with Satterthwaite's freedom."""
    variance = sum(mean.variance for mean in means)
    spread = sum(mean.variance**2 / mean.freedom for mean in means)
    value = sum(mean.value for mean in means) / len(means)
    return Mean(value, variance / len(means) ** 2, variance**2 / spread if spread else 1)


@cache
def _missing_variance(landscapes: tuple[int, ...]) -> NDArray:
    """The quadratic form that estimates, without bias, what the landscapes' scatter misses."""
    count, size = len(landscapes), len(landscapes) * len(HIDDEN)
    own = np.eye(count).repeat(len(HIDDEN), axis=0)
    shared = _partitions(landscapes).reshape(size, -1)
    within, rest = (np.eye(size) - x @ np.linalg.pinv(x) for x in (own, np.hstack([own, shared])))
    between = within - rest
    squares = between - rest * np.trace(between) / max(np.trace(rest), 1)
    partition_variance = squares / np.trace(shared.T @ within @ shared)
    seen, true = _seen_and_true(landscapes)
    # Landscapes without a partition in common miss nothing.
    return max(true - seen, 0) * partition_variance


def _partitions(landscapes: Sequence[int]) -> NDArray:
    """For each landscape and each of its independent partitions, a row that marks the partition."""
    return np.eye(STANDARD_PARTITIONS)[np.add.outer(landscapes, HIDDEN) % STANDARD_PARTITIONS]


def _seen_and_true(landscapes: Sequence[int]) -> tuple[float, float]:
    """The mean's variance as the landscapes' scatter shows it, and as it truly is.

    Both are for partitions whose effects have a variance of 1.
    """
    weights = _partitions(landscapes).mean(axis=1)
    return weights.var(axis=0, ddof=1).sum() / len(weights), np.sum(weights.mean(axis=0) ** 2)
