"""A search's folder, written and read: a summary, the trajectories, and logs for IOHanalyzer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nasnoise_bench import writing
from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.search.answers import held_out_parts, part_columns
from nasnoise_bench.search.iohprofiler import LOG_FILES, write_logs
from nasnoise_bench.search.run import Run, listed_runs
from nasnoise_bench.search.specs import searcher_label

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
SUMMARY_FILE = "search.json"
TRAJECTORY_FILE = "trajectories.parquet"
LOG_FOLDER = "iohprofiler"
NO_TABLE = "function"
LABELS = ("algorithm", "setup", "replicate", "seed", "run")

_PARTS = (TRAJECTORY_FILE, *(f"{LOG_FOLDER}/{pattern}" for pattern in LOG_FILES))
_is_summary = writing.has_keys("format", "runs")
# A run's fields, and the columns that repeat them in the last row of its trajectory.
_REPEATED = {"arch": "best_arch", "evaluations": "evaluation"} | {
    name: name for name in (*LABELS, "search_score", "independent_score", "test_score")
}


@dataclass(frozen=True, eq=False)
class StoredSearch:
    table: str
    minimize: bool | None  # None where the folder does not say
    runs: list[dict[str, Any]]  # from `Run.to_dict`; `algorithm` is the label, and `run` is unique
    trajectories: list["pd.DataFrame"]  # one for each run


def summary(runs: Sequence[Run], table: str) -> dict[str, object]:
    """The content of search.json. A renumbered run keeps its first number as `given_run`."""
    entries = [
        run.to_dict() | ({} if run is given else {"given_run": given.run})
        for run, given in zip(_numbered(runs), runs, strict=True)
    ]
    minimize = runs[0].trajectory.minimize
    return {"format": FORMAT_VERSION, "table": table, "minimize": minimize, "runs": entries}


def check_folder(folder: str | Path) -> None:
    """Refuse a folder that `write_runs` would refuse, before a long search begins."""
    writing.check_folder(user_path(folder), SUMMARY_FILE, _PARTS, _is_summary)


def write_runs(runs: Sequence[Run], folder: str | Path, table: str | None = None) -> None:
    """Write runs to a folder, whole or not at all.

    Args:
        runs: Runs on one table. If some share a number, all are numbered by their position.
        folder: An earlier search there is replaced, and no other file.
        table: A label. By default the name of the table that they searched.
    """
    _require_some(runs := listed_runs(runs))
    if len({run.trajectory.minimize for run in runs}) > 1:
        raise InputError("Some of these runs minimise and some maximise. Write a folder for each.")
    names = list(dict.fromkeys(run.table or NO_TABLE for run in runs))
    if len(names) > 1:
        raise InputError(f"These runs searched {names[0]} and {names[1]}. Write a folder for each.")
    table = names[0] if table is None else table
    with writing.staged_folder(user_path(folder), SUMMARY_FILE, _PARTS, _is_summary) as staged:
        (staged / SUMMARY_FILE).write_text(
            json.dumps(summary(runs, table), indent=2) + "\n", "utf-8"
        )
        trajectories = trajectory_frame(runs).to_parquet(compression="zstd", index=False)
        (staged / TRAJECTORY_FILE).write_bytes(trajectories)
        write_logs(runs, staged / LOG_FOLDER, table)


def read_search(folder: str | Path) -> StoredSearch:
    """Read what `write_runs` wrote. The summary and the trajectories must be of the same search."""
    import pandas as pd

    folder, remedy = user_path(folder), "Give a folder that `nasnoise search -o` wrote."
    for name in SUMMARY_FILE, TRAJECTORY_FILE:
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. {remedy}")
    try:
        document = json.loads((folder / SUMMARY_FILE).read_bytes())
        if document["format"] <= FORMAT_VERSION:
            runs = [_checked(run) for run in document["runs"]]
            _require_some(runs)
            with (folder / TRAJECTORY_FILE).open("rb") as file:
                trajectories = _split(pd.read_parquet(file), runs)
            if len({run["run"] for run in runs}) < len(runs):
                runs = [run | {"run": number} for number, run in enumerate(runs)]
            minimize = document.get("minimize")
            return StoredSearch(str(document["table"]), minimize, runs, trajectories)
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        cause = str(error).partition("\n")[0][:120]
        raise InputError(f"{folder} is damaged ({cause}). {remedy}") from None
    raise InputError(f"{folder} is in a newer format. Upgrade NASNoise-Bench to read it.")


def trajectory_frame(runs: Sequence[Run]) -> "pd.DataFrame":
    """A row for each evaluation. The columns from `best_arch` on describe the answer so far.

    Args:
        runs: If some share a number, all are numbered by their position.
    """
    import pandas as pd

    _require_some(runs := listed_runs(runs))
    return pd.concat([pd.DataFrame(_columns(run)) for run in _numbered(runs)], ignore_index=True)


def _require_some(runs: Sequence[object]) -> None:
    if not len(runs):
        raise InputError("There are no runs. Give at least one.")


def _numbered(runs: Sequence[Run]) -> Sequence[Run]:
    if len({run.run for run in runs}) == len(runs):
        return runs
    return [replace(run, run=number) for number, run in enumerate(runs)]


def _checked(run: dict[str, Any]) -> dict[str, Any]:
    counts = {name: int(run[name]) for name in ("budget", "evaluations", "run")}
    sources = {str(source): float(count) for source, count in dict(run["sources"]).items()}
    label = searcher_label(str(run["algorithm"]), None, dict(run.get("options", {})))
    read = {"sources": sources, "algorithm": label}
    return {name: run[name] for name in _REPEATED} | run | counts | read


def _split(rows: "pd.DataFrame", runs: Sequence[dict[str, Any]]) -> list["pd.DataFrame"]:
    """Split the rows into runs by position, since the runs of older folders may share a number."""
    import pandas as pd

    ends = np.cumsum([0, *(run["evaluations"] for run in runs)])
    numbers = "trainings", "search_score", "independent_score", "test_score"
    rows = rows.astype(dict.fromkeys(numbers, float) | {"arch": object})
    parts = [rows[start:end] for start, end in pairwise(ends)]

    def belongs(run: dict[str, Any], part: "pd.DataFrame") -> bool:
        if part.empty:
            return not run["evaluations"]
        pairs = ((run[name], part[column].iloc[-1]) for name, column in _REPEATED.items())
        return all((pd.isna(ours) and pd.isna(last)) or ours == last for ours, last in pairs)

    if ends[-1] != len(rows) or not all(map(belongs, runs, parts)):
        raise ValueError(f"{SUMMARY_FILE} and {TRAJECTORY_FILE} hold different runs")
    return parts


def _columns(run: Run) -> dict[str, object]:
    trajectory = run.trajectory
    best_archs = trajectory.best_archs
    held_out = np.array([run.held_out[arch] for arch in best_archs], float)
    independent, test = held_out.reshape(-1, 2).T
    names = part_columns() if run.held_out_parts else []
    parts = {arch: held_out_parts(run, arch) or [np.nan] * len(names) for arch in run.held_out}
    by_partition = np.reshape([parts[arch] for arch in best_archs], (len(best_archs), len(names)))
    return {
        **{name: getattr(run, name) for name in LABELS},
        "algorithm": run.label,
        "evaluation": np.arange(1, len(trajectory) + 1),
        "trainings": trajectory.trainings,
        "seconds": trajectory.seconds,
        "arch": trajectory.archs,
        "score": trajectory.scores,
        "values": trajectory.values.tolist(),
        "sources": trajectory.sources.tolist(),
        **({} if trajectory.epochs is None else {"epochs": trajectory.epochs}),
        "best_arch": best_archs,
        "search_score": trajectory.best_scores,
        "independent_score": independent,
        "test_score": test,
        "independent_source": [run.held_out_sources.get(arch) for arch in best_archs],
        **dict(zip(names, by_partition.T, strict=True)),
    }
