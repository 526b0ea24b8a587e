"""Where the noise comes from, and what it takes to overcome it."""

from functools import partial

from nasnoise_bench import analysis
from nasnoise_bench.analysis.noise.sources import comparable_sources
from nasnoise_bench.analysis.planning.trainings import best_configs, planner
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.results import Results
from nasnoise_bench.report.chart import Chart, rows_size
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.variance import plot_reliability, plot_sources, plot_variance
from nasnoise_bench.report.sections.wording import figure
from nasnoise_bench.report.style import percent
from nasnoise_bench.wording import counted

SOURCES_TITLE = "Where does the noise come from?"
RELIABILITY_TITLE = "How reliable is an evaluation?"
PLAN_TITLE = "How many runs are needed?"

_FEWEST_TO_PLAN_ON = 20
_TOO_WIDE = 0.75  # a share's interval that is wider than this answers nothing


def sources(results: Results, crossed: Results | None, whole_table: Results, label: str) -> Section:
    variance = analysis.variance_components(results.frame)
    parts, charts, listings = variance.components, [], []
    if len(parts) > 1:
        caption = (
            "The variance of the scores, by its source. The residual is what remains of a run "
            "once its configuration and its replicate are accounted for."
        )
        charts.append(_variance_chart("variance", variance, caption))
        listings.append(_components("Source", variance))
    if crossed:
        apart = analysis.variance_components(crossed.frame)
        caption = (
            "The same on the crossed seeds, which recur on several splits and so tell seed from "
            f"split: {apart.results:,} runs of {counted(apart.configs, 'configuration')}."
        )
        charts.append(_variance_chart("variance-crossed", apart, caption))
        listings.append(_components("Source, on the crossed seeds", apart))
    if variation := comparable_sources(whole_table.frame):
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
    design = "The standard replicates" if crossed else "This design"
    notes = [
        f"{design} cannot tell “{part.name}” from “{'” or “'.join(part.confounded)}”."
        for part in parts
        if part.confounded
    ]
    notes += variance.notes
    return Section(SOURCES_TITLE, variance.summary, [text], charts, listings, notes)


def reliability(results: Results) -> Section:
    found = analysis.setup_reliability(results.frame)
    if (share := found.setups[0].reliability).high - share.low > _TOO_WIDE:
        raise InputError(
            f"These {found.configs:,} configurations leave the signal's share of one run open, at "
            f"{figure(share, '.0%')}. Run more of them, each several times."
        )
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


def planning(results: Results, crossed: Results | None, top: float, gap: float | None) -> Section:
    """Without a gap, plans for round numbers near the noise of one run."""
    if top * results.frame["config"].nunique() < _FEWEST_TO_PLAN_ON:
        top = 1
    whose = f"the top {percent(top)}" if top < 1 else "all the runs"
    frame = best_configs(results.frame, top, results.minimize)
    apart = best_configs(crossed.frame, top, results.minimize) if crossed else None
    plan_for = planner(frame, crossed=apart)
    # The noise does not depend on the gap, so any gap will do.
    noise = plan_for(gap or 1, 0.95).noise_sd.value
    gaps = [float(f"{noise * factor:.0e}") for factor in (0.5, 0.2, 1, 2)]
    plans = {size: plan_for(size, 0.95) for size in dict.fromkeys([gap or gaps[0], *gaps])}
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
    if chosen.partitions:
        text += " Past one fold, runs are counted in whole cross-validations."
    curse = analysis.winners_curse(frame, minimize=results.minimize)
    gain = f"A winner owes part of its score to noise, here with the {curse.varies}."
    paragraphs = [text, f"{gain} {curse.summary}"]
    finding, listings = chosen.summary, [listing]
    if top < 1:
        finding += f" This holds within {whose}."
    if chosen.strategies:
        rows = [(s.name, figure(s.probability, ".1%")) for s in chosen.strategies]
        listings.append(Listing(("Changing only", f"Right order at a gap of {chosen.gap:g}"), rows))
    return Section(PLAN_TITLE, finding, paragraphs, (), listings, [*chosen.notes, *curse.notes])


def _variance_chart(name: str, variance: analysis.VarianceComponents, caption: str) -> Chart:
    plot = partial(plot_variance, variance=variance)
    return Chart(name, plot, caption, rows_size(len(variance.components) + 1))


def _components(title: str, variance: analysis.VarianceComponents) -> Listing:
    rows = [(part.name, figure(part.sd), figure(part.share, ".1%")) for part in variance.components]
    return Listing((title, "SD", "Share of variance"), rows)
