"""nasnoise noise ranks | variance | compare | plan"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from nasnoise_bench.cli.output import JsonFlag, notice, print_json
from nasnoise_bench.cli.results import ResultsSource, takes_results
from nasnoise_bench.errors import InputError

if TYPE_CHECKING:
    from nasnoise_bench.analysis import SourceVariation
    from nasnoise_bench.formats import Results

noise = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Tell signal from noise in a table or in your own results.\n\n"
    "Example: nasnoise noise ranks runs.csv",
)


def register(app: typer.Typer) -> None:
    app.add_typer(noise, name="noise")


@noise.command()
@takes_results
def ranks(
    source: ResultsSource,
    top: Annotated[float, typer.Option(help="The fraction that counts as the top.")] = 0.2,
    select: Annotated[
        str, typer.Option(help="What chooses the top: held-out, own or mean.")
    ] = "held-out",
    selecting: Annotated[
        int | None, typer.Option(help="How many held-out replicates choose it. [default: all]")
    ] = None,
    across: Annotated[
        str | None, typer.Option(help="seed or split. [default: what most results allow]")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """How well the ranking holds from one seed or split to another.

    Example: nasnoise noise ranks runs.csv --top 0.2
    """
    from nasnoise_bench import analysis
    from nasnoise_bench.cli import noise_output as output

    results = source.load(cells="crossed") if across else source.load()
    with _naming(source):
        found = analysis.rank_correlation(
            results.frame,
            top=top,
            select=select,
            selecting=selecting,
            across=across,
            minimize=results.minimize,
        )
    if json:
        print_json(output.document(found))
        return
    output.print_ranks(found)
    output.print_ending(found.notes, found.summary)


@noise.command()
@takes_results
def variance(source: ResultsSource, json: JsonFlag = False) -> None:
    """Where the noise comes from, and how reliable each setup is.

    Example: nasnoise noise variance hippocampus-core
    """
    from nasnoise_bench import analysis
    from nasnoise_bench.cli import noise_output as output

    results = source.load()
    frame, sampling = results.frame, None
    crossed = _crossed_seeds(source, results)
    with _naming(source):
        found = analysis.variance_components(frame)
        apart = analysis.variance_components(crossed.frame) if crossed else None
        reliability = analysis.setup_reliability(frame) if found.configs > 1 else None
        holes = analysis.missingness(frame, minimize=results.minimize)
    sources = _one_source_at_a_time(source, results)
    notes = [*found.notes, *(reliability.notes if reliability else ())]
    if results.cases is not None:
        try:
            sampling = analysis.case_sampling(results.cases)
        except InputError as error:
            notes.append(str(error))
    if json:
        extras = {
            "crossed": apart,
            "reliability": reliability,
            "sources": sources,
            "case_sampling": sampling,
            "missing": holes,
            "notes": tuple(dict.fromkeys(notes)),
        }
        print_json(output.document(found) | {k: output.document(v) for k, v in extras.items()})
        return
    output.print_variance(found)
    if apart:
        output.print_crossed(apart)
    if reliability:
        output.print_reliability(reliability)
    if sources:
        output.print_sources(sources)
    if sampling:
        print(f"\n{sampling.summary}")
    if holes.failed or holes.absent:
        notes.append(holes.summary)
    output.print_ending(notes, found.summary)


@noise.command()
@takes_results
def compare(
    source: ResultsSource,
    a: Annotated[str, typer.Argument(help="A configuration.")],
    b: Annotated[str, typer.Argument(help="Its rival.")],
    json: JsonFlag = False,
) -> None:
    """Whether configuration A is better than B.

    Example: nasnoise noise compare runs.csv resnet vgg
    """
    from nasnoise_bench import analysis
    from nasnoise_bench.cli import noise_output as output

    results = source.load(sample="all")
    a, b = (_config_name(results, name) for name in (a, b))
    with _naming(source):
        found = analysis.compare(
            results.frame, a, b, cases=results.cases, minimize=results.minimize
        )
    if json:
        document = output.document(found)
        print_json(document | {"interval": document["probability_interval"]})
        return
    output.print_comparison(found)
    output.print_ending(found.notes, found.summary)


@noise.command()
@takes_results
def plan(
    source: ResultsSource,
    gap: Annotated[float, typer.Option(help="The difference in score to detect, or claimed.")],
    probability: Annotated[
        float, typer.Option(help="The wanted chance of the right order.")
    ] = 0.95,
    top: Annotated[float, typer.Option(help="Measure the noise of this best fraction.")] = 1.0,
    best_of: Annotated[int, typer.Option(help="Candidates for the winner's curse.")] = 5,
    json: JsonFlag = False,
) -> None:
    """How many trainings it takes to order two configurations a gap apart.

    Example: nasnoise noise plan runs.csv --gap 0.01
    """
    from nasnoise_bench import analysis
    from nasnoise_bench.cli import noise_output as output

    results = source.load()
    frame, minimize = results.frame, results.minimize
    crossed = _crossed_seeds(source, results)
    with _naming(source):
        found = analysis.plan(
            frame,
            gap,
            probability=probability,
            top=top,
            crossed=crossed.frame if crossed else None,
            minimize=minimize,
        )
        curse = analysis.winners_curse(frame, best_of, top=top, minimize=minimize)
    if json:
        print_json(output.document(found) | {"winners_curse": output.document(curse)})
        return
    output.print_plan(found, curse)
    output.print_ending([*found.notes, *curse.notes], found.summary)


@contextmanager
def _naming(source: ResultsSource) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source.source}: {error}") from None


def _crossed_seeds(source: ResultsSource, results: "Results") -> "Results | None":
    """A table's standard cells change split and seed together. Its crossed ones tell them apart."""
    from nasnoise_bench.formats import load_results
    from nasnoise_bench.store import is_table

    if source.cells or not is_table(source.source):
        return None
    try:
        crossed = load_results(**vars(replace(source, cells="crossed")))
    except InputError:  # it has none
        return None
    frame = crossed.frame.dropna(subset="score")
    if frame["split"].nunique() < 2 or crossed.frame.equals(results.frame):
        return None
    notice(f"To tell seed from split, {crossed.notes[0]}")
    return crossed


def _one_source_at_a_time(source: ResultsSource, results: "Results") -> "SourceVariation | None":
    """None unless two sources can be set side by side."""
    from nasnoise_bench.analysis import source_variation
    from nasnoise_bench.formats import load_results
    from nasnoise_bench.store import is_table

    if is_table(source.source):
        # A table keeps these runs outside its standard cells.
        results = load_results(**vars(source), preferred={"sample": "all", "cells": "all"})
    if len({"split", "seed", "init_seed"} & set(results.frame)) > 1:
        with suppress(InputError):
            found = source_variation(results.frame)
            return found if len(found.sources) > 1 else None
    return None


def _config_name(results: "Results", name: str) -> str:
    """An architecture may be given as its genotype."""
    from nasnoise_bench.space import canonical

    configs = results.frame["config"]
    with suppress(InputError):
        if not configs.eq(name).any() and configs.eq(arch := canonical(name)).any():
            return arch
    return name
