"""Whether a new image has the intensities that a model was trained on.

An offset or a scale matters only where all scans share one window, as in CT. Standardising a scan
on its own removes both, so such a scan is checked only for the order of its modalities.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import FiniteFloat

from nasnoise_bench.data.checking.survey import levels_of
from nasnoise_bench.data.reading.volumes import Volume
from nasnoise_bench.data.settings import Preprocessing, ValueWindow
from nasnoise_bench.errors import InputError

_AIR = -1024  # Scanners pad with lower values, which say nothing about the scan.
_BONE = 500  # Hounsfield units above soft tissue; under a quarter of any scan is denser


@dataclass(frozen=True)
class SeenIntensities:
    """The range of two measures over the training scans, for one modality."""

    level: tuple[FiniteFloat, FiniteFloat]  # a scan's 95th percentile
    spread: tuple[FiniteFloat, FiniteFloat]  # a scan's 95th percentile minus its 5th


def seen_intensities(levels: NDArray) -> tuple[SeenIntensities, ...]:
    """The ranges for each modality, from the `levels` of a survey."""

    def extremes(values: NDArray) -> tuple[float, float]:
        return float(f"{values.min():.4g}"), float(f"{values.max():.4g}")

    lows, _, highs = levels.T
    return tuple(
        SeenIntensities(extremes(high), extremes(high - np.clip(_AIR, low, high)))
        for low, high in zip(lows, highs, strict=True)
    )


def familiar(
    path: Path,
    image: Volume,
    settings: Preprocessing,
    seen: Sequence[SeenIntensities],
    shift: float | None,
) -> Volume:
    """The image with `shift` added, unless it then lies far outside what the model saw.

    A shift of 0 is the user's word that the values are right.
    """
    choices = enumerate(settings.normalisation or ())
    windows = {number: choice for number, choice in choices if isinstance(choice, ValueWindow)}
    if shift == 0:
        return image
    if shift:
        image = replace(image, voxels=image.voxels.copy(order="K"))
        # Beside a CT, the other modalities have units of their own.
        for number in windows or range(len(image.voxels)):
            image.voxels[number] += np.float32(shift)
    for number, window in windows.items():
        voxels = image.voxels[number]
        if cause := _unlike(voxels, seen[number]) if seen else _above(voxels, window):
            raise InputError(
                f"{path}: {cause}. If it is stored with an offset, undo that with --shift, as in "
                "--shift -1024, and if it was rescaled, export it in the training's units. If its "
                "values are right, give --shift 0."
            )
    if pair := _exchanged(image, seen):
        raise InputError(
            f"{path}: its modalities {pair[0]} and {pair[1]}, counted from 0, each have the "
            "other's intensities. Give them in the order of the training or, if they are right, "
            "give --shift 0."
        )
    return image


def _exchanged(image: Volume, seen: Sequence[SeenIntensities]) -> tuple[int, int] | None:
    """Two modalities that are far from their own training scans, and like those of the other."""
    if len(seen) < 2:
        return None
    levels = [levels_of(voxels)[-1] for voxels in image.voxels]

    def fits(modality: int, other: int) -> bool:
        lowest, highest = seen[other].level
        return bool(lowest - abs(lowest) / 2 <= levels[modality] <= highest + abs(highest))

    pairs = combinations(range(len(seen)), 2)
    crossed = (
        (a, b) for a, b in pairs if fits(a, b) and fits(b, a) and not (fits(a, a) or fits(b, b))
    )
    return next(crossed, None)


def _unlike(voxels: NDArray, seen: SeenIntensities) -> str | None:
    level, (lowest, highest), margin = levels_of(voxels)[-1], seen.level, seen.spread[1] / 2
    if margin and not lowest - margin <= level <= highest + margin:
        return (
            f"the 95th percentile of its values is {level:.4g}, and in the model's training scans "
            f"it was {lowest:g} to {highest:g}"
        )
    if (span := float(voxels.max() - voxels.min())) < seen.spread[0] / 4:
        return (
            f"its values span {span:.4g}, and those of the model's training scans spanned at least "
            f"{seen.spread[0]:g}"
        )
    return None


def _above(voxels: NDArray, window: ValueWindow) -> str | None:
    """Say if much of an image lies above the window, which is all that a format 1 model stores."""
    limit = max(window.high, 0) + max(window.high - window.low, _BONE)
    if np.count_nonzero(voxels > limit) > voxels.size / 4:
        return (
            f"over a quarter of it lies far above the model's window, which ends at {window.high:g}"
        )
    return None
