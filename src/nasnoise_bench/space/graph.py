"""The layer graph of an architecture, which both engines and the drawing read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from nasnoise_bench.space.genotype import Block, Cell, Move, cells_of

Op = Literal["input", "conv", "transposed", "depthwise", "norm", "add", "mean", "excite", "head"]
Activation = Literal["none", "relu", "silu"]

EXPANSION = 2
SQUEEZE = 8


@dataclass(frozen=True)
class Layer:
    """One operation and the shape of its output.

    Attributes:
        op: `norm` is batch normalisation, plus its second input if it has one, then the
            activation. `excite` is squeeze-and-excitation. `head` is a 1×1 convolution and
            bilinear upsampling.
        inputs: Indices of earlier layers.
        channels: The number of its output channels.
        size: The rows and columns of its output.
        weights: The shapes of its parameters, in PyTorch's order of axes.
        stride: The stride, if it is a convolution.
        activation: The activation, if it is a `norm`.
    """

    op: Op
    inputs: tuple[int, ...]
    channels: int
    size: tuple[int, int]
    weights: tuple[tuple[int, ...], ...] = ()
    stride: int = 1
    activation: Activation = "none"


@dataclass(frozen=True)
class Graph:
    """A network as both engines build it.

    Attributes:
        layers: In the order of computation.
    """

    layers: tuple[Layer, ...]

    @property
    def weight_shapes(self) -> tuple[tuple[int, ...], ...]:
        """The shapes of all layers' parameters, in order."""
        return tuple(shape for layer in self.layers for shape in layer.weights)

    @property
    def parameters(self) -> int:
        """The number of weights."""
        return sum(map(math.prod, self.weight_shapes))

    @property
    def flops(self) -> int:
        """Twice the multiply-adds of the convolutions, padding included, to predict one slice."""
        total = 0
        for layer in self.layers:
            at_input = layer.op in ("transposed", "head")
            size = self.layers[layer.inputs[0]].size if at_input else layer.size
            positions = 1 if layer.op == "excite" else math.prod(size)
            total += 2 * positions * sum(math.prod(s) for s in layer.weights if len(s) > 1)
        return total


def skip_sources(cells: Sequence[Cell]) -> tuple[int | None, ...]:
    """For each cell, and last for the head, the output that it merges into its input, if any.

    Output 0 is the stem's and output i that of `cells[i - 1]`. The two skip rules never apply
    together, and each picks the last earlier output on the same level.

    Args:
        cells: From `cells_of`.
    """
    levels = [0, *(cell.level for cell in cells)]
    sources: list[int | None] = [None]
    for output, cell in enumerate(cells, start=1):
        earlier = [i for i in range(output) if levels[i] == cell.level]
        sources.append(None if cell.move == Move.DOWN else earlier[-1])
    return tuple(sources)


def build_graph(
    arch: str | Sequence[int], *, width: int, modalities: int, classes: int, size: tuple[int, int]
) -> Graph:
    """The layers of an architecture.

    Args:
        arch: A name or a genotype.
        width: The number of channels on level 0.
        modalities: The input's channels.
        classes: The number of classes, including the background.
        size: The input's rows and columns.

    Examples:
        >>> from nasnoise_bench.space import build_graph
        >>> graph = build_graph("dI-uI", width=8, modalities=1, classes=3, size=(32, 32))
        >>> [layer.op for layer in graph.layers]
        ['input', 'conv', 'norm', 'conv', 'norm', 'transposed', 'norm', 'mean', 'head']
    """
    cells = cells_of(arch)
    net = _Builder(Layer("input", (), modalities, size))
    outputs = [net.norm(net.conv(0, width, stride=2), "relu")]
    level_sizes = {0: net.layers[-1].size}
    *skips, head_skip = skip_sources(cells)

    def merged(skip: int | None) -> int:
        return outputs[-1] if skip is None else net.join("mean", outputs[-1], outputs[skip])

    for cell, skip in zip(cells, skips, strict=True):
        x = net.block(cell.block, merged(skip))
        channels = width * 2**cell.level
        if cell.move == Move.DOWN:
            x = net.norm(net.conv(x, channels, stride=2), "relu")
            level_sizes[cell.level] = net.layers[x].size
        elif cell.move == Move.UP:
            x = net.norm(net.transposed(x, channels, level_sizes[cell.level]), "relu")
        outputs.append(x)
    x = merged(head_skip)
    weights = ((classes, net.layers[x].channels, 1, 1), (classes,))
    net.append(Layer("head", (x,), classes, size, weights))
    return Graph(tuple(net.layers))


class _Builder:
    """Each method appends layers and returns the index of the last."""

    def __init__(self, first: Layer) -> None:
        self.layers = [first]

    def append(self, layer: Layer) -> int:
        self.layers.append(layer)
        return len(self.layers) - 1

    def like(self, op: Op, x: int, *weights: tuple[int, ...]) -> Layer:
        return Layer(op, (x,), self.layers[x].channels, self.layers[x].size, weights)

    def conv(self, x: int, channels: int, kernel: int = 3, stride: int = 1) -> int:
        rows, columns = (-(-length // stride) for length in self.layers[x].size)
        weight = (channels, self.layers[x].channels, kernel, kernel)
        return self.append(Layer("conv", (x,), channels, (rows, columns), (weight,), stride))

    def transposed(self, x: int, channels: int, size: tuple[int, int]) -> int:
        weight = (self.layers[x].channels, channels, 3, 3)
        return self.append(Layer("transposed", (x,), channels, size, (weight,), stride=2))

    def depthwise(self, x: int) -> int:
        return self.append(self.like("depthwise", x, (self.layers[x].channels, 1, 3, 3)))

    def norm(self, x: int, activation: Activation, *residual: int) -> int:
        shape = (self.layers[x].channels,)
        layer = self.like("norm", x, shape, shape)
        return self.append(replace(layer, inputs=(x, *residual), activation=activation))

    def excite(self, x: int) -> int:
        wide = self.layers[x].channels
        narrow = max(1, wide // SQUEEZE)
        weights = (narrow, wide), (narrow,), (wide, narrow), (wide,)
        return self.append(self.like("excite", x, *weights))

    def join(self, op: Op, x: int, y: int) -> int:
        return self.append(replace(self.like(op, x), inputs=(x, y)))

    def block(self, block: Block, x: int) -> int:
        channels = self.layers[x].channels
        y = x
        match block:
            case Block.VGG:
                for _ in range(2):
                    y = self.norm(self.conv(y, channels), "relu")
            case Block.RESNET:
                y = self.norm(self.conv(y, channels), "relu")
                y = self.norm(self.conv(y, channels), "relu", x)
            case Block.XCEPTION:
                for _ in range(2):
                    y = self.norm(self.conv(self.depthwise(y), channels, kernel=1), "relu")
                y = self.join("add", y, x)
            case Block.EFFICIENTNET:
                y = self.norm(self.conv(y, EXPANSION * channels, kernel=1), "silu")
                y = self.excite(self.norm(self.depthwise(y), "silu"))
                y = self.norm(self.conv(y, channels, kernel=1), "none", x)
        return y
