"""What is missing from a table of results, and whether that goes with the score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.estimate import Estimate
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.analysis.inputs.tidy_results import tidy
from nasnoise_bench.analysis.win_rate import unpaired_gap
from nasnoise_bench.wording import counted


@dataclass(frozen=True)
class Missingness:
    """What `missingness` finds.

    Attributes:
        configs: The number of configurations.
        replicates: The number of replicates.
        scored: Runs with a score.
        failed: Runs without a score.
        absent: Pairs of a configuration and a replicate that have no run.
        complete_configs: Configurations with a score on every replicate.
        unscored_configs: Configurations with no score at all.
        missing_by_replicate: The count of missing results, for each replicate that has any.
        advantage: The lead of the configurations that lack more runs over the rest. None unless
            both groups have two configurations.
    """

    configs: int
    replicates: int
    scored: int
    failed: int
    absent: int
    complete_configs: int
    unscored_configs: int
    missing_by_replicate: dict[str, int]
    advantage: Estimate | None

    @property
    def summary(self) -> str:
        """The finding, in words."""
        if not self.failed + self.absent:
            return "No result is missing."
        absent = f"{'is' if self.absent == 1 else 'are'} absent"
        lacking = f"{counted(self.failed, 'run')} failed and {self.absent:,} {absent}"
        if not self.failed:
            lacking = f"{counted(self.absent, 'run')} {absent}"
        design = counted(self.configs, "configuration"), counted(self.replicates, "replicate")
        text = f"Of {' × '.join(design)}, {lacking}"
        if self.advantage is None:
            return f"{text}."
        if self.advantage.covers(0):
            return f"{text}; what is missing shows no link to the score."
        return (
            f"{text}; configurations that lack more score {abs(self.advantage.value):.3g} "
            f"{'better' if self.advantage.value > 0 else 'worse'}, so this is not random."
        )


def missingness(frame: pd.DataFrame, *, minimize: bool = False) -> Missingness:
    """Counts missing results, and tests whether configurations that lack more score differently.

    No data can show whether a result is missing because of the score that it would have had.

    Args:
        frame: One row a run, as for `tidy`.
        minimize: Whether lower scores are better.

    Returns:
        The counts of failed and absent runs, and their link to the score.
    """
    frame = tidy(frame)
    runs = code_runs(frame)
    grid = -runs.grid() if minimize else runs.grid()
    missing = np.isnan(grid)
    configs, failed = frame["config"].nunique(), int(frame["score"].isna().sum())
    unscored, counts = configs - len(grid), missing.sum(axis=1)
    more, advantage = counts > counts.mean(), None
    if min(more.sum(), (~more).sum()) > 1:
        means = np.nanmean(levelled(grid), axis=1)
        advantage = unpaired_gap(means[more], means[~more])
    by_replicate = zip(runs.labels, missing.sum(axis=0) + unscored, strict=True)
    return Missingness(
        configs=configs,
        replicates=len(runs.labels),
        scored=len(runs.score),
        failed=failed,
        absent=max(configs * len(runs.labels) - len(runs.score) - failed, 0),
        complete_configs=int(np.sum(counts == 0)),
        unscored_configs=unscored,
        missing_by_replicate={label: int(count) for label, count in by_replicate if count},
        advantage=advantage,
    )
