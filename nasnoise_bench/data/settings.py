"""The parts of a profile that say how scans become batches."""

from dataclasses import dataclass

PLANES = ("axial", "coronal", "sagittal", "coarsest", "stored")
FIT = "fit"

Range = tuple[float, float]


@dataclass(frozen=True)
class Preprocessing:
    plane: str  # one of PLANES
    spacing: float | str  # millimetres in the plane, or FIT: each scan just fits the window
    window: tuple[int, int]  # rows and columns, about the centre of the image
    clip_percentile: float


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
