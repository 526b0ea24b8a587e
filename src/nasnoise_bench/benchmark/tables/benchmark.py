"""A table as a benchmark."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nasnoise_bench.arguments import check_seed, count_threads, whole_number
from nasnoise_bench.benchmark.base import Benchmark
from nasnoise_bench.benchmark.tables.landscape import TableLandscape
from nasnoise_bench.benchmark.tables.live import LiveOptions, LiveTraining
from nasnoise_bench.benchmark.tables.pareto import pareto_front
from nasnoise_bench.benchmark.tables.records import Record, read_records, store_record
from nasnoise_bench.benchmark.tables.scores import TableScores
from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.evaluator import Answer
from nasnoise_bench.evaluator.landscape import Landscape
from nasnoise_bench.replicates import (
    EVERY,
    Replicate,
)
from nasnoise_bench.search import Run
from nasnoise_bench.search.searchers import Progress, Search, run_all
from nasnoise_bench.space.configurations import stored_configuration
from nasnoise_bench.space.genotype import NO_CELLS
from nasnoise_bench.space.spaces import Point
from nasnoise_bench.store import Table, open_table
from nasnoise_bench.store.shards import RUNS
from nasnoise_bench.store.standard import StandardView
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.storage import fit_command, load_surrogate, surrogate_file

if TYPE_CHECKING:
    import pandas as pd
    import torch


class TableBenchmark(Benchmark):
    def __init__(self, table: Table, options: LiveOptions) -> None:
        super().__init__()
        self.name, self.space, self.table = table.name, table.info.configurations, table
        self.live = LiveTraining(table, options)
        self._scores: dict[bool, TableScores] = {}
        if surrogate_file(table):
            self.default_fallback = "surrogate"

    def best(self) -> Answer:
        scores = self._scores_for(None)
        configurations = [arch for arch in scores.standard.archs if not scores.is_baseline(arch)]
        return self._best_of(configurations, self._landscape(EVERY, 0, "error"))

    def recorded_runs(self) -> tuple[Run, ...]:
        records = read_records(self.table)
        try:
            searches = [
                Search(
                    self.evaluator(record.setup, record.replicate, record.budget, "error"),
                    record.replaying_searcher(),
                    record.seed,
                    record.run,
                )
                for record in records
            ]
            runs = run_all(searches, count_threads(self.live.options.workers))
            for record, run in zip(records, runs, strict=True):
                if not record.is_of(run):
                    raise InputError(f"{record} takes another path than it did.")
        except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"The recorded runs of {self.name} do not replay: {cause} Restore the rows, use "
                f"the version that they name, or move {self.table.shards(RUNS).folder} away."
            ) from None
        return runs

    def search_live(
        self,
        searches: Sequence[Search],
        progress: Progress | None = None,
        finished: Callable[[Run], None] = lambda run: None,
    ) -> tuple[Run, ...]:
        """Make and record searches whose evaluators have the fallback `train`."""

        def record(search: Search) -> None:
            run = search.result()
            finished(run)
            store_record(self.live.table, Record.of(run, search.searcher))

        # A search waits for its trainings, so keeping the workers busy takes more searches than
        # workers. A user's function may not be safe in threads, and runs alone.
        side_by_side = len(searches) > 1 and all(search.searcher.built_in for search in searches)
        threads = 2 * self.live.count_workers() if side_by_side else 1
        return run_all(searches, threads, progress, record, self.live.interrupt)

    def to_pandas(self) -> "pd.DataFrame":
        return self.table.to_pandas()

    def content_hash(self, fallback: str | None = None) -> str:
        return self._scores_for(fallback).content_hash()

    def surrogate_hash(self, fallback: str | None = None) -> str | None:
        return self._surrogate.hash if (fallback or self.default_fallback) == "surrogate" else None

    def close(self) -> None:
        self.live.close()

    def refresh(self) -> None:
        """Take in the rows that another process has stored."""
        self.close()
        self.live = LiveTraining(self.table, self.live.options)
        self._scores.clear()
        self._landscapes.clear()

    def pareto_front(
        self, cost: str = "parameters", setup: str | None = None, replicate: int = 0
    ) -> tuple[str, ...]:
        replicates = self._queried(setup or EVERY, replicate, "error").replicates
        return pareto_front(self._scores_for(None), cost, replicates)

    def module(self, arch: Point, seed: int = 0) -> "torch.nn.Module":
        require_extra("torch", "torch")
        from nasnoise_bench.benchmark.tables.torch_parts import initial_module

        name, seed = self._landscape("1fold", 0, "error").key(arch), check_seed(seed)
        if (shape := self._scores_for(None).shape) is None:
            raise InputError(
                f"{self.name} does not say how many modalities its scans have. Train a network in "
                "it first."
            )
        configuration = stored_configuration(name)
        graph = shape.for_configuration(configuration).graph(configuration.network)
        return initial_module(graph, seed)

    def batches(
        self, replicate: int = 0, arch: Point | None = None
    ) -> Sequence[tuple["torch.Tensor", "torch.Tensor"]]:
        require_extra("torch", "torch")
        from nasnoise_bench.benchmark.tables.torch_parts import Batches

        name = NO_CELLS if arch is None else self._landscape("1fold", 0, "error").key(arch)
        standard = Replicate.standard(whole_number(replicate, "replicate"))
        return Batches(*self.live.stream(standard, name))

    def __reduce__(self) -> tuple[Callable[..., Benchmark], tuple]:
        table = self.table
        source = table.name if table.shipped else table.folder
        return _reopen, (source, table.user_rows, self.live.options)

    @property
    def standard(self) -> StandardView:
        """The rows that answer queries, with their scores, seconds and costs."""
        return self._scores_for(None).standard

    @cached_property
    def _surrogate(self) -> Surrogate:
        if surrogate := load_surrogate(self.table):
            return surrogate
        then = ", and add --user-rows here" if self.table.shipped else ""
        raise InputError(
            f"{self.name} has no surrogate. Use the fallback error or train; or run "
            f"`{fit_command(self.table)}`{then}."
        )

    def _scores_for(self, fallback: str | None) -> TableScores:
        table = self.live.table if fallback == "train" else self.table
        if table.user_rows not in self._scores:
            self._scores[table.user_rows] = TableScores(table)
        return self._scores[table.user_rows]

    def _make_landscape(self, setup: str, replicate: int, fallback: str) -> Landscape:
        train = self.live.train if fallback == "train" else None
        surrogate = self._surrogate if fallback == "surrogate" else None
        return TableLandscape(self._scores_for(fallback), setup, replicate, train, surrogate)


def _reopen(source: str | Path, user_rows: bool, options: LiveOptions) -> TableBenchmark:
    return TableBenchmark(open_table(source, user_rows=user_rows), options)
