"""Logs as IOHexperimenter's Analyzer writes them. Their "evaluations" are our trainings."""

import json
import math
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nasnoise_bench.search.run import Run

# We follow the layout of this release of IOHexperimenter. Readers choose their parser by it.
IOH_VERSION = "0.4.2"
_LOG = ("IOHprofiler_f*.json", "data_f*/IOHprofiler_f*.dat")
LOG_FILES = (*_LOG, *(f"searcher-*/{pattern}" for pattern in _LOG))


def write_logs(runs: Sequence[Run], folder: Path, table: str) -> None:
    """A log holds one searcher, so each of several searchers gets a numbered folder."""
    searchers: dict[tuple[str, str | None], list[Run]] = {}
    for run in runs:
        searchers.setdefault((run.label, run.setup), []).append(run)
    for number, ours in enumerate(searchers.values(), start=1):
        _write_log(ours, folder / f"searcher-{number}" if len(searchers) > 1 else folder, table)


def _write_log(runs: Sequence[Run], folder: Path, table: str) -> None:
    first = runs[0]
    info = ""
    if any(run.sources["surrogate"] for run in runs):
        table, info = f"{table}-surrogate", f"simulated by the surrogate {first.surrogate_hash}"
    # Tools tell problems apart by this number.
    number = zlib.crc32(table.encode(errors="replace")) % 10**6
    data = Path(f"data_f{number}") / f"IOHprofiler_f{number}_DIM{len(first.genotype)}.dat"
    document = {
        "version": IOH_VERSION,
        "suite": "nasnoise-bench",
        "function_id": number,
        "function_name": table,
        "maximization": not first.trajectory.minimize,
        "algorithm": {"name": "-".join(filter(None, (first.label, first.setup))), "info": info},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": [
            {
                "dimension": len(first.genotype),
                "path": data.as_posix(),
                "runs": [_describe(run) for run in runs],
            }
        ],
    }
    (folder / data).parent.mkdir(parents=True, exist_ok=True)
    (folder / data).write_text("".join(map(_improvements, runs)), "utf-8")
    (folder / f"IOHprofiler_f{number}.json").write_text(
        json.dumps(document, indent=1) + "\n", "utf-8"
    )


def _describe(run: Run) -> dict[str, object]:
    changes = _changes(run)
    found_at = math.ceil(run.trajectory.trainings[changes[-1]]) if changes else 0
    return {
        "instance": (run.replicate or 0) + 1,
        "evals": math.ceil(run.trainings),
        "best": {"evals": found_at, "y": run.search_score, "x": run.genotype},
    }


def _changes(run: Run) -> list[int]:
    """The evaluations that changed the answer or its score."""
    return np.flatnonzero(np.diff(run.trajectory.elitists, prepend=-1)).tolist()


def _improvements(run: Run) -> str:
    """The run's block of the .dat file: a line for each new answer, and for the last evaluation."""
    trajectory = run.trajectory
    logged = {index: trajectory.best_scores[index] for index in _changes(run)}
    if (last := len(trajectory) - 1) >= 0:
        scores = trajectory.best_scores if trajectory.chooses_answers else trajectory.scores
        logged.setdefault(last, scores[last])
    spent = np.ceil(trajectory.trainings).astype(int)  # The format counts in whole numbers.
    rows = {spent[at]: score for at, score in logged.items() if not math.isnan(score)}
    return "evaluations raw_y\n" + "".join(f"{at} {score:.10f}\n" for at, score in rows.items())
