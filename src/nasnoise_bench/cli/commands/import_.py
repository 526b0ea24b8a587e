"""nasnoise import"""

from pathlib import Path
from typing import Annotated

import typer

from nasnoise_bench.cli.output import JsonFlag, print_json
from nasnoise_bench.cli.results import ResultsSource, takes_results
from nasnoise_bench.paths import user_path
from nasnoise_bench.wording import printable
from nasnoise_bench.writing import check_folder


def register(app: typer.Typer) -> None:
    app.command("import")(import_results)


@takes_results
def import_results(
    source: ResultsSource,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder.")],
    as_json: JsonFlag = False,
) -> None:
    """Save your own results as a folder that every command reads without further options.

    Columns are detected where that is unambiguous, and the options override the detection.

    Example: nasnoise import runs.csv -o runs --config lr,depth --score val_loss --minimize
    """
    from nasnoise_bench.formats import save_results

    check_folder(user_path(output))
    results = source.load()
    save_results(results, output)
    frame = results.frame
    variables = [] if results.variables is None else list(results.variables.columns)
    summary = {
        "path": str(output),
        "configs": frame["config"].nunique(),
        "runs": len(frame),
        "failed": int(frame["score"].isna().sum()),
        "minimize": results.minimize,
        "variables": variables,
        "notes": results.notes,
        "warnings": results.warnings,
    }
    if as_json:
        print_json(summary)
    else:
        print(
            f"Wrote {printable(str(output))}. Runs: {len(frame):,}; "
            f"configurations: {summary['configs']:,}; variables: {len(variables)}."
        )
