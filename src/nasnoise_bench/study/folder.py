"""A study's folder. Each step is stored whole, so a stopped study goes on after the last one."""

import json
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments.steps import DamagedStep
from nasnoise_bench.report import Page
from nasnoise_bench.writing import staged_file, staged_folder

FORMAT_VERSION = 1
INFO_FILE = "study.json"
REPORT_FILE = "report.html"

_IDENTITY_KEY, _VERSION_KEY = b"nasnoise_stamp", b"nasnoise_version"


def check_place(path: Path) -> None:
    if not (path / INFO_FILE).is_file() and (path.is_file() or any(path.glob("[!.]*"))):
        raise InputError(f"{path} exists and holds no study. Name a new or empty folder.")


class StudyFolder:
    """The results depend on `identity` and on the package's version. Each file records both."""

    def __init__(self, path: Path, identity: Mapping[str, object]) -> None:
        check_place(path)
        self.path, identity = path, {"format": FORMAT_VERSION, **identity}
        self._identity, self._version = json.dumps(identity).encode(), version("nasnoise-bench")
        self._info = json.dumps(identity | {"version": self._version}, indent=2) + "\n"
        if (info := path / INFO_FILE).is_file():
            _check_same(info, identity)
        else:
            with staged_file(info) as staged:
                staged.write_text(self._info, "utf-8")

    def step(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """The stored result, which is computed first unless this version has stored it."""
        file = self.path / f"{name}.parquet"
        if file.is_file() and _noted(_read(file), _VERSION_KEY) != self._version.encode():
            file.unlink()  # It goes first, since this version may skip the step.
        if not file.is_file():
            self._write(file, compute())
        if _noted(table := _read(file), _IDENTITY_KEY) != self._identity:
            raise DamagedStep(file, "was made from another table, or with other options")
        return table.to_pandas()

    def finish(self, frames: Mapping[str, pd.DataFrame], page: Page) -> None:
        """Replace the report and the results that follow from the steps, all or none."""
        parts = [f"{name}.parquet" for name in frames]
        with staged_folder(self.path, INFO_FILE, [*parts, REPORT_FILE]) as staged:
            (staged / INFO_FILE).write_text(self._info, "utf-8")
            for file, frame in zip(parts, frames.values(), strict=True):
                self._write(staged / file, frame)
            page.save(staged / REPORT_FILE)

    def _write(self, file: Path, frame: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(frame, preserve_index=False)
        made = {_IDENTITY_KEY: self._identity, _VERSION_KEY: self._version}
        with staged_file(file) as staged, staged.open("wb") as sink:
            noted = table.replace_schema_metadata(table.schema.metadata | made)
            pq.write_table(noted, sink, compression="zstd", write_page_checksum=True)


def _read(file: Path) -> pa.Table:
    try:
        return pq.read_table(pa.BufferReader(file.read_bytes()), page_checksum_verification=True)
    except (pa.ArrowException, OSError):
        raise DamagedStep(file) from None


def _noted(table: pa.Table, key: bytes) -> bytes | None:
    return (table.schema.metadata or {}).get(key)


def _check_same(info: Path, identity: Mapping[str, object]) -> None:
    try:
        stored = dict(json.loads(info.read_bytes()))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{info} is damaged. Name a new folder.") from None
    for key, value in identity.items():
        if stored.get(key) != value:
            raise InputError(
                f"{info.parent} holds a study whose {key.replace('_', ' ')} is "
                f"{str(stored.get(key))[:60]}, not {value}. Name a new folder."
            )
