"""The size and the training time of any configuration of a table, counted from its layers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

from nasnoise_bench.space import Block, Cell, Graph, Move, build_graph, cells_of
from nasnoise_bench.space.configurations import Configuration
from nasnoise_bench.space.genotype import name_of
from nasnoise_bench.store.info import TableInfo

# Seconds on the reference core. They are a least-squares fit of the relative error to the seconds
# of the first 4,853 rows of prostate-full, and stay fixed so that costs compare across versions.
_SECONDS_PER_FLOP = 8.8e-12  # for each slice of each batch
_SECONDS_PER_NORMALISED_VALUE = 1.36e-9  # for each slice of each batch
_SECONDS_PER_WEIGHT = 5.4e-10  # for each step


class Size(NamedTuple):
    parameters: int
    flops: int
    normalised: int  # the values of one slice that go through batch normalisation

    @classmethod
    def of(cls, graph: Graph) -> Self:
        norms = (layer for layer in graph.layers if layer.op == "norm")
        return cls(
            graph.parameters, graph.flops, sum(n.channels * math.prod(n.size) for n in norms)
        )


@dataclass(frozen=True)
class NetworkShape:
    """What a network's layers depend on, besides its cells."""

    width: int
    modalities: int
    classes: int
    size: tuple[int, int]

    @classmethod
    def of(cls, info: TableInfo, modalities: int) -> Self:
        rows, columns = info.profile["preprocessing"]["default"]["window"]
        classes = len(info.dataset.classes) + 1
        return cls(info.profile["schedule"]["width"], modalities, classes, (rows, columns))

    @classmethod
    def of_table(cls, info: TableInfo, stored: Iterable[tuple[str, int, int]]) -> Self | None:
        """`stored` lists networks with their parameters and flops. If the table does not state
        its modalities, they are worked out from the size of the first network."""
        if "preprocessing" not in info.profile:
            return None
        if info.dataset.modalities:
            return cls.of(info, info.dataset.modalities)
        first = next(iter(stored), None)
        return cls._matching(info, *first) if first else None

    @classmethod
    def _matching(cls, info: TableInfo, network: str, parameters: int, flops: int) -> Self | None:
        shape = cls.of(info, 1)
        one, two = (replace(shape, modalities=n).graph(network).parameters for n in (1, 2))
        shape = replace(shape, modalities=1 + (parameters - one) // (two - one))
        return shape if shape.size_of(network)[:2] == (parameters, flops) else None

    def for_configuration(self, configuration: Configuration) -> Self:
        width = configuration.values.get("width")
        return self if width is None else replace(self, width=int(width))

    def graph(self, network: str) -> Graph:
        return build_graph(
            network,
            width=self.width,
            modalities=self.modalities,
            classes=self.classes,
            size=self.size,
        )

    def size_and_cost(self, configuration: Configuration, info: TableInfo) -> tuple[Size, float]:
        size = self.for_configuration(configuration).size_of(configuration.network)
        return size, reference_seconds(size, info, configuration)

    def size_of(self, network: str) -> Size:
        """Sizes add up by cell, which is far quicker than building the whole graph."""
        stem, added = _parts(self)
        return Size(*map(sum, zip(stem, *map(added.__getitem__, cells_of(network)), strict=True)))


def reference_seconds(size: Size, info: TableInfo, configuration: Configuration) -> float:
    """The time of one whole training on the reference core."""
    schedule = info.profile["schedule"] | configuration.values
    per_slice = _SECONDS_PER_FLOP * size.flops + _SECONDS_PER_NORMALISED_VALUE * size.normalised
    per_step = schedule["batch"] * per_slice + _SECONDS_PER_WEIGHT * size.parameters
    return schedule["epochs"] * schedule["steps_per_epoch"] * per_step


@lru_cache(maxsize=1024)
def _parts(shape: NetworkShape) -> tuple[Size, "_AddedSizes"]:
    return Size.of(shape.graph(name_of(()))), _AddedSizes(shape)


class _AddedSizes(dict[Cell, Size]):
    """What one more cell adds to a network, with its change to the head."""

    def __init__(self, shape: NetworkShape) -> None:
        self._shape = shape

    def __missing__(self, cell: Cell) -> Size:
        level = cell.level - (cell.move == Move.DOWN) + (cell.move == Move.UP)
        descent = [Cell(Move.DOWN, Block.IDENTITY, below + 1) for below in range(level)]
        before, after = (
            Size.of(self._shape.graph(name_of(c))) for c in (descent, [*descent, cell])
        )
        return self.setdefault(cell, Size(*(a - b for a, b in zip(after, before, strict=True))))
