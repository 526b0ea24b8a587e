"""How well each checkpoint predicts the final score.

Spearman's correlation over configurations, averaged over the standard replicates: with the final
score of the same training, and with the mean final score on the 15 independent replicates. Then
between each configuration's means over all 30.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from nasnoise_bench.replicates import STANDARD_REPLICATES, setup_cells
from nasnoise_bench.store import KEY, Table, open_table
from nasnoise_bench.store.standard import StandardView
from result_tables.tasks import CORE
from result_tables.text import markdown

LEAST_CONFIGURATIONS = 30
EPOCHS = 10, 20, 40
AGAINST = {
    "the same training": "the same training's final score",
    "independent": "the independent score",
    "means": "the final score, both as means of 30 replicates",
}
SAMPLES = {"uniform": "all networks", "shaped": "[shaped](glossary.md) networks"}


def mean_spearman(ours: NDArray, theirs: NDArray) -> str:
    """Both are (configurations, replicates), with NaN for what is missing."""
    known = ~np.isnan(ours + theirs)
    found = [
        spearmanr(ours[kept, replicate], theirs[kept, replicate]).statistic
        for replicate, kept in enumerate(known.T)
        if kept.sum() >= LEAST_CONFIGURATIONS
    ]
    span = f" ({min(found):.2f} to {max(found):.2f})" if found[1:] else ""
    return f"{np.mean(found):.2f}{span}" if found else "-"


def predictions(table: Table, sample: str = "exhaustive") -> dict[str, str]:
    """Each correlation, under a name that says which two scores it is between."""
    view = StandardView(table.read([*KEY, "dice", "curve"], sample=sample))
    final, curves = view.matrix("dice"), view.curves()
    hidden = [
        [replicate.number for replicate in setup_cells("independent", number)]
        for number in range(STANDARD_REPLICATES)
    ]
    independent = final[:, hidden].mean(axis=2)
    found = {}
    for index, epoch in enumerate(table.info.profile["schedule"]["checkpoints"]):
        early = curves[:, :, index]
        means = (scores.mean(axis=1, keepdims=True) for scores in (early, final))
        found[f"epoch {epoch}, the same training"] = mean_spearman(early, final)
        found[f"epoch {epoch}, independent"] = mean_spearman(early, independent)
        found[f"epoch {epoch}, means"] = mean_spearman(*means)
    return found | {"final score, independent": mean_spearman(final, independent)}


def table() -> str:
    def by_epoch(found: dict[str, str], against: str) -> list[str]:
        return [found[f"epoch {epoch}, {against}"] for epoch in EPOCHS]

    rows = []
    for name in CORE.values():
        found = predictions(open_table(name))
        for place, (against, words) in enumerate(AGAINST.items()):
            rows.append(["" if place else f"`{name}`", words, *by_epoch(found, against)])
    against = "the same training"
    for sample, words in SAMPLES.items():
        found = predictions(open_table("acdc-full"), sample)
        rows.append([f"`acdc-full`, {words}", AGAINST[against], *by_epoch(found, against)])
    return markdown(["table", "correlated with", *(f"epoch {epoch}" for epoch in EPOCHS)], rows)
