"""How often a setup orders a pair of configurations as the independent evaluation does."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from nasnoise_bench.analysis.estimate import (
    Estimate,
    normal_draws,
    percentile_interval,
    true_variances,
)
from nasnoise_bench.analysis.inputs.runs import Runs, cross_validations
from nasnoise_bench.analysis.win_rate import wins
from nasnoise_bench.replicates import STANDARD_PARTITIONS


@dataclass(frozen=True)
class SetupAgreement:
    """How often a setup orders a pair as the independent evaluation does.

    Attributes:
        setup: The setup's name.
        evaluations: How many of its evaluations were counted.
        agreement: The share that gave the same order.
    """

    setup: str
    evaluations: int
    agreement: Estimate


def setup_agreement(runs: Runs, rng: np.random.Generator) -> tuple[SetupAgreement, ...]:
    """Each setup's agreement on the two configurations; empty without six shared partitions.

    The shares are counted. As the evaluations overlap, their intervals come from a normal model
    of the differences instead.
    """
    folds = np.subtract(*cross_validations(runs))
    folds = folds[~np.isnan(folds[:, 0])]
    partitions, size = folds.shape
    if partitions < STANDARD_PARTITIONS:
        return ()
    cv = folds.mean(axis=1)
    triple = (cv + np.roll(cv, -1) + np.roll(cv, -2)) / 3
    independent = np.roll(triple, -3)[:, None]

    whole = true_variances(cv.var(ddof=1), partitions - 1, rng)
    scatter = true_variances(folds.var(axis=1).mean(), partitions * (size - 1), rng)
    gap = cv.mean() + normal_draws(rng) * np.sqrt(whole / partitions)

    def ahead(variance: NDArray) -> NDArray:
        return special.ndtr(gap / np.sqrt(np.maximum(variance, 1e-300)))

    found, judge = [], ahead(whole / 3)
    for setup, differences, variance in (
        ("1fold", folds, whole + scatter),
        ("cv", cv[:, None], whole),
        ("3cv", triple[:, None], whole / 3),
    ):
        share = wins(np.sign(differences) * np.sign(independent)).mean()
        draws = ahead(variance) * judge + (1 - ahead(variance)) * (1 - judge)
        found.append(SetupAgreement(setup, differences.size, percentile_interval(share, draws)))
    return tuple(found)
