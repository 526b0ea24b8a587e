"""From a scan to slices of one size. The grid and the crop never depend on the mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from nasnoise_bench.data.arrays import Slices
from nasnoise_bench.data.checking.scans import Scan
from nasnoise_bench.data.reading.masks import foreground_of
from nasnoise_bench.data.reading.volumes import Volume, in_ras
from nasnoise_bench.data.settings import (
    ANATOMICAL_PLANES,
    FIT,
    NONZERO,
    SCAN,
    Preprocessing,
    ValueWindow,
    across,
    rounded,
)
from nasnoise_bench.errors import InputError

MAX_GRID = 8192  # resampled voxels along a side of a slice


@dataclass(frozen=True)
class Scaling:
    window: ValueWindow
    keeps_zero: bool = False

    def __call__(self, plane: NDArray) -> NDArray[np.float64]:
        window = self.window
        scaled = np.array(plane, np.float64, order="C")
        np.clip(scaled, window.low, window.high, out=scaled)
        scaled -= window.mean
        scaled /= window.deviation
        return np.where(plane == 0, 0.0, scaled) if self.keeps_zero else scaled


def scaling_of(voxels: NDArray, modality: int, settings: Preprocessing) -> Scaling:
    choice = settings.normalisation[modality] if settings.normalisation else SCAN
    if isinstance(choice, ValueWindow):
        return Scaling(choice)
    inside = choice == NONZERO and voxels.any()
    own = _own_window(voxels[voxels != 0] if inside else voxels, settings.clip_percentile)
    return Scaling(own, bool(inside))


def _own_window(voxels: NDArray, clip_percentile: float) -> ValueWindow:
    """NumPy's mean and std of the clipped voxels, bit for bit, with one copy in memory."""
    values = np.array(voxels, np.float64, order="C")
    ceiling = float(np.percentile(values, clip_percentile, overwrite_input=True))
    values[...] = voxels
    if ceiling <= values.min():  # Clipping would wipe out a scan that is nearly all background.
        ceiling = np.inf
    np.minimum(values, ceiling, out=values)
    mean = values.mean()
    values -= mean
    values -= values.mean()
    deviation = np.sqrt(np.square(values, out=values).mean())
    return ValueWindow(-np.inf, ceiling, float(mean), float(deviation) or 1.0)


def class_numbering(label_values: tuple[int, ...]) -> NDArray[np.uint8]:
    """The class of each stored label."""
    numbering = np.zeros(max(label_values, default=0) + 1, np.uint8)
    numbering[list(label_values)] = np.arange(1, len(label_values) + 1)
    return numbering


def count_classes(scan: Scan, numbering: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The stored voxels of each foreground class."""
    return np.bincount(numbering[foreground_of(scan.mask)], minlength=int(numbering.max()) + 1)[1:]


def preprocess(scan: Scan, numbering: NDArray[np.uint8], settings: Preprocessing) -> Slices:
    (mask,), spacing = as_slices(scan.image, [scan.mask], settings.plane)
    grid = grid_of(spacing * mask.shape[1:], settings)
    source, target = zip(*map(centred, grid, settings.window), strict=True)
    labels = np.zeros((len(mask), *settings.window), np.uint8)
    reference = np.zeros(int(numbering.max()) + 1, np.int64)
    for index in np.flatnonzero(mask.max(axis=(1, 2))):
        resampled = resample_mask(mask[index], grid, numbering)
        reference += np.bincount(resampled.ravel(), minlength=len(reference))
        labels[index][target] = resampled[source]
    images = noise_like(labels, scan.image) if scan.blank else windowed(scan.image, settings)
    return Slices(images, labels, np.zeros(1, np.int64), reference[None, 1:])


def noise_like(labels: NDArray, image: Volume) -> NDArray[np.float32]:
    """Stands in for a blank image, where a training is only timed."""
    shape = len(labels), len(image.voxels), *labels.shape[1:]
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def windowed(image: Volume, settings: Preprocessing) -> NDArray[np.float32]:
    """What a network sees: (slices, modalities, rows, columns)."""
    modalities, spacing = as_slices(image, list(image.voxels), settings.plane)
    grid = grid_of(spacing * modalities[0].shape[1:], settings)
    source, target = zip(*map(centred, grid, settings.window), strict=True)
    images = np.zeros((len(modalities[0]), len(modalities), *settings.window), np.float32)
    for modality, voxels in enumerate(modalities):
        scaled = scaling_of(voxels, modality, settings)
        for index, plane in enumerate(voxels):
            shown = _resample_image(scaled(plane), grid)[source]
            images[index, modality][target] = rounded(shown, settings.fraction_bits)
    return images


def as_slices(image: Volume, arrays: list[NDArray], plane: str) -> tuple[list[NDArray], NDArray]:
    """Views of the arrays as (slices, rows, columns), and the spacing of rows and columns."""
    spacing, axis = image.spacing.astype(np.float64), 2
    if plane != "stored":
        arrays, spacing = in_ras(image, arrays)
        coarsest = plane == "coarsest"
        axis = across(arrays[0].shape, spacing) if coarsest else ANATOMICAL_PLANES.index(plane)
    return [np.moveaxis(array, axis, 0) for array in arrays], np.delete(spacing, axis)


def grid_of(extent: NDArray, settings: Preprocessing) -> tuple[int, ...]:
    """The rows and columns of a whole resampled slice."""
    fitting = (extent / settings.window).max()
    spacing = fitting if settings.spacing == FIT else float(settings.spacing)
    grid = np.maximum(np.floor(extent / spacing + 0.5), 1)
    if grid.max() > MAX_GRID:
        raise InputError(
            f"its slices are {extent.max():g} mm wide, over {MAX_GRID:,} voxels of {spacing:g} mm. "
            "Check the spacing in its header and in the profile."
        )
    return tuple(map(int, grid))


def centred(size: int, window: int) -> tuple[slice, slice]:
    """The part of the grid that the window shows, and where in the window it lies."""
    shown = min(size, window)
    cropped, padded = (size - shown) // 2, (window - shown) // 2
    return slice(cropped, cropped + shown), slice(padded, padded + shown)


def _resample_image(plane: NDArray, grid: tuple[int, ...]) -> NDArray:
    against_aliasing = np.maximum(np.divide(plane.shape, grid) - 1, 0) / 2
    return _linear(ndimage.gaussian_filter(plane, against_aliasing, mode="nearest"), grid)


def resample_mask(plane: NDArray, grid: tuple[int, ...], numbering: NDArray[np.uint8]) -> NDArray:
    """Give each voxel the class with the largest interpolated share, for smooth edges."""
    best, mask = np.zeros(grid), np.zeros(grid, np.uint8)
    for label in (0, *np.flatnonzero(np.bincount(foreground_of(plane))).tolist()):
        # Rounded, so that the last bit cannot decide a tie.
        share = _linear((plane == label).view(np.uint8), grid).round(9)
        mask[share > best] = numbering[label]
        np.maximum(best, share, out=best)
    return mask


def _linear(plane: NDArray, grid: tuple[int, ...]) -> NDArray:
    if plane.shape == grid:
        return plane
    zoom = np.divide(grid, plane.shape)
    return ndimage.zoom(plane, zoom, np.float64, order=1, mode="nearest", grid_mode=True)
