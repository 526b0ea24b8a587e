"""How often each setup orders two good configurations correctly."""

import math
from itertools import permutations

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.estimate import NORMAL_QUANTILE
from nasnoise_bench.analysis.win_rate import wins
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import FOLDS, SEARCH_SETUPS, STANDARD_PARTITIONS, setup_cells
from nasnoise_bench.study.figures import Figure, mean_of
from nasnoise_bench.study.replicate_scores import ReplicateScores, partition_means

GAP, TOLERANCE = 0.01, 0.002
EVALUATIONS = 30
_TOP, _LEAST_GOOD, _MOST_GOOD = 0.2, 20, 500


def one_pair(scores: ReplicateScores) -> pd.DataFrame:
    """A row for each setup and disjoint evaluation: the better configuration's lead in it.

    Among the configurations that have 90 further partitions, the pair with the gap nearest to GAP
    is chosen. Its true gap is taken to be the mean over all those partitions.
    """
    means = partition_means(scores.further)
    means = means[means.count(axis=1) >= 3 * EVALUATIONS].dropna(axis=1)
    if len(means) < 2 or len(means.columns) < 3 * EVALUATIONS:
        raise InputError(
            f"No two configurations have {3 * EVALUATIONS} partitions beyond the standard ones. "
            "Generate two good ones with --partitions 6-95."
        )
    overall = means.mean(axis=1)
    better, worse = min(
        permutations(means.index, 2), key=lambda p: abs(overall[p[0]] - overall[p[1]] - GAP)
    )
    if abs((gap := overall[better] - overall[worse]) - GAP) > GAP / 2:
        raise InputError(
            f"Of the configurations with further partitions, no two lie about {GAP} apart. The "
            f"nearest gap is {gap:.4f}."
        )
    triples = means.columns.to_numpy()[: 3 * EVALUATIONS].reshape(-1, 3)
    by_partition = means.loc[better] - means.loc[worse]
    by_replicate = scores.further.loc[better] - scores.further.loc[worse]
    rows = [
        {"evaluation": number, "setup": setup, "lead": lead}
        for number, triple in enumerate(triples)
        for setup, lead in (
            ("1fold", by_replicate[FOLDS * triple[0] + number % FOLDS]),
            ("cv", by_partition[triple[0]]),
            ("3cv", by_partition[triple].mean()),
        )
    ]
    return pd.DataFrame(rows).assign(better=better, worse=worse, gap=gap)


def all_pairs(scores: ReplicateScores) -> pd.DataFrame:
    """A row for each setup and partition: the share of pairs that it orders as `independent` does.

    A pair counts if `independent` puts it GAP ± TOLERANCE apart, and puts the better of the two
    among the top 20% or the best 20.
    """
    grid = scores.complete.to_numpy()
    rows = []
    for partition in range(STANDARD_PARTITIONS):
        first = FOLDS * partition
        independent = _score(grid, "independent", first)
        good = np.argsort(-independent)[: max(math.ceil(_TOP * len(grid)), _LEAST_GOOD)]
        good = good[:: len(good) // _MOST_GOOD + 1]
        near = np.abs(independent[good, None] - independent - GAP) <= TOLERANCE
        leaders, worse = np.nonzero(near)
        for setup in SEARCH_SETUPS if len(worse) else ():
            replicates = range(first, first + (FOLDS if setup == "1fold" else 1))
            seen = (_score(grid, setup, replicate) for replicate in replicates)
            share = np.mean([wins(score[good[leaders]] - score[worse]).mean() for score in seen])
            rows.append(
                {"setup": setup, "partition": partition, "pairs": len(worse), "share": share}
            )
    if not rows:
        raise InputError(
            f"No two configurations with all 30 standard replicates lie about {GAP} apart."
        )
    return pd.DataFrame(rows)


def paired_shares(differences: pd.Series) -> Figure:
    """The difference of two shares on the same evaluations, with Agresti and Min's interval."""
    count, total = len(differences) + 2, differences.sum()
    margin = NORMAL_QUANTILE * math.sqrt(differences.pow(2).sum() + 1 - total**2 / count) / count
    value, centre = differences.mean(), total / count
    return {"value": value, "low": centre - margin, "high": max(centre + margin, value)}


def over_partitions(shares: pd.Series) -> Figure:
    """The mean of six shares that overlap, and so count as three. Equal shares give no interval."""
    found = mean_of(shares if shares.nunique() > 1 else shares[:1])
    return {end: found["value"] + math.sqrt(2) * (found[end] - found["value"]) for end in found}


def _score(grid: np.ndarray, setup: str, replicate: int) -> np.ndarray:
    replicates = setup_cells(setup, replicate)
    return grid[:, [each.number for each in replicates]].mean(axis=1)
