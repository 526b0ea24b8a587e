"""Fitting a surrogate: score = mean + sensitivity × shift + spread × scale × deviation."""

from collections.abc import Callable

import numpy as np

from nasnoise_bench.arguments import check_seed
from nasnoise_bench.replicates import FOLDS, STANDARD_REPLICATES
from nasnoise_bench.surrogate import noise, regressions
from nasnoise_bench.surrogate.model import FAMILY_SHARES, Surrogate
from nasnoise_bench.surrogate.observations import Observations
from nasnoise_bench.surrogate.reach import Reach

Progress = Callable[[int, int], None]

SEED_BITS = 32  # scikit-learn takes no larger seed.
LEAST_REPEATED = 20
_PILOT_ROUNDS = 2
# The weights assume that this share of a residual does not average out over trainings.
_LASTING_GUESS = 0.3


def fit(rows: Observations, seed: int = 0, progress: Progress = lambda *_: None) -> Surrogate:
    """Means, spreads and shifts each need the others, so quick rounds precede the real fit.

    The noise is measured against predictions that had not seen the architecture. So it includes
    the model's own error, as the noise of a new architecture does.
    """
    seed = check_seed(seed, SEED_BITS)
    features, arch, replicate = rows.features, rows.arch, rows.replicate
    worth = rows.counts / (1 + _LASTING_GUESS * (rows.counts - 1))  # in single trainings
    spread, sensitivity = np.ones(len(worth)), np.ones(len(arch))
    shifts = np.zeros(len(rows.replicates))
    for pilots_left in range(_PILOT_ROUNDS, -1, -1):
        progress(_PILOT_ROUNDS - pilots_left, _PILOT_ROUNDS + 1)
        observed = rows.by_arch(rows.dice - sensitivity * shifts[replicate])
        weights = worth / np.maximum(spread, np.quantile(spread, 0.1)) ** 2
        mean_arrays, means = regressions.fit_mean(
            features, observed, weights, seed, pilots_left > 0
        )
        residuals = rows.dice - means[arch]
        if pilots_left == _PILOT_ROUNDS:
            spread *= max(residuals.std(), regressions.LEAST_SPREAD)
        shifts = noise.replicate_shifts(rows, residuals, sensitivity, spread[arch])
        lowest_means, strata = noise.stratify(means)
        by_stratum = noise.sensitivities(residuals, shifts[replicate], spread[arch], strata[arch])
        sensitivity = by_stratum[strata[arch]]
        residuals -= sensitivity * shifts[replicate]
        sizes = rows.by_arch(np.abs(residuals))
        spread_arrays, spread = regressions.fit_spread(features, means, sizes, worth, seed)

    progress(_PILOT_ROUNDS + 1, _PILOT_ROUNDS + 1)
    scales = noise.replicate_scales(rows, residuals / spread[arch])
    deviations = residuals / (spread[arch] * scales[replicate])
    curves, normals = noise.shapes(deviations, (worth / rows.counts)[arch], strata[arch])
    lasting = noise.lasting_shares(rows, normals, strata)
    family_shares = noise.family_shares(rows, normals, lasting[strata[arch]].mean())
    seconds_arrays = regressions.fit_seconds(features, rows.by_arch(rows.seconds))
    named = {"mean": mean_arrays, "spread": spread_arrays, "seconds": seconds_arrays}
    arrays = {f"{name}_{part}": named[name][part] for name in named for part in named[name]} | {
        "lowest_means": lowest_means,
        "sensitivities": by_stratum,
        "lasting": lasting,
        "deviations": curves,
        "shifts": noise.standard_shifts(rows, shifts, seed),
        "scales": scales[:STANDARD_REPLICATES],
        FAMILY_SHARES["lasting"]: family_shares[0],
        FAMILY_SHARES["passing"]: family_shares[1],
    }
    reach = Reach.of(rows.space, rows.archs)
    return Surrogate(arrays, rows.rows_hash, len(rows.archs), len(arch), reach)


def why_too_few(rows: Observations) -> str | None:
    """Why a surrogate of these rows would simulate the wrong noise, if it would."""
    if (repeated := np.count_nonzero(noise.unrelated_pairs(rows, rows.dice)[1])) < LEAST_REPEATED:
        return (
            f"{repeated} configurations have two trainings that differ in both split and seed, and "
            f"it takes {LEAST_REPEATED} to tell noise from a surrogate's own error."
        )
    if (splits := len({rows.replicates[n][:2] for n in np.unique(rows.replicate)})) < FOLDS:
        return f"The rows are of {splits} splits, and it takes {FOLDS} to learn how splits differ."
    return None
