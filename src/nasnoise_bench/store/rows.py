"""The columns of a table, and the rule that picks one row for each key."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import arrays

KEY = ("arch", *Replicate._fields)
"""The names of the columns that identify a training."""
# Of two rows with one key, the first in this order counts. The score comes last, so that the
# choice favours neither high nor low ones.
PRECEDENCE = ("engine", "stream", "seconds", "hardware", "version", "dice")
# A retraining on the same engine must reproduce these columns.
RESULTS = ("dice", "test_dice", "overlap", "predicted", "curve", "train_loss", "status")
CASE_COUNTS = ("overlap", "predicted")
MAX_INDEX = 2**31 - 1
_ROWS_PER_SLICE = 200  # Taking a slice costs as much as taking this many single rows.

SCHEMA = pa.schema(
    [
        ("arch", pa.string()),
        *((name, pa.int32()) for name in Replicate._fields),
        ("dice", pa.float64()),
        ("test_dice", pa.float64()),
        ("overlap", pa.list_(pa.int32())),
        ("predicted", pa.list_(pa.int32())),
        ("curve", pa.list_(pa.float64())),
        ("train_loss", pa.float64()),
        ("seconds", pa.float64()),
        ("parameters", pa.int64()),
        ("flops", pa.int64()),
        *((name, pa.string()) for name in ("status", "stream", "engine", "hardware", "version")),
    ]
)


class Job(NamedTuple):
    """The key of a training. It equals the plain pair (arch, replicate).

    Attributes:
        arch: A configuration's name.
        replicate: Its split and seeds, as `replicates.setup_cells` gives them.
    """

    arch: str
    replicate: Replicate

    def __str__(self) -> str:
        partition, fold, *seeds = self.replicate
        shown = seeds[0] if len(set(seeds)) == 1 else "/".join(map(str, seeds))
        return f"{self.arch} (partition {partition}, fold {fold}, seed {shown})"


@dataclass(frozen=True)
class Row:
    """One training.

    Attributes:
        arch: A configuration's name, or a baseline's.
        replicate: Its split and seeds.
        dice: The score on the validation cases.
        test_dice: The score on the replicate's test group, if it has one.
        overlap: Voxels in both the prediction and the mask. They go case by case, validation
            before test, then class by class. Empty in a table that keeps no counts.
        predicted: Voxels in the prediction, in the same order.
        curve: Validation Dice at the profile's checkpoints. None after a divergence.
        train_loss: The last epoch's mean loss. None after a divergence.
        seconds: The time that it took.
        parameters: The number of the network's weights.
        flops: Its operations to predict one slice.
        status: `ok`, `collapsed` or `diverged`.
        stream: The hash of its batches.
        engine: What trained it.
        hardware: The processor or GPU that trained it.
        version: The version of this package that trained it.
    """

    arch: str
    replicate: Replicate
    dice: float
    test_dice: float | None
    overlap: tuple[int, ...]
    predicted: tuple[int, ...]
    curve: tuple[float | None, ...]
    train_loss: float | None
    seconds: float
    parameters: int
    flops: int
    status: str
    stream: str
    engine: str
    hardware: str
    version: str

    @property
    def job(self) -> Job:
        return Job(self.arch, self.replicate)

    def same_results(self, other: "Row") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in RESULTS)


def to_arrow(rows: Iterable[Row]) -> pa.Table:
    return pa.Table.from_pylist([vars(row) | row.replicate._asdict() for row in rows], SCHEMA)


def from_arrow(rows: pa.Table) -> list[Row]:
    found = []
    for record in rows.select([n for n in SCHEMA.names if n in rows.column_names]).to_pylist():
        replicate = Replicate(*(record.pop(name) for name in Replicate._fields))
        lists = {name: tuple(record.get(name, ())) for name in (*CASE_COUNTS, "curve")}
        found.append(Row(replicate=replicate, **record | lists))
    return found


def jobs_of(rows: pa.Table) -> list[Job]:
    columns = (rows[name].to_pylist() for name in KEY)
    return [Job(arch, Replicate(*rest)) for arch, *rest in zip(*columns, strict=True)]


def configuration_groups(rows: pa.Table) -> tuple[pa.Array, NDArray[np.int64]]:
    """Group neighbouring rows by `arch`. Returns each group's name, and each row's group."""
    import pyarrow.compute as pc

    names = arrays.whole(rows["arch"])
    begins = np.ones(len(names), bool)
    begins[1:] = arrays.to_numpy(pc.not_equal(names[1:], names[:-1]).cast(pa.uint8()))
    return names.take(arrays.of_indices(np.flatnonzero(begins))), np.cumsum(begins) - 1


def merged(parts: Sequence[pa.Table]) -> pa.Table | None:
    """Merge tables that are each sorted by key into one. Returns None if a key occurs twice.

    Sorting compares names slowly, so this sorts the names alone. Only the rows of a configuration
    that is in several parts are then sorted by replicate.
    """
    import pyarrow.compute as pc

    rows = pa.concat_tables(parts).combine_chunks()
    names, groups = configuration_groups(rows)
    ranks = arrays.to_numpy(pc.rank(names, tiebreaker="dense"))[groups].astype(np.int64)
    order = np.argsort(ranks, kind="stable")
    origins = np.repeat(np.arange(len(parts)), list(map(len, parts)))[order]
    ranks = ranks[order]
    is_shared = np.zeros(len(names) + 1, bool)
    is_shared[ranks[1:][(ranks[1:] == ranks[:-1]) & (origins[1:] != origins[:-1])]] = True
    places = np.flatnonzero(is_shared[ranks])
    keys = np.array([ranks[places], *(arrays.to_numpy(rows[n])[order[places]] for n in KEY[1:])])
    by_key = np.lexsort(keys[::-1])
    if (np.diff(keys[:, by_key]) == 0).all(axis=0).any():
        return None
    order[places] = order[places][by_key]
    # Slices are copied far faster than single rows, where a few rows join many.
    starts = np.flatnonzero(np.diff(order, prepend=-2) != 1)
    if not 0 < len(starts) < len(order) / _ROWS_PER_SLICE:
        return rows.take(arrays.of_indices(order))
    spans = zip(order[starts].tolist(), np.diff(starts, append=len(order)).tolist(), strict=True)
    return pa.concat_tables(rows.slice(*span) for span in spans).combine_chunks()


def one_per_key(
    rows: pa.Table, key: Sequence[str] = KEY, precedence: Sequence[str] = PRECEDENCE
) -> pa.Table:
    """Keep each key's first row in the order of `precedence`, and sort the rows by key."""
    import pyarrow.compute as pc

    if len(rows) < 2:
        return rows
    rows = rows.take(pc.sort_indices(rows, [(name, "ascending") for name in (*key, *precedence)]))
    new_key = reduce(pc.or_, (pc.not_equal(rows[name][1:], rows[name][:-1]) for name in key))
    if pc.all(new_key).as_py():
        return rows
    return pa.concat_tables([rows[:1], rows[1:].filter(new_key)]).combine_chunks()
