"""Which columns make up a configuration.

Names settle most of it. For the rest, a setting is a column whose values recur over replicates and
that is needed to tell runs apart, whereas a measurement changes from run to run.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nasnoise_bench.formats.importing.numbers import is_number
from nasnoise_bench.formats.importing.vocabulary import (
    Kind,
    is_declared_setting,
    kind_of,
    kind_of_attribute,
    names_a_label,
    names_a_length,
)
from nasnoise_bench.formats.results.fields import is_blank, is_numeric

# Values recur if the distinct ones number at most this share of the rows.
_RECURRING = 0.8
_ELIGIBLE = (Kind.CONFIG, Kind.SETTING, Kind.ID, Kind.UNKNOWN)


@dataclass(frozen=True)
class Settings:
    naming: list[str]  # together they name a configuration
    variables: list[str]
    run: str | None = None  # a column that counts or names the runs
    doubtful: list[str] = field(default_factory=list)  # columns guessed to be measurements


class _Columns:
    """Counts the distinct rows of any set of columns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self._hashes: dict[str, np.ndarray] = {}
        self._counts: dict[frozenset[str], int] = {}

    def distinct(self, names: list[str]) -> int:
        key = frozenset(names)
        if key not in self._counts:
            total = np.zeros(len(self.frame), np.uint64)
            for name in key:
                total += self._hash(name)
            if len(key) != 1:
                self._counts[key] = len(pd.unique(total))
        return self._counts[key]

    def recur(self, names: list[str]) -> bool:
        return self.distinct(names) <= _RECURRING * len(self.frame)

    def identify_rows(self, names: list[str]) -> bool:
        """Whether the columns tell nearly all rows apart.

        A few duplicates are a fault of the file, not a sign of a missing column.
        """
        return self.distinct(names) > _RECURRING * len(self.frame)

    def _hash(self, name: str) -> np.ndarray:
        if name not in self._hashes:
            codes, values = pd.factorize(self.frame[name], use_na_sentinel=False)
            self._counts[frozenset([name])] = len(values)
            self._hashes[name] = pd.util.hash_array(codes + (len(self._hashes) << 32))
        return self._hashes[name]


def find_settings(
    frame: pd.DataFrame, names: list[str], chosen: list[str], keys: list[str], *, seeded: bool
) -> Settings:
    """Finds the settings among `names`, the columns without a role.

    `keys` are the columns that tell replicates apart. `seeded` says that no two rows of a
    configuration should agree in all of them.
    """
    columns = _Columns(frame)
    kinds = {name: _kind(frame[name]) for name in names}
    titles, known, ids, unknown = (
        [name for name in names if kinds[name] is kind and columns.distinct([name]) > 1]
        for kind in _ELIGIBLE
    )
    wide = seeded and not keys
    guessed = not chosen and not wide and not (seeded and columns.recur(keys))
    tags = {n: kind for n in names if (kind := kind_of_attribute(n)) and columns.recur([n])}
    passed_over = [name for name in tags if tags[name] is Kind.UNKNOWN]
    if declared := [name for name in names if is_declared_setting(name) and name not in titles]:
        known = [n for n in declared if n in known and (not names_a_label(n) or columns.recur([n]))]
        passed_over, unknown = [*passed_over, *(n for n in unknown if columns.recur([n]))], []
    for name, kind in tags.items():
        if kind in (Kind.CONFIG, Kind.SETTING) and _completes(columns, titles + known, [name]):
            known.append(name)

    if chosen:
        naming = chosen
    elif wide:
        naming = _of_whole_rows(columns, titles, known, ids, unknown)
    elif seeded and columns.recur(keys):
        recurring_ids = [name for name in ids if columns.recur([name])]
        lengths = list(filter(names_a_length, names))
        naming = _that_complete(columns, keys, titles, known, recurring_ids, unknown + lengths)
        if not columns.identify_rows(keys + naming):
            # A name such as "memory" or "budget" can also be a setting's.
            unlikely = [name for name in names if kinds[name] in (Kind.OTHER, Kind.FIDELITY)]
            wider = _that_complete(columns, keys, naming, [], [], unlikely)
            naming = wider if columns.recur(wider) else naming
    else:
        naming = _that_recur(columns, titles + known, unknown, ids, keys)
    constant_titles = [
        name for name in names if kind_of(name) is Kind.CONFIG and not is_blank(frame[name]).all()
    ]
    naming = naming or constant_titles[:1]

    count = columns.distinct(naming)
    described = [
        n for n in known + unknown if n in naming or columns.distinct([*naming, n]) == count
    ]
    if not chosen:
        # A single column that says as much as all of them gives shorter names.
        short = (n for n in titles + ids * (count < len(frame)) if columns.distinct([n]) == count)
        naming = next(([n] for n in short if columns.distinct([*naming, n]) == count), naming)
    if len(naming) > 1 or (naming and naming[0] in described):
        described = naming
    elif count == len(frame):  # with one row each, any measurement would pass for a setting
        described = [name for name in described if name in known or columns.recur([name])]
    runs = (n for n in ids if n not in naming and columns.identify_rows([*naming, *keys, n]))
    doubtful = [name for name in unknown if guessed and name not in described]
    doubtful += [name for name in passed_over if guessed and _completes(columns, naming, [name])]
    return Settings(naming, described, None if seeded else next(runs, None), doubtful)


def _kind(column: pd.Series) -> Kind:
    """The kind of a column. A "loss" that holds words, such as "focal", may be a setting."""
    kind = kind_of(str(column.name))
    if kind is Kind.SCORE and not is_numeric(column):
        return kind if column.str.match(r"[-+−.,]*\d").any() else Kind.UNKNOWN
    return kind


def _of_whole_rows(
    columns: _Columns, titles: list[str], known: list[str], ids: list[str], unknown: list[str]
) -> list[str]:
    """The columns that name a configuration, where each row is one."""
    named = titles + known
    recurring = [name for name in unknown if columns.recur([name])]
    texts = [name for name in unknown + ids if not is_number(str(columns.frame[name].iloc[0]))]
    for names in (named, named + texts[:1], named + recurring):
        if names and columns.identify_rows(names) and not _completes(columns, names, recurring):
            return names
    if ids and not named and not columns.identify_rows(unknown):
        return ids[:1]
    return named + unknown or ids[:1]


def _completes(columns: _Columns, names: list[str], further: list[str]) -> bool:
    return columns.distinct(names + further) > columns.distinct(names)


def _that_complete(
    columns: _Columns,
    keys: list[str],
    titles: list[str],
    known: list[str],
    ids: list[str],
    unknown: list[str],
) -> list[str]:
    """The columns that, with the keys, tell all runs apart."""
    named = titles + known
    recurring = [name for name in unknown if columns.recur([name])]
    options = [named, named + recurring, named + recurring + ids]
    if not named:
        options.append(unknown)
    most = max(columns.distinct(keys + names) for names in options)
    naming = next(names for names in options if columns.distinct(keys + names) == most)
    if named and columns.identify_rows(keys + named) and not columns.recur(naming):
        return named  # the further columns only tell reruns apart, at the price of all replicates
    for name in sorted(
        set(naming) - set(named), key=lambda name: (-columns.distinct([name]), name)
    ):
        rest = [other for other in naming if other != name]
        splits_configs = columns.distinct(rest) <= _RECURRING * columns.distinct(naming)
        if splits_configs and columns.distinct(keys + rest) == most:
            naming = rest
    return [name for name in columns.frame if name in naming]


def _that_recur(
    columns: _Columns, named: list[str], unknown: list[str], ids: list[str], keys: list[str]
) -> list[str]:
    """The columns that name a configuration, judged by repetition since no seeds are shared."""
    recurring = [name for name in unknown if columns.recur([name])]
    if recurring and columns.recur(named + recurring):
        return [name for name in columns.frame if name in named + recurring]
    if named:
        return named
    if recurring_ids := [name for name in ids if columns.recur([name])]:
        return recurring_ids[:1]
    return [] if ids or keys else unknown
