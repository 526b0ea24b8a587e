"""The main effects of variables, with the errors that replicates and sampling give them.

Each figure is, to first order, a weighted sum of the configurations' mean scores. Its error has
three parts: each configuration's own noise, the noise that a replicate gives all configurations
with some value, and the interactions that a sample of the grid does not average out.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.estimate import Estimate, t_interval, t_quantile
from nasnoise_bench.analysis.inputs.runs import Runs
from nasnoise_bench.analysis.variables.design import Design
from nasnoise_bench.analysis.win_rate import unpaired_gap
from nasnoise_bench.errors import InputError

_FEWEST_REPEATED = 0.1  # of the configurations
_FEWEST_SPARE = 5  # configurations beyond the number of effects, in a sample of the grid


@dataclass(frozen=True)
class ConfigMeans:
    """Each configuration's mean over its repeats, which are partitions or else replicates."""

    score: NDArray
    noise: NDArray  # the variance of that mean
    repeats: NDArray
    pulls: NDArray | None  # (configurations, repeats): parts of the error; None if unshared

    @property
    def noise_is_known(self) -> bool:
        return bool(self.repeats.max() > 1)


def config_means(runs: Runs) -> ConfigMeans:
    """If the repeats cannot show the noise, one run stands for each configuration, with noise 0."""
    grid = by_replicate = levelled(runs.grid())
    by_partition = pd.DataFrame(grid.T).groupby(runs.partition).mean().to_numpy().T
    shared = runs.seeded or runs.split.max() > 0
    if 2 * np.sum(_counts(by_partition) > 1) >= np.sum(_counts(grid) > 1):
        grid = by_partition
    repeats, score = _counts(grid), np.nanmean(grid, axis=1)
    if not _speak_for_all(score, repeated := repeats > 1):
        runs_of_replicate = ~np.isnan(by_replicate) * np.bincount(runs.replicate)
        score = by_replicate[np.arange(len(score)), runs_of_replicate.argmax(axis=1)]
        return ConfigMeans(score, np.zeros(len(score)), np.ones(len(score), int), None)
    # What a repeat does to all configurations alike is no noise between them.
    left = pd.DataFrame(grid - score[:, None]).loc[repeated]
    pulls = np.zeros_like(grid)
    pulls[repeated] = (left - left.mean()).fillna(0)
    spare = np.maximum(repeats * (repeats - 1), 1) * (1 - 1 / repeated.sum())
    pulls /= np.sqrt(spare)[:, None]
    noise = (pulls**2).sum(axis=1)
    noise[~repeated] = (noise * repeats)[repeated].mean()
    return ConfigMeans(score, noise, repeats, pulls if shared else None)


def _counts(grid: NDArray) -> NDArray:
    return np.sum(~np.isnan(grid), axis=1)


def _speak_for_all(score: NDArray, repeated: NDArray) -> bool:
    """Whether the configurations with repeats are enough, and score like the others."""
    if repeated.sum() < max(2, _FEWEST_REPEATED * len(score)):
        return False
    if np.sum(~repeated) <= max(1, _FEWEST_REPEATED * len(score)):
        return True
    gap = unpaired_gap(score[repeated], score[~repeated])
    return abs(gap.value) <= gap.high - gap.low


class _Error(NamedTuple):
    unbiased: float  # variance
    cautious: float  # that variance, but never less than independent noise gives
    freedom: float


class AdditiveFit:
    """Weighted least squares of the mean scores on all variables at once."""

    def __init__(self, design: Design, means: ConfigMeans) -> None:
        if not means.noise_is_known:  # Unknown noise is in the misfit, even on the whole grid.
            design = replace(design, unseen=1)
        self._design, self._means = design, means
        weights, sizes = design.weights, [len(factor.values) for factor in design.factors]
        starts = np.cumsum([0, *sizes])
        codes = [
            factor.codes + start for factor, start in zip(design.factors, starts, strict=False)
        ]
        rows = np.tile(np.arange(len(weights)), len(codes))
        matrix = sparse.csr_array((np.ones(len(rows)), (rows, np.concatenate(codes))))
        normal = (matrix.T @ sparse.diags_array(weights) @ matrix).toarray()
        inverse, rank = np.linalg.pinv(normal, 1e-10, hermitian=True), sum(sizes) - len(sizes) + 1
        leverage = weights * sum(inverse[a, b] for a in codes for b in codes)
        self._spare = 1 / np.sum(weights**2) - rank
        if leverage.sum() < rank - 0.5 or (design.unseen and self._spare < _FEWEST_SPARE):
            raise InputError(
                f"These {len(weights):,} configurations are too few, or too unevenly spread, for "
                f"the effects of {sum(sizes):,} values. Run more, drawn at random."
            )
        fitted = inverse @ (matrix.T @ (weights * means.score))
        self._left = means.score - matrix @ fitted
        self._misfit = self._left / np.sqrt(np.maximum(1 - leverage, 1e-9))
        # A value with one configuration fits it exactly, so the others' misfit stands in.
        alone = leverage > 1 - 1e-6
        self._misfit[alone] = np.sqrt(np.sum(self._misfit[~alone] ** 2) / max(np.sum(~alone), 1))

        self.mean, self.effects = 0.0, []
        self._squares, self._biases, self._slopes = [], [], []
        for start, size in zip(starts, sizes, strict=False):
            own = slice(start, start + size)
            self.mean += fitted[own].mean()
            effects, contrasts = (
                fitted[own] - fitted[own].mean(),
                inverse[own] - inverse[own].mean(0),
            )
            slopes = (weights * (matrix @ contrast) for contrast in contrasts)
            errors = [self._error(slope, slope * self._misfit) for slope in slopes]
            self.effects.append(
                [
                    t_interval(effect, np.sqrt(error.cautious), error.freedom)
                    for effect, error in zip(effects, errors, strict=True)
                ]
            )
            self._squares.append(np.mean(effects**2))
            self._biases.append(np.mean([error[:2] for error in errors], axis=0))
            self._slopes.append(2 * weights * (matrix @ (effects @ contrasts)) / size)

        self._rest = np.sum(weights * (self._left**2 - means.noise))
        self.signal = sum(self._squares) + self._rest
        inflation = means.repeats / np.maximum(means.repeats - 1, 1)
        signal_error = np.sqrt(2 * np.sum((weights * means.noise) ** 2 * inflation))
        if self.signal <= max(2 * signal_error, 1e-24 * self.mean**2):
            raise InputError(
                "The configurations differ by no more than their noise, so no variable shows an "
                "effect. Run each of them more often."
            )

    def share(self, *factors: int) -> Estimate:
        """The main effects of these factors, as a share of the variance of the true scores."""
        weights, means = self._design.weights, self._means
        raw = sum(self._squares[factor] for factor in factors) / self.signal
        share = raw - sum(self._biases[factor][0] for factor in factors) / self.signal
        slope = sum(self._slopes[factor] for factor in factors) - raw * sum(self._slopes)
        sampled = slope * self._misfit - raw * weights * (self._left**2 - means.noise - self._rest)
        error = self._error(slope - 2 * raw * weights * self._left, sampled)
        # Noise alone gives a squared effect a chi-squared spread, which does not vanish at 0.
        floor = sum(
            2 * self._biases[factor][1] ** 2 / (len(self.effects[factor]) - 1) for factor in factors
        )
        return _share_interval(share, raw, error, floor / self.signal**2, self.signal)

    def gain(self, codes: NDArray, freedom: int) -> float:
        """How much more variance the fit would explain if each group had an effect of its own.

        `codes` gives each configuration's group, and `freedom` is the number of parameters that
        this would add. What as many parameters explain by chance is subtracted.
        """
        weights, unseen = self._design.weights, self._design.unseen
        totals = np.bincount(codes, weights)
        explained = np.sum(np.bincount(codes, weights * self._left) ** 2 / totals)
        variances = unseen * self._misfit**2 + (1 - unseen) * self._means.noise
        chance = np.mean(np.bincount(codes, weights**2 * variances) / totals)
        return float(explained - freedom * chance)

    def _error(self, slope: NDArray, sampled: NDArray) -> _Error:
        """The error of a figure that weights each configuration's mean by `slope`.

        `sampled` is how far each configuration moves the figure by being in the sample.
        """
        means, unseen = self._means, self._design.unseen
        own = slope**2 * means.noise
        independent, squares = own.sum(), sampled**2
        variance = unseen * squares.sum() + (1 - unseen) * independent
        cautious = max(variance, independent)
        # Few configurations may carry the sum, as where a value is rare.
        carriers = 3 * squares.sum() ** 2 / max(np.sum(squares**2), 1e-300)
        freedom = max(min(self._spare, carriers), 1) / unseen if unseen else np.inf
        if means.pulls is None:
            freedom = min(freedom, np.sum(means.repeats[own > 0] - 1) or np.inf)
            return _Error(variance, cautious, max(freedom, 1))
        clustered = np.sum(np.einsum("c,cr->r", slope, means.pulls) ** 2)
        shared = clustered - own[means.repeats > 1].sum()
        cautious += max(shared, 0)
        if clustered > 1e-9 * cautious:
            # Satterthwaite would square the weight, which trusts a variance from few repeats too
            # much when it happens to be low.
            freedom = min(freedom, (means.pulls.shape[1] - 1) * cautious / clustered)
        return _Error(variance + shared, cautious, max(freedom, 1))


def _share_interval(
    share: float, raw: float, error: _Error, floor: float, whole: float
) -> Estimate:
    """An interval like Wilson's, in which the variance of a share s grows with s(1 − s).

    `error` is the error of the share times `whole`, measured at the share `raw`. `floor` is the
    variance that is left at a share of 0.
    """
    square, value = t_quantile(error.freedom) ** 2, np.clip(share, 0, 1)
    measured_at = np.clip(raw, 1e-12, 0.95)
    pull = square * error.cautious / whole**2 / (measured_at * (1 - measured_at))
    centre = (value + pull / 2) / (1 + pull)
    margin = np.sqrt(max(centre**2 - (value**2 - square * floor) / (1 + pull), 0))
    return Estimate(value, min(centre - margin, value), max(centre + margin, value)).clipped(0, 1)
