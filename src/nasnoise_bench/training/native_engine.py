"""Hands a layer graph to the C++ engine."""

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.errors import InputError
from nasnoise_bench.space import Graph
from nasnoise_bench.training.schedule import Schedule

try:
    from nasnoise_bench import _train
except ImportError as error:
    raise InputError(
        "This build has no training engine. To train or predict, use Linux, macOS or WSL."
    ) from error

GROUP = _train.GROUP  # widths and batches are multiples of it
# An engine is named after its rounding. All instruction sets but "portable" round as AVX2 does.
FUSED, PORTABLE = "native-avx2", "native-portable"


def instruction_sets() -> list[str]:
    """The instruction sets that this build and this processor both have, fastest first."""
    return _train.instruction_sets()


def engine_of(instruction_set: str) -> str:
    return PORTABLE if instruction_set == "portable" else FUSED


def engines() -> list[str]:
    """The native engines that run here, fastest first."""
    return list(dict.fromkeys(map(engine_of, instruction_sets())))


def instruction_set_for(engine: str) -> str:
    """The fastest instruction set here that gives this engine's results, bit for bit."""
    return next(name for name in instruction_sets() if engine_of(name) == engine)


def can_train(schedule: Schedule) -> bool:
    return schedule.width % GROUP == 0 and schedule.batch % GROUP == 0


def native_network(
    graph: Graph, weights: NDArray[np.float32], schedule: Schedule, instruction_set: str
) -> _train.Network:
    layers = [
        _train.Layer(
            op=layer.op,
            inputs=list(layer.inputs),
            channels=layer.channels,
            rows=layer.size[0],
            columns=layer.size[1],
            kernel=layer.weights[0][-1] if layer.weights and len(layer.weights[0]) == 4 else 1,
            stride=layer.stride,
            hidden=layer.weights[0][0] if layer.op == "excite" else 0,
            activation=layer.activation,
        )
        for layer in graph.layers
    ]
    return _train.Network(
        instruction_set,
        layers,
        weights,
        batch=schedule.batch,
        momentum=schedule.momentum,
        weight_decay=schedule.weight_decay,
        clip_norm=schedule.clip_norm,
    )
