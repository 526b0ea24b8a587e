"""A file's bytes, whether or not it is compressed."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from nasnoise_bench.errors import InputError

_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path.open("rb"), compression="zstd"),
}
_DAMAGE = (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


def plain_name(path: PurePath) -> PurePath:
    """The path without its ending for compression: runs.csv for runs.csv.gz."""
    return path.with_suffix("") if path.suffix.lower() in (*_OPENERS, ".zip") else path


@contextmanager
def opened(path: Path) -> Iterator[tuple[str, Any]]:
    """The suffix of the content, in lower case, and a stream of the content."""
    suffix = path.suffix.lower()
    if plain_name(path) == path:
        with path.open("rb") as stream:
            yield suffix, stream
        return
    try:
        if suffix != ".zip":
            with _OPENERS[suffix](path) as stream:
                yield plain_name(path).suffix.lower(), stream
            return
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if n[-1:] != "/" and n[:9] != "__MACOSX/"]
            if len(names) != 1:
                raise InputError(f"It holds {len(names):,} files. Unpack it, and give the folder.")
            with archive.open(names[0]) as stream:
                yield PurePath(names[0]).suffix.lower(), stream
    except PermissionError:
        raise
    except _DAMAGE:
        raise InputError(
            f"It is cut short, has a password or is no {suffix} file. Compress it again, or give "
            "the file itself."
        ) from None
