"""Finding the cases in a folder: the Decathlon's layout, nnU-Net's and ACDC's."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from nasnoise_bench.data.volumes import SUFFIXES, scan_stem
from nasnoise_bench.errors import InputError

MAX_CASES = 100_000

_CHANNEL = re.compile(r"(.+)_([0-9]{4})")
_FRAME = re.compile(r".+_frame([0-9]+)(_gt)?", re.IGNORECASE)
_DIASTOLE = re.compile(rb"(?im)^\W*ED\s*[:=]\s*([0-9]{1,4})\s*$")


@dataclass(frozen=True)
class Case:
    """A case with `problems` lacks a file or has one twice. It is listed, so that it cannot drop
    out unnoticed, and is refused when it is used."""

    id: str
    subject: str
    images: tuple[Path, ...]  # one file, or one for each modality
    mask: Path | None
    problems: tuple[str, ...] = ()


def natural_key(text: str) -> tuple[list[str | int], str]:
    """Sorts case2 before case10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def child(folder: Path, name: str) -> Path | None:
    """What a folder holds under this name, in any letter case."""
    found = (path for path in sorted(folder.iterdir()) if path.name.lower() == name.lower())
    return next(found, None)


def find_cases(folder: Path) -> tuple[str, list[Case]]:
    """The layout's name, and its cases in natural order, each its own subject."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the scans.")
    if child(folder, "imagesTr") or child(folder, "labelsTr"):
        layout, cases = _decathlon_or_nnunet(folder)
    else:
        layout, cases = "acdc", _acdc(child(folder, "training") or folder)
    if not cases:
        raise InputError(
            f"{folder} holds no scans in a known layout. Give the folder with imagesTr/ and "
            f"labelsTr/, or with ACDC's patient folders. Scans end in {', '.join(SUFFIXES)}."
        )
    if len(cases) > MAX_CASES:
        raise InputError(f"{folder} has over {MAX_CASES:,} cases. Give a folder with fewer.")
    return layout, sorted(cases, key=lambda case: natural_key(case.id))


def _scans(folder: Path | None) -> dict[str, list[Path]]:
    """The scan files of a folder, by their stem in lower case. macOS spells accents its own way."""
    scans = defaultdict(list)
    for path in sorted(folder.iterdir()) if folder and folder.is_dir() else []:
        if stem := scan_stem(path.name):
            scans[unicodedata.normalize("NFC", stem).lower()].append(path)
    return dict(scans)


def _decathlon_or_nnunet(folder: Path) -> tuple[str, list[Case]]:
    images, masks = _scans(child(folder, "imagesTr")), _scans(child(folder, "labelsTr"))
    nnunet = not images.keys() & masks.keys() and any(stem.endswith("_0000") for stem in images)
    channels: dict[str, dict[int, list[Path]]] = defaultdict(dict)
    for stem, paths in images.items():
        match = _CHANNEL.fullmatch(stem) if nnunet else None
        channels[match[1] if match else stem][int(match[2]) if match else 0] = paths
    numbers = sorted({number for found in channels.values() for number in found}) or [0]
    cases = []
    for stem in channels.keys() | masks.keys():
        named = masks.get(stem) or next(iter(channels[stem].values()))
        name = scan_stem(named[0].name) or stem
        if nnunet and stem not in masks and (channel := _CHANNEL.fullmatch(name)):
            name = channel[1]
        wanted = [
            (folder / "imagesTr" / (f"{name}_{n:04d}" if nnunet else name), channels[stem].get(n))
            for n in numbers
        ]
        cases.append(_case(name, wanted, (folder / "labelsTr" / name, masks.get(stem))))
    return "nnunet" if nnunet else "decathlon", cases


def _acdc(folder: Path) -> list[Case]:
    cases = []
    for patient in folder.iterdir() if folder.is_dir() else []:
        if patient.name.startswith(".") or not patient.is_dir():
            continue
        frames: dict[tuple[int, bool], list[Path]] = defaultdict(list)
        for stem, paths in _scans(patient).items():
            if match := _FRAME.fullmatch(stem):
                frames[int(match[1]), bool(match[2])] += paths
        if not frames and not re.fullmatch(r"(?i)patient[0-9]+", patient.name):
            continue
        frame = min(frames, default=(1, False))[0]
        if info := child(patient, "Info.cfg"):
            with info.open("rb") as file:
                stated = _DIASTOLE.search(file.read(65_536))
            if not stated:
                problem = f"{info}: it names no diastole. Add a line such as 'ED: 1', or remove it."
                cases.append(Case(patient.name, patient.name, (), None, (problem,)))
                continue
            frame = int(stated[1])
        stem = f"{patient.name}_frame{frame:02d}"
        image = (patient / stem, frames.get((frame, False)))
        mask = (patient / f"{stem}_gt", frames.get((frame, True)))
        cases.append(_case(patient.name, [image], mask))
    return cases


_Wanted = tuple[Path, list[Path] | None]  # where a file belongs, less its suffix, and what is there


def _case(name: str, images: list[_Wanted], mask: _Wanted) -> Case:
    problems = []
    for role, (place, found) in [*(("image", image) for image in images), ("mask", mask)]:
        if not found:
            problems.append(
                f"{place}.*: the {role} of case {name} is missing. Add it, or remove the case's "
                "other files."
            )
        elif len(found) > 1:
            problems.append(f"{found[0]}: {found[1].name} is the same {role}. Remove one of them.")
    if re.search("[\ud800-\udfff]", name):
        problems.append(f"{mask[0]}.*: the name of this case is not UTF-8. Rename its files.")
    paths = tuple(found[0] for _, found in images if found)
    return Case(name, name, paths, mask[1][0] if mask[1] else None, tuple(problems))
