"""The published experiment on real trainings: which searches it has, and running them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nasnoise_bench.benchmark import TableBenchmark
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import SEARCH_SETUPS, replicate_of_run, setup_cells
from nasnoise_bench.search import Run
from nasnoise_bench.search.searchers import Progress, Search, find_searcher

PUBLISHED = ("ls", "gomea", "sagomea", "tpe")
COMPARED = ("random", *PUBLISHED)
BAYES, BAYES_SETUP = "bayes", TableBenchmark.single_trainings_setup
CONTINUED = ("sagomea", "tpe")  # These run to twice the budget.
RANDOM_SETUP = "cv"


class LiveSearch(NamedTuple):
    searcher: str
    setup: str
    budget: int
    seed: int
    run: int


def read_at(searcher: str, budget: int) -> set[int]:
    """The budgets at which a live run's answers are compared: T, 2T and 4T, and 8T if continued."""
    usual = budget // 2 if searcher in CONTINUED else budget
    return {usual // 4, usual // 2, usual, budget} - {0}


@dataclass(frozen=True)
class Experiment:
    runs: int
    seed: int
    budget: int
    setups: Sequence[str] = SEARCH_SETUPS

    def __post_init__(self) -> None:
        for setup in self.setups:
            if setup not in SEARCH_SETUPS:
                raise InputError(
                    f"A study has no setup {setup!r}. Choose from: {', '.join(SEARCH_SETUPS)}."
                )
            if self.budget // 4 < (size := len(setup_cells(setup, 0))):
                raise InputError(
                    f"A quarter of the budget {self.budget} pays for no {setup} evaluation. Give "
                    f"at least {4 * size}."
                )

    def searches(self) -> Iterator[LiveSearch]:
        """All first runs come before any second one, so a stopped experiment stays balanced.

        `bayes` is no part of the published experiment, and comes after all of it.
        """
        for run in range(self.runs):
            for searcher in reversed(COMPARED):  # The longest start first.
                budget = self.budget * (2 if searcher in CONTINUED else 1)
                for setup in dict.fromkeys(self.setups):
                    if searcher in PUBLISHED or setup == RANDOM_SETUP:
                        yield LiveSearch(searcher, setup, budget, self.seed, run)
        if BAYES_SETUP in self.setups:
            for run in range(self.runs):
                yield LiveSearch(BAYES, BAYES_SETUP, self.budget, self.seed, run)


def run_live(
    bench: TableBenchmark, searches: Sequence[LiveSearch], progress: Progress | None = None
) -> None:
    """Run and record the searches, and train each answer on its independent replicates. A stored
    row is never retrained, so the same call goes on where a stopped one ended."""

    def score_answers(run: Run) -> None:
        for budget in sorted(read_at(run.algorithm, run.budget)):
            if answer := run.answer_at(budget):
                bench.query(answer.arch, "independent", run.replicate or 0, "train")

    planned = [
        Search(
            bench.evaluator(one.setup, replicate_of_run(one.run), one.budget, "train"),
            find_searcher(one.searcher),
            one.seed,
            one.run,
        )
        for one in searches
    ]
    bench.search_live(planned, progress, score_answers)
