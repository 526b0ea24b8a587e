"""Keeps one run of a user's searcher from depending on the runs before it."""

import random
from typing import Any

import numpy as np

from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.search.file_state import Reset
from nasnoise_bench.search.searcher import SearchFunction


def run_afresh(
    function: SearchFunction,
    reset: Reset | None,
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
