"""One name for each case and class, and each case's subject."""

import re

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Remarks
from nasnoise_bench.formats.importing.vocabulary import case_of_path
from nasnoise_bench.wording import counted, listed

_SUBJECT_IN_NAME = re.compile(r"(sub-[^\W_]+|patient[-_]?\d+)_.", re.IGNORECASE)
_BACKGROUND_DICE = 0.98
_FOREGROUND_DICE = 0.9


def with_labels(
    rows: pd.DataFrame, background: str | None, minimize: bool, remarks: Remarks
) -> pd.DataFrame:
    if "case" in rows and "subject" in rows:
        pairs = rows[["case", "subject"]].drop_duplicates()
        if pairs["case"].duplicated().any():  # the cases are numbered within their subjects
            rows = rows.assign(case=rows["subject"] + "/" + rows["case"])
    for name in ("case", "class"):
        if name in rows:
            rows = _spelt_alike(rows, name, remarks)
    if "case" in rows and "subject" not in rows:
        rows = rows.assign(subject=_subjects(rows["case"], remarks))
    if "class" not in rows or background == "none":
        return rows
    names = rows["class"].unique().tolist()
    if background is not None and background not in names:
        raise InputError(f"There is no class {background!r}. Choose from {listed(names)}, or none.")
    background = background or _background(rows, names, minimize)
    if background is None or len(names) == 1:
        return rows
    remarks.notes.append(f"The class {background} is the background, and is left out.")
    return rows[rows["class"] != background]


def _spelt_alike(rows: pd.DataFrame, name: str, remarks: Remarks) -> pd.DataFrame:
    """Merges spellings such as unet/007.nii.gz, vit/007.nii.gz and 7, unless a run has two."""
    codes, spellings = pd.factorize(rows[name])
    plain = [case_of_path(text) for text in spellings.tolist()]
    folded = [text.lstrip("0") if text.isdecimal() else text.casefold() for text in plain]
    first = dict(zip(reversed(folded), reversed(plain), strict=True))
    if len(first) == len(folded):
        return rows
    alike = rows.assign(**{name: _taken([first[text] for text in folded], codes, rows[name])})
    key = list(rows.columns.drop(["score", "subject"], errors="ignore"))
    if alike.duplicated(key).sum() > rows.duplicated(key).sum():
        return rows
    remarks.notes.append(
        f"Names that differ only in folder, ending, letter case or leading zeros are one {name}."
    )
    is_own_subject = name == "case" and "subject" in rows and rows["subject"].equals(rows["case"])
    return alike.assign(subject=alike["case"]) if is_own_subject else alike


def _subjects(cases: pd.Series, remarks: Remarks) -> pd.Series:
    codes, names = pd.factorize(cases)
    found = [_SUBJECT_IN_NAME.match(case_of_path(name)) for name in names.tolist()]
    subjects = [match[1] for match in found if match]
    if len(subjects) < len(found) or len(set(subjects)) == len(subjects):
        return cases
    remarks.notes.append(f"The cases' names show {counted(len(set(subjects)), 'subject')}.")
    return _taken(subjects, codes, cases)


def _taken(texts: list[str], codes: np.ndarray, like: pd.Series) -> pd.Series:
    return pd.Series(texts, dtype=like.dtype).take(codes).set_axis(like.index)


def _background(rows: pd.DataFrame, names: list[str], minimize: bool) -> str | None:
    """The class that is the background, if any.

    Some tools number the first foreground class 0, so class 0 must also be the easiest by far.
    """
    named = [name for name in names if name.casefold() in ("background", "bg")]
    if named or "0" not in names or len(names) == 1:
        return next(iter(named), None)
    medians = rows.groupby("class")["score"].median()
    dice = medians["0"] / (100 if medians["0"] > 1 else 1)
    if medians["0"] != (medians.min() if minimize else medians.max()):
        return None
    if not minimize and not _FOREGROUND_DICE <= dice < _BACKGROUND_DICE:
        return "0" if _BACKGROUND_DICE <= dice <= 1 else None
    raise InputError(
        "Class 0 scores best, and may be the background. Give --background 0 to leave it out, or "
        "--background none."
    )
