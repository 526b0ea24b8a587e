"""Scoring on the GPU, since on a CPU core it would take longer than the training itself.

The voxels of all cases lie end to end, so the windows of any of them are one gather and one sum.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nasnoise_bench.data.arrays import Scored, Slices
from nasnoise_bench.dice import mean_dice
from nasnoise_bench.training.scoring import Prediction, corners, padding, window_weights

_WINDOWS_AT_ONCE = 256


class DeviceScorer:
    """A `Scorer` whose `predict` takes windows as a tensor, and returns their softmax."""

    def __init__(self, scored: Scored, device: str) -> None:
        self._reference, self._window = scored.reference, scored.input_shape[1:]
        if isinstance(scored, Slices):
            images, masks = (np.split(a, scored.starts[1:]) for a in (scored.images, scored.labels))
        else:
            images, masks = [s.images for s in scored.scans], [s.mask for s in scored.scans]
        self._masks = [torch.tensor(mask, device=device) for mask in masks]
        self._sizes = [case.shape[2:] for case in images]
        padded = [self._padded(torch.tensor(case, device=device)) for case in images]
        self._shapes = [tuple(case.shape[1:]) for case in padded]
        self._voxels = torch.cat([case.flatten(1) for case in padded], dim=1)
        self._places = torch.tensor(list(self._find_places()), device=device)
        self._weights = torch.tensor(window_weights(self._window), device=device)
        self._cover = torch.zeros_like(self._voxels[0])
        for index in self._windows():
            self._cover.index_add_(0, index.flatten(), self._weights.expand_as(index).flatten())

    def empty(self) -> list[Tensor]:
        return [self._voxels.new_zeros(self._reference.shape[1] + 1, len(self._cover))]

    def add(self, predict: Callable[[Tensor], Tensor], total: list[Tensor]) -> None:
        for index in self._windows():
            # cuDNN plans each layer anew for each batch size, so fill up to a power of two.
            filled = torch.arange(1 << (len(index) - 1).bit_length(), device=index.device)
            windows = self._voxels[:, index[filled % len(index)]].transpose(0, 1)
            softmax = predict(windows)[: len(index)].transpose(0, 1)
            shares = softmax * (self._weights / self._cover[index])
            total[0].index_add_(1, index.flatten(), shares.flatten(1))

    def score(self, total: list[Tensor]) -> Prediction:
        classes = torch.arange(1, len(total[0]), device=total[0].device)[:, None]
        cases = total[0].split(list(map(math.prod, self._shapes)), dim=1)
        counts = []
        for case, shape, size, mask in zip(
            cases, self._shapes, self._sizes, self._masks, strict=True
        ):
            (top, _), (left, _) = padding(size, self._window)
            softmax = case.unflatten(1, shape)[..., top : top + size[0], left : left + size[1]]
            if size != mask.shape[1:]:
                softmax = functional.interpolate(softmax, mask.shape[1:], mode="bilinear")
            ours = softmax.max(0).indices.flatten() == classes
            counts.append(torch.stack([ours & (mask.flatten() == classes), ours]).sum(2))
        overlap, predicted = torch.stack(counts, dim=1).cpu().numpy()
        dice = float(mean_dice(overlap, predicted, self._reference))
        return Prediction(np.empty((0, *self._window), np.uint8), overlap, predicted, dice)

    def _padded(self, images: Tensor) -> Tensor:
        """Reorder to (modalities, slices, rows, columns), and pad to at least the window."""
        rows, columns = padding(images.shape[2:], self._window)
        return functional.pad(images.transpose(0, 1), (*columns, *rows))

    def _find_places(self) -> Iterator[tuple[int, int]]:
        """For each window, its first voxel and the length of its case's rows."""
        start = 0
        for slices, rows, columns in self._shapes:
            offsets = [int(r * columns + c) for r, c in corners((rows, columns), self._window)]
            for _ in range(slices):
                yield from ((start + offset, columns) for offset in offsets)
                start += rows * columns

    def _windows(self) -> Iterator[Tensor]:
        """The indices of the windows' voxels, a batch at a time: (windows, rows, columns)."""
        rows, columns = (torch.arange(side, device=self._places.device) for side in self._window)
        for places in self._places.split(_WINDOWS_AT_ONCE):
            first, length = places.T[..., None, None]
            yield first + length * rows[:, None] + columns
