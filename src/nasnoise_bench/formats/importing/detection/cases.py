"""The columns of per-case results: cases and classes, which must never pass for seeds."""

import re
from collections.abc import Callable

import pandas as pd

from nasnoise_bench.formats.importing.vocabulary import (
    Kind,
    is_anatomy,
    is_case_name,
    is_numbered_name,
    kind_of,
    names_a_class,
    names_a_mask_measure,
    words,
)
from nasnoise_bench.formats.results.fields import is_numeric, labels

_SAMPLE = 200
_MANY = 10
_ID_TITLES = {"id", "name", "sample", "sample id", "file", "filename", "file name"}
_NUMBERED = re.compile(r"[^\W\d_]+.*\d")
_UNDECIDED = (Kind.UNKNOWN, Kind.ID, Kind.OTHER)


def case_by_values(frame: pd.DataFrame, names: list[str]) -> str | None:
    """A column of names such as case_007 or liver_3.nii.gz, whatever its title."""
    for name in names:
        is_text = kind_of(name) in _UNDECIDED and not is_numeric(frame[name])
        if is_text and _most(is_case_name, frame[name]):
            return name
    return _many_ids(frame, names)


def _many_ids(frame: pd.DataFrame, names: list[str]) -> str | None:
    """The column of cases, if the models share ten or more ids with a Dice or organs' scores."""
    kinds = {name: kind_of(name) for name in frame}
    if {Kind.SEED, Kind.FIDELITY} & set(kinds.values()):
        return None
    # A JSON file's keys are read as configurations. If several files share them, they may be cases.
    keys = ["config"] if "results file" in frame else []
    if not any(map(names_a_mask_measure, frame)) and sum(map(is_anatomy, frame)) < 2:
        names = [name for name in names if name in keys]
    repeats = [name for name, kind in kinds.items() if kind in (Kind.SPLIT, Kind.REPEAT)]
    for name in names:
        titles = [title for title, kind in kinds.items() if kind is Kind.CONFIG and title != name]
        if not titles or (kinds[name] not in _UNDECIDED and name not in keys):
            continue
        is_id = " ".join(words(name)) in _ID_TITLES or _is_index_of_names(frame[name])
        if not is_id and (is_numeric(frame[name]) or not _most(is_numbered_name, frame[name])):
            continue
        count, pairs = frame[name].nunique(), distinct(frame, [*titles, name])
        # A setting runs through all folds, whereas a case lies in one.
        if _MANY <= count < pairs / 1.5 and (
            is_id or pairs == distinct(frame, [*titles, name, *repeats])
        ):
            return name
    return None


def _is_index_of_names(column: pd.Series) -> bool:
    return _is_untitled(column) and not is_row_number(column) and holds_names(column)


def holds_ids(column: pd.Series) -> bool:
    """Whether a column has a title such as "id", or holds many names such as s0007."""
    name = str(column.name)
    if kind_of(name) not in _UNDECIDED:
        return False
    if " ".join(words(name)) in _ID_TITLES or words(name)[-1:] in (("id",), ("pid",), ("uid",)):
        return True
    return column.nunique() >= _MANY and _most(lambda text: bool(_NUMBERED.match(text)), column)


def holds_names(column: pd.Series) -> bool:
    """Whether no value is a counter, such as 3, run_1 or seed 2."""
    return not labels(column.drop_duplicates()).str.fullmatch(r"(?i)(run|seed)?[-_ ]?\d+").any()


def _most(fits: Callable[[str], bool], column: pd.Series) -> bool:
    values = [value for value in _sample(column) if value]
    return len(values) > 1 and sum(map(fits, values)) > 0.8 * len(values)


def find_class(frame: pd.DataFrame, names: list[str], key: list[str], named: bool) -> str | None:
    """The column that divides the rows of one `key` into classes.

    A diagnosis may be called class too, but a case has only one. A column "label" that holds words
    may name the configurations, unless `named` says that another column does.
    """
    for name in names:
        if kind_of(name) not in _UNDECIDED:
            continue
        values = _sample(frame[name])
        is_plain = 2 * sum(map(is_anatomy, values)) > len(values)
        is_numbered = all(value.isdecimal() for value in values)
        is_titled = names_a_class(name) and (named or is_numbered or words(name)[0] != "label")
        if (is_plain or is_titled) and distinct(frame, [*key, name]) > 1.2 * distinct(frame, key):
            return name
    return None


def is_row_number(column: pd.Series) -> bool:
    """Whether a column holds the row numbers that R and pandas write."""
    return _is_untitled(column) and all(value.isdecimal() for value in _sample(column))


def _is_untitled(column: pd.Series) -> bool:
    title = " ".join(words(str(column.name)))
    return bool(re.fullmatch(r"(column|unnamed) \d+|index|row( \w+)?|x|x1|", title))


def distinct(frame: pd.DataFrame, names: list[str]) -> int:
    names = list(dict.fromkeys(names))
    return len(frame) - int(frame.duplicated(names).sum()) if names else 1


def _sample(column: pd.Series) -> list[str]:
    return labels(column.drop_duplicates().head(_SAMPLE)).tolist()
