"""Every check of a table that needs no scans."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nasnoise_bench.dice import mean_dice
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.space import Space
from nasnoise_bench.store.cases import counts_by_split
from nasnoise_bench.store.info import INFO_FILE, TableInfo
from nasnoise_bench.store.repeats import check_repeats
from nasnoise_bench.store.rows import KEY, jobs_of
from nasnoise_bench.store.shards import FOLD_LISTS, RUNS, SAMPLES, Shards
from nasnoise_bench.store.table import BASELINES, Table

_STATUSES = ("ok", "collapsed", "diverged")
_OPTIONAL = ("test_dice", "train_loss")
_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Verdict:
    shards: int
    trainings: int
    problems: tuple[str, ...]
    notices: tuple[str, ...]


def verify(table: Table) -> Verdict:
    """List all problems at once, each with the name of its file."""
    problems = list(_check_info(table))
    samples = _sound(table.shards(SAMPLES), problems)
    pairs = (pair for rows in samples.values() for pair in rows.to_pylist())
    baselines = {pair["arch"] for pair in pairs if pair["sample"] == BASELINES}
    for shard, rows in _sound(table.shards(FOLD_LISTS), problems).items():
        partitions = rows["partition"].unique().to_pylist()
        if not rows.equals(table.fold_rows(partitions)):
            problems.append(f"{shard} lists other folds than the partition seed gives.")
    _sound(table.shards(RUNS), problems)
    trainings = _sound(table.shards(), problems)
    if not trainings:
        return Verdict(0, 0, tuple(problems), ())
    rows = pa.concat_tables(trainings.values()).combine_chunks()
    origins = np.repeat(np.array(list(trainings), object), list(map(len, trainings.values())))
    for fault, faulty in _check_rows(rows, table.info, baselines):
        for shard in dict.fromkeys(origins[faulty]):
            bad = np.flatnonzero(faulty & (origins == shard))
            first = jobs_of(rows.take(bad[:1]))[0]
            problems.append(f"{shard} has {fault} in {len(bad)} of its rows, first in {first}.")
    repeats = check_repeats(rows, origins)
    return Verdict(
        len(trainings),
        len(rows) - repeats.surplus,
        (*problems, *repeats.conflicts),
        repeats.notices,
    )


def _check_info(table: Table) -> Iterator[str]:
    path, dataset = table.folder / INFO_FILE, table.info.dataset
    stored, expected = json.loads(path.read_bytes()), json.loads(table.info.to_json())
    for key in ("folds", "test_groups", *{"variables"}.intersection(stored)):
        if stored.get(key) != expected[key]:
            yield f"{path} lists other {key} than its space, cases and partition seed give."
    if len(table.info.cases_by_id) != len(dataset.cases) + len(dataset.test_cases):
        yield f"{path} lists a case twice."
    if shared := {c.subject for c in dataset.cases} & {c.subject for c in dataset.test_cases}:
        yield f"{path} has the subject {min(shared)} both in the folds and among the test cases."


def _sound(shards: Shards, problems: list[str]) -> dict[Path, pa.Table]:
    found = {}
    for shard, content in shards.load(problems.append).items():
        try:
            rows = shards.decode({shard: content})
        except (pa.ArrowException, OSError, KeyError, ValueError):
            rows = None
        if rows is None or rows.schema != shards.schema:
            problems.append(f"{shard} does not have the columns of {shards.kind.name}.")
        elif gaps := [n for n in rows.column_names if rows[n].null_count and n not in _OPTIONAL]:
            problems.append(f"{shard} has missing values in {gaps[0]}.")
        else:
            found[shard] = rows
    return found


def _check_rows(
    rows: pa.Table, info: TableInfo, baselines: set[str]
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    space = info.configurations
    strays = [a for a in rows["arch"].unique().to_pylist() if not _is_member(a, space)]
    yield f"a configuration outside {space.name}", _among(rows["arch"], set(strays) - baselines)
    yield "an unknown status", ~_among(rows["status"], set(_STATUSES))
    numbers = np.array([rows[name].to_numpy() for name in KEY[1:]])
    impossible = (numbers < 0).any(axis=0) | (rows["fold"].to_numpy() >= FOLDS)
    yield "an impossible partition, fold or seed", impossible
    if info.rows.case_counts:
        yield from _check_counts(rows, info, numbers, impossible)
    else:
        scores = np.array([rows[name].to_numpy() for name in ("dice", "test_dice")])
        yield "a Dice outside 0 to 1", np.logical_or(*((scores < 0) | (scores > 1)))


def _check_counts(
    rows: pa.Table, info: TableInfo, numbers: NDArray, impossible: NDArray[np.bool_]
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    splits, inverse = np.unique(np.where(impossible, 0, numbers[:2]), axis=1, return_inverse=True)
    scored = np.array([len(info.scored(*split)) for split in splits.T.tolist()])[inverse]
    lengths = [pc.list_value_length(rows[name]).to_numpy() for name in ("overlap", "predicted")]
    misshapen = ~impossible & (np.array(lengths) != scored * len(info.dataset.classes)).any(axis=0)
    yield "voxel counts for other cases than it scored", misshapen
    usable = np.flatnonzero(~impossible & ~misshapen)
    stored = {name: rows[name].to_numpy()[usable] for name in ("dice", "test_dice")}
    excessive, wrong = np.zeros((2, len(rows)), bool)
    for split in counts_by_split(rows.take(usable), info):
        within = (split.overlap >= 0) & (
            split.overlap <= np.minimum(split.predicted, split.reference)
        )
        excessive[usable[split.rows]] = ~within.all(axis=(1, 2))
        for name, cases in zip(stored, np.s_[: split.validated, split.validated :], strict=True):
            dice = mean_dice(
                split.overlap[:, cases], split.predicted[:, cases], split.reference[cases]
            )
            agrees = np.isclose(dice, stored[name][split.rows], 0, _TOLERANCE, equal_nan=True)
            wrong[usable[split.rows]] |= ~agrees
    yield "more overlap than voxels", excessive
    yield "a Dice that its voxel counts do not give", wrong


def _is_member(arch: str, space: Space) -> bool:
    try:
        return space.member(arch) == arch
    except InputError:
        return False


def _among(column: pa.ChunkedArray, values: set[str]) -> NDArray[np.bool_]:
    return pc.is_in(column, pa.array(values, pa.string())).to_numpy()
