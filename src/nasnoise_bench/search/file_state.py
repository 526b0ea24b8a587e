"""Puts a user's file back as it was when it had loaded.

A memo of scores anywhere in it would give a later run free trainings. Other libraries' objects
keep their state, so a random generator that the file made while loading goes on drawing.
"""

import gc
import inspect
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from os.path import realpath
from pathlib import Path
from types import CellType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

Reset = Callable[[], None]

_CONTAINERS: tuple[Any, ...] = OrderedDict, dict, list, deque, set  # An OrderedDict is a dict too.
_WRAPPERS = tuple, CellType, MethodType, partial, property, staticmethod, classmethod
_PLAIN = {*_CONTAINERS, *_WRAPPERS, defaultdict, Counter, SimpleNamespace}
_UNSET = object()


class FileState:
    """The state of a file, and of the modules beside it that it imports."""

    def __init__(self, module: ModuleType, loaded_before: Collection[str]) -> None:
        self._folder = Path(module.__file__ or "").parent
        self._known = {*loaded_before, module.__name__}
        self._own = {module.__name__, *self._new_helpers()}
        self._known |= self._own
        self._resets = [reset for value in self._values() for reset in self._resets_of(value)]

    def reset(self) -> None:
        late = self._new_helpers()  # A run imported these, and the next will do so anew.
        had_classes = [_defines_classes(sys.modules.pop(name)) for name in late]
        for reset in self._resets:
            reset()
        if any(had_classes):
            gc.collect()  # Until then, `__subclasses__` would list the old classes too.

    def _new_helpers(self) -> set[str]:
        new = set(sys.modules) - self._known
        helpers = set(filter(self._is_beside, new))
        self._known |= new - helpers
        return helpers

    def _is_beside(self, name: str) -> bool:
        """A virtual environment in the file's folder does not count."""
        place, names = self._folder.joinpath(*name.split(".")), _attributes(sys.modules[name])
        found = filter(None, [names.get("__file__"), *(names.get("__path__") or ())])
        return not {realpath(place), realpath(f"{place}.py")}.isdisjoint(map(realpath, found))

    def _values(self) -> Iterable[Any]:
        """All that the modules hold, except what they import from libraries."""
        others = (module for name, module in list(sys.modules.items()) if name not in self._own)
        imported = {id(value) for module in others for value in _attributes(module).values()}
        found, waiting = {}, [sys.modules[name] for name in self._own]
        while waiting:
            if id(value := waiting.pop()) not in imported and id(value) not in found:
                found[id(value)] = value
                waiting += self._parts(value)
        return found.values()

    def _parts(self, value: Any) -> Iterable[Any]:
        if inspect.isfunction(value):
            return value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value)
        if self._is_namespace(value):
            return (v for k, v in vars(value).items() if inspect.isfunction(v) or _is_plain(k))
        if self._is_open(value):
            # `__dict__` may exist only once it has been asked for.
            return getattr(value, "__dict__", None), *gc.get_referents(value)
        return ()

    def _resets_of(self, value: Any) -> Iterator[Reset]:
        if self._is_namespace(value):
            yield partial(_rebind, value, dict(vars(value)))
        elif type(value) is np.ndarray and value.flags.writeable:
            yield partial(_refill_array, value, value.copy())
        elif hasattr(type(value), "cache_clear"):
            yield value.cache_clear
        elif type(value) is CellType:
            with suppress(ValueError):  # The cell is empty.
                yield partial(setattr, value, "cell_contents", value.cell_contents)
        elif self._is_open(value):
            if kind := next((kind for kind in _CONTAINERS if isinstance(value, kind)), None):
                yield partial(_refill, kind, value, kind(value))
            for name in self._slots(type(value)):
                with suppress(AttributeError):  # The slot is empty.
                    yield partial(object.__setattr__, value, name, getattr(value, name))

    def _slots(self, kind: type) -> Iterator[str]:
        for base in filter(self._is_namespace, kind.__mro__):
            yield from (k for k, v in vars(base).items() if isinstance(v, MemberDescriptorType))

    def _is_namespace(self, value: Any) -> bool:
        if inspect.ismodule(value):
            return value.__name__ in self._own
        return inspect.isclass(value) and value.__module__ in self._own

    def _is_open(self, value: Any) -> bool:
        return type(value) in _PLAIN or self._is_namespace(type(value))


def _attributes(module: Any) -> Any:
    return getattr(module, "__dict__", {})


def _defines_classes(module: ModuleType) -> bool:
    classes = filter(inspect.isclass, vars(module).values())
    return any(kind.__module__ == module.__name__ for kind in classes)


def _is_plain(name: str) -> bool:
    """Not one of Python's own, such as `__builtins__` or an enumeration's `_member_map_`."""
    return not (name.startswith("_") and name.endswith("_"))


def _rebind(namespace: Any, bound: dict[str, Any]) -> None:
    now = vars(namespace)
    for name in filter(_is_plain, now.keys() - bound.keys()):
        delattr(namespace, name)
    for name, value in bound.items():
        if now.get(name, _UNSET) is not value and _is_plain(name):
            setattr(namespace, name, value)


def _refill(kind: Any, container: Any, content: Any) -> None:
    """Uses the methods of `kind`, since a subclass may have changed them."""
    kind.clear(container)
    (kind.extend if kind in (list, deque) else kind.update)(container, content)


def _refill_array(array: np.ndarray, content: np.ndarray) -> None:
    array.setflags(write=True)
    np.copyto(array, content)
