"""Rank correlations and sources of variance, from a table's real rows."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from pathlib import Path

import pandas as pd

from nasnoise_bench import analysis
from nasnoise_bench.analysis.ranks import SELECTION_RULES
from nasnoise_bench.analysis.sources import comparable_sources
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats import load_results
from nasnoise_bench.study.figures import columns, named

BOTH = "split and seed"
_TOO_FEW = (
    "Too few architectures have several trainings on the standard cells, or seeds crossed with "
    "splits. For other cells, use `nasnoise report --cells all`."
)


class Noise:
    """The crossed cells tell seed from split. On the standard cells both change at once."""

    def __init__(self, folder: Path, seed: int) -> None:
        self._folder, self._seed = folder, seed
        self._samples: dict[str, str] = {}

    def ranks(self) -> pd.DataFrame:
        """Spearman's correlation of `among`: all architectures, or the top 20% by each rule."""
        rows = []
        for across, frame in self._designs():
            for rule in SELECTION_RULES:
                with suppress(InputError):
                    found = analysis.rank_correlation(
                        frame,
                        select=rule,
                        across=None if across == BOTH else across,
                        seed=self._seed,
                    )
                    design = {
                        "across": across,
                        "sample": self._samples["standard" if across == BOTH else "crossed"],
                        "replicates": found.replicates,
                        "selecting_replicates": found.selecting_replicates,
                    }
                    whole = {"among": "all", "architectures": found.configs}
                    rows.append(design | whole | columns(found.spearman))
                    if found.top_spearman:
                        top = {"among": found.select, "architectures": found.top_configs}
                        rows.append(design | top | columns(found.top_spearman))
        if not rows:
            raise InputError(_TOO_FEW)
        return pd.DataFrame(rows).drop_duplicates(["across", "among"])

    def winners(self) -> pd.DataFrame:
        """The best architecture of each replicate, among those that have all of its design's."""
        parts = []
        for cells, frame in (("standard", self._standard), ("crossed", self._crossed)):
            if frame is None:
                continue
            scores = frame.pivot_table("score", "config", ["split", "seed"], observed=True)
            scores = scores.loc[:, scores.count() >= 0.9 * scores.count().max()].dropna()
            if min(scores.shape) > 1:
                best = pd.DataFrame({"arch": scores.idxmax().astype(str), "dice": scores.max()})
                parts.append(best.reset_index().assign(cells=cells, among=len(scores)))
        if not parts:
            raise InputError(_TOO_FEW)
        return pd.concat(parts)

    def variance(self) -> pd.DataFrame:
        """Standard deviations. `share` is of the variance, and `of_split` of the split's SD."""
        rows = []
        for design, frame in (("standard", self._standard), ("crossed", self._crossed)):
            with suppress(InputError):
                found = frame is not None and analysis.variance_components(frame, seed=self._seed)
                for part in found.components if found else ():
                    labels = {"design": design, "source": part.name, "share": part.share.value}
                    rows.append(labels | columns(part.sd))
        everything = self._load("all", sample="all")
        if everything is not None and (alone := comparable_sources(everything)):
            for source in alone.sources:
                of_split = named("of_split", columns(source.fraction_of_split))
                labels = {"design": "one at a time", "source": source.name}
                rows.append(labels | columns(source.sd) | of_split)
        if not rows:
            raise InputError(_TOO_FEW)
        return pd.DataFrame(rows)

    def _designs(self) -> Iterator[tuple[str, pd.DataFrame]]:
        if self._crossed is not None:
            yield from (("seed", self._crossed), ("split", self._crossed))
        if self._standard is not None:
            yield BOTH, self._standard

    @cached_property
    def _standard(self) -> pd.DataFrame | None:
        return self._load("standard")

    @cached_property
    def _crossed(self) -> pd.DataFrame | None:
        return self._load("crossed")

    def _load(self, cells: str, sample: str | None = None) -> pd.DataFrame | None:
        with suppress(InputError):
            results = load_results(self._folder, cells=cells, sample=sample)
            self._samples[cells] = results.notes[0]
            return results.frame
        return None


def changes_of_winner(winners: pd.DataFrame, across: str) -> tuple[list[bool], int]:
    """For each pair of replicates that differ in `across`, whether their winners do; and how many
    of those pairs are independent."""
    ours = winners[winners["cells"] == ("standard" if across == BOTH else "crossed")]
    held = {"seed": "split", "split": "seed", BOTH: "cells"}[across]
    groups = [group["arch"].tolist() for _, group in ours.groupby(held)]
    changes = [a != b for group in groups for a, b in combinations(group, 2)]
    return changes, sum(len(group) - 1 for group in groups)
