"""What an evaluator and a query run on: the scores of a space under one setup and replicate."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench import _search
from nasnoise_bench.errors import InputError

# In the order of the C++ enumeration.
SOURCES = ("table", "surrogate", "train", "function")

# A name; an index for each variable; or the value of each variable by its name.
Point = str | Sequence[int] | NDArray | Mapping[str, Any]
Variables = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Answer:
    """`score` is the mean of `values`, and `sources` says where each of them came from."""

    arch: str
    score: float
    values: tuple[float, ...]
    sources: tuple[str, ...]


class Landscape(ABC):
    """For each training the oracles of `chain` are asked in turn: a table, then its fallback."""

    space: _search.Space
    variables: Variables
    chain: list[_search.Oracle]
    cells: int
    minimize = False
    setup: str | None = None
    replicate: int | None = None
    surrogate_hash: str | None = None

    @abstractmethod
    def key(self, point: Point) -> str:
        """The name under which the C++ side knows a point."""

    def label(self, key: str) -> str:
        """The name under which users know it."""
        return key

    def genotype(self, key: str) -> tuple[int, ...]:
        return tuple(map(int, key.split(",")))

    def lacks(self, key: str) -> bool:
        """Whether the point lies outside what can be evaluated."""
        return False

    def held_out(self, arch: str) -> tuple[float | None, float | None]:
        """The independent and the test score, without any training. Searchers never call it."""
        return None, None

    def independent_source(self, arch: str) -> str:
        """Where the independent score comes from, if there is one."""
        return "table"

    def content_hash(self) -> str | None:
        return None

    def start(self, budget: int) -> _search.Evaluator:
        return _search.Evaluator(self.space, self.chain, self.cells, budget, self.minimize)

    def answer(self, point: Point) -> Answer:
        key = self.key(point)
        once = self.start(self.cells)
        score = once.score(key)
        _, _, values, _, sources, _ = once.trajectory()
        named = tuple(SOURCES[source] for source in sources[0])
        return Answer(self.label(key), score, tuple(values[0].tolist()), named)

    def scores(self, points: Sequence[Point] | NDArray) -> NDArray[np.float64]:
        keys = map(self.key, points)
        return np.array(
            [np.nan if self.lacks(k) else self.start(self.cells).score(k) for k in keys]
        )


def indices_of(point: Point, variables: Variables) -> list[int]:
    """The index of each variable's value, from such indices or from values by name."""
    if isinstance(point, Mapping):
        for name, values in variables.items():
            if name not in point or str(point[name]) not in values:
                raise InputError(f"{name} needs one of these values: {some_of(values)}.")
        return [values.index(str(point[name])) for name, values in variables.items()]
    sizes = [len(values) for values in variables.values()]
    try:
        indices = [operator.index(value) for value in point]  # type: ignore[arg-type]
    except TypeError:
        indices = []
    if len(indices) != len(sizes) or not all(
        0 <= index < size for index, size in zip(indices, sizes, strict=True)
    ):
        raise InputError(
            f"{str(point)[:120]} is not a point of the space. Give {len(sizes)} whole numbers from "
            f"0 up and below {sizes}."
        )
    return indices


def plain_key(indices: Sequence[int]) -> str:
    """The key in a space without equivalent genotypes."""
    return ",".join(map(str, indices))


def some_of(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(map(repr, names[:most])) + (", ..." if len(names) > most else "")
