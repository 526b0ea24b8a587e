"""The GPU engine: replicates of one architecture, which take each step together."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nasnoise_bench.data.arrays import Scored, Stream
from nasnoise_bench.space import Graph
from nasnoise_bench.training import cuda
from nasnoise_bench.training.loop import Record, runs_of
from nasnoise_bench.training.network import initial_weights
from nasnoise_bench.training.result import TrainingResult
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.stacked_module import initial_statistics, stacked_logits, stacked_loss
from nasnoise_bench.training.train import graph_for, result_of

_PREDICTION_BATCH = 256


class DeviceStream:
    """A stream's batches as tensors. With `keep`, each is made and sent to the device only once."""

    def __init__(self, stream: Stream, device: str, keep: bool) -> None:
        self.stream, self._device, self.keep = stream, device, keep
        self._kept: dict[range, tuple[Tensor, Tensor]] = {}

    def batches(self, steps: range) -> tuple[Tensor, Tensor]:
        if steps in self._kept:
            return self._kept[steps]
        images, labels = (torch.tensor(a, device=self._device) for a in self.stream.batches(steps))
        if self.keep:
            self._kept[steps] = images, labels
        return images, labels


@dataclass(frozen=True)
class Member:
    stream: DeviceStream
    scored: tuple[Scored, ...]  # validation, and perhaps test
    init_seed: int


class Stack:
    """All parameters are one tensor with a row for each member, so an update is a few kernels."""

    def __init__(
        self, graph: Graph, schedule: Schedule, seeds: Sequence[int], device: str, mixed: bool
    ) -> None:
        self._graph, self._schedule, self._device, self._mixed = graph, schedule, device, mixed
        members, source = len(seeds), graph.layers[0]
        start = np.stack([initial_weights(graph, seed) for seed in seeds])
        self.weights = torch.tensor(start, device=device, requires_grad=True)
        self._velocity = torch.zeros_like(self.weights)
        self._statistics = initial_statistics(graph, members, device)
        zeros = partial(torch.zeros, device=device)
        images = zeros(schedule.batch, members * source.channels, *source.size)
        self._images = _channels_last(images)
        self._labels = zeros(schedule.batch, members, *source.size, dtype=torch.uint8)
        self._rate, self._loss = zeros(()), zeros(members)

        state = [self.weights.detach(), self._velocity, *self._statistics.values()]
        before = [tensor.clone() for tensor in state]
        self._repeat_step = cuda.capture(self._step, device)
        for tensor, value in zip(state, before, strict=True):
            tensor.copy_(value)

    def train(self, batches: Sequence[tuple[Tensor, Tensor]], rate: float) -> NDArray[np.float64]:
        """Take each member through its batches. The losses have the shape (members, steps)."""
        images = torch.cat([images for images, _ in batches], dim=2)
        labels = torch.stack([labels for _, labels in batches], dim=2)
        self._rate.fill_(min(rate, torch.finfo(torch.float32).max))
        losses = []
        for step_images, step_labels in zip(images, labels, strict=True):
            self._images.copy_(step_images)
            self._labels.copy_(step_labels)
            self._repeat_step()
            losses.append(self._loss.clone())
        return torch.stack(losses, dim=1).cpu().double().numpy()

    @torch.no_grad()
    def predict(self, member: int, images: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        weights = self.weights[member, None].clone()
        statistics = {i: both[:, member, None].clone() for i, both in self._statistics.items()}
        for start in range(0, len(images), _PREDICTION_BATCH):
            part = slice(start, start + _PREDICTION_BATCH)
            some = _channels_last(torch.tensor(images[part], device=self._device))
            with cuda.autocast(self._device, self._mixed):
                logits = stacked_logits(self._graph, weights, statistics, some, training=False)
            out[part] += logits[:, 0].softmax(1).cpu().numpy()

    def _step(self) -> None:
        """The sums of `clip_grad_norm_` and of `SGD` with Nesterov momentum, member by member."""
        schedule, weights = self._schedule, self.weights
        with cuda.autocast(self._device, self._mixed):
            logits = stacked_logits(self._graph, weights, self._statistics, self._images, True)
        loss = stacked_loss(logits, self._labels)
        (gradient,) = torch.autograd.grad(loss.sum(), weights)
        with torch.no_grad():
            norm = torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
            gradient *= (schedule.clip_norm / (norm + 1e-6)).clamp(max=1.0)
            gradient.add_(weights, alpha=schedule.weight_decay)
            self._velocity.mul_(schedule.momentum).add_(gradient)
            weights -= gradient.add_(self._velocity, alpha=schedule.momentum) * self._rate
            self._loss.copy_(loss)


def _channels_last(images: Tensor) -> Tensor:
    # `contiguous` leaves one channel as it is, and then every later layer is channels-first too.
    return images.clone(memory_format=torch.channels_last)


def train_stack(
    arch: str, schedule: Schedule, members: Sequence[Member], device: str, mixed: bool
) -> list[TrainingResult]:
    start = time.perf_counter()
    graph = graph_for(arch, schedule, members[0].scored[0])
    stack = Stack(graph, schedule, [member.init_seed for member in members], device, mixed)
    records = [Record(schedule, member.scored) for member in members]
    for epoch in range(schedule.epochs):
        losses = [
            stack.train([member.stream.batches(run) for member in members], schedule.rate(epoch))
            for run in runs_of(schedule, epoch)
        ]
        for number, own in enumerate(np.concatenate(losses, axis=1)):
            records[number].add_epoch(epoch, own, partial(stack.predict, number))
        if all(record.diverged for record in records):
            break
    fits = [record.outcome() for record in records]
    share = (time.perf_counter() - start) / len(members)
    return [
        result_of(fit, member.scored[0], share, graph.parameters, graph.flops, f"torch-{device}")
        for fit, member in zip(fits, members, strict=True)
    ]
