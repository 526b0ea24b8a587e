"""Running searchers: one on an evaluator, or many over the cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace

from nasnoise_bench import _search
from nasnoise_bench.arguments import check_seed
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.evaluator.ledger import Poll
from nasnoise_bench.search.registry import BUILT_IN
from nasnoise_bench.search.run import Run
from nasnoise_bench.search.searcher import Options, Searcher, SearchFunction
from nasnoise_bench.search.specs import parse_searcher
from nasnoise_bench.search.user_functions import describe, load_searcher, user_searcher

ALGORITHMS = tuple(searcher.name for searcher in BUILT_IN)
"""The names of the built-in searchers."""

Algorithm = str | SearchFunction | Searcher
Progress = Callable[[int, int], None]


def optimize(
    evaluator: Evaluator,
    algorithm: Algorithm = "sagomea",
    *,
    seed: int = 0,
    options: Options | None = None,
) -> Run:
    """Search until the evaluator's budget is spent or its space exhausted.

    Args:
        evaluator: From `Benchmark.evaluator` or `Evaluator.of_function`.
        algorithm: One of `ALGORITHMS`, a `function(evaluator, seed)`, or "FILE.py:FUNCTION".
            Text may end in options, as "evolution:population=50" does.
        seed: Fixes the search's path.
        options: The searcher's options. A function gets them as keyword arguments.

    Examples:
        >>> from nasnoise_bench.evaluator import Evaluator
        >>> from nasnoise_bench.search import optimize
        >>> evaluator = Evaluator.of_function(sum, [3, 3, 3, 3], budget=20)
        >>> optimize(evaluator, "ls").genotype
        (2, 2, 2, 2)
    """
    searcher = find_searcher(algorithm).with_options(options)
    search = Search(evaluator, searcher, check_seed(seed))
    search.run(lambda: None)
    return search.result()


def find_searcher(algorithm: Algorithm) -> Searcher:
    if isinstance(algorithm, Searcher):
        return algorithm
    if callable(algorithm):
        return user_searcher(algorithm)
    spec = parse_searcher(str(algorithm))
    if spec.algorithm in ALGORITHMS:
        searcher = BUILT_IN[ALGORITHMS.index(spec.algorithm)]
    elif ".py" in spec.algorithm:
        searcher = load_searcher(spec.algorithm)
    else:
        raise InputError(
            f"There is no algorithm {algorithm!r}. Choose one of: {', '.join(ALGORITHMS)}; or give "
            "your own as FILE.py:FUNCTION."
        )
    if spec.setup is not None:
        raise InputError(
            f"{spec.setup!r} in {algorithm!r} is not an option. Give options as KEY=VALUE, and a "
            "setup with --setup or setup=."
        )
    return searcher.with_options(spec.options)


@dataclass(frozen=True)
class Search:
    """One run to make. It draws from stream `number` of the seed, whatever runs beside it."""

    evaluator: Evaluator
    searcher: Searcher
    seed: int = 0
    number: int = 0

    def run(self, poll: Poll) -> None:
        evaluator, searcher, ledger = self.evaluator, self.searcher, ledger_of(self.evaluator)
        if not searcher.single_trainings:
            ledger.check_evaluation_fits()
        generator = _search.Generator(self.seed, self.number)
        if searcher.built_in:
            return searcher.search(evaluator, generator, poll, **searcher.options)
        place = f"{ledger.landscape.name or 'a function'}, in run {self.number} of seed {self.seed}"
        try:
            searcher.search(evaluator, generator, poll, **searcher.options)
        except (Exception, SystemExit) as error:
            raise InputError(f"{searcher.name} failed on {place}: {describe(error)}.") from error
        if not ledger.native.has_answer:
            raise InputError(
                f"{searcher.name} gave no answer on {place}. It must return a configuration, or "
                "call evaluator.train, evaluator.recommend or the evaluator itself."
            )

    def result(self) -> Run:
        run = Run.of(self.evaluator, self.searcher.name, self.seed, self.number)
        return replace(run, options=self.searcher.options) if self.searcher.options else run


def run_all(
    searches: Sequence[Search],
    threads: int = 1,
    progress: Progress | None = None,
    finished: Callable[[Search], None] = lambda search: None,
    interrupt: Callable[[], None] = lambda: None,
) -> tuple[Run, ...]:
    """The searches start in order, and `finished` is called in the thread of each.

    If one fails, or after Ctrl-C, `interrupt` ends what the others are waiting for.
    """
    total = sum(search.evaluator.budget for search in searches)
    done = 0
    lock, stop = threading.Lock(), threading.Event()

    def run(search: Search) -> None:
        reported = 0

        def poll(spent: int | None = None) -> None:
            nonlocal done, reported
            if stop.is_set():
                raise _Stopped
            spent = int(search.evaluator.spent) if spent is None else spent
            with lock:
                done, reported = done + spent - reported, spent
                if progress:
                    progress(done, total)

        search.run(poll)
        finished(search)
        poll(search.evaluator.budget)

    if threads == 1:
        for search in searches:
            run(search)
    else:
        pool = ThreadPoolExecutor(threads)
        try:
            for future in as_completed([pool.submit(run, search) for search in searches]):
                future.result()
        except BaseException:
            stop.set()
            interrupt()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
    # Results are read last, so that none depends on which live search ended first.
    return tuple(search.result() for search in searches)


class _Stopped(BaseException):
    """Ends the other searches after one has failed, or after Ctrl-C."""
