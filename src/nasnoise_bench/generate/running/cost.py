"""What a list of jobs will cost here, from timing a few steps of a few of them."""

import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass

import numpy as np

from nasnoise_bench.arguments import count_cores
from nasnoise_bench.data.arrays import Batches, Scored
from nasnoise_bench.data.batches.spool import spool_slots
from nasnoise_bench.generate.planning.order import stack_key, stream_key
from nasnoise_bench.generate.running.row_maker import RowMaker
from nasnoise_bench.space.configurations import network_of
from nasnoise_bench.store import Job
from nasnoise_bench.training.network import Network
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.scoring import count_windows
from nasnoise_bench.training.train import build_network, graph_for

_COUNTED = 400


@dataclass(frozen=True)
class Cost:
    trainings: int
    streams: int
    seconds: float  # on one worker, as if no batch stream were cached
    stream_seconds: float = 0.0  # to make the streams on one core; a GPU run uses all cores


def estimate(maker: RowMaker, jobs: Sequence[Job], speedup: float = 1) -> Cost:
    """`speedup` says how much faster the networks will run elsewhere."""
    by_size: dict[tuple, list[Job]] = defaultdict(list)
    for job in jobs:
        by_size[stack_key(job.arch).hyperparameters].append(job)
    costs = [astuple(_estimate(maker, alike, speedup)) for alike in by_size.values()]
    return Cost(*map(sum, zip((0, 0, 0.0, 0.0), *costs, strict=True)))


def _estimate(maker: RowMaker, jobs: Sequence[Job], speedup: float) -> Cost:
    """All the jobs must have the same width, batch size and number of steps."""
    arch, replicate = jobs[0]
    patches, shape = maker.prepared.preprocessing.patches, maker.stream_shape(arch)
    # A step on patches takes about a hundred times as long, so fewer are timed.
    bands, timed_steps, made_steps = (4, 1, 4) if patches else (16, 5, 50)
    scored = maker.scored(replicate)

    maker.stream(replicate, 1, arch).batches(range(1))  # Imports are not part of the cost.
    start = time.process_time()
    images, labels = maker.stream(replicate, made_steps, arch).batches(range(made_steps))
    step_seconds = (time.process_time() - start) / made_steps
    shared = not patches or spool_slots(shape) > 0
    streams = len(set(map(stream_key, jobs))) if shared else len(jobs)
    making = streams * shape[0] * step_seconds

    batches = images[:timed_steps], labels[:timed_steps]
    timer = _Timer(maker, maker.profile_for(arch).schedule, batches, scored)
    named = Counter(job.arch for job in jobs if maker.baseline(job.arch))
    total = sum(count * timer.of_baseline(name) for name, count in named.items())
    if networks := [network_of(job.arch) for job in jobs if job.arch not in named]:
        total += len(networks) * timer.mean_of(networks, bands)
    cores = count_cores() if maker.device == "cuda" else 1
    return Cost(len(jobs), streams, total / speedup + making / cores, making)


@dataclass(frozen=True)
class _Timer:
    """Each method gives the seconds of a whole training."""

    maker: RowMaker
    schedule: Schedule
    batches: Batches
    scored: Sequence[Scored]

    def mean_of(self, archs: list[str], bands: int) -> float:
        """FLOPs vary widely, so they are counted for many, and timed for one in each band."""
        schedule = self.schedule
        counted = random.Random(0).sample(archs, min(_COUNTED, len(archs)))
        graphs = [graph_for(arch, schedule, self.scored[0]) for arch in counted]
        graphs.sort(key=lambda graph: graph.flops)
        total = 0.0
        for band in np.array_split(np.arange(len(graphs)), min(bands, len(set(counted)))):
            typical = graphs[band[len(band) // 2]]
            seconds = self._time(build_network(typical, schedule, 0, self.maker.engine))
            total += seconds * sum(graphs[number].flops for number in band) / typical.flops
        return total / len(graphs)

    def of_baseline(self, name: str) -> float:
        from nasnoise_bench.training.baselines.train import build_baseline

        maker, baseline = self.maker, self.maker.baseline(name)
        assert baseline is not None
        schedule = self.schedule
        return self._time(build_baseline(baseline, schedule, self.scored[0], 0, maker.device)[0])

    def _time(self, network: Network) -> float:
        schedule, (images, labels) = self.schedule, self.batches
        clock = time.process_time if self.maker.device == "cpu" else time.perf_counter
        shown = np.concatenate(images[:2])
        classes = self.scored[0].reference.shape[1] + 1
        softmax = np.zeros((len(shown), classes, *shown.shape[2:]), np.float32)
        with _one_thread():
            network.train(images[:1], labels[:1], 0.0)
            start = clock()
            network.train(images, labels, 0.0)
            trained = clock()
            network.predict(shown, softmax)
            step, window = (trained - start) / len(images), (clock() - trained) / len(shown)
        windows = list(map(count_windows, self.scored))
        checks = sum(e <= schedule.epochs - schedule.averaged_epochs for e in schedule.checkpoints)
        predicted = schedule.averaged_epochs * sum(windows) + checks * windows[0]
        return schedule.epochs * schedule.steps_per_epoch * step + predicted * window


@contextmanager
def _one_thread() -> Iterator[None]:
    """Use one thread, as a worker does. PyTorch's idle threads would otherwise count as work."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
