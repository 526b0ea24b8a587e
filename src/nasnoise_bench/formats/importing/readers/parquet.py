"""Parquet."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.limits import MAX_ROWS, check_shape
from nasnoise_bench.formats.importing.readers.records import frame_of_records
from nasnoise_bench.formats.importing.readers.sheet import Sheet
from nasnoise_bench.formats.results.fields import TEXT, text_of


def read(data: bytes, choices: Choices, remarks: Remarks) -> Sheet:
    table = read_table(pa.BufferReader(data))
    if any(pa.types.is_nested(field.type) for field in table.schema):
        return Sheet(frame_of_records(table.to_pylist(), choices))
    frame = pd.DataFrame({position: _column(table[position]) for position in range(table.shape[1])})
    frame.columns = [
        "index" if name == "__index_level_0__" else name.strip() for name in table.column_names
    ]
    return Sheet(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))


def read_table(source: pa.BufferReader) -> pa.Table:
    try:
        with pq.ParquetFile(source) as file:
            check_shape(file.metadata.num_rows, file.metadata.num_columns)
            return file.read()
    except (pa.ArrowException, OSError):
        raise InputError("It is damaged or is not Parquet. Write it again.") from None


def unpacked_size(data: bytes, limit: int) -> int:
    """Estimates the bytes that the values take. It stops counting once they exceed `limit`.

    Parquet stores a repeated text once, so a small file may stand for gigabytes.
    """
    with pq.ParquetFile(pa.BufferReader(data)) as file:
        metadata, leaves = file.metadata, [file.schema.column(i) for i in range(len(file.schema))]
    if metadata.num_rows > MAX_ROWS:  # `read_table` names that limit
        return 0
    size = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for position, leaf in enumerate(leaves):
            chunk = group.column(position)
            size += max(chunk.total_uncompressed_size, chunk.num_values * max(leaf.length, 4))
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    if size > limit or not texts:
        return size
    with pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts) as file:
        return size + sum(_text_size(part) for column in file.read(texts) for part in column.chunks)


def _text_size(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_text_size, array.flatten()))
    return _text_size(array.values) if pa.types.is_nested(array.type) else 0


def _column(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.to_pandas()
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return column.fill_null("").to_pandas().astype(TEXT).str.strip()
    values = column.to_pylist()
    if pa.types.is_binary(column.type):  # Some writers do not mark their text as text.
        values = [(value or b"").decode(errors="replace") for value in values]
    return pd.Series(list(map(text_of, values)), dtype=TEXT)
