"""Columns of numbers and of text, as files are read and written."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pd.StringDtype("pyarrow")
PLAIN_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_FORMULA = r"'*[=+\-@\t\r]"


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiu"


def is_blank(column: pd.Series) -> np.ndarray:
    return (column.isna() if is_numeric(column) else column == "").to_numpy(dtype=bool)


def text_of(value: object) -> str:
    if value is None or value is pd.NA or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value).strip()


def labels(column: pd.Series) -> pd.Series:
    """A column as text, with composed accents and plain spaces, so that look-alikes are equal."""
    if not is_numeric(column) and pc.all(pc.string_is_ascii(as_arrow(column))).as_py():
        return column.astype(TEXT)
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = [unicodedata.normalize("NFC", text_of(v)).replace("\xa0", " ") for v in values.tolist()]
    return pd.Series(pd.array(texts, dtype=TEXT).take(codes), index=column.index)


def as_arrow(column: pd.Series) -> pa.Array:
    return pa.chunked_array(pa.array(column.astype(TEXT).array)).combine_chunks()


def shield_formulas(column: pd.Series) -> pd.Series:
    """Puts an apostrophe before text that a spreadsheet would run. Numbers need none."""
    text = column.astype(TEXT)
    risky = text.str.match(_FORMULA) & ~text.str.fullmatch(PLAIN_NUMBER)
    return text.mask(risky, "'" + text)


def unshield_formulas(column: pd.Series) -> pd.Series:
    if not column.str.startswith("'").any():
        return column
    return column.str.replace(f"^'({_FORMULA})", r"\1", regex=True)
