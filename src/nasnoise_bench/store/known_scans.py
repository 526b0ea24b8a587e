"""Where a table's scans were last found. It is noted in the user's store, since tables travel."""

import os
from contextlib import suppress
from pathlib import Path

from nasnoise_bench.paths import user_path
from nasnoise_bench.store import TableInfo
from nasnoise_bench.store.locations import user_store
from nasnoise_bench.writing import store_bytes


def remember_scans(info: TableInfo, folder: str | Path) -> None:
    note = _note(info)
    with suppress(OSError):  # Without a writable home, users give the folder each time.
        store_bytes(note, os.fsencode(user_path(folder).resolve()))


def recall_scans(info: TableInfo) -> Path | None:
    """The folder may have changed since, so whoever trains on it must check its images."""
    note = _note(info)
    for path in (note, note.with_stem(info.fingerprint)):  # Version 0.1.0 used the second name.
        with suppress(OSError):
            folder = Path(os.fsdecode(path.read_bytes()))
            return folder if folder.is_dir() else None
    return None


def _note(info: TableInfo) -> Path:
    return user_store().parent / "scans" / f"{info.fingerprint}-{info.images_hash}.path"
