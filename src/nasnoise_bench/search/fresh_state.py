"""Keeps one run of a user's searcher from depending on the runs before it."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search.searcher import SearchFunction

Reset = Callable[[], None]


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
    plain, of_numpy = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        return function(evaluator, seed, **options)
    finally:
        random.setstate(plain)
        np.random.set_state(of_numpy)


def resetter(names: dict[str, Any]) -> Reset:
    """A function that undoes what runs added to a file's dictionaries, lists and sets.

    A memo of scores there would give a later run free trainings, also of its hidden replicates.
    Loading the file again is no remedy: each run would repeat the draws of a global generator.
    """
    values = [value for name, value in names.items() if not name.startswith("__")]
    for function in [value for value in values if getattr(value, "__globals__", None) is names]:
        values += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    kept = [(value, value.copy()) for value in values if isinstance(value, dict | list | set)]

    def reset() -> None:
        for container, content in kept:
            if len(container) != len(content):
                container.clear()
                (container.extend if isinstance(container, list) else container.update)(content)

    return reset
