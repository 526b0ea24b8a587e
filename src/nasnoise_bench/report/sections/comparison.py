"""Whether one configuration beats another."""

from functools import partial

import numpy as np
import pandas as pd

from nasnoise_bench import analysis
from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.comparing.case_comparison import listed_leads
from nasnoise_bench.analysis.comparing.case_runs import comparable_runs
from nasnoise_bench.analysis.inputs.case_scores import code_case_scores, finest
from nasnoise_bench.analysis.inputs.failures import failed_runs_at_worst
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.formats.results import Results
from nasnoise_bench.report.chart import WIDTH, Chart, rows_size
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.cases import MOST_ROWS, plot_case_leads, plot_class_leads
from nasnoise_bench.report.plots.pair import plot_pair, plot_setup_agreement, plot_win_probability
from nasnoise_bench.report.plots.ranks import best_first
from nasnoise_bench.report.sections.models import well_repeated
from nasnoise_bench.report.sections.wording import figure

BEST_TITLE = "Does the best beat the second?"


def pair_title(a: str, b: str) -> str:
    return f"Does {a} beat {b}?"


def best_two(results: Results) -> tuple[str, ...]:
    """The two well-repeated configurations with the best means; empty if there are not two."""
    if results.frame["score"].isna().all():
        return ()
    runs = code_runs(failed_runs_at_worst(analysis.tidy(results.frame), results.minimize)[0])
    if len(repeated := np.flatnonzero(well_repeated(runs))) < 2:
        return ()
    grid = runs.grid()
    best, *rivals = repeated[best_first(levelled(grid)[repeated], results.minimize)]
    # Benchmarks often list one model under several names.
    distinct = (r for r in rivals if not np.array_equal(grid[r], grid[best], equal_nan=True))
    return runs.configs[best], runs.configs[next(distinct, rivals[0])]


def comparison(results: Results, names: tuple[str, ...], by_score: bool, label: str) -> Section:
    a, b = names
    frame = analysis.tidy(results.frame[results.frame["config"].astype(str).isin(names)])
    cases, minimize = finest(results.cases, results.classes), results.minimize
    pair = analysis.compare(frame, a, b, cases=cases, minimize=minimize)
    paragraphs, charts, listings = [], [], []
    # With only two configurations, the scores did not choose the pair.
    if chosen := by_score and results.frame["config"].nunique() > 2:
        paragraphs.append(
            "The two have the best means. The same scores chose them and compare them, which "
            "flatters the first."
        )
    if cases is not None and pair.over_cases:
        frame = comparable_runs(frame, cases, code_case_scores(cases, minimize, names))[0]
        charts += _case_charts(cases, pair.over_cases, minimize, label)
        listings.append(_case_listing(pair.over_cases))
    if pair.advantage or not pair.over_cases:
        charts += _run_charts(frame, pair, label)
        means = [(a, f"{pair.mean_a:.6g}"), (b, f"{pair.mean_b:.6g}")]
        listings.append(Listing(("Configuration", "Mean of its runs"), means))
    if pair.advantage:
        paragraphs.append(f"Over runs, the mean lead of {a} is {figure(pair.advantage)}.")
    finding = pair.summary
    if chosen and any("better" in found.verdict for found in (pair, pair.over_cases) if found):
        finding += " But these same scores chose the pair, so confirm it on new ones."
    title = BEST_TITLE if by_score else pair_title(a, b)
    return Section(title, finding, paragraphs, charts, listings, pair.notes)


def _case_charts(
    cases: pd.DataFrame, pair: analysis.CaseComparison, minimize: bool, label: str
) -> list[Chart]:
    caption = "Each dot is a case that both scored, in the colour of the model that wins it."
    plot = partial(plot_case_leads, cases=cases, pair=pair, minimize=minimize, label=label)
    charts = [Chart("case-leads", plot, caption, (WIDTH, 3.5))]
    if pair.classes:
        caption = "A's mean lead. The intervals of the classes are not corrected for their number."
        if len(pair.classes) > MOST_ROWS:
            caption += f" The first {MOST_ROWS} classes are drawn."
        size = rows_size(min(len(pair.classes), MOST_ROWS) + 1)
        plot = partial(plot_class_leads, pair=pair, label=label)
        charts.append(Chart("class-leads", plot, caption, size))
    return charts


def _case_listing(pair: analysis.CaseComparison) -> Listing:
    header = (
        *("Over cases", "Cases", "Lead", "Where neither failed", "With failures at their worst"),
        *("Cases won", "Verdict", "Seed SD that undoes it"),
    )
    rows = [
        (
            name,
            f"{lead.cases:,}",
            figure(lead.advantage),
            figure(lead.without_failures),
            figure(lead.worst_case),
            figure(lead.probability, ".0%"),
            verdict,
            "–" if lead.seed_sd_to_undo is None else f"{lead.seed_sd_to_undo:.2g}",
        )
        for name, lead, verdict in listed_leads(pair)
    ]
    columns = [column for column in zip(header, *rows, strict=True) if set(column[1:]) != {"–"}]
    kept, *filled = zip(*columns, strict=True)
    return Listing(kept, filled, f"The lead of {pair.a} over {pair.b}.")


def _run_charts(frame: pd.DataFrame, pair: analysis.Comparison, label: str) -> list[Chart]:
    caption = "The runs of the two. " + (
        "A line joins the two runs of one replicate; lines that slope both ways mean that the "
        "replicate decides who wins."
        if pair.paired
        else "They share no replicate, so each run is set against every run of the other."
    )
    charts = [Chart("pair", partial(plot_pair, frame=frame, pair=pair, label=label), caption)]
    caption = (
        "One is called better only if the interval excludes 50% and reaches out of the grey zone. "
        f"The interval takes each {pair.unit} as one observation, and holds for this data set."
    )
    if pair.over_subjects:
        caption += " The second row also allows for another draw of subjects."
    size = rows_size(2 if pair.over_subjects else 1)
    charts.append(Chart("win-probability", partial(plot_win_probability, pair=pair), caption, size))
    if pair.setups:
        caption = (
            "How often a setup orders the two as three cross-validations on other partitions do. "
            "Tossing a coin would give 50%."
        )
        plot = partial(plot_setup_agreement, pair=pair)
        charts.append(Chart("setup-agreement", plot, caption, rows_size(len(pair.setups))))
    return charts
