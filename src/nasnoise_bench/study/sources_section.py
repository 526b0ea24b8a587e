"""The section that sets the search over hyperparameters beside the other sources of variance."""

from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from nasnoise_bench.analysis import Estimate
from nasnoise_bench.replicates import TEST_GROUPS
from nasnoise_bench.report import Chart, Listing, Section
from nasnoise_bench.report.chart import rows_size
from nasnoise_bench.report.style import BLUE, RED, dress, interval_rows
from nasnoise_bench.study.figures import estimate_of, having, of_row, written
from nasnoise_bench.study.sources import REPLICATE, SEARCHERS, SEARCHES, TRIALS

TITLE = "How much noise does the search over hyperparameters add?"

_SEARCHED = tuple(SEARCHERS.values())


def search_as_source(results: Mapping[str, pd.DataFrame]) -> Section:
    """The finding is on test subjects, where the table has them."""
    found = results["sources"]
    parts = dict(list(found.groupby("score", sort=False)))
    last = list(parts)[-1]
    told = having(parts[last], source=("split", *_SEARCHED))
    *spreads, final = (f"{written(row)} for the {row.source}" for row in told.itertuples())
    finding = f"On {last} subjects, the SD of Dice is {', '.join(spreads)} and {final}."
    searches = having(parts[last], source=_SEARCHED).itertuples()
    answers = " and ".join(f"{row.answers:.0f} for the {row.source}" for row in searches)
    paragraphs = [
        "As in Bouthillier et al. (MLSys 2021), one source changes while all others stay fixed. "
        f"Each searcher ran {SEARCHES} times for {TRIALS} trials, over the networks and their "
        "hyperparameters. Every trial has the split and the training seeds of replicate "
        f"{REPLICATE}, so the searches' figures hold for that replicate. The number of different "
        f"answers is {answers}.",
        "A search chooses by validation Dice, which narrows that score's spread. No search sees "
        "the test subjects. The sources overlap, so their variances do not add up.",
    ]
    charts, listings, notes = [], [], []
    for score, part in parts.items():
        plot = partial(_plot, part=part, score=score, widest=found["high"].max())
        caption = f"Each source alone, on {score} subjects: training in red, the search in blue."
        charts.append(Chart(f"sources-{score}", plot, caption, rows_size(len(part))))
        head = f"Source, on {score} subjects", "Runs", "SD", "Over the split's"
        rows = [(r.source, f"{r.results:,}", written(r), _of_split(r)) for r in part.itertuples()]
        listings.append(Listing(head, rows))
    if "test" in parts:
        notes.append(
            f"A training is scored on one of {TEST_GROUPS} groups of the test subjects. The group "
            "changes with the split, which adds to the split's SD. Other sources keep one group."
        )
    if "initialisation" not in set(found["source"]):
        notes.append(
            "The table does not vary the initial weights alone. To tell the sources of a training "
            "apart, generate a plan's part with `vary`."
        )
    return Section(TITLE, finding, paragraphs, charts, listings, notes)


def _of_split(row: Any) -> str:
    ratio = SimpleNamespace(**of_row(row, "of_split"))
    return "1" if row.source == "split" else written(ratio, ".2f")


def _plot(ax: Axes, part: pd.DataFrame, score: str, widest: float) -> None:
    """The axis ends at `widest`, so that both scores share a scale. An SD of 0 has no interval."""
    sources = list(part["source"])
    spreads = [estimate_of(row) or Estimate(0, 0, 0) for row in part.itertuples()]
    colours = [BLUE if source in _SEARCHED else RED for source in sources]
    interval_rows(ax, sources, spreads, ".4f", colours)
    ax.set_xlim(0, 1.05 * widest if widest > 0 else None)
    dress(ax, f"SD of the {score} Dice", grid="x")
    ax.locator_params(axis="x", nbins=4)
