"""Paths as users type them."""

import os
from pathlib import Path

from nasnoise_bench.errors import InputError


def user_path(path: str | Path) -> Path:
    """Expand ~ as a shell does. `Path.expanduser` would raise on a file name such as ~old."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{repr(path)[:60]} is not a path. Give text, or a pathlib.Path.")
    return Path(os.path.expanduser(path))  # noqa: PTH111


def as_text(name: str | Path) -> str:
    """A file's name as text that can be stored. A byte that is not UTF-8 is spelt out as \\xe9."""
    return str(name).encode(errors="surrogateescape").decode(errors="backslashreplace")
