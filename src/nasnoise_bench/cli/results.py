"""The argument RESULTS and its options, for every command that takes them.

@app.command()
@takes_results
def ranks(source: ResultsSource, top: float = 0.2) -> None:
    results = source.load()
"""

import functools
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nasnoise_bench.cli.output import notice
from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import as_text, user_path
from nasnoise_bench.wording import PATH_WIDTH, listed, title_of

if TYPE_CHECKING:
    from nasnoise_bench.formats import Results


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class ResultsSource:
    """What the user typed. The fields are the arguments of `formats.load_results`."""

    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="RESULTS",
            help="A table, an imported folder, nnU-Net's results, or CSV, TSV, Excel, Parquet or "
            "JSON files or their folders.",
        ),
    ]
    config: Annotated[
        list[str] | None,
        _option("--config", "COL", "A column of the configuration: repeat it, or a,b or 'edge*'."),
    ] = None
    seed: Annotated[str | None, _option("--seed", "COL", "The column of seeds.")] = None
    split: Annotated[str | None, _option("--split", "COL", "The column of splits or folds.")] = None
    score: Annotated[
        list[str] | None,
        _option("--score", "COL", "The column of scores, or several that are replicates."),
    ] = None
    minimize: Annotated[
        bool | None, _option("--minimize/--maximize", None, "Lower, or higher, scores are better.")
    ] = None
    fidelity: Annotated[
        str | None,
        _option(
            "--fidelity",
            "COL=VALUE",
            "The epoch or budget: column, value or both. The value may be last or best.",
        ),
    ] = None
    case: Annotated[str | None, _option("--case", "COL", "The column of cases.")] = None
    subject: Annotated[
        str | None,
        _option("--subject", "COL", "The column of patients, who may have several cases."),
    ] = None
    class_: Annotated[
        list[str] | None,
        _option("--class", "COL", "The column of classes, or a score column for each class."),
    ] = None
    partition: Annotated[
        str | None, _option("--partition", "COL", "The column that numbers cross-validations.")
    ] = None
    folds: Annotated[
        int | None, _option("--folds", "K", "Every K splits in turn form one cross-validation.")
    ] = None
    where: Annotated[
        list[str] | None, _option("--where", "COL=VALUE", "Read only such rows of a file.")
    ] = None
    repeated: Annotated[
        str | None,
        _option(
            "--repeated", "runs|last", "Rows with one key are further runs, or the last counts."
        ),
    ] = None
    failed: Annotated[
        str | None, _option("--failed", "VALUE", "A score that marks a failure, or blank or none.")
    ] = None
    percent: Annotated[
        bool | None,
        _option("--percent/--no-percent", None, "Whether scores above 1 are percentages."),
    ] = None
    background: Annotated[
        str | None, _option("--background", "CLASS", "The class to leave out, or none.")
    ] = None
    training_cases: Annotated[
        bool, _option("--training-cases", None, "Read nnU-Net's fold_all, which it trained on.")
    ] = False
    as_before: Annotated[
        bool | None,
        _option("--as-before", None, "Take an earlier version's imported folder as it is stored."),
    ] = False
    decimal: Annotated[
        str | None, _option("--decimal", "MARK", "The decimal mark, where 1,234 leaves it open.")
    ] = None
    sheet: Annotated[str | None, _option("--sheet", "NAME", "The sheet of a workbook.")] = None
    sample: Annotated[
        str | None, _option("--sample", "NAME", "A table's sample of configurations, or all.")
    ] = None
    cells: Annotated[
        str | None, _option("--cells", "KIND", "A table's replicates: standard, crossed or all.")
    ] = None

    @property
    def source(self) -> str:
        """The first path, which is the only one if it is a table."""
        return self.sources[0]

    @property
    def title(self) -> str:
        return title_of(self.sources)

    def load(self, **preferred: str) -> "Results":
        """Load, and say on stderr what was read.

        A command that needs other rows of a table than the usual ones passes `sample="all"` or
        `cells="crossed"`. The user's own options win, and other sources ignore these. With
        `runs="scored"`, a file need not show whether a run without a score failed or never ran.
        """
        results = self._read(preferred)
        for note in results.notes:
            notice(note)
        for warning in results.warnings:
            notice(f"Warning: {warning}")
        return results

    def whole_table(self, results: "Results") -> "Results":
        """All samples and replicates if the source is a table, and else the loaded `results`."""
        if "samples" not in results.parts:  # Only a table and its export have that part.
            return results
        return self._read({"sample": "all", "cells": "all"})

    def crossed_seeds(self, results: "Results") -> "Results | None":
        """A table's crossed seeds, which tell seed from split where the loaded `results` cannot."""
        if self.cells or "samples" not in results.parts:
            return None
        try:
            crossed = replace(self, cells="crossed")._read({})
        except InputError:  # The table has no crossed seeds.
            return None
        frame = crossed.frame.dropna(subset="score")
        if frame["split"].nunique() < 2 or crossed.frame.equals(results.frame):
            return None
        notice(f"Further runs tell seed from split. {crossed.notes[0]}")
        return crossed

    def _read(self, preferred: dict[str, str]) -> "Results":
        from nasnoise_bench.formats import load_results

        options = {name: value for name, value in vars(self).items() if name != "sources"}
        return load_results(self.sources, **options, preferred=preferred)


def config_name(results: "Results", name: str) -> str:
    """The configuration that the user means by `name`.

    A network may be given as its genotype. A model that is named after its path may be given as
    that path, or as a part of its name that no other model has.
    """
    from nasnoise_bench.space.configurations import read_configuration

    configs = results.frame["config"].unique().tolist()
    typed, name = name, as_text(name)
    if name in configs:
        return name
    with suppress(InputError):
        if (arch := read_configuration(name).name) in configs:
            return arch
    parts = {config: set(re.split("__|/", config)) for config in configs}
    path = PurePath(name)
    of_path = {*re.split("__|/", path.as_posix()), path.name.partition(".")[0], path.stem}
    for found in (
        [config for config in configs if set(re.split("__|/", name)) <= parts[config]],
        [config for config in configs if user_path(typed).exists() and parts[config] <= of_path],
    ):
        if len(found) == 1:
            notice(f"{name!r} is {found[0]!r}.")
            return found[0]
        if found:
            shown = listed(found, 8, PATH_WIDTH)
            raise InputError(f"{name!r} is part of several names. Choose from {shown}.")
    return name


def takes_results(command: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's first parameter, a `ResultsSource`, by RESULTS and its options.

    An option takes one value, so the rest of `--search a b c` arrives among RESULTS. A command
    with a parameter `more` gets those folders there.
    """
    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    takes_searches = any(parameter.name == "more" for parameter in own)
    own = [parameter for parameter in own if parameter.name != "more"]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {
            field.name: arguments.pop(f"results_{field.name}") for field in fields(ResultsSource)
        }
        given["sources"] = given["sources"] or _rivals_as_results(arguments)
        if takes_searches:
            first, *rest = given["sources"]
            searches = [path for path in rest if _is_search(path, bool(arguments["search"]))]
            given["sources"] = [first, *(path for path in rest if path not in searches)]
            arguments["more"] = [Path(path) for path in searches] or None
        command(ResultsSource(**given), **arguments)

    argument, *options = (
        parameter.replace(name=f"results_{name}")
        for name, parameter in inspect.signature(ResultsSource).parameters.items()
    )
    if {"a", "b"} <= {parameter.name for parameter in own}:
        argument = argument.replace(default=None)
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (argument, *own, *options)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _rivals_as_results(arguments: dict[str, Any]) -> list[str]:
    """In `compare unet.csv vit.csv`, the parser fills A and B and leaves RESULTS empty."""
    rivals = [name for name in (arguments["a"], arguments["b"]) if name is not None]
    if len(rivals) == 1:
        return rivals
    if not rivals:
        raise InputError("An argument is missing. Give RESULTS and two names, or two files.")
    if gone := [name for name in rivals if not user_path(name).exists()]:
        raise InputError(
            f"{gone[-1]}: There is no such file. Give two files, or RESULTS and two names."
        )
    return rivals


def _is_search(path: str, is_expected: bool) -> bool:
    place = user_path(path)
    return (place / "search.json").exists() or (is_expected and not place.exists())
