"""The look that all plots share. It is set on the axis, never on matplotlib's global state."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from nasnoise_bench.analysis import Estimate

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, RED, GREEN, PINK, ORANGE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
INK, GREY, FAINT = "#222222", "#8C939B", "#E6E8EB"

_MOST_VECTOR_POINTS = 1000


def plain(text: object, width: int = 32) -> str:
    """A user's text for matplotlib: on one line, cut in the middle, and never read as maths."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(line) > width:
        line = f"{line[: width // 2]}…{line[-((width - 1) // 2) :]}"
    return line.replace("$", r"\$")


def percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def dress(ax: Axes, x: str = "", y: str = "", grid: str = "y") -> None:
    """Labels and frame. `grid` holds the letters of the axes that get grid lines."""
    ax.set_xlabel(plain(x, 56))
    ax.set_ylabel(plain(y, 42))
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(which="both", color=GREY)
    ax.set_axisbelow(True)
    for name, axis in ("x", ax.xaxis), ("y", ax.yaxis):
        if name in grid:
            axis.grid(color=FAINT, linewidth=0.7)
        if isinstance(locator := axis.get_major_locator(), MaxNLocator):
            locator.set_params(nbins=5 if name == "x" else 7, steps=[1, 2, 2.5, 5, 10])


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], columns: int = 1) -> None:
    """Puts the legend above the plot, where it hides no data."""
    handles, labels = zip(*entries, strict=True)
    drawn = ax.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(0, 1.02),
        ncols=columns,
        frameon=False,
        fontsize="small",
        borderpad=0,
        borderaxespad=0,
        columnspacing=1.2,
        handletextpad=0.5,
        labelspacing=0.3,
    )
    for handle in filter(None, drawn.legend_handles):
        handle.set(alpha=1)
        if hasattr(handle, "set_markersize"):
            handle.set_markersize(5)


def dots(ax: Axes, x: ArrayLike, y: ArrayLike, colour: str, crowd: int | None = None) -> Artist:
    """Draws dots, finer for a larger `crowd`. Many dots become a bitmap, to keep files small."""
    count = np.size(x)
    magnitude = np.log10(max(crowd or count, 1))
    return ax.plot(
        x,
        y,
        "o",
        color=colour,
        markersize=np.interp(magnitude, [1, 3, 4, 5.5], [5.5, 3.2, 1.9, 0.9]),
        alpha=np.interp(magnitude, [1, 3, 5.5], [0.9, 0.6, 0.25]),
        markeredgewidth=0,
        rasterized=count > _MOST_VECTOR_POINTS,
    )[0]


def interval_rows(
    ax: Axes,
    labels: Sequence[str],
    estimates: Sequence[Estimate],
    spec: str,
    colours: Sequence[str] | None = None,
) -> None:
    """A row for each estimate: a dot on its interval, and its value in the right margin."""
    colours = colours or [BLUE] * len(labels)
    for row, (estimate, colour) in enumerate(zip(estimates, colours, strict=True)):
        ax.plot([estimate.low, estimate.high], [row, row], color=colour, linewidth=1.8)
        ax.plot(estimate.value, row, "o", color=colour, markersize=6, clip_on=False, zorder=3)
        ax.annotate(
            format(estimate.value, spec).replace("-", "−"),
            (1, row),
            (7, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            va="center",
        )
    name_rows(ax, labels)


def name_rows(ax: Axes, labels: Sequence[str]) -> None:
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, pad=7)
    ax.spines["left"].set_visible(False)
