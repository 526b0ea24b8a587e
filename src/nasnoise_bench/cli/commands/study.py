"""nasnoise study"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from nasnoise_bench.cli.cluster import (
    Slurm,
    SlurmOption,
    cluster_options,
    print_submitted,
    stopping_cleanly,
)
from nasnoise_bench.cli.commands.query import (
    AsBefore,
    Device,
    Engine,
    OtherCopy,
    UserRows,
    Workers,
    opened,
)
from nasnoise_bench.cli.commands.tables import TableName
from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import printable

if TYPE_CHECKING:
    from nasnoise_bench.study.run import Study


def register(app: typer.Typer) -> None:
    app.command()(study)


def study(
    table: TableName,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A folder for the results and a report: new, or to resume."),
    ] = None,
    runs: Annotated[
        int | None, Option(help="Searches for each algorithm and setup.  [default: 30; live: 6]")
    ] = None,
    seed: Annotated[int, Option(help="Seeds the searches and the intervals.")] = 0,
    live: Annotated[
        bool, Option("--live", help="First run the searches with real trainings, into the table.")
    ] = False,
    data: Annotated[Path | None, Option(help="Live: the table's scans.")] = None,
    budget: Annotated[
        str | None,
        Option(help="Live: trainings a run; twice that for tpe and sagomea. [default: 4T]"),
    ] = None,
    setup: Annotated[
        list[str] | None, Option(help="Live: only this setup.  [default: 1fold, cv and 3cv]")
    ] = None,
    other_copy: OtherCopy = False,
    as_before: AsBefore = False,
    user_rows: UserRows = False,
    workers: Workers = None,
    engine: Engine = "auto",
    device: Device = "cpu",
    slurm: Slurm = False,
    slurm_jobs: Annotated[int | None, Option(help="Its size.  [default: a job a search]")] = None,
    slurm_option: SlurmOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Test the published findings on noise against a table.

    The searches are replayed on the table's rows, on its recorded live runs, or else on its
    surrogate. If it is stopped, the same command goes on from the last finished step.

    Example: nasnoise study hippocampus-core -o study
    """
    from nasnoise_bench.benchmark import check_replay
    from nasnoise_bench.paths import user_path
    from nasnoise_bench.replicates import SEARCH_SETUPS, STANDARD_PARTITIONS, parse_budget
    from nasnoise_bench.study.experiment import Experiment, run_live
    from nasnoise_bench.study.folder import check_place
    from nasnoise_bench.study.run import DEFAULT_RUNS, as_table, run_study

    if not live and (data or budget or setup or slurm):
        raise InputError("--data, --budget, --setup and --slurm need --live. Add it, or drop them.")
    cluster = cluster_options(slurm, slurm_jobs, slurm_option)
    reading = table, data, user_rows or live, workers, engine, device, other_copy, as_before
    if output:
        check_place(user_path(output))
    if live:
        runs = STANDARD_PARTITIONS if runs is None else runs
        check_replay("random", None, "T", runs, seed)
        experiment = Experiment(runs, seed, parse_budget(budget or "4T"), setup or SEARCH_SETUPS)
        with stopping_cleanly(), opened(*reading) as source:
            bench, searches = as_table(source), list(experiment.searches())
            if cluster:
                from nasnoise_bench.study.slurm import submit

                sent = submit(bench, searches, cluster)
                print_submitted(sent, "searches", bench.table.write_folder, as_json)
                return
            with progress_bar("Trainings") as bar:
                run_live(bench, searches, bar)
    replays = DEFAULT_RUNS if runs is None or live else runs
    with opened(*reading) as source, progress_bar("Steps") as bar:
        done = run_study(source, output, runs=replays, seed=seed, workers=workers, progress=bar)
    _print(done, as_json)


def _print(done: "Study", as_json: bool) -> None:
    from nasnoise_bench.study.figures import written
    from nasnoise_bench.study.folder import REPORT_FILE

    findings, report = done.results["findings"], done.folder and str(done.folder / REPORT_FILE)
    if as_json:
        records = json.loads(findings.to_json(orient="records", double_precision=15))
        print_json({"report": report, "findings": records, "skipped": done.skipped})
    else:
        for basis, rows in findings.groupby("basis", sort=False):
            print("On real trainings:" if basis == "table" else "Simulated, an indication only:")
            for row in rows.itertuples():
                print(f"  {row.verdict:<15}{printable(row.figure)}")
                print(f"  {'':<15}ours {written(row, '.3g')}; published: {row.published}")
    for step, reason in done.skipped.items():
        notice(f"Left out: {step}. {reason}")
    notice(f"Wrote {report}" if report else "For the full results and a report, add -o FOLDER.")
