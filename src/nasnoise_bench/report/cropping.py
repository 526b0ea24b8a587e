"""Keeps a few failed runs from squeezing all the others into a corner of a plot."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

_FEWEST_TO_CROP = 10
_REACH = 1.5  # in widths of the middle 80%; for normal scores, 5 SD from the mean
_WORTH_CROPPING = 0.7  # of the whole range


def bulk_range(scores: NDArray, minimize: bool) -> tuple[float, float]:
    """The range of the scores without far outliers on the bad side. The best scores always stay."""
    if minimize:
        low, high = bulk_range(-scores, False)
        return -high, -low
    low, high = np.quantile(scores, [0.1, 0.9])
    kept = scores[scores >= low - _REACH * (high - low)]
    if len(scores) < _FEWEST_TO_CROP or not 0 < np.ptp(kept) < _WORTH_CROPPING * np.ptp(scores):
        kept = scores
    return float(kept.min()), float(kept.max())


def crop_scores(ax: Axes, axis: str, scores: NDArray, minimize: bool) -> None:
    """`axis` is "x" or "y"."""
    low, high = bulk_range(scores, minimize)
    if high - low < np.ptp(scores):
        margin = 0.06 * (high - low)
        ax.set(**{f"{axis}lim": (low - margin, high + margin)})


def crop_curves(ax: Axes, lines: list[NDArray], minimize: bool) -> None:
    """Crops lines of (step, score) rows. A score is an outlier only among those of its step."""
    steps, scores = np.concatenate(lines).T
    kept = [bulk_range(at.to_numpy(), minimize) for _, at in pd.Series(scores).groupby(steps)]
    low, high = np.min(kept), np.max(kept)
    if high - low < _WORTH_CROPPING * np.ptp(scores):
        margin = 0.06 * (high - low)
        low, high = ax.set_ylim(low - margin, high + margin)
        outside = sum(line[:, 1].min() < low or line[:, 1].max() > high for line in lines)
        ax.set_title(f"{outside:,} beyond the edge", loc="right", size="small", y=0.01)


def mark_outside(ax: Axes, x: NDArray, y: NDArray, colours: NDArray | str) -> None:
    """Puts a cross on the edge for each point beyond the limits, and says how many there are."""
    at_x, at_y = np.clip(x, *ax.get_xbound()), np.clip(y, *ax.get_ybound())
    outside = (at_x != x) | (at_y != y)
    if not outside.any():
        return
    ax.set_autoscale_on(False)
    ax.scatter(
        at_x[outside],
        at_y[outside],
        s=14,
        c=np.broadcast_to(colours, outside.shape)[outside].tolist(),
        marker="x",
        linewidths=0.8,
        clip_on=False,
        zorder=3,
        rasterized=outside.sum() > 100,
    )
    # Above the legend's row, which may be as wide as the plot.
    ax.annotate(
        f"× {outside.sum():,} beyond the edge",
        (0, 1.02),
        (0, 13),
        xycoords="axes fraction",
        textcoords="offset points",
        va="bottom",
        size="small",
    )
