"""nnU-Net's 2D augmentation, through batchgenerators."""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from batchgenerators.augmentations.spatial_transformations import augment_spatial
from batchgenerators.transforms import color_transforms as colour
from batchgenerators.transforms.abstract_transforms import Compose
from batchgenerators.transforms.noise_transforms import (
    GaussianBlurTransform,
    GaussianNoiseTransform,
)
from batchgenerators.transforms.resample_transforms import SimulateLowResolutionTransform
from batchgenerators.transforms.spatial_transforms import MirrorTransform
from numpy.typing import NDArray

from nasnoise_bench.data.arrays import Batches
from nasnoise_bench.data.settings import Augmentation, rounded


def augment(images: NDArray, labels: NDArray, settings: Augmentation, seed: int) -> None:
    """Augment batches of shape (steps, batch, ...) in place. The seed has 32 bits."""
    others = _others(settings)
    chances = (settings.rotation_probability, settings.scale_probability)
    with _seeded_globals(seed):
        for step_images, step_labels in zip(images, labels, strict=True):
            # We choose the slices to warp, since batchgenerators builds a grid even for the rest.
            moves = (np.random.random((len(step_images), 2)) < chances).tolist()
            for image, mask, (rotate, scale) in zip(step_images, step_labels, moves, strict=True):
                if rotate or scale:
                    image[:], mask[:] = _moved(image, mask, mask.shape, settings, rotate, scale)
            # NumPy's last bits differ between instruction sets. Rounding from double precision
            # hides that, nearly always, so that other machines build the same stream.
            batch = others(data=step_images.astype(np.float64), seg=step_labels[:, None].copy())
            step_images[:] = rounded(batch["data"], settings.fraction_bits)
            step_labels[:] = batch["seg"][:, 0]


def augment_patches(
    images: NDArray, labels: NDArray, window: tuple[int, int], settings: Augmentation, seed: int
) -> Batches:
    """Augment one batch, and cut the window from the centre of each slice."""
    chances = (settings.rotation_probability, settings.scale_probability)
    margin = np.subtract(labels.shape[1:], window) // 2
    centre: tuple = (..., *map(slice, margin, margin + window))
    patches, masks = images[centre].astype(np.float64), labels[centre].copy()
    with _seeded_globals(seed):
        for n, move in enumerate((np.random.random((len(images), 2)) < chances).tolist()):
            if any(move):
                patches[n], masks[n] = _moved(images[n], labels[n], window, settings, *move)
        batch = _others(settings)(data=patches, seg=masks[:, None])
    return rounded(batch["data"], settings.fraction_bits).astype(np.float32), batch["seg"][:, 0]


@contextmanager
def _seeded_globals(seed: int) -> Iterator[None]:
    """batchgenerators draws from both global generators."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _moved(
    image: NDArray, mask: NDArray, size: tuple, settings: Augmentation, rotate: bool, scale: bool
) -> tuple[NDArray, NDArray]:
    angle = math.radians(settings.rotation_degrees)
    moved_image, moved_mask = augment_spatial(
        image[None],
        mask[None, None],
        size,
        do_elastic_deform=False,
        do_rotation=rotate,
        angle_x=(-angle, angle),
        do_scale=scale,
        scale=settings.scale_range,
        border_mode_data="constant",
        order_data=3,
        border_mode_seg="constant",
        order_seg=1,
        random_crop=False,
    )
    return moved_image[0], moved_mask[0, 0]


def _others(settings: Augmentation) -> Compose:
    transforms = [
        # What batchgenerators calls the noise's variance, it uses as the standard deviation.
        GaussianNoiseTransform(settings.noise_sigma, p_per_sample=settings.noise_probability),
        GaussianBlurTransform(
            settings.blur_sigma, p_per_channel=0.5, p_per_sample=settings.blur_probability
        ),
        colour.BrightnessMultiplicativeTransform(
            settings.brightness_range, p_per_sample=settings.brightness_probability
        ),
        colour.ContrastAugmentationTransform(
            settings.contrast_range, p_per_sample=settings.contrast_probability
        ),
        SimulateLowResolutionTransform(
            settings.low_resolution_zoom,
            per_channel=True,
            p_per_channel=0.5,
            order_downsample=0,
            order_upsample=3,
            p_per_sample=settings.low_resolution_probability,
        ),
    ]
    gammas = {True: settings.inverted_gamma_probability, False: settings.gamma_probability}
    transforms += [
        colour.GammaTransform(
            settings.gamma_range, inverted, per_channel=True, retain_stats=True, p_per_sample=chance
        )
        for inverted, chance in gammas.items()
    ]
    if settings.mirror:
        transforms.append(MirrorTransform(axes=(0, 1)))
    return Compose(transforms)
