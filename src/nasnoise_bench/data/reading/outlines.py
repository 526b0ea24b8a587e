"""Masks in which only the outline of each structure is drawn."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.errors import InputError

_PEN = 4  # pixels: the widest line that counts as an outline, or a hundredth of a larger image
_LEAST_ENCLOSED = 3  # An outline encloses this many times its own area; a heart's wall, less.
_LEAST_BETWEEN = 0.85  # This share of an outline borders both inside and outside; of vessels, less.


def fill_outlines(path: Path, mask: NDArray, labels: Sequence[int]) -> NDArray:
    """Fill the outlines slice by slice, across the axis on which they enclose the most.

    Where outlines are nested, the inner one keeps its inside, and other labels stay as they are.
    """
    solids = {}
    for label in labels:
        if (drawn := mask == label).any():
            axes = [axis for axis in range(3) if min(np.delete(mask.shape, axis)) > 1]
            solid = max((_solid(drawn, axis) for axis in axes), key=np.count_nonzero, default=drawn)
            if _is_mostly_line(solid, axes):
                raise InputError(
                    f"{path}: the outline of label {label} is not closed, so it cannot be filled. "
                    "Close it, or fill it yourself."
                )
            solids[label] = solid
    filled = mask.copy()
    for label in sorted(solids, key=lambda label: -np.count_nonzero(solids[label])):
        filled[solids[label] & (mask == 0)] = label
    return filled


def is_outline(plane: NDArray, label: int) -> bool:
    """Whether a label is a thin line with the background both inside it and around it."""
    from scipy import ndimage

    drawn = plane == label
    enclosed = _enclosed(drawn)
    if np.count_nonzero(enclosed & (plane == 0)) < _LEAST_ENCLOSED * np.count_nonzero(drawn):
        return False
    reach = 2 * max(_PEN, max(plane.shape) // 100) + 1
    inside, outside = (ndimage.maximum_filter(s, reach) for s in (enclosed, ~enclosed & ~drawn))
    return bool((inside & outside)[drawn].mean() >= _LEAST_BETWEEN)


def _solid(drawn: NDArray, axis: int) -> NDArray:
    solid = drawn.copy()
    for plane in np.moveaxis(solid, axis, 0):
        if plane.any():
            plane |= _enclosed(plane)
    return solid


def _enclosed(drawn: NDArray) -> NDArray:
    """The regions that hold no corner of the image, so that its edge may close an outline."""
    from scipy import ndimage

    regions, _ = ndimage.label(~drawn)
    return ~np.isin(regions, [0, *regions[[0, 0, -1, -1], [0, -1, 0, -1]]])


def _is_mostly_line(solid: NDArray, axes: Sequence[int]) -> bool:
    """Whether filling left a long, thin stroke, which covers little of its bounding box."""
    from scipy import ndimage

    if not axes:
        return False
    counts = {axis: solid.sum(axis=tuple({0, 1, 2} - {axis})) for axis in axes}
    axis = max(axes, key=lambda axis: counts[axis].max())
    pieces, _ = ndimage.label(solid.take(counts[axis].argmax(), axis), np.ones((3, 3)))
    for number, box in enumerate(ndimage.find_objects(pieces), start=1):
        piece = pieces[box] == number
        thickness = 2 * ndimage.distance_transform_cdt(np.pad(piece, 1)).max()
        if piece.mean() < 1 / 3 and max(piece.shape) > 5 * thickness:
            return True
    return False
