"""The sections of the report on the searches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from nasnoise_bench.analysis.searching.searchers import SearchPoint
from nasnoise_bench.report import Chart, Listing, Section, plot_search
from nasnoise_bench.report.plots.search import SCORE_NAMES
from nasnoise_bench.study.comparisons import (
    budget_for_algorithms,
    evaluations,
    setups_in,
    shared_budgets,
)
from nasnoise_bench.study.experiment import COMPARED, PUBLISHED
from nasnoise_bench.study.figures import estimate_of, having, written
from nasnoise_bench.study.searches import in_units, is_simulated

Results = Mapping[str, pd.DataFrame]

_LANDSCAPES = (
    "Runs on one partition share their noise, so bands and tests rest on the means of the "
    "partitions. The intervals of scores leave out what a partition adds to all runs alike, so "
    "they serve for comparing only. Intervals and tests allow for the partitions that "
    "landscapes share."
)


def algorithms(title: str, results: Results) -> Section:
    runs, means = results["runs"], results["means"]
    budgets = {setup: budget_for_algorithms(runs, setup) for setup in setups_in(runs)}
    charts = [_chart(having(means, setup=s), "search_score", s) for s in budgets]
    headers, columns, leaders = [], [], []
    for setup, budget in budgets.items():
        ours = having(means, setup=setup, budget=budget, score="search_score")
        headers.append(f"{setup}, {evaluations(budget, setup):,} evaluations")
        columns.append({row.algorithm: written(row) for row in ours.itertuples()})
        leaders.append(f"{ours.loc[ours['value'].idxmax(), 'algorithm']} under {setup}")
    listings = [Listing(("Search score", *headers), _side_by_side(columns))]
    listings += [
        _algorithm_tests(results["tests"], score, budgets, headers)
        for score in ("search_score", "independent_score")
    ]
    paragraphs = [
        "A search score includes the noise of the configuration that has it.",
        _LANDSCAPES,
    ]
    if len(visited := having(means, score="visited", algorithm="random")):
        shares = visited.pivot(index="setup", columns="budget", values="value")
        rows = [(s, *(f"{share:.0%}" for share in shares.loc[s])) for s in shares.index]
        listings.append(
            Listing(("Share of the space visited", *map(in_units, shares.columns)), rows)
        )
        paragraphs.append("Algorithms are compared only while they see up to a tenth of the space.")
    finding = (
        f"The highest mean is that of {', '.join(leaders)}. A lead whose interval below includes 0 "
        "may be noise."
    )
    return _flagged(Section(title, finding, paragraphs, charts, listings), runs)


def _algorithm_tests(
    tests: pd.DataFrame, score: str, budgets: Mapping[str, int], headers: Sequence[str]
) -> Listing:
    ours = having(tests, score=score)
    columns = [
        {
            f"{t.a} minus {t.b}": written(t)
            for t in having(ours, within=setup, budget=budget).itertuples()
        }
        for setup, budget in budgets.items()
    ]
    return Listing((SCORE_NAMES[score], *headers), _side_by_side(columns))


def _side_by_side(columns: Sequence[Mapping[str, str]]) -> list[tuple[str, ...]]:
    names = dict.fromkeys(name for column in columns for name in column)
    return [(name, *(column.get(name, "–") for column in columns)) for name in names]


def setups(title: str, results: Results) -> Section:
    runs, means = results["runs"], results["means"]
    present, budget = setups_in(runs), shared_budgets(runs)[-1]
    scores = [s for s in ("independent_score", "test_score", "overfitting") if _has_all(means, s)]
    charts = [_chart(having(means, setup=setup), s, setup) for s in scores for setup in present]
    last, at = having(means, budget=budget), in_units(budget)
    columns = [
        {
            f"{row.algorithm}, {row.setup}": written(row)
            for row in having(last, score=s).itertuples()
        }
        for s in scores
    ]
    tests = having(results["tests"], budget=budget, score="independent_score", within=COMPARED)
    leads = [
        (f"{t.within}: {t.a} minus {t.b}", written(t), f"{t.probability:.2f}", f"{t.p_holm:.2f}")
        for t in tests.itertuples()
    ]
    listings = [
        Listing((f"At {at}", *(SCORE_NAMES[score] for score in scores)), _side_by_side(columns)),
        Listing((f"Setups at {at}", "Independent score", "P(first is better)", "p (Holm)"), leads),
    ]
    if "overtuning" in results:
        listings.append(_overtuning(having(results["overtuning"], budget=budget), at))
    mean = having(last, algorithm=PUBLISHED).groupby(["score", "setup"])["value"].mean()
    found, overstated = (
        ", ".join(f"{mean[score, setup]:.4f} under {setup}" for setup in present)
        for score in ("independent_score", "overfitting")
    )
    finding = (
        f"At {at}, the published algorithms find mean independent scores of {found}. Their search "
        f"scores overstate those by {overstated}."
    )
    text = (
        "The independent score is of 15 trainings that the search never saw, on the same patients. "
        "The test score is what those trainings scored on other patients."
    )
    return _flagged(Section(title, finding, [text, _LANDSCAPES], charts, listings), runs)


def bayes(title: str, results: Results) -> Section:
    leads, listings = results["bayes"], []
    for score, own in leads.groupby("score"):
        columns = {
            in_units(budget): {f"{r.algorithm}, {r.setup}": written(r) for r in rows.itertuples()}
            for budget, rows in own.groupby("budget")
        }
        headers = f"{SCORE_NAMES[score]} of bayes minus that of", *columns
        listings.append(Listing(headers, _side_by_side(list(columns.values()))))
    budget = leads["budget"].max()
    last = having(leads, score="independent_score", budget=budget)
    finding = (
        f"At {in_units(budget)}, its independent score clearly leads in {sum(last['low'] > 0)} of "
        f"{len(last)} comparisons, and clearly trails in {sum(last['high'] < 0)}."
    )
    text = (
        "The published study did not have bayes, which chooses its own trainings among the 15 of "
        f"3cv. Each lead rests on the {last['landscapes'].min()} partitions that both searchers "
        "ran on. The intervals are not corrected for their number."
    )
    return Section(title, finding, [text], (), listings)


def _overtuning(figures: pd.DataFrame, at: str) -> Listing:
    rows = [
        (f"{r.algorithm}, {r.setup}", written(r), f"{r.median_relative:.2f}".replace("nan", "–"))
        for r in figures.itertuples()
    ]
    caption = (
        "Overtuning is the Dice on test subjects by which a run's answer lies below the best of "
        "its earlier answers. Relative overtuning is the share of its gain that a run lost so."
    )
    return Listing((f"At {at}", "Overtuning", "Median relative overtuning"), rows, caption)


def _has_all(means: pd.DataFrame, score: str) -> bool:
    return len(having(means, score=score)) == len(having(means, score="independent_score"))


def _chart(means: pd.DataFrame, score: str, subject: str) -> Chart:
    blank = SearchPoint("", 0, 0, 0, None, None, None, None, None)
    points: Sequence[SearchPoint] = [
        replace(blank, searcher=row.algorithm, budget=row.budget, **{score: estimate_of(row)})  # type: ignore[arg-type]
        for row in having(means, score=score).itertuples()
    ]
    name = f"{score.removesuffix('_score')}-{subject.split()[0]}"
    plot = partial(plot_search, points=points, score=score)
    return Chart(name, plot, f"{SCORE_NAMES[score]}: {subject}.")


def _flagged(section: Section, runs: pd.DataFrame) -> Section:
    if not is_simulated(runs):
        return section
    return replace(
        section,
        finding=f"{section.finding} This rests on a surrogate, and is an indication only.",
        charts=[replace(c, caption=f"{c.caption} Simulated.") for c in section.charts],
    )
