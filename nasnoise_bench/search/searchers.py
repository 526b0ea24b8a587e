"""Running searchers: one on an evaluator, or many over the cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from nasnoise_bench import _search
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search.hyperopt_tpe import hyperopt_tpe
from nasnoise_bench.search.run import Run

ALGORITHMS = ("random", "ls", "gomea", "sagomea", "tpe", "hyperopt", "race")
MAX_SEED = 2**64 - 1

Progress = Callable[[int, int], None]


def optimize(evaluator: Evaluator, algorithm: str = "sagomea", *, seed: int = 0) -> Run:
    """Search until the evaluator's budget is spent or its space exhausted.

    >>> evaluator = Evaluator.of_function(sum, [3, 3, 3, 3], budget=20)
    >>> optimize(evaluator, "ls").genotype
    (2, 2, 2, 2)
    """
    return optimize_all([evaluator], algorithm, seed, workers=1)[0]


def check_searcher(algorithm: str, seed: int) -> None:
    if algorithm not in ALGORITHMS:
        raise InputError(
            f"There is no algorithm {algorithm!r}. Choose one of: {', '.join(ALGORITHMS)}."
        )
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"{seed} is not a seed. Give a whole number from 0 to 2^64 - 1.")


def optimize_all(
    evaluators: Sequence[Evaluator],
    algorithm: str,
    seed: int,
    workers: int | None = None,
    progress: Progress | None = None,
) -> tuple[Run, ...]:
    """Run i draws from stream i of the seed, so the number of workers changes nothing."""
    check_searcher(algorithm, seed)
    total = sum(evaluator.budget for evaluator in evaluators)
    done = 0
    lock, stop = threading.Lock(), threading.Event()

    def run(number: int) -> Run:
        evaluator, reported = evaluators[number], 0

        def poll(spent: int | None = None) -> None:
            nonlocal done, reported
            if stop.is_set():
                raise KeyboardInterrupt
            spent = evaluator.spent if spent is None else spent
            with lock:
                done, reported = done + spent - reported, spent
                if progress:
                    progress(done, total)

        _search_once(evaluator, algorithm, _search.Generator(seed, number), poll)
        poll(evaluator.budget)
        return Run.of(evaluator, algorithm, seed, number)

    # hyperopt holds the GIL, so threads would only slow it down.
    if workers == 1 or algorithm == "hyperopt":
        return tuple(map(run, range(len(evaluators))))
    with ThreadPoolExecutor(workers or _cores()) as pool:
        try:
            return tuple(pool.map(run, range(len(evaluators))))
        finally:
            stop.set()


def _search_once(
    evaluator: Evaluator, algorithm: str, generator: _search.Generator, poll: Callable[[], None]
) -> None:
    if algorithm == "hyperopt":
        return hyperopt_tpe(evaluator, generator, poll)
    if algorithm == "race" and evaluator.spent:
        raise InputError("A race cannot go on from other evaluations. Give it a new evaluator.")
    try:
        _search.search(algorithm, evaluator._native, generator, poll)
    except _search.SpaceTooLarge as error:
        raise InputError(
            f"The space is too large for {algorithm}: {error}. Use random, ls or tpe."
        ) from None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
