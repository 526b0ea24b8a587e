"""What is left of the scores once each architecture's mean is predicted, and its structure.

Arrays have an entry for each row, unless their name says otherwise.
"""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, special, stats

from nasnoise_bench import _search
from nasnoise_bench.replicates import STANDARD_REPLICATES
from nasnoise_bench.surrogate.observations import Observations

NORMAL_SCORES = np.linspace(-4, 4, 81)
_MOST_STRATA, _LEAST_IN_A_STRATUM = 8, 150
_MOST_SHARED = 0.95

# Each estimate starts from a default, which counts for this much evidence.
_SENSITIVITY_PRIOR = 4  # 1 ± 0.5
_SCALE_PRIOR_ROWS = 30
_LASTING_PRIOR_ARCHS = 20
_KIN_PRIOR_PAIRS = 100


def stratify(arch_means: NDArray) -> tuple[NDArray, NDArray[np.intp]]:
    """The lowest predicted mean of each stratum, and each architecture's stratum."""
    count = np.clip(len(arch_means) // _LEAST_IN_A_STRATUM, 1, _MOST_STRATA)
    lowest = np.unique(np.quantile(arch_means, np.arange(count) / count, method="lower"))
    return lowest, np.searchsorted(lowest, arch_means, side="right") - 1


def replicate_shifts(
    rows: Observations, residuals: NDArray, sensitivity: NDArray, spread: NDArray
) -> NDArray:
    """By how much each replicate raises all scores, shrunk as far as it is uncertain.

    The standard replicates average 0, and those without rows get 0.
    """
    size = len(rows.replicates)
    precision = np.bincount(rows.replicate, (sensitivity / spread) ** 2, size)
    total = np.bincount(rows.replicate, sensitivity * residuals / spread**2, size)
    seen = precision > 0
    raw, error = total[seen] / precision[seen], 1 / precision[seen]
    raw -= np.average(raw, weights=precision[seen])
    between = max(np.average(raw**2 - error, weights=precision[seen]), 0)
    shifts = np.zeros(size)
    shifts[seen] = raw * between / (between + error)
    if (standard := seen[:STANDARD_REPLICATES]).any():
        shifts[seen] -= shifts[:STANDARD_REPLICATES][standard].mean()
    return shifts


def sensitivities(residuals: NDArray, shift: NDArray, spread: NDArray, stratum: NDArray) -> NDArray:
    """How strongly each stratum follows the shifts."""
    followed = np.bincount(stratum, residuals * shift / spread**2)
    offered = np.bincount(stratum, (shift / spread) ** 2)
    return (followed + _SENSITIVITY_PRIOR) / (offered + _SENSITIVITY_PRIOR)


def replicate_scales(rows: Observations, deviations: NDArray) -> NDArray:
    """By how much each replicate widens the noise."""
    sizes = np.abs(deviations) / (np.abs(deviations).mean() or 1)
    totals = np.bincount(rows.replicate, sizes, len(rows.replicates))
    counts = np.bincount(rows.replicate, minlength=len(rows.replicates))
    return (totals + _SCALE_PRIOR_ROWS) / (counts + _SCALE_PRIOR_ROWS)


def shapes(deviations: NDArray, weights: NDArray, stratum: NDArray) -> tuple[NDArray, NDArray]:
    """Each stratum's deviations at NORMAL_SCORES, and each row's luck as a normal score."""
    curves, luck = [], np.empty(len(deviations))
    for number in range(stratum.max() + 1):
        ours = stratum == number
        values, levels = deviations[ours], special.ndtr(NORMAL_SCORES)
        curves.append(np.quantile(values, levels, weights=weights[ours], method="inverted_cdf"))
        luck[ours] = special.ndtri(stats.rankdata(values) / (len(values) + 1))
    return np.array(curves), luck


def lasting_shares(rows: Observations, luck: NDArray, arch_stratum: NDArray) -> NDArray:
    """The correlation of an architecture's luck between replicates, in each stratum.

    That much of it is the mean model's error and not noise. It is 0 where no architecture was
    trained twice.
    """
    keys = np.array(rows.replicates)[rows.replicate]
    split, seed = _groups(keys[:, 0], keys[:, 1]), keys[:, 2]

    def within(*shared: NDArray) -> NDArray:
        group = _groups(rows.arch, *shared)
        others = np.bincount(group, luck)[group] - luck, np.bincount(group)[group] - 1
        return np.array([np.bincount(rows.arch, v) for v in (luck * others[0], others[1])])

    # Two standard replicates share neither split nor seed, so only such pairs count.
    products, pairs = within() - within(split) - within(seed) + within(split, seed)
    weights = np.minimum(np.sqrt(pairs), 4)
    weighted = weights * products / np.maximum(pairs, 1)
    pooled = weighted.sum() / (weights.sum() or 1)
    shares = (np.bincount(arch_stratum, weighted) + _LASTING_PRIOR_ARCHS * pooled) / (
        np.bincount(arch_stratum, weights) + _LASTING_PRIOR_ARCHS
    )
    return shares.clip(0, _MOST_SHARED)


def kin_shares(rows: Observations, luck: NDArray, lasting: float) -> NDArray:
    """Regress the product of two networks' luck on one replicate on the kinds of kin they are."""
    groups = [_groups(rows.replicate, kind[rows.arch]) for kind in _search.kin(rows.archs).T]
    groups.append(rows.replicate)
    products = np.array([np.square(np.bincount(g, luck)).sum() - luck @ luck for g in groups])
    pairs = 2.0 * _KIN_PRIOR_PAIRS * np.eye(len(groups))
    for a, b in combinations_with_replacement(range(len(groups)), 2):
        sizes = np.bincount(_groups(groups[a], groups[b]))
        pairs[b, a] = pairs[a, b] = pairs[a, b] + sizes @ (sizes - 1)
    # The last column is an intercept of either sign: the shifts took some shared luck with them.
    along = pairs[:-1, -1] / pairs[-1, -1]
    products = products[:-1] - along * products[-1]
    root = np.linalg.cholesky(pairs[:-1, :-1] - np.outer(along, pairs[-1, :-1]))
    shares = optimize.nnls(root.T, np.linalg.solve(root, products))[0] / (1 - lasting)
    return shares * _MOST_SHARED / max(shares.sum(), _MOST_SHARED)


def _groups(*keys: NDArray) -> NDArray[np.intp]:
    """A number for each combination of keys."""
    return pd.DataFrame(dict(enumerate(keys))).groupby(list(range(len(keys)))).ngroup().to_numpy()
