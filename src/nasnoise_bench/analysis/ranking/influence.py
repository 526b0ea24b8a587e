"""Rank statistics of two replicates, with each configuration's influence on them.

A statistic's error is close to the sum of the influences, which are independent between
configurations. So their squares give its variance without resampling, and the influences of
several pairs of replicates add up whatever configurations the pairs share.

Products are summed without BLAS, whose threads cost far more than they save on such vectors.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.analysis.estimate import TAIL, Estimate, share_interval, t_quantile

_MOST_AT_ONCE = 20_000  # past this, the table of blocks outgrows the cache


class Influenced(NamedTuple):
    value: float
    influence: NDArray


class Ranked:
    """One replicate's scores as ranks, which serve every pair that the replicate is in."""

    def __init__(self, scores: NDArray) -> None:
        order = np.argsort(scores)
        self.levels = np.empty(len(scores), np.intp)  # 0 for the lowest score; ties share one
        self.levels[order] = _numbered(scores[order])
        counts = np.bincount(self.levels)
        self.constant = len(counts) < 2
        self.untied = len(scores) - counts[self.levels]  # how many others score differently
        self.centred = self._above(counts) - 0.5
        self.spread = (self.centred**2).sum() / len(scores)

    def above(self, weights: NDArray) -> NDArray:
        """The mean weight lying above each configuration, with ties counting half."""
        return self._above(np.bincount(self.levels, weights))

    def _above(self, totals: NDArray) -> NDArray:
        reached = totals.cumsum()
        return ((reached[-1] - reached + totals / 2) / len(self.levels))[self.levels]

    @cached_property
    def pull_on_spread(self) -> NDArray:
        return (self.centred**2 - 2 * self.above(self.centred)) / self.spread

    @cached_property
    def best_first(self) -> NDArray:
        return _stable_order(self.levels.max() - self.levels)


def spearman(x: Ranked, y: Ranked) -> Influenced | None:
    """Spearman's ρ with mid-ranks; None if either replicate is constant."""
    if x.constant or y.constant:
        return None
    n, products, scale = len(x.levels), x.centred * y.centred, np.sqrt(x.spread * y.spread)
    rho = products.sum() / n / scale
    # A configuration moves each moment by its own product, and by shifting the others' ranks.
    influence = (products - x.above(y.centred) - y.above(x.centred)) / scale
    influence -= rho / 2 * (x.pull_on_spread + y.pull_on_spread)
    return Influenced(rho, (influence - influence.sum() / n) / n)


def kendall(x: Ranked, y: Ranked) -> Influenced | None:
    """Kendall's τ-b; None if either replicate is constant."""
    if x.constant or y.constant:
        return None
    n = len(x.levels)
    both = x.levels * n + y.levels
    order = np.argsort(both)
    tied = _numbered(both[order])
    agreement = x.untied + y.untied - n
    agreement[order] += np.bincount(tied)[tied] - 2 * _inversions(_stable_order(y.levels[order]))
    total_x, total_y = float(x.untied.sum()), float(y.untied.sum())
    scale = np.sqrt(total_x * total_y)
    tau = agreement.sum() / scale
    influence = agreement * (2 / scale) - x.untied * (tau / total_x) - y.untied * (tau / total_y)
    return Influenced(tau, influence)


def overlap(x: Ranked, y: Ranked, size: int) -> Influenced:
    """The share of the best `size` by x that is also among the best `size` by y."""
    orders, n = (x.best_first, y.best_first), len(x.levels)
    inside = np.zeros((2, n))
    inside[0, orders[0][:size]] = inside[1, orders[1][:size]] = 1
    influence = inside[0] * inside[1]
    share = influence.sum() / size
    reach = max(min(size, n - size) // 3, 1)
    for side, order in enumerate(orders):
        influence -= inside[1 - side, order[size - reach : size + reach]].mean() * inside[side]
    return Influenced(share, (influence - influence.sum() / n) / size)


class PairAverage:
    """The mean of a statistic over pairs of replicates, and its interval."""

    def __init__(self, configs: int) -> None:
        self.count = 0
        self._total = 0.0
        self._sizes = 0
        self._influence = np.zeros(configs)

    @property
    def size(self) -> float:
        """The mean number of configurations in a pair's statistic."""
        return self._sizes / max(self.count, 1)

    def add(self, statistic: Influenced | None, rows: NDArray, size: int | None = None) -> None:
        if statistic is not None:
            self.count += 1
            self._total += statistic.value
            self._sizes += size or len(rows)
            self._influence[rows] += statistic.influence

    def add_top(self, statistic: Influenced | None, best: NDArray, eligible: NDArray) -> None:
        """Adds a statistic over the rows `best`, which were chosen from `eligible`, best first."""
        if statistic is not None:
            # A configuration that enters the top also pushes one at its edge out.
            edge = statistic.influence[-max(len(best) // 4, 2) :].mean()
            self.add(Influenced(statistic.value, statistic.influence - edge), best)
            self._influence[eligible] += edge * len(best) / len(eligible)

    def correlation(self) -> Estimate | None:
        """A t interval on Fisher's z scale."""
        if not self.count:
            return None
        value, error = self._mean_and_error()
        if abs(value) > 1 - 1e-12:
            # Perfect agreement shows no spread. It does show size/2 independent concordant pairs.
            end = 2 * TAIL ** (2 / self.size) - 1
            return Estimate(1, end, 1).scaled(np.sign(value))
        margin = t_quantile(self.size - 2) * error / (1 - value**2)
        return Estimate(value, *np.tanh(np.arctanh(value) + np.array([-margin, margin])))

    def share(self) -> Estimate | None:
        if not self.count:
            return None
        value, error = self._mean_and_error()
        spread = value * (1 - value)
        return share_interval(value, spread / error**2 if min(spread, error) > 1e-12 else self.size)

    def _mean_and_error(self) -> tuple[float, float]:
        # As with residuals, influences measured on the sample itself fall short in a small one.
        variance = self._influence @ self._influence * self.size / (self.size - 2)
        return self._total / self.count, float(np.sqrt(variance)) / self.count


def _numbered(ascending: NDArray) -> NDArray:
    """0, 1, 2, … for sorted values, with one number for those that are equal."""
    numbers = np.zeros(len(ascending), np.intp)
    np.cumsum(ascending[1:] != ascending[:-1], out=numbers[1:])
    return numbers


def _stable_order(levels: NDArray) -> NDArray:
    """What a stable `argsort` gives, several times as fast."""
    return np.sort(levels.astype(np.int64) << 32 | np.arange(len(levels))) & 0xFFFFFFFF


def _inversions(permutation: NDArray) -> NDArray:
    """How many inversions each value takes part in.

    They follow from the number of smaller values that stand before it. Places and values are both
    cut into blocks. A table counts the pairs that share neither block, and the rest are compared.
    """
    count = len(permutation)
    if count > _MOST_AT_ONCE:
        return _inversions_by_halves(permutation)
    width = int(1.5 * np.cbrt(count)) + 1  # balances the table against the comparisons
    blocks = -(-count // width)
    indices = np.arange(blocks * width)
    places = indices.copy()
    places[permutation] = indices[:count]
    place_block = places // width
    value_block = indices // width

    table = np.bincount((value_block + 1) * (blocks + 1) + place_block + 1, None, (blocks + 1) ** 2)
    table = table.reshape(blocks + 1, -1).cumsum(axis=1, dtype=np.int32)
    smaller_before = table.cumsum(axis=0, out=table).ravel()[
        value_block * (blocks + 1) + place_block
    ]

    # A column for each block of values, which holds their places' blocks, and one for each block
    # of places, which holds their values.
    columns = np.concatenate([place_block, permutation, indices[count:]], dtype=np.int32)
    columns = np.ascontiguousarray(columns.reshape(-1, width).T)
    smaller = np.zeros(columns.shape, np.uint8)
    for row in range(width - 1):
        smaller[row + 1 :] += (columns[row] < columns[row + 1 :]).view(np.uint8)
    by_value, by_place = smaller.T.reshape(2, -1)
    return (indices + places - 2 * (smaller_before + by_value + by_place[places]))[:count]


def _inversions_by_halves(permutation: NDArray) -> NDArray:
    half = len(permutation) // 2
    order = np.concatenate(
        [np.flatnonzero(permutation < half), np.flatnonzero(permutation >= half)]
    )
    values = permutation[order]
    counts = np.concatenate([_inversions(values[:half]), _inversions(values[half:] - half)])
    # In a stable partition, a value moves one place for each inversion that it undoes.
    counts[values] += np.abs(order - np.arange(len(order)))
    return counts
