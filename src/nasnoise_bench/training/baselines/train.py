"""One training of a baseline, with the same loop, loss and optimiser as the space's networks."""

import time

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from nasnoise_bench.data.arrays import Scored, Stream
from nasnoise_bench.errors import InputError
from nasnoise_bench.training import cuda
from nasnoise_bench.training.baselines import Baseline
from nasnoise_bench.training.loop import fit
from nasnoise_bench.training.result import TrainingResult
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.stopwatch import Stopwatch
from nasnoise_bench.training.torch_engine import TorchNetwork, start_up
from nasnoise_bench.training.train import result_of


def train_baseline(
    baseline: Baseline,
    schedule: Schedule,
    stream: Stream,
    *scored: Scored,
    init_seed: int,
    device: str = "cpu",
) -> TrainingResult:
    """`init_seed` seeds PyTorch, and so dropout as well as the initial weights."""
    start_up(device)
    with torch.random.fork_rng([0] if device == "cuda" else []):
        stopwatch = Stopwatch(time.perf_counter)
        network, flops = build_baseline(baseline, schedule, scored[0], init_seed, device)
        outcome = fit(network, schedule, stopwatch.excluding(stream), *scored)
    parameters = sum(parameter.numel() for parameter in network.module.parameters())
    return result_of(outcome, scored[0], stopwatch.seconds, parameters, flops, f"torch-{device}")


def build_baseline(
    baseline: Baseline, schedule: Schedule, scored: Scored, seed: int, device: str
) -> tuple[TorchNetwork, int]:
    """The network, and its operations to predict one slice."""
    factory = baseline.factory()
    modalities, *size = scored.input_shape
    classes = scored.reference.shape[1] + 1
    torch.manual_seed(seed)
    try:
        module = factory(modalities, classes, tuple(size))
        if not isinstance(module, nn.Module):
            raise TypeError(f"it returned {type(module).__name__}")
        with FlopCounterMode(display=False) as counter:
            shape = tuple(module.eval()(torch.zeros(1, modalities, *size)).shape)
        if shape != (1, classes, *size):
            raise ValueError(f"one slice gave the shape {shape}, not {(1, classes, *size)}")
        network = TorchNetwork(module, schedule, device, mixed=cuda.has_mixed_precision(device))
    except Exception as error:
        if cuda.is_out_of_memory(error):
            raise
        raise InputError(
            f"The baseline {baseline.name} ({baseline.source}) does not work: {error}. It must "
            "take (modalities, classes, size), and return an nn.Module that gives logits of shape "
            "(batch, classes, rows, columns)."
        ) from None
    return network, counter.get_total_flops()
