"""Puts a user's file back as it was when it had loaded.

A memo of scores anywhere in it would give a later run free trainings. Global numbers and random
generators keep their state, since every run would otherwise make the same draws.
"""

import importlib
import inspect
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np

Reset = Callable[[], None]

_CONTAINERS = dict, defaultdict, OrderedDict, Counter, list, deque, set
_FLAGS = bool, NoneType  # A flag may say whether a container was filled, so both are reset.


class FileState:
    """The state of a file, and of the modules beside it that it imports."""

    def __init__(self, module: ModuleType, loaded_before: Collection[str]) -> None:
        self._folder = Path(module.__file__ or "").parent
        self._known = {*loaded_before, module.__name__}
        self._own = [module, *self._new_helpers()]
        self._resets = _resets(self._own)

    def reset(self) -> None:
        for reset in self._resets:
            reset()
        # A run has imported these and may have filled them, so only loading shows how they start.
        if late := self._new_helpers():
            self._own += map(importlib.reload, late)
            self._resets = _resets(self._own)

    def _new_helpers(self) -> list[ModuleType]:
        # A module is listed once it has loaded, so it comes after those that it imports.
        new = [name for name in list(sys.modules) if name not in self._known]
        self._known.update(new)
        return [sys.modules[name] for name in new if self._is_beside(name)]

    def _is_beside(self, name: str) -> bool:
        """A virtual environment in the file's folder does not count."""
        file = Path(_attributes(sys.modules[name]).get("__file__") or "")
        place = self._folder.joinpath(*name.split("."))
        return file in (place.with_suffix(".py"), place / "__init__.py")


def _resets(modules: list[ModuleType]) -> list[Reset]:
    names = {module.__name__ for module in modules}
    others = (module for name, module in list(sys.modules.items()) if name not in names)
    seen = {id(value) for module in others for value in _attributes(module).values()}
    resets, waiting = list[Reset](), list[Any](modules)
    while waiting:
        if id(value := waiting.pop()) not in seen:
            seen.add(id(value))
            waiting += _parts(value, names)
            resets += _resets_of(value, names)
    return resets


def _parts(value: Any, own: set[str]) -> Iterator[Any]:
    """What a value holds. Objects of other libraries are not looked into."""
    if inspect.isfunction(value):
        yield from (value.__defaults__, value.__kwdefaults__, vars(value))
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # The cell is empty.
                yield cell.cell_contents
    elif inspect.ismethod(value):
        yield from (value.__self__, value.__func__)
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif _is_namespace(value, own):
        yield from _plain_attributes(value).values()
    elif type(value) in (*_CONTAINERS, tuple):
        yield from value.values() if isinstance(value, dict) else value
    elif type(value).__module__ in own or isinstance(value, SimpleNamespace):
        yield from (_attributes(value), type(value))


def _resets_of(value: Any, own: set[str]) -> Iterator[Reset]:
    if type(value) in _CONTAINERS:
        yield partial(_refill, value, value.copy())
    elif type(value) is np.ndarray and value.flags.writeable:
        yield partial(np.copyto, value, value.copy())
    elif hasattr(type(value), "cache_clear"):
        yield value.cache_clear
    elif _is_namespace(value, own):
        for name, bound in _plain_attributes(value).items():
            if type(bound) in _FLAGS + _CONTAINERS:
                yield partial(setattr, value, name, bound)


def _is_namespace(value: Any, own: set[str]) -> bool:
    if inspect.ismodule(value):
        return value.__name__ in own
    return inspect.isclass(value) and value.__module__ in own


def _attributes(value: Any) -> Any:
    return getattr(value, "__dict__", {})


def _plain_attributes(namespace: Any) -> dict[str, Any]:
    """Without Python's own, such as `__builtins__` and an enumeration's `_member_map_`."""
    return {
        name: value
        for name, value in vars(namespace).items()
        if not (name.startswith("_") and name.endswith("_"))
    }


def _refill(container: Any, content: Any) -> None:
    container.clear()
    (container.extend if isinstance(container, list | deque) else container.update)(content)
