"""Replaying searches on a benchmark."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

from nasnoise_bench.arguments import check_seed, count_threads, whole_number
from nasnoise_bench.benchmark.base import Benchmark, check_search_setup
from nasnoise_bench.benchmark.loading import load
from nasnoise_bench.benchmark.tables.benchmark import TableBenchmark
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import STANDARD_REPLICATES, parse_budget
from nasnoise_bench.search import Run
from nasnoise_bench.search.file_searchers import FileSearcher, find_unloaded, started
from nasnoise_bench.search.searcher import Options, Searcher
from nasnoise_bench.search.searchers import Algorithm, Progress, Search, run_all

MAX_RUNS = 100_000
_JOBS_PER_WORKER = 16  # so that all workers end at nearly the same time


def replay(
    bench: Benchmark | str | Path,
    algorithm: Algorithm = "sagomea",
    setup: str | None = None,
    budget: int | str = "4T",
    runs: int | None = None,
    seed: int = 0,
    *,
    replicate: int | None = None,
    fallback: str | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    options: Options | None = None,
) -> tuple[Run, ...]:
    """Run a searcher several times on a benchmark.

    Args:
        bench: A benchmark, or what `load` takes.
        algorithm: One of `search.ALGORITHMS`, your own `function(evaluator, seed)`, or
            "FILE.py:FUNCTION".
        setup: Which trainings a run sees. By default the benchmark's; a function, and a searcher
            that pays for single trainings, get `3cv`, or `half` on imported results.
        budget: Trainings a run: a number, or a multiple of T = 375 such as "4T".
        runs: By default 30, or one with the fallback `train`.
        seed: Each run derives its own seed from this.
        replicate: Puts all runs on this replicate. By default they take the replicates in turn.
        fallback: What answers where the table cannot: `error`, `surrogate` or `train`. The
            table records each run that had `train`, for `Benchmark.recorded_runs`.
        workers: Threads for a compiled searcher, or processes for a searcher from a file. By
            default one a core. They change no result.
        progress: Called with the trainings done and their total.
        options: The searcher's options, such as {"population": 50} for `evolution`. Your own
            function gets them as keyword arguments.

    Examples:
        >>> import nasnoise_bench as nb
        >>> runs = nb.replay("hippocampus-core", "tpe", budget=100, runs=2)
        >>> runs[0].arch, round(runs[0].independent_score, 4)
        ('dE-nR-uX-nV', 0.8257)
    """
    searcher = check_replay(algorithm, setup, budget, runs, seed).with_options(options)
    if not isinstance(bench, Benchmark):
        bench = load(bench)
    live, threads = fallback == "train", count_threads(workers)
    runs = (1 if live else STANDARD_REPLICATES) if runs is None else runs
    setup = bench.setup_for(searcher) if setup is None else setup
    plan = _Replay(range(runs), setup, parse_budget(budget), check_seed(seed), replicate, fallback)
    # Live runs take turns in one worker, since their trainings fill the cores.
    with started(searcher, 1 if live else min(threads, runs)) as searcher:
        if isinstance(searcher, FileSearcher):
            return _replay_in_workers(plan, bench, searcher, threads, progress)
        # A searcher in Python holds the GIL, so threads would only slow it down.
        return plan.run(bench, searcher, threads if searcher.threads else 1, progress)


@dataclass(frozen=True)
class _Replay:
    numbers: range
    setup: str
    budget: int
    seed: int
    replicate: int | None
    fallback: str | None

    def run(
        self, bench: Benchmark, searcher: Searcher, threads: int, progress: Progress | None
    ) -> tuple[Run, ...]:
        searches = []
        for number in self.numbers:
            replicate = self.replicate
            if replicate is None:
                replicate = bench.replicate_of_run(number, self.setup)
            evaluator = bench.evaluator(self.setup, replicate, self.budget, self.fallback)
            searches.append(Search(evaluator, searcher, self.seed, number))
        if self.fallback == "train" and isinstance(bench, TableBenchmark):
            return bench.search_live(searches, progress)
        return run_all(searches, threads, progress)

    def run_in_worker(
        self, pickled: bytes, searcher: Searcher, progress: Progress
    ) -> tuple[Run, ...]:
        with _open_once(pickled) if self.fallback != "train" else pickle.loads(pickled) as bench:
            return self.run(bench, searcher, 1, progress)


_open_once = cache(pickle.loads)


def _replay_in_workers(
    plan: _Replay, bench: Benchmark, searcher: FileSearcher, workers: int, progress: Progress | None
) -> tuple[Run, ...]:
    runs, live, done = len(plan.numbers), plan.fallback == "train", 0
    size = runs if live else max(runs // (_JOBS_PER_WORKER * workers), 1)
    parts = [replace(plan, numbers=plan.numbers[i : i + size]) for i in range(0, runs, size)]

    def advance(trainings: int) -> None:
        nonlocal done
        done += trainings
        if progress:
            progress(done, runs * plan.budget)

    try:
        jobs = [partial(part.run_in_worker, pickle.dumps(bench)) for part in parts]
        return tuple(chain.from_iterable(searcher.run_jobs(jobs, advance)))
    finally:
        if live and isinstance(bench, TableBenchmark):
            bench.refresh()


def check_replay(
    algorithm: Algorithm, setup: str | None, budget: int | str, runs: int | None, seed: int
) -> Searcher:
    """Refuse bad arguments before a table is opened or made, and return the searcher."""
    check_seed(seed)
    check_search_setup(setup)
    parse_budget(budget)
    if runs is not None and not 0 < whole_number(runs, "runs") <= MAX_RUNS:
        raise InputError(f"Cannot make {runs} runs. Choose 1 to {MAX_RUNS:,}.")
    return find_unloaded(algorithm)
