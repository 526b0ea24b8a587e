"""Batches of random patches, of which any can be made without those before it."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data import cache
from nasnoise_bench.data.arrays import Batches, BatchStream, WholeScan
from nasnoise_bench.data.batches.streams import derived_seed
from nasnoise_bench.data.settings import Augmentation, keys_of
from nasnoise_bench.errors import require_extra

_HASHED_PATCHES = 64
_SPLINE_REACH = 2


@dataclass(frozen=True)
class PatchStream:
    """Each step has seeds of its own, so its batch does not depend on which others were made."""

    scans: Sequence[WholeScan]
    content: Sequence[str]  # the hash of each scan
    window: tuple[int, int]
    augmentation: Augmentation
    batch: int
    order_seed: int
    augment_seed: int

    def batches(self, steps: range) -> Batches:
        require_extra("train", "batchgenerators")
        from nasnoise_bench.data.batches.augment import augment_patches

        shape = len(steps), self.batch
        images = np.empty((*shape, self.scans[0].images.shape[1], *self.window), np.float32)
        labels = np.empty((*shape, *self.window), np.uint8)
        for index, step in enumerate(steps):
            seed = derived_seed(f"augment/{step}", self.augment_seed)
            images[index], labels[index] = augment_patches(
                *self._surroundings(step), self.window, self.augmentation, seed
            )
        return images, labels

    @cached_property
    def digest(self) -> str:
        return self._digest(self.batches(self._hashed_steps))

    def finished(self, images: NDArray[np.float32], labels: NDArray[np.uint8]) -> BatchStream:
        """Wrap this stream's batches, already made from the first step on, with its digest."""
        steps = len(self._hashed_steps)
        if len(labels) < steps:
            return BatchStream(images, labels, self.digest)
        return BatchStream(images, labels, self._digest((images[:steps], labels[:steps])))

    @property
    def _hashed_steps(self) -> range:
        return range(math.ceil(_HASHED_PATCHES / self.batch))

    def _digest(self, first: Batches) -> str:
        """Hash the stream's inputs, and its first batches, which reveal a change in a library."""
        seeds = int(self.order_seed), int(self.augment_seed)
        recipe = json.dumps([list(self.content), keys_of(self.augmentation), seeds], sort_keys=True)
        return cache.array_hash(np.frombuffer(recipe.encode(), np.uint8), *first)

    def _surroundings(self, step: int) -> Batches:
        """The patches of a step, with all that a rotation or a zoom can bring into them."""
        random = np.random.RandomState(derived_seed(f"order/{step}", self.order_seed))
        window = np.array(self.window)
        reach = math.hypot(*window) * self.augmentation.scale_range[1]
        margin = np.ceil((reach - window) / 2).astype(int) + _SPLINE_REACH
        size = window + 2 * margin
        images = np.zeros((self.batch, self.scans[0].images.shape[1], *size), np.float32)
        labels = np.zeros((self.batch, *size), np.uint8)
        free = round(self.batch * (1 - self.augmentation.foreground_share))
        for index in range(self.batch):
            number = random.randint(len(self.scans))
            scan = self.scans[number]
            plane, corner = self._place(number, index >= free, random)
            start = corner - margin
            low, high = np.maximum(start, 0), np.minimum(start + size, scan.labels.shape[1:])
            source, target = ((..., *map(slice, low - shift, high - shift)) for shift in (0, start))
            images[index][target] = scan.images[plane][source]
            labels[index][target] = scan.labels[plane][source]
        return images, labels

    def _place(
        self, number: int, forced: bool, random: np.random.RandomState
    ) -> tuple[int, NDArray[np.int64]]:
        """Draw a slice and a patch's corner. Along each axis, the shorter lies in the longer."""
        labels = self.scans[number].labels
        slack = np.subtract(labels.shape[1:], self.window)
        lowest, highest = np.minimum(slack, 0), np.maximum(slack, 0)
        if not (forced and (classes := self._slices_by_class[number])):
            return random.randint(len(labels)), random.randint(lowest, highest + 1)
        label, planes = classes[random.randint(len(classes))]
        plane = planes[random.randint(len(planes))]
        voxels = np.argwhere(labels[plane] == label)
        centred = voxels[random.randint(len(voxels))] - np.array(self.window) // 2
        return plane, centred.clip(lowest, highest)

    @cached_property
    def _slices_by_class(self) -> list[list[tuple[int, NDArray[np.intp]]]]:
        """For each scan, its classes and the slices that hold them."""
        return [
            [
                (label, planes)
                for label in range(1, len(scan.reference) + 1)
                if len(planes := np.flatnonzero((scan.labels == label).any(axis=(1, 2))))
            ]
            for scan in self.scans
        ]
