"""The folders that `nasnoise search -o` writes, as rows for `analysis.compare_searchers`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.search.answers import SCORES, check_names_differ, part_columns, searcher_name
from nasnoise_bench.search.output import LABELS, NO_TABLE, StoredSearch, read_search

_POINTS = 10


@dataclass(frozen=True, eq=False)
class Searches:
    table: str
    runs: pd.DataFrame  # a row for each run and budget
    sources: dict[str, int]  # the number of trainings from each source
    simulated: bool  # whether a surrogate gave any score, in the search or after it
    minimize: bool | None  # None where no folder says
    table_changed: bool  # whether the runs saw different versions of the table


def read_searches(folders: Sequence[str | Path], *, partitioned: bool = True) -> Searches:
    """Reads each run's answer at budgets that all runs share.

    `partitioned` says that the searched replicates are folds of partitions, as in our tables.
    """
    stored = [read_search(folder) for folder in folders]
    table = _common_table(folders, stored)
    found = _distinct(stored)
    check_names_differ(run for run, _ in found)
    limits = np.unique([run["budget"] for run, _ in found])
    first = min((rows["trainings"].min() for _, rows in found if len(rows)), default=limits[0])
    steps = np.geomspace(min(max(5 * first, 1), limits[0]), limits[-1], _POINTS).round()
    budgets = np.union1d([s for s in steps if np.abs(np.log(s / limits)).min() > 0.1], limits)
    # The folds of a partition share their independent evaluation, so they form one landscape.
    grouped = (
        partitioned
        or any(run["setup"] in ("cv", "3cv") for run, _ in found)
        or any(part_columns()[0] in rows for _, rows in found)
    )
    parts = []
    for run, trajectory in found:
        setup, replicate = run["setup"] or "", run["replicate"] or 0
        rows = _answers(run, trajectory, budgets).assign(
            labels=repr([run[name] for name in LABELS]),
            limit=run["budget"],
            setup=setup,
            searcher=searcher_name(run["algorithm"], setup),
            landscape=replicate // FOLDS if grouped else replicate,
        )
        parts.append(rows)
    rows = pd.concat(parts, ignore_index=True)
    # Where a run was repeated with a larger budget, the smallest that reaches a point counts.
    rows = rows[rows["limit"] == rows.groupby(["labels", "budget"])["limit"].transform("min")]
    rows["run"] = rows.groupby(["labels", rows.groupby(["labels", "budget"]).cumcount()]).ngroup()
    sources = sum((Counter(run["sources"]) for run, _ in found), Counter[str]())
    return Searches(
        table,
        rows.drop(columns=["labels", "limit"]).reset_index(drop=True),
        {name: round(count) for name, count in sources.items()},
        simulated="surrogate" in sources
        or any(run.get("independent_source") == "surrogate" for run, _ in found),
        minimize=next((search.minimize for search in stored if search.minimize is not None), None),
        table_changed=len({run.get("content_hash") for run, _ in found}) > 1,
    )


def _common_table(folders: Sequence[str | Path], stored: Sequence[StoredSearch]) -> str:
    """The name of the table that all folders searched. Tables with equal rows count as one."""
    hashes = [{run.get("content_hash") for run in search.runs} - {None} for search in stored]
    for folder, search, known in zip(folders, stored, hashes, strict=True):
        if search.table != stored[0].table and not known & hashes[0]:
            raise InputError(
                f"{folder} is a search of {search.table}, and {folders[0]} of {stored[0].table}. "
                "Their scores do not compare: make a report for each."
            )
        if {search.minimize, stored[0].minimize} == {True, False}:
            raise InputError(
                f"One of {folder} and {folders[0]} minimises, and the other maximises. Their "
                "scores do not compare: make a report for each."
            )
    return next((search.table for search in stored if search.table != NO_TABLE), NO_TABLE)


def _distinct(stored: Sequence[StoredSearch]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """A run that several folders hold counts once. Its labels alone do not identify it."""
    found = {}
    for search in stored:
        for run, rows in zip(search.runs, search.trajectories, strict=True):
            labels = repr([run[name] for name in (*LABELS, "budget", "arch")])
            found[labels, tuple(rows["arch"])] = run, rows
    return list(found.values())


def _answers(run: dict[str, Any], trajectory: pd.DataFrame, budgets: NDArray) -> pd.DataFrame:
    if trajectory.empty:  # The searcher named its answer without any training.
        trajectory = pd.DataFrame([{name: run[name] for name in SCORES} | {"trainings": 0}])
    reached = budgets[(budgets >= trajectory["trainings"].min()) & (budgets <= run["budget"])]
    latest = trajectory["trainings"].searchsorted(reached, side="right") - 1
    scores = trajectory.iloc[latest].reindex(columns=[*SCORES, *part_columns()])
    return scores.astype(float).assign(budget=reached)
