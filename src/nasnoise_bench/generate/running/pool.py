"""A pool of single-threaded worker processes.

The pools of multiprocessing and concurrent.futures run the user's script again in each worker,
outlive a killed parent, and hang or give up when one worker crashes.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from typing import Any

from nasnoise_bench.arguments import count_cores
from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.generate.running import worker as protocol
from nasnoise_bench.generate.running.executor import Failure

Task = Callable[[Any], Any]  # picklable: from a job to its outcome

MAX_WORKERS = 1024
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
)


def count_workers(workers: int | None, device: str = "cpu") -> int:
    """The default is one worker for each core or GPU that this process may use."""
    if workers is None:
        return count_cores() if device != "cuda" else max(len(visible_gpus()), 1)
    if not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"Cannot run {workers} workers. Choose 1 to {MAX_WORKERS}.")
    return workers


def visible_gpus() -> list[str]:
    """A value of CUDA_VISIBLE_DEVICES for each GPU. A scheduler's own setting is respected."""
    require_extra("torch", "torch")
    import torch

    count = torch.cuda.device_count()
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [str(gpu).strip() for gpu in (allowed.split(",") if allowed else range(count))][:count]


class WorkerPool:
    """Workers start when needed, and stay until `close`. They inherit the open `files`."""

    def __init__(
        self, task: Task, workers: int, gpus: Sequence[str] = (), files: Sequence[int] = ()
    ) -> None:
        self._task, self._size, self._gpus, self._files = task, workers, gpus, files
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, Any] = {}

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self._size

    @property
    def is_busy(self) -> bool:
        return bool(self._busy)

    def start(self, job: Any) -> None:
        while self._idle and self._idle[-1].process.poll() is not None:
            self._idle.pop().stop()
        worker = self._idle.pop() if self._idle else self._hire()
        self._busy[worker] = job
        worker.send(job)

    def abandon(self) -> None:
        """Stop the workers that are busy."""
        while self._busy:
            self._busy.popitem()[0].stop()

    def close(self) -> None:
        self.abandon()
        while self._idle:
            self._idle.pop().stop()

    def _hire(self) -> "_Worker":
        gpu = min(self._gpus, key=[worker.gpu for worker in self._busy].count, default=None)
        return _Worker(self._task, gpu, self._files)

    def _receive(self, worker: "_Worker") -> tuple[Any, Any]:
        try:
            kind, value = worker.connection.recv()
        except (EOFError, OSError):
            cause = _describe_exit(worker.stop(patience=5))
            job = self._busy.pop(worker)
            return job, Failure(job, cause)
        if kind == protocol.FATAL:
            raise value
        job = self._busy.pop(worker)
        if kind == protocol.FAILED and worker.gpu is not None:
            worker.stop()  # After some errors, every later CUDA call in a process fails too.
        else:
            self._idle.append(worker)
        return job, value if kind == protocol.DONE else Failure(job, value)


class Alarm:
    """Lets another thread end the wait for an outcome."""

    def __init__(self) -> None:
        self.bell, self._button = Pipe(duplex=False)

    def ring(self) -> None:
        self._button.send_bytes(b"")

    def reset(self) -> None:
        while self.bell.poll():
            self.bell.recv_bytes()


def next_outcome(pools: Sequence[WorkerPool], alarm: Alarm) -> tuple[Any, Any] | None:
    """A job that ended, and its outcome or `Failure`. None after a second, or after the alarm."""
    busy = {worker.connection: (pool, worker) for pool in pools for worker in pool._busy}
    ready = wait([*busy, alarm.bell], timeout=1)
    alarm.reset()
    return next(
        (pool._receive(worker) for end, (pool, worker) in busy.items() if end in ready), None
    )


class _Worker:
    def __init__(self, task: Task, gpu: str | None, files: Sequence[int]) -> None:
        self.gpu = gpu
        self.connection, theirs = Pipe()
        settings = dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONPATH": os.pathsep.join(sys.path)}
        if gpu is not None:
            settings["CUDA_VISIBLE_DEVICES"] = gpu
        with theirs:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    protocol.__name__,
                    f"{theirs.fileno()}",
                    f"{os.getpid()}",
                ],
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=2,  # Standard output belongs to the command's results.
                pass_fds=[theirs.fileno(), *files],
                # Ctrl-C reaches only the parent, which ends the workers. A session of their own
                # would do that too, but Linux would then schedule them without regard to nice.
                process_group=0,
            )
        self.send(task)

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # A dead worker shows when its answer is read.
            self.connection.send(message)

    def stop(self, patience: float = 0) -> int:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        self.process.kill()
        self.connection.close()
        return self.process.wait()


def _describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "its worker was killed, perhaps for lack of memory"
    if code < 0:
        return f"its worker crashed ({signal.strsignal(-code)})"
    return f"its worker exited with status {code}"
