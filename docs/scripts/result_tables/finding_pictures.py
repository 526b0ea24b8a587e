"""The pictures of the findings on overtuning, transfer, false alarms and full size."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from nasnoise_bench.report import Chart, style
from nasnoise_bench.report.chart import rows_size
from nasnoise_bench.store import open_table
from nasnoise_bench.study.experiment import PUBLISHED
from nasnoise_bench.study.figures import estimate_of, having
from nasnoise_bench.study.searches import BUDGETS
from result_tables import full_size
from result_tables.joint import JOINT
from result_tables.studies import studies_with, study
from result_tables.tasks import CORE, opened, transfer

COLOURS = style.BLUE, style.RED, style.GREEN, style.PINK
ALLOWED_ALARMS = 0.05


def plot_overtuning(ax: Axes) -> None:
    entries = []
    for (task, name), colour in zip(CORE.items(), COLOURS, strict=True):
        runs = having(study(name)["runs"], algorithm=PUBLISHED, setup="1fold", budget=BUDGETS[-1])
        losses = np.unique(runs["overtuning"])
        shares = [runs["overtuning"].gt(loss).mean() for loss in losses]
        entries.append((ax.step(losses, shares, where="post", color=colour)[0], task))
    ax.set(xlim=(0, None), ylim=(0, 1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style.dress(ax, "Test Dice lost since the search's best answer", "Searches that lose more")
    style.legend(ax, entries, columns=4)


def plot_transfer(ax: Axes) -> None:
    """Each row has a task's better half. Its left end is the median, and its right end the best."""
    labels, entries = list[str](), []
    for suite, colour in (CORE, style.BLUE), (JOINT, style.RED):
        tasks = opened(*suite.values())
        for name, scores in tasks.items():
            means = scores.mean(axis=1)
            scaled = (means - means.median()) / (means.max() - means.median())
            better = scaled[scaled >= 0]
            spread = np.random.default_rng(0).uniform(-0.28, 0.28, len(better))
            style.dots(ax, better, len(labels) + spread, style.GREY, crowd=20_000)
            chosen = scaled[transfer(tasks, name)[0]]
            drawn = ax.plot(chosen, len(labels), "D", color=colour, clip_on=False)[0]
            labels.append(name)
        entries.append(drawn)
    style.dress(ax, "Dice, from the median (0) to the best (1)", grid="x")
    style.name_rows(ax, labels)
    style.legend(ax, list(zip(entries, ("a network", "with hyperparameters"), strict=True)), 2)


def plot_false_alarms(ax: Axes) -> None:
    found = {task: results["false_alarms"] for task, results in studies_with("false_alarms")}
    shares = [estimate_of(next(tests.itertuples())) for tests in found.values()]
    style.interval_rows(ax, list(found), list(filter(None, shares)), ".0%")
    line = ax.axvline(ALLOWED_ALARMS, color=style.RED, linestyle="--")
    ax.set_xlim(0, None)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    style.dress(ax, "Pairs of trainings of one network called different", grid="x")
    style.legend(ax, [(line, "what the test promises")])


def plot_full_size(ax: Axes) -> None:
    small, large = open_table(full_size.SMALL), open_table(full_size.LARGE)
    recipes = (
        (full_size.by_key(small, "dice"), full_size.OTHERS),
        (full_size.by_key(large, "dice"), full_size.FIRST),
    )
    entries = []
    for sample, label, colour in ("random", "random", style.BLUE), ("top", "winners", style.RED):
        networks = large.samples()[sample]
        x, y = (full_size.pick(scores, networks, used).mean(axis=1) for scores, used in recipes)
        entries.append((style.dots(ax, x, y, colour), label))
    style.dress(ax, "Dice of small trainings", "Dice at full size")
    style.legend(ax, entries, columns=2)


CHARTS = (
    Chart("overtuning", plot_overtuning, size=(5.4, 3.0)),
    Chart("transfer", plot_transfer, size=(5.4, rows_size(len(CORE) + len(JOINT))[1])),
    Chart("false-alarms", plot_false_alarms, size=(5.4, 2.6)),
    Chart("full-size", plot_full_size),
)


def draw(chart: Chart, root: Path) -> None:
    chart.save(root / f"docs/images/{chart.name}.svg")
