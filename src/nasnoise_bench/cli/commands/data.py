"""nasnoise data: check, download or make up a folder of scans."""

from pathlib import Path
from typing import Annotated

import typer

from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar
from nasnoise_bench.cli.scan_options import Labels, Subjects
from nasnoise_bench.wording import printable


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode=None,
        help="Check, download or make up scans.\n\nExample: nasnoise data check Task04_Hippocampus",
    )
    for command in (check, download, phantom):
        group.command()(command)
    app.add_typer(group, name="data")


def check(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of scans.")],
    subjects: Subjects = None,
    labels: Labels = None,
    profile: Annotated[
        str,
        typer.Option(metavar="NAME|FILE", help="small, small-48, paper, a TOML file or a table."),
    ] = "small",
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Draw some slices as a network gets them."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Read every scan, list all problems, and say what training will see.

    Exits with 2 if there is a problem. Warnings do not stop a training.

    Example: nasnoise data check Task04_Hippocampus --picture slices.png
    """
    from nasnoise_bench.cli.scans_output import check_lines, check_report
    from nasnoise_bench.data.preparing import preview
    from nasnoise_bench.data.preparing.audit import audit
    from nasnoise_bench.data.preparing.fitting import try_dataset
    from nasnoise_bench.data.reading.dataset import open_dataset
    from nasnoise_bench.generate.cohort import find_profile

    if picture is not None:
        preview.check_target(picture)
    recipe, table = find_profile(profile)
    if labels is None and table:
        labels = table.info.dataset.labels
    dataset = open_dataset(folder, subjects, labels)
    wanted = recipe.preprocessing_for(dataset.preset)
    if picture is not None:
        preview.check_not_a_scan(picture, dataset)
    with progress_bar("Checking scans") as progress:
        prepared, problems = try_dataset(dataset, wanted, progress)
    seen = audit(prepared, wanted) if prepared else None
    problems += seen.problems if seen else ()
    if prepared and picture is not None:
        preview.draw_slices(prepared, picture)
    if as_json:
        print_json(check_report(dataset, seen, problems))
    else:
        for line in check_lines(dataset, seen, problems):
            print(printable(line))
    if problems:
        notice(f"Error: the scans in {folder} cannot be used yet. Mend the problems listed.")
        raise typer.Exit(2)


def download(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME",
            help="hippocampus, breast, nuclei, promise12, acdc, prostate (the Decathlon's), or a "
            "shipped table.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="A new folder. [default: ./DATASET]"),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Download the scans behind a shipped table, and check them against the table's hashes.

    Run it again to resume. For promise12 and acdc, whose licences are not open, it prints the
    steps and exits with 2.

    Example: nasnoise data download hippocampus -o scans/hippocampus
    """
    from nasnoise_bench.data.presets import PRESETS
    from nasnoise_bench.generate.public_scans import download_checked, shipped_datasets

    name = shipped_datasets().get(name.lower(), name.lower())
    with progress_bar("Downloading, in MB") as progress:
        folder, tables = download_checked(
            name, output or name, lambda done, total: progress(done // 10**6, total // 10**6)
        )
    preset = PRESETS[name]
    if as_json:
        credit = {"source": preset.source, "licence": preset.licence}
        print_json({"path": str(folder), **credit, "tables": tables})
        return
    print(printable(f"The scans are in {folder}."))
    if tables:
        print(f"They match the hashes of {', '.join(tables)}.")
    else:
        print("No shipped table uses them. The prostate tables use promise12.")
    print(f"Licence: {preset.licence}. Cite: {preset.source}.")


def phantom(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    cases: Annotated[int, typer.Option(help="How many cases to write.")] = 20,
    seed: Annotated[int, typer.Option(help="The same seed gives the same scans.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Write a small synthetic dataset with two classes, for tests and first tries.

    Example: nasnoise data phantom phantom --cases 20
    """
    from nasnoise_bench.data.phantom import write_phantom

    with progress_bar("Writing scans") as progress:
        write_phantom(folder, cases, seed, progress)
    if as_json:
        print_json({"path": str(folder), "cases": cases})
    else:
        print(printable(f"Wrote {cases} synthetic cases to {folder}."))
