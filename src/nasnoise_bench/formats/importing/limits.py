"""Limits on the size of the results that are read."""

from nasnoise_bench.errors import InputError

MIB = 2**20
MAX_BYTES = 512 * MIB
MAX_JSON_BYTES = 256 * MIB
MAX_JSON_VALUES = 15_000_000
MAX_LINE_BYTES = 2 * MIB
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_FIELDS = 100_000_000
MAX_NESTING = 16
MAX_HEADERS = 100
MAX_FILES = 10_000
MAX_ENTRIES = 500_000
MAX_FOLDER_DEPTH = 16

_REMEDY = "Keep only the rows and columns that you need, or split the file."


def check_bytes(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"It holds {size / MIB:,.0f} MiB, and the limit is {limit // MIB} MiB. {_REMEDY}"
        )


def check_json_values(count: int) -> None:
    if count > MAX_JSON_VALUES:
        raise InputError(
            f"It has about {count:,} values in JSON, and the limit is {MAX_JSON_VALUES:,}. "
            "Keep only the values that you need, or save them as Parquet."
        )


def check_line_lengths(data: bytes) -> None:
    for end in range(MAX_LINE_BYTES, len(data), MAX_LINE_BYTES):
        if all(data.find(mark, end - MAX_LINE_BYTES, end) < 0 for mark in b"\n\r"):
            raise InputError(f"It has a line of over {MAX_LINE_BYTES // MIB} MiB. {_REMEDY}")


def check_shape(rows: int, columns: int) -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_FIELDS, "fields"),
    ):
        if count > limit:
            raise InputError(f"It has {count:,} {unit}, and the limit is {limit:,}. {_REMEDY}")
