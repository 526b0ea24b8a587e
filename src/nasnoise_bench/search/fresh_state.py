"""Keeps one run of a user's searcher from depending on the runs before it."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nasnoise_bench.errors import warn
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.search.earlier_scores import EarlierScores
from nasnoise_bench.search.file_state import Reset
from nasnoise_bench.search.searcher import SearchFunction

_TELLING_START = 5  # Random searches hardly ever share so many first configurations by chance.


class SeedCheck:
    """Warns once if a searcher's first two seeds start alike, since its runs are then copies."""

    def __init__(self, name: str) -> None:
        self._name, self._starts = name, dict[int, list[str]]()

    def after_run(self, evaluator: Evaluator, seed: int) -> None:
        if len(self._starts) == 2 or seed in self._starts:
            return
        start = list(dict.fromkeys(evaluator.trajectory.archs))[:_TELLING_START]
        if len(start) == _TELLING_START and start in self._starts.values():
            warn(
                f"{self._name} began with the same {_TELLING_START} configurations under two "
                "seeds. If it should be random, make its generator from its argument `seed`."
            )
        self._starts[seed] = start


class FreshRuns:
    """Calls a user's function once for each run. `reset` puts its file back as it was."""

    def __init__(self, function: SearchFunction, name: str, reset: Reset | None) -> None:
        self._function, self._reset = function, reset
        self._seeds, self._earlier_scores = SeedCheck(name), EarlierScores(function)

    def __call__(self, evaluator: Evaluator, seed: int, /, **options: Any) -> object:
        if self._reset:
            self._reset()
        # A user's own objective may draw noise from the global generators, which a seed would fix.
        if ledger_of(evaluator).landscape.name is None:
            return self._function(evaluator, seed, **options)
        try:
            with _global_seed(seed):
                return self._earlier_scores.run_without(evaluator, seed, **options)
        finally:
            self._seeds.after_run(evaluator, seed)


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """Seeds `random` and `np.random`, and then gives the caller its own states back."""
    plain, of_numpy = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(plain)
        np.random.set_state(of_numpy)
