"""Workers that train, and workers that make each stream of batches once, ahead of its use."""

import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from nasnoise_bench.data.arrays import Stream
from nasnoise_bench.data.batches import spool
from nasnoise_bench.data.batches.patches import PatchStream
from nasnoise_bench.data.cache import cap_bytes
from nasnoise_bench.errors import Notify, warn
from nasnoise_bench.generate.planning.order import Jobs
from nasnoise_bench.generate.running.executor import Failure
from nasnoise_bench.generate.running.pool import Alarm, WorkerPool, next_outcome
from nasnoise_bench.generate.running.row_maker import RowMaker
from nasnoise_bench.generate.running.stream_slots import Piece, StreamSlots
from nasnoise_bench.store import Job, Row

Train = Callable[[Jobs, Sequence[Stream]], list[Row]]

_PIECE_STEPS = 16  # about a second on ACDC
_LOOK_AHEAD = 200  # in stacks


class Order(NamedTuple):
    """A stack to train. A member without a slot makes its own batches."""

    jobs: Jobs
    slots: tuple[int | None, ...]


@dataclass(frozen=True)
class Work:
    """The task of all workers. Streams without patches go to the cache, and have no spool."""

    maker: RowMaker
    train: Train
    file: spool.Spool | None

    def __call__(self, work: Piece | Order) -> list[Row] | Failure | None:
        if isinstance(work, Order):
            return self.train(work.jobs, list(map(self._stream, work.jobs, work.slots)))
        batches = self.maker.inputs(work.key)[0].batches(work.steps)
        if file := self._spool_for(work.key):
            try:
                file.write(work.slot, work.steps.start, batches)
            except OSError as error:  # The trainings can do without.
                return Failure(work.key, f"{tempfile.gettempdir()}: {error.strerror}")
        return None

    def _stream(self, job: Job, slot: int | None) -> Stream:
        stream, file = self.maker.inputs(job)[0], self._spool_for(job)
        if file and slot is not None and isinstance(stream, PatchStream):
            return stream.finished(*file.read(slot))
        return stream

    def _spool_for(self, job: Job) -> spool.Spool | None:
        return self.file and replace(self.file, shape=self.maker.stream_shape(job.arch))


def _pieces(maker: RowMaker, key: Job) -> list[range]:
    """Patches are slow to make, so several workers share each of their streams."""
    steps = range(maker.stream_shape(key.arch)[0])
    size = _PIECE_STEPS if maker.prepared.preprocessing.patches else len(steps)
    return [steps[start : start + size] for start in steps[::size]]


class TrainingPool:
    """An `Executor`. Without `feeders`, the workers that train take turns at making streams."""

    def __init__(
        self,
        maker: RowMaker,
        train: Train,
        workers: int,
        size: int,
        feeders: int = 0,
        gpus: Sequence[str] = (),
        notify: Notify = warn,
    ) -> None:
        self._size, self._notify, self._warned = size, notify, False
        self._shape = shape = maker.largest_stream_shape
        pieces, self._file = partial(_pieces, maker), None
        if maker.prepared.preprocessing.patches:
            self._streams = StreamSlots(spool.spool_slots(shape), pieces, self._warn_of_shortage)
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)  # `close` only empties it: a run may follow.
        else:  # Half of the cache, which also holds the scans.
            slots = max(int(cap_bytes() / 2 // spool.stream_bytes(shape)), size)
            self._streams = StreamSlots(slots, pieces, lambda: None)
        files = [self._file.fileno()] if self._file else []
        work = Work(maker, train, spool.Spool(files[0], shape, shape) if files else None)
        self._trainers = WorkerPool(work, workers, gpus, files)
        self._feeders = WorkerPool(work, feeders, (), files) if feeders else None
        self._waiting: deque[Jobs] = deque()
        self.alarm = Alarm()
        self._pools = [pool for pool in (self._trainers, self._feeders) if pool]

    def run(self, jobs: Iterable[Job]) -> Generator[Row | Failure | None, None, None]:
        try:
            self.add(jobs)
            while self._is_busy():
                outcomes: Sequence[Row | Failure | None] = self.wait()
                yield from outcomes or [None]
        finally:
            self.abandon()

    def add(self, jobs: Iterable[Job]) -> None:
        """Queue the jobs behind the ones that are waiting."""
        self._waiting += self._streams.add(jobs, self._size)
        self._start()

    def wait(self) -> Sequence[Row | Failure]:
        """The outcomes of the next stack that ends. Returns within a second, perhaps with none."""
        ended = next_outcome(self._pools, self.alarm)
        outcomes = self._settle(*ended) if ended else []
        self._start()  # No worker should idle while the caller stores the rows.
        return outcomes

    def abandon(self) -> None:
        """Drop the jobs that run or wait."""
        for pool in self._pools:
            pool.abandon()
        self._waiting.clear()
        self._streams.abandon()

    def close(self) -> None:
        self.abandon()
        for pool in self._pools:
            pool.close()
        self._streams.forget()
        if self._file:
            self._file.truncate(0)

    def _start(self) -> None:
        waiting, streams, feeders = self._waiting, self._streams, self._feeders or self._trainers
        while waiting:
            free = self._trainers.has_room
            if not (free and streams.is_ready(waiting[0])):
                if feeders.has_room and (piece := streams.next_piece()):
                    feeders.start(piece)
                    continue
                if not free:
                    return
                early = self._is_busy() and self._should_wait(waiting[0])
                if early and not (self._feeders and self._bring_forward(waiting)):
                    return
            stack = waiting.popleft()
            self._trainers.start(Order(stack, streams.take(stack)))

    def _bring_forward(self, waiting: deque[Jobs]) -> bool:
        """Rather than idle, a GPU trains those members of a stack whose streams are made."""
        for index, stack in enumerate(islice(waiting, _LOOK_AHEAD)):
            if ready := tuple(job for job in stack if self._streams.is_ready((job,))):
                waiting[index] = tuple(job for job in stack if job not in ready)
                if not waiting[index]:
                    del waiting[index]
                waiting.appendleft(ready)
                return True
        return False

    def _should_wait(self, stack: Jobs) -> bool:
        """A GPU waits for a stream's slot. A core makes its own batches, unless they are begun."""
        if self._feeders and self._streams.slots >= len(stack):
            return True
        return self._streams.is_under_way(stack)

    def _is_busy(self) -> bool:
        return any(pool.is_busy for pool in self._pools)

    def _settle(
        self, work: Piece | Order, outcome: list[Row] | Failure | None
    ) -> Sequence[Row | Failure]:
        if isinstance(work, Order):
            self._streams.finished(work.jobs, work.slots)
            if isinstance(outcome, Failure):
                return [Failure(job, outcome.cause) for job in work.jobs]
            return outcome or []
        if isinstance(outcome, Failure):
            self._streams.failed(work)
            self._warn(f"Batches could not be made ahead ({outcome.cause}), so this run is slower.")
        else:
            self._streams.made(work)
        return []

    def _warn_of_shortage(self) -> None:
        self._warn(
            f"Batches are made more than once: a replicate's take "
            f"{spool.stream_bytes(self._shape) / 1e9:.2g} GB, and {tempfile.gettempdir()} may hold "
            f"{self._streams.slots}. Raise {spool.BUDGET_VARIABLE}, or set TMPDIR to a larger disk."
        )

    def _warn(self, text: str) -> None:
        if not self._warned:
            self._warned = True
            self._notify(text)
