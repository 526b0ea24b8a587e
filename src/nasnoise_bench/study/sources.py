"""The comparison of Bouthillier et al. (MLSys 2021): how far the score moves when one source of
variance changes and all others stay fixed, with the search over hyperparameters as one source."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.estimate import NORMAL_QUANTILE, Estimate
from nasnoise_bench.analysis.noise.sources import comparable_sources
from nasnoise_bench.benchmark import TableBenchmark, replay
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.table_view.trainings import read_table
from nasnoise_bench.store import Table
from nasnoise_bench.study.figures import columns, named

TRIALS = 200
# The paper repeats a search 20 times. Most searches end on a few configurations, so 20 are too few.
SEARCHES = 200
# A trial is a whole training, so none is paused.
SEARCHERS = {"random": "random search", "bayes:pause_at=1": "Bayesian search"}
SCORES = {"validation": "dice", "test": "test_dice"}
REPLICATE = 0  # A plan's `vary` starts from this replicate too, so all sources are comparable.


def one_at_a_time(bench: TableBenchmark, seed: int, workers: int | None) -> pd.DataFrame:
    """A row for each `score` and `source`, with its SD. `of_split` is its SD over the split's.

    `results` counts the trainings or searches, and `answers` the searches' different answers.
    """
    answers = _answers(bench, seed, workers)
    rows = []
    for score, column in SCORES.items():
        fixed = bench.standard.frame(column)[REPLICATE]
        if fixed.isna().all():  # The table has no test subjects for this replicate.
            continue
        found = list(_training_sources(bench.table, column))
        split = next((row for row in found if row["source"] == "split"), None)
        for source, archs in answers.items():
            sd = spread(fixed[archs].to_numpy())
            ratio = None
            if sd and split:
                ratio = over_split(sd, Estimate(split["value"], split["low"], split["high"]))
            counts = {"source": source, "results": len(archs), "answers": len(set(archs))}
            figure = columns(sd) if sd else columns(None) | {"value": 0.0}
            found.append(counts | figure | named("of_split", columns(ratio)))
        rows += [{"score": score} | row for row in found]
    return pd.DataFrame(rows)


def spread(scores: NDArray) -> Estimate | None:
    """The SD with Bonett's interval (2006), which allows for heavy tails: most searches end near
    the best score, and a few far below it. None if all scores are equal."""
    if np.ptp(scores) == 0:
        return None
    count, sd = len(scores), scores.std(ddof=1)
    trimmed = int(count / (2 * np.sqrt(count - 4)))
    centre = np.sort(scores)[trimmed : count - trimmed].mean()
    kurtosis = np.mean((scores - centre) ** 4) / scores.var() ** 2
    correction = count / (count - NORMAL_QUANTILE)
    error = correction * np.sqrt((kurtosis - (count - 3) / count) / (count - 1))
    ends = sd * np.sqrt(correction * np.exp(NORMAL_QUANTILE * error * np.array([-1, 1])))
    return Estimate(sd, min(ends[0], sd), ends[1])


def over_split(sd: Estimate, split: Estimate) -> Estimate | None:
    """The ratio of two SDs that were measured independently. None if the split's SD may be 0."""
    if not split.low > 0:
        return None
    ratio = sd.scaled(1 / split.value)
    margins = 1 - split.value / split.high, split.value / split.low - 1
    return ratio.widened(*(ratio.value * margin for margin in margins)).clipped()


def _answers(bench: TableBenchmark, seed: int, workers: int | None) -> dict[str, list[str]]:
    """The answers of repeated searches. Only the searcher's seed changes between them."""
    space, scores = bench.space, bench.standard.frame("dice")[REPLICATE]
    if not space.enumerable or scores.reindex(space.architectures).isna().any():
        raise InputError(
            f"Repeating a search needs every configuration on replicate {REPLICATE}. "
            "`nasnoise generate` adds the rest."
        )
    if (size := len(space.architectures)) <= TRIALS:
        raise InputError(
            f"A search of {TRIALS} trials can try all {size} configurations, so its seed adds no "
            "variance."
        )
    searches = partial(replay, replicate=REPLICATE, fallback="error", workers=workers)
    return {
        source: [run.arch for run in searches(bench, name, "1fold", TRIALS, SEARCHES, seed)]
        for name, source in SEARCHERS.items()
    }


def _training_sources(table: Table, column: str) -> Iterator[dict]:
    results = read_table(
        table, score=column, minimize=None, sample="all", cells="all", preferred={}
    )
    variation = comparable_sources(results.frame)
    for source in variation.sources if variation else ():
        counts = {"source": source.name, "results": source.results, "answers": np.nan}
        yield counts | columns(source.sd) | named("of_split", columns(source.fraction_of_split))
