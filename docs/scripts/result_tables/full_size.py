"""Does the small recipe predict the full-size one?

The intervals are bootstrap intervals over networks, so they hold for these subjects and folds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from nasnoise_bench.analysis import Estimate
from nasnoise_bench.replicates import FOLDS, STANDARD_PARTITIONS, Replicate
from nasnoise_bench.store import Table, open_table
from nasnoise_bench.store.rows import KEY
from result_tables.text import markdown

SMALL, LARGE = "hippocampus-core", "hippocampus-large"
SUBJECTS = {"validation subjects": "dice", "test subjects": "test_dice"}
# The words for each figure, and its digits.
SHOWN = {
    "Spearman": ("Spearman between the recipes, on the 40 networks", 2),
    "Spearman, corrected for noise": ("the same, corrected for the seeds' noise", 2),
    "lead of the top networks, small": ("the winners' lead over the 40, small", 3),
    "lead of the top networks, large": ("the winners' lead, full size", 3),
    "SD of the seed, small": ("SD between seeds, small", 4),
    "SD of the seed, large": ("SD between seeds, full size", 4),
    "SD of the seed, large over small": ("SD between seeds, full size divided by small", 2),
    "SD of the split, small": ("SD between splits, small", 4),
    "SD of the split, large": ("SD between splits, full size", 4),
    "SD of the split, large minus small": ("SD between splits, full size minus small", 4),
    "median Dice, small": ("median Dice, small", 3),
    "median Dice, large": ("median Dice, full size", 3),
}
RESAMPLES = 4000

FIRST = [Replicate.of_split(0, fold) for fold in range(FOLDS)]
RESEEDED = [Replicate.of_split(0, 0, seed=1), Replicate.of_split(0, 1, seed=0)]
# Not partition 0, whose splits and seeds the two recipes share.
OTHERS = [Replicate.standard(number) for number in range(FOLDS, FOLDS * STANDARD_PARTITIONS)]


@dataclass(frozen=True)
class Scores:
    """A row for each network."""

    folds: np.ndarray  # of partition 0
    reseeded: np.ndarray  # its first two folds, with another seed
    averaged: np.ndarray  # the trainings whose mean ranks the networks

    def __getitem__(self, networks: np.ndarray) -> "Scores":
        return Scores(self.folds[networks], self.reseeded[networks], self.averaged[networks])

    @property
    def means(self) -> np.ndarray:
        return self.averaged.mean(axis=1)

    @property
    def seed_variance(self) -> float:
        """What reorders the networks. A seed's effect on all of them alike is left out."""
        return (self.folds[:, :2] - self.reseeded).var(axis=0, ddof=1).mean() / 2

    @property
    def split_variance(self) -> float:
        """Likewise: the interaction of network and fold, less the seed's part in it."""
        apart = self.folds - self.folds.mean(axis=0)
        both = apart.var(axis=1, ddof=1).sum() / (len(apart) - 1)
        return max(both - self.seed_variance, 0.0)

    @property
    def reliability(self) -> float:
        """The share of the means' variance that is not the seeds'."""
        return 1 - self.seed_variance / self.averaged.shape[1] / self.means.var(ddof=1)


def by_key(table: Table, column: str) -> pd.Series:
    return table.read([*KEY, column]).to_pandas().set_index(list(KEY))[column]


def pick(stored: pd.Series, archs: Sequence[str], replicates: Sequence[Replicate]) -> np.ndarray:
    keys = [(arch, *replicate) for arch in archs for replicate in replicates]
    return stored.loc[keys].to_numpy(float).reshape(len(archs), -1)


def agreement(small: Scores, large: Scores) -> dict[str, float]:
    spearman = spearmanr(small.means, large.means).statistic
    # A resample in which a recipe shows no signal at all has no corrected figure.
    signal = np.nan if large.reliability <= 0 else small.reliability * large.reliability
    figures = {
        "Spearman": spearman,
        "Spearman, corrected for noise": spearman / np.sqrt(signal),
        "SD of the seed, large over small": np.sqrt(large.seed_variance / small.seed_variance),
        # A ratio would have no bound, since this estimate can be 0.
        "SD of the split, large minus small": large.split_variance**0.5 - small.split_variance**0.5,
    }
    for recipe, scores in ("small", small), ("large", large):
        figures |= {
            f"median Dice, {recipe}": np.median(scores.folds),
            f"SD of the seed, {recipe}": np.sqrt(scores.seed_variance),
            f"SD of the split, {recipe}": np.sqrt(scores.split_variance),
        }
    return figures


def lead(top: np.ndarray, random: np.ndarray) -> dict[str, float]:
    return {"lead of the top networks": top.mean() - random.mean()}


def with_intervals(
    statistic: Callable[..., dict[str, float]], *samples: Scores | np.ndarray, paired: bool
) -> dict[str, tuple[float, float, float]]:
    sizes = [len(s.folds if isinstance(s, Scores) else s) for s in samples]
    rng, resampled = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        draws = [rng.integers(size, size=size) for size in sizes]
        drawn = (s[draws[0] if paired else own] for s, own in zip(samples, draws, strict=True))
        resampled.append(list(statistic(*drawn).values()))
    lows, highs = np.nanpercentile(resampled, [2.5, 97.5], axis=0)
    found = statistic(*samples)
    return dict(zip(found, zip(found.values(), lows, highs, strict=True), strict=True))


def figures(large: str, column: str) -> dict[str, tuple[float, float, float]]:
    """Each figure on one kind of subjects, with the ends of its 95% interval."""
    tables = {"small": open_table(SMALL), "large": open_table(large)}
    averaged = {"small": OTHERS, "large": FIRST}
    samples = tables["large"].samples()
    stored = {recipe: by_key(table, column) for recipe, table in tables.items()}
    random = {
        recipe: Scores(
            *(pick(scores, samples["random"], r) for r in (FIRST, RESEEDED, averaged[recipe]))
        )
        for recipe, scores in stored.items()
    }
    found = with_intervals(agreement, random["small"], random["large"], paired=True)
    for recipe, scores in stored.items():
        top = pick(scores, samples["top"], averaged[recipe]).mean(axis=1)
        leads = with_intervals(lead, top, random[recipe].means, paired=False)
        found |= {f"{name}, {recipe}": figure for name, figure in leads.items()}
    return found


def table() -> str:
    columns = [figures(LARGE, column) for column in SUBJECTS.values()]
    rows = (
        [words, *(f"{Estimate(*found[name]):.{digits}f}" for found in columns)]
        for name, (words, digits) in SHOWN.items()
    )
    return markdown(["figure", *SUBJECTS], rows)
