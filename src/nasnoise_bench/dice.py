"""The Dice score, from voxel counts of shape (..., cases, foreground classes)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def class_dice(overlap: ArrayLike, predicted: ArrayLike, reference: ArrayLike) -> NDArray:
    """The Dice is NaN where a class is absent from both the reference and the prediction."""
    with np.errstate(invalid="ignore"):
        return 2.0 * np.asarray(overlap) / np.add(predicted, reference, dtype=np.float64)


def case_dice(overlap: ArrayLike, predicted: ArrayLike, reference: ArrayLike) -> NDArray:
    """The mean over each case's defined classes; NaN for a case without any."""
    return _mean_of_defined(class_dice(overlap, predicted, reference))


def mean_dice(overlap: ArrayLike, predicted: ArrayLike, reference: ArrayLike) -> NDArray:
    """The score: the mean over the defined cases."""
    return _mean_of_defined(case_dice(overlap, predicted, reference))


def _mean_of_defined(values: NDArray) -> NDArray:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=-1) / np.sum(~np.isnan(values), axis=-1)
