"""What one training yields."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# Raise this when a stored row would get another result. A table holds rows of only one version.
RECIPE_VERSION = 1

Status = Literal["ok", "collapsed", "diverged"]


@dataclass(frozen=True)
class TrainingResult:
    dice: float
    test_dice: float | None
    overlap: NDArray[np.int64]  # (validation cases, then test cases; foreground classes)
    predicted: NDArray[np.int64]  # the same shape
    curve: tuple[float | None, ...]  # None at the checkpoints that a diverged training missed
    train_loss: float | None  # None if it diverged
    seconds: float  # processor time on the native engine, so that other load does not count
    parameters: int
    flops: int
    status: Status
    engine: str  # with its rounding or device, as in "native-avx2" or "torch-cpu"
