"""Rows on demand, for live searches."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Self

from nasnoise_bench.errors import InputError, Notify, warn
from nasnoise_bench.generate.cohort import create_table_from_scans, row_maker_for
from nasnoise_bench.generate.fold_checks import check_foreground
from nasnoise_bench.generate.planning.choices import Choices
from nasnoise_bench.generate.planning.plan import check_replicate
from nasnoise_bench.generate.running.executor import Failure
from nasnoise_bench.generate.running.pool import count_workers
from nasnoise_bench.generate.running.stacks import open_pool
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.space.spaces import Point
from nasnoise_bench.store import Job, Row, Table, open_table
from nasnoise_bench.store.shards import SAMPLES, TRAININGS, Kind
from nasnoise_bench.store.table import check_new_sample, check_sample_of_configurations, sample_rows

__all__ = ["Choices", "Trainer", "create_table_from_scans"]

_MOST_SMALL_SHARDS = 500  # Each row is stored at once, in a shard of its own.


class Trainer:
    """Trains in parallel and stores each row at once; for a shipped table, in the user's store.

    The scans are checked when it is made. Workers start with the first training and stay until
    `close`, or the end of a `with` block. A script needs no `if __name__ == "__main__"` guard.
    Threads may share it: their trainings then run side by side, and one that two of them want at
    the same time runs once.

    Args:
        table: A shipped name, a table's folder or a `Table`.
        data_folder: The table's scans.
        workers: The number of processes. By default there is one for each core or GPU.
        engine: "auto", "native", "torch", or a full name such as "native-portable".
        device: "cpu" or "cuda".
        sample: The sample that the trained architectures join.
        notify: Called with each warning.
        other_copy: Accept scans with the table's masks and other images.
        as_before: Extend an earlier version's table although its scans fail today's checks.
    """

    def __init__(
        self,
        table: str | Path | Table,
        data_folder: str | Path,
        workers: int | None = None,
        *,
        engine: str = "auto",
        device: str = "cpu",
        sample: str = "search",
        notify: Notify = warn,
        other_copy: bool = False,
        as_before: bool = False,
    ) -> None:
        check_sample_of_configurations(sample)
        table = open_table(table)
        check_new_sample(sample, table)
        workers = count_workers(workers, device)
        maker = row_maker_for(
            table,
            data_folder,
            engine=engine,
            device=device,
            notify=notify,
            other_copy=other_copy,
            as_before=as_before,
        )
        self._table = table.writable()
        self._pool = open_pool(maker, workers, notify=notify)
        self._sample = sample
        self._listed = set(self._table.planned_samples().get(sample, ()))
        self._written: dict[Kind, list[Path]] = {TRAININGS: [], SAMPLES: []}
        self._pending: dict[Job, Future[Row | Failure]] = {}
        self._new: list[Job] = []  # the pending jobs that the pool has not been given yet
        self._changed = threading.Condition()
        self._serving = self._interrupted = False

    def train(self, jobs: Iterable[tuple[Point, Replicate]]) -> list[Row]:
        """Train and store the jobs, even those that the table has.

        Args:
            jobs: Pairs of a configuration and a replicate, as `setup_cells` gives them.

        Returns:
            The row of each job, in order.

        Raises:
            InputError: If a training fails. The others are finished and stored first.
        """
        space = self._table.info.configurations
        wanted = [Job(space.member(arch), check_replicate(each)) for arch, each in jobs]
        check_foreground(self._table.info, (job.replicate for job in wanted))
        with self._changed:
            self._list({job.arch for job in wanted})
            self._interrupted &= bool(self._pending)  # An interrupt ends with its trainings.
            new = [job for job in dict.fromkeys(wanted) if job not in self._pending]
            self._pending |= {job: Future() for job in new}
            self._new += new
            futures = [self._pending[job] for job in wanted]
            if self._serving:
                self._pool.alarm.ring()
        while self._take_turn(futures):
            try:
                self._serve()
            except BaseException as error:
                self._give_up(error)
                raise
            finally:
                with self._changed:
                    self._serving = False
                    self._changed.notify_all()
        outcomes = [future.result() for future in futures]
        if failure := next((each for each in outcomes if isinstance(each, Failure)), None):
            raise InputError(f"The training of {failure}. The others are stored; run it again.")
        return [each for each in outcomes if isinstance(each, Row)]

    def interrupt(self) -> None:
        """Drop the running trainings as Ctrl-C would. Call this from another thread."""
        with self._changed:
            self._interrupted = bool(self._pending)
            self._pool.alarm.ring()

    def close(self) -> None:
        """Stop the workers, and join this trainer's many small shards."""
        self._pool.close()
        self._join(1)

    def _list(self, archs: set[str]) -> None:
        if new := archs - self._listed:
            shard = self._table.shards(SAMPLES).write(sample_rows(self._sample, new))
            self._written[SAMPLES].append(shard)
            self._listed |= new

    def _take_turn(self, futures: list[Future]) -> bool:
        """One thread at a time serves the pool for all. Returns False once `futures` are done."""
        with self._changed:
            self._changed.wait_for(lambda: all(f.done() for f in futures) or not self._serving)
            if all(future.done() for future in futures):
                return False
            self._serving = True
            return True

    def _serve(self) -> None:
        with self._changed:
            new, self._new = self._new, []
            if self._interrupted:
                raise KeyboardInterrupt
        self._pool.add(new)
        for outcome in self._pool.wait():
            if isinstance(outcome, Row):
                self._written[TRAININGS] += self._table.append([outcome])
            with self._changed:
                self._pending.pop(outcome.job).set_result(outcome)
        self._join(_MOST_SMALL_SHARDS)

    def _give_up(self, error: BaseException) -> None:
        self._pool.abandon()
        with self._changed:
            for future in self._pending.values():
                future.set_exception(error)
            self._pending, self._new, self._interrupted = {}, [], False

    def _join(self, allowed: int) -> None:
        for kind, written in self._written.items():
            if len(written) > allowed:
                with self._changed:
                    shards, written[:] = list(written), []
                # Tidying can wait, and the next read names any damage.
                with suppress(OSError, InputError):
                    self._table.shards(kind).join(shards)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
