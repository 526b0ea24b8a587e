"""Keys that occur more than once, and whether their rows agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nasnoise_bench.store.rows import KEY, PRECEDENCE, Row, from_arrow

_NOTICES = {
    "same": "with the same results",
    "engine": "on different engines or instruction sets, whose results differ in rounding",
    "stream": "on different batches, from another copy of the scans or other imaging libraries",
    "torch": "with different results on PyTorch, whose bits depend on its version and the hardware",
}
_MAX_CONFLICTS = 20
_BATCH = 2000


@dataclass(frozen=True)
class Repeats:
    surplus: int  # rows that readers pass over
    conflicts: tuple[str, ...]
    notices: tuple[str, ...]


def check_repeats(rows: pa.Table, origins: NDArray) -> Repeats:
    """`origins` names the file of each row."""
    repeated = _repeated(rows)
    conflicts = []
    tally: Counter[str] = Counter()
    for group in _read_groups(rows, repeated):
        causes = {why_different(group[a], group[b]): (a, b) for a, b in combinations(group, 2)}
        tally.update(cause for cause in causes if cause in _NOTICES)
        if "conflict" in causes:
            a, b = causes["conflict"]
            conflicts.append(
                f"{origins[a]} and {origins[b]} disagree on {group[a].job}, though "
                f"{group[a].engine} trained both on the same batches. Retraining it with "
                "tables verify --retrain shows whether this machine repeats its results."
            )
    if len(conflicts) > _MAX_CONFLICTS:
        conflicts[_MAX_CONFLICTS:] = [f"{len(conflicts) - _MAX_CONFLICTS} more keys disagree."]
    notices = (f"Trainings stored more than once {_NOTICES[c]}: {n:,}." for c, n in tally.items())
    surplus = sum(len(group) - 1 for group in repeated)
    return Repeats(surplus, tuple(conflicts), tuple(notices))


def passed_over(rows: pa.Table) -> list[pa.Table]:
    """The rows that readers pass over, split into tables that each hold a key at most once.

    A row that only repeats another, with its engine, batches and results, is left out.
    """
    layers: defaultdict[int, list[int]] = defaultdict(list)
    for group in _read_groups(rows, _repeated(rows)):
        kept: list[Row] = []
        for number, row in group.items():
            if not any(_only_repeats(row, other) for other in kept):
                layers[len(kept)].append(number)
                kept.append(row)
    return [rows.take(numbers) for rank, numbers in layers.items() if rank]


def _only_repeats(row: Row, other: Row) -> bool:
    return (row.engine, row.stream) == (other.engine, other.stream) and row.same_results(other)


def _repeated(rows: pa.Table) -> list[list[int]]:
    """The numbers of each repeated key's rows. The row that readers pick comes first."""
    order = [*KEY, *PRECEDENCE]
    numbered = rows.select(order).append_column("row", pa.array(np.arange(len(rows))))
    numbered = numbered.sort_by([(name, "ascending") for name in order])
    groups = numbered.group_by(KEY, use_threads=False).aggregate(
        [("row", "list"), ("row", "count")]
    )
    return groups.filter(groups["row_count"].to_numpy() > 1)["row_list"].to_pylist()


def _read_groups(rows: pa.Table, groups: list[list[int]]) -> Iterator[dict[int, Row]]:
    """The groups are read in batches, since rows take far more memory as Python objects."""
    for start in range(0, len(groups), _BATCH):
        batch = groups[start : start + _BATCH]
        found = iter(from_arrow(rows.take(np.concatenate(batch))))
        yield from ({number: next(found) for number in group} for group in batch)


def why_different(first: Row, second: Row) -> str:
    """Compare two rows of one key. Returns "same", the cause of their difference, or "conflict"."""
    if first.same_results(second):
        return "same"
    if first.stream != second.stream:
        return "stream"
    if first.engine != second.engine:
        return "engine"
    return "torch" if first.engine.startswith("torch") else "conflict"
