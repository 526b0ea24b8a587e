"""From a network to voxel counts: in one pass over slices, or by a sliding window over scans."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.arrays import Scored, Slices, WholeScan, WholeScans
from nasnoise_bench.dice import mean_dice

Predict = Callable[[NDArray[np.float32], NDArray[np.float32]], None]  # as `Network.predict`
Softmax = list[NDArray[np.float32]]  # of all slices, or one for each scan

_SIGMA = 1 / 8  # of the weights across a window, as a share of its side
_WINDOWS_AT_ONCE = 64


@dataclass(frozen=True)
class Prediction:
    """Voxel counts of shape (cases, classes). `mask` is empty for whole scans."""

    mask: NDArray[np.uint8]
    overlap: NDArray[np.int64]
    predicted: NDArray[np.int64]
    dice: float


class Scorer(Protocol):
    """Sums the softmax over some cases, in a list of arrays or tensors, and scores such a sum."""

    def empty(self) -> list: ...

    def add(self, predict: Any, total: list) -> None: ...

    def score(self, total: list) -> Prediction: ...


@dataclass(frozen=True)
class HostScorer:
    scored: Scored

    def empty(self) -> Softmax:
        return empty_softmax(self.scored)

    def add(self, predict: Predict, total: Softmax) -> None:
        add_softmax(predict, self.scored, total)

    def score(self, total: Softmax) -> Prediction:
        return score(total, self.scored)


def empty_softmax(scored: Scored) -> Softmax:
    classes = scored.reference.shape[1] + 1
    parts: Sequence[Slices | WholeScan] = [scored] if isinstance(scored, Slices) else scored.scans
    return [np.zeros((len(p.labels), classes, *p.labels.shape[1:]), np.float32) for p in parts]


def add_softmax(predict: Predict, scored: Scored, total: Softmax) -> None:
    if isinstance(scored, Slices):
        predict(scored.images, total[0])
        return
    for scan, softmax in zip(scored.scans, total, strict=True):
        slide(predict, scan.images, scored.window, softmax)


def score(softmax: Softmax, scored: Scored) -> Prediction:
    if isinstance(scored, WholeScans):
        mask = np.empty((0, *scored.window), np.uint8)
        references = [scan.mask for scan in scored.scans]
        masks = [
            _likeliest(resized(case, own.shape[1:]))
            for case, own in zip(softmax, references, strict=True)
        ]
    else:
        # Case by case, so that the arrays on the way stay in the cache.
        references = np.split(scored.labels, scored.starts[1:])
        masks = [_likeliest(case) for case in np.split(softmax[0], scored.starts[1:])]
        mask = np.concatenate(masks)
    overlap, predicted = np.zeros((2, *scored.reference.shape), np.int64)
    for case, (ours, theirs) in enumerate(zip(masks, references, strict=True)):
        agreed = ours == theirs
        for index in range(overlap.shape[1]):
            chosen = ours == index + 1
            predicted[case, index] = np.count_nonzero(chosen)
            overlap[case, index] = np.count_nonzero(chosen & agreed)
    return Prediction(
        mask, overlap, predicted, float(mean_dice(overlap, predicted, scored.reference))
    )


def count_windows(scored: Scored) -> int:
    """How many slices or windows a network needs to predict these cases once."""
    if isinstance(scored, Slices):
        return len(scored.labels)
    return sum(
        len(scan.labels) * len(corners(scan.labels.shape[1:], scored.window))
        for scan in scored.scans
    )


def _likeliest(softmax: NDArray[np.float32]) -> NDArray[np.uint8]:
    # Plane by plane, since argmax over a short middle axis is several times slower.
    best = softmax[:, 0]
    mask = (softmax[:, 1] > best).view(np.uint8)
    for label in range(2, softmax.shape[1]):
        best = np.maximum(best, softmax[:, label - 1])
        np.maximum(mask, (softmax[:, label] > best) * np.uint8(label), out=mask)
    return mask


def corners(size: Sequence[int], window: Sequence[int]) -> list[tuple[int, ...]]:
    """Windows from edge to edge, evenly spread and at most half a window apart."""
    starts = []
    for length, side in zip(size, window, strict=True):
        slack = max(length - side, 0)
        starts.append(np.linspace(0, slack, math.ceil(2 * slack / side) + 1).round().astype(int))
    return list(product(*starts))


def padding(size: Sequence[int], window: Sequence[int]) -> list[tuple[int, int]]:
    """The padding before and after each axis that centres a small slice in a window."""
    lacking = (max(side - length, 0) for length, side in zip(size, window, strict=True))
    return [(both // 2, both - both // 2) for both in lacking]


def window_weights(window: Sequence[int]) -> NDArray[np.float32]:
    bells = (np.exp(-0.5 * ((np.arange(n) - n // 2) / (n * _SIGMA)) ** 2) for n in window)
    return np.outer(*bells).astype(np.float32)


def slide(
    predict: Predict, images: NDArray[np.float32], window: tuple[int, int], total: NDArray
) -> None:
    """Add the softmax of each slice to `total`, blended from overlapping windows."""
    size = images.shape[2:]
    margins = padding(size, window)
    before = np.array(margins)[:, 0]
    padded = np.pad(images, [(0, 0), (0, 0), *margins])
    weights = window_weights(window)
    places: list[tuple] = [(..., *map(slice, c, np.add(c, window))) for c in corners(size, window)]
    cover = np.zeros(padded.shape[2:], np.float32)
    for place in places:
        cover[place] += weights
    blended = np.zeros((*total.shape[:2], *cover.shape), np.float32)
    views = list(product(range(len(images)), places))
    for start in range(0, len(views), _WINDOWS_AT_ONCE):
        some = views[start : start + _WINDOWS_AT_ONCE]
        softmax = np.zeros((len(some), total.shape[1], *window), np.float32)
        predict(np.stack([padded[plane][place] for plane, place in some]), softmax)
        for (plane, place), one in zip(some, softmax, strict=True):
            blended[plane][place] += one * weights
    unpadded: tuple = (..., *map(slice, before, before + size))
    total += (blended / cover)[unpadded]


def resized(planes: NDArray[np.float32], size: Sequence[int]) -> NDArray[np.float32]:
    """Resize the last two axes by linear interpolation. SciPy's zoom takes ten times as long."""
    for axis in (-2, -1):
        old, new = planes.shape[axis], size[axis]
        if old != new:
            at = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
            below = at.astype(int)
            share = (at - below).astype(np.float32).reshape(-1, *[1] * (-1 - axis))
            above = planes.take(np.minimum(below + 1, old - 1), axis)
            planes = planes.take(below, axis) * (1 - share) + above * share
    return planes
