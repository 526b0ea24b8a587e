"""nasnoise noise ranks | variance | compare | plan"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from nasnoise_bench.cli.output import JsonFlag, print_json
from nasnoise_bench.cli.results import ResultsSource, config_name, takes_results
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import PATH_WIDTH, counted, listed

if TYPE_CHECKING:
    from nasnoise_bench.analysis import ModelRanking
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

    With a score for each case, it also ranks the models, as in a folder of nnU-Net results.

    Example: nasnoise noise ranks runs.csv --top 0.2
    """
    from nasnoise_bench import analysis
    from nasnoise_bench.analysis.ranking.correlation import is_open, require_options
    from nasnoise_bench.cli import noise_output as output
    from nasnoise_bench.cli.case_output import print_foreground_means, print_ranking

    results = source.load(runs="scored", **({"cells": "crossed"} if across else {}))
    found = None
    with _naming(source):
        require_options(top, select, across, selecting)
        ranking, notes = _ranking(source, results)
        try:
            found = analysis.rank_correlation(
                results.frame,
                top=top,
                select=select,
                selecting=selecting,
                across=across,
                minimize=results.minimize,
            )
        except InputError as error:
            if not ranking or across or selecting:
                raise InputError(" ".join([str(error), *notes])) from None
    if ranking and found and is_open(found) and not (json or across or selecting):
        notes.append(f"The replicates leave the rank correlation open, at {found.spearman:.2f}.")
        found = None
    answers = [answer for answer in (ranking, found) if answer]
    notes += [note for answer in answers for note in answer.notes]
    summary = " ".join(answer.summary for answer in answers)
    ranked = [model.config for model in ranking.models] if ranking else []
    unranked = [model.config for model in ranking.unranked] if ranking else []
    foreground = _foreground_means(results, ranked + unranked)
    if json:
        figures = {k: v for answer in answers for k, v in output.document(answer).items()}
        print_json(figures | {"foreground_mean": foreground, "notes": notes, "summary": summary})
        return
    if ranking:
        print_ranking(ranking)
        print_foreground_means(foreground)
    if ranking and found:
        print()
    if found:
        output.print_ranks(found)
    output.print_ending(notes, summary)


@noise.command()
@takes_results
def variance(source: ResultsSource, json: JsonFlag = False) -> None:
    """Where the noise comes from, and how reliable each setup is.

    Example: nasnoise noise variance hippocampus-core
    """
    from nasnoise_bench import analysis
    from nasnoise_bench.analysis.inputs.case_scores import finest
    from nasnoise_bench.analysis.noise.case_sampling import sampling_from_deviations
    from nasnoise_bench.analysis.noise.sources import comparable_sources
    from nasnoise_bench.cli import noise_output as output
    from nasnoise_bench.store import is_table

    results = source.load(runs="scored")
    frame, sampling = results.frame, None
    crossed = source.crossed_seeds(results)
    with _naming(source):
        found = analysis.variance_components(frame)
        apart = analysis.variance_components(crossed.frame) if crossed else None
        reliability = analysis.setup_reliability(frame) if found.configs > 1 else None
        missing = analysis.missingness(frame, minimize=results.minimize)
    sources = comparable_sources(source.whole_table(results).frame)
    notes = [*found.notes, *(reliability.notes if reliability else ())]
    try:
        if "case_deviations" in results.parts:
            sampling = sampling_from_deviations(results.parts["case_deviations"](), frame)
        elif results.cases is not None:
            sampling = analysis.case_sampling(results.cases)
    except InputError as error:
        notes.append(str(error))
    alarms, seeded = None, crossed or results
    if "seed" in seeded.frame and (crossed or not is_table(source.source) or source.cells):
        with suppress(InputError):  # No two seeds were scored on the same cases.
            alarms = analysis.seed_false_alarms(finest(seeded.cases, seeded.classes))
    if json:
        extras = {
            "false_alarms": alarms,
            "crossed": apart,
            "reliability": reliability,
            "sources": sources,
            "case_sampling": sampling,
            "missing": missing,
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
    if alarms:
        print(f"\n{alarms.summary}")
    if missing.failed or missing.absent:
        notes.append(missing.summary)
    output.print_ending(notes, found.summary)


@noise.command()
@takes_results
def compare(
    source: ResultsSource,
    a: Annotated[str | None, typer.Argument(help="A configuration.")] = None,
    b: Annotated[str | None, typer.Argument(help="Its rival.")] = None,
    json: JsonFlag = False,
) -> None:
    """Whether configuration A is better than B, over runs and over cases.

    Results of just two configurations need no names.

    Example: nasnoise noise compare runs.csv resnet vgg
    """
    from nasnoise_bench import analysis
    from nasnoise_bench.analysis.inputs.case_scores import finest
    from nasnoise_bench.cli import noise_output as output
    from nasnoise_bench.cli.case_output import print_case_comparison, print_foreground_means

    results = source.load(sample="all")
    if a is None or b is None:
        with _naming(source):
            a, b = _only_two(results)
    else:
        a, b = (config_name(results, name) for name in (a, b))
    cases = finest(results.cases, results.classes)
    with _naming(source):
        found = analysis.compare(results.frame, a, b, cases=cases, minimize=results.minimize)
    foreground = _foreground_means(results, [a, b])
    if json:
        document = output.document(found) | {"foreground_mean": foreground}
        print_json(document | {"interval": document["probability_interval"]})
        return
    over_runs = found.advantage or not found.over_cases
    if over_runs:
        output.print_comparison(found)
    if over_runs and found.over_cases:
        print()
    if found.over_cases:
        print_case_comparison(found.over_cases)
        print_foreground_means(foreground)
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

    results = source.load(runs="scored")
    frame, minimize = results.frame, results.minimize
    crossed = source.crossed_seeds(results)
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


def _foreground_means(results: "Results", names: list[str]) -> dict[str, float]:
    from nasnoise_bench.formats.results.foreground import foreground_means

    means = foreground_means(results) if names else {}
    return {name: means[name] for name in names if name in means}


def _only_two(results: "Results") -> list[str]:
    names = results.frame["config"].unique().tolist()
    if len(names) != 2:
        raise InputError(
            f"It holds {counted(len(names), 'configuration')}: {listed(names, 8, PATH_WIDTH)}. "
            "Give RESULTS and two names, or two files."
        )
    return names


def _ranking(source: ResultsSource, results: "Results") -> "tuple[ModelRanking | None, list[str]]":
    """The ranking over cases, or why per-case scores give none."""
    from nasnoise_bench import analysis
    from nasnoise_bench.analysis.inputs.case_scores import finest
    from nasnoise_bench.store import is_table

    # A table's thousands of networks are a sample of its space, not a field of rivals.
    if is_table(source.source) or (cases := finest(results.cases, results.classes)) is None:
        return None, []
    try:
        return analysis.rank_models(cases, minimize=results.minimize), []
    except InputError as error:
        return None, [str(error)]


@contextmanager
def _naming(source: ResultsSource) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source.title}: {error}") from None
