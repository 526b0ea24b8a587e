"""How well the shipped surrogates predict networks that they have not seen."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from nasnoise_bench import load
from nasnoise_bench.formats.table_view.selection import CHOSEN_BY_SCORE
from nasnoise_bench.space import is_shaped
from nasnoise_bench.store import open_table
from nasnoise_bench.study.replicate_scores import ReplicateScores
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.storage import load_surrogate
from nasnoise_bench.surrogate.validation import GroupFigures, validate
from result_tables.text import markdown

TABLES = "acdc-full", "prostate-full"
SEARCHED = "acdc-full"
GROUPS = {"uniform": "whole space", "shaped": "shaped"}
RANKINGS = {
    "surrogate": "the surrogate's mean",
    "one_training": "one other real training",
    "lead": "the surrogate's lead over it",
    "ceiling": "the noise ceiling",
    "simulated": "between two simulated trainings",
}


@cache
def validated(name: str) -> tuple[GroupFigures, ...]:
    table = open_table(name)
    return validate(
        table, [sample for sample in CHOSEN_BY_SCORE if sample in table.samples()]
    ).groups


def errors() -> str:
    header = "mean error for one training, in Dice", "real trainings inside its 90% intervals"
    rows = (
        [
            f"`{name}`",
            f"{GROUPS[found.group]}: {found.architectures:,}",
            f"{found.error:.4f}",
            f"{found.coverage:.1%}",
        ]
        for name in TABLES
        for found in validated(name)
    )
    return markdown(["table", "networks", *header], rows)


def rankings(name: str) -> str:
    header, columns = [f"`{name}`: Spearman with a real training"], []
    for found in validated(name):
        assert found.ranking and found.top_ranking
        header += [
            f"{GROUPS[found.group]} ({found.ranking.architectures} networks)",
            "their top 20%",
        ]
        columns += [found.ranking, found.top_ranking]
    rows = []
    for figure, words in RANKINGS.items():
        estimates = (getattr(column, figure) for column in columns)
        rows.append([words, *(f"{one:.2f}" if one else "" for one in estimates)])
    return markdown(header, rows)


def expected(surrogate: Surrogate, real: pd.DataFrame) -> NDArray:
    """Each network's expected mean over the replicates that are the columns of `real`."""
    archs, levels = real.index.tolist(), (np.arange(50) + 0.5) / 50
    return np.mean([surrogate.quantiles(archs, q)[:, real.columns] for q in levels], axis=(0, 2))


def _agreement(surrogate: Surrogate, real: pd.DataFrame) -> list[str]:
    predicted, means = expected(surrogate, real), real.mean(axis=1)
    low, high = (surrogate.quantiles(real.index.tolist(), q)[:, real.columns] for q in (0.05, 0.95))
    return [
        str(len(real)),
        f"{predicted.mean():.4f}",
        f"{means.mean():.4f}",
        f"{stats.spearmanr(predicted, means).statistic:.2f}",
        f"{((low <= real) & (real <= high)).to_numpy().mean():.0%}",
    ]


def searched_networks() -> str:
    bench, groups = load(SEARCHED), {}
    surrogate, scores = load_surrogate(bench.table), ReplicateScores.of(bench.table)
    assert surrogate
    for run in bench.recorded_runs():
        # Only the shaped networks count, since telling the others from them is easy.
        shaped = list(filter(is_shaped, run.trajectory.archs))
        groups[f"shaped ones that `{run.algorithm}` tried"] = scores.standard.loc[
            shaped, [run.replicate]
        ]
    groups["the winners"] = scores.complete.loc[list(bench.table.planned_samples()["top"])]
    header = "predicted mean Dice", "real mean Dice", "Spearman", "inside its 90% intervals"
    return markdown(
        ["networks", "number", *header],
        ([name, *_agreement(surrogate, real)] for name, real in groups.items()),
    )
