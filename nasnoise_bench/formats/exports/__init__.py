"""Results in the formats of other tools."""

from pathlib import Path

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.exports.croissant import write_croissant
from nasnoise_bench.formats.exports.flat import write_csv
from nasnoise_bench.formats.exports.syne_tune import write_blackbox
from nasnoise_bench.formats.results import Results
from nasnoise_bench.paths import user_path

_WRITERS = {"csv": write_csv, "syne-tune": write_blackbox, "croissant": write_croissant}


def export_results(results: Results, path: str | Path, format: str = "csv") -> list[Path]:
    """Write `csv`, `syne-tune` or `croissant`, and return the files."""
    if format not in _WRITERS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(_WRITERS)}.")
    return _WRITERS[format](results, user_path(path))
