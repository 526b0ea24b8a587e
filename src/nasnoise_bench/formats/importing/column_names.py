"""The columns that a user's option names."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.vocabulary import bare, words
from nasnoise_bench.wording import listed


def matching(columns: Sequence[str], wanted: str) -> list[str]:
    """The columns that `wanted` names exactly, as a pattern such as edge*, or by its words."""
    if wanted in columns:
        return [wanted]
    if "*" in wanted:
        return [name for name in columns if fnmatchcase(name.casefold(), wanted.casefold())]
    return [name for name in columns if words(wanted) in (words(name), words(bare(name)))]


def find_columns(columns: Sequence[str], wanted: Sequence[str], option: str) -> list[str]:
    found = []
    for entry in wanted:
        for name in [entry] if matching(columns, entry) else entry.split(","):
            matches = matching(columns, name)
            if not matches or (len(matches) > 1 and "*" not in name):
                raise InputError(
                    f"{option} {name!r} does not name one column. "
                    f"Choose from {listed(matches or columns, 40)}."
                )
            found += matches
    return list(dict.fromkeys(found))


def find_column(columns: Sequence[str], wanted: str, option: str) -> str:
    found = find_columns(columns, [wanted], option)
    if len(found) > 1:
        raise InputError(f"{option} takes one column. Choose from {listed(found)}.")
    return found[0]
