"""Two configurations side by side."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from nasnoise_bench.analysis import Comparison, tidy
from nasnoise_bench.analysis.comparing.comparison import MEANINGFUL
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.report.names import plot_names
from nasnoise_bench.report.style import BLUE, GREY, RED, dots, dress, interval_rows, legend

PAIR_COLOURS = BLUE, RED


def pair_names(*names: str) -> list[str]:
    """Legend entries that say which configurations A and B stand for."""
    lettered = zip("AB", plot_names(names, 40, lines=2), strict=False)
    return [name if name == letter else f"{letter}: {name}" for letter, name in lettered]


def plot_pair(ax: Axes, frame: pd.DataFrame, pair: Comparison, *, label: str = "Score") -> None:
    """The runs of A and B. A line joins the two runs of a replicate.

    Args:
        ax: The axis to draw on.
        frame: The runs behind `pair`.
        pair: The result of `compare`.
        label: The score's name.
    """
    frame, names = tidy(frame), [pair.a, pair.b]
    runs = code_runs(frame[frame["config"].isin(names)])
    scores = runs.grid()[runs.configs.get_indexer(names)]
    count = scores.shape[1]
    x = np.arange(2)[:, None] + np.random.default_rng(0).uniform(-0.07, 0.07, count)
    if pair.paired:
        ax.plot(x, scores, color=GREY, linewidth=0.7, alpha=min(0.8, 4 / np.sqrt(count)))
    entries = [
        (dots(ax, x[side], scores[side], PAIR_COLOURS[side]), name)
        for side, name in enumerate(pair_names(*names))
    ]
    ax.set_xticks([0, 1], ["A", "B"])
    ax.set_xlim(-0.45, 1.45)
    dress(ax, y=label)
    legend(ax, entries)


def plot_win_probability(ax: Axes, pair: Comparison) -> None:
    """The chance that a run of A beats a run of B, against the bounds of the verdict.

    Args:
        ax: The axis to draw on.
        pair: The result of `compare`.
    """
    rows = {"these data": pair.probability}
    if pair.over_subjects:
        rows["subjects\nresampled"] = pair.over_subjects.probability
    ax.axvspan(1 - MEANINGFUL, MEANINGFUL, color=GREY, alpha=0.14, linewidth=0)
    _chances(ax, "Chance that A beats B")
    interval_rows(ax, list(rows), list(rows.values()), ".0%")


def plot_setup_agreement(ax: Axes, pair: Comparison) -> None:
    """How often each setup orders the pair as the independent evaluation does.

    Args:
        ax: The axis to draw on.
        pair: The result of `compare`, on six or more partitions.
    """
    _chances(ax, "Same order as the independent evaluation")
    interval_rows(ax, [s.setup for s in pair.setups], [s.agreement for s in pair.setups], ".0%")


def _chances(ax: Axes, title: str) -> None:
    ax.axvline(0.5, color=GREY, linewidth=0.8, linestyle="--")
    ax.set(xlim=(0, 1), xticks=np.linspace(0, 1, 5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    dress(ax, title, grid="")
