"""Output that appears whole or not at all, and that replaces only output of its own kind."""

import glob
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from nasnoise_bench.errors import InputError

Recogniser = Callable[[Path], bool]

PRODUCT = "NASNoise-Bench"
UNSIGNED = f"{PRODUCT} {'0' * 16}"  # `signed` puts a checksum in place of the zeros

_CHECKSUM = re.compile(f"(?<={PRODUCT} )[0-9a-f]{{16}}".encode())
_STAGING = ".staged-"
_MOVING = "moving.json"
_TABLE_INFO = "table.json"
_TABLE_FOLDERS = "catalog", "folds", "runs", "samples", "shipped_runs", "trainings"
_TABLE_PARTS = (_TABLE_INFO, "surrogate.npz", *_TABLE_FOLDERS)
_SIGNATURES = {
    b"PK\x03\x04": (".npz", ".pt", ".xlsx", ".zip"),
    b"\xd0\xcf\x11\xe0": (".xls",),
    b"PAR1": (".parquet",),
    b"%PDF": (".pdf",),
    b"\x89PNG": (".png",),
    b"\xff\xd8\xff": (".jpg", ".jpeg"),
    b"\x1f\x8b": (".gz",),
}
_MAX_RECOGNISED_BYTES = 2**28


def fits_its_name(path: Path) -> bool:
    """False if the first bytes contradict the suffix, as in a workbook that is named *.csv."""
    with path.open("rb") as file:
        head = file.read(4)
    named = path.suffix.lower()
    return all(named in suffixes for sign, suffixes in _SIGNATURES.items() if head.startswith(sign))


def has_keys(*keys: str) -> Recogniser:
    """Recognises a JSON object by `keys`."""

    def recognise(path: Path) -> bool:
        if path.stat().st_size > _MAX_RECOGNISED_BYTES:
            return False
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            return False
        return isinstance(document, dict) and all(key in document for key in keys)

    return recognise


_has_format = has_keys("format")


def signed(content: bytes) -> bytes:
    """Fill in the checksum of a picture or a page that holds `UNSIGNED`. The length stays."""
    digest = hashlib.sha256(_CHECKSUM.sub(b"", content, count=1)).hexdigest()
    return _CHECKSUM.sub(digest[:16].encode(), content, count=1)


def is_signed(path: Path) -> bool:
    """Recognises a file that `signed` made, as long as nobody has edited it."""
    if path.stat().st_size > _MAX_RECOGNISED_BYTES:
        return False
    content = path.read_bytes()
    return bool(_CHECKSUM.search(content)) and signed(content) == content


def check_not_input(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to replace one of the `inputs`, or a file inside one, under any of its names."""
    existing = {_identity(target): target for target in targets if target.is_file()}
    waiting, seen = list(inputs) if existing else [], set()
    while waiting:
        with suppress(OSError):  # What cannot be read is no input.
            identity = _identity(path := waiting.pop())
            if identity in existing:
                raise InputError(
                    f"{existing[identity]} is one of the inputs, and is never replaced. "
                    "Name another path."
                )
            if identity not in seen and path.is_dir():  # Links can lead in a circle.
                seen.add(identity)
                waiting += path.iterdir()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def check_file(target: Path, is_own: Recogniser = fits_its_name) -> None:
    """Run the checks of `staged_file` early, so that no long work is wasted."""
    _check_place(target)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file.")
    _check_replaceable(target, is_own)


def check_folder(
    target: Path,
    marker: str | None = None,
    replaces: Sequence[str] | None = None,
    is_own: Recogniser = _has_format,
) -> None:
    """Run the checks of `staged_folder` early, so that no long work is wasted."""
    _check_place(target / (marker or "file"), named=target)
    if not target.exists():
        return
    if replaces is None or marker is None:
        if any(not entry.name.startswith(_STAGING) for entry in target.iterdir()):
            raise InputError(f"{target} already exists. Name a new or empty folder.")
        return
    _check_replaceable(target / marker, is_own)
    is_marked = (target / marker).exists() and (target / marker).stat().st_size > 0
    stranded = _stranded(target, marker)
    for part in _matching(target, replaces):
        _check_replaceable(part, fits_its_name if is_marked else stranded.__contains__)


@contextmanager
def staged_file(target: Path, is_own: Recogniser = fits_its_name) -> Iterator[Path]:
    """Yields a path of the same name, whose content becomes `target` on success.

    An existing file is replaced only if `is_own` recognises it. The default only compares the
    file's content with its suffix, so the caller must have checked the suffix.
    """
    check_file(target, is_own)
    with _staging(target.parent, target) as staging:
        staged = staging / target.name
        yield staged
        _flush(staged)
        check_file(target, is_own)
        if target.exists():
            with suppress(OSError):  # Some file systems have no modes.
                shutil.copymode(target, staged)
        staged.replace(target)


@contextmanager
def staged_files(folder: Path, targets: Sequence[Path], is_own: Recogniser) -> Iterator[Path]:
    """Yields an empty folder, whose files of the same names become the `targets` in `folder`.

    All earlier files go before any new one arrives, so that not even a kill can mix the two.
    """
    with _staging(folder, folder) as staging:
        staged = staging / "new"
        staged.mkdir()
        yield staged
        for target in targets:
            _flush(staged / target.name)
            check_file(target, is_own)
        earlier = [target for target in targets if target.exists()]
        for target in earlier:
            with suppress(OSError):  # Some file systems have no modes.
                shutil.copymode(target, staged / target.name)
        _move_all(
            [(target, staging / f"earlier-{number}") for number, target in enumerate(earlier)]
            + [(staged / target.name, target) for target in targets]
        )


@contextmanager
def staged_folder(
    target: Path,
    marker: str | None = None,
    replaces: Sequence[str] | None = None,
    is_own: Recogniser = _has_format,
    named: Path | None = None,
) -> Iterator[Path]:
    """Yields an empty folder, whose files move to `target` on success.

    `marker` is the file by which readers know the output. It is the first to go and the last
    to arrive, so that it never stands beside another output's parts.

    Without `replaces`, `target` must be new or empty. With it, an earlier output whose marker
    `is_own` recognises is removed: that marker, and the files that match the patterns in
    `replaces`. Other files in `target` stay.

    `named` is the path that the user gave, if that is not `target`.
    """
    check_folder(target, marker, replaces, is_own)
    # An existing folder is filled and not replaced: it may be a mount point or a working directory.
    is_new = not target.exists()
    with _staging(target.parent if is_new else target, named or target) as staging:
        staged = staging / "new"
        staged.mkdir()
        yield staged
        files = sorted(path.relative_to(staged) for path in staged.rglob("*") if path.is_file())
        for file in files:
            _flush(staged / file)
        check_folder(target, marker, replaces, is_own)
        if not target.exists():
            staged.rename(target)
            return
        earlier = _matching(target, [glob.escape(marker), *(replaces or ())] if marker else [])
        earlier += sorted(_stranded(target, marker) - set(earlier))
        for file in files:
            if target / file not in earlier and os.path.lexists(target / file):
                raise _not_ours(target / file)
        moving = [_state(target, path) for path in earlier]
        moving += [_state(staged, staged / file) for file in files]
        (staging / _MOVING).write_text(json.dumps([marker, *moving]), "ascii")
        files.sort(key=lambda file: str(file) == marker)
        _move_all(
            [(path, staging / f"earlier-{number}") for number, path in enumerate(earlier)]
            + [(staged / file, target / file) for file in files]
        )
        for path in earlier:
            _remove_if_empty([target / folder for folder in path.relative_to(target).parents[:-1]])


def store_bytes(
    target: Path, content: bytes, staging: Path | None = None, first_wins: bool = False
) -> None:
    """Write a file of a table or of the user's store, whole and without the checks for output.

    The file is first written under `staging`, which must be on the target's file system. With
    `first_wins`, an existing file stays, even one that another process writes at the same moment.
    """
    with _staging(staging or target.parent, target.parent) as folder:
        staged = folder / target.name
        staged.write_bytes(content)
        _flush(staged)
        if first_wins:
            with suppress(OSError):  # The target exists, or the file system has no hard links.
                os.link(staged, target)
        if not (first_wins and target.exists()):
            staged.replace(target)
    with suppress(OSError):  # Windows and some network file systems cannot sync a folder.
        descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def unfinished_in(folder: Path) -> list[Path]:
    """The hidden folders of the writers that are at work in `folder`, or were killed there."""
    return list(folder.glob(f"{_STAGING}*"))


def _check_place(file: Path, named: Path | None = None) -> None:
    nearest = next(folder for folder in file.absolute().parents if os.path.lexists(folder))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Name a new or empty folder, or another path.")
    place = Path(os.path.realpath(file.parent)) / file.name
    for entry in (place, *place.parents):
        if entry.name.lower() in _TABLE_PARTS and (entry.parent / _TABLE_INFO).is_file():
            raise InputError(
                f"{named or file} is part of the table {entry.parent}. Name a path outside it."
            )
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that you can write to. Choose another.")


def _check_replaceable(path: Path, is_own: Recogniser) -> None:
    if path.is_symlink():
        raise InputError(
            f"{path} is a symbolic link, which is never replaced. Name the file that it points "
            "to, or another path."
        )
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is a pipe, a device or a folder, not a file. Name another path.")
    if path.stat().st_size and not is_own(path):
        raise _not_ours(path)
    if not os.access(path, os.W_OK):
        raise InputError(f"{path} is write-protected. Name another path.")


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"{path} already exists, and is not an earlier output of this kind, or was edited since. "
        "Move it away, or name another path."
    )


def _state(folder: Path, file: Path) -> tuple[str, int, int]:
    """A file's relative name, size and time, by which it is recognised after a move."""
    status = file.stat()
    return file.relative_to(folder).as_posix(), status.st_size, status.st_mtime_ns


def _stranded(folder: Path, marker: str | None) -> set[Path]:
    """The files that a writer of `marker` left in `folder` if it was killed while moving them."""
    found = set()
    for staging in unfinished_in(folder):
        with suppress(OSError, ValueError, TypeError):  # The writer had not begun to move files.
            its_marker, *states = json.loads((staging / _MOVING).read_bytes())
            if its_marker == marker:
                moving = set(map(tuple, states))
                files = (path for path in folder.rglob("*") if path.is_file())
                found |= {path for path in files if _state(folder, path) in moving}
    return found


def _matching(folder: Path, patterns: Sequence[str]) -> list[Path]:
    return list(dict.fromkeys(path for pattern in patterns for path in folder.glob(pattern)))


@contextmanager
def _staging(parent: Path, target: Path) -> Iterator[Path]:
    """A hidden folder in `parent`. A failure leaves no folder behind, and names `target`."""
    created = list(takewhile(lambda folder: not folder.exists(), (parent, *parent.parents)))
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=parent) as staging:
            yield Path(staging)
    except OSError as error:
        if error.filename and _STAGING not in str(error.filename):
            raise
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise OSError(error.errno, cause, str(target)) from None
    finally:
        _remove_if_empty(created)


def _flush(path: Path) -> None:
    """A network file system may not report a full disk until the file is synced."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Make all moves or none. Each destination must be free when its turn comes."""
    begun = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, destination))
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not source.exists():
                destination.replace(source)
        raise


def _remove_if_empty(folders: Sequence[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
