"""What the paths of several files say about them: a model's name, and a fold, seed or case."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.finding import VALIDATION_FOLDERS
from nasnoise_bench.formats.importing.readers.unpacking import plain_name
from nasnoise_bench.formats.importing.vocabulary import is_only_anatomy, sets_a_value
from nasnoise_bench.paths import as_text

_NUMBERED = {
    column: re.compile(rf"(?:^|[-_. ])(?:{words})[-_= ]?(\d{{1,18}})(?=$|[-_. ])", re.IGNORECASE)
    for column, words in {
        "fold": "fold",
        "split": "split",
        "seed": "seed",
        "case": "case|patient|subject",
        "repeat": "run|rep|repeat|^version",
    }.items()
}
_NUMBERED_DATASET = re.compile(r"(Dataset|Task)\d{2,3}_")


def path_labels(
    files: Sequence[Path], named: bool, replicates: Sequence[list[str]]
) -> tuple[list[str], dict[str, list[str]]]:
    """Each file's name, and the columns that the paths give, such as a seed for seed_1/a.csv.

    `named` says that the files name their configurations themselves. `replicates` has each file's
    value of every column, such as a seed, that is constant within a file.
    """
    paths = [_parts(file) for file in files]
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    above, paths = paths[0][:shared], [parts[shared:] for parts in paths]
    paths, columns = numbered_parts(paths, list(_NUMBERED), named)
    for numbers in replicates:
        if numbers not in columns.values():
            paths = _without_own_number(paths, numbers)
    datasets = [next(filter(_names_a_dataset, parts), "") for parts in paths]
    if all(datasets) and len(set(datasets)) > 1:
        columns["dataset"] = datasets
        paths = [
            [part * (part != own) for part in parts]
            for parts, own in zip(paths, datasets, strict=True)
        ]
    names = _names(paths)
    alone = _last_name([*above, *paths[0]]) if len(set(names)) == 1 else None
    return [alone or name or _last_name(above) for name in names], columns


def numbered_parts(
    paths: list[list[str]], wanted: list[str], named: bool
) -> tuple[list[list[str]], dict[str, list[str]]]:
    """Takes a number that every path has, as in fold_1, out of the paths and into a column."""
    columns: dict[str, list[str]] = {}
    for column in wanted:
        pattern = _NUMBERED[column]
        numbers = list(takewhile(bool, (_last_number(parts, pattern) for parts in paths)))
        if len(numbers) < len(paths):
            continue
        rest = [[pattern.sub("", part).strip("-_. ") for part in parts] for parts in paths]
        # run1.csv and run2.csv, with nothing else to tell them apart, are two models.
        if column == "repeat" and ("seed" in columns or not (named or len(set(_names(rest))) > 1)):
            continue
        columns[column], paths = numbers, rest
    return paths, columns


def _without_own_number(paths: list[list[str]], numbers: list[str]) -> list[list[str]]:
    """Takes each file's own seed or fold out of its path, if all have it, as unet_s0 and s1 do."""
    for letter in ("s", "f", "r", ""):
        found = [
            re.fullmatch(
                rf"(?is)(.*[-_ /]|){letter}0*{re.escape(number)}([-_ /].*|)", "/".join(parts)
            )
            for parts, number in zip(paths, numbers, strict=True)
        ]
        if all(found):
            rests = [(match[1] + match[2]).split("/") for match in found if match]
            if not letter:
                _refuse_a_setting({match[1] for match in found if match}, numbers)
            return [[part.strip("-_ ") for part in parts] for parts in rests]
    return paths


def _refuse_a_setting(starts: set[str], numbers: list[str]) -> None:
    """In depth_1.csv with seed 1 and depth_2.csv with seed 2, the number may be either."""
    start, *others = starts
    if not others and not re.search(r"\d", start) and sets_a_value(name := start + numbers[0]):
        setting = start.strip("-_ /")
        raise InputError(
            f"In names such as {name!r}, the number may be the {setting} or the file's seed or "
            f"fold. Rename the files like {setting}={numbers[0]} for the first, or like "
            f"{setting}_seed{numbers[0]} for the second."
        )


def _names_a_dataset(part: str) -> bool:
    return bool(_NUMBERED_DATASET.match(part)) or is_only_anatomy(part)


def crossed_parts(
    files: Sequence[Path], names: Sequence[str]
) -> tuple[list[str], list[str]] | None:
    """The folders and what they hold, if several hold the same, as cifar10/unet and mnist/unet do.

    Either may then name datasets. That is ruled out where one names a setting, as lr0.1 does, or
    where the paths say what the dataset is.
    """
    if all(any(map(_NUMBERED_DATASET.match, _parts(file))) for file in files):
        return None
    paths = [name.split("/") for name in dict.fromkeys(names)]
    for level in range(1, min(map(len, paths))):
        above, below = (
            ["/".join(parts[side]) for parts in paths]
            for side in (slice(level), slice(level, None))
        )
        sides = [sorted(set(side)) for side in (above, below)]
        if all(1 < len(side) < len(paths) and not all(map(sets_a_value, side)) for side in sides):
            return sides[0], sides[1]
    return None


def name_of_file(file: Path) -> str:
    """A file's stem. A summary.json is named after its folder, since all share one stem."""
    parts = _parts(file)
    return _last_name(parts) if parts[-1].lower() == "summary" else parts[-1]


def _parts(file: Path) -> list[str]:
    path = plain_name(Path(os.path.abspath(file)))  # noqa: PTH100
    folders = (part for part in path.parent.parts[1:] if part not in VALIDATION_FOLDERS)
    return [as_text(part) for part in (*folders, path.stem)]


def _last_number(parts: list[str], pattern: re.Pattern[str]) -> str:
    return next((found[1] for part in reversed(parts) if (found := pattern.search(part))), "")


def _names(paths: list[list[str]]) -> list[str]:
    """A name for each path, made of the folders and stems that not all paths have."""
    while min(map(len, paths)) > 1 and len({parts[-1] for parts in paths}) == 1:
        paths = [parts[:-1] for parts in paths]
    common = set.intersection(*map(set, paths))
    names = ["/".join(part for part in parts if part and part not in common) for parts in paths]
    whole = ["/".join(filter(None, parts)) for parts in paths]
    return names if len(set(names)) == len(set(whole)) and all(names) else whole


def _last_name(parts: list[str]) -> str:
    general = re.compile(r"|summary|results?|metrics|scores|fold_\w+", re.IGNORECASE)
    return next((part for part in reversed(parts) if not general.fullmatch(part)), "results")
