"""What lies behind a run's score: its learning curve and its cases."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from nasnoise_bench.analysis.inputs.arguments import require_frame
from nasnoise_bench.formats.results import REPLICATE_COLUMNS
from nasnoise_bench.report.cropping import crop_curves
from nasnoise_bench.report.plots.pair import PAIR_COLOURS, pair_names
from nasnoise_bench.report.style import BLUE, GREY, SKY, dress, legend

MOST_CURVES, MOST_HIGHLIGHTED, _MOST_STEPS = 150, 10, 120


def plot_learning_curves(
    ax: Axes,
    curves: pd.DataFrame,
    highlight: Sequence[str] = (),
    *,
    minimize: bool = False,
    label: str = "Score",
) -> None:
    """A random sample of the runs in grey, and those of up to two configurations in colour.

    Args:
        ax: The axis to draw on.
        curves: The `curves` of a `Results`.
        highlight: The names of those configurations.
        minimize: Whether lower scores are better.
        label: The score's name.
    """
    require_frame(curves, "curves")
    # As text, long names would take most of the memory in each copy of the points.
    curves = curves.astype({"config": "category"}).dropna(subset=["step", "score"])
    groups = [(~curves["config"].isin(highlight), GREY, "other runs" if highlight else "one run")]
    for name, colour, text in zip(
        highlight, PAIR_COLOURS, pair_names(*highlight[:2]), strict=False
    ):
        groups.append((curves["config"] == name, colour, text))
    entries, shown = [], []
    for rows, colour, name in groups:
        faint = colour == GREY
        if lines := _lines(curves[rows], MOST_CURVES if faint else MOST_HIGHLIGHTED):
            alpha = min(0.9, (4 if faint else 2.4) / np.sqrt(len(lines)))
            drawn = LineCollection(lines, color=colour, alpha=alpha, linewidth=0.6 if faint else 1)
            entries.append((ax.add_collection(drawn), name))
            shown += lines
    ax.autoscale_view()
    if shown:
        crop_curves(ax, shown, minimize)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    dress(ax, "Epoch or budget", label)
    if entries:
        legend(ax, entries[1:] + entries[:1])


def case_quantiles(cases: pd.DataFrame, minimize: bool = False) -> pd.DataFrame:
    """Five quantiles of each case's scores, the hardest case first."""
    require_frame(cases, "cases")
    scores = cases[np.isfinite(cases["score"].astype(float))].groupby("case", observed=True)[
        "score"
    ]
    quantiles = scores.quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95])).unstack()
    return quantiles.sort_values(0.5, ascending=not minimize, kind="stable")


def plot_case_difficulty(
    ax: Axes, cases: pd.DataFrame, *, minimize: bool = False, label: str = "Score"
) -> None:
    """Each case's scores over all the runs that scored it.

    Args:
        ax: The axis to draw on.
        cases: The `cases` of a `Results`.
        minimize: Whether lower scores are better.
        label: The score's name.
    """
    quantiles = case_quantiles(cases, minimize)
    x = np.arange(1, len(quantiles) + 1)
    look = {"linewidth": np.clip(170 / len(x), 0.6, 7), "rasterized": len(x) > 300}
    outer = ax.vlines(x, quantiles[0.05], quantiles[0.95], color="#CFE7F6", **look)
    inner = ax.vlines(x, quantiles[0.25], quantiles[0.75], color=SKY, **look)
    (median,) = ax.plot(x, quantiles[0.5], "o", color=BLUE, ms=np.clip(170 / len(x), 1.5, 5), mew=0)
    median.set_rasterized(len(x) > 300)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    dress(ax, "Cases, hardest first", label)
    legend(ax, [(median, "median"), (inner, "middle 50%"), (outer, "middle 90%")], columns=3)


def _lines(curves: pd.DataFrame, most: int) -> list[np.ndarray]:
    keys = [key for key in ("config", *REPLICATE_COLUMNS) if key in curves]
    # Where no column tells a configuration's runs apart, their order does.
    repeat = curves.groupby([*keys, "step"], dropna=False, observed=True).cumcount()
    run = curves.groupby([*keys, repeat], dropna=False, observed=True).ngroup()
    shown = run.isin(np.random.default_rng(0).permutation(run.nunique())[:most])
    lines = []
    for _, rows in curves[shown].groupby(run[shown]):
        points = rows.sort_values("step")[["step", "score"]].to_numpy(float)
        kept = np.linspace(0, len(points) - 1, min(len(points), _MOST_STEPS))
        lines.append(points[kept.round().astype(int)])
    return lines
