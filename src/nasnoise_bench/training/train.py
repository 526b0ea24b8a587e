"""One training, on either engine."""

import time

import numpy as np

from nasnoise_bench.data.arrays import Scored, Stream
from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.space import Graph, build_graph
from nasnoise_bench.training import native_engine
from nasnoise_bench.training.loop import Fit, fit
from nasnoise_bench.training.network import Network, initial_weights
from nasnoise_bench.training.result import Status, TrainingResult
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.stopwatch import Stopwatch

DEVICES = ("cpu", "cuda")


def resolve_engine(engine: str, device: str, schedule: Schedule) -> str:
    """The full name of the engine that a choice means here, such as "native-avx2"."""
    if device not in DEVICES:
        raise InputError(f"There is no device {device!r}. Choose one of: {', '.join(DEVICES)}.")
    if engine == "auto":
        engine = "native" if device == "cpu" and native_engine.can_train(schedule) else "torch"
    if engine in ("torch", f"torch-{device}"):
        return _resolve_torch(device)
    natives = native_engine.engines()
    if engine not in ("native", *natives):
        choices = ", ".join(["auto", "native", *natives, "torch"])
        raise InputError(f"There is no engine {engine!r} here. Choose one of: {choices}.")
    if device != "cpu":
        raise InputError("The native engine runs on the CPU. For a GPU, use --engine torch.")
    if not native_engine.can_train(schedule):
        raise InputError(
            f"The native engine needs a width and a batch that are multiples of 8, not "
            f"{schedule.width} and {schedule.batch}. Change the profile, or use --engine torch."
        )
    return natives[0] if engine == "native" else engine


def _resolve_torch(device: str) -> str:
    require_extra("torch", "torch")
    if device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise InputError("PyTorch finds no GPU. Install its CUDA build, or use --device cpu.")
    return f"torch-{device}"


def graph_for(arch: str, schedule: Schedule, scored: Scored) -> Graph:
    modalities, rows, columns = scored.input_shape
    classes = scored.reference.shape[1] + 1
    return build_graph(
        arch, width=schedule.width, modalities=modalities, classes=classes, size=(rows, columns)
    )


def build_network(graph: Graph, schedule: Schedule, init_seed: int, engine: str) -> Network:
    """An untrained network. `engine` is a full name, from `resolve_engine`."""
    weights = initial_weights(graph, init_seed)
    kind, variant = engine.split("-")
    if kind == "native":
        instruction_set = native_engine.instruction_set_for(engine)
        return native_engine.native_network(graph, weights, schedule, instruction_set)
    from nasnoise_bench.training.torch_engine import TorchNetwork
    from nasnoise_bench.training.torch_module import GraphModule

    return TorchNetwork(GraphModule(graph, weights), schedule, device=variant)


def train(
    arch: str,
    schedule: Schedule,
    stream: Stream,
    validation: Scored,
    test: Scored | None = None,
    *,
    init_seed: int,
    engine: str = "auto",
    device: str = "cpu",
) -> TrainingResult:
    engine = resolve_engine(engine, device, schedule)
    if engine.startswith("torch"):
        from nasnoise_bench.training.torch_engine import start_up

        start_up(device)
    stopwatch = Stopwatch(time.thread_time if engine.startswith("native") else time.perf_counter)
    stream = stopwatch.excluding(stream)
    graph = graph_for(arch, schedule, validation)
    scored = [validation] if test is None else [validation, test]
    outcome = fit(build_network(graph, schedule, init_seed, engine), schedule, stream, *scored)
    return result_of(outcome, validation, stopwatch.seconds, graph.parameters, graph.flops, engine)


def result_of(
    outcome: Fit, validation: Scored, seconds: float, parameters: int, flops: int, engine: str
) -> TrainingResult:
    predictions = outcome.predictions
    return TrainingResult(
        dice=predictions[0].dice,
        test_dice=predictions[1].dice if len(predictions) > 1 else None,
        overlap=np.concatenate([prediction.overlap for prediction in predictions]),
        predicted=np.concatenate([prediction.predicted for prediction in predictions]),
        curve=outcome.curve,
        train_loss=outcome.loss,
        seconds=seconds,
        parameters=parameters,
        flops=flops,
        status=_status(outcome, validation),
        engine=engine,
    )


def _status(outcome: Fit, validation: Scored) -> Status:
    if outcome.loss is None:
        return "diverged"
    never_predicted = ~outcome.predictions[0].predicted.any(axis=0)
    return "collapsed" if (never_predicted & validation.reference.any(axis=0)).any() else "ok"
