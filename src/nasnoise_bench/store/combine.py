"""Merging tables, and compacting one."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from nasnoise_bench.errors import InputError
from nasnoise_bench.store.copies import check_same_dataset, with_modalities
from nasnoise_bench.store.locations import is_table
from nasnoise_bench.store.repeats import check_repeats
from nasnoise_bench.store.rows import one_per_key
from nasnoise_bench.store.shards import KINDS, TRAININGS
from nasnoise_bench.store.table import Table, create_table, open_table
from nasnoise_bench.writing import unfinished_in

# After this long, a half-made file is a killed writer's and not a slow one's.
_ABANDONED_SECONDS = 600


@dataclass(frozen=True)
class Merged:
    table: Table
    added: int
    trainings: int
    notices: tuple[str, ...]


@dataclass(frozen=True)
class Compacted:
    shards_before: int
    shards_after: int
    notices: tuple[str, ...]


def merge(sources: Sequence[Table], target: str | Path, *, other_copy: bool = False) -> Merged:
    """Add the sources' rows to a new or existing table. Its own rows stay as they are.

    `other_copy` accepts sources that were trained on the same masks and other images.
    """
    existing = open_table(target, user_rows=True) if is_table(target) else None
    first = existing or sources[0]
    notices = []
    for source in sources:
        newcomers = f"The rows of {source.folder}"
        notices += check_same_dataset(first, with_modalities(source), newcomers, other_copy)
    # All is read before anything is written, so that a damaged source leaves no half-merged table.
    tables = [*([existing] if existing else []), *sources]
    layers = {kind.name: [table.read_kind(kind) for table in tables] for kind in KINDS}
    sizes = [len(rows) for rows in layers[TRAININGS.name]]
    origins = np.repeat([str(table.folder) for table in tables], sizes)
    repeats = check_repeats(pa.concat_tables(layers[TRAININGS.name]), origins)
    table = existing or create_table(target, first.info)
    for kind in KINDS:
        marked = [
            rows.append_column("new", pa.repeat(number > 0 or not existing, len(rows)))
            for number, rows in enumerate(layers[kind.name])
        ]
        rows = one_per_key(pa.concat_tables(marked), kind.key, ["new", *kind.precedence])
        if len(new := rows.filter(rows["new"]).drop_columns("new")):
            table.writable().shards(kind).write(new)
    trainings = sum(sizes) - repeats.surplus
    added = trainings - (sizes[0] if existing else 0)
    return Merged(table, added, trainings, (*notices, *repeats.conflicts, *repeats.notices))


def compact(table: Table) -> Compacted:
    """Join the shards of each kind into one. If a key's rows differ, further shards keep the rest.

    Writers, readers and other compactions may run meanwhile, and this may be killed at any point.
    """
    if table.shipped and not table.write_folder.is_dir():
        raise InputError(f"{table.name} is read-only, and you have no rows of your own for it.")
    table = table.writable()
    trainings = table.shards()
    # Every kind is loaded first, so that any damage is named before anything changes.
    contents = {kind.name: table.shards(kind).load() for kind in KINDS}[TRAININGS.name]
    parts = [trainings.decode({shard: content}) for shard, content in contents.items()]
    notices: tuple[str, ...] = ()
    if parts:
        origins = np.repeat(np.array(list(contents), object), list(map(len, parts)))
        repeats = check_repeats(pa.concat_tables(parts).combine_chunks(), origins)
        notices = (*repeats.conflicts, *repeats.notices)
    for shards in map(table.shards, KINDS):
        # A new shard stays until its writer has made its catalog entry, or it would seem lost.
        shards.join([s for s in shards.paths() if shards.entry(s).exists() or _abandoned(s)])
    for staged in filter(_abandoned, unfinished_in(table.folder)):
        shutil.rmtree(staged, ignore_errors=True)
    return Compacted(len(contents), len(trainings.paths()), notices)


def _abandoned(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
    return False
