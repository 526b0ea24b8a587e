"""How a ranking holds from one replicate to another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from nasnoise_bench.analysis import Estimate, RankCorrelation
from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.analysis.ranking.correlation import top_size
from nasnoise_bench.analysis.ranking.replicate_pairs import choose_pairs
from nasnoise_bench.report.cropping import bulk_range, mark_outside
from nasnoise_bench.report.style import BLUE, GREEN, GREY, INK, RED, dots, dress, legend, percent

_RULES = {"held-out": (BLUE, "o"), "own": (GREEN, "s"), "mean": (RED, "^")}


@dataclass(frozen=True)
class ReplicatePair:
    labels: tuple[str, str]
    scores: NDArray  # (configurations, 2), of those that ran on both and on a selecting replicate
    in_top: NDArray
    top: float
    minimize: bool = False


def replicate_pair(
    frame: pd.DataFrame, ranks: RankCorrelation, *, minimize: bool = False
) -> ReplicatePair:
    """Picks a pair of replicates behind `ranks` to draw, and marks its top by the same rule.

    It is the first of the pairs that share the most configurations.

    Args:
        frame: The runs behind `ranks`.
        ranks: The result of `rank_correlation`.
        minimize: Whether lower scores are better.

    Returns:
        What `plot_replicates` draws.
    """
    runs = code_runs(frame)
    grid = runs.grid()
    present = ~np.isnan(grid)
    pairs = choose_pairs(runs, present, ranks.across, np.random.default_rng(0)).pairs
    pair = max(pairs, key=lambda pair: present[:, pair].all(axis=1).sum())
    voters = {"own": pair[:1], "mean": np.unique(pairs), "held-out": np.setdiff1d(pairs, pair)}
    votes = levelled(grid)[:, voters[ranks.select]]
    # A configuration without a selecting replicate may or may not be in the top, so it is left out.
    drawn = present[:, pair].all(axis=1) & ~np.isnan(votes).all(axis=1)
    order = best_first(votes[drawn], minimize)
    in_top = np.argsort(order) < top_size(ranks.top, len(order))
    labels = runs.labels[pair[0]], runs.labels[pair[1]]
    return ReplicatePair(labels, grid[:, pair][drawn], in_top, ranks.top, minimize)


def best_first(grid: NDArray, minimize: bool) -> NDArray:
    """The rows of (configurations, replicates) in the order of their means."""
    return np.argsort(np.nanmean(grid if minimize else -grid, axis=1), kind="stable")


def plot_replicates(
    ax: Axes, pair: ReplicatePair, *, only_top: bool = False, label: str = "Score"
) -> None:
    """Each configuration's score on one replicate against another, with the top marked.

    Args:
        ax: The axis to draw on.
        pair: The result of `replicate_pair`.
        only_top: Whether to leave out the other configurations.
        label: The score's name.
    """
    entries = []
    crowd = pair.in_top.sum() if only_top else len(pair.scores)
    for chosen, colour, name in (
        (~pair.in_top & (not only_top), GREY, "the rest"),
        (pair.in_top, RED, f"top {percent(pair.top)}"),
    ):
        if chosen.any():
            x, y = pair.scores[chosen].T
            entries.append((dots(ax, x, y, colour, crowd), f"{name} ({len(x):,})"))
    shown = pair.in_top | (not only_top)
    if shown.any():
        _frame(ax, pair.scores[shown], pair.minimize)
        x, y = pair.scores[shown].T
        mark_outside(ax, x, y, np.where(pair.in_top[shown], RED, GREY))
    dress(ax, f"{label}, {pair.labels[0]}", f"{label}, {pair.labels[1]}", grid="")
    ax.locator_params(nbins=6)
    if entries:
        legend(ax, entries[::-1], columns=2)


def _frame(ax: Axes, scores: NDArray, minimize: bool) -> None:
    """Gives both axes one scale, but each its own centre, as a split can be hard for all."""
    ranges = np.array([bulk_range(column, minimize) for column in scores.T])
    half = 0.55 * np.ptp(ranges, axis=1).max() or 0.5
    xlim, ylim = ranges.mean(axis=1, keepdims=True) + np.array([-half, half])
    shift = np.median(scores[:, 1] - scores[:, 0])
    ax.plot(xlim, xlim + shift, color=INK, linewidth=0.7, linestyle="--")
    ax.set(xlim=xlim, ylim=ylim, box_aspect=1)


def plot_top_correlation(ax: Axes, ranks: Sequence[RankCorrelation]) -> None:
    """Spearman's correlation against the top fraction, with a line for each rule in `ranks`.

    Args:
        ax: The axis to draw on.
        ranks: Results of `rank_correlation`, for several values of `top` or `select`.
    """
    lines: dict[str, dict[float, Estimate]] = {}
    for found in ranks:
        line = lines.setdefault(found.select, {1.0: found.spearman})
        if found.top_spearman:
            line[found.top] = found.top_spearman
    entries = []
    for index, (rule, line) in enumerate(lines.items()):
        tops = np.array(sorted(line))
        value, low, high = np.array(
            [(e.value, e.low, e.high) for e in map(line.__getitem__, tops)]
        ).T
        colour, marker = _RULES[rule]
        look: dict = {"color": colour, "marker": marker, "markersize": 4.5, "linewidth": 1.5}
        if len(tops) > 2 or index == 0:
            ax.fill_between(tops, low, high, color=colour, alpha=0.16, linewidth=0)
            entries.append((ax.plot(tops, value, **look)[0], rule))
        elif len(tops) == 2:
            beside = tops[0] * 1.05 ** (1 if index % 2 else -1)
            ax.plot([beside, beside], [low[0], high[0]], color=colour, linewidth=1)
            entries.append((ax.plot(beside, value[0], linestyle="none", **look)[0], rule))
    ax.axhline(0, color=GREY, linewidth=0.8)
    ticks = sorted({top for line in lines.values() for top in line})
    ax.set_xscale("log")
    ax.set_xticks(ticks, [percent(top) if top < 1 else "all" for top in ticks])
    ax.minorticks_off()
    ax.set_ylim(max(min(ax.get_ylim()[0], -0.05), -1.04), 1.04)
    dress(ax, "Top fraction of the configurations", "Spearman between replicates")
    legend(ax, entries, columns=3)
