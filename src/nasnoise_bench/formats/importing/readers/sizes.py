"""How much files hold once they are unpacked, measured before any of them is parsed."""

import io
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing import limits
from nasnoise_bench.formats.importing.readers import READERS
from nasnoise_bench.formats.importing.readers.parquet import unpacked_size
from nasnoise_bench.formats.importing.readers.unpacking import opened

_DAMAGE = (InputError, OSError, zipfile.BadZipFile, pa.ArrowException)


def check_sizes(files: Iterable[Path]) -> None:
    """Checks the limits for all files together. A damaged file is left for its reader to name."""
    size = rows = values = 0
    for file in files:
        with suppress(*_DAMAGE), opened(file) as (suffix, stream):
            reader, rows = READERS.get(suffix), rows - 1  # the header is not a row of results
            if reader in ("parquet", "excel"):
                size += _of_container(reader, stream.read(limits.MAX_BYTES + 1))
            while reader and size <= limits.MAX_BYTES and (block := stream.read(limits.MIB)):
                size += len(block)
                if suffix != ".json":
                    rows += block.count(b"\n") or block.count(b"\r")
                if reader == "json_records":
                    values += block.count(b",") + block.count(b"[") + block.count(b"{")
        if size > limits.MAX_BYTES:
            raise InputError(
                f"It unpacks to more than the limit of {limits.MAX_BYTES // limits.MIB} MiB. "
                "Keep only the rows and columns that you need."
            )
        limits.check_shape(rows, 1)
        limits.check_json_values(values)


def _of_container(reader: str, data: bytes) -> int:
    if len(data) > limits.MAX_BYTES:
        return len(data)
    if reader == "parquet":
        return unpacked_size(data, limits.MAX_BYTES)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(member.file_size for member in archive.infolist())
