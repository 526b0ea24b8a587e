"""The trainings of the two shipped tables, for the scripts that measure the engine and recipe."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nasnoise_bench.data.arrays import BatchStream, Slices
from nasnoise_bench.generate.cohort import Choices, row_maker_for
from nasnoise_bench.generate.row_maker import RowMaker
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.space import get_space
from nasnoise_bench.training.profile import load_profile
from nasnoise_bench.training.schedule import Schedule

PROFILE = load_profile("small")


@dataclass(frozen=True)
class Workload:
    dataset: str
    space: str
    cases: int | None
    test_cases: int

    @property
    def folder(self) -> Path:
        if "NASNOISE_TEST_DATA" not in os.environ:
            sys.exit("Set NASNOISE_TEST_DATA to a folder with scans/hippocampus and scans/acdc.")
        return Path(os.environ["NASNOISE_TEST_DATA"]) / "scans" / self.dataset

    def architectures(self, count: int, seed: int, shaped: bool = True) -> tuple[str, ...]:
        return get_space(self.space).sample_many(count, seed, shaped=shaped)

    def inputs(
        self, replicate: Replicate, schedule: Schedule = PROFILE.schedule
    ) -> tuple[BatchStream, Slices, Slices | None]:
        """The batches, the validation slices and the test slices."""
        maker = _maker(self)
        _, validation, test = maker.info.split(replicate)
        stream = maker.stream(replicate, schedule.epochs * schedule.steps_per_epoch)
        assert isinstance(stream, BatchStream)  # `small` has no patches
        slices = maker.prepared.slices
        return stream, slices(validation), slices(test) if test else None


@cache
def _maker(workload: Workload) -> RowMaker:
    choices = Choices(space=workload.space, cases=workload.cases, test_cases=workload.test_cases)
    return row_maker_for(None, workload.folder, choices)


WORKLOADS = {
    "hippocampus-core": Workload("hippocampus", "core", 30, 90),
    "acdc-full": Workload("acdc", "full", None, 0),
}
