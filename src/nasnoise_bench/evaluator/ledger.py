"""A run from the inside: its log and budget in C++, and what runs a searcher on them.

A searcher's function gets only the `Evaluator`, which shows no hidden replicate.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from nasnoise_bench import _search
from nasnoise_bench._search import BudgetSpent
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator.landscape import Filled, Landscape
from nasnoise_bench.replicates import RESHUFFLED

Poll = Callable[[], None]  # reports progress, and may stop the run by raising

MOST_REPEATS = 10_000
REPEATS_PER_EVALUATION = 10  # on top, since a searcher may look at all that it has seen
# A check of `done` or a recommendation counts as this share of a repeat, since a search that goes
# by a proxy makes many of them between two trainings.
FREE_CALL_WEIGHT = 0.01
_POLL_SECONDS = 0.1


class Ledger:
    """`native` is used under `lock`. `watches` holds one while a searcher's function runs."""

    def __init__(self, landscape: Landscape, budget: int) -> None:
        self.landscape, self.budget = landscape, budget
        self.lock = threading.RLock()
        self.watches: list[Watch] = []
        self.stalled = self.has_recommended = False
        fill_in = (
            partial(_unlocked, self.lock, landscape) if landscape.trains else landscape.fill_in
        )
        pricing = _search.Pricing(
            landscape.common_checkpoints.epochs or (1,), landscape.setup == RESHUFFLED
        )
        chain, size = [*landscape.chain, _search.PythonOracle(fill_in)], len(landscape.replicates)
        self.native = _search.Evaluator(
            landscape.space, chain, size, budget, landscape.minimize, pricing, landscape.early_score
        )
        if budget < landscape.evaluation_cost:
            self.native.allow_single_trainings()

    def check_evaluation_fits(self) -> None:
        landscape = self.landscape
        if self.budget < landscape.evaluation_cost:
            raise InputError(
                f"A budget of {self.budget} pays for nothing: one {landscape.setup} evaluation "
                f"takes {landscape.evaluation_cost} trainings. Give at least that."
            )

    def run_compiled(
        self, name: str, generator: _search.Generator, poll: Poll, /, **options: float
    ) -> None:
        """Run the searcher of that name in cpp/search/searchers.cpp to its end."""
        try:
            with self.lock:
                _search.search(name, self.native, generator, poll, **options)
        except _search.SpaceTooLarge as error:
            raise InputError(
                f"The space is too large for {name}: {error}. Use random, ls or tpe."
            ) from None

    @contextmanager
    def watching(self, poll: Poll) -> Iterator[None]:
        """Around a searcher's function, which ends when it runs out of budget or of ideas."""
        self.watches.append(watch := Watch(poll))
        try:
            with suppress(BudgetSpent, Unstoppable):
                yield
        finally:
            self.watches.remove(watch)
        self.native.check_exhausted()
        self.stalled = watch.stalled and self.native.can_pay and not self.native.exhausted


def _unlocked(lock: threading.RLock, landscape: Landscape, key: str, places: list[int]) -> Filled:
    """Other threads may use the evaluator while a network trains."""
    lock.release()
    try:
        return landscape.fill_in(key, places)
    finally:
        lock.acquire()


class Unstoppable(BaseException):
    """Passes the `except Exception` of a function that ignores BudgetSpent."""


class Watch:
    """Reports a function's progress, and ends it once it only repeats itself."""

    def __init__(self, poll: Poll) -> None:
        self.poll, self.stalled = poll, False
        self._repeats, self._allowed, self._next_poll = 0.0, MOST_REPEATS, 0.0
        self._process = os.getpid()

    def paid(self) -> None:
        self._repeats = 0
        self._allowed += REPEATS_PER_EVALUATION
        if (now := time.monotonic()) >= self._next_poll:
            self._next_poll = now + _POLL_SECONDS
            self.poll()

    def idle(self, weight: float = FREE_CALL_WEIGHT) -> None:
        self._repeats += weight
        # `done` turns true one request before `ask` raises, so that the function can still return.
        self.stalled = self.stalled or self._repeats + 1 > self._allowed
        if self._repeats > 2 * self._allowed:
            raise Unstoppable

    def ask(self) -> None:
        """A request counts as a repeat until it is paid for."""
        if os.getpid() != self._process:
            raise InputError(
                "Another process has only a copy of the evaluator, so its trainings would not be "
                "paid for. Call the evaluator in the searcher's own process, or in its threads."
            )
        self._repeats += 1
        if self._repeats > self._allowed:
            self.idle(0)
            raise BudgetSpent("The searcher only repeats itself, so its run is over.")
