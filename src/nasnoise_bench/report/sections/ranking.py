"""Whether the ranking is real."""

from functools import partial

from nasnoise_bench import analysis
from nasnoise_bench.analysis.ranking.correlation import SELECTION_RULES, Rankings, is_open
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.results import Results
from nasnoise_bench.report.chart import WIDTH, Chart
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.ranks import plot_replicates, plot_top_correlation, replicate_pair
from nasnoise_bench.report.sections.wording import figure
from nasnoise_bench.report.style import percent
from nasnoise_bench.wording import counted

TITLE = "Is the ranking real?"

_FRACTIONS = 0.05, 0.1, 0.2, 0.5
_FEWEST_IN_TOP = 10  # below this, an interval spans nearly everything
_MOST_WINNERS = 6
_CHOOSERS = {
    "held-out": "the replicates outside the pair",
    "own": "one replicate of the pair",
    "mean": "the mean of all replicates",
}


def ranking(results: Results, top: float, select: str, across: str | None, label: str) -> Section:
    correlate = Rankings(results.frame, across, results.minimize).correlation
    ranks = correlate(top, select)
    if is_open(ranks):
        raise InputError(
            f"The {ranks.configs:,} configurations that share replicates leave the correlation "
            f"open, at {figure(ranks.spearman, '.2f')}. Run more of them on the same replicates."
        )
    rules = {ranks.select: ranks}
    for rule in SELECTION_RULES:
        if ranks.top_spearman and top < 1 and rule not in (select, ranks.select):
            other = correlate(top, rule)
            rules.setdefault(other.select, other)
    curve = [
        correlate(fraction, ranks.select, only_spearman=True)
        for fraction in _FRACTIONS
        if not 0.75 < fraction / top < 1 / 0.75 and fraction * ranks.configs >= _FEWEST_IN_TOP
    ]

    pair, name = replicate_pair(results.frame, ranks, minimize=results.minimize), percent(top)
    scatter, square = partial(plot_replicates, pair=pair, label=label), (WIDTH, 3.9)
    caption = (
        "Each dot is a configuration, scored on two replicates. Without noise, the dots would lie "
        "on the dashed line, which allows for one replicate being easier than the other. "
        f"The top {name} is chosen by {_CHOOSERS[ranks.select]}."
    )
    if len(pair.scores) < ranks.configs:
        caption += " Configurations that lack one of these scores are not drawn."
    charts = [Chart("replicates", scatter, caption, square)]
    if ranks.top_spearman and top < 1 and pair.in_top.any():
        caption = (
            f"The top {name} alone, where a search makes its choice. A round cloud means that "
            "their order on one replicate says little about their order on another."
        )
        charts.append(Chart("replicates-top", partial(scatter, only_top=True), caption, square))
    if curve or len(rules) > 1:
        caption = (
            "The rank correlation among ever better configurations, from right to left. The "
            "legend names the rule that chooses the top. The rules own and mean choose with the "
            "scores that they then compare, which biases the figure."
        )
        plot = partial(plot_top_correlation, ranks=[*rules.values(), *curve])
        charts.append(Chart("top-correlation", plot, caption))

    rows = [("All", figure(ranks.spearman, ".3f"), figure(ranks.kendall, ".3f"))]
    rows += [
        (f"Top {name} by {rule}", figure(r.top_spearman, ".3f"), figure(r.top_kendall, ".3f"))
        for rule, r in rules.items()
        if r.top_spearman and top < 1
    ]
    shown = ranks.winners[:_MOST_WINNERS]
    part = f" ({len(shown)} of {len(ranks.winners):,})" * (len(shown) < len(ranks.winners))
    winners = Listing(
        ("Winner", f"Replicate{part}", label, "Configurations"),
        [(w.config, w.replicate, f"{w.score:.5g}", f"{w.among:,}") for w in shown],
    )
    listings = [Listing(("Configurations", "Spearman", "Kendall"), rows), winners]
    return Section(TITLE, ranks.summary, [_meaning(ranks)], charts, listings, ranks.notes)


def _meaning(ranks: analysis.RankCorrelation) -> str:
    text = (
        "A rank correlation is 1 where two replicates order the configurations alike, and 0 where "
        f"their orders are unrelated. The figures average {counted(ranks.pairs, 'pair')} of "
        f"replicates, and the top is chosen by {counted(ranks.selecting_replicates, 'replicate')} "
        f"(the rule {ranks.select})."
    )
    if ranks.top_overlap:
        text += (
            f" Of one replicate's top {percent(ranks.top)}, {figure(ranks.top_overlap, '.0%')} is "
            "in another's too."
        )
    return (
        f"{text} The winner of a single replicate has a mean that is {figure(ranks.regret)} short "
        "of the best mean."
    )
