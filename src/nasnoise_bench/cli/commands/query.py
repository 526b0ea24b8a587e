"""nasnoise query"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nasnoise_bench.cli.output import JsonFlag, print_json, warnings_as_notices
from nasnoise_bench.wording import printable

if TYPE_CHECKING:
    from nasnoise_bench.benchmark import Benchmark

Table = Annotated[
    str, typer.Argument(help="A shipped table, a table's folder, or a folder of imported results.")
]
Fallback = Annotated[
    str | None,
    typer.Option(
        help="Where the table lacks a training: error, surrogate or train. "
        "[default: surrogate if the table has one, else error]"
    ),
]
Data = Annotated[
    Path | None,
    typer.Option(help="The table's scans, for --fallback train. Remembered once given."),
]
OtherCopy = Annotated[
    bool, typer.Option("--other-copy", help="Accept scans with the table's masks and other images.")
]
AsBefore = Annotated[
    bool,
    typer.Option("--as-before", help="Accept an earlier version's data that fail today's checks."),
]
UserRows = Annotated[
    bool, typer.Option("--user-rows", help="Add the rows that you trained to a shipped table.")
]
Workers = Annotated[int | None, typer.Option(min=1, help="Cores to use. [default: all]")]
Engine = Annotated[str, typer.Option(help="For live training: auto, native or torch.")]
Device = Annotated[str, typer.Option(help="For live training: cpu or cuda.")]


def register(app: typer.Typer) -> None:
    app.command()(query)


@contextmanager
def opened(
    table: str,
    data: Path | None,
    user_rows: bool,
    workers: int | None,
    engine: str,
    device: str,
    other_copy: bool,
    as_before: bool,
) -> Iterator["Benchmark"]:
    """The benchmark, with its warnings shown as notices."""
    from nasnoise_bench.benchmark import load

    bench = load(
        table,
        data=data,
        user_rows=user_rows,
        workers=workers,
        engine=engine,
        device=device,
        other_copy=other_copy,
        as_before=as_before,
    )
    with bench, warnings_as_notices():
        yield bench


def query(
    table: Table,
    arch: Annotated[
        str,
        typer.Argument(
            help="Such as dV-nR-nX-uE, or dV-uR+learning_rate=0.2 in a table with hyperparameters."
        ),
    ],
    setup: Annotated[
        str | None,
        typer.Option(
            help="1fold, cv, 3cv, half, independent or all. [default: cv; imported: 1fold]"
        ),
    ] = None,
    replicate: Annotated[int, typer.Option(help="0 to 29: 5 × partition + fold.")] = 0,
    epochs: Annotated[
        float | None,
        typer.Option(help="The score at the last checkpoint by then. [default: the end]"),
    ] = None,
    fallback: Fallback = None,
    data: Data = None,
    other_copy: OtherCopy = False,
    as_before: AsBefore = False,
    user_rows: UserRows = False,
    workers: Workers = None,
    engine: Engine = "auto",
    device: Device = "cpu",
    as_json: JsonFlag = False,
) -> None:
    """Print the score of one configuration, and the trainings that it is the mean of.

    Example: nasnoise query hippocampus-core dV-nR-nX-uE --setup 1fold --replicate 0
    """
    from dataclasses import asdict

    with opened(table, data, user_rows, workers, engine, device, other_copy, as_before) as bench:
        answer = bench.query(arch, setup, replicate, fallback, epochs=epochs)
    setup = setup or bench.default_setup
    epochs = None if epochs is None else bench.checkpoint_by(epochs)
    content_hash = bench.content_hash(fallback)
    surrogate_hash = bench.surrogate_hash(fallback) if "surrogate" in answer.sources else None
    if as_json:
        context = {"setup": setup, "replicate": replicate, "epochs": epochs, "table": bench.name}
        hashes = {"content_hash": content_hash, "surrogate_hash": surrogate_hash}
        print_json(asdict(answer) | context | hashes)
        return
    stopped = "" if epochs is None else f", epoch {epochs}"
    print(f"{printable(answer.arch)}: {answer.score:.4f} ({setup}, replicate {replicate}{stopped})")
    numbers = bench.replicates_of(setup, replicate)
    for number, value, source in zip(numbers, answer.values, answer.sources, strict=True):
        print(f"  replicate {number:<2}  {value:.4f}  source: {source}")
    if answer.parameters is not None:
        print(f"{answer.parameters:,} parameters, {answer.flops:,} FLOPs a slice")
    print(f"Table {printable(bench.name)}, content hash {content_hash}")
    if surrogate_hash:
        print(f"Values from the surrogate ({surrogate_hash}) are simulated, not trained.")
