"""A table's rows on the standard replicates, as arrays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nasnoise_bench.replicates import FOLDS, STANDARD_REPLICATES, Replicate
from nasnoise_bench.store import arrays
from nasnoise_bench.store.rows import KEY, configuration_groups
from nasnoise_bench.store.table import Table

if TYPE_CHECKING:
    import pandas as pd


def replicate_numbers(rows: "pa.Table | pd.DataFrame") -> NDArray[np.int64]:
    """5 × partition + fold for each row whose three seeds are that number, and -1 for the rest."""
    partition, fold, *seeds = (arrays.to_numpy(rows[name]) for name in Replicate._fields)
    numbers = FOLDS * partition.astype(np.int64) + fold
    return np.where(np.all([seed == numbers for seed in seeds], axis=0), numbers, -1)


def is_standard(rows: "pa.Table | pd.DataFrame") -> NDArray[np.bool_]:
    numbers = replicate_numbers(rows)
    return (numbers >= 0) & (numbers < STANDARD_REPLICATES)


class StandardView:
    """Rows from `Table.read`, by configuration and standard replicate.

    `archs` lists every configuration and baseline that has a standard row. Training i of the view
    is `archs[places[i]]` on replicate `numbers[i]`.
    """

    def __init__(self, rows: pa.Table) -> None:
        numbers = replicate_numbers(rows)
        self.rows, self._kept = rows, (numbers >= 0) & (numbers < STANDARD_REPLICATES)
        self.numbers = numbers[self._kept]
        names, groups = configuration_groups(rows)
        # The rows are sorted, so a new configuration begins wherever the group changes.
        begins = np.diff(groups[self._kept], prepend=-1) > 0
        self.places = np.cumsum(begins) - 1
        self.archs: list[str] = names.take(
            arrays.of_indices(groups[self._kept][begins])
        ).to_pylist()

    @classmethod
    def read(cls, table: Table, columns: Sequence[str]) -> Self:
        return cls(table.read([*KEY, *columns]))

    def values(self, column: str) -> NDArray:
        """A column's value for each training of the view. A null becomes NaN."""
        return arrays.to_numpy(self.rows[column])[self._kept]

    def by_arch(self, column: str) -> NDArray:
        """For a column that does not depend on the replicate, one value for each of `archs`."""
        return self.values(column)[np.unique(self.places, return_index=True)[1]]

    def lists(self, column: str) -> tuple[NDArray, NDArray, NDArray]:
        """All items of a column of lists, and where each training's list starts and ends."""
        lists = arrays.whole(self.rows[column])
        offsets = arrays.to_numpy(lists.offsets)
        return arrays.to_numpy(lists.values), offsets[:-1][self._kept], offsets[1:][self._kept]

    def matrix(self, column: str) -> NDArray[np.float64]:
        """A column as an array of shape (configurations, 30), with NaN for what is missing."""
        return self._spread(self.values(column))

    def frame(self, column: str) -> "pd.DataFrame":
        """`matrix`, indexed by architecture."""
        import pandas as pd

        return pd.DataFrame(self.matrix(column), pd.Index(self.archs, name="arch"))

    def curves(self) -> NDArray[np.float64]:
        """The curves, of shape (configurations, 30, checkpoints), with NaN for what is missing."""
        scores, starts, ends = self.lists("curve")
        places = starts[:, None] + np.arange((ends - starts).max(initial=0))
        return self._spread(
            np.where(places < ends[:, None], scores.take(places, mode="clip"), np.nan)
        )

    def _spread(self, values: NDArray) -> NDArray[np.float64]:
        spread = np.full((len(self.archs), STANDARD_REPLICATES, *values.shape[1:]), np.nan)
        spread[self.places, self.numbers] = values
        return spread
