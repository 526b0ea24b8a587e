"""One training, from its key to its row."""

import math
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path

from nasnoise_bench.data.arrays import Scored, Stream
from nasnoise_bench.data.preparing.prepared import PreparedDataset
from nasnoise_bench.generate.planning.order import stream_key
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.space.configurations import network_of, stored_configuration
from nasnoise_bench.space.genotype import NO_CELLS
from nasnoise_bench.space.variables import Number
from nasnoise_bench.store import Job, Row, TableInfo
from nasnoise_bench.training.baselines import Baseline
from nasnoise_bench.training.batches import training_stream
from nasnoise_bench.training.hyperparameters import configured
from nasnoise_bench.training.profile import Profile
from nasnoise_bench.training.result import TrainingResult
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.train import train

_PROCESSORS = Path("/proc/cpuinfo")
_KEPT_STREAMS = 16


@dataclass
class RowMaker:
    """`engine` is a full name, from `resolve_engine`."""

    info: TableInfo
    prepared: PreparedDataset
    engine: str
    device: str = "cpu"
    baselines: tuple[Baseline, ...] = ()
    # Jobs come replicate by replicate, so the inputs of the last replicate are kept.
    _replicate: Replicate | None = field(default=None, init=False)
    _streams: dict[Job, Stream] = field(default_factory=dict, init=False)
    _scored: tuple[Scored, ...] = field(default=(), init=False)

    @cached_property
    def profile(self) -> Profile:
        """The table's profile, before a configuration's hyperparameters change it."""
        return Profile.from_dict(self.info.profile)

    def profile_for(self, arch: str) -> Profile:
        return _configured(self.profile, stored_configuration(arch).hyperparameters)

    def stream_shape(self, arch: str) -> tuple[int, ...]:
        """The shape of one training's images: (steps, batch, modalities, rows, columns)."""
        return self._shape(self.profile_for(arch).schedule)

    @property
    def largest_stream_shape(self) -> tuple[int, ...]:
        """A shape that has room for the stream of any configuration or baseline of the table."""
        most = {name: values[-1] for name, values in self.info.configurations.grid.items()}
        profiles = self.profile, configured(self.profile, most)
        return max((self._shape(profile.schedule) for profile in profiles), key=math.prod)

    def _shape(self, schedule: Schedule) -> tuple[int, ...]:
        steps, prepared = schedule.epochs * schedule.steps_per_epoch, self.prepared
        modalities = len(prepared.dataset.modalities)
        return steps, schedule.batch, modalities, *prepared.preprocessing.window

    def rows(self, jobs: Sequence[Job], streams: Sequence[Stream]) -> list[Row]:
        return list(map(self, jobs, streams))

    def __call__(self, job: Job, stream: Stream | None = None) -> Row:
        """Train a job. `stream`, if given, holds the job's batches, made beforehand."""
        arch, replicate = job
        own, scored = self.inputs(job)
        stream = stream or own
        schedule, seed, device = self.profile_for(arch).schedule, replicate.init_seed, self.device
        if baseline := self.baseline(arch):
            from nasnoise_bench.training.baselines.train import train_baseline

            result = train_baseline(
                baseline, schedule, stream, *scored, init_seed=seed, device=device
            )
        else:
            network, engine = network_of(arch), self.engine
            result = train(
                network, schedule, stream, *scored, init_seed=seed, engine=engine, device=device
            )
        return self.row(job, result, stream.digest)

    def baseline(self, arch: str) -> Baseline | None:
        return next((baseline for baseline in self.baselines if baseline.name == arch), None)

    def row(self, job: Job, result: TrainingResult, stream: str) -> Row:
        if math.isnan(result.dice):
            raise ValueError("Dice is undefined, since no validation case has a foreground")
        counts, decimals = self.info.rows.case_counts, self.info.rows.curve_decimals
        return Row(
            arch=job.arch,
            replicate=job.replicate,
            dice=result.dice,
            test_dice=_defined(result.test_dice),
            overlap=tuple(result.overlap.ravel().tolist()) if counts else (),
            predicted=tuple(result.predicted.ravel().tolist()) if counts else (),
            curve=tuple(_defined(score, decimals) for score in result.curve),
            train_loss=_defined(result.train_loss, decimals),
            seconds=max(round(result.seconds, 4), 1e-4),
            parameters=result.parameters,
            flops=result.flops,
            status=result.status,
            stream=stream,
            engine=result.engine,
            hardware=_hardware(self.device),
            version=_version(),
        )

    def stream(self, replicate: Replicate, steps: int, arch: str = NO_CELLS) -> Stream:
        training, profile = self.info.split(replicate)[0], self.profile_for(arch)
        seeds = replicate.order_seed, replicate.augment_seed
        return training_stream(self.prepared, training, profile, steps, *seeds)

    def inputs(self, job: Job) -> tuple[Stream, tuple[Scored, ...]]:
        """The batches, and the cases to score: validation, and test if there are any."""
        arch, replicate = key = stream_key(job)
        if replicate != self._replicate or len(self._streams) > _KEPT_STREAMS:
            self._streams, self._scored = {}, self.scored(replicate)
            self._replicate = replicate
        if key not in self._streams:
            self._streams[key] = self.stream(replicate, self.stream_shape(arch)[0], arch)
        return self._streams[key], self._scored

    def scored(self, replicate: Replicate) -> tuple[Scored, ...]:
        return tuple(self.prepared.scored(ids) for ids in self.info.split(replicate)[1:] if ids)


@lru_cache(maxsize=4096)
def _configured(profile: Profile, hyperparameters: tuple[tuple[str, Number], ...]) -> Profile:
    return configured(profile, dict(hyperparameters))


def _defined(score: float | None, decimals: int | None = None) -> float | None:
    if score is None or math.isnan(score):
        return None
    return score if decimals is None else round(score, decimals)


@cache
def _version() -> str:
    return version("nasnoise-bench")


@cache
def _hardware(device: str) -> str:
    if device == "cuda":
        import torch

        return torch.cuda.get_device_name()
    with suppress(OSError):
        if model := re.search(r"^model name\s*: (.+)", _PROCESSORS.read_text("utf-8"), re.M):
            return model[1].strip()
    return platform.processor() or platform.machine()
