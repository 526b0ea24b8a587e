"""Which trainings a table should hold, and in which order they run."""

import hashlib
import random
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from operator import index

from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.planning.order import in_stacks
from nasnoise_bench.replicates import FOLDS, STANDARD_PARTITIONS, Replicate
from nasnoise_bench.space import Block, Move, Space, canonical
from nasnoise_bench.space.genotype import CELLS
from nasnoise_bench.space.spaces import Point
from nasnoise_bench.store import Job
from nasnoise_bench.store.rows import MAX_INDEX
from nasnoise_bench.training.baselines import Baseline

MAX_TRAININGS = 5_000_000
MAX_NUMBERS = 100_000
SOURCES = ("split", "init", "order", "augment")
DRAWS = ("all", "uniform", "shaped", "small")
MAX_SMALL = 20_000  # Beyond this, most draws of a small network repeat an earlier one.
_SMALL_SIZES = range(6)  # in cells
# A spread part trains this many architectures on one replicate before it turns to the next.
_ROUND = 4


@dataclass(frozen=True)
class Part:
    """Each configuration trains on every replicate. With `spread`, each gets just one, in turn."""

    name: str
    sample: str
    archs: tuple[str, ...]
    replicates: tuple[Replicate, ...]
    spread: bool = False
    baselines: tuple[Baseline, ...] = ()  # the `archs` that lie outside the space

    @property
    def size(self) -> int:
        return len(self.archs) * (1 if self.spread else len(self.replicates))

    def jobs(self) -> Iterator[Job]:
        """The jobs come replicate by replicate, since a replicate's trainings share batches."""
        if not self.spread:
            yield from (
                Job(arch, replicate) for replicate in self.replicates for arch in self.archs
            )
            return
        count = len(self.replicates)
        for start in range(0, len(self.archs), _ROUND * count):
            archs = self.archs[start : start + _ROUND * count]
            for place, replicate in enumerate(self.replicates):
                yield from (Job(arch, replicate) for arch in archs[place::count])


@dataclass(frozen=True)
class Plan:
    """Parts in order. `only` and `shard` narrow the work without changing what any job is."""

    parts: tuple[Part, ...]
    only: Callable[[Replicate], bool] = lambda replicate: True
    shard: tuple[int, int] = (0, 1)
    stack: int = 1  # the shards get whole stacks of this size

    def __post_init__(self) -> None:
        check_size(sum(part.size for part in self.parts))

    def jobs(self) -> list[Job]:
        jobs = dict.fromkeys(job for part in self.parts for job in part.jobs())
        number, shards = self.shard
        chosen = [job for job in jobs if self.only(job.replicate)]
        if shards == 1 or self.stack == 1:
            return chosen[number::shards]
        return [job for stack in in_stacks(chosen, self.stack)[number::shards] for job in stack]

    def replicates(self) -> Iterator[Replicate]:
        return filter(self.only, (each for part in self.parts for each in part.replicates))

    @property
    def baselines(self) -> tuple[Baseline, ...]:
        return tuple(dict.fromkeys(baseline for part in self.parts for baseline in part.baselines))

    def with_parts(self, names: Collection[str]) -> "Plan":
        known = [part.name for part in self.parts]
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"The plan has no part {unknown[0]!r}. It has: {', '.join(known)}.")
        return replace(self, parts=tuple(part for part in self.parts if part.name in names))


def check_size(trainings: int) -> None:
    if trainings > MAX_TRAININGS:
        raise InputError(
            f"The plan has {trainings:,} trainings, and the limit is {MAX_TRAININGS:,}. Split it."
        )


def crossed(space: Space, archs: Iterable[Point]) -> tuple[str, ...]:
    """Name the configurations. A network alone stands for all combinations of hyperparameters."""
    names: dict[str, None] = {}
    for arch in archs:
        names |= dict.fromkeys(space.crossed(arch))
        check_size(len(names))
    return tuple(names)


def check_replicate(replicate: Sequence[int]) -> Replicate:
    try:
        checked = Replicate(*map(index, replicate))
    except TypeError:
        raise InputError(
            f"{repr(replicate)[:60]} is not a replicate. Give a partition, a fold and three seeds, "
            "as replicates.setup_cells returns them."
        ) from None
    if not (min(checked) >= 0 and max(checked) <= MAX_INDEX and checked.fold < FOLDS):
        raise InputError(
            f"There is no {checked}. Folds go from 0 to {FOLDS - 1}, the others to {MAX_INDEX}."
        )
    return checked


def draw(space: Space, how: str, count: int | None = None, seed: int = 0) -> tuple[str, ...]:
    """Configurations in random order, so that any first few of them are a fair sample too."""
    if how != "all":
        if count is None:
            raise InputError(f"Say how many {how} configurations to draw, with count.")
        if how == "small":
            return _draw_small(space, count, seed)
        return space.sample_many(count, seed, shaped=how == "shaped")
    return tuple(
        sorted(space.architectures, key=lambda a: hashlib.sha256(f"{seed}/{a}".encode()).digest())
    )


def _draw_small(space: Space, count: int, seed: int) -> tuple[str, ...]:
    """Draw networks of 0 to 5 uniform cells in turn. The smallest sizes soon have no new ones."""
    if space.name != "full" or space.grid or not 0 < count <= MAX_SMALL:
        raise InputError(
            f"A small draw takes 1 to {MAX_SMALL:,} networks of the space full, without a grid. "
            "Mend count, or draw uniform configurations."
        )
    # random() is the one method whose sequence Python promises to keep.
    uniform, sizes = random.Random(seed).random, cycle(_SMALL_SIZES)
    found: dict[str, None] = {}
    while len(found) < count:
        size = next(sizes)
        moves, blocks = (
            [int(uniform() * len(kind)) for _ in range(size)] for kind in (Move, Block)
        )
        dropped = [0] * (CELLS - size)
        found[canonical([*moves, *dropped, *blocks, *dropped])] = None
    return tuple(found)


def grid(
    partitions: Sequence[int] = range(STANDARD_PARTITIONS),
    folds: Sequence[int] = range(FOLDS),
    seeds: Sequence[int | None] = (None,),
) -> tuple[Replicate, ...]:
    """Cross each split with each seed. The seed None stands for the split's own seed."""
    check_size(len(partitions) * len(folds) * len(seeds))
    return tuple(
        check_replicate(Replicate.of_split(partition, fold, seed))
        for partition in partitions
        for seed in seeds
        for fold in folds
    )


def varying(source: str, values: int) -> tuple[Replicate, ...]:
    """Replicate 0, with one source of variance set to 0, 1, 2, ... and the others held."""
    if source == "split":
        return tuple(Replicate.of_split(*divmod(value, FOLDS), seed=0) for value in range(values))
    base = Replicate.standard(0)
    return tuple(base._replace(**{f"{source}_seed": value}) for value in range(values))


def parse_numbers(text: str, what: str, highest: int = MAX_INDEX) -> tuple[int, ...]:
    """Read text such as "0-2,5"."""
    numbers: dict[int, None] = {}
    for piece in text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,10})\s*(?:[-–]\s*([0-9]{1,10})\s*)?", piece)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span or span[-1] > highest or len(numbers) + len(span) > MAX_NUMBERS:
            raise InputError(
                f"{what} is {text[:60]!r}. Give numbers or rising ranges from 0 to {highest}, such "
                f"as 0-2,4, and at most {MAX_NUMBERS:,} in all."
            )
        numbers |= dict.fromkeys(span)
    return tuple(numbers)


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not match or int(match[1]) > int(match[2]) or int(match[2]) == 0:
        raise InputError(f"--shard is {text[:60]!r}. Give I/N with I from 1 to N, such as 2/8.")
    # N/N and 0/N are one shard, so that counting from 0 and from 1 both cover the plan.
    return int(match[1]) % int(match[2]), int(match[2])
