"""Scans in formats that are not read, so that a message can name that as the cause."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from nasnoise_bench.errors import InputError

_MOST_FILES = 10_000
_DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
_OTHER_SUFFIXES = (".mhd", ".nhdr", ".hdr", ".mgz", ".mnc", ".npy", ".npz", ".h5", ".mat", ".gif")


def refuse_other_formats(place: Path) -> None:
    """Where no usable case was found, raise an error if files of another format are there."""
    inside = (Path(folder, name) for folder, _, names in os.walk(place) for name in sorted(names))
    files = [path for path in (place, *islice(inside, _MOST_FILES)) if path.is_file()]
    files = [path for path in files if not path.name.startswith(".")]
    if dicom := next(filter(_is_dicom, files), None):
        raise InputError(
            f"{dicom} is DICOM, which is not read. Convert each series to one NIfTI file that is "
            "named after its case, as in: dcm2niix -z y -f CASE -o images SERIES_FOLDER"
        )
    if other := next((path for path in files if path.suffix.lower() in _OTHER_SUFFIXES), None):
        raise InputError(
            f"{place} holds no usable case, and {other.suffix} files such as {other} are not read. "
            "Convert volumes to NIfTI and pictures to PNG."
        )


def _is_dicom(path: Path) -> bool:
    """Scanners often write DICOM files without a suffix."""
    if path.suffix.lower() in _DICOM_SUFFIXES:
        return True
    with suppress(OSError), path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"
    return False
