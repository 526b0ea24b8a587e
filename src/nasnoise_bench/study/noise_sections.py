"""The sections that the study shares with `nasnoise report`, and what it adds to them."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from nasnoise_bench.report import Listing, Section
from nasnoise_bench.report.sections.noise import sources as shared_sources
from nasnoise_bench.report.sections.ranking import ranking as shared_ranking
from nasnoise_bench.report.sections.wording import figure
from nasnoise_bench.study.figures import written
from nasnoise_bench.study.noise import BOTH, Noise
from nasnoise_bench.study.searches import is_simulated, search_spread

Results = Mapping[str, pd.DataFrame]

_TOP, _RULE, _LABEL = 0.2, "held-out", "Dice"


def ranking(noise: Noise, results: Results) -> Section:
    """Adds the correlations for another seed alone and another split alone, as the paper has."""
    ranks = results["ranks"]
    apart = ranks[ranks["across"] != BOTH]
    shown = noise.standard if len(apart) < len(ranks) else noise.crossed
    assert shown
    section = shared_ranking(shown, _TOP, _RULE, None, _LABEL)
    if apart.empty:
        note = "The table crosses no seeds with splits, so the two cannot be told apart."
        return replace(section, notes=[*section.notes, note])
    texts = {(row.among, row.across): written(row, ".2f") for row in apart.itertuples()}
    designs, groups = apart["across"].unique(), apart["among"].unique()
    names = {group: "All" if group == "all" else f"Top 20% by {group}" for group in groups}
    listing = Listing(
        ("Spearman, with crossed seeds", *(f"Another {across}" for across in designs)),
        [(names[g], *(texts.get((g, across), "–") for across in designs)) for g in groups],
    )
    note = f"With crossed seeds: {apart['sample'].iloc[0]}"
    return replace(section, listings=[listing, *section.listings], notes=[*section.notes, note])


def sources(noise: Noise, results: Results) -> Section:
    """Adds the seed of the search as a further source."""
    designs = {"standard": noise.standard, "crossed": noise.crossed}
    shown, *crossed = (designs.get(name) for name in results["variance"]["design"].unique())
    assert noise.everything
    section = shared_sources(
        shown or noise.everything, next(iter(crossed), None), noise.everything, _LABEL
    )
    notes = []
    if (runs := results.get("runs")) is not None and (spread := search_spread(runs)):
        notes.append(
            "Another seed for the search (sagomea, cv, 4T) changes the independent "
            f"score with an SD of {figure(spread, '.4f')}{' (simulated)' * is_simulated(runs)}."
        )
    return replace(section, notes=[*section.notes, *notes])
