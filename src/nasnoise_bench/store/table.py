"""An open table."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import STANDARD_PARTITIONS
from nasnoise_bench.space.configurations import stored_configuration
from nasnoise_bench.store import locations
from nasnoise_bench.store.info import INFO_FILE, TableInfo, read_info
from nasnoise_bench.store.parquet import configuration_columns
from nasnoise_bench.store.rows import CASE_COUNTS, KEY, Row, merged, one_per_key, to_arrow
from nasnoise_bench.store.shards import FOLD_LISTS, SAMPLES, TRAININGS, Kind, Shards
from nasnoise_bench.writing import store_bytes

if TYPE_CHECKING:
    import pandas as pd

HASHED = (*KEY, "dice", "test_dice")
BASELINES = "baseline"  # the sample that marks the networks from outside the space


@dataclass(frozen=True)
class Table:
    """An open table. Each read sees the folder as it is then, and refuses a damaged file.

    Attributes:
        name: The shipped name, or the folder's.
        folder: Where it lies.
        info: What all its rows share.
        shipped: Whether it comes with the package.
        user_rows: Whether reads of a shipped table include your own rows.
    """

    name: str
    folder: Path
    info: TableInfo
    shipped: bool = False
    user_rows: bool = False

    @property
    def write_folder(self) -> Path:
        """Where new rows go. It may not exist yet."""
        if not self.shipped:
            return self.folder
        return locations.user_store() / f"{self.name}-{self.info.fingerprint}"

    def shards(self, kind: Kind = TRAININGS) -> Shards:
        return Shards(self.folder, self.info, kind)

    def read(self, columns: Sequence[str] | None = None, *, sample: str | None = None) -> pa.Table:
        """The trainings, with one row a key, sorted by key.

        `arch` names the whole configuration. A table with hyperparameters also has `network`, and
        a column for each hyperparameter.

        Args:
            columns: The columns to read. By default all.
            sample: Keeps the configurations of one of `samples`.
        """
        space, stored = self.info.configurations, self.shards().schema.names
        known = [*stored[:1], *(["network", *space.grid] if space.grid else ()), *stored[1:]]
        columns = list(known if columns is None else columns)
        if unknown := [name for name in columns if name not in known]:
            raise InputError(f"There is no column {unknown[0]!r}. Choose from {known}.")
        derived = [name for name in columns if name not in stored]
        needed = {*columns, "arch"} if derived or sample is not None else columns
        rows = self.read_kind(TRAININGS, [name for name in stored if name in needed])
        if sample is not None:
            import pyarrow.compute as pc

            samples = self.samples()
            if sample not in samples:
                raise InputError(f"{self.name} has no sample {sample!r}. It has: {list(samples)}.")
            rows = rows.filter(pc.is_in(rows["arch"], pa.array(samples[sample])))
        if derived:
            for name, column in configuration_columns(rows["arch"], space).items():
                rows = rows.append_column(name, column)
        return rows.select(columns)

    def to_pandas(
        self, columns: Sequence[str] | None = None, *, sample: str | None = None
    ) -> "pd.DataFrame":
        """What `read` gives, as a DataFrame.

        Args:
            columns: The columns to read. By default all.
            sample: Keeps the architectures of one of `samples`.
        """
        return self.read(columns, sample=sample).to_pandas()

    def case_dice(self, *, sample: str | None = None, by_class: bool = False) -> "pd.DataFrame":
        """A row for each training and scored case.

        Args:
            sample: Keeps the architectures of one of `samples`.
            by_class: Whether each class gets a row of its own.

        Returns:
            The key, `case`, `subject`, `test`, perhaps `class`, and `dice`, NaN where undefined.
        """
        from nasnoise_bench.store.cases import case_rows

        if not self.info.rows.case_counts:
            raise InputError(
                f"{self.name} keeps no scores of single cases. Use a table that does, such as "
                "hippocampus-core."
            )
        rows = self.read([*KEY, *CASE_COUNTS], sample=sample)
        return case_rows(rows, self.info, by_class).to_pandas()

    def samples(self) -> dict[str, tuple[str, ...]]:
        """The sorted architectures of each sample, without those that have no row yet."""
        trained = set(self.read(["arch"])["arch"].unique().to_pylist())
        found = {
            sample: tuple(arch for arch in archs if arch in trained)
            for sample, archs in self.planned_samples().items()
        }
        return {sample: archs for sample, archs in found.items() if archs}

    def planned_samples(self) -> dict[str, list[str]]:
        """As `samples`, but with the architectures that have no row yet."""
        pairs = self.read_kind(SAMPLES)
        found: dict[str, list[str]] = {}
        for sample, arch in zip(*pairs.to_pydict().values(), strict=True):
            found.setdefault(sample, []).append(arch)
        return found

    def baselines(self) -> frozenset[str]:
        """The names that are marked as baselines. Every other name is a configuration's."""
        pairs = self.read_kind(SAMPLES)
        # Bisecting the sorted samples avoids turning all of a large table's names into strings.
        start, end = (
            find(pairs["sample"], BASELINES, key=lambda name: name.as_py())
            for find in (bisect_left, bisect_right)
        )
        return frozenset(pairs["arch"][start:end].to_pylist())

    def content_hash(self, rows: pa.Table | None = None) -> str:
        """Identifies the keys and scores, however they are sharded and however long they took.

        Args:
            rows: From `read`, with the key, `dice` and `test_dice`. By default all rows.
        """
        rows = self.read(HASHED) if rows is None else rows
        digest = hashlib.sha256(self.info.fingerprint.encode())
        digest.update("\n".join(rows["arch"].to_pylist()).encode())
        for name in HASHED[1:]:
            digest.update(_doubles(rows[name]))
        return digest.hexdigest()[:16]

    def append(self, rows: Iterable[Row]) -> list[Path]:
        """Store trainings. They are on disk when this returns.

        Args:
            rows: The trainings. If the table is shipped, they go to your own store.

        Returns:
            The files written.
        """
        new = list(rows)
        if not new:
            return []
        self._check_names({row.arch for row in new})
        target = self.writable()
        target.list_folds(row.replicate.partition for row in new)
        return [target.shards().write(to_arrow(new))]

    def _check_names(self, archs: set[str]) -> None:
        """Refuse other hyperparameters than the table's, since a shard has a column for each."""
        space = self.info.configurations
        for arch in archs:
            values = stored_configuration(arch).values
            is_configured = values or (space.grid and arch not in self.baselines())
            if is_configured and (name := space.read(arch).name) != arch:
                raise InputError(f"A row cannot be named {arch}. Spell it {name}.")

    def add_sample(self, sample: str, archs: Iterable[str]) -> None:
        """Record how architectures were chosen. They need not have rows yet."""
        check_sample_name(sample)
        check_new_sample(sample, self)
        if new := set(archs).difference(self.planned_samples().get(sample, ())):
            self.writable().shards(SAMPLES).write(sample_rows(sample, new))

    def list_folds(self, partitions: Iterable[int]) -> None:
        """Spell out the folds that table.json does not list, for readers without this package."""
        new = {partition for partition in partitions if partition >= STANDARD_PARTITIONS}
        if new:
            new -= set(self.read_kind(FOLD_LISTS, ["partition"])["partition"].to_pylist())
        if new:
            self.writable().shards(FOLD_LISTS).write(self.fold_rows(new))

    def fold_rows(self, partitions: Iterable[int]) -> pa.Table:
        records = [
            {"partition": partition, "fold": fold, "case": case}
            for partition in sorted(partitions)
            for fold, cases in enumerate(self.info.folds(partition))
            for case in sorted(cases)
        ]
        return pa.Table.from_pylist(records, FOLD_LISTS.schema)

    def writable(self) -> "Table":
        """This table, or for a shipped one its counterpart in the user's store."""
        return create_table(self.write_folder, self.info) if self.shipped else self

    def read_kind(self, kind: Kind, columns: Sequence[str] | None = None) -> pa.Table:
        columns = list(self.shards(kind).schema.names if columns is None else columns)
        if not (self.shipped and self.user_rows and self.write_folder.is_dir()):
            return self.shards(kind).read(columns)
        needed = list(dict.fromkeys([*columns, *kind.key]))
        folders = self.folder, self.write_folder  # Shipped rows win.
        layers = [Shards(folder, self.info, kind).read(needed) for folder in folders]
        if kind is TRAININGS and (rows := merged(layers)) is not None:
            return rows.select(columns)
        ranked = (
            own.append_column("layer", pa.repeat(n, len(own))) for n, own in enumerate(layers)
        )
        return one_per_key(pa.concat_tables(ranked), kind.key, ["layer"]).select(columns)


def open_table(source: str | Path | Table, *, user_rows: bool = False) -> Table:
    """Open a table's files. For queries and searches, use `load`.

    Args:
        source: A shipped table's name, or a folder.
        user_rows: Whether your own trainings join the rows of a shipped table.

    Examples:
        >>> from nasnoise_bench.store import open_table
        >>> table = open_table("hippocampus-core")
        >>> table.info.space, len(table.samples()["exhaustive"])
        ('core', 2275)
    """
    if isinstance(source, Table):
        return source
    if locations.is_shipped(source):
        folder = locations.shipped_folder() / source
        return Table(folder.name, folder, read_info(folder), shipped=True, user_rows=user_rows)
    if not locations.is_table(source):
        raise InputError(
            f"{source} is not a table. Give a folder that holds {INFO_FILE}, or a shipped table: "
            f"{', '.join(locations.shipped_names()) or 'none is installed'}."
        )
    folder = user_path(source).resolve()
    return Table(folder.name, folder, read_info(folder))


def create_table(folder: str | Path, info: TableInfo) -> Table:
    """Make an empty table, or open the one that is there if its rows may mix with new ones.

    Args:
        folder: A new or empty folder, or an existing table.
        info: What all its rows will share.
    """
    folder = user_path(folder)
    check_free(folder)
    if not (folder / INFO_FILE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        store_bytes(folder / INFO_FILE, info.to_json().encode(), first_wins=True)
    table = open_table(folder)
    check_mixable(table, info, "The new rows")
    return table


def check_free(folder: Path) -> None:
    """Refuse a place that holds something other than a table."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A table needs a new or empty folder.")
    names = {path.name for path in folder.glob("[!.]*")} - {"lost+found"}
    if names and not (folder / INFO_FILE).exists():
        raise InputError(
            f"{folder} holds {min(names)} but no {INFO_FILE}. A table needs a new or empty folder."
        )


def check_mixable(table: Table, info: TableInfo, newcomers: str) -> None:
    if differences := table.info.differences(info):
        more = f"; and {len(differences) - 3} more differences" if len(differences) > 3 else ""
        raise InputError(
            f"{newcomers} do not fit the table {table.folder}: {'; '.join(differences[:3])}{more}. "
            "A table's definition never changes, so keep them in a table of their own."
        )


def sample_rows(sample: str, archs: Collection[str]) -> pa.Table:
    return pa.table({"sample": [sample] * len(archs), "arch": list(archs)})


def check_sample_name(sample: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", sample):
        raise InputError(
            f"{sample!r} cannot name a sample. Use up to 64 letters, digits, '.', '-' and '_'."
        )


def check_new_sample(sample: str, table: Table | None) -> None:
    """Earlier versions allowed a sample named "all", so a table that has one may add to it."""
    if sample == "all" and (table is None or sample not in table.planned_samples()):
        raise InputError(
            "A sample cannot be named 'all', since --sample all means every sample. Give it "
            'another name, as with sample = "exhaustive" in a plan\'s part.'
        )


def check_sample_of_configurations(sample: str) -> None:
    check_sample_name(sample)
    if sample == BASELINES:
        raise InputError(
            f"The sample {BASELINES!r} marks networks from outside the space, which studies and "
            "surrogates leave out. Give these configurations another name, such as 'reference'."
        )


def _doubles(column: pa.ChunkedArray) -> bytes:
    """Little-endian doubles, with -1 for null. Unlike `to_numpy`, this does not import pandas."""
    import numpy as np

    values = column.combine_chunks()
    if not len(values):
        return b""
    validity, data = values.buffers()
    span = slice(values.offset, values.offset + len(values))
    kind = np.float64 if values.type == pa.float64() else np.int32
    doubles = np.frombuffer(data, kind, span.stop)[span].astype("<f8")
    if values.null_count:
        doubles[np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[span] == 0] = -1
    return doubles.tobytes()
