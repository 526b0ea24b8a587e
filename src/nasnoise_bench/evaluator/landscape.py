"""What an evaluator and a query run on: the scores of a space under one setup and replicate."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench import _search
from nasnoise_bench.evaluator.answers import SOURCES, Answer, Curve, Description, answer_of
from nasnoise_bench.evaluator.checkpoints import Checkpoints
from nasnoise_bench.replicates import RESHUFFLED
from nasnoise_bench.space.spaces import Point
from nasnoise_bench.space.variables import Domain

# The independent and the test score on each hidden partition.
HeldOutParts = tuple[tuple[float, ...], tuple[float, ...]]
Filled = Sequence[tuple[float, float, int]]  # each training's score, seconds and source


class Landscape(ABC):
    """For each training the oracles of `chain` are asked in turn, and last `fill_in`.

    A key is the name under which the C++ side knows a configuration, and a place is a position in
    `replicates`. `domain` and `space` are the same variables, in Python and in C++.
    """

    domain: Domain
    space: _search.Space
    chain: Sequence[_search.Oracle] = ()
    replicates: tuple[int, ...]
    checkpoints: Checkpoints
    minimize = False
    penalty = np.nan
    trains = False  # whether `fill_in` trains networks, which takes long
    name: str | None = None
    setup: str | None = None
    replicate: int | None = None
    surrogate_hash: str | None = None

    @cached_property
    def evaluation_cost(self) -> int:
        return 1 if self.setup == RESHUFFLED else len(self.replicates)

    @property
    def common_checkpoints(self) -> Checkpoints:
        """Those that every training has, wherever it comes from."""
        return self.checkpoints

    def key(self, point: Point) -> str:
        indices = point.tolist() if isinstance(point, np.ndarray) else point
        is_plain = type(indices) in (list, tuple)  # A named tuple may hold values, not indices.
        return (is_plain and self.space.name(indices)) or self._key(point)

    @abstractmethod
    def _key(self, point: Point) -> str:
        """For any form of a configuration, with a message if it is none."""

    def member(self, point: Point) -> str:
        """The key of a configuration that a search may train or recommend."""
        return self.key(point)

    def label(self, key: str) -> str:
        """The name under which users know it."""
        return key

    def genotype(self, key: str) -> tuple[int, ...]:
        return tuple(map(int, key.split(",")))

    def describe(self, key: str) -> Description:
        return Description(self.label(key), self.domain.config_at(self.genotype(key)))

    def lacks(self, key: str) -> bool:
        """Whether a search must skip it, since nothing can answer for it."""
        return not self.space.contains(key)

    def fill_in(self, key: str, places: list[int]) -> Filled:
        """The trainings that the chain lacks. It raises if nothing can give them."""
        raise NotImplementedError

    def held_out(self, arch: str) -> tuple[float | None, float | None]:
        """The independent and the test score, without any training. Searchers never call it."""
        return None, None

    def independent_source(self, arch: str) -> str:
        """Where the independent score comes from, if there is one."""
        return "table"

    def held_out_parts(self, arch: str) -> HeldOutParts | None:
        return None

    def content_hash(self) -> str | None:
        return None

    def curve(self, key: str, place: int, source: int) -> Curve:
        return ()

    def early_score(self, key: str, epochs: int, place: int, final: float, source: int) -> float:
        """The score at a checkpoint before the last, of a training that ends with `final`."""
        if not (curve := self.curve(key, place, source)):
            raise self.common_checkpoints.refusal(epochs)
        score = curve[self.checkpoints.reached[epochs] - 1]
        # A training that has diverged by then would end with that score wherever it stopped.
        return final if score is None else score

    def answer(self, point: Point) -> Answer:
        key, chain = self.key(point), [*self.chain, _search.PythonOracle(self.fill_in)]
        score, values, sources = _search.ask(chain, key, len(self.replicates))
        named = tuple(SOURCES[source] for source in sources)
        return answer_of(self.label(key), score, values, named, lambda _: self.describe(key))

    def answer_after(self, point: Point, epochs: float) -> Answer:
        epochs, answer = self.checkpoints.last_by(epochs), self.answer(point)
        if epochs == (whole := self.checkpoints.epochs[-1]):
            return answer
        key = self.key(point)
        values = tuple(
            self.early_score(key, epochs, place, final, SOURCES.index(source))
            for place, (final, source) in enumerate(zip(answer.values, answer.sources, strict=True))
        )
        cost = answer.cost and answer.cost * epochs / whole
        return replace(answer, score=sum(values) / len(values), values=values, cost=cost)

    def scores(self, points: Sequence[Point] | NDArray) -> NDArray[np.float64]:
        keys, count = map(self.key, points), len(self.replicates)
        return np.array(
            [np.nan if self.lacks(k) else _search.ask(self.chain, k, count)[0] for k in keys]
        )


def plain_key(point: Sequence[int]) -> str:
    """The key in a space where no two points are the same configuration."""
    return ",".join(map(str, point))
