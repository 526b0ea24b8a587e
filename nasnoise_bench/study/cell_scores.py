"""A table's real scores, cell by cell."""

from dataclasses import dataclass

import pandas as pd

from nasnoise_bench.replicates import FOLDS, STANDARD_REPLICATES
from nasnoise_bench.store import KEY, Table
from nasnoise_bench.store.verify import BASELINES


@dataclass(frozen=True, eq=False)
class CellScores:
    """Rows are architectures. Column 5p + f is cell (p, f) with its own seed; NaN is missing."""

    standard: pd.DataFrame
    further: pd.DataFrame
    baselines: pd.DataFrame
    parameters: pd.Series

    @classmethod
    def of(cls, table: Table) -> "CellScores":
        rows = table.to_pandas([*KEY, "dice", "parameters"])
        rows["cell"] = FOLDS * rows["partition"].astype(int) + rows["fold"]
        rows = rows[rows[list(KEY[3:])].eq(rows["cell"], axis=0).all(axis=1)]
        named = rows["arch"].isin(table.planned_samples().get(BASELINES, ()))
        first = rows["cell"] < STANDARD_REPLICATES
        standard, further, baselines = (
            rows[kept].pivot(index="arch", columns="cell", values="dice")
            for kept in (first & ~named, ~first & ~named, first & named)
        )
        standard, baselines = (
            frame.reindex(columns=range(STANDARD_REPLICATES)) for frame in (standard, baselines)
        )
        return cls(standard, further, baselines, rows.groupby("arch")["parameters"].first())

    @property
    def complete(self) -> pd.DataFrame:
        """The architectures that have all standard replicates."""
        return self.standard.dropna()


def partition_means(scores: pd.DataFrame) -> pd.DataFrame:
    """NaN for a partition that lacks a fold."""
    by_partition = scores.T.groupby(scores.columns // FOLDS)
    return by_partition.mean().where(by_partition.count() == FOLDS).T
