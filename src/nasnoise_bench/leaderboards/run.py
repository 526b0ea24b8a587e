"""Running a leaderboard."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from nasnoise_bench.analysis.searching.searchers import MAX_TESTS
from nasnoise_bench.arguments import count_threads, whole_number
from nasnoise_bench.benchmark import check_replay
from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments.steps import StepStore
from nasnoise_bench.leaderboards.board import Leaderboard, check_output
from nasnoise_bench.leaderboards.entrants import Specs, entrants_of
from nasnoise_bench.leaderboards.field import Field
from nasnoise_bench.leaderboards.standings import standings
from nasnoise_bench.leaderboards.tasks import (
    SURROGATE,
    TRAIN,
    OpenTask,
    Source,
    default_budgets,
    open_suite,
    open_tasks,
    with_scans,
)
from nasnoise_bench.leaderboards.views import check_choice
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import parse_budgets
from nasnoise_bench.search.searchers import Progress

MAX_BUDGETS = 20


def leaderboard(
    searchers: Specs = (),
    tasks: Source | Sequence[Source] | None = None,
    budgets: int | str | Iterable[int | str] | None = None,
    runs: int | None = None,
    seed: int = 0,
    output: str | Path | None = None,
    *,
    suite: str | None = None,
    built_in: bool | None = None,
    resume: bool = False,
    fallback: str | None = None,
    data: str | Path | Sequence[str | Path] = (),
    plotted: str | Sequence[str] | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Leaderboard:
    """Run searchers on tasks, and compare the independent scores of their answers.

    Args:
        searchers: A dictionary from names to searchers, or a list of searchers. Each is a
            function, `NAME[:SETUP][:KEY=VALUE,...]`, the same with `FILE.py:FUNCTION` for the
            name, or a tuple that adds a setup, options or both: (function, "cv", {"size": 8}).
        tasks: Tables, by name or folder, in place of a suite.
        budgets: Trainings a run. By default 25 to 750, and to 1,500 on `joint`; T to 8T where a
            surrogate answers, and T to 4T with live training.
        runs: Runs of each searcher on each task at each budget. By default 150 if the tables
            ship runs, 30 if the built-in searchers must run too, and 6 with live training.
        seed: Seeds the searchers. The shipped runs have the seed 0.
        output: A folder for the results, the page, the plots and the tables. The runs of built-in
            searchers that it already holds are not repeated.
        suite: `joint`, `core` or `full`. By default `joint` if it is finished, and else `core`.
        built_in: Whether the built-in searchers join. By default they do, unless one is named or
            the training is live.
        resume: Whether to reuse the runs of your own searchers that `output` holds. Nothing checks
            that their code is unchanged.
        fallback: What answers where a table cannot: `surrogate`, the default, or `train`.
        data: The folder of scans for `train`, or one for each task.
        plotted: The searchers that the plots in `output` show. By default those that you named,
            and the best few.
        workers: Threads for compiled searchers, and processes for searchers from files and for
            live training. By default one a core.
        progress: Called with the trainings done and their total.

    Examples:
        >>> import nasnoise_bench as nb
        >>> def guess(evaluator, seed):
        ...     evaluator.recommend(evaluator.sample(seed))
        >>> board = nb.leaderboard([guess, "tpe:1fold"], "hippocampus-core", budgets=50, runs=6)
        >>> overall = board.rows[board.rows["task"] == "all"]
        >>> overall.sort_values("regret")["searcher"].tolist()
        ['tpe:1fold', 'guess']
    """
    entrants = entrants_of(searchers, bool(built_in) if fallback == TRAIN else built_in)
    chosen, threads = _budgets(budgets), count_threads(workers)
    for entrant in entrants:
        check_replay(entrant.searcher, entrant.setup, "T", runs, seed)
    if runs is not None and (runs := whole_number(runs, "runs")) < 2:
        raise InputError("One run gives no interval. Give 2 or more; 6 reach all landscapes.")
    if len(entrants) ** 2 * len(chosen) // 2 > MAX_TESTS:
        raise InputError(f"That makes over {MAX_TESTS:,} tests. Give fewer searchers or budgets.")
    if resume and output is None:
        raise InputError("--resume needs the folder that holds the runs. Give it with -o.")
    # A function that runs in this process may change the working directory.
    folder = None if output is None else user_path(output).absolute()
    if folder:
        check_output(folder)
    suite, opened, notes = _tasks(tasks, suite, fallback, data, workers)
    planned = {task: chosen or default_budgets(task, opened) for task in opened}
    with ExitStack() as stack:
        for task in opened:
            if task.basis == TRAIN:
                stack.enter_context(task.bench)
        field = Field(entrants, planned, runs, whole_number(seed, "seed"))
        check_choice(plotted, field.origins)
        answers = field.run(StepStore(folder), resume, threads, progress)
    notes += field.notes
    board = Leaderboard(**vars(standings(field, answers, suite, notes)))
    if folder:
        board.save(folder, plotted)
    return board


def _tasks(
    sources: Source | Sequence[Source] | None,
    suite: str | None,
    fallback: str | None,
    data: str | Path | Sequence[str | Path],
    workers: int | None,
) -> tuple[str | None, list[OpenTask], list[str]]:
    folders = [data] if isinstance(data, str | Path) else list(data or ())
    if fallback not in (None, SURROGATE, TRAIN):
        raise InputError(f"A leaderboard has no fallback {fallback!r}. Choose surrogate or train.")
    if folders and fallback != TRAIN:
        raise InputError("--data serves live training. Add --fallback train, or drop it.")
    if sources is None:
        suite, tasks, notes = open_suite(suite, fallback)
    elif suite is None:
        tasks, notes = open_tasks(sources, fallback), []
    else:
        raise InputError("--task stands in place of --suite. Give only one of them.")
    tasks, causes = with_scans(tasks, folders, workers)
    if causes and (sources is not None or not tasks):
        raise InputError("\n".join(causes))
    return suite, tasks, notes + causes


def _budgets(budgets: int | str | Iterable[int | str] | None) -> tuple[int, ...]:
    if budgets is None:
        return ()
    chosen = sorted(set(parse_budgets(budgets)))
    if not 0 < len(chosen) <= MAX_BUDGETS:
        raise InputError(f"A leaderboard takes 1 to {MAX_BUDGETS} budgets, not {len(chosen)}.")
    return tuple(chosen)
