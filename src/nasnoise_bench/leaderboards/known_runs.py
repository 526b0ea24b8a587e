"""Runs that come with a table, so that a user need not make them: shipped and recorded ones.

A searcher's shipped runs are one Parquet file beside the table's rows. It holds each run's answer
and overtuning at each budget. The answers' held-out scores are always read from the table.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nasnoise_bench.benchmark import replay
from nasnoise_bench.benchmark.tables.records import read_records
from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments.answers import OVERTUNING, answer_rows
from nasnoise_bench.experiments.steps import Step
from nasnoise_bench.leaderboards.entrants import Entrant, Origin
from nasnoise_bench.leaderboards.tasks import TABLE, OpenTask
from nasnoise_bench.replicates import FOLDS, replicate_of_run
from nasnoise_bench.search.file_searchers import started
from nasnoise_bench.search.searcher import Searcher
from nasnoise_bench.search.searchers import Progress, find_searcher
from nasnoise_bench.writing import store_bytes

FORMAT_VERSION = 1
FOLDER = "shipped_runs"

_KEY = b"nasnoise_runs"
_FIGURES = ["search_score", *OVERTUNING]
_COLUMNS = ["run", "budget", "arch", "evaluations", "stalled", *_FIGURES]
_CHECKED_RUNS, _CHECKED_TRAININGS = 2, 100


@dataclass(frozen=True)
class ShippedRuns:
    """Runs 0 to `runs` - 1 of one searcher. `seed` is what `OpenTask.seed` gave.

    `library` names the package and version behind another project's optimiser.
    """

    path: Path
    name: str
    origin: Origin
    built_in: bool
    content_hash: str
    seed: int
    budgets: tuple[int, ...]
    runs: int
    library: str | None

    def rows(self, task: OpenTask, budgets: Collection[int], runs: int) -> pd.DataFrame:
        """The answers of the first `runs` runs, in the form that `Step.run` gives."""
        try:
            rows = pq.read_table(_opened(self.path), page_checksum_verification=True).to_pandas()
            if len(rows) != self.runs * len(self.budgets):
                raise ValueError
            rows = rows.loc[rows["budget"].isin(budgets) & (rows["run"] < runs), _COLUMNS]
            replicates = np.vectorize(replicate_of_run, [int])(np.arange(runs))[rows["run"]]
            labels = {"setup": self.origin.setup, "seed": self.seed, "replicate": replicates}
            rows = rows.assign(**labels, landscape=replicates // FOLDS)
            return task.hidden.added_to(rows.astype(dict.fromkeys(_FIGURES, float)))
        except (OSError, ValueError, KeyError, AssertionError):
            raise _damaged(self.path) from None

    def repeat(self, searcher: Searcher, task: OpenTask, budget: int | None = None) -> bool:
        """Whether the searcher repeats its first runs. A small default budget keeps this quick."""
        small = [budget for budget in self.budgets if budget <= _CHECKED_TRAININGS]
        budget = budget or max(small, default=self.budgets[0])
        count = min(_CHECKED_RUNS, self.runs)
        stored = self.rows(task, [budget], count).sort_values("run")
        anew = replay(task.bench, searcher, self.origin.setup, budget, count, self.seed)
        scores = np.array([run.search_score for run in anew], float)
        return (
            stored["arch"].tolist() == [run.arch for run in anew]
            and stored["evaluations"].tolist() == [run.evaluations for run in anew]
            and np.allclose(stored["search_score"], scores, rtol=1e-6, equal_nan=True)
        )


def shipped_runs(task: OpenTask) -> list[ShippedRuns]:
    """All of the table's shipped runs. The caller must skip any with an outdated content hash."""
    files = sorted((task.bench.table.folder / FOLDER).glob("*.parquet"))
    return list(map(_read_header, files)) if task.basis == TABLE else []


def ship(
    task: OpenTask,
    entrant: Entrant,
    budgets: tuple[int, ...],
    runs: int,
    workers: int,
    progress: Progress | None = None,
    library: str | None = None,
) -> tuple[Path, bool]:
    """Make the runs that a leaderboard of seed 0 would. Returns their file, and whether it is new.

    An earlier file with the same settings is kept, unless a built-in searcher no longer repeats it.
    """
    if task.basis != TABLE:
        raise InputError(f"{task.name} is not exhaustive. Only a finished table ships runs.")
    origin = entrant.origin(entrant.setup or task.bench.setup_for(entrant.searcher))
    origin = replace(origin, file=origin.file and Path(origin.file).name)
    path = task.bench.table.folder / FOLDER / (re.sub(r"[^\w.=-]", "_", entrant.name) + ".parquet")
    made = task.hashes[0], task.seed(0), budgets, runs, library
    header = ShippedRuns(path, entrant.name, origin, entrant.built_in, *made)
    is_there = path.is_file() and _read_header(path) == header
    if is_there and (not entrant.built_in or header.repeat(entrant.searcher, task, budgets[-1])):
        return path, False
    with started(entrant.searcher, workers) as searcher:
        whole = Step(task.bench, searcher, origin.setup, budgets, runs, header.seed, "error")
        rows = pd.concat(step.run(workers, progress) for step in whole.by_budget())
    if len(rows) < runs * len(budgets):
        raise InputError(f"{entrant.name} has no answer at some budget. Give larger budgets.")
    rows = rows[_COLUMNS].sort_values(["run", "budget"]).astype(dict.fromkeys(_FIGURES, "float32"))
    noted = {name: value for name, value in asdict(header).items() if name != "path"}
    noted |= {"format": FORMAT_VERSION, "version": version("nasnoise-bench")}
    table = pa.Table.from_pandas(rows, preserve_index=False)
    pq.write_table(
        table.replace_schema_metadata({_KEY: json.dumps(noted)}),
        content := pa.BufferOutputStream(),
        compression="zstd",
        compression_level=19,
        use_dictionary=False,  # A run's neighbouring budgets repeat values, which zstd finds.
        write_page_checksum=True,
    )
    store_bytes(path, content.getvalue().to_pybytes())
    return path, True


def _read_header(path: Path) -> ShippedRuns:
    try:
        noted = json.loads(pq.read_schema(_opened(path)).metadata[_KEY])
        if noted.pop("format") == FORMAT_VERSION:
            del noted["version"]
            parsed = {"origin": Origin(**noted["origin"]), "budgets": tuple(noted["budgets"])}
            return ShippedRuns(path, **noted | parsed)
    except (OSError, ValueError, KeyError, TypeError):
        raise _damaged(path) from None
    raise InputError(f"{path} is in a newer format. Upgrade NASNoise-Bench, or move it away.")


def _opened(path: Path) -> pa.BufferReader:
    return pa.BufferReader(path.read_bytes())


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Restore it, or move it away to make its runs anew.")


def recorded_answers(
    task: OpenTask, budgets: Sequence[int], landscapes: Collection[int]
) -> Iterator[tuple[Origin, pd.DataFrame]]:
    """Each recorded searcher's answers that can stand beside new runs on these landscapes.

    A budget is kept only if every landscape has an answer, and all have independent scores.
    """
    groups = defaultdict(list)
    records = read_records(task.bench.table)
    for record, run in zip(records, task.bench.recorded_runs(), strict=True):
        plans = bool(record.path) or find_searcher(record.searcher).reads_budget
        rows = answer_rows([run], [b for b in budgets if b == run.budget or not plans])
        groups[Origin(run.algorithm, record.setup, run.options)].append(rows)
    for origin, parts in groups.items():
        rows = pd.concat(parts, ignore_index=True)
        rows = rows[rows["landscape"].isin(landscapes)]
        # A run that is recorded with two different paths comes from two versions of a user's code.
        unclear = rows.duplicated(["seed", "run", "replicate", "budget"])
        unusable = (unclear | rows["independent_score"].isna()).groupby(rows["budget"])
        covered = rows.groupby("budget")["landscape"].transform("nunique") == len(landscapes)
        yield origin, rows[covered & ~unusable.transform("any")]
