"""The native engine must be about as close to float64 PyTorch as float32 PyTorch is."""

import math
import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from nasnoise_bench.space import Block, Move, build_graph, cells_of, get_space, skip_sources
from nasnoise_bench.training.native_engine import (
    engines,
    instruction_set_for,
    instruction_sets,
    native_network,
)
from nasnoise_bench.training.network import initial_weights
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.torch_engine import TorchNetwork
from nasnoise_bench.training.torch_module import GraphModule

pytestmark = pytest.mark.torch
STEPS = 3
RATE = 0.02
SCHEDULE = Schedule(8, 1, STEPS, 8, RATE, 0.9, 0.9, 3e-3, 1.0, 1, (1,))
ARCHITECTURES = (
    *get_space("full").sample_many(24, seed=1),
    "stem",
    "dV-dR-dX-dE-dV-nR-uE-uX-uR-uV-uI",
    "nE-nX-nR-nV",
)


@cache
def problem(number):
    draw = random.Random(number)
    size = draw.randint(17, 44), draw.randint(17, 44)
    modalities, classes = draw.choice([1, 1, 2, 3]), draw.choice([2, 3, 4, 5, 11])
    shallow = max((cell.level for cell in cells_of(ARCHITECTURES[number])), default=0) < 3
    schedule = replace(
        SCHEDULE, batch=draw.choice([8, 8, 16]), width=draw.choice([8, 16, 24]) if shallow else 8
    )
    graph = build_graph(
        ARCHITECTURES[number],
        width=schedule.width,
        modalities=modalities,
        classes=classes,
        size=size,
    )
    numbers = np.random.default_rng(number)
    labels = numbers.integers(0, classes, (STEPS, schedule.batch, *size), dtype=np.uint8)
    images = numbers.normal(size=(STEPS, schedule.batch, modalities, *size)) + labels[:, :, None]
    return graph, schedule, images.astype(np.float32), labels


class Reference(TorchNetwork):
    def weights(self):
        return np.concatenate([p.detach().numpy().ravel() for p in self.module.parameters()])

    def velocity(self):
        states = [self.optimiser.state[p]["momentum_buffer"] for p in self.module.parameters()]
        return np.concatenate([state.numpy().ravel() for state in states])


@cache
def outcome(number, engine):
    graph, schedule, images, labels = problem(number)
    weights = initial_weights(graph, number)

    def network(schedule):
        if isinstance(engine, str):
            return native_network(graph, weights, schedule, engine)
        return Reference(GraphModule(graph, weights), schedule, dtype=engine, channels_last=False)

    # Without decay and clipping, the first velocity is the gradient.
    plain = network(replace(schedule, weight_decay=0, clip_norm=math.inf))
    plain.train(images[:1], labels[:1], RATE)
    trained = network(schedule)
    losses = trained.train(images, labels, RATE)
    unseen = images[0, :5] + 0.5
    softmax = np.zeros((5, graph.layers[-1].channels, *labels.shape[2:]), np.float32)
    trained.predict(unseen, softmax)
    return {
        "loss": losses,
        "gradient": plain.velocity(),
        "update": trained.weights().astype(float) - weights,
        "softmax": softmax,
    }


def error(number, engine, quantity):
    exact = outcome(number, torch.float64)[quantity]
    return np.linalg.norm(outcome(number, engine)[quantity] - exact) / np.linalg.norm(exact)


def test_the_architectures_cover_every_block_transition_and_skip():
    cells = [cells_of(arch) for arch in ARCHITECTURES]
    kinds = {(cell.move, cell.block) for network in cells for cell in network}
    assert len(kinds) == len(Move) * len(Block) - 1
    skips = {
        (cell.move, reader == len(network))
        for network in cells
        for reader, cell in enumerate(network, start=1)
        if skip_sources(network)[reader] is not None
    }
    assert skips == {(move, head) for move in (Move.NORMAL, Move.UP) for head in (False, True)}
    sizes = [problem(number)[0].layers[0].size for number in range(len(ARCHITECTURES))]
    assert len({(rows % 2, columns % 2) for rows, columns in sizes}) == 4


@pytest.mark.skipif("avx512" not in instruction_sets(), reason="this processor lacks AVX-512")
@pytest.mark.parametrize("number", range(len(ARCHITECTURES)))
def test_avx512_gives_the_bits_of_avx2(number):
    np.testing.assert_equal(outcome(number, "avx512"), outcome(number, "avx2"))


@pytest.mark.parametrize("instruction_set", [instruction_set_for(name) for name in engines()])
@pytest.mark.parametrize("quantity", ["loss", "gradient", "update", "softmax"])
def test_native_is_as_accurate_as_single_precision_pytorch(instruction_set, quantity):
    numbers = range(len(ARCHITECTURES))
    native = np.array([error(number, instruction_set, quantity) for number in numbers])
    peer = np.array([error(number, torch.float32, quantity) for number in numbers])
    print(f"{instruction_set} {quantity}: median {np.median(native):.1e}, max {native.max():.1e};")
    print(f"float32 PyTorch: median {np.median(peer):.1e}, max {peer.max():.1e}")
    # A rounding that tips one ReLU changes a gradient by far more than itself. That strikes both
    # engines, on different networks, so their errors are compared as distributions.
    assert np.median(native) < 3 * np.median(peer)
    assert native.max() < 10 * peer.max()
