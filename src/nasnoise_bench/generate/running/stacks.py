"""Trains stacks, keeps their batches on the device, and splits a stack that does not fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from nasnoise_bench.arguments import count_cores
from nasnoise_bench.data.arrays import Stream
from nasnoise_bench.data.batches.spool import stream_bytes
from nasnoise_bench.errors import InputError, Notify, warn
from nasnoise_bench.generate.planning.order import Jobs, stream_key
from nasnoise_bench.generate.running.pool import visible_gpus
from nasnoise_bench.generate.running.row_maker import RowMaker
from nasnoise_bench.generate.running.training_pool import TrainingPool
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.space.configurations import network_of
from nasnoise_bench.store import Job, Row

MAX_STACK = 64
_KEPT_SHARE = 0.5  # The batches of a GPU's workers fill at most this share of its memory.


def stack_size(stack: int | None, engine: str) -> int:
    """By default a GPU trains the folds of a partition together, and a CPU one at a time."""
    if stack is None:
        return FOLDS if engine == "torch-cuda" else 1
    if not 1 <= stack <= MAX_STACK:
        raise InputError(f"Cannot stack {stack} trainings. Choose 1 to {MAX_STACK}.")
    if stack > 1 and engine.startswith("native"):
        raise InputError("The native engine does not stack. Drop --stack, or use --engine torch.")
    return stack


def open_pool(
    maker: RowMaker,
    workers: int,
    stack: int | None = None,
    notify: Notify = warn,
    cores: int | None = None,
) -> TrainingPool:
    """On a GPU, `cores` is the number of cores that make the streams. By default all do."""
    size = stack_size(stack, maker.engine)
    if maker.device == "cpu":
        train = maker.rows if size == 1 else StackMaker(maker)
        return TrainingPool(maker, train, workers, size, notify=notify)
    gpus = visible_gpus()
    train = StackMaker(maker, math.ceil(workers / max(len(gpus), 1)))
    return TrainingPool(maker, train, workers, size, cores or count_cores(), gpus, notify)


@dataclass
class StackMaker:
    """Trains a stack of jobs on their streams, and returns their rows."""

    maker: RowMaker
    workers_per_gpu: int = 1
    _kept: dict[Job, dict] = field(default_factory=dict)  # in the order of their last use

    def __call__(self, jobs: Jobs, streams: Sequence[Stream]) -> list[Row]:
        from nasnoise_bench.training import cuda

        try:
            return self._train(jobs, streams, keep=True)
        except Exception as error:
            if not cuda.is_out_of_memory(error):
                raise
        # The retry stands outside the handler, whose traceback would keep the tensors alive.
        self._kept.clear()  # The kept batches only save a copy, so they are the first to go.
        cuda.release_memory()
        return self._train_in_less_room(jobs, streams)

    def _train_in_less_room(self, jobs: Jobs, streams: Sequence[Stream]) -> list[Row]:
        from nasnoise_bench.training import cuda

        try:
            return self._train(jobs, streams, keep=False)
        except Exception as error:
            if len(jobs) == 1 or not cuda.is_out_of_memory(error):
                raise
        cuda.release_memory()
        half = math.ceil(len(jobs) / 2)
        halves = slice(half), slice(half, None)
        return [row for h in halves for row in self._train_in_less_room(jobs[h], streams[h])]

    def _train(self, jobs: Jobs, streams: Sequence[Stream], keep: bool) -> list[Row]:
        from nasnoise_bench.training import cuda, stack

        maker, arch = self.maker, jobs[0].arch
        if maker.baseline(arch):
            return maker.rows(jobs, streams)
        kept = self._room_for(jobs) if keep else {}
        members = [
            stack.Member(
                stream,
                maker.scored(job.replicate),
                job.replicate.init_seed,
                maker.profile_for(job.arch).schedule,
                kept.get(stream_key(job)),
            )
            for job, stream in zip(jobs, streams, strict=True)
        ]
        mixed = cuda.has_mixed_precision(maker.device)
        results = stack.train_stack(network_of(arch), members, maker.device, mixed)
        return [
            # A diverged member trains again alone, since its NaN may have come from another member.
            self._train((job,), [stream], keep)[0]
            if result.status == "diverged" and len(jobs) > 1
            else maker.row(job, result, stream.digest)
            for job, stream, result in zip(jobs, streams, results, strict=True)
        ]

    def _room_for(self, jobs: Jobs) -> dict[Job, dict]:
        """The streams that stay on the device, with as many of these jobs' as fit."""
        from nasnoise_bench.training import cuda

        room = _KEPT_SHARE * cuda.memory_bytes(self.maker.device) / self.workers_per_gpu
        fitting = int(room // stream_bytes(self.maker.largest_stream_shape))
        wanted = list(dict.fromkeys(map(stream_key, jobs)))[:fitting]
        own = {key: self._kept.pop(key, {}) for key in wanted}
        # A search goes through its replicates in turn, so it needs the newest streams last.
        self._kept = dict(list(self._kept.items())[: fitting - len(own)]) | own
        return self._kept
