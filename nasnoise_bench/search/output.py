"""Writing runs to a folder: a summary, their trajectories, and logs for IOHanalyzer."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.search.iohprofiler import write_logs
from nasnoise_bench.search.run import Run

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
SUMMARY_FILE = "search.json"
TRAJECTORY_FILE = "trajectories.parquet"
LOG_FOLDER = "iohprofiler"


def summary(runs: Sequence[Run], table: str) -> dict[str, object]:
    return {"format": FORMAT_VERSION, "table": table, "runs": [run.to_dict() for run in runs]}


def check_folder(folder: Path) -> None:
    """Refuse a place that cannot become a folder, before a long search finds that out."""
    folder = user_path(folder).absolute()
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that you can write to. Choose another.")


def write_runs(runs: Sequence[Run], folder: str | Path, table: str = "function") -> None:
    """The runs are those of one search. The files of an earlier one in `folder` are replaced."""
    folder = user_path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SUMMARY_FILE).write_text(json.dumps(summary(runs, table), indent=2) + "\n")
    trajectory_frame(runs).to_parquet(folder / TRAJECTORY_FILE, compression="zstd", index=False)
    write_logs(runs, folder / LOG_FOLDER, table)


def trajectory_frame(runs: Sequence[Run]) -> "pd.DataFrame":
    """One row an evaluation. The last five columns describe the best architecture so far."""
    import pandas as pd

    return pd.concat([pd.DataFrame(_columns(run)) for run in runs], ignore_index=True)


def _columns(run: Run) -> dict[str, object]:
    trajectory = run.trajectory
    elitists = trajectory.elitists
    best_archs = [trajectory.archs[index] for index in elitists]
    independent, test = np.array([run.held_out[arch] for arch in best_archs], float).T
    return {
        **{name: getattr(run, name) for name in ("algorithm", "setup", "replicate", "seed", "run")},
        "evaluation": np.arange(1, len(trajectory) + 1),
        "trainings": trajectory.trainings,
        "seconds": trajectory.seconds,
        "arch": trajectory.archs,
        "score": trajectory.scores,
        "values": trajectory.values.tolist(),
        "sources": trajectory.sources.tolist(),
        "best_arch": best_archs,
        "search_score": trajectory.scores[elitists],
        "independent_score": independent,
        "test_score": test,
        "independent_source": [run.held_out_sources.get(arch) for arch in best_archs],
    }
