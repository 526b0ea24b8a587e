"""nasnoise export"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nasnoise_bench.cli.output import JsonFlag, notice, print_json
from nasnoise_bench.cli.results import ResultsSource, takes_results
from nasnoise_bench.paths import user_path
from nasnoise_bench.wording import printable
from nasnoise_bench.writing import check_not_input


class Format(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    SYNE_TUNE = "syne-tune"
    CROISSANT = "croissant"


def register(app: typer.Typer) -> None:
    app.command()(export)


@takes_results
def export(
    source: ResultsSource,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="PATH", help="A file, or a new folder."),
    ],
    kind: Annotated[
        Format | None,
        typer.Option("--format", help="[default: parquet for a .parquet file, else csv]"),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write results as CSV, Parquet, a Syne Tune blackbox or a Croissant dataset.

    Of a table, all trainings are written unless --sample or --cells chooses some.

    Example: nasnoise export hippocampus-core --format csv -o trainings.csv
    """
    from nasnoise_bench.formats import export_results
    from nasnoise_bench.formats.exporting.croissant import data_beside
    from nasnoise_bench.formats.exporting.flat import PARQUET_SUFFIXES
    from nasnoise_bench.formats.exporting.syne_tune import SIMULATOR, baselines
    from nasnoise_bench.formats.exporting.syne_tune_tabular import MAX_VALUES

    kind = kind or (Format.PARQUET if output.suffix.lower() in PARQUET_SUFFIXES else Format.CSV)
    target = user_path(output)
    beside = [data_beside(target)] if kind == Format.CROISSANT else []
    check_not_input([target, *beside], map(user_path, source.sources))
    results = source.load(sample="all", cells="all")
    files = [str(file) for file in export_results(results, output, kind.value)]
    written = results.frame
    if kind == Format.SYNE_TUNE:
        if left_out := baselines(results):
            notice(
                "Baselines are no points of the search space, and are left out: "
                f"{', '.join(left_out)}. --format csv keeps every row."
            )
        if not (target / SIMULATOR).is_dir():
            notice(
                f"There is no folder {SIMULATOR}, since Syne Tune's simulator needs learning "
                f"curves, of at most {MAX_VALUES:,} values."
            )
        written = written[written["score"].notna() & ~written["config"].isin(left_out)]
    if as_json:
        print_json({"format": kind.value, "files": files, "runs": len(written)})
    else:
        print(printable(f"Wrote {', '.join(files)}."))
