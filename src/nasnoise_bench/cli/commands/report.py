"""nasnoise report"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar
from nasnoise_bench.cli.results import ResultsSource, config_name, takes_results
from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.writing import check_file, is_signed


def register(app: typer.Typer) -> None:
    app.command()(report)


@takes_results
def report(
    source: ResultsSource,
    more: list[Path] | None = None,  # `takes_results` puts the rest of `--search a b c` here.
    output: Annotated[
        Path | None, Option("--output", "-o", help="The HTML file.  [default: report.html]")
    ] = None,
    search: Annotated[
        list[Path] | None, Option(metavar="DIR...", help="Folders that `search -o` wrote.")
    ] = None,
    compare: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="The pair.  [default: the best two]")
    ] = None,
    top: Annotated[float, Option(help="The fraction that is marked as the top.")] = 0.2,
    select: Annotated[str, Option(help="Its rule: held-out, own or mean.")] = "held-out",
    across: Annotated[str | None, Option(help="Compare rankings across seed or split.")] = None,
    gap: Annotated[float | None, Option(help="A difference in score to plan runs for.")] = None,
    label: Annotated[str | None, Option(help="The score's name on the axes.")] = None,
    title: Annotated[str | None, Option(help="The page's heading.")] = None,
    plots: Annotated[
        Path | None, Option(metavar="DIR", help="Also save each plot in this folder.")
    ] = None,
    kind: Annotated[str, Option("--format", help="Of those plots: svg or pdf.")] = "svg",
    json: JsonFlag = False,
) -> None:
    """Write one HTML file that shows what is signal and what is noise.

    Example: nasnoise report runs.csv -o report.html --plots figures --format pdf
    """
    from nasnoise_bench.report import build_report
    from nasnoise_bench.report.chart import check_format
    from nasnoise_bench.report.page import check_page_name
    from nasnoise_bench.store import is_table

    if more and not search:
        raise InputError(f"{more[0]} is a search's output, not results. Put --search before it.")
    if output is None:
        check_file(output := Path("report.html"), is_signed)
    check_page_name(user_path(output))
    check_format(kind := kind.lower())
    if plots and plots.is_file():
        raise InputError(f"{plots} is not a folder. Give --plots a new or existing one.")
    results = source.load(cells="crossed") if across else source.load()
    whole_table, crossed = source.whole_table(results), source.crossed_seeds(results)
    if compare:
        compare = config_name(whole_table, compare[0]), config_name(whole_table, compare[1])
    named = source.score[0] if source.score and len(source.score) == 1 else results.score_name
    with progress_bar("Analysing") as bar:
        page = build_report(
            results,
            top=top,
            select=select,
            across=across,
            pair=compare,
            gap=gap,
            searches=[*(search or ()), *(more or ())],
            label=label or named or ("Dice" if is_table(source.source) else "Score"),
            whole_table=whole_table,
            crossed=crossed,
            progress=bar,
            title=title,
        )
    with progress_bar("Drawing") as bar:
        saved = page.save_charts(plots, kind, bar) if plots else []
        page.save(output, bar)
    if json:
        sections = [
            {"title": section.title, "finding": section.finding, "answered": section.answered}
            for section in page.sections
        ]
        print_json({"path": str(output), "plots": list(map(str, saved)), "sections": sections})
    notice(f"Wrote {output}" + (f", and {len(saved)} plots in {plots}" if plots else ""))
