"""Output that appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nasnoise_bench.errors import InputError


@contextmanager
def staged_file(target: Path) -> Iterator[Path]:
    """Yields a path whose content replaces `target` on success."""
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".staged-", dir=target.parent) as staging:
        yield Path(staging) / target.name
        (Path(staging) / target.name).replace(target)


@contextmanager
def staged_folder(target: Path) -> Iterator[Path]:
    """Yields a folder whose files move to `target`, which must be new or empty, on success."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} already exists. Name a new or empty folder.")
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".staged-", dir=target) as staging:
        yield Path(staging)
        # Readers recognise a folder by its JSON, so that comes last.
        for file in sorted(Path(staging).iterdir(), key=lambda file: file.suffix == ".json"):
            file.replace(target / file.name)
