"""The tables that searchers compete on, and the suites that group the shipped ones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.arguments import MAX_SEED
from nasnoise_bench.benchmark import Benchmark, TableBenchmark, load
from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments.answers import HiddenScores
from nasnoise_bench.experiments.regret import partition_scores
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import BUDGET_UNIT
from nasnoise_bench.store import shipped_names
from nasnoise_bench.store.known_scans import recall_scans

ALL = "all"
# Where a task's scores come from. Only exhaustive tables are pooled as "all".
TABLE, SURROGATE, TRAIN = "table", "surrogate", "train"

_DATASETS = "breast", "hippocampus", "nuclei", "prostate"
SUITES = {
    "joint": tuple(f"{dataset}-joint" for dataset in _DATASETS),
    "core": tuple(f"{dataset}-core" for dataset in _DATASETS),
    "full": ("acdc-full", "prostate-full"),
}
_BUDGETS = {
    TABLE: (25, 50, 100, 200, 375, 750),
    SURROGATE: tuple(multiple * BUDGET_UNIT for multiple in (1, 2, 4, 8)),
    TRAIN: tuple(multiple * BUDGET_UNIT for multiple in (1, 2, 4)),
}
_LAST_ON_JOINT = 1500

Source = str | Path | Benchmark


class OpenTask:
    """A table opened as a task. `basis` is None if it is unfinished and has no fallback."""

    def __init__(self, source: Source, fallback: str | None = None) -> None:
        bench = source if isinstance(source, Benchmark) else load(source)
        if not isinstance(bench, TableBenchmark):
            raise InputError(
                f"{bench.name} holds imported results, and a task is a table. Compare searchers on "
                "it with `nasnoise search -o` and `nasnoise report --search`."
            )
        self.bench, self.name = bench, bench.name
        self.fallback = fallback or bench.default_fallback
        self.basis = None if self.fallback == "error" else self.fallback
        if bench.space.enumerable and not np.isnan(self.whole_space).any():
            self.basis, self.fallback = TABLE, "error"

    @property
    def hashes(self) -> tuple[str, str | None]:
        return self.bench.content_hash(self.fallback), self.bench.surrogate_hash(self.fallback)

    @cached_property
    def whole_space(self) -> NDArray:
        """The mean of each configuration on each partition, or NaN where a training is missing."""
        return partition_scores(self.bench, self.bench.space.architectures)

    @cached_property
    def hidden(self) -> HiddenScores:
        return HiddenScores(self.bench.standard)

    def seed(self, seed: int) -> int:
        """The task's own seed. With one seed, tasks of one space would share draws and errors.

        Live runs keep the seed: they add rows, which changes the hash, and must repeat to resume.
        """
        offset = 0 if self.basis == TRAIN else int(self.hashes[0][:8], 16)
        return (seed + offset) % (MAX_SEED + 1)


def default_budgets(task: OpenTask, tasks: Sequence[OpenTask]) -> tuple[int, ...]:
    """The tasks that are pooled share their budgets."""
    assert task.basis
    spaces = {other.bench.space.name for other in tasks if other.basis == TABLE}
    return _BUDGETS[task.basis] + (_LAST_ON_JOINT,) * (task.basis == TABLE and spaces == {"joint"})


def open_tasks(sources: Source | Sequence[Source], fallback: str | None) -> list[OpenTask]:
    listed = [sources] if isinstance(sources, Source) else sources
    if not (tasks := [OpenTask(source, fallback) for source in listed]):
        raise InputError("There is no task. Name an exhaustive table, or one with a surrogate.")
    for task in tasks:
        if not task.basis:
            raise InputError(
                f"{task.name} is no task: that takes every configuration on all 30 standard "
                "replicates, or a surrogate. Generate the rest, run `nasnoise surrogate fit`, or "
                "give --fallback train."
            )
    tasks = list({(task.name, task.hashes): task for task in tasks}.values())
    for number, task in enumerate(tasks):
        if task.name in (ALL, *(other.name for other in tasks[:number])):
            raise InputError(
                f"The name {task.name} is taken, so it cannot stand for the task "
                f"{task.bench.table.folder}. Rename that folder."
            )
        for other in tasks[:number]:
            if other.hashes == task.hashes:
                raise InputError(f"{other.name} and {task.name} hold the same rows. Leave one out.")
    return sorted(tasks, key=lambda task: task.basis != TABLE)


def open_suite(suite: str | None, fallback: str | None) -> tuple[str, list[OpenTask], list[str]]:
    """The suite's name, its tasks, and notes on what it lacks."""
    if suite == "full" or (suite is None and fallback in (SURROGATE, TRAIN)):
        return "full", open_tasks(SUITES["full"], fallback), []
    if suite not in (None, *SUITES):
        raise InputError(f"There is no suite {suite!r}. Choose one of: {', '.join(SUITES)}.")
    names = SUITES[suite or "joint"]
    present = [name for name in names if name in shipped_names()]
    opened = map(OpenTask, present if suite or len(present) == len(names) else ())
    tasks = [task for task in opened if task.basis == TABLE]
    if len(tasks) == len(names):
        return suite or "joint", tasks, []
    if suite is None:
        _, tasks, notes = open_suite("core", fallback)
        return "core", tasks, ["The suite is core, since the joint tables are unfinished.", *notes]
    if not tasks:
        raise InputError(
            f"This version has no finished table of the suite {suite}. Choose another suite, or "
            "name a table with --task."
        )
    lacking = [name for name in names if name not in {task.name for task in tasks}]
    return suite, tasks, [f"The suite {suite} is without the unfinished {', '.join(lacking)}."]


def with_scans(
    tasks: Sequence[OpenTask], folders: Sequence[str | Path], workers: int | None
) -> tuple[list[OpenTask], list[str]]:
    """Gives each live task the folder that holds its scans. Also returns why any is left out."""
    kept, causes = [], []
    several = sum(task.basis == TRAIN for task in tasks) > 1 or len(folders) > 1
    for task in tasks:
        if task.basis != TRAIN:
            kept.append(task)
            continue
        table, options, cause = task.bench.table, task.bench.live.options, None
        known = options.data or recall_scans(table.info)
        for folder in [*folders, *[known] * bool(known or not folders)]:
            data = user_path(folder).absolute() if folder else None
            chosen = replace(options, data=data, workers=workers or options.workers)
            task.bench = TableBenchmark(table, chosen)
            try:
                if several:
                    task.bench.live.row_maker  # noqa: B018 (It checks the scans' hashes.)
            except InputError as error:
                cause = cause or f"{task.name} is left out: {error}"
            else:
                kept.append(task)
                break
        else:
            causes.append(str(cause))
    return kept, causes
