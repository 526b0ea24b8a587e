"""The rows that a surrogate learns from."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench import _search
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import STANDARD_REPLICATES, Replicate
from nasnoise_bench.space import Space
from nasnoise_bench.store import Table
from nasnoise_bench.store.table import BASELINES, HASHED
from nasnoise_bench.wording import counted

LEAST_ARCHITECTURES = 30
MAX_ARCHITECTURES = 250_000


@dataclass(frozen=True, eq=False)
class Observations:
    """`arch` and `replicate` index `archs` and `replicates`. The standard replicates come first."""

    space: Space
    archs: tuple[str, ...]
    replicates: tuple[Replicate, ...]
    arch: NDArray[np.intp]
    replicate: NDArray[np.intp]
    dice: NDArray[np.float64]
    seconds: NDArray[np.float64]
    rows_hash: str = ""

    @cached_property
    def features(self) -> NDArray[np.float32]:
        return _search.features(self.archs, self.space.name_parts())

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.arch)

    def by_arch(self, values: NDArray) -> NDArray[np.float64]:
        """The mean of each architecture's rows."""
        return np.bincount(self.arch, values) / self.counts

    def only(self, kept: NDArray[np.bool_]) -> "Observations":
        """Keep the rows of the architectures that `kept` marks."""
        rows = kept[self.arch]
        return Observations(
            self.space,
            tuple(np.array(self.archs)[kept].tolist()),
            self.replicates,
            (np.cumsum(kept) - 1)[self.arch[rows]],
            self.replicate[rows],
            self.dice[rows],
            self.seconds[rows],
        )


def observe(
    table: Table, exclude: Collection[str] = (), least: int = LEAST_ARCHITECTURES
) -> Observations:
    """Read a table's rows, without baselines and without the samples in `exclude`."""
    samples = table.planned_samples()
    if unknown := [name for name in exclude if name not in samples]:
        raise InputError(f"{table.name} has no sample {unknown[0]!r}. It has: {list(samples)}.")
    left_out = {arch for name in (BASELINES, *exclude) for arch in samples.get(name, ())}
    rows = table.read([*HASHED, "seconds"])
    if len(rows):
        rows = rows.filter([arch not in left_out for arch in rows["arch"].to_pylist()])
    frame = rows.to_pandas()
    arch, archs = pd.factorize(frame["arch"])
    if not least <= len(archs) <= MAX_ARCHITECTURES:
        remedy = "Generate more" if len(archs) < least else "Leave samples out with --exclude"
        raise InputError(
            f"{table.name} has rows of {counted(len(archs), 'configuration')} to learn from, and "
            f"this takes {least} to {MAX_ARCHITECTURES:,}. {remedy}."
        )
    keys = list(map(Replicate._make, frame[list(Replicate._fields)].to_numpy().tolist()))
    replicates = dict.fromkeys([*map(Replicate.standard, range(STANDARD_REPLICATES)), *keys])
    numbers = {replicate: number for number, replicate in enumerate(replicates)}
    return Observations(
        table.info.configurations,
        tuple(archs),
        tuple(replicates),
        arch,
        np.array([numbers[key] for key in keys]),
        frame["dice"].to_numpy(float),
        frame["seconds"].to_numpy(float),
        table.content_hash(rows),
    )
