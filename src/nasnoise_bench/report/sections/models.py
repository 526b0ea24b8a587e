"""The models by name: the tables that open the report, and which model is best over cases."""

from functools import partial

import numpy as np

from nasnoise_bench.analysis import ModelRanking, tidy
from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.comparing.comparison import differ_in_size, repeat_units
from nasnoise_bench.analysis.comparing.model_ranking import how_clearly
from nasnoise_bench.analysis.inputs.failures import failed_runs_at_worst
from nasnoise_bench.analysis.inputs.runs import Runs, code_runs, dense
from nasnoise_bench.analysis.win_rate import unit_mean
from nasnoise_bench.formats.results import Results
from nasnoise_bench.report.chart import Chart, named_rows_size
from nasnoise_bench.report.page import Listing, Section
from nasnoise_bench.report.plots.cases import MOST_ROWS, plot_models
from nasnoise_bench.report.plots.ranks import best_first
from nasnoise_bench.report.sections.wording import figure

TITLE = "Which model is best?"

_MOST_LISTED = 50
_BEST_OF_MANY = 10
_MOST_CLASSES = 6  # side by side; more go on in further tables


def best_model(ranking: ModelRanking, label: str) -> Section:
    text = (
        "All ranked models are scored on the same cases. A rank's interval comes from resampling "
        "the subjects. Two intervals in the figure can overlap although one model is clearly "
        "ahead, since a hard case is hard for both; the lead in the opening table allows for that."
    )
    caption = "Each model's mean, with its interval."
    if len(ranking.models) > MOST_ROWS:
        caption += f" The best {MOST_ROWS} of {len(ranking.models):,} are drawn."
    size = named_rows_size([model.config for model in ranking.models[:MOST_ROWS]])
    chart = Chart("models", partial(plot_models, ranking=ranking, label=label), caption, size)
    return Section(TITLE, ranking.summary, [text], [chart], (), ranking.notes)


def listings_over_cases(
    ranking: ModelRanking, foreground: dict[str, float], label: str
) -> list[Listing]:
    models = ranking.models[:_MOST_LISTED]
    failures = any(model.counts.failed for model in models)
    rows = [
        (
            model.config,
            "{} [{},\N{NO-BREAK SPACE}{}]".format(model.rank, *model.rank_interval),
            figure(model.score, "#.4g"),
            figure(model.behind, "#.3g"),
            "–" if model.behind is None else how_clearly(model),
            *[f"{model.counts.failed:,}"] * failures,
        )
        for model in models
    ]
    header = (
        "Model",
        "Rank",
        f"{label}, mean",
        "Behind the best",
        "Clearly",
        *["Failed"] * failures,
    )
    caption = f"{_part(len(models), len(ranking.models), 'models')} on the same {ranking.cases:,} "
    caption += "cases. Brackets are 95% intervals."
    caption += " A failed score counts at its worst." * failures
    if any(model.typically_behind for model in models):
        caption += " “Typically” means behind on most cases, but not surely in the mean."
    listings = [Listing(header, rows, caption)]
    for first in range(0, len(models[0].classes), _MOST_CLASSES):
        shown = slice(first, first + _MOST_CLASSES)
        rows = [(m.config, *(figure(c.score, "#.3g") for c in m.classes[shown])) for m in models]
        header = ("Model", *(f"Class {entry.name}" for entry in models[0].classes[shown]))
        listings.append(Listing(header, rows, f"{label}, mean of each class." * (first == 0)))
    if rows := [
        (m.config, f"{foreground[m.config]:#.4g}") for m in models if m.config in foreground
    ]:
        caption = "nnU-Net averages each class first, over all of a model's cases."
        listings.append(Listing(("Model", "nnU-Net's foreground_mean"), rows, caption))
    if unranked := ranking.unranked[:_MOST_LISTED]:
        rows = [
            (
                model.config,
                f"{model.counts.cases:,}",
                f"{model.shared_cases:,}",
                figure(model.behind, "#.3g"),
                how_clearly(model),
            )
            for model in unranked
        ]
        header = ("Model", "Cases", "Shared", "Behind the best", "Clearly")
        caption = "Not ranked, for lack of cases. Each meets the best on the cases that they share."
        listings.append(Listing(header, rows, caption))
    return listings


def listings_over_runs(results: Results, label: str) -> list[Listing]:
    if results.frame["score"].isna().all():
        return []
    frame, failed = failed_runs_at_worst(tidy(results.frame), results.minimize)
    runs = code_runs(frame)
    grid = runs.grid()
    order = best_first(level := levelled(grid), results.minimize)
    # A single run must not head the table by noise.
    order = order[np.argsort(~well_repeated(runs)[order], kind="stable")]
    shown = order if len(order) <= MOST_ROWS else order[:_BEST_OF_MANY]
    rows: list[tuple[str, ...]] = [
        (runs.configs[at], *_mean_of_runs(runs, grid[at])) for at in shown
    ]
    caption = f"{_part(len(shown), len(order), 'configurations')}, best first."
    caption += " A failed run counts at its worst." * bool(failed.any())
    if any("[" in row[1] for row in rows):
        caption += " Brackets are 95% intervals, and hold for this data set."
    groupings = (_units(runs, grid[at]) for at in shown)
    for unit in sorted({unit for unit, codes in groupings if differ_in_size(codes)}):
        caption += f" Each {unit} counts alike in the mean, however many runs it has."
    header: tuple[str, ...] = "Configuration", f"{label}, mean", "Runs"
    if np.isnan(grid).any():
        header += ("Adjusted",)
        rows = [
            (*row, f"{np.nanmean(level[at]):#.4g}") for row, at in zip(rows, shown, strict=True)
        ]
        caption += " The adjusted mean allows for missing runs. Those with few runs come last."
    if len(shown) < len(order):
        caption += " The same runs chose them and score them, which flatters them."
    return [Listing(header, rows, caption)]


def well_repeated(runs: Runs) -> np.ndarray:
    """Marks the configurations with repeats and at least half the runs of the second most run."""
    counts = np.bincount(runs.config)
    return counts >= max(2, np.sort(counts)[-2:][0] / 2)


def _units(runs: Runs, scores: np.ndarray) -> tuple[str, np.ndarray]:
    """What one configuration's runs repeat, and each run's code for it."""
    unit, codes = repeat_units(runs, ran := ~np.isnan(scores))
    return unit, dense(codes[ran])


def _mean_of_runs(runs: Runs, scores: np.ndarray) -> tuple[str, str]:
    ran, (_, units) = ~np.isnan(scores), _units(runs, scores)
    mean = f"{scores[ran].mean():.4g}".replace("-", "−")
    if units.max() > 0:
        mean = figure(unit_mean(scores[ran], units), "#.4g")
    return mean, f"{ran.sum():,}"


def _part(shown: int, count: int, things: str) -> str:
    return f"The best {shown} of {count:,} {things}" if shown < count else f"The {things}"
