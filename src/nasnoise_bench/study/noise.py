"""Rank correlations and sources of variance, from a table's real rows."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations

import pandas as pd

from nasnoise_bench import analysis
from nasnoise_bench.analysis.comparing.false_alarms import FalseAlarms
from nasnoise_bench.analysis.noise.sources import comparable_sources
from nasnoise_bench.analysis.ranking.correlation import SELECTION_RULES
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.results import Results
from nasnoise_bench.formats.table_view.trainings import read_table
from nasnoise_bench.store import Table
from nasnoise_bench.study.figures import columns, named

BOTH = "split and seed"
_TOO_FEW = (
    "Too few configurations have several trainings on the standard replicates, or seeds crossed "
    "with splits. For other replicates, use `nasnoise report --cells all`."
)


class Noise:
    """A table's noise. Standard replicates change split and seed at once; crossed seeds do not."""

    def __init__(self, table: Table, seed: int) -> None:
        self._table, self._seed = table, seed

    def ranks(self) -> pd.DataFrame:
        """Spearman's correlation `among` all configurations, and among the top 20% by each rule."""
        rows = []
        designs = ("seed", self.crossed), ("split", self.crossed), (BOTH, self.standard)
        for across, results in designs:
            if results is None:
                continue
            for rule in SELECTION_RULES:
                with suppress(InputError):
                    found = analysis.rank_correlation(
                        results.frame,
                        select=rule,
                        across=None if across == BOTH else across,
                        seed=self._seed,
                    )
                    design = {
                        "across": across,
                        "sample": results.notes[0],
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
        """The best configuration of each replicate, among those without missing scores."""
        parts = []
        for cells, results in self._designs():
            scores = results.frame.pivot_table("score", "config", ["split", "seed"], observed=True)
            scores = scores.loc[:, scores.count() >= 0.9 * scores.count().max()].dropna()
            if min(scores.shape) > 1:
                best = pd.DataFrame({"arch": scores.idxmax().astype(str), "dice": scores.max()})
                parts.append(best.reset_index().assign(cells=cells, among=len(scores)))
        if not parts:
            raise InputError(_TOO_FEW)
        return pd.concat(parts)

    def variance(self) -> pd.DataFrame:
        """Each source's SD, its `share` of the variance, and its SD over the split's."""
        rows = []
        for design, results in self._designs():
            with suppress(InputError):
                for part in analysis.variance_components(results.frame, seed=self._seed).components:
                    labels = {"design": design, "source": part.name, "share": part.share.value}
                    rows.append(labels | columns(part.sd))
        if self.everything and (alone := comparable_sources(self.everything.frame)):
            for source in alone.sources:
                of_split = named("of_split", columns(source.fraction_of_split))
                labels = {"design": "one at a time", "source": source.name}
                rows.append(labels | columns(source.sd) | of_split)
        if not rows:
            raise InputError(_TOO_FEW)
        return pd.DataFrame(rows)

    def false_alarms(self) -> pd.DataFrame:
        """The share of pairs of one network's seeds that each `test` calls different."""
        found = self.seed_false_alarms
        sizes = {"architectures": found.configs, "pairs": found.pairs, "subjects": found.subjects}
        shares = {"over subjects": found.share, "over subjects and seeds": found.share_with_seeds}
        return pd.DataFrame(
            [{"test": test} | sizes | columns(share) for test, share in shares.items() if share]
        )

    @cached_property
    def seed_false_alarms(self) -> FalseAlarms:
        if not self._table.info.rows.case_counts:
            raise InputError("The table keeps no scores of single cases, which this test needs.")
        if self.crossed is None or self.crossed.cases is None:
            raise InputError("No configuration has several seeds on one split. Generate some.")
        return analysis.seed_false_alarms(self.crossed.cases)

    @cached_property
    def standard(self) -> Results | None:
        return self._load("standard")

    @cached_property
    def crossed(self) -> Results | None:
        return self._load("crossed")

    @cached_property
    def everything(self) -> Results | None:
        return self._load("all", sample="all")

    def _designs(self) -> Iterator[tuple[str, Results]]:
        both = ("standard", self.standard), ("crossed", self.crossed)
        return ((cells, results) for cells, results in both if results)

    def _load(self, cells: str, sample: str | None = None) -> Results | None:
        with suppress(InputError):
            return read_table(
                self._table, score=None, minimize=None, sample=sample, cells=cells, preferred={}
            )
        return None


def changes_of_winner(winners: pd.DataFrame, across: str) -> tuple[list[bool], int]:
    """For each pair of replicates that differ in `across`, whether their winners differ too.
    Also returns how many of those pairs are independent."""
    ours = winners[winners["cells"] == ("standard" if across == BOTH else "crossed")]
    held = {"seed": "split", "split": "seed", BOTH: "cells"}[across]
    groups = [group["arch"].tolist() for _, group in ours.groupby(held)]
    changes = [a != b for group in groups for a, b in combinations(group, 2)]
    return changes, sum(len(group) - 1 for group in groups)
