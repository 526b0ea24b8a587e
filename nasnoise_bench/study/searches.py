"""The study's searches: a row for each run and budget.

No searcher looks at its budget, so one run at the largest gives the answers at all the others.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.estimate import Estimate, from_draws, true_variances
from nasnoise_bench.benchmark import Benchmark, TableBenchmark, replay
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Trajectory
from nasnoise_bench.replicates import (
    BUDGET_UNIT,
    FOLDS,
    SEARCH_SETUPS,
    STANDARD_PARTITIONS,
    replicate_of_run,
    setup_cells,
)
from nasnoise_bench.search import Run
from nasnoise_bench.study import race_baselines
from nasnoise_bench.study.landscapes import HIDDEN, having, parts_of

PUBLISHED = ("ls", "gomea", "sagomea", "tpe")
FIXED = ("random", *PUBLISHED)
RACE, HALVING, RECHECK = "race", "halving", "recheck"
BUDGETS = tuple(multiple * BUDGET_UNIT for multiple in (1, 2, 4, 8))
SMALL_BUDGET = 225  # a tenth of the space core, under 1fold
_RACED_CELLS = 15


@dataclass(frozen=True)
class Searches:
    bench: TableBenchmark
    runs: int
    seed: int
    workers: int | None

    def steps(self) -> Iterator[tuple[str, Callable[[], pd.DataFrame]]]:
        for algorithm in FIXED:
            for setup in SEARCH_SETUPS:
                yield f"{algorithm}-{setup}", partial(self._search, algorithm, setup)
        yield RACE, partial(self._search, RACE, "3cv")
        yield HALVING, self._halve

    def check(self) -> None:
        space, bench = self.bench.space, self.bench
        if bench.default_fallback == "surrogate":
            return
        scores = (bench.query_many(space.architectures, "3cv", r) for r in (0, 15))
        if not space.enumerable or any(pd.isna(part).any() for part in scores):
            raise InputError(
                "Searches need every network on all 30 standard replicates, or a surrogate. "
                "Generate the rest, or run `nasnoise surrogate fit`."
            )

    def _search(self, algorithm: str, setup: str) -> pd.DataFrame:
        runs = replay(
            self.bench, algorithm, setup, max(BUDGETS), self.runs, self.seed, workers=self.workers
        )
        rows = [row for run in runs for row in self._answers(run)]
        if setup == "1fold":
            rows += [self._recheck(run, budget) for run in runs for budget in BUDGETS]
        return _frame(rows)

    def _answers(self, run: Run) -> Iterator[dict]:
        trajectory = run.trajectory
        for budget in (SMALL_BUDGET, *BUDGETS):
            paid, best = answer_at(trajectory, budget)
            yield self._row(run.algorithm, run.setup, run.run, budget, trajectory.archs[best]) | {
                "search_score": trajectory.scores[best],
                "architectures": len(set(trajectory.archs[:paid])),
                "simulated": bool(run.sources["surrogate"]),
            }

    def _recheck(self, run: Run, budget: int) -> dict:
        values = self._values(run.run)
        arch = race_baselines.recheck(run.trajectory, values, budget, _RACED_CELLS)
        row = self._row(run.algorithm, RECHECK, run.run, budget, arch)
        return row | {"simulated": bool(run.sources["surrogate"])}

    def _halve(self) -> pd.DataFrame:
        space, rows = self.bench.space, []
        most = len(space.architectures) if space.enumerable else max(BUDGETS)
        plans = {b: race_baselines.halving_rungs(b, _RACED_CELLS, most) for b in BUDGETS}
        for run in range(self.runs):
            drawn = space.sample_many(plans[max(BUDGETS)][0][0], self.seed * self.runs + run)
            answers = {a: self.bench.query(a, "3cv", replicate_of_run(run)) for a in drawn}
            values = {arch: answer.values for arch, answer in answers.items()}
            simulated = any("surrogate" in answer.sources for answer in answers.values())
            for budget, rungs in plans.items():
                arch = race_baselines.halve(drawn[: rungs[0][0]], values.__getitem__, rungs)
                rows.append(self._row(HALVING, "3cv", run, budget, arch) | {"simulated": simulated})
        return _frame(rows)

    def _values(self, run: int) -> race_baselines.Values:
        return lambda arch: self.bench.query(arch, "3cv", replicate_of_run(run)).values

    def _row(self, algorithm: str, setup: str | None, run: int, budget: int, arch: str) -> dict:
        replicate = replicate_of_run(run)
        landscape = self.bench._landscape("3cv", replicate, None)
        independent, test = landscape.held_out(arch)
        parts = np.array([self._cv(arch, replicate // FOLDS + offset) for offset in HIDDEN]).T
        return {
            "algorithm": algorithm,
            "setup": setup,
            "budget": budget,
            "run": run,
            "replicate": replicate,
            "landscape": replicate // FOLDS,
            "arch": arch,
            "search_score": None,
            "independent_score": independent,
            "independent_source": landscape.independent_source(arch),
            "test_score": test,
            "architectures": None,
            **dict(zip(parts_of("independent_score"), parts[0], strict=True)),
            **dict(zip(parts_of("test_score"), _about(parts[1], test), strict=True)),
        }

    def _cv(self, arch: str, partition: int) -> tuple[float, float]:
        """The score on one partition, and the test score of its trainings or NaN."""
        replicate = FOLDS * (partition % STANDARD_PARTITIONS)
        oracle = self.bench._scores_for(None).test_oracle(setup_cells("cv", replicate))
        return self.bench.query(arch, "cv", replicate).score, oracle.query(arch)[0]


def answer_at(trajectory: Trajectory, budget: int) -> tuple[int, int]:
    """The evaluations that a smaller budget pays for, and the index of the answer by then."""
    paid = int(trajectory.trainings.searchsorted(budget, side="right"))
    return paid, trajectory.elitists[paid - 1]


def _about(parts: np.ndarray, mean: float | None) -> np.ndarray:
    """With few test subjects some cells have none, and then the parts only repeat the mean."""
    return np.full(len(parts), mean, float) if mean is None or np.isnan(parts).any() else parts


def with_regret(runs: pd.DataFrame, bench: Benchmark) -> pd.DataFrame:
    """Regret is measured from the best independent score of the run's landscape: that of the
    whole space where it is stored, else the best that any run found."""
    best = runs.groupby("landscape")["independent_score"].max()
    space = bench.space
    if space.enumerable:
        for landscape in best.index:
            stored = pd.Series(
                bench.query_many(space.architectures, "independent", FOLDS * landscape)
            )
            best[landscape] = max(best[landscape], stored.max())
    size = len(space.architectures) if space.enumerable else float("nan")
    scores = ["independent_score", *parts_of("independent_score")]
    regrets = runs[scores].rsub(runs["landscape"].map(best), axis=0)
    regrets.columns = ["regret", *parts_of("regret")]
    return runs.join(regrets).assign(visited=runs["architectures"] / size)


def search_spread(runs: pd.DataFrame) -> Estimate | None:
    """The SD of the independent score when only the seed of the default search changes."""
    ours = having(runs, algorithm="sagomea", setup="cv", budget=BUDGETS[2])
    if (freedom := len(ours) - STANDARD_PARTITIONS) < 1:
        return None
    scores = ours["independent_score"]
    squares = (scores - scores.groupby(ours["landscape"]).transform("mean")).pow(2).sum()
    return from_draws(true_variances(squares / freedom, freedom, np.random.default_rng(0))).root()


def is_simulated(runs: pd.DataFrame) -> bool:
    return bool(runs["simulated"].any() or (runs["independent_source"] == "surrogate").any())


def _frame(rows: list[dict]) -> pd.DataFrame:
    numbers = ("search_score", "independent_score", "test_score", "architectures")
    return pd.DataFrame(rows).astype(dict.fromkeys(numbers, float))
