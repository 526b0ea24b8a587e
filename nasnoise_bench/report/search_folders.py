"""The folders that `nasnoise search -o` writes, as rows for `analysis.compare_searchers`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import FOLDS

_FORMAT_VERSION = 1
_SCORES = ["search_score", "independent_score", "test_score"]
_POINTS = 10


@dataclass(frozen=True, eq=False)
class Searches:
    table: str
    runs: pd.DataFrame  # a row for each run and budget
    sources: dict[str, int]  # of the trainings
    simulated: bool  # whether a surrogate gave any score, in the search or after it


def read_searches(folders: Sequence[str | Path], *, partitioned: bool = True) -> Searches:
    """Each run's best so far, at budgets that all share. `partitioned` holds for our tables."""
    tables, summaries, trajectories = zip(
        *(_read(user_path(folder)) for folder in folders), strict=True
    )
    if len(names := list(dict.fromkeys(tables))) > 1:
        raise InputError(
            f"{folders[tables.index(names[1])]} is a search of {names[1]}, and {folders[0]} of "
            f"{names[0]}. Their scores do not compare: make a report for each."
        )
    summary = pd.concat(summaries, keys=range(len(folders)), names=["folder", None]).reset_index()
    # A search that was repeated with a larger budget begins with the same evaluations.
    summary = summary.sort_values("budget", kind="stable").drop_duplicates(
        ["algorithm", "setup", "replicate", "seed", "run"], keep="last"
    )
    limits = summary["budget"].unique()
    first = min(trajectory["trainings"].min() for trajectory in trajectories)
    steps = np.geomspace(min(5 * first, limits.min()), limits.max(), _POINTS).round()
    budgets = np.union1d([s for s in steps if np.abs(np.log(s / limits)).min() > 0.1], limits)
    by_run = [dict(list(trajectory.groupby("run"))) for trajectory in trajectories]
    # The folds of a partition share their independent evaluation, so they form one landscape.
    grouped = partitioned or summary["setup"].isin(["cv", "3cv"]).any()
    parts = []
    for number, run in enumerate(summary.sort_index().itertuples()):
        trajectory = by_run[run.folder][run.run]
        reached = budgets[(budgets >= trajectory["trainings"].min()) & (budgets <= run.budget)]
        latest = trajectory["trainings"].searchsorted(reached, side="right") - 1
        replicate = 0 if pd.isna(run.replicate) else int(run.replicate)
        setup = "" if pd.isna(run.setup) else run.setup
        rows = trajectory[_SCORES].iloc[latest].assign(budget=reached, run=number, setup=setup)
        rows["searcher"] = f"{run.algorithm}, {setup}" if setup else run.algorithm
        parts.append(rows.assign(landscape=replicate // FOLDS if grouped else replicate))
    sources = pd.DataFrame(summary["sources"].tolist()).sum()
    counts = {str(name): int(count) for name, count in sources.items() if count}
    simulated = "surrogate" in counts or summary["simulated"].any()
    return Searches(names[0], pd.concat(parts, ignore_index=True), counts, simulated)


def _read(folder: Path) -> tuple[str, pd.DataFrame, pd.DataFrame]:
    remedy = "Give a folder that `nasnoise search -o` wrote."
    summary_file, trajectory_file = folder / "search.json", folder / "trajectories.parquet"
    for file in summary_file, trajectory_file:
        if not file.is_file():
            raise InputError(f"{folder} has no {file.name}. {remedy}")
    try:
        document = json.loads(summary_file.read_bytes())
        if document["format"] <= _FORMAT_VERSION:
            summary = pd.DataFrame(document["runs"])[
                ["algorithm", "setup", "replicate", "seed", "run", "budget", "sources"]
            ].astype({"budget": int})
            sources = (run.get("independent_source") for run in document["runs"])
            summary["simulated"] = [source == "surrogate" for source in sources]
            trajectory = pd.read_parquet(trajectory_file, columns=["run", "trainings", *_SCORES])
            if set(summary["run"]) != set(trajectory["run"]):
                raise ValueError("its two files hold different runs")
            return str(document["table"]), summary, trajectory
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = str(error).partition("\n")[0][:120]
        raise InputError(f"{folder} is damaged ({cause}). {remedy}") from None
    raise InputError(f"{folder} is in a newer format. Upgrade NASNoise-Bench to read it.")
