"""The fallback `train`."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator.known_scans import recall_scans, remember_scans
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import Row, Table

if TYPE_CHECKING:
    from nasnoise_bench.generate.trainer import Trainer


class LiveTraining:
    """Touches neither scans nor training libraries until something must be trained."""

    def __init__(
        self, table: Table, data: str | Path | None, workers: int | None, engine: str, device: str
    ) -> None:
        # It must see the rows that it stored before, also for a shipped table.
        self.table = replace(table, user_rows=True) if table.shipped else table
        self._data, self._workers, self._engine, self._device = data, workers, engine, device
        self._trainer: Trainer | None = None
        self._lock = threading.Lock()

    def train(self, arch: str, cells: Sequence[Replicate]) -> list[Row]:
        with self._lock:
            self._trainer = self._trainer or self._start(arch)
            return self._trainer.train([(arch, cell) for cell in cells])

    def close(self) -> None:
        if self._trainer:
            self._trainer.close()

    def _start(self, arch: str) -> "Trainer":
        from nasnoise_bench.generate.trainer import Trainer

        info = self.table.info
        data = self._data or recall_scans(info)
        if data is None:
            raise InputError(
                f"{arch} must be trained, and the scans of {self.table.name} "
                f"({info.dataset.name}) cannot be found. Give their folder with --data."
            )
        trainer = Trainer(self.table, data, self._workers, engine=self._engine, device=self._device)
        remember_scans(info, data)
        weakref.finalize(self, trainer.close)
        return trainer
