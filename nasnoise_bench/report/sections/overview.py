"""The runs as they are."""

from functools import partial

from nasnoise_bench import analysis
from nasnoise_bench.formats import Results
from nasnoise_bench.formats.choices import counted
from nasnoise_bench.report.chart import WIDTH, Chart, rows_size
from nasnoise_bench.report.page import Section
from nasnoise_bench.report.plots.scores import MOST_NAMED, plot_scores

TITLE = "What was measured?"


def overview(results: Results, label: str) -> Section:
    holes = analysis.missingness(results.frame, minimize=results.minimize)
    configs, scores = holes.configs - holes.unscored_configs, results.frame["score"]
    # Configurations and replicates that have not begun are not known here.
    gaps = holes.summary if holes.failed + holes.absent else "That grid has no holes."
    finding = (
        f"{counted(holes.scored, 'run')} of {counted(configs, 'configuration')} on "
        f"{counted(holes.replicates, 'replicate')}, with scores from {scores.min():.4g} to "
        f"{scores.max():.4g}. {gaps}{_mishaps(results)}"
    )
    caption = (
        "Each dot is one run. The spread around a mean is noise, but the part of it that a "
        "replicate adds to all configurations alike changes no ranking."
    )
    size = WIDTH, 3.2
    if configs == 1:
        caption = "The runs of the one configuration. All of their spread is noise."
    elif holes.replicates == 1:
        caption = "Each dot is one run. Without repeats, its noise cannot be seen."
    if 1 < configs <= MOST_NAMED:
        size = rows_size(configs, 0.3)
    plot = partial(plot_scores, frame=results.frame, minimize=results.minimize, label=label)
    terms = (
        "A configuration is one thing that is compared, such as an architecture. A replicate is "
        "one repeat of the experiment: a seed, a split of the data, or both. Brackets, bars and "
        "bands are 95% intervals, unless a caption says otherwise. No missing score is filled in."
    )
    return Section(TITLE, finding, [terms], [Chart("scores", plot, caption, size)])


def _mishaps(results: Results) -> str:
    if results.measurements is None or "status" not in results.measurements:
        return ""
    if not (count := results.measurements["status"].isin(["collapsed", "diverged"]).sum()):
        return ""
    return (
        f" {counted(count, 'run')} collapsed or diverged. Such runs count in every figure, and "
        "weigh far more on variances than on ranks."
    )
