"""The table within a grid of fields, which people surround with titles and empty rows."""

import re
from statistics import median_high

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Remarks
from nasnoise_bench.formats.importing.limits import MAX_HEADERS
from nasnoise_bench.formats.importing.numbers import is_number
from nasnoise_bench.formats.importing.readers.joined import joined
from nasnoise_bench.formats.importing.readers.summary_rows import without_summary_rows
from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of
from nasnoise_bench.formats.results.fields import is_blank
from nasnoise_bench.wording import counted, listed

HEAD_ROWS = 100
_BOM = "\ufeff"
_UNIT = re.compile(r"|-|%|[(\[].*[)\]]")


def table_in(grid: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """Finds the header in a grid of trimmed text, and returns the results under it."""
    grid = grid.set_axis(pd.RangeIndex(1, len(grid) + 1))
    filled = np.zeros(len(grid), dtype=bool)
    for position in grid:
        filled |= ~is_blank(grid[position])
    if not filled.any():
        raise InputError("It is empty. Export the results again.")
    grid = grid if filled.all() else grid[filled]
    head = grid.head(HEAD_ROWS).to_numpy().tolist()
    start = _header_position(head)
    # A narrower log may stand above a wider one.
    start = next((i for i in range(start) if _is_like(head[i], head[start])), start)
    header = head[start]
    if above := [i for i in range(start) if _holds_a_score(head[i])]:
        remarks.warnings.append(
            f"Left out {counted(len(above), 'row')} with numbers above the header, first row "
            f"{grid.index[above[0]]}. If they are results, give them the same header."
        )
    if start:
        remarks.notes.append(f"The header is in row {grid.index[start]}.")
    if start + 1 < len(head) and all(_UNIT.fullmatch(field) for field in head[start + 1]):
        start += 1
    return without_summary_rows(_under_headers(grid.iloc[start + 1 :], header, remarks), remarks)


def _header_position(rows: list[list[str]]) -> int:
    """The position of the header: the first row that is about as wide as the rows of results."""
    counts = [sum(map(bool, row)) for row in rows]
    ends = [max(i for i, field in enumerate(row) if field) for row in rows]
    later = [i for i, row in enumerate(rows) if any(map(is_number, row))] or range(len(rows))
    usual_count = median_high(counts[i] for i in later)
    usual_end = median_high(ends[i] for i in later)
    start = next(
        (
            i
            for i, row in enumerate(rows)
            if ends[i] >= usual_end and counts[i] >= usual_count / 2 and not _is_remark(row)
        ),
        0,
    )
    if any(map(_is_fraction, rows[start])) or (start and _heads(rows[start - 1], rows[start])):
        if not start:
            raise InputError("Its first row holds results. Add a header that names the columns.")
        return start - 1
    # A title or a row of group names can be as wide as the header under it.
    while start + 1 < len(rows) and _known_names(rows[start + 1]) > _known_names(rows[start]):
        if any(map(is_number, rows[start + 1])) or all(map(_UNIT.fullmatch, rows[start + 1])):
            break
        start += 1
    return start


def _heads(above: list[str], row: list[str]) -> bool:
    """Whether `above` is the header of a row of results that has too many fields."""
    names = [field for field in above if field]
    return (
        any(kind_of(name) is Kind.SCORE and (len(names) > 1 or " " not in name) for name in names)
        and any(map(is_number, row))
        and all(kind_of(field) is Kind.UNKNOWN for field in row if field)
    )


def _is_remark(row: list[str]) -> bool:
    return row[0].endswith(":") or row[0].startswith(("# ", "sep="))


def _holds_a_score(row: list[str]) -> bool:
    return sum(map(bool, row)) > 1 and not _is_remark(row) and any(map(_is_fraction, row))


def _is_fraction(field: str) -> bool:
    return is_number(field) and bool(re.search(r"[.,]\d*[1-9]|%", field))


def _known_names(row: list[str]) -> int:
    return sum(kind_of(field) is not Kind.UNKNOWN or field[-1].isdigit() for field in row if field)


def _names(row: list[str]) -> set[str]:
    return {field.lstrip(_BOM).casefold() for field in row if field}


def _is_like(row: list[str], header: list[str]) -> bool:
    """Whether `row` is the header again, perhaps with other columns or in another order."""
    own, known = _names(row), _names(header)
    if own == known:
        return True
    shared = [name for name in own & known if not is_number(name)]
    is_half = 2 * len(shared) >= min(len(own), len(known))
    return len(shared) > 1 and is_half and not any(map(is_number, own))


def _under_headers(body: pd.DataFrame, header: list[str], remarks: Remarks) -> pd.DataFrame:
    """Names the columns. Files that were joined end to end each bring a header of their own."""
    names = [name for name in header if name and not is_number(name)] or list(filter(None, header))
    spelt = {form(name) for name in names for form in (str, str.lower, str.upper, str.title)}
    hits = sum(body[position].isin(spelt).to_numpy(dtype=int) for position in body)
    headers = {tuple(header): 0}
    under = np.full(len(body), np.nan)
    candidates = np.flatnonzero(hits >= min(2, len(names)))
    for position, row in zip(candidates, body.iloc[candidates].to_numpy().tolist(), strict=True):
        if _is_like(row, header):
            fields = tuple(field.lstrip(_BOM) for field in row)
            under[position] = headers.setdefault(fields, len(headers))
    is_header = ~np.isnan(under)
    if not is_header.any():
        return _named(body, header)
    if len(headers) > MAX_HEADERS:
        raise InputError(f"It has over {MAX_HEADERS} different headers. Give all rows one header.")
    remarks.notes.append(f"Skipped {counted(int(is_header.sum()), 'repetition')} of the header.")
    under = pd.Series(under).ffill().fillna(0).to_numpy()
    tables = [_named(body[(under == n) & ~is_header], list(row)) for row, n in headers.items()]
    return joined(tables).sort_index(kind="stable")


def _named(body: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    last_named = max(i for i, name in enumerate(header) if name)
    kept = {}
    for position, name in enumerate(header):
        if name:
            kept[position] = " ".join(name.split())
            continue
        fields = body.iloc[:, position]
        fields = fields[~is_blank(fields)]
        if position < last_named and len(fields):
            kept[position] = f"column {position + 1}"
        elif len(stray := fields[fields.str.fullmatch(r"[-+.,\d]+%?")]):
            raise InputError(
                f"Row {stray.index[0]} has more fields than the header: {listed([stray.iloc[0]])} "
                "has no column. Name the column, or quote the fields that hold the separator, "
                "such as decimal commas."
            )
    return body.iloc[:, list(kept)].set_axis(list(kept.values()), axis=1)
