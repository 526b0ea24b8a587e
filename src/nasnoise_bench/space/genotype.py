"""Genotypes, repair and the canonical architecture string.

An architecture is written one cell at a time: its move (n, d, u) and its block (I, V, R, X, E),
as in "dV-nR-uE". The network without cells is "stem".
"""

import operator
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from nasnoise_bench.errors import InputError

CELLS = 12
DEEPEST_LEVEL = 5
NO_CELLS = "stem"


class Move(IntEnum):
    """What a cell does to the resolution: it keeps, halves or doubles it."""

    NORMAL = 0
    DOWN = 1
    UP = 2


class Block(IntEnum):
    """The layers of a cell, before its move."""

    IDENTITY = 0
    VGG = 1
    RESNET = 2
    XCEPTION = 3
    EFFICIENTNET = 4


class Cell(NamedTuple):
    """One stage of a network.

    Attributes:
        move: Its change of resolution.
        block: Its layers.
        level: The level of its output. The stem's is 0, and each further level has half the size.
    """

    move: Move
    block: Block
    level: int


_MOVE_LETTERS = "ndu"
_BLOCK_LETTERS = "IVRXE"
_LEVEL_CHANGE = (0, 1, -1)
_MOVES, _BLOCKS = tuple(Move), tuple(Block)
_NAMES = tuple(tuple(move + block for block in _BLOCK_LETTERS) for move in _MOVE_LETTERS)
_CELL_NAMES = {_NAMES[move][block].lower(): (move, block) for move in Move for block in Block}


def _repaired(level: int, move: Move, block: Block) -> Cell | None:
    """A move beyond the levels becomes normal. A cell that would do nothing becomes None."""
    if not 0 <= level + _LEVEL_CHANGE[move] <= DEEPEST_LEVEL:
        move = Move.NORMAL
    does_nothing = move == Move.NORMAL and block == Block.IDENTITY
    return None if does_nothing else Cell(move, block, level + _LEVEL_CHANGE[move])


# Repairs are looked up, since a large table has a hundred thousand names to read.
_REPAIRED = tuple(
    {pair: _repaired(level, *pair) for pair in _CELL_NAMES.values()}
    for level in range(DEEPEST_LEVEL + 1)
)


def cells_of(arch: str | Sequence[int]) -> tuple[Cell, ...]:
    """The cells that remain after repair.

    Args:
        arch: A name or a genotype.
    """
    cells = []
    level = 0
    for pair in _read(arch):
        if cell := _REPAIRED[level][pair]:
            cells.append(cell)
            level = cell.level
    return tuple(cells)


def canonical(arch: str | Sequence[int]) -> str:
    """The one name that all genotypes of a network share.

    Args:
        arch: A name or a genotype.
    """
    return name_of(cells_of(arch))


def name_of(cells: Iterable[Cell]) -> str:
    return "-".join([_NAMES[move][block] for move, block, _ in cells]) or NO_CELLS


def genotype_of(arch: str | Sequence[int]) -> tuple[int, ...]:
    """The 24 integers of the canonical form, with the dropped cells at the end.

    Args:
        arch: A name or a genotype.
    """
    genotype = bytearray(2 * CELLS)  # A bytearray turns members of an enum into plain integers.
    for place, (move, block, _) in enumerate(cells_of(arch)):
        genotype[place], genotype[CELLS + place] = move, block
    return tuple(genotype)


def is_shaped(arch: str | Sequence[int]) -> bool:
    """Whether the network ends on level 0 or 1, and so can predict finely.

    Args:
        arch: A name or a genotype.
    """
    cells = cells_of(arch)
    return not cells or cells[-1].level <= 1


def _read(arch: str | Sequence[int]) -> Iterable[tuple[Move, Block]]:
    if not isinstance(arch, str):
        return _read_genotype(arch, arch)
    text = arch.strip().lower()
    if text == NO_CELLS:
        return ()
    if "," in text:
        words = [word.strip() for word in text.strip("[]()").split(",")]
        if not all(re.fullmatch("[0-9]{1,9}", word) for word in words):
            raise _malformed(arch, "it has values that are not whole numbers from 0 up")
        return _read_genotype([int(word) for word in words], arch)
    words = text.split("-")
    if len(words) > CELLS:
        raise _malformed(arch, f"it has {len(words)} cells")
    try:
        return [_CELL_NAMES[word] for word in words]
    except KeyError as error:
        raise _malformed(arch, f"{error.args[0][:20]!r} is not a cell") from None


def _read_genotype(genotype: Sequence[int], given: object) -> Iterable[tuple[Move, Block]]:
    try:
        values = [operator.index(value) for value in genotype]
    except TypeError:
        raise _malformed(given, "it is neither text nor whole numbers") from None
    if len(values) != 2 * CELLS:
        raise _malformed(given, f"it has {len(values)} values")
    for position, value in enumerate(values):
        if not 0 <= value < len(_MOVES if position < CELLS else _BLOCKS):
            raise _malformed(given, f"value {position + 1} is {value}")
    return [(_MOVES[values[i]], _BLOCKS[values[CELLS + i]]) for i in range(CELLS)]


def _malformed(given: object, cause: str) -> InputError:
    return InputError(
        f"{str(given)[:120]!r} is not an architecture: {cause}. Write up to {CELLS} cells such as "
        "dV-nR-uE, each a move (n normal, d down, u up) and a block (I identity, V VGG, R ResNet, "
        f"X Xception, E EfficientNet); or {CELLS} moves (0-2) and then {CELLS} blocks (0-4), "
        "separated by commas."
    )
