"""Intervals for how often, and by how much, one side beats another, given independent units."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from nasnoise_bench.analysis.additive import group_means
from nasnoise_bench.analysis.estimate import (
    NORMAL_QUANTILE,
    TAIL,
    Estimate,
    share_interval,
    t_interval,
    t_quantile,
)

# With fewer units than this, all of them favour one side by chance over 5% of the time, if the
# runs in a unit move together. The interval then comes from a normal model of the leads.
_UNITS_FOR_SIGNS = 6


def wins(differences: NDArray) -> NDArray:
    return (np.sign(differences) + 1) / 2


def placements(scores: NDArray, others: NDArray) -> NDArray:
    """The share of the others that each score beats, with ties counting half."""
    others = np.sort(others)
    beaten = np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")
    return beaten / (2 * len(others))


def unit_mean(values: NDArray, units: NDArray, seeds: NDArray | None = None) -> Estimate:
    """A t interval on the means of two or more units. Seeds that recur in them add variance."""
    means = group_means(values, units)
    variance, freedom = _mean_variance(means), len(means) - 1.0
    if seeds is not None:
        deviations = values - means[units]
        by_seed = group_means(deviations, seeds)
        left = max(len(values) - len(means) - len(by_seed) + 1, 1)
        scatter = np.sum((deviations - by_seed[seeds]) ** 2) / left / len(values)
        if (shared := _mean_variance(by_seed)) > scatter:
            spread = variance**2 / freedom + shared**2 / (len(by_seed) - 1) + scatter**2 / left
            variance += shared - scatter
            freedom = max(variance**2 / spread, 1)
    return t_interval(means.mean(), np.sqrt(variance), freedom)


def paired_win_rate(
    outcomes: NDArray, leads: NDArray, units: NDArray, seeds: NDArray | None = None
) -> Estimate:
    """`outcomes` lie between 0 and 1, and `leads` are the differences in score behind them."""
    count, trials = units.max() + 1, len(outcomes)
    if count == trials and seeds is None:
        return _exact_share(outcomes.sum(), trials)
    found = unit_mean(outcomes, units, seeds)
    ends, unanimous = [found.low, found.high], found.high - found.low < 1e-9
    if count < _UNITS_FOR_SIGNS:
        lead = unit_mean(leads, units, seeds)
        if lead.high - lead.low > 1e-9 * np.abs(leads).max():
            ends = list(special.ndtr(np.array([lead.low, lead.high]) / leads.std(ddof=1)))
            unanimous = False
    # Units can agree by chance, so the interval is never narrower than for independent pairs.
    # Where they agree exactly, as in a clean sweep, that bound is widened to a t interval.
    floor = share_interval(found.value, trials * (_shrinkage(count - 1) if unanimous else 1))
    return Estimate(found.value, min(*ends, floor.low), max(*ends, floor.high)).clipped(0, 1)


def unpaired_win_rate(a: NDArray, b: NDArray, a_units: NDArray, b_units: NDArray) -> Estimate:
    """The Mann-Whitney share, with Brunner and Munzel's variance in Wilson's interval."""
    sides = group_means(placements(a, b), a_units), group_means(placements(b, a), b_units)
    share, variance = placements(a, b).mean(), sum(map(_mean_variance, sides))
    n, m = map(len, sides)
    if variance < 1e-18:
        return share_interval(share, min(n, m))
    # A few runs can give a small variance by chance, so the effective number of trials is capped
    # at what two equally good sides would give.
    return share_interval(share, min(share * (1 - share) / variance, 3 * n * m / (n + m + 1)))


def unpaired_gap(a: NDArray, b: NDArray) -> Estimate:
    """Welch's interval for the difference of two means."""
    variance, freedom = _welch(a, b)
    return t_interval(a.mean() - b.mean(), np.sqrt(variance), freedom)


def _welch(a: NDArray, b: NDArray) -> tuple[float, float]:
    variance = _mean_variance(a) + _mean_variance(b)
    spread = sum(_mean_variance(side) ** 2 / (len(side) - 1) for side in (a, b))
    return variance, variance**2 / spread if spread else 1


def _mean_variance(values: NDArray) -> float:
    return values.var(ddof=1) / len(values)


def _shrinkage(freedom: float) -> float:
    """The factor on the number of trials that turns a normal interval into a t interval."""
    return (NORMAL_QUANTILE / t_quantile(freedom)) ** 2


def _exact_share(won: float, trials: int) -> Estimate:
    """Clopper and Pearson's interval, which never calls a fair coin unfair over 5% of the time."""
    low = special.betaincinv(won, trials - won + 1, TAIL) if won > 0 else 0
    high = special.betaincinv(won + 1, trials - won, 1 - TAIL) if won < trials else 1
    return Estimate(won / trials, low, high)
