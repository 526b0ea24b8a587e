"""A network's state after an epoch: flat for the engines, and by name for files and PyTorch."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.space import Graph

Shapes = dict[str, tuple[int, ...]]
Tensors = dict[str, NDArray[np.float32]]

_EXCITE_NAMES = ("0.weight", "0.bias", "2.weight", "2.bias")


class Snapshot(NamedTuple):
    """A network's state, as `Network.weights` and `Network.statistics` give it."""

    weights: NDArray[np.float32]
    statistics: NDArray[np.float32]


def tensor_shapes(graph: Graph, snapshots: int) -> Shapes:
    return {
        name: shape
        for number in range(snapshots)
        for shapes in _shapes(graph, number)
        for name, shape in shapes.items()
    }


def named(graph: Graph, snapshots: Sequence[Snapshot]) -> Tensors:
    """Views of the snapshots, under the keys of the PyTorch module's `state_dict`."""

    def split(flat: NDArray, shapes: Shapes) -> Iterator[tuple[str, NDArray]]:
        parts = np.split(flat, np.cumsum([math.prod(shape) for shape in shapes.values()])[:-1])
        return zip(shapes, map(np.reshape, parts, shapes.values()), strict=True)

    return {
        name: tensor
        for number, snapshot in enumerate(snapshots)
        for flat, shapes in zip(snapshot, _shapes(graph, number), strict=True)
        for name, tensor in split(flat, shapes)
    }


def flattened(graph: Graph, tensors: Mapping[str, NDArray], number: int) -> Snapshot:
    parts = ([tensors[name] for name in shapes] for shapes in _shapes(graph, number))
    return Snapshot(*(np.concatenate(part, axis=None) for part in parts))


def _shapes(graph: Graph, number: int) -> tuple[Shapes, Shapes]:
    """The shapes of one snapshot's weights and of its statistics, by name."""
    weights: Shapes = {}
    statistics: Shapes = {}
    for index, layer in enumerate(graph.layers[1:]):
        part = f"snapshots.{number}.parts.{index}"
        names = _EXCITE_NAMES if layer.op == "excite" else ("weight", "bias")
        for name, shape in zip(names, layer.weights, strict=False):
            weights[f"{part}.{name}"] = shape
        if layer.op == "norm":
            statistics |= {f"{part}.running_{name}": (layer.channels,) for name in ("mean", "var")}
    return weights, statistics
