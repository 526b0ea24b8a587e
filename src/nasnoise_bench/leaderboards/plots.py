"""Regret by budget, and the critical-difference diagram."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import combinations, cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, NullLocator

from nasnoise_bench.errors import InputError
from nasnoise_bench.leaderboards.views import FLOOR, LEVEL, View
from nasnoise_bench.report import Chart, style
from nasnoise_bench.report.names import plot_names
from nasnoise_bench.report.plots.search import dress_budgets

_WIDTH = 5.5  # inches: the text of a one-column paper
_LINES, _LEAST_RIVALS, _MOST_BANDS, _MOST_TICKS = 5, 3, 2, 8
_COLOURS = style.RED, style.BLUE, style.GREEN, style.PINK, style.ORANGE, style.SKY, style.INK
_MARKERS = "os^Dv<"  # Six markers and seven colours cycle through 42 different looks.


class _ChartDrawnOnce(Chart):
    """The page and the SVG file share one drawing, since drawing is slow."""

    def render(self, kind: str = "svg") -> bytes:
        return self._svg if kind == "svg" else super().render(kind)

    @cached_property
    def _svg(self) -> bytes:
        return super().render("svg")


def regret_chart(view: View, name: str, chosen: Sequence[str]) -> Chart:
    caption = f"The table's regrets on {view.subject}. A band is a 95% interval."
    labels = plot_names(_plotted(view, chosen), 30, 1)
    legend_rows = (len(labels) + 1) // _legend_columns(labels) + 1
    plot = partial(plot_regret, view=view, chosen=chosen)
    return _ChartDrawnOnce(name, plot, caption, (_WIDTH, 3.0 + 0.17 * legend_rows))


def ranks_chart(view: View, name: str, chosen: Sequence[str]) -> Chart:
    caption = (
        f"Mean ranks on {view.subject} at {view.budgets[-1]:,} trainings. A bar joins searchers "
        "of which no pair differs in the corrected tests. Two without a common bar need not differ."
    )
    count = len(_ranks(view, view.budgets[-1], chosen))
    plot = partial(plot_ranks, view=view, budget=None, chosen=chosen)
    return _ChartDrawnOnce(name, plot, caption, (_WIDTH, 1.0 + 0.16 * count))


def plot_regret(ax: Axes, view: View, chosen: Sequence[str] = ()) -> None:
    """The user's searchers, or else the first searcher, are drawn heavier and with a band."""
    names = _plotted(view, chosen)
    stressed = [name for name in names if name in view.own] or names[:1]
    entries: list[tuple[Artist, str]] = []
    looks = zip(names, plot_names(names, 30, 1), cycle(_COLOURS), cycle(_MARKERS))
    for name, label, colour, marker in looks:
        rows, heavy = view.rows[view.rows["searcher"] == name], name in stressed
        look: dict = {"linewidth": 2 if heavy else 1.1, "zorder": 4 if heavy else 3}
        look |= {"color": colour, "marker": marker, "markersize": 4, "clip_on": False}
        entries.append((ax.plot(rows["budget"], rows["regret"], **look)[0], label))
        if name in stressed[:_MOST_BANDS]:
            band = rows["budget"], rows["regret_low"], rows["regret_high"]
            if len(rows) > 1:
                ax.fill_between(*band, color=colour, alpha=0.13, linewidth=0)
            else:
                ax.vlines(*band, color=colour, linewidth=1)
    if view.reference:
        level = view.rows.loc[view.rows["searcher"] == view.reference, "regret"].iloc[0]
        entries.append(
            (ax.axhline(level, color=style.GREY, linewidth=1.1, ls="--"), view.reference)
        )
    if view.floor is not None:
        entries.append((ax.axhline(view.floor, color=style.INK, linewidth=0.9, ls=":"), FLOOR))
    ax.margins(x=0.02)
    ax.set_ylim(bottom=0)
    dress_budgets(ax, "Normalised regret" + ", simulated" * view.simulated)
    if len(view.budgets) <= _MOST_TICKS:
        ax.xaxis.set_major_locator(FixedLocator(view.budgets))
        ax.xaxis.set_minor_locator(NullLocator())
    if len(view.tasks) == 1:
        ax.set_xlabel(f"Trainings on {plot_names([view.tasks[0].name], 40, 1)[0]}")
        scale = view.tasks[0].scale
        there_and_back = partial(np.multiply, scale), partial(np.multiply, 1 / scale)
        in_dice = ax.secondary_yaxis("right", functions=there_and_back)
        in_dice.set_ylabel("Regret in Dice")
        in_dice.spines["right"].set_color(style.GREY)
        in_dice.tick_params(color=style.GREY)
    style.legend(ax, entries, _legend_columns([label for _, label in entries]))


def plot_ranks(ax: Axes, view: View, budget: int | None, chosen: Sequence[str] = ()) -> None:
    """The bars follow the paired tests. Nemenyi's test would take landscapes as independent."""
    budget = view.budgets[-1] if budget is None else budget
    if budget not in view.budgets:
        known = ", ".join(map(str, view.budgets))
        raise InputError(f"This leaderboard has no budget {budget!r}. Choose one of: {known}.")
    if view.tests.empty:
        raise InputError(f"{view.name} has no tests of its own. Plot the task all, with a rival.")
    ranks = _ranks(view, budget, chosen)
    names, places = list(ranks), list(ranks.values())
    groups = undecided_groups(view, budget, names)
    first, last = np.floor(places[0]), max(np.ceil(places[-1]), np.floor(places[0]) + 1)
    for row, (start, end) in enumerate(groups, start=1):
        bar = [places[start], places[end]], [0.5 * row] * 2
        ax.plot(*bar, color=style.INK, linewidth=3, solid_capstyle="round", zorder=3, clip_on=False)
    colours = dict(zip(_plotted(view, chosen), cycle(_COLOURS)))
    own = {name: colours.get(name, style.RED) for name in view.own}
    top, half = 0.5 * len(groups) + 1, (len(names) + 1) // 2
    for number, (name, label) in enumerate(zip(names, plot_names(names, 24, 1), strict=True)):
        left, place = number < half, ranks[name]
        depth, edge = top + (number if left else len(names) - 1 - number), first if left else last
        elbow = [place, place, edge], [0, depth, depth]
        ax.plot(*elbow, color=own.get(name, style.GREY), linewidth=0.9, clip_on=False)
        ax.annotate(
            f"{label}  {place:.1f}" if left else f"{place:.1f}  {label}",
            (edge, depth),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            fontsize="small",
            color=own.get(name, style.INK),
            annotation_clip=False,
        )
    ax.set(xlim=(first, last), ylim=(top + half - 0.5, 0), yticks=[])
    ax.set_xticks(np.arange(first, last + 1, (last - first) // 12 + 1))
    ax.xaxis.set_ticks_position("top")
    ax.xaxis.set_label_position("top")
    ax.set_xlabel(f"Mean rank at {budget:,} trainings" + ", simulated" * view.simulated)
    ax.spines[["left", "right", "bottom"]].set_visible(False)


def undecided_groups(view: View, budget: int, names: Sequence[str]) -> list[tuple[int, int]]:
    """The first and last place of each longest stretch of `names` in which no pair differs."""
    clear = view.tests[(view.tests["budget"] == budget) & (view.tests["p"] < LEVEL)]
    apart = set(map(frozenset, zip(clear["a"], clear["b"], strict=True)))
    groups, end = [], 0
    for start in range(len(names)):
        earlier = end = max(start, end)
        while end + 1 < len(names) and apart.isdisjoint(
            map(frozenset, combinations(names[start : end + 2], 2))
        ):
            end += 1
        if end > earlier:
            groups.append((start, end))
    return groups


def _ranks(view: View, budget: int, chosen: Sequence[str]) -> dict[str, float]:
    """The mean ranks at the budget, best first: of the chosen searchers, or else of all."""
    rows = view.rows[(view.rows["budget"] == budget) & (view.rows["searcher"] != view.reference)]
    ranks = rows.set_index("searcher")["rank"].sort_values(kind="stable")
    return (ranks[ranks.index.isin(chosen)] if ranks.index.isin(chosen).any() else ranks).to_dict()


def _plotted(view: View, chosen: Sequence[str]) -> list[str]:
    """The searchers to draw: the chosen ones, or else the user's and a few rivals.

    Rivals that the user named come first, and then the best. Pooled tasks all show the same ones.
    """
    if present := [name for name in chosen if name in view.names]:
        return present
    ranked = (view.pooled or view).mean_ranks.index
    rivals = [name for name in ranked if name not in view.own]
    rivals.sort(key=lambda name: name not in view.named)
    return [*view.own, *rivals[: max(_LINES - len(view.own), _LEAST_RIVALS)]]


def _legend_columns(labels: Sequence[str]) -> int:
    return min(72 // (max(map(len, labels)) + 7), 4)
