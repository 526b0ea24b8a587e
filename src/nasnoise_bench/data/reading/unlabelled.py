"""Finding the cases among images that have no masks."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from nasnoise_bench.data.case import Case, natural_key
from nasnoise_bench.data.presets import PRESETS
from nasnoise_bench.data.reading.layouts import MAX_CASES, child
from nasnoise_bench.data.reading.layouts.acdc import acdc_cases
from nasnoise_bench.data.reading.layouts.cases import case_of, join_slices, scans_in
from nasnoise_bench.data.reading.layouts.other_formats import refuse_other_formats
from nasnoise_bench.data.reading.layouts.pairs import mask_owner
from nasnoise_bench.data.reading.volumes import MAX_MODALITIES, SUFFIXES, is_picture, scan_stem
from nasnoise_bench.errors import InputError

_NUMBERED = re.compile(r"(.+)_([0-9]{4})")

_Files = dict[str, list[Path]]  # as `scans_in` gives them


def find_images(path: Path, preset: str | None, numbered: bool) -> list[Case]:
    """The cases of a file or a folder, in natural order.

    `preset` and `numbered` (see `are_numbered`) describe the dataset that the model trained on. A
    file that is one modality or one slice brings the others of its case along.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Give an image, or a folder of images.")
    if path.is_dir():
        cases = _in_folder(path, preset, numbered)
    elif scan_stem(path.name) and path.is_file():
        cases = [_case_with(path, preset, numbered)]
    else:
        cases = []
    if not any(case.images for case in cases):
        refuse_other_formats(path)
    if not cases:
        raise InputError(
            f"{path} {'holds no images' if path.is_dir() else 'is not an image'}. Give an image, "
            "or the folder that holds the images themselves, such as imagesTr/. Their names end in "
            f"{', '.join(SUFFIXES)}."
        )
    if len(cases) > MAX_CASES:
        raise InputError(f"{path} has over {MAX_CASES:,} cases. Give a folder with fewer.")
    return sorted(cases, key=lambda case: natural_key(case.id))


def are_numbered(case_ids: Iterable[str]) -> bool:
    """Whether four digits end the cases' own names, where nnU-Net would number a modality."""
    return any(map(_NUMBERED.fullmatch, case_ids))


def _in_folder(folder: Path, preset: str | None, numbered: bool) -> list[Case]:
    files = _only_images(scans_in(folder))
    if not all(is_picture(paths[0]) for paths in files.values()):
        return _among(files, preset, numbered)
    # Pictures may be the previews of a dataset whose images lie in subfolders.
    inner = child(folder, "imagesTs") or child(folder, "images")
    if inner and inner.is_dir():
        return _among(_only_images(scans_in(inner)), preset, numbered)
    patients = _patients(folder)
    # Only volumes are sure to be ACDC's. Pictures named NAME_frame01 may be earlier predictions.
    if any(not is_picture(path) for case in patients for path in case.images):
        return patients
    return _in_case_folders(folder) or _among(files, preset, numbered) or patients


def _patients(folder: Path) -> list[Case]:
    """ACDC's cases, without masks. Of a case's problems, only the lack of an image is kept."""
    return [
        replace(case, masks=(), problems=() if case.images else case.problems[:1])
        for case in acdc_cases(folder)
    ]


def _in_case_folders(folder: Path) -> list[Case]:
    """CASE/images/ holds one image."""
    places = (p for p in folder.iterdir() if p.is_dir() and not p.name.startswith("."))
    found = {place: scans_in(child(place, "images")) for place in places}
    if not any(len(files) == 1 for files in found.values()):
        return []
    return [
        case_of(place.name, [(place / "images/*", [p for ps in files.values() for p in ps])], [])
        for place, files in found.items()
        if files
    ]


def _only_images(files: _Files) -> _Files:
    """Leave out NAME_mask beside NAME, and ACDC's 4D file of the whole heartbeat."""
    masks = {stem for stem in files if stem != mask_owner(stem) and mask_owner(stem) in files}
    beats = {f"{stem.rpartition('_frame')[0]}_4d" for stem in files if "_frame" in stem}
    return {stem: files[stem] for stem in files if stem not in masks and stem not in beats}


def _case_with(file: Path, preset: str | None, numbered: bool) -> Case:
    stem = scan_stem(file.name) or ""
    suffix = file.name.removeprefix(stem).lower()
    start = stem.rpartition("_")[0].lower() + "_"
    # Only the files that differ from it in their last number can be of its case.
    related = {
        name.lower(): [path]
        for path in file.parent.iterdir()
        if (name := scan_stem(path.name)) and path.name.lower().endswith(suffix)
        if name.lower().startswith(start) and name[len(start) :].isdecimal()
    }
    cases = _among(related | {stem.lower(): [file]}, preset, numbered)
    return next(case for case in cases if file in case.images)


def _among(files: _Files, preset: str | None, numbered: bool) -> list[Case]:
    names = {stem: scan_stem(paths[0].name) or stem for stem, paths in files.items()}
    singles = {
        stem: case_of(names[stem], [(paths[0].with_name(names[stem]), paths)], [])
        for stem, paths in files.items()
    }
    pattern = PRESETS[preset].slice_pattern if preset in PRESETS else None
    if pattern and all(re.fullmatch(pattern, name, re.IGNORECASE) for name in names.values()):
        return join_slices(sorted(singles.values(), key=lambda one: natural_key(one.id)), pattern)
    cases = []
    for stems in _modality_groups(files, numbered):
        first = stems[min(stems)]
        name, folder = names[first].rpartition("_")[0], files[first][0].parent
        wanted = [
            (folder / f"{name}_{number:04d}", files.get(stems.get(number, "")))
            for number in range(max(stems) + 1)
        ]
        cases.append(case_of(name, wanted, []))
        for stem in stems.values():
            del singles[stem]
    return cases + list(singles.values())


def _modality_groups(files: _Files, numbered: bool) -> list[dict[int, str]]:
    """The stems CASE_0000, CASE_0001, … of each case, unless such numbers count the cases."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for stem in files:
        match = _NUMBERED.fullmatch(stem)
        if match and (not numbered or _NUMBERED.fullmatch(match[1])):
            groups[match[1]][int(match[2])] = stem
    few = [group for group in groups.values() if max(group) < MAX_MODALITIES]
    return few if any(0 in group for group in few) else []
