"""From an image to its mask, a few slices at a time, so that a large scan needs little memory."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from nasnoise_bench.data.preparing.preprocess import as_slices, centred
from nasnoise_bench.data.reading.volumes import Volume
from nasnoise_bench.data.settings import Preprocessing
from nasnoise_bench.models.inputs import inputs_of, slice_grid
from nasnoise_bench.models.model import Model
from nasnoise_bench.training.native_engine import GROUP, instruction_set_for, native_network
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.scoring import Predict, resized, slide

_SOFTMAX_VALUES_AT_ONCE = 2**22


def schedule_to_predict(model: Model) -> Schedule:
    """The schedule with a batch that every engine takes, whatever batch the training had."""
    return replace(model.profile.schedule, batch=GROUP)


def mean_softmax(model: Model, engine: str) -> Predict:
    """As `Network.predict`, over all snapshots. `engine` is a full name, from `resolve_engine`."""
    kind, variant = engine.split("-")
    schedule, snapshots = schedule_to_predict(model), model.snapshots
    if kind == "torch":
        from nasnoise_bench.training.torch_engine import TorchNetwork

        return TorchNetwork(model.module(), schedule, device=variant).predict
    # The snapshots take turns in one network, since a network holds all the memory of a training.
    network = native_network(
        model.graph(), snapshots[0].weights, schedule, instruction_set_for(engine)
    )

    def predict(images: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        total = np.zeros_like(out)
        for snapshot in snapshots:
            network.restore(*snapshot)
            network.predict(images, total)
        out += total / len(snapshots)

    return predict


def segment(model: Model, predict: Predict, image: Volume) -> NDArray[np.uint8]:
    """The class of each voxel, as the image is stored. 0 is the background."""
    settings = model.preprocessing
    classes, is_cut = _segmented(model, predict, image, settings)
    if is_cut:
        # The network has seen only the middle of its scans, and would find strays elsewhere. So
        # beyond the window it only continues what the window's edge has cut.
        rows, columns = np.maximum(slice_grid(image, settings), settings.window).tolist()
        whole, _ = _segmented(model, predict, image, replace(settings, window=(rows, columns)))
        whole[_in_window(image, settings) | (classes > 0)] = 0
        reached = ndimage.binary_propagation(classes > 0, mask=whole > 0)
        np.copyto(classes, whole, where=reached & (whole > 0))
    return classes


def _segmented(
    model: Model, predict: Predict, image: Volume, settings: Preprocessing
) -> tuple[NDArray[np.uint8], bool]:
    """The classes in the window of `settings`, and whether they reach an edge where it crops."""
    inputs, box = inputs_of(image, settings)
    classes = np.zeros(image.voxels.shape[1:], np.uint8, order="F")
    planes = as_slices(image, [classes], settings.plane)[0][0][box]  # a view
    grid = inputs.shape[2:] if settings.patches else slice_grid(image, settings)
    on_grid, in_input = zip(*map(centred, grid, inputs.shape[2:]), strict=True)
    shape = (1 + len(model.classes), *inputs.shape[2:])
    step = max(_SOFTMAX_VALUES_AT_ONCE // math.prod(shape), 1)
    found = np.zeros(inputs[0, 0][in_input].shape, bool)  # the foreground of any slice
    for start in range(0, len(inputs), step):
        some = inputs[start : start + step]
        softmax = np.zeros((len(some), *shape), np.float32)
        if settings.patches or settings.window != model.preprocessing.window:
            slide(predict, some, model.preprocessing.window, softmax)
        else:
            predict(some, softmax)
        for plane, shown in zip(planes[start:], softmax[:, :, *in_input], strict=False):
            # If the background wins in every voxel, it also wins after resizing.
            if (foreground := shown[1:].max(axis=0) > shown[0]).any():
                plane[...] = _likeliest(shown, grid, on_grid, plane.shape)
                found |= foreground
    cropped = (axis for axis in (0, 1) if found.shape[axis] < grid[axis])
    return classes, any(found.take([0, -1], axis).any() for axis in cropped)


def _in_window(image: Volume, settings: Preprocessing) -> NDArray[np.bool_]:
    """The voxels of the image that are interpolated from inside the window alone."""
    inside = np.zeros(image.voxels.shape[1:], bool, order="F")
    (planes,), _ = as_slices(image, [inside], settings.plane)
    grid = slice_grid(image, settings)
    shown = np.zeros(grid, np.float32)
    shown[tuple(centred(*sides)[0] for sides in zip(grid, settings.window, strict=True))] = 1
    planes[...] = resized(shown, planes.shape[1:]) > 0.999
    return inside


def _likeliest(
    softmax: NDArray[np.float32], grid: tuple[int, ...], place: tuple, size: tuple[int, ...]
) -> NDArray[np.uint8]:
    """The likeliest classes, at `size`. Outside the softmax's `place` on `grid` is background."""
    best, classes = np.zeros(size, np.float32), np.zeros(size, np.uint8)
    for number, probabilities in enumerate(softmax):
        whole = np.full(grid, number == 0, np.float32)
        whole[place] = probabilities
        whole = resized(whole, size)
        classes[whole > best] = number
        np.maximum(best, whole, out=best)
    return classes
