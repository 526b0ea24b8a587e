"""Reading one mask as it is stored, and listing what the masks of a dataset hold."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data import cache
from nasnoise_bench.data.labels import MAX_LABEL, labels_option
from nasnoise_bench.data.reading.pictures import shows_zero_as_white
from nasnoise_bench.data.reading.volumes import Volume, read_volume, require_readers
from nasnoise_bench.errors import InputError

LABEL_TOLERANCE = 1e-3

_BLOCK = 2**18


@dataclass(frozen=True)
class Content:
    """What a mask holds. It is empty for an unreadable mask, which its case's check reports."""

    values: Sequence[int] = ()  # in rising order, including 0 if the mask has it
    segments: Sequence[tuple[int, str]] = ()  # the names that its header gives to those values
    zero_is_white: bool = False


def read_values(path: Path) -> Volume:
    """A mask with one finite number for each voxel."""
    volume = read_volume(path, mask=True)
    if (channels := len(volume.voxels)) > 1:
        raise InputError(f"{path}: it has {channels} channels. Save one label for each voxel.")
    if volume.voxels.dtype.kind == "f" and not np.isfinite(volume.voxels).all():
        raise InputError(f"{path}: it has NaN or infinite voxels. Set them to a label, or 0.")
    return volume


def read_mask(path: Path) -> tuple[Volume, list[int]]:
    """The mask with whole labels, and the values that it holds."""
    volume = read_values(path)
    voxels = volume.voxels
    if voxels.dtype.kind == "f":
        voxels = np.rint(voxels)
        fractional = volume.voxels[np.abs(volume.voxels - voxels) > LABEL_TOLERANCE]
        if fractional.size:
            raise InputError(
                f"{path}: it has the fractional label {fractional[0]:g}. Export it again with "
                "whole labels, resampled by nearest neighbour. A mask of one class can be "
                f"thresholded instead: {labels_option('object=0.5-')}"
            )
    marked = foreground_of(voxels)
    for value in (marked.min(initial=0).item(), marked.max(initial=0).item()):
        if not 0 <= value <= MAX_LABEL:
            raise InputError(f"{path}: it has the label {value:g}. Use labels 0 to {MAX_LABEL:,}.")
    labels = np.flatnonzero(np.bincount(marked.astype(np.uint16))).tolist()
    narrowest = np.min_scalar_type(max(labels, default=0))
    values = [0, *labels] if marked.size < voxels.size else labels
    return replace(volume, voxels=voxels.astype(narrowest, copy=False)), values


def foreground_of(mask: NDArray) -> NDArray:
    """The voxels that are not 0, in no particular order."""
    flat = mask.ravel("K")
    # Most of a large mask is empty, and a block that fits the processor's cache is quick to skip.
    blocks = (flat[start : start + _BLOCK] for start in range(0, len(flat), _BLOCK))
    return np.concatenate([flat[:0], *(b[b != 0] for b in blocks if b.max() or b.min())])


def contents_of(masks: Sequence[Path]) -> dict[Path, Content]:
    def read_all() -> cache.Arrays:
        require_readers(masks)
        text = json.dumps([_content(mask) for mask in masks])
        return {"json": np.frombuffer(text.encode(), np.uint8)}

    ingredients = list(map(cache.file_identity, masks))
    stored = cache.fetch(cache.entry_path("contents", ingredients), read_all)["json"]
    rows = json.loads(stored.tobytes())
    return {mask: Content(*row) for mask, row in zip(masks, rows, strict=True)}


def _content(path: Path) -> tuple:
    try:
        volume, values = read_mask(path)
    except InputError as error:
        if str(path) not in str(error):  # A package is missing, which must not be cached.
            raise
        return ()
    segments = [(value, name) for value, name in volume.segments if value in values]
    return values, segments, path.suffix.lower() in (".tif", ".tiff") and shows_zero_as_white(path)
