"""A table's scores on the standard replicates, held in C++."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nasnoise_bench import _search
from nasnoise_bench.replicates import FOLDS, STANDARD_REPLICATES, Replicate
from nasnoise_bench.store import KEY, Row, Table
from nasnoise_bench.training.baselines import BUILT_IN


class TableScores:
    """The rows that the table had when this was made, and those trained through it since."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._rows = table.read([*KEY, "dice", "test_dice", "seconds"])
        self._dice = self._load("dice")
        self._hash: str | None = None
        self._grown = False

    def oracle(self, cells: Sequence[Replicate]) -> _search.TableOracle:
        return _search.TableOracle(self._dice, [cell.cell_number for cell in cells])

    def test_oracle(self, cells: Sequence[Replicate]) -> _search.TableOracle:
        return _search.TableOracle(self._test_dice, [cell.cell_number for cell in cells])

    def add(self, row: Row) -> None:
        """Take in a row that is already stored."""
        test_dice = math.nan if row.test_dice is None else row.test_dice
        self._dice.put(row.arch, row.replicate.cell_number, row.dice, row.seconds)
        self._test_dice.put(row.arch, row.replicate.cell_number, test_dice, row.seconds)
        self._hash, self._grown = None, True

    def content_hash(self) -> str:
        self._hash = self._hash or self.table.content_hash(None if self._grown else self._rows)
        return self._hash

    def count_architectures(self) -> int:
        return len(self._rows["arch"].unique())

    def is_baseline(self, name: str) -> bool:
        """Whether it is built in or listed in the table, with or without rows."""
        return name in BUILT_IN or name in self._baselines

    @cached_property
    def _baselines(self) -> set[str]:
        from nasnoise_bench.store.verify import BASELINES

        return set(self.table.planned_samples().get(BASELINES, ()))

    @cached_property
    def _test_dice(self) -> _search.Table:
        return self._load("test_dice")

    def _load(self, score: str) -> _search.Table:
        scores = _search.Table(STANDARD_REPLICATES)
        if not len(self._rows):
            return scores
        partition, fold, *seeds = (_array(self._rows[name]) for name in Replicate._fields)
        column = FOLDS * partition.astype(np.int64) + fold
        standard = (column < STANDARD_REPLICATES) & np.all([s == column for s in seeds], axis=0)
        archs = self._rows["arch"].combine_chunks().dictionary_encode()
        values, seconds = _array(self._rows[score]), _array(self._rows["seconds"])
        parts = np.from_dlpack(archs.indices), column, values, seconds
        scores.put_all(archs.dictionary.to_pylist(), *(part[standard] for part in parts))
        return scores


def _array(column: pa.ChunkedArray) -> NDArray:
    # to_numpy imports pandas, which takes longer than all the rest of opening a table.
    return column.to_numpy() if column.null_count else np.from_dlpack(column.combine_chunks())
