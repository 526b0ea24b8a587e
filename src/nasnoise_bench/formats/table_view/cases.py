"""The per-case scores of some of a table's trainings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from nasnoise_bench.dice import case_dice
from nasnoise_bench.store import KEY, Table
from nasnoise_bench.store.cases import counts_by_split


def case_scores(table: Table, runs: pd.DataFrame, order: list[str], test: bool) -> pd.DataFrame:
    """A row for each of the `runs` and each of its test cases, or else its validation cases."""
    parts = [
        (run.repeat(len(dice.columns)), np.tile(cases, len(run)), dice.to_numpy().ravel())
        for run, cases, dice in _by_split(table, runs, test)
    ]
    run, case, score = map(np.concatenate, zip(*parts, strict=True))
    by_run = np.argsort(run, kind="stable")
    rows = runs[order].take(run[by_run]), _names(table).take(case[by_run])
    joined = pd.concat([part.reset_index(drop=True) for part in rows], axis=1)
    return joined.assign(score=score[by_run])


def case_deviations(table: Table, runs: pd.DataFrame, test: bool) -> pd.DataFrame:
    """For each case of each split, the mean over runs of its score minus its run's mean."""
    parts, names = [], _names(table)
    for run, cases, dice in _by_split(table, runs, test):
        labels = runs.iloc[run[0]][["partition", "split"]].to_dict()
        means = dice.sub(dice.mean(axis=1), axis=0).mean().to_numpy()
        parts.append(names.take(cases).assign(**labels, deviation=means))
    return pd.concat(parts, ignore_index=True).dropna(subset="deviation")


def _names(table: Table) -> pd.DataFrame:
    entries = table.info.cases_by_id.values()
    return pd.DataFrame([(one.id, one.subject) for one in entries], columns=["case", "subject"])


def _by_split(
    table: Table, runs: pd.DataFrame, test: bool
) -> Iterator[tuple[NDArray, NDArray, pd.DataFrame]]:
    """For each split: its runs' positions in `runs`, its cases' in `_names`, and their Dice."""
    counts, run = _counts(table, runs)
    known = pd.Index(table.info.cases_by_id)
    for split in counts_by_split(counts, table.info):
        kept = slice(split.validated, None) if test else slice(split.validated)
        dice = case_dice(split.overlap[:, kept], split.predicted[:, kept], split.reference[kept])
        yield run[split.rows], known.get_indexer(split.cases[kept]), pd.DataFrame(dice)


def _counts(table: Table, runs: pd.DataFrame) -> tuple[pa.Table, np.ndarray]:
    """The voxel counts of the `runs`, and each row's position in `runs`."""
    # Arrow keeps what earlier reads have freed, and would take this read's memory on top of it.
    pa.default_memory_pool().release_unused()
    counts = table.read([*KEY, "overlap", "predicted"])
    keys = pd.MultiIndex.from_frame(counts.select(KEY).to_pandas())
    run = pd.MultiIndex.from_frame(runs[list(KEY)]).get_indexer(keys)
    return (counts, run) if run.min() >= 0 else (counts.filter(run >= 0), run[run >= 0])
