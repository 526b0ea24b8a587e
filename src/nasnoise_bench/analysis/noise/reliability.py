"""How much of an evaluation's variance is signal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.estimate import Estimate, from_draws, ratio, true_variances
from nasnoise_bench.analysis.inputs.arguments import generator
from nasnoise_bench.analysis.inputs.runs import Runs, code_runs, cross_validations, dense
from nasnoise_bench.analysis.noise.decomposition import OWN, SIGNAL, decompose, left_over

_PROJECTED = "Without two whole partitions, cv and 3cv are projected as if folds were independent."


@dataclass(frozen=True)
class SetupReliability:
    """One row of a `Reliability`.

    Attributes:
        setup: The setup's name, or a number of runs.
        trainings: What one evaluation costs.
        reliability: The share of its variance that is signal.
        noise_sd: The standard deviation of its noise.
    """

    setup: str
    trainings: int
    reliability: Estimate
    noise_sd: Estimate


@dataclass(frozen=True)
class Reliability:
    """What `setup_reliability` finds. `reliability["cv"]` gives one setup.

    Attributes:
        configs: The configurations that were used.
        signal_sd: The standard deviation of their true scores.
        setups: The figures of each setup, the cheapest first.
        notes: What was left out or assumed.
    """

    configs: int
    signal_sd: Estimate
    setups: tuple[SetupReliability, ...]
    notes: tuple[str, ...]

    def __getitem__(self, setup: str) -> SetupReliability:
        return {entry.setup: entry for entry in self.setups}[setup]

    @property
    def summary(self) -> str:
        """The finding, in words."""
        shares = (f"{s.reliability.in_words('.1%')} with {s.setup}" for s in self.setups)
        text = f"Of the differences between configurations, signal makes {', '.join(shares)}."
        return text + " The last two are projected, not measured." * (_PROJECTED in self.notes)


@dataclass(frozen=True)
class FoldNoise:
    """Draws of the variances in repeated cross-validation."""

    configs: int
    folds: int
    signal: NDArray
    one_fold: NDArray
    whole: NDArray  # the noise of a cross-validation's mean


def setup_reliability(frame: pd.DataFrame, *, seed: int = 0) -> Reliability:
    """Signal over signal plus noise, for 1fold, cv and 3cv; without partitions, for means of runs.

    What a replicate adds to all configurations alike changes no ranking, and is not counted.

    Args:
        frame: One row a run, as for `tidy`.
        seed: Fixes the random draws.

    Returns:
        The reliability and the noise of each setup.
    """
    runs = code_runs(frame)
    runs.require_variation()
    runs.require_several_configs()
    rng = generator(seed)
    notes = list(runs.notes)
    if measured := fold_noise(runs, rng):
        configs, signal, folds = measured.configs, measured.signal, measured.folds
        noises = {
            "1fold": (1, measured.one_fold),
            "cv": (folds, measured.whole),
            "3cv": (3 * folds, measured.whole / 3),
        }
    else:
        parts = decompose(runs, rng)
        configs, signal = parts.configs, parts.total(SIGNAL[0])
        sizes = {"1 run": 1, "3 runs": 3, "5 runs": 5, "10 runs": 10}
        if (folds := runs.folds) > 1:
            sizes = {"1fold": 1, "cv": folds, "3cv": 3 * folds}
            notes.append(_PROJECTED)
        noises = {name: (size, parts.total(OWN) / size) for name, size in sizes.items()}
        notes += parts.notes
    setups = (
        SetupReliability(
            name, size, from_draws(ratio(signal, signal + noise)), from_draws(noise).root()
        )
        for name, (size, noise) in noises.items()
    )
    return Reliability(configs, from_draws(signal).root(), tuple(setups), tuple(notes))


def fold_noise(runs: Runs, rng: np.random.Generator) -> FoldNoise | None:
    """Measures the noise on whole partitions, so folds may correlate; None if too few are whole."""
    scores = cross_validations(runs)
    whole = ~np.isnan(scores[:, :, 0])
    # A handful of configurations must not speak for all that have repeats.
    enough = max(2, 0.1 * np.sum(np.bincount(runs.config) > 1))
    if np.sum(whole.sum(axis=0) > 1) < 2 or np.sum(whole.sum(axis=1) > 1) < enough:
        return None
    config, partition = np.nonzero(whole)
    scores, folds = scores[whole], scores.shape[2]
    means = pd.DataFrame({"config": config, "seed": partition, "score": scores.mean(axis=1)})
    parts = decompose(code_runs(means), rng)
    rows, fold = np.divmod(np.arange(scores.size), folds)
    within = left_over(scores.ravel(), dense(config)[rows], rows, dense(partition[rows], fold))
    scatter = true_variances(within.mean, within.effective_freedom, rng) * (folds - 1) / folds
    noise = parts.total(OWN)
    return FoldNoise(parts.configs, folds, parts.total(SIGNAL[0]), noise + scatter, noise)
