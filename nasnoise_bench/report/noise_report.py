"""The report on a set of results."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from nasnoise_bench.analysis.ranks import require_options
from nasnoise_bench.analysis.runs import code_runs, require_config
from nasnoise_bench.analysis.tidy_results import MAX_SCORE
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats import Results
from nasnoise_bench.report.page import Page, Progress, Section
from nasnoise_bench.report.search_folders import read_searches
from nasnoise_bench.report.sections import comparison, noise, overview, ranking, searching, training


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
) -> Page:
    """A bad option is an error. A question that the results cannot answer gets the reason.

    `pair` defaults to the best two, and `label` names the score. `whole_table` holds the runs
    outside the analysed sample too: those that vary one source alone, and a `pair` from there.
    `crossed` holds a table's crossed cells, which tell seed from split.
    """
    require_options(top, select, across, None)
    if gap is not None and not 1 / MAX_SCORE < gap < MAX_SCORE:
        raise InputError(f"{gap:g} is no gap. Give a positive difference in score, such as 0.01.")
    whole_table = whole_table or results
    compared = _holder_of(pair, results, whole_table) if pair else results
    names = pair or comparison.best_two(results)

    def compare() -> Section:
        if not names:
            runs = code_runs(results.frame)
            runs.require_variation()
            runs.require_several_configs()
            raise InputError("Only one configuration has repeats. Run a second one again.")
        return comparison.comparison(compared, names, not pair, label)

    questions: dict[str, Callable[[], Section]] = {
        overview.TITLE: partial(overview.overview, results, label),
        ranking.TITLE: partial(ranking.ranking, results, top, select, across, label),
        noise.SOURCES_TITLE: partial(noise.sources, results, crossed, whole_table, label),
        noise.RELIABILITY_TITLE: partial(noise.reliability, results),
        comparison.PAIR_TITLE if pair else comparison.BEST_TITLE: compare,
        noise.PLAN_TITLE: partial(noise.planning, results, crossed, top, gap),
    }
    if (curves := results.curves) is not None:
        highlight = names if compared is results else ()
        questions[training.CURVES_TITLE] = partial(
            training.learning, results, curves, highlight, label
        )
    if (cases := results.cases) is not None:
        questions[training.CASES_TITLE] = partial(
            training.difficulty, cases, results.minimize, label
        )
    if searches:
        found = read_searches(searches, partitioned="partition" in results.frame)
        questions[searching.TITLE] = partial(searching.searching, found, results)

    sections: list[Section] = []
    reasons: dict[str, str] = {}
    for done, (title, answer) in enumerate(questions.items(), start=1):
        try:
            section = answer()
        except InputError as error:
            first = reasons.setdefault(str(error), title)
            reason = str(error) if first == title else f"Not known, for the reason under “{first}”"
            section = Section(title, reason, answered=False)
        said = {note for earlier in sections for note in earlier.notes}
        sections.append(replace(section, notes=[n for n in section.notes if n not in said]))
        if progress:
            progress(done, len(questions))
    footer = [f"Data {name}: {text}" for name, text in results.credit.items()]
    footer.append(f"Made by NASNoise-Bench {version('nasnoise-bench')}.")
    return Page(f"Noise in {results.name}", sections, results.notes, results.warnings, footer)


def _holder_of(pair: tuple[str, str], results: Results, whole_table: Results) -> Results:
    """The first of the two in which both configurations have scores."""
    if pair[0] == pair[1]:
        raise InputError(f"The pair is {pair[0]!r} twice. Name two different configurations.")
    if set(pair) <= set(code_runs(results.frame).configs):
        return results
    for name in pair:
        require_config(code_runs(whole_table.frame).configs, name)
    return whole_table
