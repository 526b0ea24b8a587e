"""The parts of a profile that say how scans become batches."""

from dataclasses import dataclass, fields
from typing import Any

PLANES = ("axial", "coronal", "sagittal", "coarsest", "stored")
FIT = "fit"
MEDIAN = "median"

Range = tuple[float, float]


@dataclass(frozen=True)
class Preprocessing:
    plane: str  # one of PLANES
    spacing: float | str  # millimetres in the plane, MEDIAN, or FIT: each scan fits the window
    window: tuple[int, int]  # rows and columns, about the centre of the image
    clip_percentile: float
    patches: bool = False  # whether the window moves over whole slices instead


@dataclass(frozen=True)
class Augmentation:
    """Each probability is for one slice."""

    rotation_probability: float
    rotation_degrees: float
    scale_probability: float
    scale_range: Range
    noise_probability: float
    noise_sigma: Range
    blur_probability: float
    blur_sigma: Range
    brightness_probability: float
    brightness_range: Range
    contrast_probability: float
    contrast_range: Range
    low_resolution_probability: float
    low_resolution_zoom: Range
    inverted_gamma_probability: float
    gamma_probability: float
    gamma_range: Range
    mirror: bool
    foreground_share: float = 0.0  # of a batch's patches, which are placed on a foreground voxel


def keys_of(section: Any) -> dict[str, Any]:
    """Without the optional keys that are not set, so that adding one changes no stored profile."""
    values = ((field, getattr(section, field.name)) for field in fields(section))
    return {field.name: value for field, value in values if value != field.default}
