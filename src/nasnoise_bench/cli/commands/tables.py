"""nasnoise tables list | show | verify | merge | compact"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import counted, duration, printable

if TYPE_CHECKING:
    from nasnoise_bench.generate.retrain import Retrained

TableName = Annotated[str, Argument(help="A shipped name or a folder.")]

commands = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Inspect, check and combine tables.\n\nExample: nasnoise tables show hippocampus-core",
)


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="tables")


@commands.command("list")
def list_tables(as_json: JsonFlag = False) -> None:
    """List the shipped tables, and your own rows for them.

    Example: nasnoise tables list
    """
    from nasnoise_bench.store import is_table, open_table, shipped_names
    from nasnoise_bench.store.coverage import name_replicates, working_options
    from nasnoise_bench.store.summary import summarise

    entries: list[dict[str, Any]] = []
    for table in map(open_table, shipped_names()):
        own = table.write_folder
        count = len(open_table(own).read(["fold"])) if is_table(own) else 0
        entries.append(asdict(summarise(table)) | {"user_trainings": count, "user_path": str(own)})
    if as_json:
        print_json({"tables": entries})
        return
    for entry in entries:
        print(
            "{name}: {trainings:,} trainings of {architectures:,} configurations of the space "
            "{space}, on {dataset}".format_map(entry)
        )
        if (complete := entry["complete_replicates"]) and not entry["exhaustive"]:
            print(f"  unfinished: every configuration has {name_replicates(complete)}")
            for options in working_options(complete):
                print(f"  query and search it with {options}")
        elif any(size["architectures"] < size["planned"] for size in entry["samples"].values()):
            print("  unfinished: some of its configurations have no rows yet")
        if entry["user_trainings"]:
            print("  and {user_trainings:,} of your own, in {user_path}".format_map(entry))
    if not entries:
        print("No table is shipped with this installation. nasnoise generate makes one.")


@commands.command()
def show(table: TableName, as_json: JsonFlag = False) -> None:
    """Say what a table holds.

    Example: nasnoise tables show hippocampus-core
    """
    from nasnoise_bench.store import open_table
    from nasnoise_bench.store.coverage import name_replicates, working_options
    from nasnoise_bench.store.summary import summarise
    from nasnoise_bench.surrogate.storage import load_surrogate

    opened = open_table(table)
    found, surrogate = summarise(opened), None
    try:
        surrogate = load_surrogate(opened)
    except InputError as error:
        notice(str(error))
    fitted = surrogate and {"hash": surrogate.hash, "trainings": surrogate.trainings}
    if as_json:
        print_json(asdict(found) | {"surrogate": fitted})
        return
    standard, complete = found.standard_trainings, found.complete_replicates
    partly = f"no; every configuration has {name_replicates(complete)}" if complete else "no"
    searchable = "; ".join(working_options(complete)) or "--fallback train --data SCANS"
    if surrogate:
        searchable = "any setup and replicate; the surrogate simulates networks like those stored"
    samples = (
        f"{name} {size.architectures:,}"
        + f" of {size.planned:,}" * (size.architectures < size.planned)
        for name, size in found.samples.items()
    )
    lines = {
        "name": found.name,
        "path": found.path,
        "dataset": f"{found.dataset}, {found.cases} cases and {found.test_cases} test cases",
        "space": found.space,
        "profile": f"{found.profile}, recipe {found.recipe}",
        **{name: ", ".join(map(str, values)) for name, values in found.hyperparameters.items()},
        "configurations": f"{found.architectures:,}",
        "trainings": f"{found.trainings:,}, which took {duration(3600 * found.hours)}",
        "replicates": f"{sum(map(bool, standard))} of the {len(standard)} standard ones have rows",
        "exhaustive": "yes" if found.exhaustive else partly,
        "search with": "any setup and replicate" if found.exhaustive else searchable,
        "samples": ", ".join(samples),
        **{
            label: ", ".join(f"{name} {count:,}" for name, count in getattr(found, label).items())
            for label in ("statuses", "engines", "hardware")
        },
        "content hash": found.content_hash,
        "surrogate": "{hash}, fitted on {trainings:,} trainings".format_map(fitted)
        if fitted
        else "",
    }
    width = max(map(len, lines)) + 1
    for label, text in lines.items():
        print(f"{label:<{width}}{printable(text) or 'none'}")


@commands.command()
def verify(
    table: TableName,
    retrain: Annotated[int | None, Option(help="Also train this many random rows again.")] = None,
    data: Annotated[Path | None, Option(help="The folder of scans, for --retrain.")] = None,
    engine: Annotated[str, Option(help="By default, the rows' own if it is here.")] = "auto",
    device: Annotated[str, Option(help="cpu or cuda.")] = "cpu",
    workers: Annotated[int | None, Option(help="Processes.  [default: one a core or GPU]")] = None,
    seed: Annotated[int, Option(help="Chooses the rows to retrain.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Check every shard and row. Exits with 1 if there is a problem.

    Example: nasnoise tables verify hippocampus-core --retrain 50 --data Task04_Hippocampus
    """
    from nasnoise_bench.store import open_table
    from nasnoise_bench.store.verify import verify as check
    from nasnoise_bench.surrogate.storage import load_surrogate

    if (retrain is None) != (data is None):
        raise InputError("Retraining needs both --retrain N and --data DIR. Give both or neither.")
    opened = open_table(table)
    verdict = check(opened)
    problems, again = list(verdict.problems), None
    try:
        load_surrogate(opened)
    except InputError as error:
        problems.append(str(error))
    if retrain is not None and data is not None and problems:
        notice("Nothing is retrained until the problems are mended.")
    elif retrain is not None and data is not None:
        from nasnoise_bench.generate.retrain import retrain as train_again

        with progress_bar("Retraining") as progress:
            again = train_again(
                opened,
                data,
                retrain,
                seed=seed,
                engine=engine,
                device=device,
                workers=workers,
                progress=progress,
                notify=notice,
            )
        problems += again.problems
    for problem in problems:
        notice(f"Problem: {problem}")
    if as_json:
        outcome = {"ok": not problems, "problems": problems, "retrain": again and asdict(again)}
        print_json(asdict(verdict) | outcome)
    else:
        for line in (*verdict.notices, *(_retraining_lines(again) if again else ())):
            print(printable(line))
        state = counted(len(problems), "problem") if problems else "no problems"
        counts = f"{counted(verdict.trainings, 'training')} in {counted(verdict.shards, 'shard')}"
        print(printable(f"{opened.name}: {counts}, {state}."))
    if problems:
        raise typer.Exit(1)


def _retraining_lines(again: "Retrained") -> list[str]:
    lines = [
        f"{again.identical} of {again.retrained} rows retrain to the same bits on {again.engine}."
    ]
    if drift := again.drift:
        lines.append(
            f"The {drift.rows} rows from another engine or other batches differ in Dice by "
            f"{drift.rms_difference:.4f}; another seed makes {drift.rms_seed_difference:.4f} "
            "(root mean square)."
        )
        if drift.interval:
            low, high = drift.interval
            lines.append(
                f"Their mean changes by {drift.mean_shift:+.4f} (95% interval {low:+.4f} to "
                f"{high:+.4f}): {'a shift' if drift.mean_shifts else 'no evidence of a shift'}."
            )
    return lines


@commands.command()
def merge(
    sources: Annotated[list[str], Argument(help="Tables of one dataset, profile and space.")],
    output: Annotated[str, Option("--output", "-o", help="A new or existing table.")],
    other_copy: Annotated[
        bool, Option("--other-copy", help="Accept tables with the same masks and other images.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Copy the rows of several tables into one. The sources stay as they are.

    Example: nasnoise tables merge from-laptop from-cluster -o my-table
    """
    from nasnoise_bench.store import combine, open_table

    done = combine.merge([open_table(source) for source in sources], output, other_copy=other_copy)
    for text in done.notices:
        notice(text)
    path = str(done.table.write_folder)
    if as_json:
        print_json({"path": path, "added": done.added, "trainings": done.trainings})
    else:
        print(printable(f"{path}: {done.added:,} trainings added, {done.trainings:,} in all."))


@commands.command()
def compact(table: TableName, as_json: JsonFlag = False) -> None:
    """Join a table's shards into one, which opens faster. It is safe while others write.

    Example: nasnoise tables compact my-table
    """
    from nasnoise_bench.store import combine, open_table

    opened = open_table(table)
    done = combine.compact(opened)
    for text in done.notices:
        notice(text)
    if as_json:
        print_json({"path": str(opened.write_folder)} | asdict(done))
    else:
        change = f"{counted(done.shards_before, 'shard')} became {done.shards_after:,}"
        print(printable(f"{opened.write_folder}: {change}."))
