"""Which trainings share their batches, and which are stacked."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from nasnoise_bench.replicates import Replicate
from nasnoise_bench.space.configurations import Configuration, stored_configuration
from nasnoise_bench.space.genotype import NO_CELLS
from nasnoise_bench.store import Job
from nasnoise_bench.training.hyperparameters import AUGMENTATION_KEYS
from nasnoise_bench.training.schedule import OPTIMISER_KEYS

Jobs = tuple[Job, ...]  # a stack: trainings of one network, with tensors of the same shapes


def stream_key(job: Job) -> Job:
    """Jobs with equal keys get the same batches. The key omits all that batches ignore."""
    return Job(_for_batches(job.arch), Replicate(*job.replicate[:2], 0, *job.replicate[3:]))


@lru_cache(maxsize=2**14)
def _for_batches(arch: str) -> str:
    kept = stored_configuration(arch).without((*OPTIMISER_KEYS, "width"))
    return Configuration(NO_CELLS, kept.hyperparameters).name


def stack_key(arch: str) -> Configuration:
    """Configurations with equal keys can be members of one stack."""
    return stored_configuration(arch).without((*OPTIMISER_KEYS, *AUGMENTATION_KEYS))


def in_stacks(jobs: Iterable[Job], size: int) -> list[Jobs]:
    """Stack `size` replicates at a time, so that one network after another reuses their batches."""
    by_replicate: dict[Replicate, list[tuple[Configuration, Job]]] = defaultdict(list)
    for job in jobs:
        by_replicate[job.replicate].append((stack_key(job.arch), job))
    groups: list[dict[Configuration, list[Job]]] = []
    room = 0
    for own in by_replicate.values():
        # A replicate that shares no network with the group starts a new one, so stacks stay full.
        if not room or groups[-1].keys().isdisjoint(key for key, _ in own):
            groups.append(defaultdict(list))
            room = size
        room -= 1
        for key, job in own:
            groups[-1][key].append(job)
    return [
        tuple(alike[start : start + size])
        for group in groups
        for alike in group.values()
        for start in range(0, len(alike), size)
    ]
