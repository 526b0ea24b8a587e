"""The runs of one searcher on one table at one budget. Each such step is stored when it ends."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pyarrow as pa

from nasnoise_bench.benchmark import TableBenchmark, replay
from nasnoise_bench.errors import InputError
from nasnoise_bench.experiments.answers import HiddenScores, answer_rows
from nasnoise_bench.search.searcher import Searcher
from nasnoise_bench.search.searchers import Progress
from nasnoise_bench.store.standard import StandardView
from nasnoise_bench.writing import store_bytes

STEP_FOLDER = "steps"


class DamagedStep(InputError):
    """A stored step cannot be trusted. This stops a study, where other errors only skip a step."""

    def __init__(self, file: Path, cause: str = "is damaged") -> None:
        super().__init__(f"{file} {cause}. Delete it, and run the same command again.")


@dataclass(frozen=True)
class Step:
    bench: TableBenchmark
    searcher: Searcher
    setup: str
    budgets: tuple[int, ...]  # The runs have the last budget, and their answers are read at each.
    runs: int
    seed: int
    fallback: str | None = None

    @property
    def trainings(self) -> int:
        return self.runs * self.budgets[-1]

    def by_budget(self) -> Iterator["Step"]:
        """One step for each budget if the searcher plans by its budget, and else only this step."""
        groups = [(b,) for b in self.budgets] if self.searcher.reads_budget else [self.budgets]
        return (replace(self, budgets=group) for group in groups)

    def run(self, workers: int | None, progress: Progress | None = None) -> pd.DataFrame:
        """With the fallback `train`, the answers are also trained on their hidden replicates."""
        runs = replay(
            self.bench,
            self.searcher,
            self.setup,
            self.budgets[-1],
            self.runs,
            self.seed,
            fallback=self.fallback,
            workers=workers,
            progress=progress,
        )
        rows = answer_rows(runs, self.budgets)
        if self.fallback != "train" or rows.empty:
            return rows
        for row in rows.itertuples():
            self.bench.query(row.arch, "independent", row.replicate, "train")
        stored = StandardView.read(self.bench.live.table, ["dice", "test_dice"])
        return HiddenScores(stored).added_to(rows)


class StepStore:
    """Keeps each finished step as a file. Without a folder it stores nothing.

    A file's name joins three hashes: of its owner, of the step's settings, and of its bytes.
    `owner` names a user's searcher. Nothing shows whether its code changed, hence `forget`.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder and folder / STEP_FOLDER

    def get(self, step: Step, owner: str = "") -> pd.DataFrame | None:
        if not (files := self._files(f"{_stem(step, owner)}-*")):
            return None
        if not files[0].name.endswith(f"-{_digest(content := files[0].read_bytes())}.parquet"):
            raise DamagedStep(files[0])
        return pd.read_parquet(pa.BufferReader(content))

    def put(self, step: Step, rows: pd.DataFrame, owner: str = "") -> None:
        if self._folder:
            content = rows.to_parquet(compression="zstd", index=False)
            store_bytes(self._folder / f"{_stem(step, owner)}-{_digest(content)}.parquet", content)

    def forget(self, owners: Iterable[str]) -> None:
        for owner in owners:
            for file in self._files(f"{_digest(owner.encode(errors='replace'))}-*-*.parquet"):
                file.unlink()

    def _files(self, pattern: str) -> list[Path]:
        return sorted(self._folder.glob(pattern)) if self._folder else []


def _stem(step: Step, owner: str) -> str:
    bench, searcher = step.bench, step.searcher
    table = bench.content_hash(step.fallback), bench.surrogate_hash(step.fallback)
    searched = searcher.name, sorted(searcher.options.items()), step.setup
    settings = repr(
        (table, searched, step.budgets, step.runs, step.seed, version("nasnoise-bench"))
    )
    return "-".join(_digest(text.encode(errors="replace")) for text in (owner, settings))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
