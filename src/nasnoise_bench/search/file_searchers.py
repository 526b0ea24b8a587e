"""A searcher from a user's file, which runs in worker processes of its own.

The file is never loaded in the calling process. So two files can each import their own
`settings.py`, and what a file prints, or the directory that it changes to, harms no output.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from nasnoise_bench.errors import InputError
from nasnoise_bench.search.options import Options
from nasnoise_bench.search.searcher import Searcher
from nasnoise_bench.search.searchers import Algorithm, Progress, find_searcher
from nasnoise_bench.search.specs import parse_searcher
from nasnoise_bench.search.user_functions import load_searcher, locate_function

Job = Callable[[Searcher, Progress], Any]  # A job is pickled, and gets the loaded searcher.

# Numerical libraries get one thread however many workers there are, since threads change sums.
_THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
# Without a fixed hash seed, a searcher that iterates over a set of strings would not repeat.
_DEFAULT_ENVIRONMENT = dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONHASHSEED": "0"}
_POLL_SECONDS = 0.1

_reports: Any = None  # In a worker, this is the queue for its progress.


@dataclass(frozen=True)
class FileSearcher(Searcher):
    """Stands for the function `name` of `file`. Its options are checked when a worker loads it."""

    file: Path = field(kw_only=True)
    pool: "_Pool | None" = None

    def with_options(self, options: Options | None) -> Self:
        if not isinstance(options, Mapping):
            return super().with_options(options)
        return replace(self, options={**self.options, **options})

    def run_jobs(self, jobs: Sequence[Job], advance: Callable[[int], None]) -> list[Any]:
        """Call this within `started`. `advance` gets the trainings done since its last call."""
        assert self.pool
        try:
            return self.pool.run(replace(self, pool=None), jobs, advance)
        except BrokenExecutor:
            raise InputError(
                f"A process that ran {self.name} of {self.file} crashed, or was killed for lack of "
                "memory. Mend the searcher, or give fewer --workers."
            ) from None


def find_unloaded(algorithm: Algorithm) -> Searcher:
    """As `find_searcher`, but a user's file is left for its workers to load."""
    spec = parse_searcher(algorithm) if isinstance(algorithm, str) else None
    if spec is None or ".py" not in spec.algorithm or spec.setup is not None:
        return find_searcher(algorithm)
    file, name = locate_function(spec.algorithm)
    return FileSearcher(
        name,
        _only_in_workers,
        single_trainings=True,
        reads_budget=True,
        built_in=False,
        repeatable=False,
        options=spec.options,
        file=file,
    )


@contextmanager
def started(searcher: Searcher, workers: int) -> Iterator[Searcher]:
    """The workers of a file's searcher start with its first job, and stay until the block ends."""
    if not isinstance(searcher, FileSearcher) or searcher.pool:
        yield searcher
        return
    pool = _Pool(searcher.file.parent, workers)
    try:
        yield replace(searcher, pool=pool)
    except BaseException:
        pool.executor.shutdown(kill_workers=True)
        raise
    pool.executor.shutdown()


def check_loads(searcher: Searcher) -> None:
    """Refuse a broken file or wrong options before any long work begins."""
    with started(searcher, 1) as running:
        if isinstance(running, FileSearcher):
            running.run_jobs([lambda *_: None], lambda _: None)


class _Pool:
    """Worker processes from loky, which works on Windows and never reruns the caller's script."""

    def __init__(self, folder: Path, workers: int) -> None:
        from joblib.externals import loky

        self._workers, self._reports = workers, loky.backend.get_context().SimpleQueue()
        self.executor = loky.ProcessPoolExecutor(
            workers,
            initializer=_prepare_worker,
            initargs=(_import_path(folder), self._reports, os.getpid()),
            env={name: os.environ.get(name, own) for name, own in _DEFAULT_ENVIRONMENT.items()},
        )

    def run(
        self, searcher: FileSearcher, jobs: Sequence[Job], advance: Callable[[int], None]
    ) -> list[Any]:
        futures, waiting = list[Future](), set[Future]()
        while waiting or len(futures) < len(jobs):
            # loky fails to kill its workers cleanly while it holds a job that it has not passed on.
            for job in jobs[len(futures) :][: self._workers + 1 - len(waiting)]:
                futures.append(future := self.executor.submit(_do, searcher, job))
                waiting.add(future)
                while not (future.running() or future.done()):
                    time.sleep(0.001)
            ended, waiting = wait(waiting, _POLL_SECONDS, FIRST_COMPLETED)
            for future in sorted(ended, key=futures.index):
                future.result()
            while not self._reports.empty():
                advance(self._reports.get())
        return [future.result() for future in futures]


def _import_path(folder: Path) -> list[str]:
    """A worker's `sys.path`: installed packages, then the file's folder, then the caller's."""
    script = getattr(sys.modules["__main__"], "__file__", "")
    callers = {Path.cwd().resolve(), Path(script).resolve().parent if script else None}
    last = [entry for entry in sys.path if Path(entry).resolve() in callers]
    ordered = [*(entry for entry in sys.path if entry not in last), str(folder), *last]
    return [str(Path(entry).absolute()) for entry in ordered]


def _prepare_worker(import_path: list[str], reports: Any, parent: int) -> None:
    global _reports
    _reports, sys.path[:] = reports, import_path
    # Cached bytecode would hide an edit that keeps a module's size within the same second.
    sys.dont_write_bytecode = True
    os.dup2(2, 1)  # Standard output belongs to the command's results.
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, lambda *_: None)  # After Ctrl-C, the parent ends its workers.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """End this worker when its parent dies. loky's workers would otherwise wait for ever."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _do(searcher: FileSearcher, job: Job) -> Any:
    reported = 0

    def progress(done: int, total: int) -> None:
        nonlocal reported
        _reports.put(done - reported)
        reported = done

    loaded = _load_once(f"{searcher.file}:{searcher.name}")
    return job(loaded.with_options(searcher.options), progress)


_load_once = cache(load_searcher)


def _only_in_workers(*_: object, **__: object) -> None:
    raise TypeError("A searcher from a file runs through `run_jobs`.")
