"""The trainings of the two shipped tables, for the scripts that measure the engine and recipe."""

import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nasnoise_bench.data.arrays import BatchStream, Slices
from nasnoise_bench.data.dataset import open_dataset, select_cases
from nasnoise_bench.data.prepared import PreparedDataset, prepare
from nasnoise_bench.data.streams import batch_stream
from nasnoise_bench.replicates import Replicate, deal_folds, deal_test_groups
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
        prepared = _prepared(self)
        subjects = list(dict.fromkeys(case.subject for case in prepared.cases))
        dealt = len(subjects) - self.test_cases
        cohort, test = subjects[:dealt], subjects[dealt:]

        def cases_of(chosen: Collection[str]) -> list[str]:
            return [case.id for case in prepared.cases if case.subject in chosen]

        held_out = deal_folds(cohort, replicate.partition)[replicate.fold]
        tested = deal_test_groups(test)[replicate.test_group]
        stream = batch_stream(
            prepared,
            cases_of(set(cohort) - set(held_out)),
            PROFILE.augmentation,
            steps=schedule.epochs * schedule.steps_per_epoch,
            batch=schedule.batch,
            order_seed=replicate.order_seed,
            augment_seed=replicate.augment_seed,
        )
        validation = prepared.slices(cases_of(held_out))
        return stream, validation, prepared.slices(cases_of(tested)) if tested else None


@cache
def _prepared(workload: Workload) -> PreparedDataset:
    dataset = open_dataset(workload.folder)
    cohort, test = select_cases(dataset, workload.cases, workload.test_cases)
    return prepare(dataset, cohort + test, PROFILE.preprocessing_for(dataset.preset))


WORKLOADS = {
    "hippocampus-core": Workload("hippocampus", "core", 30, 90),
    "acdc-full": Workload("acdc", "full", None, 0),
}
