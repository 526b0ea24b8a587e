"""Running the study, step by step."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pandas as pd

from nasnoise_bench.arguments import count_threads
from nasnoise_bench.benchmark import Benchmark, TableBenchmark, check_replay, load
from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments.steps import DamagedStep, Step, StepStore
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import STANDARD_PARTITIONS
from nasnoise_bench.search.searchers import Progress
from nasnoise_bench.store.summary import summarise
from nasnoise_bench.study import best, comparisons, pairs, searches, sources
from nasnoise_bench.study.findings import findings
from nasnoise_bench.study.folder import StudyFolder
from nasnoise_bench.study.noise import Noise
from nasnoise_bench.study.page import study_page
from nasnoise_bench.study.replicate_scores import ReplicateScores

DEFAULT_RUNS = 30


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path | None
    results: dict[str, pd.DataFrame]  # by the name of their file
    skipped: dict[str, str]  # the steps that the table cannot answer, and why


def as_table(source: str | Path | Benchmark) -> TableBenchmark:
    bench = source if isinstance(source, Benchmark) else load(source)
    if not isinstance(bench, TableBenchmark):
        raise InputError(
            f"{bench.name} holds imported results, not a table. Use `nasnoise report`."
        )
    return bench


def run_study(
    source: str | Path | Benchmark,
    output: str | Path | None = None,
    *,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
    store: StepStore | None = None,
) -> Study:
    """Without `output` it stores nothing, and makes no report."""
    check_replay("random", None, "T", runs, seed)
    if runs < STANDARD_PARTITIONS:
        raise InputError(f"{runs} runs do not reach all landscapes. Give 6 or more.")
    bench = as_table(source)
    table = bench.table
    if not len(bench.standard.rows):
        raise InputError(f"{table.name} has no trainings. `nasnoise generate` adds them.")
    identity = {
        "content_hash": bench.content_hash(),
        "surrogate_hash": bench.surrogate_hash(),
        "runs": int(runs),
        "seed": int(seed),
    }
    folder = None if output is None else StudyFolder(user_path(output), identity)

    noise, scores = Noise(table, seed), cache(lambda: ReplicateScores.of(table, bench.standard))
    recorded = bench.recorded_runs()

    def unflattered(partitions: Iterable[int]) -> ReplicateScores:
        return scores().without(searches.flattered(table, recorded, partitions))

    steps: dict[str, Callable[[], pd.DataFrame]] = {
        "ranks": noise.ranks,
        "winners": noise.winners,
        "variance": noise.variance,
        "false_alarms": noise.false_alarms,
        "one_pair": lambda: pairs.one_pair(scores()),
        "all_pairs": lambda: pairs.all_pairs(unflattered(range(STANDARD_PARTITIONS))),
        "best": lambda: best.best_networks(unflattered(best.SCORING)),
    }
    if bench.space.hyperparameters:
        steps["sources"] = lambda: sources.one_at_a_time(bench, seed, workers)
    results, skipped, answers, replays = {}, {}, [], list[Step]()
    exhaustive = summarise(table).exhaustive
    if recorded:
        results["recorded"] = searches.recorded_rows(bench.table, recorded)
        if not exhaustive and len(real := searches.comparable(results["recorded"])):
            answers.append(real)
            if len(beside := comparisons.bayes_leads(results["recorded"], real)):
                results["bayes"] = beside
    try:
        replays = [] if answers else searches.replayed_steps(bench, exhaustive, runs, seed)
    except InputError as error:
        skipped["runs"] = str(error)

    total = len(steps) + len(replays) + 1
    store = store or StepStore(folder.path if folder else None)
    # The statistics use one core, and the searches leave cores idle, so both run at once.
    with _second_thread() as beside:
        pending = {
            name: beside.submit(partial(folder.step, name, compute) if folder else compute)
            for name, compute in steps.items()
        }
        if count_threads(workers) == 1:
            wait(pending.values())
        for done, step in enumerate(replays):
            progress(done + sum(future.done() for future in pending.values()), total)
            if (rows := store.get(step)) is None:
                store.put(step, rows := step.run(workers))
            answers.append(rows)
        for name, future in pending.items():
            try:
                results[name] = future.result()
            except DamagedStep:
                raise
            except InputError as error:
                skipped[name] = str(error)
            progress(len(replays) + sum(future.done() for future in pending.values()), total)

    if answers:
        found = results["runs"] = searches.scored(pd.concat(answers), bench, exhaustive)
        results["means"], results["tests"] = comparisons.means(found), comparisons.tests(found)
        if len(overtuning := comparisons.overtuning(found)):
            results["overtuning"] = overtuning
        if len(leads := comparisons.over_baselines(found, scores().baselines)):
            results["baselines"] = leads
    results["findings"] = findings(results)
    if folder:
        page = study_page(table, identity, noise, results, skipped)
        folder.finish({name: frame for name, frame in results.items() if name not in steps}, page)
    progress(total, total)
    return Study(folder.path if folder else None, results, skipped)


@contextmanager
def _second_thread() -> Iterator[ThreadPoolExecutor]:
    # pandas saves and restores the filters of warnings, so calls that overlap on two threads would
    # leave the user's filters changed.
    with warnings.catch_warnings():
        thread = ThreadPoolExecutor(1)
        try:
            yield thread
        finally:
            thread.shutdown(cancel_futures=True)
