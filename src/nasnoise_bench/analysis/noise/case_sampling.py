"""How much of the variance between splits comes from which cases happen to validate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.additive import column_levels
from nasnoise_bench.analysis.estimate import Estimate, from_draws, ratio, true_variances
from nasnoise_bench.analysis.inputs.arguments import generator
from nasnoise_bench.analysis.inputs.case_scores import key_codes, require_cases
from nasnoise_bench.analysis.inputs.tidy_results import numeric_scores
from nasnoise_bench.errors import InputError

_CASE = ["partition", "split", "subject", "case"]


@dataclass(frozen=True)
class CaseSampling:
    """What `case_sampling` finds.

    Attributes:
        subjects: The number of subjects.
        splits: The number of splits.
        split_sd: The standard deviation between splits of the mean over configurations.
        sampling_sd: The standard deviation that drawing the validation subjects alone would give.
        share: The square of `sampling_sd` over that of `split_sd`.
    """

    subjects: int
    splits: int
    split_sd: Estimate
    sampling_sd: Estimate
    share: Estimate

    @property
    def summary(self) -> str:
        """The finding, in words."""
        if self.share.low == 1:
            return "The splits differ by less than drawing their validation subjects would explain."
        return (
            f"The choice of validation subjects explains {self.share.value:.0%} of the variance "
            f"between splits ({self.share.low:.0%} to {self.share.high:.0%})."
        )


def case_sampling(cases: pd.DataFrame, *, seed: int = 0) -> CaseSampling:
    """Sets the variance between splits against the sampling error of a split's mean.

    Args:
        cases: A row for each `config`, `split`, `seed` and `case`, with its `score`. Optional
            columns are `partition` and `subject`.
        seed: Fixes the random draws.

    Returns:
        The share of that variance which the draw of validation subjects explains.
    """
    require_cases(cases)
    score = numeric_scores(cases).to_numpy()
    cases, score = cases[np.isfinite(score)], score[np.isfinite(score)]
    config = pd.factorize(cases["config"], sort=True, use_na_sentinel=False)[0]
    cases = pd.DataFrame({"config": config, **key_codes(cases), "score": score})
    run = cases.groupby(["config", "split", "seed"])["score"]
    cases["deviation"] = cases["score"] - run.transform("mean")
    deviations = cases.groupby(_CASE, as_index=False)["deviation"].mean()
    return sampling_from_deviations(deviations, run.mean().reset_index(), seed)


def sampling_from_deviations(
    deviations: pd.DataFrame, runs: pd.DataFrame, seed: int = 0
) -> CaseSampling:
    """`case_sampling` without a row for each run and case, which a large table has no room for.

    `deviations` has, for each case of each split, how far its score lies above its run's on
    average. `runs` has each run's `config`, `split` and `score`. No two partitions may use the
    same number for a split.
    """
    by_case = deviations.set_index(_CASE)["deviation"]
    by_subject = by_case.groupby(["partition", "split", "subject"]).sum()
    subjects = by_subject.groupby(["partition", "split"]).size()
    folds = subjects.groupby("partition").size()
    freedom = int((folds - 1).sum())
    if freedom < 1 or subjects.max() < 2:
        raise InputError(
            "The sampling of cases shows only with two splits of a partition, and two "
            "validation subjects in a split. Add such runs."
        )
    squares = (by_subject**2).groupby(["partition", "split"]).sum()
    errors = squares / by_case.groupby(["partition", "split"]).size() ** 2
    # Splits that share subjects differ by less. Folds share none.
    uses = by_subject.groupby(["partition", "subject"]).size()
    overlap = (uses * (uses - 1)).sum() / (subjects.mean() * (folds * (folds - 1)).sum())
    expected = (errors * subjects / (subjects - 1))[subjects > 1].mean() * max(1 - overlap, 0)

    runs = runs.dropna(subset="score")
    config, split = (pd.factorize(runs[name], sort=True)[0] for name in ("config", "split"))
    levels = column_levels(runs["score"].to_numpy(), config, split)[0]
    by_split = pd.Series(levels, subjects.index)
    observed = ((by_split - by_split.groupby("partition").transform("mean")) ** 2).sum() / freedom
    rng = generator(seed)
    between = true_variances(observed, freedom, rng)
    sampling = true_variances(expected, (subjects - 1).sum(), rng)
    return CaseSampling(
        subjects=int(deviations["subject"].nunique()),
        splits=len(subjects),
        split_sd=from_draws(between).root(),
        sampling_sd=from_draws(sampling).root(),
        share=from_draws(ratio(sampling, between)).clipped(0, 1),
    )
