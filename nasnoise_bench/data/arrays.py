"""The arrays that an engine trains on and is scored on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class BatchStream:
    """Every batch of a training, in order."""

    images: NDArray[np.float32]  # (steps, batch, modalities, rows, columns)
    labels: NDArray[np.uint8]  # (steps, batch, rows, columns); 0 is the background
    digest: str


@dataclass(frozen=True)
class Slices:
    """The slices of some cases, one case after another."""

    images: NDArray[np.float32]  # (slices, modalities, rows, columns)
    labels: NDArray[np.uint8]  # (slices, rows, columns)
    starts: NDArray[np.int64]  # (cases,): the first slice of each case
    reference: NDArray[np.int64]  # (cases, foreground classes): voxels, also outside the crop
