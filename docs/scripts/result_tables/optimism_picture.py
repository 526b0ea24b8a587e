"""The README's picture: what searches saw, beside what they found."""

from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from nasnoise_bench.replicates import SEARCH_SETUPS
from nasnoise_bench.report import Chart, style
from nasnoise_bench.study.experiment import PUBLISHED
from nasnoise_bench.study.figures import having
from nasnoise_bench.study.searches import BUDGETS, SMALL_BUDGET
from result_tables.studies import study

LINES = {"search_score": ("as the search saw it", "--"), "independent_score": ("retrained", "-")}


def plot(ax: Axes, runs: pd.DataFrame) -> None:
    entries = []
    for score, (name, line) in LINES.items():
        for setup, colour in zip(SEARCH_SETUPS, (style.RED, style.BLUE, style.GREEN), strict=True):
            means = having(runs, algorithm=PUBLISHED, setup=setup).groupby("budget")[score].mean()
            drawn = ax.plot(means, line, color=colour)[0]
            entries.append((drawn, f"{setup}, {name}"))
    budgets = [SMALL_BUDGET, *BUDGETS]
    ax.set_xscale("log")
    ax.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
    ax.minorticks_off()
    style.dress(ax, "Trainings", "Dice of the network found")
    style.legend(ax, entries, columns=2)


def draw(root: Path) -> None:
    drawing = partial(plot, runs=study("hippocampus-core")["runs"])
    Chart("optimism", drawing, size=(5.4, 3.0)).save(root / "docs/images/optimism.svg")
