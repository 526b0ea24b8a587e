"""The schedule of one training and its scoring, the same for every engine."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.arrays import Scored, Stream
from nasnoise_bench.training.network import Network
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.scoring import HostScorer, Prediction, Scorer

_STEPS_AT_ONCE = 32  # bounds the memory for batches that are made on the way


@dataclass(frozen=True)
class Fit:
    """`predictions` has one entry for each scored set. `loss` is None after a divergence."""

    predictions: tuple[Prediction, ...]
    curve: tuple[float | None, ...]
    loss: float | None


def fit(network: Network, schedule: Schedule, stream: Stream, *scored: Scored) -> Fit:
    """Train, and predict each set of cases. The curve follows the first set."""
    record = Record(schedule, list(map(HostScorer, scored)))
    for epoch in range(schedule.epochs):
        rate = schedule.rate(epoch)
        losses = [network.train(*stream.batches(run), rate) for run in runs_of(schedule, epoch)]
        record.add_epoch(epoch, np.concatenate(losses), network.predict)
        if record.diverged:
            break
    return record.outcome()


def runs_of(schedule: Schedule, epoch: int) -> list[range]:
    """Split the steps of an epoch into short ranges."""
    steps = range(epoch * schedule.steps_per_epoch, (epoch + 1) * schedule.steps_per_epoch)
    return [steps[start : start + _STEPS_AT_ONCE] for start in range(0, len(steps), _STEPS_AT_ONCE)]


class Record:
    """What one training has predicted so far."""

    def __init__(self, schedule: Schedule, scorers: Sequence[Scorer]) -> None:
        self.diverged = False
        self._schedule, self._scorers = schedule, scorers
        self._sums = [scorer.empty() for scorer in scorers]
        self._curve: dict[int, float | None] = dict.fromkeys(schedule.checkpoints)
        self._loss: float | None = None

    def add_epoch(self, epoch: int, losses: NDArray[np.float64], predict: Callable) -> None:
        self.diverged = self.diverged or not np.isfinite(losses).all()
        if self.diverged:
            return
        self._loss = float(losses.mean())
        checkpoint = epoch + 1 in self._curve
        if epoch < self._schedule.epochs - self._schedule.averaged_epochs:
            if checkpoint:
                # The sum is still empty, and borrowing it is quicker than asking for memory.
                self._measure(epoch, predict, self._sums[0])
                for part in self._sums[0]:
                    part[...] = 0
            return
        waiting = list(zip(self._scorers, self._sums, strict=True))
        if checkpoint:
            self._measure(epoch, predict, softmax := self._scorers[0].empty())
            for part, addition in zip(waiting.pop(0)[1], softmax, strict=True):
                part += addition
        for scorer, total in waiting:
            scorer.add(predict, total)

    def _measure(self, epoch: int, predict: Callable, empty: list) -> None:
        validation = self._scorers[0]
        validation.add(predict, empty)
        self._curve[epoch + 1] = validation.score(empty).dice

    def outcome(self) -> Fit:
        """A network that diverged predicts background everywhere."""
        sums, loss = self._sums, self._loss
        if self.diverged or not all(math.isfinite(part.sum()) for total in sums for part in total):
            sums, loss = [scorer.empty() for scorer in self._scorers], None
        predictions = (one.score(total) for one, total in zip(self._scorers, sums, strict=True))
        return Fit(tuple(predictions), tuple(self._curve.values()), loss)
