"""What each scan is like as it is stored: the facts that the checks and the fitting use."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data import cache
from nasnoise_bench.data.case import Case
from nasnoise_bench.data.checking.scans import Progress, Scan, identity_of, load_scans, refuse
from nasnoise_bench.data.reading.dataset import Dataset
from nasnoise_bench.data.reading.masks import foreground_of
from nasnoise_bench.data.reading.outlines import is_outline
from nasnoise_bench.data.reading.volumes import in_ras
from nasnoise_bench.data.settings import across

_SAMPLE = 2**20  # A scan's intensities are judged by about this many voxels.
_QUANTILES = (np.arange(400) + 0.5) / 400
_AIR, _TISSUE = (-1100, -900), (-200, 200)  # Hounsfield units
_TEXTURE_GRID = 24, 24, 3
_FEWEST_BLENDED_LABELS = 5


@dataclass(frozen=True)
class Survey:
    """Each array has a row for each case. Axes are in RAS order, and shares run from 0 to 1."""

    shape: NDArray  # (cases, 3)
    spacing: NDArray  # (cases, 3)
    located: NDArray  # (cases,): whether the file has any geometry
    air: NDArray  # (cases, modalities): the share of voxels with air's Hounsfield units
    tissue: NDArray  # the same for soft tissue
    zeros: NDArray  # (cases, modalities): the share of voxels that are 0
    zeros_in_mask: NDArray  # the same among the foreground
    foreground: NDArray  # (cases, modalities, quantiles): its intensities; NaN for an empty mask
    medians: NDArray  # (cases, modalities, classes): median intensity; NaN for an absent class
    darker: NDArray  # (cases, modalities, classes): the share of voxels below a class's median
    darker_nonzero: NDArray  # the same among the voxels that are not 0; NaN for an absent class
    levels: NDArray  # (cases, modalities, 3): as `levels_of` gives them
    at_edge: NDArray  # (cases, classes): the share of the slices' edges that a class covers
    outlined: NDArray  # (cases, classes): whether a class is drawn as an outline
    filled: NDArray  # (cases,): the share of the voxels that are foreground
    present: NDArray  # (cases, classes): whether the mask has a class
    blended: NDArray  # (cases,): the share of a mask's lower labels that lie on a ramp
    texture: NDArray  # (cases, points): where the image rises and falls, as 1, 0 and -1

    def first(self, cases: int) -> "Survey":
        return Survey(*(getattr(self, field.name)[:cases] for field in fields(self)))


def survey(dataset: Dataset, cases: Sequence[Case], progress: Progress | None = None) -> Survey:
    """Load and measure the cases. One `Problems` error lists all that is wrong with them."""

    def build() -> cache.Arrays:
        problems: list[str] = []
        scans = load_scans(dataset, cases, problems, progress)
        rows = list(map(partial(_facts, label_values=dataset.label_values), scans))
        refuse(dataset, problems)
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    ingredients = [identity_of(dataset, cases), [field.name for field in fields(Survey)]]
    return Survey(**cache.fetch(cache.entry_path("survey", ingredients), build))


def _facts(scan: Scan, label_values: tuple[int, ...]) -> dict[str, object]:
    image = scan.image
    (mask, first), spacing = in_ras(image, [scan.mask, image.voxels[0]])
    plain = (image.spacing == 1).all() and (np.abs(image.direction) == np.eye(3)).all()
    # Flatten in the mask's memory order. Its image has the same, unless their formats differ.
    order: Literal["C", "F"] = "F" if scan.mask.flags.f_contiguous else "C"
    labels = scan.mask.ravel(order)
    inside = np.flatnonzero(labels != 0)
    filled = len(inside) / len(labels)
    inside = inside[:: _stride(len(inside), 8 * _SAMPLE)]
    intensities = [
        _intensities(voxels.ravel(order), inside, labels[inside], label_values)
        for voxels in image.voxels
    ]
    present = np.flatnonzero(np.bincount(labels[inside]))
    # Among 1, 2 and 3 a thin class is no sign of blending. Among 64, 128 and 255 it is.
    may_blend = len(present) >= _FEWEST_BLENDED_LABELS or (
        len(present) >= 2 and present[-1] > 4 * len(present)
    )
    return {name: [each[name] for each in intensities] for name in intensities[0]} | {
        "shape": mask.shape,
        "spacing": spacing,
        "located": not plain,
        "filled": filled,
        "present": np.isin(label_values, present),
        **_shapes(np.moveaxis(mask, across(mask.shape, spacing), 0), label_values),
        "blended": _blended(scan.mask) if may_blend else 0.0,
        "texture": _texture(first),
    }


def levels_of(voxels: NDArray) -> NDArray:
    """The 5th, 50th and 95th percentile."""
    return np.percentile(voxels.ravel("K")[:: _stride(voxels.size, _SAMPLE)], (5, 50, 95))


def _stride(count: int, most: int) -> int:
    """A step that samples about `most` voxels. It is odd, to reach all columns of a side of 512."""
    return count // most | 1


def _intensities(
    voxels: NDArray, inside: NDArray, labels: NDArray, label_values: tuple[int, ...]
) -> dict[str, object]:
    sample = np.sort(voxels[:: _stride(len(voxels), _SAMPLE)])
    nonzero = sample[sample != 0]
    marked = voxels[inside].astype(np.float64)
    medians = np.array(
        [np.median(part) if (part := marked[labels == v]).size else np.nan for v in label_values]
    )
    ranked = np.sort(marked) if marked.size else np.array([np.nan])
    quantiles = ranked[(_QUANTILES * len(ranked)).astype(int)]

    def darker(ordered: NDArray) -> NDArray:
        share = np.searchsorted(ordered, medians) / max(len(ordered), 1)
        return np.where(np.isnan(medians), np.nan, share)

    def share_in(bounds: tuple[int, int]) -> float:
        return float(np.diff(np.searchsorted(sample, bounds))[0] / len(sample))

    return {
        "air": share_in(_AIR),
        "tissue": share_in(_TISSUE),
        "zeros": 1 - len(nonzero) / len(sample),
        "zeros_in_mask": np.count_nonzero(marked == 0) / max(len(marked), 1),
        "foreground": quantiles,
        "medians": medians,
        "levels": levels_of(sample),
        "darker": darker(sample),
        "darker_nonzero": darker(nonzero),
    }


def _shapes(slices: NDArray, label_values: tuple[int, ...]) -> dict[str, object]:
    edges = np.concatenate([slices[:, [0, -1]], slices[:, :, [0, -1]]], axis=None)
    counts = np.bincount(edges, minlength=max(label_values, default=0) + 1)
    fullest = slices[np.argmax([np.count_nonzero(plane) for plane in slices])]
    drawn = np.unique(foreground_of(fullest))
    return {
        "at_edge": counts[list(label_values)] / len(edges),
        "outlined": np.array([v in drawn and is_outline(fullest, v) for v in label_values], bool),
    }


def _blended(mask: NDArray) -> float:
    """The share of the voxels below the top label that have both a lower and a higher neighbour.

    Interpolation leaves such ramps, whereas a true class is flat inside.
    """
    from scipy import ndimage

    (box,) = ndimage.find_objects((mask > 0).view(np.uint8))
    part = np.pad(mask[box], 1)
    ramp = (ndimage.minimum_filter(part, 3) < part) & (part < ndimage.maximum_filter(part, 3))
    return float(ramp[(part > 0) & (part < part.max())].mean())


def _texture(voxels: NDArray) -> NDArray[np.int8]:
    sides = np.argsort(np.argsort(voxels.shape, kind="stable")[::-1])  # 0 for the longest
    counts = np.take(_TEXTURE_GRID, sides)
    places = ((np.arange(n) + 0.5) * size / n for n, size in zip(counts, voxels.shape, strict=True))
    points = voxels[np.ix_(*(place.astype(int) for place in places))].transpose(np.argsort(sides))
    return np.sign(np.diff(points, axis=0)).astype(np.int8).ravel()
