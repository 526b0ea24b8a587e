"""A study's folder. Each step is stored whole, so a stopped study goes on after the last one."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.writing import staged_file
from nasnoise_bench.paths import user_path

FORMAT_VERSION = 1
INFO_FILE = "study.json"
REPORT_FILE = "report.html"


class StudyFolder:
    """`identity` holds all that the results depend on."""

    def __init__(self, path: str | Path, identity: Mapping[str, object]) -> None:
        self.path = user_path(path)
        identity = {"format": FORMAT_VERSION, **identity}
        info = self.path / INFO_FILE
        if info.is_file():
            _check_same(info, identity)
        elif self.path.is_file() or any(self.path.glob("[!.]*")):
            raise InputError(f"{self.path} exists and holds no study. Name a new or empty folder.")
        else:
            with staged_file(info) as staged:
                staged.write_text(json.dumps(identity, indent=2) + "\n")

    def step(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """The stored result, which is computed first if there is none."""
        file = self.path / f"{name}.parquet"
        if not file.is_file():
            self.store(name, compute())
        try:
            return pd.read_parquet(file)
        except pa.ArrowException:
            raise DamagedStep(f"{file} is damaged. Delete it, and run the study again.") from None

    def store(self, name: str, frame: pd.DataFrame) -> None:
        with staged_file(self.path / f"{name}.parquet") as staged:
            frame.to_parquet(staged, compression="zstd", index=False)


class DamagedStep(InputError):
    """Unlike a step that the table cannot answer, this ends the study."""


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
