"""Rows as a Parquet file has them.

In memory, `arch` names a whole configuration. In a file it is the network alone, and each
hyperparameter is a column, so that any reader can filter by it. A baseline has nulls there.
"""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from nasnoise_bench.space import Space
from nasnoise_bench.space.configurations import name_part, stored_configuration
from nasnoise_bench.space.variables import read_number
from nasnoise_bench.store import arrays
from nasnoise_bench.store.info import TableInfo

_SCORES = ("dice", "test_dice")
_CURVES = ("curve.list.element", "train_loss")
_COUNTS = ("overlap.list.element", "predicted.list.element")


def encode(rows: pa.Table, info: TableInfo) -> bytes:
    """The file omits statistics and the Arrow schema, which would double a small shard."""
    hyperparameters = list(info.configurations.grid)
    if hyperparameters and "arch" in rows.column_names:
        parts = configuration_columns(rows["arch"], info.configurations)
        place = rows.column_names.index("arch")
        rows = rows.set_column(place, "arch", parts.pop("network"))
        for offset, (name, column) in enumerate(parts.items(), start=1):
            rows = rows.add_column(place + offset, name, column)
    texts = [field.name for field in rows.schema if field.type == pa.string()]
    rounded = () if info.rows.curve_decimals is None else _CURVES
    # Splitting doubles into streams of bytes lets their leading bytes compress. Whole numbers get
    # as small with a dictionary, which older readers know too.
    split = [name for name in (*_SCORES, *_CURVES) if name not in rounded]
    sink = pa.BufferOutputStream()
    pq.write_table(
        rows,
        sink,
        compression="zstd",
        compression_level=9,
        use_dictionary=[*texts, *hyperparameters, *_COUNTS, *rounded, "seconds"],
        column_encoding=dict.fromkeys(split, "BYTE_STREAM_SPLIT"),
        write_statistics=False,
        store_schema=False,
    )
    return sink.getvalue().to_pybytes()


def decode(content: bytes, columns: Sequence[str], info: TableInfo) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(content))
    hyperparameters = sorted(info.configurations.grid) if "arch" in columns else []
    rows = file.read([*columns, *hyperparameters], use_threads=False)
    if not hyperparameters:
        return rows
    import pyarrow.compute as pc

    parts = [arrays.whole(rows["arch"])]
    for name in hyperparameters:
        values = rows[name].combine_chunks().dictionary_encode("encode")
        distinct = values.dictionary.to_pylist()
        texts = ["" if value is None else name_part(name, read_number(value)) for value in distinct]
        parts.append(arrays.of_ascii(texts).take(values.indices))
    names = pc.binary_join_element_wise(*parts, arrays.of_ascii([""])[0])
    return rows.set_column(rows.column_names.index("arch"), "arch", names).select(columns)


def configuration_columns(archs: pa.ChunkedArray, space: Space) -> dict[str, pa.Array]:
    """Split configurations' names into the column `network` and one for each hyperparameter."""
    encoded = archs.combine_chunks().dictionary_encode()
    found = list(map(stored_configuration, encoded.dictionary.to_pylist()))
    columns = {"network": pa.array([one.network for one in found], pa.string())}
    for name, values in space.grid.items():
        kind = pa.int64() if all(isinstance(value, int) for value in values) else pa.float64()
        columns[name] = pa.array([one.values.get(name) for one in found], kind)
    return {name: column.take(encoded.indices) for name, column in columns.items()}
