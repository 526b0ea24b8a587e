"""Classes that are told apart by name: that of a mask's file, or of a segment in its header."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, count
from pathlib import Path

from nasnoise_bench.data.case import Case, natural_key
from nasnoise_bench.data.labels import LabelChoice, labels_option, plain_name
from nasnoise_bench.data.reading.layouts.pairs import MASK_WORDS
from nasnoise_bench.data.reading.masks import Content
from nasnoise_bench.data.reading.volumes import scan_stem
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import listed

_SAYS_NOTHING = re.compile(rf"\b(?:{MASK_WORDS})(?![a-z])")
_UNNAMED_SEGMENT = re.compile(r"(segment)? ?[0-9 ]*")  # as 3D Slicer calls a new one

_Named = dict[Path, dict[int, str]]  # the name of each foreground value of each file


@dataclass(frozen=True)
class Naming:
    """`values` gives a file's stored values the numbers that the whole dataset uses."""

    names: dict[int, str] = field(default_factory=dict)
    values: dict[Path, dict[int, int]] = field(default_factory=dict)
    doubt: str | None = None  # what the names leave open, unless the user lists the classes


def name_labels(
    cases: Sequence[Case], contents: Mapping[Path, Content], choice: LabelChoice
) -> Naming:
    marked = {
        path: [value for value in content.values if not choice.is_background(value)]
        for path, content in contents.items()
    }
    named, doubt = _by_file(cases, marked)
    if not named:
        named, doubt = _by_segment(contents, marked)
    pairs = {pair for names in named.values() for pair in names.items()}
    if len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}):
        return Naming(dict(pairs))  # The stored values tell the classes apart already.
    for path, values in marked.items():
        if unnamed := [value for value in values if value not in named.get(path, ())]:
            raise InputError(
                f"{path}: nothing names its label {unnamed[0]}, and in the other masks one value "
                "stands for several classes. Name its segments, or give each class one value in "
                "all masks."
            )
    free = (number for number in count(1) if not choice.is_background(number))
    names = sorted({name for _, name in pairs}, key=natural_key)
    numbers = _usual_values(named) or dict(zip(names, free, strict=False))
    return Naming(
        {number: name for name, number in numbers.items()},
        {path: {v: numbers[name] for v, name in own.items()} for path, own in named.items()},
        doubt,
    )


def _usual_values(named: _Named) -> dict[str, int] | None:
    """The value that each name has in most masks, if no two names then share one."""
    usual: dict[str, int] = {}
    for (value, name), _ in Counter(p for own in named.values() for p in own.items()).most_common():
        usual.setdefault(name, value)
    return usual if len(set(usual.values())) == len(usual) else None


def _by_file(cases: Sequence[Case], marked: Mapping[Path, list[int]]) -> tuple[_Named, str | None]:
    """Names that recur from case to case are classes. Numbers and ids only count objects."""
    several = [case for case in cases if len(case.masks) > 1 and not case.sliced]
    if not several:
        return {}, None
    names = {path: _file_name(path, case) for case in cases for path in case.masks}
    kinds = {path: name.rstrip("0123456789 ") for path, name in names.items()}
    sets = {frozenset(names[path] for path in case.masks) for case in cases if case.masks}
    always_the_same = len(sets) == 1 and len(several) > 1
    doubt = None
    if not always_the_same:
        uses = Counter(kind for case in cases for kind in {kinds[path] for path in case.masks})
        recurring = sum(uses[kind] >= min(2, len(cases)) for kind in kinds.values())
        # Beside a single kind, "other" marks further objects of that kind.
        mixed = any(len({kinds[path] for path in case.masks}) > 1 for case in several)
        mixed = mixed and len(uses.keys() - {"other"}) > 1
        if not mixed or recurring <= len(kinds) / 2:
            return {}, None
        names = kinds
    elif len(set(kinds.values())) == 1:
        found = sorted(set(names.values()), key=natural_key)
        doubt = (
            f"Every case has the same mask files, such as "
            f"{listed([path.name for path in several[0].masks], 3)}, which could be classes, "
            f"objects of one class, or several raters' masks. Say which: {labels_option(*found)} "
            f"keeps them apart, {labels_option('object=1-')} joins them, and "
            f"{labels_option(found[0])} takes the first alone."
        )
    if any(len(values) > 1 for values in marked.values()):
        for case in several:
            for one, other in combinations(case.masks, 2):
                if names[one] != names[other] and set(marked[one]) & set(marked[other]):
                    raise InputError(
                        f"{one} and {other.name} use the same label, and some masks hold several. "
                        "Give each class a label of its own, or a file of its own."
                    )
        return {}, None
    return {path: dict.fromkeys(marked[path], name) for path, name in names.items()}, doubt


def _file_name(path: Path, case: Case) -> str:
    """A mask's file name without its case's name, as in "liver". A bare 2 gives "mask 2"."""
    words = f" {plain_name(scan_stem(path.name) or '')} "
    for own in (case.id, *(scan_stem(image.name) or "" for image in case.images[:1])):
        owner = plain_name(own).removesuffix(" image")
        if not owner.isdecimal() or words.strip() != owner:
            words = words.replace(f" {owner} ", " ", 1)
    name = plain_name(_SAYS_NOTHING.sub(" ", words))
    return name if any(map(str.isalpha, name)) else f"mask {name}".strip()


def _by_segment(
    contents: Mapping[Path, Content], marked: Mapping[Path, list[int]]
) -> tuple[_Named, str | None]:
    """Name values after their segments, which 3D Slicer numbers in the order they were drawn."""
    named: _Named = {}
    files: dict[str, set[Path]] = defaultdict(set)
    sharing: dict[int, set[str]] = defaultdict(set)
    for path, content in contents.items():
        for value, text in content.segments:
            if value in marked[path] and not _UNNAMED_SEGMENT.fullmatch(name := plain_name(text)):
                named.setdefault(path, {})[value] = name
                files[name].add(path)
                sharing[value].add(name)
    for value, names in sharing.items():
        for one, other in combinations(sorted(names), 2):
            if files[one].isdisjoint(files[other]):
                rest = sorted(files.keys() - {one, other})
                return named, (
                    f"Label {value} is called {one!r} in {min(files[one])} and {other!r} in "
                    f"{min(files[other]).name}, and no mask has both. If they are one class, give "
                    f"{labels_option(f'{one}={one}+{other}', *rest)}, and otherwise "
                    f"{labels_option(one, other, *rest)}."
                )
    return named, None
