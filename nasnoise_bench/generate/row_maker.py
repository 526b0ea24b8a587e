"""One training, from its key to its row."""

import math
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

from nasnoise_bench.data.arrays import BatchStream, Slices
from nasnoise_bench.data.prepared import PreparedDataset
from nasnoise_bench.data.streams import batch_stream
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import Job, Row, TableInfo
from nasnoise_bench.training.profile import Profile
from nasnoise_bench.training.train import train

Inputs = tuple[BatchStream, Slices, Slices | None]


@dataclass
class RowMaker:
    """The task that workers run. `engine` is a full name, from `resolve_engine`."""

    info: TableInfo
    prepared: PreparedDataset
    engine: str
    device: str = "cpu"
    _kept: tuple[Replicate, Inputs] | None = None

    @cached_property
    def profile(self) -> Profile:
        return Profile.from_dict(self.info.profile)

    def __call__(self, job: Job) -> Row:
        arch, replicate = job
        inputs = self._inputs(replicate)
        result = train(
            arch,
            self.profile.schedule,
            *inputs,
            init_seed=replicate.init_seed,
            engine=self.engine,
            device=self.device,
        )
        if math.isnan(result.dice):
            raise ValueError("Dice is undefined, since no validation case has a foreground")
        return Row(
            arch=arch,
            replicate=replicate,
            dice=result.dice,
            test_dice=_defined(result.test_dice),
            overlap=tuple(result.overlap.ravel().tolist()),
            predicted=tuple(result.predicted.ravel().tolist()),
            curve=tuple(map(_defined, result.curve)),
            train_loss=result.train_loss,
            seconds=max(round(result.seconds, 4), 1e-4),
            parameters=result.parameters,
            flops=result.flops,
            status=result.status,
            stream=inputs[0].digest,
            engine=result.engine,
            hardware=_hardware(self.device),
            version=_version(),
        )

    def stream(self, replicate: Replicate, steps: int) -> BatchStream:
        return batch_stream(
            self.prepared,
            self.info.split(replicate)[0],
            self.profile.augmentation,
            steps=steps,
            batch=self.profile.schedule.batch,
            order_seed=replicate.order_seed,
            augment_seed=replicate.augment_seed,
        )

    def _inputs(self, replicate: Replicate) -> Inputs:
        """Jobs come replicate by replicate, so the last one's inputs are kept."""
        if self._kept is None or self._kept[0] != replicate:
            self._kept = None
            schedule = self.profile.schedule
            _, validation, test = self.info.split(replicate)
            stream = self.stream(replicate, schedule.epochs * schedule.steps_per_epoch)
            slices = self.prepared.slices
            self._kept = replicate, (stream, slices(validation), slices(test) if test else None)
        return self._kept[1]


def _defined(score: float | None) -> float | None:
    return None if score is None or math.isnan(score) else score


@cache
def _version() -> str:
    return version("nasnoise-bench")


@cache
def _hardware(device: str) -> str:
    if device == "cuda":
        import torch

        return torch.cuda.get_device_name()
    with suppress(OSError):
        if model := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return model[1].strip()
    return platform.processor() or platform.machine()
