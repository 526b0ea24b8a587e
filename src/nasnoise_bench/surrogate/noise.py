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
_FAMILY_PRIOR_PAIRS = 100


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


def standard_shifts(rows: Observations, shifts: NDArray, seed: int) -> NDArray:
    """A standard replicate without rows gets a random shift, with the spread of the known ones."""
    seen = np.bincount(rows.replicate, minlength=len(shifts)) > 0
    standard, unseen = shifts[:STANDARD_REPLICATES].copy(), ~seen[:STANDARD_REPLICATES]
    if unseen.any() and seen.sum() > 1:
        drawn = np.random.default_rng(seed).normal(0, shifts[seen].std(ddof=1), unseen.sum())
        standard[unseen] = drawn - drawn.mean()
    return standard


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
    """Each stratum's deviations at NORMAL_SCORES, and each row's noise as a normal score."""
    curves, normals = [], np.empty(len(deviations))
    for number in range(stratum.max() + 1):
        ours = stratum == number
        values, levels = deviations[ours], special.ndtr(NORMAL_SCORES)
        curves.append(np.quantile(values, levels, weights=weights[ours], method="inverted_cdf"))
        normals[ours] = special.ndtri(stats.rankdata(values) / (len(values) + 1))
    return np.array(curves), normals


def lasting_shares(rows: Observations, normals: NDArray, arch_stratum: NDArray) -> NDArray:
    """The correlation of an architecture's noise between replicates, in each stratum.

    This share of a residual is the mean model's error, and not noise. It is 0 if no architecture
    was trained twice.
    """
    products, pairs = unrelated_pairs(rows, normals)
    weights = np.minimum(np.sqrt(pairs), 4)
    weighted = weights * products / np.maximum(pairs, 1)
    pooled = weighted.sum() / (weights.sum() or 1)
    shares = (np.bincount(arch_stratum, weighted) + _LASTING_PRIOR_ARCHS * pooled) / (
        np.bincount(arch_stratum, weights) + _LASTING_PRIOR_ARCHS
    )
    return shares.clip(0, _MOST_SHARED)


def unrelated_pairs(rows: Observations, normals: NDArray) -> NDArray:
    """For each architecture, take the ordered pairs of its rows that share neither split nor seed.
    Returns the sum of the pairs' products, and their number."""
    keys = np.array(rows.replicates)[rows.replicate]
    split, seed = _groups(keys[:, 0], keys[:, 1]), keys[:, 2]

    def within(*shared: NDArray) -> NDArray:
        group = _groups(rows.arch, *shared)
        others = np.bincount(group, normals)[group] - normals, np.bincount(group)[group] - 1
        return np.array([np.bincount(rows.arch, v) for v in (normals * others[0], others[1])])

    return within() - within(split) - within(seed) + within(split, seed)


def family_shares(rows: Observations, normals: NDArray, lasting: float) -> tuple[NDArray, NDArray]:
    """The shares of lasting noise, and of the rest, that similar networks have in common.

    The product of two networks' noise is regressed on the ways in which they are alike. With other
    seeds they share only what lasts; on one replicate they share both.
    """
    families = _search.families(rows.archs, rows.space.name_parts())
    kinds = [_groups(kind)[rows.arch] for kind in families.T]
    kinds.append(np.zeros_like(rows.arch))  # an intercept
    seed = np.array(rows.replicates)[rows.replicate, 2]

    def equations(shared: NDArray) -> NDArray:
        """The normal equations, over the pairs of rows that have the same value in `shared`."""
        sums = np.empty((len(kinds), len(kinds) + 1))
        for a, b in combinations_with_replacement(range(len(kinds)), 2):
            group = _groups(shared, kinds[a], kinds[b])
            sums[a, b] = sums[b, a] = np.square(np.bincount(group)).sum()
            if a == b:
                sums[a, -1] = np.square(np.bincount(group, normals)).sum()
        return sums

    alone = equations(_groups(rows.arch, seed))
    apart = equations(kinds[-1]) - equations(seed) - equations(rows.arch) + alone
    together = equations(rows.replicate) - equations(np.arange(len(normals)))
    kept = _solve(apart)
    kept *= min(_MOST_SHARED * lasting / (kept.sum() or 1), 1)
    together[:, -1] -= together[:, :-2] @ kept
    passing = _solve(together) / (1 - lasting)
    return kept / (lasting or 1), passing * _MOST_SHARED / max(passing.sum(), _MOST_SHARED)


def _solve(equations: NDArray) -> NDArray:
    """Solve for shares of at least 0. The intercept may be negative, because the fitted shifts
    and means have absorbed some of the shared noise."""
    pairs, intercept = equations[:-1], equations[-1]
    pairs = pairs - np.outer(pairs[:, -2], intercept / max(intercept[-2], 1))
    root = np.linalg.cholesky(pairs[:, :-2] + 2 * _FAMILY_PRIOR_PAIRS * np.eye(len(pairs)))
    return optimize.nnls(root.T, np.linalg.solve(root, pairs[:, -1]))[0]


def _groups(*keys: NDArray) -> NDArray[np.intp]:
    """A number for each combination of keys."""
    group = np.zeros(len(keys[0]), np.intp)
    for key in keys:
        group = pd.factorize(group * len(group) + pd.factorize(key)[0])[0]
    return group
