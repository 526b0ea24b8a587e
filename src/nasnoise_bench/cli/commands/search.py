"""nasnoise search"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from nasnoise_bench.cli.commands.query import (
    AsBefore,
    Data,
    Device,
    Engine,
    Fallback,
    OtherCopy,
    Table,
    UserRows,
    Workers,
    opened,
)
from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar
from nasnoise_bench.cli.scan_options import Labels, Subjects
from nasnoise_bench.cli.shell import print_winner_commands, winner_commands
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import duration, printable

if TYPE_CHECKING:
    from nasnoise_bench.benchmark import Benchmark
    from nasnoise_bench.search import Run

_SCORES = {"search": "search_score", "independent": "independent_score", "test": "test_score"}
_MOST_LISTED = 30


def register(app: typer.Typer) -> None:
    app.command()(search)


def search(
    table: Table,
    algorithm: Annotated[
        str,
        Option(
            metavar="NAME[:KEY=VALUE,...]",
            help="random, ls, gomea, sagomea, tpe, hyperopt, evolution, race, bayes, halving, "
            "recheck, hyperband, aggressive-cv, forgiving-cv, reshuffled-cv; or FILE.py:FUNCTION. "
            "Options follow a colon, as in evolution:population=50,tournament=3.",
        ),
    ] = "sagomea",
    setup: Annotated[
        str | None,
        Option(
            help="1fold, cv, 3cv, half or reshuffled.  [default: cv, or 3cv for a searcher that "
            "pays for single trainings; on imported results, 1fold and half]"
        ),
    ] = None,
    budget: Annotated[str, Option(help="Trainings a run, as 1500 or 4T (T = 375).")] = "4T",
    runs: Annotated[int | None, Option(help="[default: 30; with --fallback train: 1]")] = None,
    seed: Annotated[int, Option(help="The searcher's seed.")] = 0,
    replicate: Annotated[
        int | None, Option(help="Put every run on this replicate.  [default: each in turn]")
    ] = None,
    fallback: Fallback = None,
    data: Data = None,
    other_copy: OtherCopy = False,
    as_before: AsBefore = False,
    user_rows: UserRows = False,
    workers: Workers = None,
    engine: Engine = "auto",
    device: Device = "cpu",
    space: Annotated[str | None, Option(help="For a new table: core, full or joint.")] = None,
    grid: Annotated[
        list[str] | None, Option(help="For a new table: KEY=VALUE,VALUE... as for generate.")
    ] = None,
    profile: Annotated[str | None, Option(help="For a new table: a name or TOML file.")] = None,
    cases: Annotated[int | None, Option(help="For a new table: the first N subjects.")] = None,
    test_cases: Annotated[int | None, Option(help="For a new table: test subjects.")] = None,
    subjects: Subjects = None,
    labels: Labels = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write trajectories and logs to this folder.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Search for the best configuration, by replay or by live training.

    On an unfinished table, 'nasnoise tables show TABLE' gives the setups and replicates that work.
    With --fallback train and --data, TABLE may be a new folder.

    Example: nasnoise search hippocampus-core --algorithm gomea --setup 1fold --replicate 0
    """
    from nasnoise_bench.benchmark import check_replay, replay
    from nasnoise_bench.replicates import Replicate
    from nasnoise_bench.search.file_searchers import check_loads
    from nasnoise_bench.search.output import check_folder, summary, write_runs
    from nasnoise_bench.store import is_table

    searcher = check_replay(algorithm, setup, budget, runs, seed)
    if output:
        check_folder(output)
    choices = space, profile, cases, test_cases, subjects
    chosen = bool(grid) or any(choice is not None for choice in (*choices, labels))
    if fallback == "train" and data and (chosen or not is_table(table)):
        from nasnoise_bench.generate.planning.request import parse_grid
        from nasnoise_bench.generate.trainer import Choices, create_table_from_scans

        Replicate.standard(replicate or 0)  # Refused before the table is made.
        check_loads(searcher)
        with progress_bar("Preparing scans") as bar:
            create_table_from_scans(
                table,
                data,
                Choices(*choices, labels=labels, grid=parse_grid(grid or ())),
                progress=bar,
                notify=notice,
                other_copy=other_copy,
                as_before=as_before,
            )
    elif chosen:
        raise InputError(
            "--space, --grid, --profile, --cases, --test-cases, --subjects and --labels describe a "
            "new table. Add --fallback train and --data, or drop them."
        )
    with (
        opened(table, data, user_rows, workers, engine, device, other_copy, as_before) as bench,
        progress_bar("Trainings") as bar,
    ):
        found = replay(
            bench,
            searcher,
            setup,
            budget,
            runs,
            seed,
            replicate=replicate,
            fallback=fallback,
            workers=workers,
            progress=bar,
        )
    live = fallback == "train"
    commands = (
        winner_commands(found, table, data, other_copy, as_before, engine, device) if live else {}
    )
    if as_json:
        print_json(summary(found, bench.name) | ({"commands": commands} if live else {}))
    else:
        _print_scores(found, bench)
        _print_remarks(found)
        if live:
            print_winner_commands(commands)
    if output:
        write_runs(found, output, bench.name)
        notice(f"Trajectories and logs are in {output}")


def _print_scores(runs: Sequence["Run"], bench: "Benchmark") -> None:
    first = runs[0]
    title = printable(f"{first.label} on {bench.name}")
    print(
        f"{title}: setup {first.setup}, {first.budget:,} trainings a "
        f"run, seed {first.seed}. {'Lower' if bench.minimize else 'Higher'} is better.\n"
    )

    def line(run: object, replicate: object, scores: Sequence[object], rest: str) -> None:
        texts = (f"{s:.4f}" if isinstance(s, float) else s or "-" for s in scores)
        figures = "".join(f"{text:>12}" for text in texts)
        print(f"{run:>4} {replicate:>9}{figures}  {printable(rest)}".rstrip())

    line("run", "replicate", list(_SCORES), "configuration")
    for run in runs[:_MOST_LISTED]:
        line(run.run, run.replicate, [getattr(run, name) for name in _SCORES.values()], run.arch)
    if len(runs) > _MOST_LISTED:
        print(f"{'...':>4} and {len(runs) - _MOST_LISTED:,} more runs")
    if len(runs) > 1:
        # A mean over only some runs could not be set beside the others.
        columns = [[getattr(run, name) for run in runs] for name in _SCORES.values()]
        line("mean", "", [None if None in column else fmean(column) for column in columns], "")
        line("sd", "", [None if None in column else stdev(column) for column in columns], "")


def _print_remarks(runs: Sequence["Run"]) -> None:
    sources = sum((Counter(run.sources) for run in runs), Counter[str]())
    origins = {"table": "from the table", "surrogate": "from the surrogate", "train": "run live"}
    counts = ", ".join(f"{count:,} {origins[source]}" for source, count in sources.items())
    counts = counts or "none"
    seconds = sum(run.seconds or 0 for run in runs)
    worth = f" They stand for {duration(seconds)} of training." * bool(seconds)
    print(f"\nTrainings: {counts}.{worth}")
    if runs[0].setup != "1fold" and runs[0].trajectory.single_trainings:
        print("The searcher pays for single trainings, so a search score may rest on only one.")
    if exhausted := sum(run.exhausted for run in runs):
        print(f"{exhausted} of {len(runs)} runs ended early, having evaluated the whole space.")
    if stalled := sum(run.stalled for run in runs):
        print(f"{stalled} of {len(runs)} runs were ended early, as they only repeated themselves.")
    if untrained := sum(run.search_score is None for run in runs):
        print(f"{untrained} of {len(runs)} answers were never trained, and have no search score.")
    if skipped := sum(run.skipped for run in runs):
        print(f"{skipped:,} proposals had no score here, and were skipped at no cost.")
    if any(run.independent_score is None for run in runs):
        print("A dash means that the table lacks the trainings, or the subjects, for that score.")
    if simulated := sum(run.independent_source == "surrogate" for run in runs):
        print(f"{simulated} of {len(runs)} independent scores are simulated by the surrogate.")
    print(f"Content hash of the table: {runs[-1].content_hash}")
    if runs[-1].surrogate_hash:
        print(f"Hash of the surrogate: {runs[-1].surrogate_hash}")
