"""By how much the best of several results overstates itself."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.estimate import Estimate, from_draws, t_interval
from nasnoise_bench.analysis.inputs.arguments import generator
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.analysis.noise.decomposition import COMMON, OWN, REST, decompose
from nasnoise_bench.analysis.planning.trainings import best_configs
from nasnoise_bench.arguments import whole_number
from nasnoise_bench.errors import InputError

MAX_CANDIDATES = 1_000_000
_JACKKNIFE_GROUPS = 20


@dataclass(frozen=True)
class WinnersCurse:
    """What `winners_curse` finds.

    Attributes:
        k: The number of candidates.
        varies: What differs between the k runs of one configuration.
        best_of_runs: The best of k runs of one configuration, less its mean.
        best_of_configs: The best of k configurations in one run, less its mean; None with too few.
        notes: What was left out or assumed.
    """

    k: int
    varies: str
    best_of_runs: Estimate
    best_of_configs: Estimate | None
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The finding, in words."""
        text = f"The best of {self.k:,} runs overstates itself by "
        text += self.best_of_runs.in_words(".3g")
        if self.best_of_configs:
            text += f", and the best of {self.k:,} configurations by "
            text += self.best_of_configs.in_words(".3g")
        return f"{text}."


def winners_curse(
    frame: pd.DataFrame, k: int = 5, *, top: float = 1.0, minimize: bool = False, seed: int = 0
) -> WinnersCurse:
    """The optimism of the best of k runs (for normal noise), and of k random configurations.

    The figure for configurations assumes no distribution: each replicate's winner is scored on
    the other replicates.

    Args:
        frame: One row a run, as for `tidy`.
        k: The number of candidates.
        top: The fraction of the best configurations to measure on.
        minimize: Whether lower scores are better.
        seed: Fixes the random draws.

    Returns:
        By how much each kind of winner overstates itself.
    """
    if not 2 <= (k := whole_number(k, "k")) <= MAX_CANDIDATES:
        raise InputError(f"The best of {k} is no choice. Give 2 to {MAX_CANDIDATES:,} candidates.")
    runs = code_runs(best_configs(frame, top, minimize))
    runs.require_variation()
    rng = generator(seed)
    parts = decompose(runs, rng)
    noise, varies = parts.total(COMMON, OWN), " and ".join(parts.varies)
    if (parts.rival_scope, "split") in parts.draws:
        varies = "seed"
        # Without seeds, all that configurations have in common is the split.
        common = "split" if (COMMON, "split") in parts.draws else REST
        noise = noise - parts.draws.get((OWN, "split"), 0) - parts.draws[COMMON, common]
    grid = -runs.grid() if minimize else runs.grid()
    of_configs, notes = _best_of_configs(grid, k, rng), [*runs.notes, *parts.notes]
    if of_configs is None:
        notes.append(f"The best of {k:,} configurations needs {_fewest(k):,} with repeats.")
    of_runs = from_draws(noise).root().scaled(expected_maximum(k))
    return WinnersCurse(k, varies, of_runs, of_configs, tuple(notes))


def expected_maximum(k: int) -> float:
    """The expected maximum of k standard normal values."""
    z, step = np.linspace(-9, 9, 3601, retstep=True)
    density = k * np.exp((k - 1) * special.log_ndtr(z) - z**2 / 2) / np.sqrt(2 * np.pi)
    return float(z @ density * step)


def _fewest(k: int) -> int:
    return max(2 * k, 10)


def _best_of_configs(grid: NDArray, k: int, rng: np.random.Generator) -> Estimate | None:
    """The winner's optimism, averaged exactly over all sets of k, with a jackknife interval."""
    grid = grid[np.sum(~np.isnan(grid), axis=1) > 1]
    if len(grid) < _fewest(k):
        return None
    grid = levelled(grid)
    counts = np.sum(~np.isnan(grid), axis=1, keepdims=True)
    noise = (grid - np.nanmean(grid, axis=1, keepdims=True)) * counts / (counts - 1)
    groups = min(_JACKKNIFE_GROUPS, len(grid))
    group = rng.permutation(len(grid)) % groups
    totals, used = np.zeros(groups + 1), 0
    for scores, noises in zip(grid.T, noise.T, strict=True):
        order = np.argsort(scores, kind="stable")[: np.sum(~np.isnan(scores))]
        if len(order) >= _fewest(k):
            ranked, member = noises[order], group[order]
            totals += [_winners_noise(ranked[member != out], k) for out in range(groups + 1)]
            used += 1
    if not used:
        return None
    *without, value = totals / used
    return t_interval(value, np.std(without) * np.sqrt(groups - 1), groups - 1)


def _winners_noise(ranked: NDArray, k: int) -> float:
    """The i-th worst of n wins a random set of k with chance C(i − 1, k − 1) / C(n, k)."""
    places = np.arange(len(ranked), k, -1)
    chances = np.cumprod(np.append(k / len(ranked), (places - k) / (places - 1)))
    return chances @ ranked[::-1][: len(chances)] - ranked.mean()
