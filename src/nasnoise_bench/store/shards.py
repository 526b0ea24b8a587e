"""Shards: Parquet files that never change, so that writers can share a table without a lock.

A shard is named <table fingerprint>-<hash of its bytes>-<random>.parquet, which exposes damage and
strays from other tables. An empty file in catalog/ is made after each shard and removed before it,
so a lost shard is noticed too.
"""

import hashlib
import re
import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from nasnoise_bench.errors import InputError
from nasnoise_bench.store import parquet
from nasnoise_bench.store.info import TableInfo
from nasnoise_bench.store.repeats import passed_over
from nasnoise_bench.store.rows import CASE_COUNTS, KEY, PRECEDENCE, SCHEMA, merged, one_per_key
from nasnoise_bench.writing import store_bytes

CATALOG = "catalog"
_NAME = re.compile(r"([0-9a-f]{8})-([0-9a-f]{16})-")


@dataclass(frozen=True)
class Kind:
    """The shards of one subfolder. Each is sorted by key and holds a key once."""

    name: str
    schema: pa.Schema
    key: tuple[str, ...]
    precedence: tuple[str, ...] = ()


TRAININGS = Kind("trainings", SCHEMA, KEY, PRECEDENCE)
SAMPLES = Kind(
    "samples", pa.schema({"sample": pa.string(), "arch": pa.string()}), ("sample", "arch")
)
FOLD_LISTS = Kind(
    "folds",
    pa.schema({"partition": pa.int32(), "fold": pa.int32(), "case": pa.string()}),
    ("partition", "fold", "case"),
)
_RUN_KEY = {
    **dict.fromkeys(("searcher", "options", "setup"), pa.string()),
    "replicate": pa.int32(),
    "seed": pa.uint64(),
    "run": pa.int32(),
    "budget": pa.int64(),
    "path_hash": pa.string(),
}
RUNS = Kind("runs", pa.schema(_RUN_KEY | {"path": pa.string()}), tuple(_RUN_KEY))
KINDS = (FOLD_LISTS, SAMPLES, TRAININGS, RUNS)


def _refuse(problem: str) -> None:
    raise InputError(problem)


@dataclass(frozen=True)
class Shards:
    """The shards of one kind in one table."""

    root: Path
    info: TableInfo
    kind: Kind

    @property
    def fingerprint(self) -> str:
        return self.info.fingerprint

    @property
    def schema(self) -> pa.Schema:
        """The columns of its kind that this table keeps."""
        left_out = () if self.info.rows.case_counts else CASE_COUNTS
        return pa.schema(field for field in self.kind.schema if field.name not in left_out)

    @property
    def folder(self) -> Path:
        return self.root / self.kind.name

    def paths(self) -> set[Path]:
        return {path for path in _listing(self.folder) if path.suffix == ".parquet"}

    def entry(self, shard: Path) -> Path:
        """The shard's empty file in the catalog."""
        return self.root / CATALOG / f"{self.kind.name}-{shard.stem}"

    def lost(self) -> list[Path]:
        """Shards that were written and are gone, other than by compaction."""
        prefix = f"{self.kind.name}-"
        names = (e.name for e in _listing(self.root / CATALOG) if e.name.startswith(prefix))
        listed = {self.folder / f"{name.removeprefix(prefix)}.parquet" for name in names}
        gone = listed - self.paths()
        return sorted(shard for shard in gone if not shard.exists() and self.entry(shard).exists())

    def write(self, rows: pa.Table) -> Path:
        rows = one_per_key(rows.select(self.schema.names), self.kind.key, self.kind.precedence)
        content = parquet.encode(rows, self.info)
        # The random part means that a name, once compacted away, never comes back.
        shard = (
            self.folder / f"{self.fingerprint}-{_digest(content)}-{secrets.token_hex(4)}.parquet"
        )
        self.folder.mkdir(exist_ok=True)
        (self.root / CATALOG).mkdir(exist_ok=True)
        store_bytes(shard, content, staging=self.root)
        self.entry(shard).touch()
        return shard

    def join(self, shards: Collection[Path]) -> None:
        """Replace the shards by one. If a key's rows differ, further shards keep the rest.

        The old shards are deleted only when the new ones are safely stored.
        """
        if len(shards) < 2:
            return
        present = self.load()
        contents = {shard: present[shard] for shard in shards if shard in present}
        if len(contents) > 1:  # Otherwise somebody else has joined them.
            rows = self.decode(contents)
            for layer in [rows, *(passed_over(rows) if self.kind is TRAININGS else ())]:
                self.write(layer)
            for shard in contents:
                self.entry(shard).unlink(missing_ok=True)
                shard.unlink(missing_ok=True)

    def load(self, report: Callable[[str], None] = _refuse) -> dict[Path, bytes]:
        """The bytes of every sound shard. Damaged and lost shards go to `report`."""
        contents: dict[Path, bytes] = {}
        listed = self.paths()
        while True:
            for shard in listed - contents.keys():
                try:
                    contents[shard] = shard.read_bytes()
                except FileNotFoundError:
                    contents[shard] = b""
            before, listed = listed, self.paths()
            if before <= listed:  # Otherwise a compaction moved rows into a shard not yet read.
                break
        for shard in self.lost():
            report(
                f"{shard} is missing. Restore it from a copy, or run generate again to retrain its "
                f"rows, or delete {self.entry(shard)} to do without them."
            )
        sound = {}
        for shard in sorted(before):
            if fault := self._fault(shard, contents[shard]):
                report(f"{shard} {fault}")
            else:
                sound[shard] = contents[shard]
        return sound

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """One row for each key, sorted by key."""
        kind = self.kind
        columns = list(self.schema.names if columns is None else columns)
        contents = self.load()
        if len(contents) <= 1:
            return self.decode(contents, columns)
        if kind is TRAININGS:
            keyed = list(dict.fromkeys([*columns, *KEY]))
            parts = [parquet.decode(content, keyed, self.info) for content in contents.values()]
            if (rows := merged(parts)) is not None:
                return rows.select(columns)
        needed = list(dict.fromkeys([*columns, *kind.key, *kind.precedence]))
        return one_per_key(self.decode(contents, needed), kind.key, kind.precedence).select(columns)

    def decode(self, contents: dict[Path, bytes], columns: list[str] | None = None) -> pa.Table:
        """All rows of some shards, in their order, repeated keys included."""
        columns = columns or self.schema.names
        tables = [parquet.decode(content, columns, self.info) for content in contents.values()]
        if not tables:
            return pa.Table.from_batches([], self.schema).select(columns)
        return pa.concat_tables(tables).combine_chunks()

    def _fault(self, shard: Path, content: bytes) -> str | None:
        name = _NAME.match(shard.name)
        if name is None:
            return "is not a shard, or was renamed. Move it out of the table."
        if name[1] != self.fingerprint:
            return (
                "was made with another dataset, profile or recipe than table.json describes. Move "
                "it out of the table, or restore table.json if that was edited."
            )
        if name[2] != _digest(content):
            return (
                "is damaged: it was cut short or changed. Restore it from a copy, or delete it and "
                "run generate again to retrain its rows."
            )
        return None


def _listing(folder: Path) -> list[Path]:
    # Git keeps no empty folders, and macOS leaves ._ files.
    paths = folder.iterdir() if folder.is_dir() else ()
    return [path for path in paths if not path.name.startswith(".")]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
