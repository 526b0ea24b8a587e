"""Files of every kind as one table of named columns. Nothing here knows what a column means."""

from importlib import import_module
from pathlib import Path

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.readers.sheet import Sheet
from nasnoise_bench.formats.importing.readers.unpacking import opened

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ""), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm"), "excel"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json_records"),
}


def read_sheet(path: Path, choices: Choices, remarks: Remarks) -> Sheet:
    """Reads one file, which `check_sizes` must have passed."""
    with opened(path) as (suffix, stream):
        _check_kind(suffix)
        data = stream.read()
    if choices.sheet is not None and READERS[suffix] != "excel":
        raise InputError("Only a workbook has sheets. Leave out --sheet.")
    # Imported on demand: each reader's library costs start-up time.
    sheet = import_module(f"{__name__}.{READERS[suffix]}").read(data, choices, remarks)
    if sheet.frame.empty:
        raise InputError("It holds no rows of results. Export them again.")
    return sheet


def _check_kind(suffix: str) -> None:
    if suffix in (".tar", ".tgz"):
        raise InputError("It is an archive. Unpack it, and give the folder.")
    if suffix not in READERS:
        raise InputError(
            f"{suffix} files are not read. Save the results as .csv, .tsv, .xlsx, .parquet, "
            ".json or .jsonl."
        )
