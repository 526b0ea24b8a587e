"""The schedule of one training and its scoring, the same for every engine."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.arrays import BatchStream, Slices
from nasnoise_bench.dice import mean_dice
from nasnoise_bench.training.network import Network
from nasnoise_bench.training.schedule import Schedule


@dataclass(frozen=True)
class Prediction:
    """The predicted classes of some slices, with voxel counts of shape (cases, classes)."""

    mask: NDArray[np.uint8]
    overlap: NDArray[np.int64]
    predicted: NDArray[np.int64]
    dice: float


@dataclass(frozen=True)
class Fit:
    """`predictions` has one entry for each set of slices. `loss` is None after a divergence."""

    predictions: tuple[Prediction, ...]
    curve: tuple[float | None, ...]
    loss: float | None


def fit(network: Network, schedule: Schedule, stream: BatchStream, *scored: Slices) -> Fit:
    """Train, and predict each set of slices. The curve follows the first set."""
    validation = scored[0]
    sums = [_empty_softmax(slices) for slices in scored]
    curve: dict[int, float | None] = dict.fromkeys(schedule.checkpoints)
    for epoch in range(schedule.epochs):
        steps = slice(epoch * schedule.steps_per_epoch, (epoch + 1) * schedule.steps_per_epoch)
        loss = network.train(stream.images[steps], stream.labels[steps], schedule.rate(epoch))
        if not np.isfinite(loss).all():
            return _diverged(scored, curve)
        averaged = epoch >= schedule.epochs - schedule.averaged_epochs
        waiting = list(zip(scored, sums, strict=True)) if averaged else []
        if epoch + 1 in curve:
            softmax = _empty_softmax(validation)
            network.predict(validation.images, softmax)
            curve[epoch + 1] = _predict(softmax, validation).dice
            if averaged:
                sums[0] += softmax
                del waiting[0]
        for slices, total in waiting:
            network.predict(slices.images, total)
    if not all(np.isfinite(total).all() for total in sums):
        return _diverged(scored, curve)
    return Fit(tuple(map(_predict, sums, scored)), tuple(curve.values()), float(loss.mean()))


def _diverged(scored: tuple[Slices, ...], curve: dict[int, float | None]) -> Fit:
    """A network that diverged predicts background everywhere."""
    nothing = tuple(_predict(_empty_softmax(slices), slices) for slices in scored)
    return Fit(nothing, tuple(curve.values()), None)


def _empty_softmax(slices: Slices) -> NDArray[np.float32]:
    count, rows, columns = slices.labels.shape
    return np.zeros((count, slices.reference.shape[1] + 1, rows, columns), np.float32)


def _predict(softmax: NDArray[np.float32], slices: Slices) -> Prediction:
    # Plane by plane, since argmax over a short middle axis is several times slower.
    classes = range(1, softmax.shape[1])
    best = softmax[:, 0]
    mask = np.zeros(best.shape, np.uint8)
    for label in classes:
        np.maximum(mask, (softmax[:, label] > best) * np.uint8(label), out=mask)
        best = np.maximum(best, softmax[:, label])

    def count(labels: NDArray[np.uint8]) -> NDArray[np.int64]:
        cases = np.split(labels, slices.starts[1:])
        return np.array([[np.count_nonzero(case == c) for c in classes] for case in cases])

    overlap, predicted = count(mask * (mask == slices.labels)), count(mask)
    dice = mean_dice(overlap, predicted, slices.reference)
    return Prediction(mask, overlap, predicted, float(dice))
