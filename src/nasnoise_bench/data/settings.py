"""The parts of a profile that say how scans become batches."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any, Final, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, with_config

from nasnoise_bench.settings_files import EXACT, must_be, number, such_that

ANATOMICAL_PLANES = ("sagittal", "coronal", "axial")  # across the axes R, A and S
PLANES = ("axial", "coronal", "sagittal", "coarsest", "stored")
FIT = "fit"
MEDIAN = "median"
SCAN: Final = "scan"
NONZERO: Final = "nonzero"
CT: Final = "ct"

Range = tuple[float, float]
Probability = Annotated[float, number(0, 1)]
Flag = Annotated[bool, must_be("true or false")]
Sigmas = Annotated[
    Range, such_that(lambda v: 0 <= v[0] <= v[1] <= 10), must_be("[low, high], from 0 to 10")
]
# batchgenerators draws these from [low, 1] or [1, high], even if 1 is not between them.
AboutOne = Annotated[
    Range,
    such_that(lambda v: 0.1 <= v[0] <= 1 <= v[1] <= 10),
    must_be("[low, high] with 1 between them, from 0.1 to 10"),
]
Bits = Annotated[int | None, must_be("a whole number from 4 to 20", ge=4, le=20)]


@with_config(EXACT)
@dataclass(frozen=True)
class ValueWindow:
    """Values are clipped to [low, high], and then standardised with `mean` and `deviation`."""

    low: float
    high: float
    mean: float
    deviation: Annotated[float, Field(gt=0)]


Normalisation = (
    Literal["scan", "nonzero", "ct"] | Annotated[ValueWindow, such_that(lambda w: w.low < w.high)]
)


@with_config(EXACT)
@dataclass(frozen=True)
class Preprocessing:
    """How scans become slices.

    A new table fits `normalisation` and `count_vanished` to its data if they are None. In a stored
    table, None means SCAN and False.
    """

    plane: Annotated[str, such_that(PLANES.__contains__), must_be(f"one of {', '.join(PLANES)}")]
    spacing: Annotated[  # in the plane; with FIT, each scan fits the window
        float | str,
        such_that(lambda v: v in (FIT, MEDIAN) if isinstance(v, str) else 0.001 <= v <= 100),
        must_be('"fit" or "median" or, in millimetres, a number from 0.001 to 100'),
    ]
    window: Annotated[  # centred on the image
        tuple[int, int],
        such_that(lambda v: 8 <= min(v) <= max(v) <= 1024),
        must_be("[rows, columns], each a whole number from 8 to 1024"),
    ]
    clip_percentile: Annotated[float, number(50, 100)]
    patches: Flag = False  # whether the window moves over whole slices instead
    fraction_bits: Bits = None  # see `rounded`
    normalisation: Annotated[
        tuple[Normalisation, ...] | None,
        such_that(lambda v: v is None or len(v) > 0),
        must_be(
            '"scan", "nonzero", "ct" or {low = A, high = B, mean = C, deviation = D}, or a list '
            "of these with one for each modality"
        ),
    ] = None
    keep_clip: Flag = False  # whether to clip even where that would flatten a class
    # Whether a class that resizing removes from a mask counts as missed in that case.
    count_vanished: Annotated[bool | None, must_be("true or false")] = None


@with_config(EXACT)
@dataclass(frozen=True)
class Augmentation:
    """Each probability is for one slice."""

    rotation_probability: Probability
    rotation_degrees: Annotated[float, number(0, 180)]
    scale_probability: Probability
    scale_range: AboutOne
    noise_probability: Probability
    noise_sigma: Sigmas
    blur_probability: Probability
    blur_sigma: Sigmas
    brightness_probability: Probability
    brightness_range: Annotated[
        Range,
        such_that(lambda v: 0.1 <= v[0] <= v[1] <= 10),
        must_be("[low, high], from 0.1 to 10"),
    ]
    contrast_probability: Probability
    contrast_range: AboutOne
    low_resolution_probability: Probability
    low_resolution_zoom: Annotated[
        Range, such_that(lambda v: 0.1 <= v[0] <= v[1] <= 1), must_be("[low, high], from 0.1 to 1")
    ]
    inverted_gamma_probability: Probability
    gamma_probability: Probability
    gamma_range: AboutOne
    mirror: Flag
    foreground_share: Probability = 0.0  # the share of patches placed on a foreground voxel
    fraction_bits: Bits = None  # see `rounded`


def across(shape: Sequence[int], spacing: NDArray) -> int:
    """The axis to slice across: a 2D image's flat axis, or else the coarsest.

    Spacings within 10% of the largest count as equal, and the last such axis is taken.
    """
    flat = np.flatnonzero(np.array(shape) == 1)
    return int((flat if flat.size else np.flatnonzero(spacing >= 0.9 * spacing.max()))[-1])


def rounded(values: NDArray, fraction_bits: int | None) -> NDArray:
    """Round the values, since processors differ in the last bit of a power or a sine.

    Rounding doubles to float32 leaves about one voxel in 10^9 different, and rounding to 8
    fraction bits one in 10^13.
    """
    if fraction_bits is None:
        return values
    return np.rint(values * 2.0**fraction_bits) / 2.0**fraction_bits + 0.0  # -0 becomes 0


def keys_of(section: Any) -> dict[str, Any]:
    """A section's keys without those at their default, so a new key changes no stored profile."""
    values = asdict(section)
    return {f.name: values[f.name] for f in fields(section) if values[f.name] != f.default}
