"""A comparison's uncertainty once the subjects, too, count as a sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.cases import code_cases
from nasnoise_bench.analysis.estimate import Estimate, t_quantile
from nasnoise_bench.analysis.tidy_results import require_columns
from nasnoise_bench.analysis.win_rate import wins

RESAMPLES = 1000


@dataclass(frozen=True)
class SubjectBootstrap:
    subjects: int
    probability: Estimate
    advantage: Estimate


def subject_bootstrap(
    cases: pd.DataFrame,
    a: str,
    b: str,
    sign: int,
    probability: Estimate,
    advantage: Estimate,
    rng: np.random.Generator,
) -> SubjectBootstrap | None:
    """Widens the intervals by the error of the mean lead over resampled subjects.

    Resampling cannot see the luck of a training, which all its cases share; so the two errors
    are added. None unless both configurations scored two subjects on two replicates.
    """
    require_columns(cases, "config")
    cases = cases[cases["config"].isin([a, b])]
    cases = code_cases(cases.assign(config=cases["config"] == b))
    scores = cases.groupby(["split", "seed", "subject", "case", "config"])["score"].first()
    scores = scores.unstack().reindex(columns=[0, 1]).dropna()
    leads = sign * (scores[0] - scores[1])
    by_subject = leads.groupby("subject")
    sums, counts = by_subject.sum().to_numpy(), by_subject.size().to_numpy()
    by_replicate = leads.groupby(["split", "seed"]).mean().to_numpy()
    if (subjects := len(sums)) < 2 or len(by_replicate) < 2:
        return None
    picks = (rng.integers(subjects, size=subjects) for _ in range(RESAMPLES))
    error = np.std([sums[pick].sum() / counts[pick].sum() for pick in picks])
    margin = t_quantile(subjects - 1) * error * np.sqrt(subjects / (subjects - 1))
    # Another cohort would move the lead on every replicate alike.
    now, down, up = (wins(by_replicate + shift).mean() for shift in (0, -margin, margin))
    return SubjectBootstrap(
        subjects,
        probability.widened(now - down, up - now).clipped(0, 1),
        advantage.widened(margin, margin),
    )
