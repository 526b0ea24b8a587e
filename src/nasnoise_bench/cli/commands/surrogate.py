"""nasnoise surrogate fit | validate"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from nasnoise_bench.cli.commands.query import UserRows
from nasnoise_bench.cli.commands.tables import TableName
from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import printable, shell_word

if TYPE_CHECKING:
    from nasnoise_bench.analysis import Estimate
    from nasnoise_bench.surrogate.validation import GroupFigures

Exclude = Annotated[
    list[str] | None, Option(help="Leave out the networks of this sample. May be repeated.")
]
Seed = Annotated[int, Option(help="Seeds the trees and the folds.")]

_RANKINGS = {
    "surrogate": "by the surrogate",
    "one_training": "by one other real training",
    "lead": "the surrogate's lead",
    "ceiling": "noise ceiling",
    "simulated": "between two simulated trainings",
}

commands = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Model a table's scores and noise, to answer for networks that it lacks.\n\n"
    "Example: nasnoise surrogate validate acdc-full",
)


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="surrogate")


@commands.command()
def fit(
    table: TableName,
    exclude: Exclude = None,
    user_rows: UserRows = False,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Fit a surrogate and store it with the table, whose default fallback it becomes.

    Example: nasnoise surrogate fit my-table
    """
    from nasnoise_bench.store import open_table
    from nasnoise_bench.surrogate import fitting
    from nasnoise_bench.surrogate.observations import observe
    from nasnoise_bench.surrogate.storage import save_surrogate

    opened = open_table(table, user_rows=user_rows)
    rows = observe(opened, exclude or ())
    if cause := fitting.why_too_few(rows):
        raise InputError(
            f"{opened.name} has too few repeats for a surrogate. {cause} To add them, run\n"
            f"  nasnoise generate {shell_word(table)} --data SCANS "
            f"--sample {fitting.LEAST_REPEATED} --setup cv"
        )
    with progress_bar("Fitting") as progress:
        surrogate = fitting.fit(rows, seed, progress)
    path = save_surrogate(surrogate, opened)
    notes = [f"{opened.name} is read-only. To use this fit, add --user-rows."] * opened.shipped
    if as_json:
        counts = {"architectures": surrogate.architectures, "trainings": surrogate.trainings}
        hashes = {"content_hash": surrogate.rows_hash, "surrogate_hash": surrogate.hash}
        print_json({"path": str(path)} | counts | hashes | {"notes": notes})
        return
    print(
        f"{printable(path)}: fitted on {surrogate.trainings:,} trainings of "
        f"{surrogate.architectures:,} configurations. Its hash is {surrogate.hash}."
    )
    for note in (*notes, "'nasnoise surrogate validate' says how far to trust it."):
        notice(note)


@commands.command()
def validate(
    table: TableName,
    exclude: Exclude = None,
    user_rows: UserRows = False,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Fit five times, and test each fit on the configurations that it left out. Stores nothing.

    Example: nasnoise surrogate validate acdc-full --exclude search --exclude top
    """
    from nasnoise_bench.store import open_table
    from nasnoise_bench.surrogate import validation

    opened = open_table(table, user_rows=user_rows)
    with progress_bar("Fitting") as progress:
        found = validation.validate(opened, exclude or (), seed, progress)
    if as_json:
        print_json(asdict(found))
        return
    print(
        f"{printable(opened.name)}: {found.trainings:,} trainings of {found.architectures:,} "
        "configurations, each predicted by a fit without it. Brackets are 95% intervals."
    )
    for group in found.groups:
        _print_group(group)
    if any(not (group.ranking and group.top_ranking) for group in found.groups):
        print("\nA dash needs more networks with two (top 20%: three) splits and seeds in common.")
    for note in found.notes:
        notice(note)


def _print_group(group: "GroupFigures") -> None:
    def line(label: str, *texts: str) -> None:
        print(f"  {label:<36}{''.join(f'{text:<26}' for text in texts)}".rstrip())

    def shown(figure: "Estimate | None", spec: str) -> str:
        return format(figure, spec) if figure else "-"

    print(f"\n{printable(group.group)}: {group.architectures:,} configurations")
    line("mean error of one training", shown(group.error, ".4f"))
    line("trainings within the 90% interval", shown(group.coverage, ".1%"))
    rankings = group.ranking, group.top_ranking
    line("Spearman with a real training", "all", "top 20%")
    line("  configurations", *(f"{found.architectures:,}" if found else "-" for found in rankings))
    for name, label in _RANKINGS.items():
        line(f"  {label}", *(shown(getattr(found, name, None), ".2f") for found in rankings))
