"""Keeps one run of a user's searcher from depending on the runs before it."""

import random
from typing import Any

import numpy as np

from nasnoise_bench.errors import warn
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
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


def run_afresh(
    function: SearchFunction,
    reset: Reset | None,
    check: SeedCheck,
    evaluator: Evaluator,
    seed: int,
    /,
    **options: Any,
) -> object:
    """Seeds `random` and `np.random` for the run, and then gives the caller its own states back."""
    if reset:
        reset()
    # A user's own objective may draw noise from these generators, and a seed would freeze it.
    if ledger_of(evaluator).landscape.name is None:
        return function(evaluator, seed, **options)
    plain, of_numpy = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        return function(evaluator, seed, **options)
    finally:
        random.setstate(plain)
        np.random.set_state(of_numpy)
        check.after_run(evaluator, seed)
