"""A table's real scores, replicate by replicate."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from nasnoise_bench.replicates import FOLDS, STANDARD_REPLICATES
from nasnoise_bench.store import Table
from nasnoise_bench.store.standard import StandardView, replicate_numbers


@dataclass(frozen=True, eq=False)
class ReplicateScores:
    """Rows are configurations. Column 5p + f is fold f of partition p; NaN is missing."""

    standard: pd.DataFrame
    further: pd.DataFrame
    baselines: pd.DataFrame
    parameters: pd.Series

    @classmethod
    def of(cls, table: Table, view: StandardView | None = None) -> "ReplicateScores":
        """Pass the table's `view` if it is open already, to save reading it again."""
        view = view or StandardView.read(table, ["dice", "parameters"])
        scores, baselines = view.frame("dice"), table.baselines()
        named = scores.index.isin(baselines)
        rows = view.rows.select(["arch", "dice"]).to_pandas()
        rows["replicate"] = replicate_numbers(view.rows)
        rows = rows[(rows["replicate"] >= STANDARD_REPLICATES) & ~rows["arch"].isin(baselines)]
        further = rows.pivot(index="arch", columns="replicate", values="dice")
        parameters = pd.Series(view.by_arch("parameters"), scores.index)
        return cls(scores[~named], further, scores[named], parameters)

    @property
    def complete(self) -> pd.DataFrame:
        """The configurations that have all standard replicates."""
        return self.standard.dropna()

    def without(self, archs: Collection[str]) -> "ReplicateScores":
        return replace(self, standard=self.standard[~self.standard.index.isin(archs)])


def partition_means(scores: pd.DataFrame) -> pd.DataFrame:
    """The mean on each partition, or NaN if the partition lacks a fold."""
    by_partition = scores.T.groupby(scores.columns // FOLDS)
    return by_partition.mean().where(by_partition.count() == FOLDS).T
