"""Keeps one run of a user's searcher from depending on the runs before it."""

import inspect
import random
import sys
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import ModuleType, NoneType
from typing import Any

import numpy as np

from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.search.searcher import SearchFunction

Reset = Callable[[], None]

_CONTAINERS = dict, defaultdict, OrderedDict, Counter, list, set
_FLAGS = bool, NoneType  # A flag may say whether a container was filled, so both are reset.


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


def resetter(module: ModuleType) -> Reset:
    """A function that puts a file's dictionaries, lists, sets and flags back as they are now.

    A memo of scores there would give a later run free trainings. Numbers and random generators
    keep their state, since every run would otherwise make the same draws.
    """
    names = vars(module)
    own = {name: value for name, value in names.items() if not name.startswith("__")}
    bound = {name: value for name, value in own.items() if type(value) in _FLAGS + _CONTAINERS}
    kept = [(container, container.copy()) for container in _containers(own.values(), module)]

    def reset() -> None:
        names.update(bound)
        for container, content in kept:
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(content)

    return reset


def _containers(values: Iterable[Any], module: ModuleType) -> Iterator[Any]:
    """The containers in these values and in their default arguments, except imported ones."""
    others = (other for other in list(sys.modules.values()) if other is not module)
    seen = {id(value) for other in others for value in getattr(other, "__dict__", {}).values()}
    waiting = list(values)
    while waiting:
        if id(value := waiting.pop()) in seen:
            continue
        seen.add(id(value))
        if inspect.isfunction(value):
            waiting += [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        elif isinstance(value, partial):
            waiting += [value.func, *value.args, *value.keywords.values()]
        elif type(value) in _CONTAINERS:
            waiting += value.values() if isinstance(value, dict) else value
            yield value
