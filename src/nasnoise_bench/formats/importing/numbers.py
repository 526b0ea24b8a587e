"""Numbers as people write them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.results.fields import (
    PLAIN_NUMBER,
    as_arrow,
    is_numeric,
    labels,
    text_of,
)
from nasnoise_bench.wording import listed

_INFINITE = r"[+-]?(inf|infinity|∞)"
_FAILED = (
    rf"|{_INFINITE}|[+-]?nan|n/?a|n\.a\.|<na>|null|none|missing|[-–—?.]+|#[a-z/0]+[!?]?"
    r"|fail|failed|error|crash|crashed|diverged|killed|oom|timeout"
)
_NUMBER = {
    ".": r"[+-]?([1-9]\d{0,2}([, ']\d{3})+(\.\d*)?|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?)",
    ",": r"[+-]?([1-9]\d{0,2}([. ']\d{3})+(,\d*)?|(\d+,?\d*|,\d+)(e[+-]?\d+)?)",
}


def is_number(text: str) -> bool:
    text = text.strip().rstrip("% ").replace("−", "-").lower()
    return any(re.fullmatch(pattern, text) for pattern in _NUMBER.values())


def are_numbers(column: pd.Series) -> np.ndarray:
    """Marks the fields that hold a finite number, and not a blank or a word such as "nan"."""
    if is_numeric(column):
        return np.isfinite(column.to_numpy(dtype=np.float64, na_value=np.nan))
    text = pc.utf8_rtrim(pc.utf8_normalize(as_arrow(column), "NFKC"), "% ")
    text = pc.utf8_lower(pc.replace_substring(text, "−", "-"))
    return _matches(text, "|".join(_NUMBER.values())).to_numpy(zero_copy_only=False)


def plain_numbers(column: pd.Series) -> np.ndarray:
    """The values as floats, with NaN for a blank or a word. Unlike `numbers`, it never asks.

    A comma is a decimal mark, unless all numbers would be whole if 1,000 were a thousand.
    """
    if is_numeric(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, found = pd.factorize(column, use_na_sentinel=False)
    texts = labels(pd.Series(found))
    mark = "" if _may_have_thousands(texts, ",") else "."
    values = pd.to_numeric(texts.str.replace(",", mark).astype(object), errors="coerce")
    return values.to_numpy(dtype=float)[codes]


def may_have_thousands_points(texts: pd.Series) -> bool:
    """Whether all numbers would be whole if 1.000 were a thousand."""
    return _may_have_thousands(texts, ".")


def _may_have_thousands(texts: pd.Series, mark: str) -> bool:
    return bool(texts.str.fullmatch(rf"\D*|\d+|[1-9]\d{{0,2}}([{mark}]\d{{3}})+").all())


def whole_numbers_or_labels(column: pd.Series) -> pd.Series:
    """Integers if all values are whole, so that 1, 01 and 1.0 are one seed. Otherwise text."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    matches = [re.fullmatch(r"(-?\d{1,18})([.,]0*)?", text_of(v)) for v in values.tolist()]
    if not all(matches):
        return labels(column).astype(str)
    whole = np.array([int(match[1]) for match in matches if match], dtype=np.int64)
    return pd.Series(whole[codes], index=column.index)


def numbers(column: pd.Series, decimal: str | None, usual: str | None) -> tuple[np.ndarray, bool]:
    """The values, NaN for failed runs, and whether any was a percentage.

    `decimal` is the mark that the user named, and `usual` the one that goes with the file's
    separator, which settles values such as 1,234.
    """
    if is_numeric(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan), False
    text = as_arrow(column)
    if decimal != "," and pc.all(_matches(text, f"|{PLAIN_NUMBER}"), min_count=0).as_py():
        return _floats(text, pc.equal(text, "")), False

    text = pc.utf8_lower(pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-"))
    failed = _matches(text, _FAILED)
    infinite = _matches(text, _INFINITE).to_numpy(zero_copy_only=False)
    signs = np.where(pc.starts_with(text, "-").to_numpy(zero_copy_only=False), -1, 1)
    percent = pc.ends_with(text, "%").to_numpy(zero_copy_only=False)
    text = pc.if_else(failed, "0", pc.utf8_rtrim(text, "% "))
    mark = _decimal_mark(column, text, decimal, usual)
    text = pc.replace_substring_regex(text, "[, ']" if mark == "." else "[. ']", "")
    values = _floats(pc.replace_substring(text, ",", "."), failed)
    if percent.any() and (unsigned := ~percent & (np.abs(values) > 1)).any():
        raise InputError(
            f"{place(column, unsigned)} has no percent sign, though other scores have one. "
            "Write all scores alike."
        )
    values = np.where(infinite, signs * np.inf, values)
    return np.where(percent, values / 100, values), bool(percent.any())


def with_decimal_points(
    column: pd.Series, decimal: str | None, usual: str | None, must_be_numbers: bool
) -> pd.Series:
    """Text in which 1.234,5 is 1234.5. Text that is not all numbers stays as it is."""
    try:
        values, is_percent = numbers(column, decimal, usual)
    except InputError:
        if must_be_numbers and is_number(column.iloc[0]):
            raise
        return column
    texts = labels(pd.Series(values * 100 if is_percent else values, index=column.index))
    # A word such as "failed" is not a blank, and may be a run's state.
    return (texts + "%" if is_percent else texts).where(np.isfinite(values), column)


def place(column: pd.Series, rows: np.ndarray) -> str:
    """Names the first of the marked fields."""
    first = int(np.argmax(rows))
    return f"Row {column.index[first]}: {listed([column.iloc[first]])} in {listed([column.name])}"


def _decimal_mark(column: pd.Series, text: pa.Array, decimal: str | None, usual: str | None) -> str:
    misfits = {
        mark: ~_matches(text, _NUMBER[mark]).to_numpy(zero_copy_only=False)
        for mark in decimal or ".,"
    }
    fitting = [mark for mark, rows in misfits.items() if not rows.any()]
    if not fitting:
        if (spread := _matches(text, r".*\d *(±|\+/?-) *\d.*").to_numpy(False)).any():
            raise InputError(
                f"{place(column, spread)} is not a number but a mean and its spread. Noise shows "
                "only in the runs behind them. Give each run's score a field of its own."
            )
        nearest = min(misfits, key=lambda mark: misfits[mark].sum())
        raise InputError(
            f"{place(column, misfits[nearest])} is not a number with the decimal mark "
            f"{nearest!r}. Correct it, leave it blank if the run failed, or name another column."
        )
    commas = pc.match_substring(text, ",").to_numpy(zero_copy_only=False)
    if len(fitting) == 1 or not commas.any():
        return fitting[0]
    if usual is None:
        raise InputError(
            f"{place(column, commas)} may have a decimal comma or a thousands comma. "
            "Say which with --decimal , or --decimal ."
        )
    return usual


def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def _floats(text: pa.Array, missing: pa.Array) -> np.ndarray:
    return pc.cast(pc.if_else(missing, "nan", text), pa.float64()).to_numpy(zero_copy_only=False)
