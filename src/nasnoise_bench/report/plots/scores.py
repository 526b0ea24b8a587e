"""Every run's score, by configuration."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.report.cropping import crop_scores, mark_outside
from nasnoise_bench.report.names import NAME_WIDTH, plot_names
from nasnoise_bench.report.style import BLUE, INK, dots, dress, legend, name_rows

MOST_NAMED = 16


def plot_scores(
    ax: Axes, frame: pd.DataFrame, *, minimize: bool = False, label: str = "Score"
) -> None:
    """Runs and their means, best first. One configuration gets a histogram, and a few get names.

    Args:
        ax: The axis to draw on.
        frame: One row a run.
        minimize: Whether lower scores are better.
        label: The score's name.
    """
    runs = code_runs(frame)
    config, names, scores = runs.config, runs.configs, runs.score
    if len(names) == 1:
        bins = int(np.clip(np.sqrt(len(scores)) * 1.5, 5, 50))
        ax.hist(scores, bins, color=BLUE, edgecolor="white", linewidth=0.5)
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        dress(ax, label, "Runs")
        return
    # Without levelling, the configurations that lack a hard split would come first.
    grid = levelled(runs.grid())
    means = pd.Series(np.nanmean(grid, axis=1)).sort_values(ascending=minimize, kind="stable")
    place = np.argsort(means.index.to_numpy())[config]
    if len(names) <= MOST_NAMED:
        jitter = np.random.default_rng(0).uniform(-0.18, 0.18, len(scores))
        cloud = dots(ax, scores, place + jitter, BLUE)
        (line,) = ax.plot(means, range(len(means)), "|", color=INK, markersize=13, mew=1.6)
        name_rows(ax, plot_names(names[means.index], NAME_WIDTH, lines=2))
        crop_scores(ax, "x", scores, minimize)
        mark_outside(ax, scores, place + jitter, BLUE)
        dress(ax, label, grid="x")
    else:
        cloud = dots(ax, place + 1, scores, BLUE)
        (line,) = ax.plot(np.arange(len(means)) + 1, means, color=INK, linewidth=1.2)
        crop_scores(ax, "y", scores, minimize)
        mark_outside(ax, place + 1, scores, BLUE)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        dress(ax, "Configurations, best first", label)
    mean = "mean" if len(scores) == grid.size else "adjusted mean"
    legend(ax, [(cloud, "one run"), (line, mean)], columns=2)
