"""nnU-Net's 2D preprocessing, for profiles that train on patches. No step looks at the mask."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from nasnoise_bench.data.arrays import WholeScan
from nasnoise_bench.data.checking.scans import Scan
from nasnoise_bench.data.preparing.preprocess import (
    as_slices,
    count_classes,
    grid_of,
    noise_like,
    resample_mask,
    scaling_of,
)
from nasnoise_bench.data.reading.volumes import Volume
from nasnoise_bench.data.settings import Preprocessing, rounded


def median_spacing(scans: Iterable[Scan], plane: str) -> float:
    """The median spacing of all scans' rows and columns. Without any scan, the result is unused."""
    spacings = [as_slices(scan.image, [scan.mask], plane)[1] for scan in scans]
    return float(np.median(spacings)) if spacings else 1.0


def resample_whole(scan: Scan, numbering: NDArray[np.uint8], settings: Preprocessing) -> WholeScan:
    (mask,), spacing = as_slices(scan.image, [scan.mask], settings.plane)
    if not scan.blank:
        images, box = resampled_image(scan.image, settings)
        mask = mask[box]
    grid = grid_of(spacing * mask.shape[1:], settings)
    labels = np.stack([resample_mask(plane, grid, numbering) for plane in mask])
    if scan.blank:
        images = noise_like(labels, scan.image)
    classes = np.ascontiguousarray(numbering[mask])
    return WholeScan(images, labels, classes, count_classes(scan, numbering))


def resampled_image(
    image: Volume, settings: Preprocessing
) -> tuple[NDArray[np.float32], tuple[slice, ...]]:
    """(slices, modalities, rows, columns), and the part of the image's slices that they show."""
    modalities, spacing = as_slices(image, list(image.voxels), settings.plane)
    nonzero = reduce(np.logical_or, modalities[1:], modalities[0] != 0)
    (box,) = ndimage.find_objects(nonzero.view(np.uint8))
    slices, *size = modalities[0][box].shape
    grid = grid_of(spacing * size, settings)
    images = np.empty((slices, len(modalities), *grid), np.float32)
    for modality, voxels in enumerate(modalities):
        scaled = scaling_of(voxels[box], modality, settings)
        for index, plane in enumerate(voxels[box]):
            images[index, modality] = rounded(_cubic(scaled(plane), grid), settings.fraction_bits)
    return images, box


def _cubic(plane: NDArray, grid: tuple[int, ...]) -> NDArray:
    if plane.shape == grid:
        return plane
    zoom = np.divide(grid, plane.shape)
    resampled = ndimage.zoom(plane, zoom, order=3, mode="nearest", grid_mode=True)
    return resampled.clip(plane.min(), plane.max())
