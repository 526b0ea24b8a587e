"""nasnoise data: check, download or make up a folder of scans."""

from pathlib import Path
from typing import Annotated

import typer

from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar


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
    subjects: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV with the columns case and subject.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Read every scan and list all problems. Exits with 2 if there is one.

    Example: nasnoise data check Task04_Hippocampus
    """
    from nasnoise_bench.data.dataset import open_dataset
    from nasnoise_bench.data.scans import check_dataset

    dataset = open_dataset(folder, subjects)
    with progress_bar("Checking scans") as progress:
        problems = check_dataset(dataset, progress)
    subject_of = {case.id: case.subject for case in dataset.cases}
    classes = dict(zip(dataset.label_values, dataset.class_names, strict=True))
    report = {
        "name": dataset.name,
        "layout": dataset.layout,
        "preset": dataset.preset,
        "cases": len(dataset.cases),
        "subjects": len(set(subject_of.values())),
        "classes": list(dataset.class_names),
        "labels": list(dataset.label_values),
        "modalities": list(dataset.modalities),
        "problems": problems,
        "case_subjects": subject_of,
    }
    if as_json:
        print_json(report)
    else:
        lines = [
            f"Dataset     {dataset.name} ({dataset.layout} layout)",
            f"Preset      {dataset.preset or 'none'}",
            f"Cases       {report['cases']}, of {report['subjects']} subjects",
            f"Classes     {', '.join(f'{label} = {name}' for label, name in classes.items())}",
            f"Modalities  {', '.join(dataset.modalities)}",
            f"Problems    {len(problems) or 'none'}",
            *(f"  {problem}" for problem in problems),
        ]
        # Names come from users' files, and must not steer the terminal.
        for line in lines:
            print("".join(c if c.isprintable() else repr(c)[1:-1] for c in line))
    if problems:
        notice(f"Error: the scans in {folder} cannot be used yet. Mend the problems listed.")
        raise typer.Exit(2)


def download(
    name: Annotated[str, typer.Argument(metavar="NAME", help="hippocampus, prostate or acdc.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="A new folder. [default: ./NAME]"),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Download a public dataset. Run it again to resume. For ACDC, it says how to register.

    Example: nasnoise data download hippocampus -o scans/hippocampus
    """
    from nasnoise_bench.data.download import download as download_dataset
    from nasnoise_bench.data.presets import PRESETS

    with progress_bar("Downloading, in MB") as progress:
        folder = download_dataset(
            name,
            output or name.lower(),
            lambda done, total: progress(done // 10**6, total // 10**6),
        )
    preset = PRESETS[name.lower()]
    if as_json:
        print_json({"path": str(folder), "source": preset.source, "licence": preset.licence})
    else:
        print(f"The scans are in {folder}.\nLicence: {preset.licence}. Cite: {preset.source}.")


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
        print(f"Wrote {cases} synthetic cases to {folder}.")
