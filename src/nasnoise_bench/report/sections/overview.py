"""The overview of what was measured: runs, cases and what is missing."""

from dataclasses import replace
from functools import partial

from nasnoise_bench import analysis
from nasnoise_bench.analysis.inputs.case_scores import code_case_scores, finest
from nasnoise_bench.formats.results import Results
from nasnoise_bench.report.chart import WIDTH, Chart, named_rows_size
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.scores import MOST_NAMED, plot_scores
from nasnoise_bench.wording import counted

TITLE = "What was measured?"


_GLOSSARY = (
    "A configuration is one thing that is compared, such as an architecture. A replicate is one "
    "repeat of the experiment: a seed, a split of the data, or both. Brackets, bars and bands are "
    "95% intervals, unless a caption says otherwise."
)
_MOST_COUNTED = 50


def overview(results: Results, label: str) -> Section:
    cases = finest(results.cases, results.classes) if results.measurements is None else None
    if cases is None:
        return _runs(results, label)
    scores = code_case_scores(cases, results.minimize)
    counts = list(scores.counts.values())
    held, total = [count.cases for count in counts], counts[0].cases + counts[0].missing
    part = "the same" if min(held) == total else f"{min(held):,} to {max(held):,} of"
    finding = (
        f"{counted(len(counts), 'model')}, scored on {part} {counted(total, 'case')}"
        f"{f' in {len(scores.classes):,} classes' * (len(scores.classes) > 1)}."
    )
    if unscored := sum(count.nan + count.infinite for count in counts):
        failed = sum(count.failed for count in counts)
        finding += f" NaN or infinite scores: {unscored:,}, of which {failed:,} are failures."
    rows = [
        (count.config, *(f"{n:,}" for n in (count.cases, count.missing, count.nan, count.infinite)))
        for count in counts
        if count.missing + count.nan + count.infinite
    ]
    header = "Model", "Cases", "Cases missing", "NaN scores", "Infinite scores"
    listings = [Listing(header, rows[:_MOST_COUNTED])] if rows else []
    if not results.frame["config"][results.frame["score"].notna()].duplicated().any():
        return Section(TITLE, f"{finding} Each model has one run.", (), (), listings)
    runs = _runs(results, label)
    return replace(runs, finding=finding, paragraphs=[runs.finding, _GLOSSARY], listings=listings)


def _runs(results: Results, label: str) -> Section:
    missing = analysis.missingness(results.frame, minimize=results.minimize)
    configs, scores = missing.configs - missing.unscored_configs, results.frame["score"]
    # Configurations and replicates that have not begun are not known here.
    gaps = missing.summary if missing.failed + missing.absent else "All of those have a result."
    finding = (
        f"{counted(missing.scored, 'run')} of {counted(configs, 'configuration')} on "
        f"{counted(missing.replicates, 'replicate')}, with scores from {scores.min():.4g} to "
        f"{scores.max():.4g}. {gaps}{_mishaps(results)}"
    )
    caption = (
        "Each dot is one run. The spread around a mean is noise, but the part of it that a "
        "replicate adds to all configurations alike changes no ranking."
    )
    size = WIDTH, 3.2
    if configs == 1:
        caption = "The runs of the one configuration. All of their spread is noise."
    elif missing.replicates == 1:
        caption = "Each dot is one run. Without repeats, its noise cannot be seen."
    if configs > 1 and missing.failed + missing.absent:
        caption += " The means are adjusted for the replicates that a configuration lacks."
    if 1 < configs <= MOST_NAMED:
        size = named_rows_size(results.frame["config"][scores.notna()].astype(str).unique())
    plot = partial(plot_scores, frame=results.frame, minimize=results.minimize, label=label)
    return Section(TITLE, finding, [_GLOSSARY], [Chart("scores", plot, caption, size)])


def _mishaps(results: Results) -> str:
    if results.measurements is None or "status" not in results.measurements:
        return ""
    if not (count := results.measurements["status"].isin(["collapsed", "diverged"]).sum()):
        return ""
    return (
        f" {counted(count, 'run')} collapsed or diverged. Such runs count in every figure, and "
        "weigh far more on variances than on ranks."
    )
