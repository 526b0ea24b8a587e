"""The tasks side by side, and whether configurations transfer between them.

Intervals are over the six partitions, so they hold for these subjects.
"""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
import pandas as pd

from nasnoise_bench.analysis import Estimate, variance_components
from nasnoise_bench.analysis.estimate import mean_interval, t_interval
from nasnoise_bench.store import Table, open_table
from nasnoise_bench.store.summary import summarise
from nasnoise_bench.study.replicate_scores import ReplicateScores, partition_means
from result_tables.text import markdown

CORE = {task: f"{task}-core" for task in ("hippocampus", "prostate", "breast", "nuclei")}
DESCRIBED = *CORE.values(), "prostate-full", "acdc-full"

# Each has a row for each configuration, and a column for each partition's mean Dice.
Tasks = Mapping[str, pd.DataFrame]


def fair_scores(table: Table) -> pd.DataFrame:
    """Of the networks with all 30 replicates, except those that were chosen by their score."""
    scores = ReplicateScores.of(table).complete
    if summarise(table).exhaustive:
        return scores
    return scores[scores.index.isin(table.samples().get("replicated", ()))]


def comparable_tasks(tables: Mapping[str, Table]) -> Tasks:
    """The exhaustive tables, which alone share their networks."""
    return {
        name: partition_means(ReplicateScores.of(table).complete)
        for name, table in tables.items()
        if summarise(table).exhaustive
    }


def description(scores: pd.DataFrame) -> dict[str, str]:
    means = scores.mean(axis=1)
    runs = scores.rename_axis(index="config", columns="split").stack().rename("score")
    variance = variance_components(runs.reset_index())
    assert variance.ranking_noise_sd
    return {
        "configurations with 30 replicates": f"{len(scores):,}",
        "median Dice": f"{means.median():.3f}",
        "best Dice": f"{means.max():.3f}",
        "best configuration": f"`{means.idxmax()}`",
        "signal": f"{variance['configuration'].sd.value:.4f}",
        "noise": f"{variance.noise_sd.value:.4f}",
        "noise that reorders": f"{variance.ranking_noise_sd.value:.4f}",
    }


def jackknife(statistic: Callable[[pd.DataFrame], float], scores: pd.DataFrame) -> Estimate:
    """Leaves out each partition in turn."""
    left_out = np.array([statistic(scores.drop(columns=column)) for column in scores])
    freedom = len(left_out) - 1
    return t_interval(statistic(scores), np.sqrt(freedom * left_out.var()), freedom)


def rank_correlation(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    """Of the networks' means. The two tasks' subjects differ, so their errors add."""

    def spearman(a: pd.DataFrame, b: pd.DataFrame) -> float:
        return a.mean(axis=1).corr(b.mean(axis=1), method="spearman")

    one = jackknife(lambda scores: spearman(scores, second), first)
    other = jackknife(lambda scores: spearman(first, scores), second)
    return one.widened(other.value - other.low, other.high - other.value).clipped(-1, 1)


def transfer(tasks: Tasks, target: str) -> tuple[str, int, Estimate]:
    """The network with the best mean rank on the other tasks; its place on the target; and its
    lead there over the median network, in Dice."""
    ranks = [scores.mean(axis=1).rank() for name, scores in tasks.items() if name != target]
    chosen, scores = pd.concat(ranks, axis=1).mean(axis=1).idxmax(), tasks[target]
    means = scores.mean(axis=1)
    lead = mean_interval((scores.loc[chosen] - scores.median()).to_numpy())
    return chosen, int((means > means[chosen]).sum()) + 1, lead


def signal_and_noise() -> str:
    found = {name: description(fair_scores(open_table(name))) for name in DESCRIBED}
    rows = ([f"`{name}`", *figures.values()] for name, figures in found.items())
    return markdown(["table", *found[DESCRIBED[0]]], rows)


@cache
def opened(*names: str) -> Tasks:
    return comparable_tasks({name: open_table(name) for name in names})


def correlations(suite: Mapping[str, str]) -> str:
    tasks, rows = opened(*suite.values()), []
    names = list(tasks)
    for place, name in enumerate(names[1:], start=1):
        found = [f"{rank_correlation(tasks[other], tasks[name]):.2f}" for other in names[:place]]
        rows.append([f"`{name}`", *found, *[""] * (len(names) - 1 - place)])
    header = "Spearman between mean scores", *(f"`{name}`" for name in names[:-1])
    return markdown(header, rows)


def transfers(*suites: Mapping[str, str]) -> str:
    rows = []
    for tasks in (opened(*suite.values()) for suite in suites):
        for name, scores in tasks.items():
            _, place, lead = transfer(tasks, name)
            rows.append([f"`{name}`", f"{place:,} of {len(scores):,}", f"{lead:+.3f}"])
    header = "tried on", "the configuration's place", "its lead over the median, in Dice"
    return markdown(header, rows)
