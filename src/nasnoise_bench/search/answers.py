"""What runs would have answered at smaller budgets, as rows for `analysis.compare_searchers`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import FOLDS, parse_budgets
from nasnoise_bench.search.run import Run, listed_runs

if TYPE_CHECKING:
    import pandas as pd

SCORES = ("search_score", "independent_score", "test_score")
_SAME_RUN = ("algorithm", "setup", "replicate", "seed", "budget", "content_hash")


def answer_frame(
    runs: Iterable[Run], budgets: int | str | Iterable[int | str] | None = None
) -> "pd.DataFrame":
    """The runs' answers, as `analysis.compare_searchers` takes them.

    If a searcher plans by its budget, a run made at a smaller budget might beat these answers.

    Args:
        runs: The runs of one or several searchers.
        budgets: Where to read the answer so far. By default at each run's own budget.

    Returns:
        A row for each run and budget, with its landscape and its answer's scores. A run has no row
        beyond its budget, or before its first answer.
    """
    import pandas as pd

    runs, parts = listed_runs(runs), part_columns()
    check_names_differ(vars(run) | {"algorithm": run.label} for run in runs)
    chosen = None if budgets is None else parse_budgets(budgets)
    labels = ["searcher", "algorithm", "setup", "seed", "run", "replicate", "landscape", "budget"]
    columns = [*labels, "arch", "evaluations", "independent_source", *SCORES, *parts]
    rows = [row for run in runs for row in _rows(run, [run.budget] if chosen is None else chosen)]
    frame = pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)
    return frame.astype(dict.fromkeys([*SCORES, *parts], float))


def check_names_differ(runs: Iterable[Mapping[str, Any]]) -> None:
    """Refuses to pool two searchers of one name, which show by ending the same run differently."""
    ends: dict[tuple, tuple] = {}
    for run in runs:
        number, end = run.get("given_run", run["run"]), (run["arch"], run["evaluations"])
        # `Run.of` and `optimize` give every run the number 0, so that number shows nothing.
        if number and ends.setdefault((number, *map(run.get, _SAME_RUN)), end) != end:
            raise InputError(
                f"Two searches called {run['algorithm']} ended run {number} of seed {run['seed']} "
                "differently, so they may be different searchers. Give each function its own name "
                "or options. If they are one searcher, give each search its own seed."
            )


def part_columns() -> list[str]:
    """The names of the columns that `held_out_parts` fills, in its order."""
    from nasnoise_bench.analysis.searching.landscapes import (
        parts_of,  # Searching alone needs no SciPy.
    )

    return [*parts_of("independent_score"), *parts_of("test_score")]


def held_out_parts(run: Run, arch: str) -> list[float]:
    """The held-out scores on each independent partition. Empty unless the run searched a table."""
    return [value for part in run.held_out_parts.get(arch, ()) for value in part]


def searcher_name(algorithm: str, setup: str | None) -> str:
    return f"{algorithm}, {setup}" if setup else algorithm


def _rows(run: Run, budgets: Sequence[int]) -> Iterator[tuple]:
    # The folds of a partition share their independent scores, so they form one landscape.
    grouped = run.held_out_parts or run.setup in ("cv", "3cv")
    landscape = (run.replicate or 0) // (FOLDS if grouped else 1)
    labels = searcher_name(run.label, run.setup), run.label, run.setup, run.seed, run.run
    for budget in budgets:
        if budget <= run.budget and (answer := run.answer_at(budget)):
            yield (
                *(*labels, run.replicate, landscape, budget),
                *(answer.arch, answer.evaluations, answer.independent_source),
                *(getattr(answer, score) for score in SCORES),
                *held_out_parts(run, answer.arch),
            )
