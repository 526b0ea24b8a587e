"""An architecture with its levels, blocks and skips."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from nasnoise_bench.report.chart import Chart
from nasnoise_bench.report.style import BLUE, FAINT, GREY, INK, RED, legend, name_rows
from nasnoise_bench.space import Block, Cell, Move, cells_of, skip_sources
from nasnoise_bench.space.configurations import read_configuration

Point = tuple[float, float]

_BLOCKS = {
    Block.IDENTITY: ("Identity", "white"),
    Block.VGG: ("VGG", "#BFE0F5"),
    Block.RESNET: ("ResNet", "#FBDFA2"),
    Block.XCEPTION: ("Xception", "#B5E5D2"),
    Block.EFFICIENTNET: ("Efficient\nNet", "#EFCFE1"),
}
_MOVES = {Move.DOWN: ("down", RED), Move.UP: ("up", BLUE)}
_MEAN: dict = {"marker": "o", "markersize": 7, "markerfacecolor": "white", "linestyle": "none"}
_DASHES = (0, (3, 1.6))
# Lengths along the network are in inches of the chart; heights are in levels.
_BOX, _LINK, _SLOPE, _TO_MEAN = 0.56, 0.17, 0.26, 0.17
_BOX_HEIGHT = 0.48
_SKIP_HEIGHTS = 0.39, 0.52  # used in turn, since the skips on one level can overlap


def plot_architecture(ax: Axes, arch: str | Sequence[int]) -> None:
    """A network's blocks, moves and skips.

    A block stands on the level that it works on, and the arrow after it is its cell's move.

    Args:
        ax: The axis to draw on.
        arch: An architecture's string or genotype.
    """
    cells = cells_of(read_configuration(arch).network)
    outputs, inputs = _places(cells)
    key = {}
    heights = [cycle(_SKIP_HEIGHTS) for _ in range(_depth(cells) + 1)]
    _box(ax, (0, 0), "Stem", FAINT)
    leaves: Point = (_BOX, 0)
    moves = [Move.NORMAL, *(cell.move for cell in cells)]
    boxes = [*(_BLOCKS[cell.block] for cell in cells), ("Head", FAINT)]
    for move, output, entry, skip, box in zip(
        moves, outputs, inputs, skip_sources(cells), boxes, strict=True
    ):
        if move == Move.NORMAL:
            ax.plot(*zip(leaves, output, strict=True), color=INK, linewidth=1)
        else:
            name, colour = _MOVES[move]
            _arrow(ax, [leaves, output], name, color=colour, linewidth=1.5)
            key[name] = Line2D([], [], color=colour)
        ax.plot(*output, "o", color=INK, markersize=3, zorder=4)
        _arrow(ax, [output, entry], "next", color=INK)
        if skip is not None:
            (start, level), end = outputs[skip], output[0] + _TO_MEAN
            above = level - next(heights[int(level)])
            route = [(start, level), (start, above), (end, above), (end, level - 0.07)]
            _arrow(ax, route, "skip", color=GREY, linestyle=_DASHES)
            key["skip"] = Line2D([], [], color=GREY, linestyle=_DASHES, linewidth=1)
            key["mean"] = ax.plot(end, level, color=INK, zorder=4, **_MEAN)[0]
        _box(ax, entry, *box)
        leaves = entry[0] + _BOX, entry[1]

    levels = range(_depth(cells) + 1)
    sizes = (f"1/{2 ** (level + 1)} size, {2**level}× width" for level in levels)
    name_rows(ax, [f"Level {level}\n{size}" for level, size in enumerate(sizes)])
    ax.set(xlim=(-0.05, leaves[0] + 0.05), xticks=[])
    ax.tick_params(axis="y", labelsize="x-small", labelcolor="#555555")
    ax.spines[:].set_visible(False)
    ax.grid(axis="y", color=FAINT, linewidth=0.7)
    ax.set_axisbelow(True)
    if key:
        legend(ax, [(key[n], n) for n in ("down", "up", "skip", "mean") if n in key], columns=4)


def architecture_chart(arch: str | Sequence[int], name: str = "architecture") -> Chart:
    """The drawing at the size that its cells and levels need, captioned with its string.

    Args:
        arch: An architecture's string or genotype.
        name: The stem of the chart's file.

    Examples:
        >>> architecture_chart("dR-dR-uR-uR").caption
        'dR-dR-uR-uR'
    """
    cells = cells_of(read_configuration(arch).network)
    size = _places(cells)[1][-1][0] + _BOX + 1.4, 0.95 + 0.56 * _depth(cells)
    return Chart(name, partial(plot_architecture, arch=arch), read_configuration(arch).name, size)


def _depth(cells: Sequence[Cell]) -> int:
    return max((cell.level for cell in cells), default=0)


def _places(cells: Sequence[Cell]) -> tuple[list[Point], list[Point]]:
    """Where each output lies, the stem's first, and where the box that reads it begins."""
    outputs, inputs, x = [], [], 0.0
    steps = [(Move.NORMAL, 0), *((cell.move, cell.level) for cell in cells)]
    for (move, level), skip in zip(steps, skip_sources(cells), strict=True):
        x += _BOX + (_LINK / 2 if move == Move.NORMAL else _SLOPE)
        outputs.append((x, float(level)))
        x += _LINK if skip is None else _LINK + _TO_MEAN + 0.03
        inputs.append((x, float(level)))
    return outputs, inputs


def _box(ax: Axes, left: Point, name: str, colour: str) -> None:
    x, level = left
    ax.add_patch(
        FancyBboxPatch(
            (x, level - _BOX_HEIGHT / 2),
            _BOX,
            _BOX_HEIGHT,
            "round,pad=0,rounding_size=0.04",
            mutation_aspect=1.8,
            facecolor=colour,
            edgecolor=GREY if colour == "white" else INK,
            linewidth=0.7,
            zorder=3,
        )
    )
    ax.text(x + _BOX / 2, level, name, ha="center", va="center", size=7.5, linespacing=0.95)


def _arrow(ax: Axes, route: list[Point], kind: str, **look: Any) -> None:
    head = "-|>,head_length=4,head_width=1.8"
    ax.add_patch(FancyArrowPatch(path=Path(route), arrowstyle=head, label=kind, zorder=2, **look))
