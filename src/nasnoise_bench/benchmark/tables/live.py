"""The fallback `train`, which trains what a table lacks and stores it."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nasnoise_bench.data.presets import how_to_get
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import Row, Table
from nasnoise_bench.store.known_scans import recall_scans, remember_scans

if TYPE_CHECKING:
    from nasnoise_bench.data.arrays import Stream
    from nasnoise_bench.generate.running.row_maker import RowMaker
    from nasnoise_bench.generate.trainer import Trainer


@dataclass(frozen=True)
class LiveOptions:
    """The arguments of `load` that concern live training."""

    data: str | Path | None
    workers: int | None
    engine: str
    device: str
    other_copy: bool
    as_before: bool


class LiveTraining:
    """Trains missing rows. It loads no scans or training libraries until it needs them."""

    def __init__(self, table: Table, options: LiveOptions) -> None:
        # Earlier live trainings of a shipped table are among the user's rows.
        self.table = replace(table, user_rows=True) if table.shipped else table
        self.options = options
        self._trainer: Trainer | None = None
        self._lock = threading.Lock()

    def train(self, arch: str, replicates: Sequence[Replicate]) -> list[Row]:
        with self._lock:
            self._trainer = self._trainer or self._start(arch)
        return self._trainer.train([(arch, replicate) for replicate in replicates])

    def stream(self, replicate: Replicate, arch: str) -> tuple["Stream", int]:
        """The batches of one training, and their number."""
        steps = self.row_maker.stream_shape(arch)[0]
        return self.row_maker.stream(replicate, steps, arch), steps

    def count_workers(self) -> int:
        from nasnoise_bench.generate.running.pool import count_workers

        return count_workers(self.options.workers, self.options.device)

    def interrupt(self) -> None:
        if self._trainer:
            self._trainer.interrupt()

    def close(self) -> None:
        if self._trainer:
            self._trainer.close()

    @cached_property
    def row_maker(self) -> "RowMaker":
        from nasnoise_bench.generate.cohort import row_maker_for

        data = self._find_scans("This needs the scans", "--data, or nb.load(..., data=FOLDER)")
        maker = row_maker_for(
            self.table, data, other_copy=self.options.other_copy, as_before=self.options.as_before
        )
        remember_scans(self.table.info, data)
        return maker

    def _start(self, arch: str) -> "Trainer":
        from nasnoise_bench.generate.trainer import Trainer

        data, options = self._find_scans(f"{arch} must be trained", "--data"), self.options
        trainer = Trainer(
            self.table,
            data,
            options.workers,
            engine=options.engine,
            device=options.device,
            other_copy=options.other_copy,
            as_before=options.as_before,
        )
        remember_scans(self.table.info, data)
        weakref.finalize(self, trainer.close)
        return trainer

    def _find_scans(self, need: str, option: str) -> str | Path:
        if (data := self.options.data or recall_scans(self.table.info)) is None:
            raise InputError(
                f"{need}, and the scans of {self.table.name} ({self.table.info.dataset.name}) "
                f"cannot be found. Give their folder with {option}."
                + how_to_get(self.table.info.dataset.name)
            )
        return data
