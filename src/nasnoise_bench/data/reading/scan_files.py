"""What the readers of all scan formats share."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from nasnoise_bench.errors import InputError


@contextmanager
def in_utf8(path: Path) -> Iterator[str]:
    """The path, or a link to it if it is not UTF-8, since SimpleITK then aborts the process."""
    if not re.search("[\ud800-\udfff]", str(path)):
        yield str(path)
        return
    with TemporaryDirectory() as folder:
        link = Path(folder, f"scan{path.suffix}")
        link.symlink_to(path.absolute())
        yield str(link)


def damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path}: it is truncated, damaged or not in the format of its name ({cause}). "
        "Copy or download it again."
    )


def check_stream(path: Path, file: BinaryIO, most_bytes: int) -> None:
    """Read the zlib or gzip stream that starts here to its end, where its checksum is."""
    stream = zlib.decompressobj(zlib.MAX_WBITS + 32)
    try:
        while not stream.eof and (block := file.read(min(most_bytes, 2**14))):
            stream.decompress(block)
            most_bytes -= len(block)
    except zlib.error as error:
        raise damaged(path, str(error)) from None
    if not stream.eof:
        raise damaged(path, "its compressed voxels end early")
