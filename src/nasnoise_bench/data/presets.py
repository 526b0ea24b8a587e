"""The public datasets that are recognised by the names of their cases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nasnoise_bench.data.case import Case

_DECATHLON = "Antonelli et al., Nature Communications 13:4128, 2022"


@dataclass(frozen=True)
class Preset:
    name: str
    case_pattern: str  # Its group, if it has one, is the case's number.
    source: str
    licence: str
    class_names: tuple[str, ...]  # of labels 1, 2, ...
    modalities: tuple[str, ...]
    paired: bool = False  # cases 2k - 1 and 2k are one subject
    left_out: tuple[int, ...] = ()
    copies: tuple[tuple[int, int], ...] = ()  # a case, and the earlier one whose image it repeats
    layouts: tuple[str, ...] = ("decathlon", "nnunet")
    fewest_cases: int = 1  # higher where other datasets could use the same names
    slice_pattern: str | None = None  # If files are slices, its group names their case.

    def number(self, case_id: str) -> int | None:
        match = re.fullmatch(self.case_pattern, case_id, re.IGNORECASE)
        return int(match[1]) if match and match.groups() else None

    def names(self, found: str) -> bool:
        """Whether the name of a case or slice fits this dataset's pattern."""
        return bool(re.fullmatch(self.slice_pattern or self.case_pattern, found, re.IGNORECASE))

    def subject(self, case_id: str) -> str:
        number = self.number(case_id)
        if self.paired and number:
            return f"subject_{(number + 1) // 2:03d}"
        for copy, original in self.copies:
            if number == copy:  # The name keeps this case's capitals.
                return case_id.removesuffix(str(copy)) + str(original)
        return case_id


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "acdc",
            r"patient([0-9]+)",
            "ACDC, end-diastolic frames. Bernard et al., IEEE TMI 37(11):2514-2525, 2018, "
            "doi:10.1109/TMI.2018.2837502",
            "CC BY-NC-SA 4.0",
            ("right ventricle", "myocardium", "left ventricle"),
            ("cine MRI",),
            copies=((76, 74),),
            layouts=("acdc",),
        ),
        Preset(
            "breast",
            r"case([0-9]{3})",
            "BrEaST. Pawłowska et al., Scientific Data 11:148, 2024, doi:10.7937/9WKK-Q141",
            "CC BY 4.0",
            ("lesion",),
            ("ultrasound",),
            left_out=(45, 61, 209, 213),  # normal, and so without a mask
            layouts=("side by side",),
            fewest_cases=250,
        ),
        Preset(
            "hippocampus",
            r"hippocampus_([0-9]+)",
            "Medical Segmentation Decathlon, Task04. Vanderbilt University Medical Center. "
            + _DECATHLON,
            "CC BY-SA 4.0",
            ("anterior", "posterior"),
            ("T1",),
            paired=True,
            layouts=("decathlon", "nnunet", "two folders", "side by side"),
        ),
        Preset(
            "nuclei",
            r"[0-9a-f]{64}",
            "2018 Data Science Bowl, stage1_train (BBBC038). Caicedo et al., Nature Methods "
            "16:1247-1253, 2019",
            "CC0 1.0",
            ("nucleus",),
            ("microscopy",),
            layouts=("case folders",),
        ),
        Preset(
            "promise12",
            r"Case([0-9]{2})",
            "PROMISE12, as PNG slices. Litjens et al., Medical Image Analysis 18(2):359-373, 2014",
            "For research use",
            ("prostate",),
            ("T2",),
            layouts=("two folders",),
            slice_pattern=r"(Case[0-9]{2})_0_[0-9]+",
        ),
        Preset(
            "prostate",
            r"prostate_([0-9]+)",
            "Medical Segmentation Decathlon, Task05. Radboud University Medical Center. "
            + _DECATHLON,
            "CC BY-SA 4.0",
            ("peripheral zone", "transition zone"),
            ("T2", "ADC"),
            left_out=(18, 32),
        ),
    )
}


def how_to_get(dataset: str | None) -> str:
    """A line to end a message about missing scans. It is empty unless the dataset is public."""
    command = f"nasnoise data download {dataset}"
    return f"\nTo get the scans, run: {command}" if dataset in PRESETS else ""


def subject_by_name(case_id: str) -> str:
    """The subject of a case outside any preset, if it is named as in ACDC, BIDS or Hippocampus."""
    if frame := re.fullmatch(r"(patient[0-9]+)_frame[0-9]+", case_id, re.IGNORECASE):
        return PRESETS["acdc"].subject(frame[1].lower())  # ACDC, as nnU-Net converts it
    if bids := re.search(r"(?:^|_)(sub-[0-9a-z]+)(?:_|$)", case_id, re.IGNORECASE):
        return bids[1].lower()
    return PRESETS["hippocampus"].subject(case_id)


def recognise(layout: str, cases: Sequence[Case], modalities: int) -> Preset | None:
    """The preset that these cases belong to, if any.

    Anyone may name a case patient001, prostate_01 or case001, so the layout must match too.
    Prostate also needs its two modalities, and BrEaST the names of its masks.
    """
    for preset in PRESETS.values():
        if layout not in preset.layouts or len(cases) < preset.fewest_cases:
            continue
        if preset.name == "prostate" and modalities != len(preset.modalities):
            continue
        if preset.name == "breast" and not all(map(_has_tumor_mask, cases)):
            continue
        if all(preset.names(case.id) for case in cases):
            return preset
    return None


def _has_tumor_mask(case: Case) -> bool:
    return any(mask.stem.lower().endswith("_tumor") for mask in case.masks)
