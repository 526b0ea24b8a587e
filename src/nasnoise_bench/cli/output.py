"""What all commands print alike: JSON on stdout, notices and progress on stderr."""

import json
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from nasnoise_bench.wording import printable

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def print_json(document: Any) -> None:
    """A missing value must be None: NaN is not JSON."""
    print(json.dumps(document, indent=2, allow_nan=False))


def notice(text: str) -> None:
    """Print on stderr, with control characters spelt out. Line breaks are kept."""
    print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr)


@contextmanager
def warnings_as_notices() -> Iterator[None]:
    """The library's warnings, without the line of code that Python would show."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: notice(f"Warning: {message}")
        yield


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields the `progress(done, total)` callback that long library calls take."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, redirect_stdout=False, speed_estimate_period=600
    ) as bar:
        task = bar.add_task(printable(description), total=None, visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)
