"""Imported results: a folder with results.json and results.parquet."""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nasnoise_bench.arguments import require_sound
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices
from nasnoise_bench.formats.importing.limits import MAX_BYTES, MAX_JSON_BYTES, check_bytes
from nasnoise_bench.formats.importing.readers.parquet import read_table, unpacked_size
from nasnoise_bench.formats.results import Part, Results
from nasnoise_bench.formats.results.variables import VARIABLE_PREFIX, variables_of, with_variables
from nasnoise_bench.paths import user_path
from nasnoise_bench.writing import staged_folder

FORMAT_VERSION = 1
INFO_FILE = "results.json"
_STAMP = b"nasnoise-bench-stamp"
_MAX_PART_BYTES = 8 * MAX_BYTES  # each row repeats names that its source may have stated once
_PARTS = ("curves", "cases", "classes", "measurements")


def is_imported(source: str | Path) -> bool:
    """Whether this is a folder that `save_results` wrote.

    Args:
        source: Any path.
    """
    return (user_path(source) / INFO_FILE).is_file()


def save_results(results: Results, folder: str | Path) -> None:
    """Writes a folder that `load_results` opens without any option.

    Args:
        results: What `load_results` gives.
        folder: A new or empty folder.
    """
    require_sound(results.frame)
    variables = results.variables
    parts = {name: part for name in _PARTS if (part := getattr(results, name)) is not None}
    frames = {"results": with_variables(results), **parts}
    stamp = _stamp(frames.values())
    info = {
        "format": FORMAT_VERSION,
        "direction": "minimize" if results.minimize else "maximize",
        "variables": {} if variables is None else _categories(variables),
        "parts": list(parts),
        "source": {"name": results.name, "notes": results.notes, "warnings": results.warnings},
        "credit": dict(results.credit),
        "score_name": results.score_name,
        "stamp": stamp,
        "checked": True,
    }
    with staged_folder(user_path(folder), INFO_FILE) as staged:
        for name, frame in frames.items():
            table = pa.Table.from_pandas(frame, preserve_index=False)
            table = table.replace_schema_metadata({**table.schema.metadata, _STAMP: stamp})
            with (staged / f"{name}.parquet").open("wb") as file:
                pq.write_table(table, file, compression="zstd")
        (staged / INFO_FILE).write_text(json.dumps(info, indent=1) + "\n", "utf-8")


def read_folder(
    folder: Path, minimize: bool | None, choices: Choices, as_before: bool | None
) -> Results:
    """Reads an imported folder. `choices` and `as_before` apply only to an earlier version's."""
    results, notes = _read(folder, minimize)
    if notes is None or as_before:
        if choices != Choices():
            raise InputError(
                "--failed, --percent and --background do not apply to imported results that were "
                "checked, or with --as-before. Leave them out."
            )
        return results
    from nasnoise_bench.formats.importing import unchecked  # it imports SciPy

    if as_before is None and choices == Choices():
        return unchecked.marked(results, notes, minimize is not None)
    return unchecked.rechecked(results, notes, choices, minimize is not None)


def _read(folder: Path, minimize: bool | None) -> tuple[Results, list[str] | None]:
    """The results, and the notes of their import. The notes are None if it made today's checks."""
    try:
        check_bytes((folder / INFO_FILE).stat().st_size, MAX_JSON_BYTES)
        info = json.loads((folder / INFO_FILE).read_bytes())
        if info["format"] > FORMAT_VERSION:
            raise InputError(
                f"It has format {info['format']}, and this version reads formats up to "
                f"{FORMAT_VERSION}. Upgrade NASNoise-Bench."
            )
        stored = {"minimize": True, "maximize": False}[info["direction"]]
        minimize = stored if minimize is None else minimize
        columns = {VARIABLE_PREFIX + name: name for name in info["variables"]}
        stamp = info.get("stamp")
        rows = _reader(folder, "results", stamp)()
        settings = rows[["config", "score", *columns]].drop(columns="score")
        parts: dict[str, Part] = {
            n: _reader(folder, n, stamp) for n in _PARTS if n in info["parts"]
        }
        if columns:
            parts["variables"] = lambda: variables_of(
                settings.drop_duplicates("config").set_index("config").rename(columns=columns)
            )
        source = info["source"]
        note = (
            f"Imported from {source['name']!r}: {len(rows):,} runs; "
            f"{'lower' if minimize else 'higher'} is better."
        )
        results = Results(
            rows.drop(columns=list(columns)),
            minimize,
            str(source["name"]),
            (note,),
            tuple(map(str, source["warnings"])),
            dict(info["credit"]),
            parts,
            info.get("score_name") and str(info["score_name"]),
        )
        # Only a table has measurements, and its scores are our own.
        is_checked = info.get("checked") or "measurements" in parts
        return results, None if is_checked else list(map(str, source.get("notes", ())))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"Its {INFO_FILE} is damaged, or was not written by `nasnoise import`. Import the "
            "results again, or name the file of results itself."
        ) from None


def _stamp(frames: Iterable[pd.DataFrame]) -> str:
    """A hash that every file of a folder carries, so that a file from another one stands out."""
    digest = hashlib.sha256()
    for frame in frames:
        digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]


def _reader(folder: Path, part: str, stamp: str | None) -> Callable[[], pd.DataFrame]:
    def read() -> pd.DataFrame:
        try:
            data = (folder / f"{part}.parquet").read_bytes()
            check_bytes(unpacked_size(data, _MAX_PART_BYTES), _MAX_PART_BYTES)
            table = read_table(pa.BufferReader(data))
        except PermissionError:
            raise
        except (InputError, OSError, pa.ArrowException):
            raise InputError(
                f"{part}.parquet is missing or damaged. Import the results again."
            ) from None
        found = (table.schema.metadata or {}).get(_STAMP)
        if found and found != str(stamp).encode():
            raise InputError(f"{part}.parquet belongs to other results. Import the results again.")
        return table.to_pandas()

    return read


def _categories(variables: pd.DataFrame) -> dict[str, list[str]]:
    return {name: variables[name].cat.categories.tolist() for name in variables}
