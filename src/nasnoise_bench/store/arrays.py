"""Conversions between Arrow and NumPy.

Arrow's own conversions import pandas, which takes longer than all the rest of opening a table.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd


def to_numpy(column: "pa.ChunkedArray | pa.Array | pd.Series") -> NDArray:
    """Convert a column of numbers. A null becomes NaN."""
    if isinstance(column, pa.ChunkedArray):
        column = whole(column)
    if not isinstance(column, pa.Array):
        return np.asarray(column)
    if column.null_count or not len(column):
        return column.to_numpy(zero_copy_only=False)
    return np.from_dlpack(column)


def whole(column: pa.ChunkedArray) -> pa.Array:
    """The column as one array. `combine_chunks` alone would copy even a single chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def of_indices(indices: NDArray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(indices, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(indices), [None, buffer])


def of_ascii(texts: Sequence[str]) -> pa.Array:
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer("".join(texts).encode("ascii"))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)
