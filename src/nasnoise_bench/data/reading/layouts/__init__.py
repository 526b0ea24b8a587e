"""Finding the cases in a folder."""

from pathlib import Path

from nasnoise_bench.data.case import Case, natural_key
from nasnoise_bench.data.reading.layouts.acdc import acdc_cases
from nasnoise_bench.data.reading.layouts.cases import child
from nasnoise_bench.data.reading.layouts.decathlon import decathlon_or_nnunet
from nasnoise_bench.data.reading.layouts.other_formats import refuse_other_formats
from nasnoise_bench.data.reading.layouts.pairs import in_case_folders, in_two_folders, side_by_side
from nasnoise_bench.data.reading.volumes import SUFFIXES
from nasnoise_bench.errors import InputError

MAX_CASES = 100_000

_OTHER_LAYOUTS = {
    "acdc": acdc_cases,
    "two folders": in_two_folders,
    "case folders": in_case_folders,
    "side by side": side_by_side,
}


def find_cases(folder: Path) -> tuple[str, list[Case]]:
    """The layout's name, and its cases in natural order, each its own subject."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the scans.")
    if child(folder, "imagesTr") or child(folder, "labelsTr"):
        layout, cases = decathlon_or_nnunet(folder)
    else:
        found = ((name, cases) for name, find in _OTHER_LAYOUTS.items() if (cases := find(folder)))
        layout, cases = next(found, ("", []))
        # Other layouts can also have a folder patient001, or files named NAME_frame01.
        if layout == "acdc" and not _has_a_pair(cases):
            layout, cases = next(found, (layout, cases))
    if not _has_a_pair(cases):
        refuse_other_formats(folder)
    if not cases:
        raise InputError(
            f"{folder} holds no scans in a known layout. Give the folder with imagesTr/ and "
            "labelsTr/, with images/ and masks/, with NAME beside NAME_mask, or with ACDC's "
            f"patient folders. Scans end in {', '.join(SUFFIXES)}."
        )
    if len(cases) > MAX_CASES:
        raise InputError(f"{folder} has over {MAX_CASES:,} cases. Give a folder with fewer.")
    return layout, sorted(cases, key=lambda case: natural_key(case.id))


def _has_a_pair(cases: list[Case]) -> bool:
    return any(case.images and case.masks for case in cases)
