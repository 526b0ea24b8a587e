"""The typer application, and the one place where users' errors are printed."""

import atexit
import gc
import io
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from nasnoise_bench.cli import commands
from nasnoise_bench.cli.output import notice
from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import as_text

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nasnoise {version('nasnoise-bench')}")
        raise typer.Exit


@app.callback()
def _describe(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Replay architecture searches on tables of real trainings, and tell signal from noise.

    Example: nasnoise tables list
    """


for _module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}").register(app)


def main(arguments: list[str] | None = None) -> None:
    # This saves the 0.1 s that Python would spend on collecting garbage as it exits.
    atexit.register(gc.freeze)
    # A name that the terminal's encoding lacks must not stop a command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="nasnoise")
    except InputError as error:
        notice(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        notice(f"Error: {place}{error.strerror or error}. Mend that and retry.")
        sys.exit(2)
    except UnicodeEncodeError as error:  # Some libraries refuse a name that has stray bytes.
        if error.reason != "surrogates not allowed":
            raise
        name = as_text(error.object[max(error.start - 60, 0) : error.end + 60])
        notice(f"Error: the name {name} is not UTF-8. Rename the file or folder, and retry.")
        sys.exit(2)
