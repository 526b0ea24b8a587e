"""The public datasets that are recognised by the names of their cases."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_DECATHLON = "Antonelli et al., Nature Communications 13:4128, 2022"


@dataclass(frozen=True)
class Preset:
    name: str
    case_pattern: str  # its group is the case's number
    source: str
    licence: str
    class_names: tuple[str, ...]  # of labels 1, 2, ...
    modalities: tuple[str, ...]
    paired: bool = False  # cases 2k - 1 and 2k are one subject
    left_out: tuple[int, ...] = ()
    copies: tuple[tuple[int, int], ...] = ()  # a case, and the earlier one whose image it repeats

    def number(self, case_id: str) -> int | None:
        match = re.fullmatch(self.case_pattern, case_id, re.IGNORECASE)
        return int(match[1]) if match else None

    def subject(self, case_id: str) -> str:
        number = self.number(case_id)
        if self.paired and number:
            return f"subject_{(number + 1) // 2:03d}"
        for copy, original in self.copies:
            if number == copy:  # Spelt as this case is, since its letter case may be any.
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


def subject_by_name(case_id: str) -> str:
    """Outside a preset too, these names tell which cases are of one person."""
    if frame := re.fullmatch(r"(patient[0-9]+)_frame[0-9]+", case_id, re.IGNORECASE):
        return PRESETS["acdc"].subject(frame[1].lower())  # ACDC, as nnU-Net converts it
    return PRESETS["hippocampus"].subject(case_id)


def recognise(layout: str, case_ids: Iterable[str], modalities: int) -> Preset | None:
    """The preset whose cases these are. Anyone may name a case patient001 or prostate_01, so ACDC
    also needs its layout, and Prostate its two modalities."""
    ids = list(case_ids)
    candidates = ["acdc"] if layout == "acdc" else ["hippocampus"]
    if layout != "acdc" and modalities == len(PRESETS["prostate"].modalities):
        candidates.append("prostate")
    for preset in map(PRESETS.__getitem__, candidates):
        if all(preset.number(case_id) is not None for case_id in ids):
            return preset
    return None
