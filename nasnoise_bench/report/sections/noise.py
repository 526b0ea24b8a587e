"""Where the noise comes from, and what it takes to overcome it."""

from contextlib import suppress
from functools import partial

import pandas as pd

from nasnoise_bench import analysis
from nasnoise_bench.analysis.planning import best_configs
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats import Results
from nasnoise_bench.formats.choices import counted
from nasnoise_bench.report.chart import Chart, rows_size
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.variance import plot_reliability, plot_sources, plot_variance
from nasnoise_bench.report.sections.wording import figure
from nasnoise_bench.report.style import percent

SOURCES_TITLE = "Where does the noise come from?"
RELIABILITY_TITLE = "How reliable is an evaluation?"
PLAN_TITLE = "How many runs are needed?"

_FEWEST_TO_PLAN_ON = 20


def sources(results: Results, all_runs: pd.DataFrame, label: str) -> Section:
    variance = analysis.variance_components(results.frame)
    parts, charts = variance.components, []
    if len(parts) > 1:
        caption = (
            "The variance of the scores, by its source. The residual is what remains of a run "
            "once its configuration and its replicate are accounted for."
        )
        plot = partial(plot_variance, variance=variance)
        charts.append(Chart("variance", plot, caption, rows_size(len(parts) + 1)))
    if variation := _one_at_a_time(all_runs):
        caption = (
            "How far the score moves when one source changes and all the others stay fixed, "
            f"measured on {counted(variation.configs, 'configuration')}."
        )
        plot = partial(plot_sources, variation=variation, label=label)
        charts.append(Chart("sources", plot, caption, rows_size(len(variation.sources))))
    text = (
        f"The mean score is {figure(variance.mean, '.4g')}. Between runs of one configuration, "
        f"the standard deviation (SD) is {figure(variance.noise_sd)}."
    )
    if variance.ranking_noise_sd:
        text += (
            " A replicate that is easy or hard for all configurations changes no ranking; without "
            f"that part it is {figure(variance.ranking_noise_sd)}."
        )
    listing = Listing(
        ("Source", "SD", "Share of variance"),
        [(part.name, figure(part.sd), figure(part.share, ".1%")) for part in parts],
    )
    notes = [
        f"This design cannot tell “{part.name}” from “{'” or “'.join(part.confounded)}”."
        for part in parts
        if part.confounded
    ]
    listings = [listing] if len(parts) > 1 else []
    notes += variance.notes
    return Section(SOURCES_TITLE, variance.summary, [text], charts, listings, notes)


def reliability(results: Results) -> Section:
    found = analysis.setup_reliability(results.frame)
    caption = (
        "How much of the variance between evaluated configurations is real. At 100% an evaluation "
        "ranks them without error, and at 0% at random. Among the best alone it is usually lower."
    )
    plot = partial(plot_reliability, reliability=found)
    listing = Listing(
        ("Evaluation", "Reliability", "Noise (SD)"),
        [(s.setup, figure(s.reliability, ".1%"), figure(s.noise_sd)) for s in found.setups],
    )
    text = "An evaluation is the mean of some runs. Averaging more of them leaves less noise."
    if found.setups[0].setup == "1fold":
        text += " The setup 1fold is one fold, cv a cross-validation, and 3cv three of those."
    chart = Chart("reliability", plot, caption, rows_size(len(found.setups)))
    return Section(RELIABILITY_TITLE, found.summary, [text], [chart], [listing], found.notes)


def planning(results: Results, top: float, gap: float | None) -> Section:
    """Without a gap, plans for round numbers near the noise of one run."""
    frame, whose = results.frame, "all the runs"
    if top < 1 and top * frame["config"].nunique() >= _FEWEST_TO_PLAN_ON:
        frame, whose = best_configs(frame, top, results.minimize), f"the top {percent(top)}"
    # Any gap gives the noise.
    noise = analysis.plan(frame, gap or 1).noise_sd.value
    gaps = [float(f"{noise * factor:.0e}") for factor in (0.5, 0.2, 1, 2)]
    plans = {size: analysis.plan(frame, size) for size in dict.fromkeys([gap or gaps[0], *gaps])}
    chosen = plans[gap or gaps[0]]
    listing = Listing(
        ("Gap", "Right order from one run each", "Runs of each for 95%"),
        [
            (f"{size:g}", figure(plan.one_run_probability, ".0%"), figure(plan.trainings, ",.0f"))
            for size, plan in sorted(plans.items())
        ],
    )
    text = (
        "The gap is the true difference between two configurations that run on the same "
        f"replicates. The noise is taken as normal, and is measured on {whose}."
    )
    curse = analysis.winners_curse(frame, minimize=results.minimize)
    paragraphs = [text, f"A winner owes part of its score to luck. {curse.summary}"]
    return Section(PLAN_TITLE, chosen.summary, paragraphs, (), [listing], chosen.notes)


def _one_at_a_time(frame: pd.DataFrame) -> analysis.SourceVariation | None:
    if sum(name in frame for name in ("split", "seed", "init_seed")) > 1:
        with suppress(InputError):
            if len((variation := analysis.source_variation(frame)).sources) > 1:
                return variation
    return None
