"""Tables of made-up scores, for tests and benchmarks. Their rows name the engine "synthetic"."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from nasnoise_bench.replicates import STANDARD_REPLICATES, Replicate
from nasnoise_bench.space.spaces import Grid
from nasnoise_bench.store.info import CaseInfo, DatasetInfo, TableInfo
from nasnoise_bench.store.rows import SCHEMA
from nasnoise_bench.store.table import Table, create_table

_VOXELS = 10**8  # With this many voxels, whole counts give any score to eight decimals.


def synthetic_info(
    space: str = "core", cases: int = 10, test_cases: int = 15, grid: Grid | None = None
) -> TableInfo:
    entries = tuple(
        CaseInfo(f"case{i:03}", f"subject{i:03}", "", "", (_VOXELS, _VOXELS))
        for i in range(cases + test_cases)
    )
    dataset = DatasetInfo("synthetic", ("inner", "outer"), entries[:cases], entries[cases:])
    return TableInfo(
        space, 0, {"schedule": {"checkpoints": [10, 20, 40]}}, dataset, grid=grid or {}
    )


def write_synthetic_table(
    folder: str | Path,
    archs: Sequence[str],
    scores: ArrayLike | None = None,
    *,
    replicates: Sequence[Replicate] | None = None,
    test_scores: ArrayLike | None = None,
    samples: Mapping[str, Iterable[str]] | None = None,
    space: str = "core",
    grid: Grid | None = None,
    test_cases: int = 15,
    seed: int = 0,
) -> Table:
    """Make a table, or add to one that this function made.

    `scores` lie in [0, 1] and broadcast to (archs, replicates); NaN leaves a row out. By default
    they are 0.8 ± 0.02 between architectures, ± 0.01 within, on the standard replicates, the test
    scores equal them, and the architectures form the sample "uniform". A training takes 1 second.
    """
    if replicates is None:
        replicates = [Replicate.standard(number) for number in range(STANDARD_REPLICATES)]
    shape = len(archs), len(replicates)
    if scores is None:
        generator = np.random.default_rng(seed)
        scores = generator.normal(0.8, 0.02, (len(archs), 1)) + generator.normal(0, 0.01, shape)
    dice = np.broadcast_to(np.asarray(scores, float), shape)
    test = dice if test_scores is None else np.broadcast_to(np.asarray(test_scores, float), shape)
    table = create_table(folder, synthetic_info(space, test_cases=test_cases, grid=grid))
    names = pa.array(archs, pa.string())
    parts = [
        _rows(table.info, replicate, names, dice[:, column], test[:, column])
        for column, replicate in enumerate(replicates)
    ]
    if any(map(len, parts)):
        table.list_folds(replicate.partition for replicate in replicates)
        table.shards().write(pa.concat_tables(parts))
    for sample, members in ({"uniform": archs} if samples is None else samples).items():
        table.add_sample(sample, members)
    return table


def _rows(
    info: TableInfo, replicate: Replicate, archs: pa.Array, dice: NDArray, test: NDArray
) -> pa.Table:
    kept = ~np.isnan(dice)
    dice, test, count = dice[kept], test[kept], int(kept.sum())
    _, validation, tested = info.split(replicate)
    overlap = np.hstack([_overlap(dice, len(validation)), _overlap(test, len(tested))])
    shared = replicate._asdict() | {
        "seconds": 1.0,
        "parameters": 1000,
        "flops": 10**6,
        "status": "ok",
        **dict.fromkeys(("stream", "engine", "hardware", "version"), "synthetic"),
    }
    columns = {name: pa.repeat(value, count) for name, value in shared.items()} | {
        "arch": archs.filter(kept),
        "dice": dice,
        "test_dice": test if tested else pa.nulls(count),
        "overlap": _lists(overlap),
        "predicted": _lists(np.full_like(overlap, _VOXELS)),
        "curve": _lists(np.outer(dice, [0.8, 0.9, 1.0])),
        "train_loss": 1 - dice,
    }
    return pa.table(columns).select(SCHEMA.names).cast(SCHEMA)


def _overlap(dice: NDArray, cases: int) -> NDArray:
    """Counts for two classes, whose Dice differs between the cases and averages to `dice`."""
    spread = np.linspace(-0.2, 0.2, cases) if cases > 1 else np.zeros(cases)
    scores = dice[:, None] + np.outer(np.minimum(dice, 1 - dice), spread)
    return np.rint(scores * _VOXELS).astype(np.int32).repeat(2, axis=1)


def _lists(matrix: NDArray) -> pa.Array:
    offsets = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    return pa.ListArray.from_arrays(offsets, matrix.ravel())
