"""Finds the floats that a user's function keeps from one call to the next."""

import gc
import inspect
import operator
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CellType, CodeType, MethodType, SimpleNamespace
from typing import Any

# How to store a value under a key, and the keys and values that are stored now.
Holder = tuple[Callable[[Any, Any], None] | None, Iterable[tuple[Any, Any]]]

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_SCALARS = {int, bool, str, bytes, type(None)}
_WRAPPERS = MethodType, partial, property, staticmethod, classmethod
_DEEPEST_TUPLE = 4  # A linked list of tuples would overflow the stack.


def replace_floats(function: Callable[..., object], convert: Callable[[float], float]) -> int:
    """Converts them in place: in its defaults, closure, globals, containers and own objects.

    Returns the number of values that it read.
    """
    read = 0
    found: dict[int, Any] = {}
    waiting: list[Any] = [function]

    def replaced(value: Any, depth: int = 0) -> Any:
        if isinstance(value, float):
            return convert(value)
        if isinstance(value, tuple) and depth < _DEEPEST_TUPLE:
            parts = [replaced(part, depth + 1) for part in value]
            is_same = all(map(operator.is_, parts, value))
            return value if is_same else tuple.__new__(type(value), parts)
        if type(value) not in _SCALARS and id(value) not in found:
            found[id(value)] = value
            waiting.append(value)
        return value

    while waiting:
        for store, items in _holders(waiting.pop()):
            for key, value in list(items):
                read += 1
                if (new := replaced(value)) is not value and store:
                    store(key, new)
    return read


def _holders(value: Any) -> Iterator[Holder]:
    kind: type = type(value)
    if kind is SimpleNamespace or _is_users(kind.__module__):
        yield None, enumerate([kind, getattr(value, "__dict__", None)])
        slots = [(name, getattr(value, name, None)) for name in _slots(kind)]
        yield partial(object.__setattr__, value), slots
    if isinstance(value, dict):
        yield partial(dict.__setitem__, value), dict.items(value)
    elif isinstance(value, list | deque):
        yield value.__setitem__, enumerate(value)
    elif isinstance(value, CellType):
        with suppress(ValueError):  # The cell is empty.
            yield partial(setattr, value), [("cell_contents", value.cell_contents)]
    elif isinstance(value, _WRAPPERS):
        yield None, enumerate(gc.get_referents(value))
    elif hasattr(kind, "cache_clear"):  # Its results cannot be replaced, only forgotten.
        yield (lambda *_: value.cache_clear()), enumerate(gc.get_referents(value))
    elif inspect.isfunction(value):
        yield None, enumerate([value.__defaults__, value.__kwdefaults__, value.__closure__])
        yield None, enumerate([vars(value)])
        if _is_users(value.__module__):
            names, namespace = set(_names(value.__code__)), value.__globals__
            yield namespace.__setitem__, [(n, namespace[n]) for n in names & namespace.keys()]
    elif inspect.ismodule(value) and _is_users(value.__name__):
        yield partial(setattr, value), _own_attributes(value)
    elif inspect.isclass(value) and _is_users(value.__module__):
        yield partial(setattr, value), _own_attributes(value)
        yield None, enumerate(value.__bases__)


@lru_cache
def _slots(kind: type) -> list[str]:
    members = inspect.getmembers_static(kind, inspect.ismemberdescriptor)
    return [name for name, _ in members if not name.startswith("__")]


def _names(code: CodeType) -> Iterator[str]:
    """A notebook's other variables may be large, so only those that the code names are read."""
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)


def _own_attributes(namespace: Any) -> list[tuple[str, Any]]:
    """Leaves out Python's own, such as `__builtins__`, but keeps a method such as `__call__`."""
    items = vars(namespace).items()
    return [(k, v) for k, v in items if inspect.isfunction(v) or not k.startswith("__")]


def _is_users(module: object) -> bool:
    package = str(module).partition(".")[0]
    if package == "nasnoise_bench" or package in sys.stdlib_module_names:
        return False
    files = (getattr(sys.modules.get(name), "__file__", "") for name in (package, str(module)))
    return not any(is_library_file(str(file)) for file in files)


def is_library_file(file: str) -> bool:
    return "-packages" in file or file.startswith(_STANDARD_LIBRARY)
