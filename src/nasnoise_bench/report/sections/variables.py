"""Which variables matter."""

from functools import partial

from nasnoise_bench import analysis
from nasnoise_bench.analysis.variables.effects import VariableEffect
from nasnoise_bench.formats.results import Results
from nasnoise_bench.report.chart import Chart, rows_size
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.variables import (
    MOST_VARIABLES,
    effect_format,
    plot_effects,
    plot_importance,
    plot_interaction,
)
from nasnoise_bench.report.sections.wording import figure

TITLE = "Which variables matter?"

_MOST_DRAWN = 11


def effects(results: Results, label: str) -> Section:
    found = analysis.variable_effects(results.frame, results.variables, minimize=results.minimize)
    whole = "configurations with the noise taken out" if found.noise_removed else "single runs"
    text = (
        "A value's effect is its mean score over all values of the other variables, less the "
        f"overall mean of {found.mean:.4g}. A variable's importance is the variance of its "
        f"effects, as a share of the variance between {whole}. "
        "Where interactions are large, the best configuration need not have each variable's best "
        "value."
    )
    caption = (
        "What each variable explains by itself. The plots that follow show the effects of its "
        "values, all over the same range. Where a variable clearly matters, the value that did "
        "best is highlighted; its lead over the next need not be clear."
    )
    if len(found.variables) > _MOST_DRAWN:
        caption += f" They cover the {_MOST_DRAWN} most important variables."
    size = rows_size(min(len(found.variables), MOST_VARIABLES) + 1, 0.3)
    charts = [Chart("importance", partial(plot_importance, effects=found), caption, size)]
    for number, variable in enumerate(found.variables[:_MOST_DRAWN], start=1):
        plot = partial(plot_effects, effects=found, name=variable.name, label=label)
        caption = f"The effects of {variable.name}."
        charts.append(
            Chart(f"effects-{number}", plot, caption, rows_size(len(variable.values), 0.27))
        )
    if pair := found.strongest_interaction:
        caption = (
            f"The effects of {' and '.join(pair.names)} together, which explain "
            f"{pair.together.in_words('.0%')} of the variance. Their own importances add up to "
            f"{pair.apart.in_words('.0%')}."
        )
        plot = partial(plot_interaction, effects=found, label=label)
        charts.append(Chart("interaction", plot, caption, rows_size(len(pair.effects), 0.3)))
    spec = effect_format(found)
    rows = [(v.name, figure(v.importance, ".1%"), *_best(v, spec)) for v in found.variables]
    listing = Listing(("Variable", "Importance", "Best value", "Its effect"), rows)
    return Section(TITLE, found.summary, [text], charts, [listing], found.notes)


def _best(variable: VariableEffect, spec: str) -> tuple[str, str]:
    for value in variable.values:
        if value.value == variable.best:
            return value.value, figure(value.effect, spec)
    return "no clear effect", "–"
