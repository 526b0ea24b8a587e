"""Whether one configuration beats another."""

from dataclasses import replace
from functools import partial

import numpy as np

from nasnoise_bench import analysis
from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.runs import code_runs
from nasnoise_bench.formats import Results
from nasnoise_bench.report.chart import Chart, rows_size
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.pair import plot_pair, plot_setup_agreement, plot_win_probability
from nasnoise_bench.report.plots.ranks import best_first
from nasnoise_bench.report.sections.wording import figure

BEST_TITLE = "Does the best beat the second?"
PAIR_TITLE = "Does A beat B?"


def best_two(results: Results) -> tuple[str, ...]:
    """By mean score, among those with half as many runs as the most repeated; empty without two."""
    if results.frame["score"].isna().all():
        return ()
    runs = code_runs(results.frame)
    counts = np.bincount(runs.config)
    if np.count_nonzero(counts > 1) < 2:
        return ()
    repeated = np.flatnonzero(counts >= max(2, np.sort(counts)[-2] / 2))
    grid = runs.grid()
    best, *rivals = repeated[best_first(levelled(grid)[repeated], results.minimize)]
    # Benchmarks often list one model under several names.
    distinct = (r for r in rivals if not np.array_equal(grid[r], grid[best], equal_nan=True))
    return runs.configs[best], runs.configs[next(distinct, rivals[0])]


def comparison(results: Results, names: tuple[str, ...], by_score: bool, label: str) -> Section:
    a, b = names
    frame = results.frame[results.frame["config"].isin(names)]
    pair = analysis.compare(frame, a, b, cases=results.cases, minimize=results.minimize)
    caption = "The runs of A and B. " + (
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
            "How often a setup orders A and B as 15 trainings on other partitions do. Tossing a "
            "coin would give 50%."
        )
        plot = partial(plot_setup_agreement, pair=pair)
        charts.append(Chart("setup-agreement", plot, caption, rows_size(len(pair.setups))))

    paragraphs, notes = [], list(pair.notes)
    if by_score:
        paragraphs.append(
            "A and B have the best means among the well-repeated configurations, exact copies of A "
            "aside. The same runs chose them and compare them, which flatters A."
        )
        notes.append("--compare A B tests a pair that you chose beforehand.")
    if pair.advantage:
        paragraphs.append(f"On average A leads by {figure(pair.advantage)}.")
    means = [(f"A: {a}", f"{pair.mean_a:.6g}"), (f"B: {b}", f"{pair.mean_b:.6g}")]
    # Names can run to several lines, so long ones stay in the listing.
    finding = (pair if len(a + b) <= 50 else replace(pair, a="A", b="B")).summary
    if by_score and pair.verdict == "better":
        finding += " But these same runs chose the pair, so confirm it on new ones."
    title, listing = (
        BEST_TITLE if by_score else PAIR_TITLE,
        Listing(("Configuration", "Mean"), means),
    )
    return Section(title, finding, paragraphs, charts, [listing], notes)
