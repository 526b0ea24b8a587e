"""Running the study, step by step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from nasnoise_bench.benchmark import TableBenchmark, check_replay, load
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import STANDARD_PARTITIONS
from nasnoise_bench.store import open_table
from nasnoise_bench.study import best, comparisons, pairs
from nasnoise_bench.study.cell_scores import CellScores
from nasnoise_bench.study.findings import findings
from nasnoise_bench.study.folder import REPORT_FILE, DamagedStep, StudyFolder
from nasnoise_bench.study.noise import Noise
from nasnoise_bench.study.page import study_page
from nasnoise_bench.study.searches import Searches, with_regret


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path
    results: dict[str, pd.DataFrame]  # by the name of their file
    skipped: dict[str, str]  # the steps that the table cannot answer, and why


def run_study(
    source: str | Path,
    output: str | Path,
    *,
    runs: int = 30,
    seed: int = 0,
    workers: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Study:
    check_replay("random", None, "T", runs, seed)
    if runs < STANDARD_PARTITIONS:
        raise InputError(f"{runs} runs do not reach all landscapes. Give 6 or more.")
    table, bench = open_table(source), load(source)
    assert isinstance(bench, TableBenchmark)
    if not len(table.read(["fold"])):
        raise InputError(f"{table.name} has no trainings. `nasnoise generate` adds them.")
    identity = {
        "content_hash": bench.content_hash(),
        "surrogate_hash": bench.surrogate_hash(),
        "runs": runs,
        "seed": seed,
        "version": version("nasnoise-bench"),
    }
    folder = StudyFolder(output, identity)

    noise, scores = Noise(table.folder, seed), cache(lambda: CellScores.of(table))
    steps: dict[str, Callable[[], pd.DataFrame]] = {
        "ranks": noise.ranks,
        "winners": noise.winners,
        "variance": noise.variance,
        "one_pair": lambda: pairs.one_pair(scores()),
        "all_pairs": lambda: pairs.all_pairs(scores()),
        "best": lambda: best.best_networks(scores()),
    }
    results, skipped = {}, {}
    searches = Searches(bench, runs, seed, workers)
    try:
        searches.check()
        search_steps = dict(searches.steps())
    except InputError as error:
        skipped["runs"], search_steps = str(error), {}
    total = len(steps) + len(search_steps) + 1
    for done, (name, compute) in enumerate(steps.items()):
        progress(done, total)
        try:
            results[name] = folder.step(name, compute)
        except DamagedStep:
            raise
        except InputError as error:
            skipped[name] = str(error)
    parts = []
    for done, (name, compute) in enumerate(search_steps.items(), start=len(steps)):
        progress(done, total)
        parts.append(folder.step(f"searches/{name}", compute))

    progress(total - 1, total)
    if parts:
        found = results["runs"] = with_regret(pd.concat(parts, ignore_index=True), bench)
        results["means"], results["tests"] = comparisons.means(found), comparisons.tests(found)
        results["race"] = comparisons.race_against_rivals(found)
    results["findings"] = findings(results)
    for name in results.keys() - steps.keys():  # Made anew each time, so never out of date.
        folder.store(name, results[name])
    study_page(table, identity, results, skipped).save(folder.path / REPORT_FILE)
    progress(total, total)
    return Study(folder.path, results, skipped)
