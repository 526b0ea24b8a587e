"""Trainings in stacks: which jobs go together, and what becomes of a stack that does not fit."""

import math
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.executor import Executor, Failure
from nasnoise_bench.generate.pool import WorkerPool, visible_gpus
from nasnoise_bench.generate.row_maker import RowMaker
from nasnoise_bench.replicates import FOLDS, Replicate
from nasnoise_bench.store import Job, Row

if TYPE_CHECKING:
    from nasnoise_bench.training.stack import Member

MAX_STACK = 64
_KEPT_SHARE = 0.5  # of a GPU's memory, at most, holds the batches of all its workers

Jobs = tuple[Job, ...]


def stack_size(stack: int | None, engine: str) -> int:
    """By default a GPU trains the folds of a partition together, and a CPU one at a time."""
    if stack is None:
        return FOLDS if engine == "torch-cuda" else 1
    if not 1 <= stack <= MAX_STACK:
        raise InputError(f"Cannot stack {stack} trainings. Choose 1 to {MAX_STACK}.")
    if stack > 1 and engine.startswith("native"):
        raise InputError("The native engine does not stack. Drop --stack, or use --engine torch.")
    return stack


def open_pool(maker: RowMaker, workers: int, stack: int | None = None) -> Executor:
    size = stack_size(stack, maker.engine)
    if maker.device == "cpu" and size == 1:
        return WorkerPool(maker, workers)
    gpus = visible_gpus() if maker.device == "cuda" else ()
    task = StackMaker(maker, size, math.ceil(workers / max(len(gpus), 1)))
    return StackPool(WorkerPool(task, workers, gpus), size)


def in_stacks(jobs: Iterable[Job], size: int) -> list[Jobs]:
    """`size` replicates at a time, so that architecture after architecture meets their batches."""
    numbers: dict[Replicate, int] = {}
    stacks: dict[tuple[int, str], list[Job]] = {}
    for job in jobs:
        group = numbers.setdefault(job.replicate, len(numbers)) // size
        stacks.setdefault((group, job.arch), []).append(job)
    return [tuple(stacks[key]) for key in sorted(stacks, key=lambda key: key[0])]


@dataclass(frozen=True)
class StackPool:
    """An `Executor` whose workers take a stack at a time."""

    pool: WorkerPool
    size: int

    def run(self, jobs: Iterable[Job]) -> Generator[Row | Failure | None, None, None]:
        with closing(self.pool.run(in_stacks(jobs, self.size))) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Failure):
                    stack: Iterable = outcome.job
                    yield from (Failure(job, outcome.cause) for job in stack)
                else:
                    yield from outcome or [None]

    def close(self) -> None:
        self.pool.close()


@dataclass
class StackMaker:
    """The task that such workers run. It keeps the inputs of the last `size` replicates."""

    maker: RowMaker
    size: int
    workers_per_gpu: int = 1
    _members: dict[Replicate, "Member"] = field(default_factory=dict)

    def __call__(self, jobs: Jobs) -> list[Row]:
        from nasnoise_bench.training import cuda

        try:
            return self._train(jobs, keep=True)
        except Exception as error:
            if not cuda.is_out_of_memory(error):
                raise
        # Outside the handler, where the traceback no longer holds the tensors.
        if len(jobs) == 1:
            self._members.clear()  # The last resort: the batches on the device make room.
            cuda.release_memory()
            rows = self._train(jobs, keep=False)
            self._members.clear()  # Or the architectures after it would not keep them either.
            return rows
        cuda.release_memory()
        half = math.ceil(len(jobs) / 2)
        return self(jobs[:half]) + self(jobs[half:])

    def _train(self, jobs: Jobs, keep: bool) -> list[Row]:
        from nasnoise_bench.training import cuda, stack

        maker, arch = self.maker, jobs[0].arch
        if maker.baseline(arch):
            return list(map(maker, jobs))
        members = [self._member(job.replicate, keep) for job in jobs]
        mixed = cuda.has_mixed_precision(maker.device)
        results = stack.train_stack(arch, maker.profile.schedule, members, maker.device, mixed)
        return [
            # A kernel that works on several groups at once could spread one member's NaN.
            self._train((job,), keep)[0]
            if result.status == "diverged" and len(jobs) > 1
            else maker.row(job, result, member.stream.stream.digest)
            for job, member, result in zip(jobs, members, results, strict=True)
        ]

    def _member(self, replicate: Replicate, keep: bool) -> "Member":
        from nasnoise_bench.training.stack import DeviceStream, Member

        if replicate not in self._members:
            if len(self._members) == self.size:
                del self._members[next(iter(self._members))]
            stream, scored = self.maker.inputs(replicate)
            keep = keep and self._has_room(*scored[0].input_shape)
            on_device = DeviceStream(stream, self.maker.device, keep)
            self._members[replicate] = Member(on_device, scored, replicate.init_seed)
        member = self._members[replicate] = self._members.pop(replicate)
        return member

    def _has_room(self, modalities: int, *size: int) -> bool:
        """For one more replicate's batches. Each that is kept saves minutes of augmentation."""
        from nasnoise_bench.training import cuda

        schedule = self.maker.profile.schedule
        voxels = schedule.epochs * schedule.steps_per_epoch * schedule.batch * math.prod(size)
        kept = 1 + sum(member.stream.keep for member in self._members.values())
        room = _KEPT_SHARE * cuda.memory_bytes(self.maker.device) / self.workers_per_gpu
        return kept * voxels * (4 * modalities + 1) <= room
