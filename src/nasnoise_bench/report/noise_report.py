"""The report on a set of results."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from nasnoise_bench import analysis
from nasnoise_bench.analysis.inputs.arguments import number
from nasnoise_bench.analysis.inputs.case_scores import finest
from nasnoise_bench.analysis.inputs.runs import code_runs, require_config, require_two
from nasnoise_bench.analysis.planning.trainings import check_gap
from nasnoise_bench.analysis.ranking.correlation import require_options
from nasnoise_bench.arguments import require_sound
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.results import Results
from nasnoise_bench.formats.results.foreground import foreground_means
from nasnoise_bench.report.page import Page, Progress, Section
from nasnoise_bench.report.search_folders import read_searches
from nasnoise_bench.report.sections import (
    comparison,
    models,
    noise,
    overview,
    ranking,
    searching,
    seeds,
    training,
    variables,
)
from nasnoise_bench.report.sections.wording import without_hints

Questions = dict[str, Callable[[], Section]]


def build_report(
    results: Results,
    *,
    top: float = 0.2,
    select: str = "held-out",
    across: str | None = None,
    pair: tuple[str, str] | None = None,
    gap: float | None = None,
    searches: Sequence[str | Path] = (),
    label: str = "Score",
    whole_table: Results | None = None,
    crossed: Results | None = None,
    progress: Progress | None = None,
    title: str | None = None,
) -> Page:
    """The report on a set of results.

    A bad option is an error. A question that the results cannot answer is listed at the end.

    Args:
        results: What `load_results` gives.
        top: The fraction of the configurations that counts as the top.
        select: The rule that chooses it, as for `rank_correlation`.
        across: Whether replicates are compared across "seed" or "split".
        pair: Two configurations to compare. By default, the best two.
        gap: A difference in score to plan runs for.
        searches: Folders that a search wrote.
        label: The score's name.
        whole_table: Results that also hold the runs outside the analysed sample. They supply the
            runs that vary one source alone, and a `pair` that the sample lacks.
        crossed: A table's crossed replicates, which tell seed from split.
        progress: Called with the questions done and their number.
        title: The page's heading.

    Returns:
        The page, which `save` writes.

    Examples:
        >>> import pandas as pd
        >>> from nasnoise_bench.formats import Results
        >>> runs = pd.DataFrame({"config": [*"aabb"], "seed": [0, 1, 0, 1]})
        >>> page = build_report(Results(runs.assign(score=[0.84, 0.86, 0.81, 0.82])))
        >>> page.sections[0].title
        'What was measured?'
    """
    for given in results, *(other for other in (whole_table, crossed) if other is not None):
        _require_results(given)
        require_sound(given.frame)
    require_options(top := number(top, "top"), select, across, None)
    gap = None if gap is None else check_gap(gap)
    whole_table, label = whole_table or results, label or results.score_name or "Score"
    pair = None if pair is None else _two_names(pair)
    compared = _holder_of(pair, results, whole_table) if pair else results

    # A table's thousands of networks are a sample of its space, so they are not ranked over cases.
    cases = finest(results.cases, results.classes) if results.measurements is None else None
    questions: Questions = {}
    field = None
    if cases is not None:
        try:
            field = analysis.rank_models(cases, minimize=results.minimize)
            questions[models.TITLE] = partial(models.best_model, field, label)
        except InputError as error:
            questions[models.TITLE] = partial(Section, models.TITLE, str(error), answered=False)
    best = tuple(model.config for model in field.models[:2]) if field else ()
    names = pair or best or comparison.best_two(results)

    def compare() -> Section:
        if not names:
            runs = code_runs(results.frame)
            runs.require_variation()
            runs.require_several_configs()
            raise InputError("Only one configuration has repeats. Run a second one again.")
        return comparison.comparison(compared, names, not pair, label)

    versus = {comparison.pair_title(*pair) if pair else comparison.BEST_TITLE: compare}
    # If models are ranked over cases, the pair's comparison comes right after that ranking.
    questions |= versus if field else {}
    questions |= {
        overview.TITLE: partial(overview.overview, results, label),
        ranking.TITLE: partial(ranking.ranking, results, top, select, across, label),
        noise.SOURCES_TITLE: partial(noise.sources, results, crossed, whole_table, label),
        noise.RELIABILITY_TITLE: partial(noise.reliability, results),
        **versus,
        noise.PLAN_TITLE: partial(noise.planning, results, crossed, top, gap),
    }
    if (seeded := crossed.cases if crossed else cases) is not None:
        questions[seeds.TITLE] = lambda: seeds.false_alarms(analysis.seed_false_alarms(seeded))
    if (curves := results.curves) is not None:
        highlight = names if compared is results else ()
        questions[training.CURVES_TITLE] = partial(
            training.learning, results, curves, highlight, label
        )
    if results.cases is not None:
        questions[training.CASES_TITLE] = partial(
            training.difficulty, results.cases, results.minimize, label
        )
    if results.variables is not None:
        questions[variables.TITLE] = partial(variables.effects, results, label)
    if searches:
        folders = [searches] if isinstance(searches, str | Path) else searches
        found = read_searches(folders, partitioned="partition" in results.frame)
        questions[searching.TITLE] = partial(searching.searching, found, results)

    footer = [f"Data {name}: {text}" for name, text in results.credit.items()]
    footer.append(f"Made by NASNoise-Bench {version('nasnoise-bench')}.")
    return Page(
        title or f"Noise in {results.name}",
        _answers(questions, progress),
        [without_hints(note) for note in results.notes],
        [without_hints(warning) for warning in results.warnings],
        footer,
        models.listings_over_cases(field, foreground_means(results), label)
        if field
        else models.listings_over_runs(results, label),
    )


def _answers(questions: Questions, progress: Progress | None) -> list[Section]:
    sections: list[Section] = []
    for done, (title, answer) in enumerate(questions.items(), start=1):
        try:
            section = answer()
        except InputError as error:
            section = Section(title, without_hints(str(error)), answered=False)
        said = {note for earlier in sections for note in earlier.notes}
        sections.append(replace(section, notes=[n for n in section.notes if n not in said]))
        if progress:
            progress(done, len(questions))
    return sections


def _require_results(given: object) -> None:
    if not isinstance(given, Results):
        raise InputError(
            f"A report needs Results, not {type(given).__name__}. Pass load_results(source), or "
            "Results(frame) for a DataFrame; both are in nasnoise_bench.formats."
        )


def _two_names(pair: Sequence[str]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise InputError(f"pair={repr(pair)[:60]} is not two names. Give two, such as ('a', 'b').")
    return require_two(*pair)


def _holder_of(pair: tuple[str, str], results: Results, whole_table: Results) -> Results:
    """Returns `results` if it has scores of both configurations, and else `whole_table`."""
    if results.measurements is None and results.cases is not None:
        known = pd.Index(results.cases["config"].unique()).astype(str)
        for name in pair:
            require_config(known, name)
        return results
    if set(pair) <= set(code_runs(results.frame).configs):
        return results
    for name in pair:
        require_config(code_runs(whole_table.frame).configs, name)
    return whole_table
