"""What the searches found."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from nasnoise_bench import analysis
from nasnoise_bench.analysis.searching.searchers import SearchPoint, search_points
from nasnoise_bench.formats.results import Results
from nasnoise_bench.report.chart import WIDTH, Chart
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.search import SCORE_NAMES, plot_search, plot_search_runs
from nasnoise_bench.report.search_folders import Searches
from nasnoise_bench.report.sections.wording import figure
from nasnoise_bench.search.answers import part_columns
from nasnoise_bench.wording import counted

TITLE = "What do the searches find?"

_MOST_IN_A_CHART = 7
_CAPTIONS = {
    "search_score": "The score that the search saw for its answer. Noise improves it too.",
    "independent_score": "The same configuration on trainings that the search never saw.",
    "test_score": "The same configuration on subjects that no training or search saw.",
    "overfitting": "How much better the search score is than the independent one: the noise in it.",
}


def searching(searches: Searches, results: Results) -> Section:
    runs, notes = searches.runs, _caveats(searches, results.name)
    for name in "independent_score", "test_score":
        # A mean over only the runs that have a score could not be set beside the others.
        lacking = runs[name].isna().groupby([runs["searcher"], runs["budget"]]).transform("any")
        if runs[name][lacking].notna().any():
            notes.append(f"The {SCORE_NAMES[name].lower()} is left out where some runs lack it.")
        runs = runs.assign(**{name: runs[name].mask(lacking)})
    text = "Runs that search the same replicates share their noise: they see one landscape. "
    if runs["landscape"].nunique() > 1:
        text += "So lines, bands and tests rest on the means of landscapes, not on single runs."
    else:
        text += "With only one, bands and tests show just the searchers' own randomness."
        runs = runs.drop(columns=["landscape", *part_columns()])
        notes.append("All runs saw one landscape, so the figures hold for its noise alone.")
    minimize = results.minimize if searches.minimize is None else searches.minimize
    charts, indication = _charts(runs, search_points(runs, minimize=minimize)), ""
    if searches.simulated:
        indication = " This rests on a surrogate, and is an indication only."
        charts = [replace(c, caption=f"{c.caption} A surrogate gave some scores.") for c in charts]

    budget = runs.groupby("searcher")["budget"].max().min()
    final = runs[runs["budget"] == budget]
    score = "independent_score" if final["independent_score"].notna().all() else "search_score"
    found = analysis.compare_searchers(final, score=score, minimize=minimize)
    ranked = [point for point in found.points if point.score]
    ranked.sort(key=lambda point: getattr(point, score).value, reverse=not minimize)
    if len(ranked) < len(found.points):
        finding = (
            "A mean with its interval takes two runs of each searcher, on different landscapes."
        )
        return Section(TITLE, finding + indication, (), charts, (), notes)
    best = ranked[0]
    finding = (
        f"After {budget:,.0f} trainings, {best.searcher} has {'the best' if ranked[1:] else 'a'} "
        f"mean {SCORE_NAMES[score].lower()} of {figure(getattr(best, score), '.4g')}."
    )
    if score == "search_score":
        finding += " That includes noise: there is no independent score to check it against."
    elif best.overfitting:
        finding += f" Its search score overstates that by {figure(best.overfitting, '.2g')}."
    shown = [name for name in _CAPTIONS if name != "overfitting" and getattr(best, name)]
    listings = [
        Listing(
            (f"After {budget:,.0f} trainings", "Runs", *(SCORE_NAMES[name] for name in shown)),
            [
                (p.searcher, f"{p.runs:,}", *(figure(getattr(p, name), ".4g") for name in shown))
                for p in ranked
            ],
        )
    ]
    leads = [
        (rival, test.advantage.scaled(side), test.holm_p_value)
        for test in found.tests
        for leader, rival, side in ((test.a, test.b, 1), (test.b, test.a, -1))
        if leader == best.searcher
    ]
    if leads:
        rows = [(rival, figure(lead, ".2g"), f"{p:.2g}") for rival, lead, p in leads]
        listings.append(Listing(("Rival", f"Lead of {best.searcher}", "p (Holm)"), rows))
    if close := sum(lead.covers(0) for _, lead, _ in leads):
        finding += f" The lead is within the noise for {close} of {counted(len(leads), 'rival')}."
    finding += indication
    return Section(TITLE, finding, [text], charts, listings, [*notes, *found.notes])


def _charts(runs: pd.DataFrame, points: Sequence[SearchPoint]) -> list[Chart]:
    crowded = runs["searcher"].nunique() > _MOST_IN_A_CHART
    groups = [rows for _, rows in runs.groupby("setup")] if crowded else [runs]
    charts = []
    for score, caption in _CAPTIONS.items():
        for number, rows in enumerate(groups, start=1):
            searchers = set(rows["searcher"])
            ours = [point for point in points if point.searcher in searchers]
            name = (
                f"search-{score.replace('_', '-').removeprefix('search-')}" + f"-{number}" * crowded
            )
            size = WIDTH, 3.0 + 0.08 * len(searchers)
            if all(point.landscapes > 1 for point in ours):
                if any(getattr(point, score) for point in ours):
                    plot = partial(plot_search, points=ours, score=score)
                    charts.append(Chart(name, plot, caption, size))
            elif score in rows and rows[score].notna().any():
                plot = partial(plot_search_runs, runs=rows, score=score)
                charts.append(Chart(name, plot, f"{caption} Each line is one run.", size))
    return charts


def _caveats(searches: Searches, name: str) -> list[str]:
    origins = {
        "table": "from the table",
        "surrogate": "predicted by a surrogate",
        "train": "run live",
    }
    counts = (f"{n:,} {origins.get(key, f'from a {key}')}" for key, n in searches.sources.items())
    notes = [f"Trainings: {', '.join(counts)}."]
    if searches.table_changed:
        notes.append("The runs did not all see the same rows: their content hashes differ.")
    if searches.table != name:
        notes.append(f"The searches ran on {searches.table}, while this report is on {name}.")
    return notes
