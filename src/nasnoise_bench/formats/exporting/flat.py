"""Results with one row for each run: as a frame, as CSV and as Parquet."""

import csv
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.results import EXPORTED_SCORES, Results
from nasnoise_bench.formats.results.fields import is_numeric, shield_formulas
from nasnoise_bench.formats.results.variables import with_variables
from nasnoise_bench.writing import staged_file

PARQUET_SUFFIXES = (".parquet", ".pq")
_OTHER_SUFFIXES = (
    *(".xlsx", ".xlsm", ".xls", ".ods", ".json", ".jsonl", ".jsonld", ".ndjson", ".toml", ".yaml"),
    *(".yml", ".xml", ".feather", ".arrow", ".h5", ".npy", ".npz", ".pkl", ".db", ".sqlite"),
    *(".html", ".htm", ".md", ".tex", ".docx", ".pdf", ".svg", ".png", ".py", ".ipynb"),
)
_MARK = {b"nasnoise-bench": b"export"}


def flat_frame(results: Results) -> pd.DataFrame:
    """The runs with their variables and measurements. The score's name gives its direction."""
    samples = results.parts["samples"]() if "samples" in results.parts else None
    frame = pd.concat([with_variables(results), results.measurements, samples], axis=1)
    return frame.rename(columns={"score": EXPORTED_SCORES[results.minimize]})


def write_csv(results: Results, path: Path) -> list[Path]:
    if path.suffix.lower() in (*PARQUET_SUFFIXES, *_OTHER_SUFFIXES):
        raise InputError(
            f"{path} is not a CSV file's name. End it in .csv, or choose another --format: "
            "parquet writes .parquet, and croissant .json."
        )
    frame = flat_frame(results)
    texts = {name: shield_formulas(frame[name]) for name in frame if not is_numeric(frame[name])}
    with staged_file(path, _is_exported_csv) as staged:
        # Quoted, so that a spreadsheet that splits at semicolons finds no formula in a name.
        frame.assign(**texts).to_csv(
            staged,
            sep=_separator(path),
            index=False,
            quoting=csv.QUOTE_NONNUMERIC,
        )
    return [path]


def write_parquet(results: Results, path: Path) -> list[Path]:
    if path.suffix.lower() not in PARQUET_SUFFIXES:
        raise InputError(f"{path} is not a Parquet file's name. End it in .parquet.")
    table = pa.Table.from_pandas(flat_frame(results), preserve_index=False)
    with staged_file(path, _is_exported_parquet) as staged, staged.open("wb") as file:
        pq.write_table(table.replace_schema_metadata(_MARK), file, compression="zstd")
    return [path]


def _is_exported_csv(path: Path) -> bool:
    """Whether the header is an export's: quoted, and with its names for the first and the score."""
    try:
        header = pd.read_csv(path, sep=_separator(path), quoting=csv.QUOTE_NONE, nrows=0).columns
    except Exception:  # Each kind of compression fails in its own way.
        return False
    return header[0] == '"config"' and any(f'"{n}"' in header for n in EXPORTED_SCORES.values())


def _separator(path: Path) -> str:
    return "\t" if ".tsv" in (suffix.lower() for suffix in path.suffixes[-2:]) else ","


def _is_exported_parquet(path: Path) -> bool:
    """Whether an export wrote this file, and not a search, a study or an import."""
    try:
        with path.open("rb") as file:
            return pq.read_schema(file).metadata == _MARK
    except (pa.ArrowException, OSError):
        return False
