"""A table's record of its live searches, from which anyone can replay them without scans.

A repeatable searcher is run again, and its path must match the recorded hash. Any other searcher's
path is stored whole, since a table must never run somebody's code.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import partial

import pyarrow as pa

from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search import Run
from nasnoise_bench.search.searcher import Searcher, of_function
from nasnoise_bench.search.searchers import ALGORITHMS, find_searcher
from nasnoise_bench.store import Table
from nasnoise_bench.store.shards import RUNS


@dataclass(frozen=True)
class Record:
    """A row of the table's runs/ folder. `options` and `path` are JSON; `path` may be empty."""

    searcher: str
    options: str
    setup: str
    replicate: int
    seed: int
    run: int
    budget: int
    path_hash: str
    path: str

    @classmethod
    def of(cls, run: Run, searcher: Searcher) -> "Record":
        assert run.setup is not None and run.replicate is not None
        labels = options_as_json(run), run.setup, run.replicate, run.seed, run.run, run.budget
        name, path = recorded_name(searcher), _path_of(run)
        return cls(name, *labels, _hash(path), "" if searcher.repeatable else path)

    def __str__(self) -> str:
        return f"run {self.run} of {self.searcher} ({self.setup}, seed {self.seed})"

    def replaying_searcher(self) -> Searcher:
        options = json.loads(self.options)
        if self.path:
            follower = of_function(
                partial(_follow, self.path), self.searcher, single_trainings=True
            )
            return replace(follower, options=options)
        if self.searcher not in ALGORITHMS:
            raise InputError(f"This version has no searcher {self.searcher[:60]!r}.")
        return find_searcher(self.searcher).with_options(options)

    def is_of(self, run: Run) -> bool:
        return _hash(_path_of(run)) == self.path_hash


def recorded_name(searcher: Searcher) -> str:
    """A user's function with a built-in searcher's name is marked, so that nothing pools them."""
    return searcher.name + " (own)" * (not searcher.built_in and searcher.name in ALGORITHMS)


def options_as_json(run: Run) -> str:
    return json.dumps(dict(run.options), sort_keys=True, default=repr)


def stored_records(table: Table) -> list[Record]:
    """All records. A run that was continued has a record for each budget that it ended at."""
    return [Record(**row) for row in table.read_kind(RUNS).to_pylist()]


def read_records(table: Table) -> list[Record]:
    """The table's records. A run that was continued is listed only with its largest budget."""
    longest: dict[Record, Record] = {}
    for record in sorted(stored_records(table), key=lambda record: record.budget):
        known = not record.path and record.searcher in ALGORITHMS
        continues = known and not find_searcher(record.searcher).reads_budget
        longest[replace(record, budget=0, path_hash="") if continues else record] = record
    return sorted(longest.values(), key=lambda r: (r.searcher, r.options, r.setup, r.seed, r.run))


def store_record(table: Table, record: Record) -> None:
    if record not in stored_records(table):
        table.writable().shards(RUNS).write(pa.Table.from_pylist([asdict(record)], RUNS.schema))


def _path_of(run: Run) -> str:
    """The run as JSON: what each evaluation trained, and where the answer changed."""
    trajectory = run.trajectory
    answers = [trajectory.first_answer, *trajectory.best_archs]
    path = {
        "archs": trajectory.archs,
        "replicates": trajectory.replicates.tolist(),
        "epochs": None if trajectory.epochs is None else trajectory.epochs.tolist(),
        "answers": {i: a for i, a in enumerate(answers) if a != (answers[i - 1] if i else None)},
    }
    return json.dumps(path, separators=(",", ":"))


def _hash(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:16]


def _follow(text: str, evaluator: Evaluator, seed: int, /, **_: object) -> None:
    path = json.loads(text)
    for entry in range(len(path["archs"]) + 1):
        if answer := path["answers"].get(str(entry)):
            evaluator.recommend(answer)
        if entry == len(path["archs"]):
            return
        arch, replicates = path["archs"][entry], path["replicates"][entry]
        if len(replicates) > 1:
            evaluator(arch)
        else:
            evaluator.train(arch, replicates[0], path["epochs"] and path["epochs"][entry])
