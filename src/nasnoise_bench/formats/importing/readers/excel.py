"""Excel workbooks."""

import io
import itertools
import re
import warnings
import zipfile
from contextlib import closing
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.limits import check_bytes, check_shape
from nasnoise_bench.formats.importing.numbers import is_number
from nasnoise_bench.formats.importing.readers.grid import HEAD_ROWS, table_in
from nasnoise_bench.formats.importing.readers.sheet import Sheet
from nasnoise_bench.formats.results.fields import TEXT, text_of
from nasnoise_bench.wording import listed

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read(data: bytes, choices: Choices, remarks: Remarks) -> Sheet:
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which do not matter here
            closing(
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            ) as book,
        ):
            sheet = _choose(book.worksheets, choices.sheet)
            if len(book.worksheets) > 1:
                remarks.notes.append(f"Read the sheet {listed([sheet.title])}.")
            rows = _rows(sheet)
            _fill_merged_cells(sheet, rows)
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, EOFError):
        raise InputError(
            "It is damaged, has a password or is not a workbook. Save it again as .xlsx or .csv."
        ) from None
    return Sheet(table_in(pd.DataFrame(rows, dtype=TEXT), remarks))


def _choose(sheets: list[Any], wanted: str | None) -> Any:
    if wanted is None:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        found = [sheet for sheet in visible if _holds_a_table(sheet)] or visible[:1]
    else:
        found = [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]
    if len(found) != 1:
        problem = "Several sheets hold numbers" if found else f"It has no sheet {wanted!r}"
        titles = [sheet.title for sheet in found or sheets]
        raise InputError(f"{problem}. Choose with --sheet from {listed(titles)}.")
    return found[0]


def _holds_a_table(sheet: Any) -> bool:
    return sum(any(map(is_number, row)) for row in _rows(sheet, HEAD_ROWS)) > 1


def _rows(sheet: Any, limit: int | None = None) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    rows: list[list[str]] = []
    width = size = 0
    for fields in itertools.islice(sheet.iter_rows(), limit):
        row = [_text(field) for field in fields]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        check_shape(len(rows), width)
        check_bytes(size := size + sum(map(len, row)))  # one stored text may fill every field
    return [row + [""] * (width - len(row)) for row in rows]


def _fill_merged_cells(sheet: Any, rows: list[list[str]]) -> None:
    """Gives a cell's text to each row of results that the cell spans."""
    # openpyxl lists merged cells only if it holds the whole workbook in memory.
    with sheet._get_source() as xml:
        spans = [range_boundaries(span.decode()) for span in _MERGED.findall(xml.read())]
    if not spans:
        return
    # A second line of notes has nothing in the columns of numbers.
    numeric = [any(map(is_number, column)) for column in zip(*rows[:HEAD_ROWS], strict=True)]
    is_result = [any(itertools.compress(row, numeric)) for row in rows]
    fields = size = 0
    for left, top, _, bottom in spans:
        if 0 < top <= len(rows) and left <= len(numeric):
            text, spanned = rows[top - 1][left - 1], rows[top:bottom]
            fields, size = fields + len(spanned), size + len(text) * len(spanned)
            if fields > len(rows) * len(numeric):
                raise ValueError("merged cells overlap")
            check_bytes(size)
            for row in itertools.compress(spanned, is_result[top:bottom]):
                row[left - 1] = text


def _text(field: Any) -> str:
    """A field as text. An id that is formatted as 007 keeps its zeros."""
    text = text_of(field.value)
    if field.data_type == "n" and text.isdigit() and set(field.number_format) == {"0"}:
        return text.zfill(len(field.number_format))
    return text
