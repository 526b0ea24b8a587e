"""What every layout needs: the scans in a folder, and a case from its files or its slices."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from nasnoise_bench.data.case import Case, natural_key
from nasnoise_bench.data.reading.volumes import is_picture, scan_stem

Wanted = tuple[
    Path, list[Path] | None
]  # a file's expected path without suffix, and the files found


def child(folder: Path, name: str) -> Path | None:
    """What a folder holds under this name, in any letter case."""
    found = (path for path in sorted(folder.iterdir()) if path.name.lower() == name.lower())
    return next(found, None)


def scans_in(folder: Path | None) -> dict[str, list[Path]]:
    """The scan files of a folder, by their stem in lower case.

    Stems are in Unicode's NFC, since macOS spells accents its own way.
    Pictures beside NIfTI, MetaImage or NRRD files are taken for previews.
    """
    listed = sorted(folder.iterdir()) if folder and folder.is_dir() else []
    stems = {path: stem for path in listed if (stem := scan_stem(path.name))}
    only_pictures = all(map(is_picture, stems))
    scans = defaultdict(list)
    for path, stem in stems.items():
        if only_pictures or not is_picture(path):
            scans[unicodedata.normalize("NFC", stem).lower()].append(path)
    return dict(scans)


def case_of(name: str, images: Sequence[Wanted], masks: Sequence[Wanted]) -> Case:
    problems = []
    for role, wanted in (("image", images), ("mask", masks)):
        for place, found in wanted:
            if not found:
                problems.append(
                    f"{place}.*: the {role} of case {name} is missing. Add it, or remove the "
                    "case's other files."
                )
            elif len(found) > 1:
                problems.append(
                    f"{found[0]}: {found[1].name} is the same {role}. Remove one of them."
                )
    if re.search("[\ud800-\udfff]", name):
        place = (masks or images)[0][0]
        problems.append(f"{place}.*: the name of this case is not UTF-8. Rename its files.")
    image_paths, mask_paths = (tuple(f[0] for _, f in wanted if f) for wanted in (images, masks))
    return Case(name, name, image_paths, mask_paths, tuple(problems))


def join_slices(slices: Sequence[Case], pattern: str) -> list[Case]:
    """Join slices, given in natural order, into the cases that the group of `pattern` names."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for one in slices:
        match = re.fullmatch(pattern, one.id, re.IGNORECASE)
        groups[match[1].capitalize() if match else one.id].append(one)
    return [_joined(name, groups[name]) for name in sorted(groups, key=natural_key)]


def _joined(name: str, slices: list[Case]) -> Case:
    problems = [problem for one in slices for problem in one.problems]
    problems += [
        f"{one.masks[0]}: {one.masks[1].name} is the same mask. Remove one of them."
        for one in slices
        if len(one.masks) > 1
    ]
    problems += [
        f"{(after.images + after.masks)[0]}: the slice before it is missing. Add it."
        for before, after in pairwise(slices)
        if _number(after) > _number(before) + 1
    ]
    images = tuple(path for one in slices for path in one.images)
    masks = tuple(path for one in slices for path in one.masks)
    return Case(
        name,
        name,
        images,
        masks,
        tuple(problems),
        sliced=True,
        is_test=any(one.is_test for one in slices),
    )


def _number(one: Case) -> int:
    return int(re.findall("[0-9]+", one.id)[-1])
