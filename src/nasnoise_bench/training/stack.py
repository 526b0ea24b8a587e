"""The GPU engine: trainings of one network, which take each step together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nasnoise_bench.data.arrays import Scored, Stream
from nasnoise_bench.space import Graph
from nasnoise_bench.training import cuda
from nasnoise_bench.training.device_scoring import DeviceScorer
from nasnoise_bench.training.loop import Record, runs_of
from nasnoise_bench.training.network import initial_weights
from nasnoise_bench.training.result import TrainingResult
from nasnoise_bench.training.schedule import OPTIMISER_KEYS, Schedule
from nasnoise_bench.training.stacked_module import initial_statistics, stacked_logits, stacked_loss
from nasnoise_bench.training.stopwatch import Stopwatch
from nasnoise_bench.training.torch_engine import start_up
from nasnoise_bench.training.train import graph_for, result_of

Sent = tuple[Tensor, Tensor]  # the images and labels of some steps, on the device

_TIMED_STEPS = 3
_grouping_pays: dict[tuple[Graph, int, int, bool], bool] = {}


@dataclass(frozen=True)
class Member:
    stream: Stream
    scored: tuple[Scored, ...]  # validation, and perhaps test
    init_seed: int
    schedule: Schedule
    kept: dict[range, Sent] | None = None  # batches to reuse on the device, if there is room


@dataclass(frozen=True)
class _Group:
    """Members that are one wide network, and the fixed tensors that its step reads."""

    members: slice
    images: Tensor
    labels: Tensor
    step: cuda.Step


class Stack:
    """All parameters are one tensor with a row for each member, so an update is a few kernels.

    With `grouped` True, the members are one wide network. With False, they are separate networks
    that run side by side. None takes whichever is faster.
    """

    def __init__(
        self,
        graph: Graph,
        schedules: Sequence[Schedule],
        seeds: Sequence[int],
        device: str,
        mixed: bool,
        grouped: bool | None = True,
    ) -> None:
        self._graph, self._batch = graph, schedules[0].batch
        self._device, self._mixed = device, mixed
        start = np.stack([initial_weights(graph, seed) for seed in seeds])
        self.weights = torch.tensor(start, device=device)
        self._velocity = torch.zeros_like(self.weights)
        self._statistics = initial_statistics(graph, len(seeds), device)
        self._clip_norm = self._column([own.clip_norm for own in schedules])
        self._weight_decay = self._column([own.weight_decay for own in schedules])
        self._momentum = self._column([own.momentum for own in schedules])
        self._rate = torch.zeros_like(self._momentum)
        self._loss = self.weights.new_zeros(len(seeds))
        self._losses: list[Tensor] = []
        self._groups: list[_Group] = []

        state = [self.weights, self._velocity, *self._statistics.values()]
        before = [tensor.clone() for tensor in state]
        self.grouped = self._is_grouping_faster() if grouped is None else grouped
        self._arrange(self.grouped)
        for tensor, value in zip(state, before, strict=True):
            tensor.copy_(value)

    def train(self, batches: Sequence[Sent], rates: Sequence[float]) -> None:
        """Queue each member's steps, on its batches and at its rate, without waiting for them."""
        inputs = [
            (
                torch.cat([images for images, _ in batches[group.members]], dim=2),
                torch.stack([labels for _, labels in batches[group.members]], dim=2),
            )
            for group in self._groups
        ]
        self._rate.copy_(self._column(rates))
        losses = self._loss.new_empty(len(batches[0][0]), len(batches))
        with cuda.side_by_side(len(self._groups), self._device) as lanes:
            for step, own in enumerate(losses):
                for lane, group, (images, labels) in zip(lanes, self._groups, inputs, strict=True):
                    with lane():
                        group.images.copy_(images[step])
                        group.labels.copy_(labels[step])
                        group.step()
                        own[group.members].copy_(self._loss[group.members])
        self._losses.append(losses)

    def losses(self) -> NDArray[np.float64]:
        """Wait for the steps since the last call. The shape is (members, steps)."""
        losses, self._losses = self._losses, []
        return torch.cat(losses).T.cpu().double().numpy()

    @torch.no_grad()
    def predict(self, member: int, images: Tensor) -> Tensor:
        """One member's softmax, of the shape (images, classes, rows, columns)."""
        own = slice(member, member + 1)
        with cuda.without_tf32():
            logits = self._logits(own, self.weights[own], _channels_last(images), False)
        return logits[:, 0].softmax(1)

    def _column(self, values: Sequence[float]) -> Tensor:
        """One number for each member, shaped to multiply the members' rows."""
        return cuda.send(np.array(values, np.float32)[:, None], self._device)

    def _is_grouping_faster(self) -> bool:
        """Time both arrangements once for each network, since either can be the faster."""
        key = self._graph, len(self.weights), self._batch, self._mixed
        if len(self.weights) > 1 and key not in _grouping_pays:
            _grouping_pays[key] = self._time(grouped=True) < self._time(grouped=False)
        return _grouping_pays.get(key, True)

    def _time(self, grouped: bool) -> float:
        self._arrange(grouped)
        source, shape = self._graph.layers[0], (_TIMED_STEPS, self._batch)
        images = self.weights.new_ones(*shape, source.channels, *source.size)
        labels = images.new_zeros(*shape, *source.size, dtype=torch.uint8)
        rates = [0.0] * len(self.weights)
        self.train([(images[:1], labels[:1])] * len(rates), rates)  # This loads the CUDA graphs.
        stopwatch = Stopwatch(partial(cuda.clock, self._device))
        self.train([(images, labels)] * len(rates), rates)
        self.losses()
        return stopwatch.seconds

    def _arrange(self, grouped: bool) -> None:
        members = len(self.weights)
        size = members if grouped else 1
        if len(self._groups) != members // size:
            self._groups = []  # Free the old CUDA graphs before the new ones take memory.
            cuda.release_memory()
            self._groups = [self._capture(slice(n, n + size)) for n in range(0, members, size)]

    def _capture(self, members: slice) -> _Group:
        source, batch, size = self._graph.layers[0], self._batch, len(self._loss[members])
        images = _channels_last(self.weights.new_zeros(batch, size * source.channels, *source.size))
        labels = images.new_zeros(batch, size, *source.size, dtype=torch.uint8)
        step = partial(self._step, members, images, labels)
        return _Group(members, images, labels, cuda.capture(step, self._device))

    def _logits(self, members: slice, weights: Tensor, images: Tensor, training: bool) -> Tensor:
        statistics = {layer: both[:, members] for layer, both in self._statistics.items()}
        with cuda.autocast(self._device, self._mixed):
            return stacked_logits(self._graph, weights, statistics, images, training)

    def _step(self, members: slice, images: Tensor, labels: Tensor) -> None:
        """Update each member as `clip_grad_norm_` and `SGD` with Nesterov momentum would."""
        weights, velocity = self.weights[members], self._velocity[members]
        tracked = weights.clone().requires_grad_()
        with cuda.without_tf32():
            loss = stacked_loss(self._logits(members, tracked, images, True), labels)
            (gradient,) = torch.autograd.grad(loss.sum(), tracked)
        with torch.no_grad():
            norm = torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
            gradient *= ((norm + 1e-6).reciprocal() * self._clip_norm[members]).clamp(max=1.0)
            gradient.addcmul_(weights, self._weight_decay[members])
            velocity.mul_(self._momentum[members]).add_(gradient)
            weights -= gradient.addcmul_(velocity, self._momentum[members]) * self._rate[members]
            self._loss[members].copy_(loss)


def _channels_last(images: Tensor) -> Tensor:
    # `contiguous` leaves one channel as it is, and then every later layer is channels-first too.
    return images.clone(memory_format=torch.channels_last)


def can_stack(first: Schedule, second: Schedule) -> bool:
    return first == replace(second, **{key: getattr(first, key) for key in OPTIMISER_KEYS})


def train_stack(
    arch: str, members: Sequence[Member], device: str, mixed: bool
) -> list[TrainingResult]:
    """Train each member as it would be trained alone. `mixed` computes in bfloat16."""
    schedules = [member.schedule for member in members]
    schedule = schedules[0]
    if not all(can_stack(schedule, own) for own in schedules):
        raise ValueError(
            f"The schedules of a stack may differ only in {', '.join(OPTIMISER_KEYS)}."
        )
    start_up(device)
    stopwatch = Stopwatch(partial(cuda.clock, device))
    graph = graph_for(arch, schedule, members[0].scored[0])
    seeds = [member.init_seed for member in members]
    # Rows from a CPU must repeat bit for bit, so timing chooses the arrangement only on a GPU.
    stack = Stack(graph, schedules, seeds, device, mixed, None if device == "cuda" else True)
    records = [Record(schedule, [DeviceScorer(s, device) for s in m.scored]) for m in members]

    def send(member: Member, run: range) -> Sent:
        kept = {} if member.kept is None else member.kept
        if run not in kept:
            images, labels = stopwatch.excluding(member.stream).batches(run)
            kept[run] = cuda.send(images, device), cuda.send(labels, device)
        return kept[run]

    runs = (run for epoch in range(schedule.epochs) for run in runs_of(schedule, epoch))
    coming = ([send(member, run) for member in members] for run in runs)
    batches = next(coming)
    for epoch in range(schedule.epochs):
        losses = []
        for _ in runs_of(schedule, epoch):
            stack.train(batches, [own.rate(epoch) for own in schedules])
            batches = next(coming, [])  # Send the next batches while the device trains.
            losses.append(stack.losses())
        for number, own in enumerate(np.concatenate(losses, axis=1)):
            records[number].add_epoch(epoch, own, partial(stack.predict, number))
        if all(record.diverged for record in records):
            break
    fits = [record.outcome() for record in records]
    share = stopwatch.seconds / len(members)
    return [
        result_of(fit, member.scored[0], share, graph.parameters, graph.flops, f"torch-{device}")
        for fit, member in zip(fits, members, strict=True)
    ]
