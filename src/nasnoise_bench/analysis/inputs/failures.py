"""What a run or a case without a score counts as."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def worst_scores(given: NDArray, label: NDArray, minimize: bool) -> tuple[NDArray, bool]:
    """The score that a failure gets in each class, and whether that score is 0, as for Dice.

    If scores are minimised or negative, a failure lies one whole range beyond the class's worst.
    """
    finite = np.where(np.isfinite(given), given, np.nan)
    if not minimize and not (finite < 0).any():
        return np.zeros(label.max() + 1), True
    by_class = pd.Series(finite).groupby(label)
    low, high = by_class.min().to_numpy(), by_class.max().to_numpy()
    reach = np.where(high > low, high - low, 1)
    return high + reach if minimize else low - reach, False


def failed_cases(given: NDArray, item: NDArray, worst_is_zero: bool) -> NDArray:
    """Marks NaN and infinite scores on items (a case and class) with something to measure."""
    finite = np.isfinite(given)
    # Where a class is absent, Dice is 0/0 for a model that is right and 0 for one that is not.
    measurable = finite & (given > 0) if worst_is_zero else finite
    return ~finite & (np.bincount(item, measurable) > 0)[item]


def failed_runs_at_worst(frame: pd.DataFrame, minimize: bool) -> tuple[pd.DataFrame, pd.Series]:
    """Gives each failed run the worst score. Returns the results, and which runs were changed.

    A replicate on which several configurations ran and all failed says nothing, so it stays NaN.
    """
    failed = frame["score"].isna()
    if not failed.any() or failed.all():
        return frame, failed & False
    if keys := [key for key in ("partition", "split", "seed") if key in frame]:
        replicate = frame.groupby(keys, dropna=False)
        is_alone = replicate["config"].transform("nunique") == 1
        failed &= is_alone | (replicate["score"].transform("count") > 0)
    if "seed" in frame:  # a second try with the same key may have succeeded
        failed &= frame.groupby(["config", *keys], dropna=False)["score"].transform("count") == 0
    worst = worst_scores(frame["score"].to_numpy(), np.zeros(len(frame), np.int64), minimize)[0]
    return frame.assign(score=frame["score"].mask(failed, worst[0])), failed
