"""nasnoise leaderboard"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from nasnoise_bench.cli.commands.query import Workers
from nasnoise_bench.cli.output import (
    JsonFlag,
    notice,
    print_json,
    progress_bar,
    warnings_as_notices,
)
from nasnoise_bench.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(leaderboard)


def leaderboard(
    searcher: Annotated[
        list[str] | None,
        Option(
            metavar="SEARCHER",
            help="NAME[:SETUP][:KEY=VALUE,...], where NAME is a built-in one or FILE.py:FUNCTION. "
            "Repeat for several.",
        ),
    ] = None,
    name: Annotated[
        list[str] | None,
        Option(
            metavar="TEXT",
            help="What the tables and plots call a searcher. Give one for each --searcher, in the "
            "same order.",
        ),
    ] = None,
    suite: Annotated[
        str | None,
        Option(help="joint, core or full.  [default: joint if its tables are finished, else core]"),
    ] = None,
    task: Annotated[
        list[str] | None,
        Option(metavar="TABLE", help="In place of a suite. Repeat for several."),
    ] = None,
    budget: Annotated[
        list[str] | None,
        Option(
            metavar="N",
            help="Trainings a run, as 200 or 2T (T = 375). Repeat for several.  "
            "[default: 25 to 750; on joint to 1500; on a surrogate T to 8T; live T to 4T]",
        ),
    ] = None,
    runs: Annotated[
        int | None,
        Option(
            help="For each searcher, task and budget.  "
            "[default: 150 beside shipped runs, else 30; live 6]"
        ),
    ] = None,
    seed: Annotated[int, Option(help="Seeds the searchers.")] = 0,
    built_in: Annotated[
        bool | None,
        Option(help="Add the built-in searchers.  [default: unless you name one, or train live]"),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Reuse the runs of your own searchers that DIR holds.")
    ] = False,
    fallback: Annotated[
        str | None,
        Option(help="Where a table lacks a training: surrogate or train.  [default: surrogate]"),
    ] = None,
    data: Annotated[
        list[Path] | None,
        Option(metavar="SCANS", help="For --fallback train. Repeat for several tasks."),
    ] = None,
    plot: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A searcher for the plots. Repeat for several.  [default: yours and the best few]",
        ),
    ] = None,
    workers: Workers = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="For results, a page, plots and tables."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare your searchers with the built-in ones, by the configurations that they find.

    Your own searchers run anew unless you give --resume. The runs of built-in searchers that DIR
    already holds are not repeated.

    Example: nasnoise leaderboard --searcher mine.py:search -o board
    """
    from nasnoise_bench import leaderboards
    from nasnoise_bench.leaderboards.board import PAGE_FILE

    with progress_bar("Trainings") as bar, warnings_as_notices():
        board = leaderboards.leaderboard(
            _named(searcher or [], name) if name else searcher or (),
            task or None,
            budget or None,
            runs,
            seed,
            output,
            suite=suite,
            built_in=built_in,
            resume=resume,
            fallback=fallback,
            data=data or (),
            plotted=plot,
            workers=workers,
            progress=bar,
        )
    if as_json:
        print_json(board.to_dict())
    else:
        print(board)
    if output:
        notice(f"Wrote {output / PAGE_FILE}, with its results, plots and tables.")


def _named(searchers: list[str], names: list[str]) -> dict[str, str]:
    if not len(searchers) == len(names) == len(set(names)):
        raise InputError(
            "The names do not match the searchers one to one. Give a different --name for each "
            "--searcher, in the same order."
        )
    return dict(zip(names, searchers, strict=True))
