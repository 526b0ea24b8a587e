"""Nested records as flat rows."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices
from nasnoise_bench.formats.importing.limits import MAX_NESTING, check_shape
from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of
from nasnoise_bench.formats.results.fields import TEXT, text_of
from nasnoise_bench.wording import listed

Record = dict[str, Any]
_PER_RUN = (Kind.SCORE, Kind.SEED, Kind.SPLIT, Kind.FIDELITY)


def frame_of_records(records: list[Record], choices: Choices) -> pd.DataFrame:
    """A row for each record, or for each score that it lists. The index numbers the records."""
    columns: dict[str, list[Any]] = {}
    numbers: list[int] = []
    lists = (value for record in records for value in record.values() if isinstance(value, list))
    check_shape(max(len(records), max(map(len, lists), default=0)), 1)
    for number, record in enumerate(records, 1):
        for row in _rows(flattened(record), choices, number):
            for name, value in row.items():
                if name not in columns:
                    check_shape(len(records), len(columns) + 1)
                    columns[name] = []
                column = columns[name]
                if len(column) < len(numbers):
                    column.extend([None] * (len(numbers) - len(column)))
                column.append(value)
            numbers.append(number)
        check_shape(len(numbers), len(columns))
    frame = pd.DataFrame({name: _column(values, len(numbers)) for name, values in columns.items()})
    return frame.set_axis(numbers) if columns else frame


def flattened(record: Record, prefix: str = "", depth: int = 0) -> Record:
    if depth > MAX_NESTING:
        raise InputError(f"It is nested more than {MAX_NESTING} deep. Write one record a run.")
    flat: Record = {}
    for key, value in record.items():
        name = prefix + str(key).strip()
        if isinstance(value, dict):
            flat |= flattened(value, f"{name}.", depth + 1)
        else:
            flat[name] = value
    return flat


def _rows(record: Record, choices: Choices, number: int) -> Iterator[Record]:
    lists = {name: value for name, value in record.items() if isinstance(value, list)}
    nested = [name for name, value in lists.items() if value and isinstance(value[0], dict)]
    if len(nested) == 1 and all(isinstance(inner, dict) for inner in lists[nested[0]]):
        outer = {name: value for name, value in record.items() if name != nested[0]}
        for inner in lists[nested[0]]:
            yield from _rows(outer | flattened(inner), choices, number)
        return
    spread = {
        name: value
        for name, value in lists.items()
        if kind_of(name) in _PER_RUN or name in choices.score
    }
    if not spread:
        yield record
        return
    lengths = {len(value) for value in spread.values()}
    if len(lengths) > 1:
        raise InputError(
            f"Record {number}: the lists {listed(list(spread))} differ in length. "
            "Write null for a missing value."
        )
    if lengths == {0}:  # the record still names a run or a configuration
        yield record | dict.fromkeys(spread)
        return
    # A list in the record of one seed is a learning curve; otherwise it lists the runs.
    is_curve = any(kind_of(name) is Kind.SEED for name in record if name not in spread)
    is_numbered = any(
        kind_of(name) is not Kind.SCORE for name in spread if name not in choices.score
    )
    for position in range(lengths.pop()):
        row = record | {name: value[position] for name, value in spread.items()}
        if not is_numbered:
            row.setdefault("step" if is_curve else "repeat", position + is_curve)
        yield row


def _column(values: list[Any], length: int) -> pd.Series:
    values.extend([None] * (length - len(values)))
    if set(map(type, values)) <= {float, type(None)}:
        return pd.Series(values, dtype="float64")
    return pd.Series([text_of(value) for value in values], dtype=TEXT)
