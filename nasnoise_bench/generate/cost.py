"""What a list of jobs will cost here, from timing a few steps of a few of them."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nasnoise_bench.data.arrays import BatchStream, Slices
from nasnoise_bench.generate.row_maker import RowMaker
from nasnoise_bench.space import Graph
from nasnoise_bench.store import Job
from nasnoise_bench.training.train import build_network, graph_for

_COUNTED, _TIMED, _STEPS = 400, 16, 5


@dataclass(frozen=True)
class Cost:
    trainings: int
    streams: int
    seconds: float  # on one worker, as if no batch stream were cached


def estimate(maker: RowMaker, jobs: Sequence[Job]) -> Cost:
    """FLOPs vary widely, so they are counted for many jobs, and timed for one job in each band."""
    if not jobs:
        return Cost(0, 0, 0.0)
    schedule, replicate = maker.profile.schedule, jobs[0].replicate
    steps = schedule.epochs * schedule.steps_per_epoch
    _, validation, test = maker.info.split(replicate)
    scored = maker.prepared.slices(validation + test)
    validated = int(scored.starts[len(validation)]) if test else len(scored.labels)
    extra_checks = sum(
        e <= schedule.epochs - schedule.averaged_epochs for e in schedule.checkpoints
    )
    predicted = schedule.averaged_epochs * len(scored.labels) + extra_checks * validated

    maker.stream(replicate, 1)  # Imports are not part of the cost.
    start = time.process_time()
    stream = maker.stream(replicate, 10 * _STEPS)
    stream_seconds = (time.process_time() - start) * steps / (10 * _STEPS)
    streams = len({job.replicate._replace(init_seed=0) for job in jobs})

    counted = random.Random(0).sample(jobs, min(_COUNTED, len(jobs)))
    graphs = sorted(
        (graph_for(job.arch, schedule, scored) for job in counted), key=lambda g: g.flops
    )
    total = 0.0
    for band in np.array_split(np.arange(len(graphs)), min(_TIMED, len(graphs))):
        typical = graphs[band[len(band) // 2]]
        step, one_slice = _time(maker, typical, stream, scored)
        flops = sum(graphs[number].flops for number in band)
        total += (steps * step + predicted * one_slice) * flops / typical.flops
    return Cost(len(jobs), streams, total * len(jobs) / len(graphs) + streams * stream_seconds)


def _time(
    maker: RowMaker, graph: Graph, stream: BatchStream, scored: Slices
) -> tuple[float, float]:
    """The seconds for a training step, and for predicting a slice."""
    schedule = maker.profile.schedule
    clock = time.process_time if maker.device == "cpu" else time.perf_counter
    network = build_network(graph, schedule, 0, maker.engine)
    images = scored.images[: 2 * schedule.batch]
    softmax = np.zeros((len(images), scored.reference.shape[1] + 1, *images.shape[2:]), np.float32)
    network.train(stream.images[:1], stream.labels[:1], 0.0)
    start = clock()
    network.train(stream.images[:_STEPS], stream.labels[:_STEPS], 0.0)
    trained = clock()
    network.predict(images, softmax)
    return (trained - start) / _STEPS, (clock() - trained) / len(images)
