"""Arrays kept on disk under a hash of all that they were made from.

An entry is a folder of .npy files and their checksum. It is written under a lock and renamed into
place. Readers take no lock: what is missing or fails its checksum is built again.
"""

import hashlib
import json
import math
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.paths import user_path

# Raise this whenever the same scans and settings would give other arrays.
CACHE_VERSION = 3
DEFAULT_CAP_GB = 5.0

Arrays = dict[str, NDArray]

_CHECKSUM = "sha256"
_CLOCK_TICK_SECONDS = 3.0  # FAT has the coarsest file times, in steps of 2 seconds.
_ENTRY_NAME = re.compile(r"([a-z]+-[0-9a-f]{2})[0-9a-f]{30}(\.partial)?")
# The state of each entry's files when this process last found them sound.
_verified: dict[Path, list[tuple]] = {}


def cache_folder() -> Path:
    if chosen := os.environ.get("NASNOISE_CACHE"):
        return user_path(chosen).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("nasnoise-bench")


def entry_path(kind: str, ingredients: object, folder: Path | None = None) -> Path:
    """The folder of an entry. `ingredients` is JSON data that holds all that it is made from."""
    key = hashlib.sha256(json.dumps([CACHE_VERSION, ingredients], sort_keys=True).encode())
    return (folder or cache_folder()) / f"{kind}-{key.hexdigest()[:32]}"


def file_identity(path: Path) -> str | None:
    """A file's hash and suffix, which decide how it is read. None if it cannot be opened."""
    try:
        status = path.stat()
        # A second write within one tick of the file system's clock would not change the times.
        if time.time() - status.st_ctime < _CLOCK_TICK_SECONDS:
            return _file_hash(path) + path.suffix.lower()
        state = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _hash_in_state(path, state) + path.suffix.lower()
    except OSError:
        return None


@lru_cache(maxsize=2**14)
def _hash_in_state(path: Path, state: tuple[int, ...]) -> str:
    return _file_hash(path)


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def array_hash(*arrays: NDArray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def fetch(entry: Path, build: Callable[[], Arrays]) -> Arrays:
    """The entry's arrays, read-only and memory-mapped. One process at a time builds them."""
    if (arrays := _read(entry)) is not None:
        return arrays
    cap = cap_bytes()
    with _lock(entry, timeout=-1):
        if (arrays := _read(entry)) is not None:
            return arrays
        _write(entry, build())
        if (arrays := _read(entry)) is None:
            raise InputError(
                f"{entry} cannot be read back. Set NASNOISE_CACHE to a folder on a sound disk."
            )
    _evict(entry, cap)
    return arrays


def _read(entry: Path) -> Arrays | None:
    try:
        files = sorted(entry.glob("*.npy"))
        state = [(s.st_ino, s.st_size, s.st_ctime_ns) for s in map(os.stat, files)]
        if not files or _verified.get(entry) != state:
            if (entry / _CHECKSUM).read_bytes() != _checksum(files):
                return None
            _verified[entry] = state
        arrays = {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in files}
    except FileNotFoundError:
        return None
    with suppress(OSError):  # a read-only cache still answers
        os.utime(entry)
    return arrays


def _write(entry: Path, arrays: Arrays) -> None:
    partial = entry.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir()
        for name, array in arrays.items():
            np.save(partial / f"{name}.npy", array, allow_pickle=False)
        (partial / _CHECKSUM).write_bytes(_checksum(sorted(partial.glob("*.npy"))))
        shutil.rmtree(entry, ignore_errors=True)
        partial.rename(entry)
    except OSError as error:
        shutil.rmtree(partial, ignore_errors=True)
        raise InputError(
            f"{entry.parent}: cannot write to the cache ({error.strerror or error}). Make room "
            "there, or set NASNOISE_CACHE to another folder."
        ) from error


def _checksum(files: list[Path]) -> bytes:
    return "".join(f"{_file_hash(file)}  {file.name}\n" for file in files).encode()


def _lock(entry: Path, timeout: float) -> AbstractContextManager:
    require_extra("train", "filelock")
    from filelock import FileLock

    # The entries of each kind share 256 locks, so that lock files do not pile up.
    locks = entry.parent / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    return FileLock(locks / _ENTRY_NAME.sub(r"\1", entry.name), timeout=timeout)


def cap_bytes() -> float:
    return bytes_allowed("NASNOISE_CACHE_GB", DEFAULT_CAP_GB)


def bytes_allowed(variable: str, default_gb: float) -> float:
    """Read a limit in gigabytes from an environment variable, and return it in bytes."""
    text = os.environ.get(variable) or default_gb
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text) * 1e9
    raise InputError(f"{variable} is {text!r}. Set it to a number of gigabytes, such as 5.")


def _evict(newest: Path, cap: float) -> None:
    """Remove what killed writers left, and the least recently used entries above the cap."""
    entries = []
    for entry in newest.parent.iterdir():
        if _ENTRY_NAME.fullmatch(entry.name):
            with suppress(FileNotFoundError):
                size = sum(file.stat().st_size for file in entry.iterdir())
                entries.append((not entry.suffix, entry.stat().st_mtime_ns, size, entry))
    total = sum(size for _, _, size, _ in entries)
    for finished, _, size, entry in sorted(entries):
        if entry != newest and (total > cap or not finished):
            # Processes that have the files mapped keep them until they are done.
            with suppress(TimeoutError), _lock(entry, timeout=0):
                shutil.rmtree(entry, ignore_errors=True)
                total -= size
