"""The study's searches, replayed or recorded: a row for each run and budget."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.estimate import Estimate, from_draws, true_variances
from nasnoise_bench.analysis.searching.landscapes import parts_of
from nasnoise_bench.benchmark import TableBenchmark
from nasnoise_bench.benchmark.tables.records import options_as_json, stored_records
from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments import regret
from nasnoise_bench.experiments.answers import answer_rows
from nasnoise_bench.experiments.steps import Step
from nasnoise_bench.replicates import BUDGET_UNIT, FOLDS, SEARCH_SETUPS
from nasnoise_bench.search import Run
from nasnoise_bench.search.searchers import find_searcher
from nasnoise_bench.store import Table
from nasnoise_bench.study.experiment import COMPARED, PUBLISHED, RANDOM_SETUP, read_at
from nasnoise_bench.study.figures import having

BUDGETS = tuple(multiple * BUDGET_UNIT for multiple in (1, 2, 4, 8))
SMALL_BUDGET = 225  # a tenth of the space core, under 1fold

_DESIGN = ["algorithm", "setup", "budget"]


def replayed_steps(bench: TableBenchmark, exhaustive: bool, runs: int, seed: int) -> list[Step]:
    if bench.default_fallback != "surrogate" and not exhaustive:
        raise InputError(
            "Searches need every configuration on all 30 standard replicates, a surrogate, or "
            "recorded runs on two partitions. Generate the rest, run `nasnoise surrogate fit`, or "
            "add --live."
        )
    return [
        Step(bench, find_searcher(algorithm), setup, (SMALL_BUDGET, *BUDGETS), runs, seed)
        for algorithm, setup in product(COMPARED, SEARCH_SETUPS)
    ]


def recorded_rows(table: Table, runs: Sequence[Run]) -> pd.DataFrame:
    """The answers of live runs, at each budget where the table has their independent score.

    A run that was continued to a larger budget also keeps the answers at its earlier budgets.
    """
    read: dict[tuple, set[int]] = defaultdict(set)
    for one in stored_records(table):
        key = one.searcher, one.options, one.setup, one.replicate, one.seed, one.run
        read[key] |= read_at(one.searcher, one.budget)
    groups = defaultdict(list)
    for run in runs:
        labels = run.algorithm, options_as_json(run), run.setup, run.replicate
        reached = frozenset(b for b in read[*labels, run.seed, run.run] if b <= run.budget)
        groups[*labels, reached].append(run)
    parts = [
        answer_rows(own, reached).assign(tuned=bool(own[0].options))
        for (*_, reached), own in groups.items()
    ]
    return pd.concat(parts, ignore_index=True).dropna(subset="independent_score")


def comparable(recorded: pd.DataFrame) -> pd.DataFrame:
    """The recorded answers that make a balanced experiment on two or more landscapes, if any do.

    Searches do not end in the order in which they start, so an experiment that is under way lacks
    some on its last landscapes. Those landscapes are left out.
    """
    rows = having(recorded, algorithm=COMPARED, setup=SEARCH_SETUPS, tuned=False)
    rows = rows[rows["algorithm"].isin(PUBLISHED) | (rows["setup"] == RANDOM_SETUP)]
    rows = rows[rows.groupby("setup")["landscape"].transform("nunique") > 1]
    # A trial or a longer run has budgets of its own, which must not replace the experiment's. So
    # only landscapes with every searcher count, and then only the budgets that most of them have.
    rows = having(rows, landscape=_whole_landscapes(rows.assign(budget=0)))
    counts = rows.groupby(_DESIGN)["landscape"].transform("nunique")
    rows = rows[counts == counts.groupby([rows["algorithm"], rows["setup"]]).transform("max")]
    whole = _whole_landscapes(rows)
    rows = having(rows, landscape=whole).drop(columns="tuned")
    return rows if len(whole) > 1 and rows["algorithm"].nunique() > 1 else rows[:0]


def _whole_landscapes(rows: pd.DataFrame) -> tuple[int, ...]:
    """The landscapes that have every combination of algorithm, setup and budget in these rows."""
    sizes = rows.drop_duplicates([*_DESIGN, "landscape"]).groupby("landscape").size()
    return tuple(sizes.index[sizes == len(rows.drop_duplicates(_DESIGN))])


def flattered(table: Table, runs: Sequence[Run], partitions: Iterable[int]) -> set[str]:
    """The networks that are in the table only because a search liked their scores on these
    partitions. Those scores are too good, so they cannot judge the networks."""
    wanted, answers = set(partitions), set[str]()
    for run in runs:
        if wanted.intersection((run.trajectory.replicates.ravel() // FOLDS).tolist()):
            answers.update(run.held_out)
    samples = table.planned_samples() if answers else {}
    return answers.difference(*(archs for name, archs in samples.items() if name != "search"))


def scored(rows: pd.DataFrame, bench: TableBenchmark, exhaustive: bool) -> pd.DataFrame:
    """Add the regret, the share of the space visited, and the search score on each partition.
    Intervals need the last of these, since under 3cv landscapes also share searched partitions."""
    runs = rows.drop(columns=["searcher", "seed", "evaluations", "stalled"]).reset_index(drop=True)
    names = parts_of("search_score")
    parts = runs[["search_score"] * len(names)].to_numpy(copy=True)
    for row in having(runs, setup="3cv").itertuples():
        values = bench.query(row.arch, "3cv", row.replicate).values
        parts[row.Index] = np.reshape(values, (len(names), FOLDS)).mean(axis=1)
    runs = runs.assign(**dict(zip(names, parts.T, strict=True)))
    space = bench.space
    whole = regret.partition_scores(bench, space.architectures) if exhaustive else None
    runs = regret.with_regret(runs, regret.best_hidden_scores(runs, whole))
    size = len(space.architectures) if space.enumerable else float("nan")
    return runs.drop(columns="raw_regret").assign(visited=runs["architectures"] / size)


def search_spread(runs: pd.DataFrame) -> Estimate | None:
    """The SD of the independent score when only the seed of the default search changes."""
    ours = having(runs, algorithm="sagomea", setup="cv", budget=BUDGETS[2])
    if (freedom := len(ours) - ours["landscape"].nunique()) < 1:
        return None
    scores = ours["independent_score"]
    squares = (scores - scores.groupby(ours["landscape"]).transform("mean")).pow(2).sum()
    return from_draws(true_variances(squares / freedom, freedom, np.random.default_rng(0))).root()


def is_simulated(runs: pd.DataFrame) -> bool:
    return bool(runs["simulated"].any() or (runs["independent_source"] == "surrogate").any())


def in_units(budget: int) -> str:
    """The budget as text, such as "4T" if it is a multiple of T."""
    multiple, rest = divmod(budget, BUDGET_UNIT)
    return f"{budget:,}" if rest else "T" if multiple == 1 else f"{multiple}T"
