"""The names of configurations, and the variables that names hold."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from nasnoise_bench.formats.importing.choices import Remarks
from nasnoise_bench.formats.importing.numbers import may_have_thousands_points
from nasnoise_bench.formats.importing.vocabulary import Kind, bare, kind_of, words
from nasnoise_bench.formats.results.fields import TEXT, as_arrow, is_numeric, labels
from nasnoise_bench.formats.results.variables import variables_of
from nasnoise_bench.wording import listed

_MAX_DIGITS = 64


def short_names(columns: list[str]) -> list[str]:
    names = [bare(name) for name in columns]
    return names if len(set(names)) == len(names) else columns


def config_names(settings: pd.DataFrame) -> pd.Series:
    """A single column's text, or "lr=0.1,depth=3" for several."""
    if settings.shape[1] == 1:
        names = labels(settings.iloc[:, 0])
        return names.mask(names == "", f"{bare(settings.columns[0])}=")
    groups = settings.groupby(list(settings), sort=False, dropna=False).ngroup().to_numpy()
    distinct = settings.iloc[np.unique(groups, return_index=True)[1]]
    first, *rest = (
        f"{short}=" + labels(distinct[name])
        for name, short in zip(settings, short_names(list(settings)), strict=True)
    )
    for part in rest:
        first = first + "," + part
    return pd.Series(first.array.take(groups), index=settings.index)


def with_points_as_elsewhere(column: pd.Series) -> pd.Series:
    """Writes 0,1 as 0.1 if the column has that too. Otherwise the comma may be that of a list."""
    is_name = kind_of(str(column.name)) in (Kind.CONFIG, Kind.CASE, Kind.SUBJECT)
    if is_name or is_numeric(column) or not column.str.contains(",").any():
        return column
    codes, found = pd.factorize(column)
    texts = pd.Series(found)
    values = pd.to_numeric(texts.str.replace(",", ".").astype(object), errors="coerce")
    has_comma = texts.str.contains(",")
    pointed = (
        texts.where(~has_comma & texts.str.contains("[.eE]")).groupby(values).transform("first")
    )
    texts = texts.mask(has_comma & pointed.notna(), pointed)
    return pd.Series(texts.array.take(codes), index=column.index, name=column.name)


def spelt_alike(setting: pd.Series, has_decimal_commas: bool) -> pd.Series:
    """Gives equal numbers, such as 0.001 and 1e-3, one spelling.

    Versions 1.1 and 1.10 stay apart, and so do the names 01 and 1. Among decimal commas, so do
    1 and 1.000, which is a thousand.
    """
    name = str(setting.name)
    if is_numeric(setting) or kind_of(name) in (Kind.CONFIG, Kind.ID) or "version" in words(name):
        return setting
    codes, texts = pd.factorize(setting)
    if has_decimal_commas and may_have_thousands_points(setting):
        return setting
    values = pd.Series(pd.to_numeric(texts.astype(object), errors="coerce"), dtype=float)
    if not values.dropna().duplicated().any() or texts.str.match(r"0\d|\d{16}").any():
        return setting
    first = pd.Series(texts).groupby(values).transform("first").fillna(pd.Series(texts))
    return pd.Series(first.array.take(codes), index=setting.index, name=setting.name)


def with_one_spelling(rows: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """Merges names such as UNet and unet, unless both have a row for the same replicate."""
    codes, names = pd.factorize(rows["config"])
    plain = pc.utf8_normalize(as_arrow(pd.Series(names)), "NFKC")
    folded = pd.Series(pd.array(plain, dtype=TEXT)).str.lower().str.rstrip(".")
    if not (again := folded.duplicated()).any():
        return rows
    shown = listed(names[folded == folded[again.idxmax()]].tolist())
    commonest = pd.Series(np.bincount(codes)).groupby(folded).transform("idxmax").to_numpy()
    alike = rows.assign(config=names.array.take(commonest[codes]))
    key = list(rows.columns.drop(["row", "score", "subject", "aside"], errors="ignore"))
    if alike.duplicated(key).sum() > rows.duplicated(key).sum():
        remarks.warnings.append(
            f"{shown} are spelt almost alike, but each has runs of its own, so they are "
            "different configurations."
        )
        return rows
    remarks.notes.append(f"Names such as {shown} are one configuration.")
    return alike


def digit_variables(configs: pd.Series) -> pd.DataFrame | None:
    """A variable for each digit of names such as 02012100. None for running numbers."""
    keys = pd.Series(configs.unique())
    width = len(keys[0])
    if not 1 < width <= _MAX_DIGITS or not keys.str.fullmatch(f"[0-9]{{{width}}}").all():
        return None
    numbers = [int(key) for key in keys.tolist()]
    if max(numbers) - min(numbers) < 1.1 * len(numbers):
        return None
    digits = pd.DataFrame({f"digit{place}": keys.str[place] for place in range(width)})
    return variables_of(digits.set_axis(keys))
