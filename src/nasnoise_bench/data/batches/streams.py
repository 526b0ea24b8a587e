"""Every batch of a training, made once and shared by all architectures."""

import hashlib
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data import cache
from nasnoise_bench.data.arrays import BatchStream
from nasnoise_bench.data.case import natural_key
from nasnoise_bench.data.preparing.prepared import PreparedDataset
from nasnoise_bench.data.settings import Augmentation, keys_of
from nasnoise_bench.errors import InputError, require_extra

MAX_STREAM_BYTES = 4 * 10**9


def batch_stream(
    prepared: PreparedDataset,
    train_case_ids: Iterable[str],
    augmentation: Augmentation,
    *,
    steps: int,
    batch: int,
    order_seed: int,
    augment_seed: int,
) -> BatchStream:
    """Read-only batches. The order of the ids, and the other prepared cases, make no difference."""
    case_ids = sorted(set(train_case_ids), key=natural_key)
    if not case_ids:
        raise InputError("A batch stream needs training cases. Give at least one.")
    voxel_bytes = 4 * len(prepared.dataset.modalities) + 1
    size = steps * batch * math.prod(prepared.preprocessing.window) * voxel_bytes
    if size > MAX_STREAM_BYTES:
        raise InputError(
            f"The batches of one training would take {size / 1e9:.1f} GB, and the limit is "
            f"{MAX_STREAM_BYTES / 1e9:g} GB. Lower the profile's steps, batch or window."
        )

    def build() -> cache.Arrays:
        require_extra("train", "batchgenerators")
        from nasnoise_bench.data.batches.augment import augment

        slices = prepared.slices(case_ids)
        order = _order(len(slices.labels), steps * batch, order_seed).reshape(steps, batch)
        images, labels = slices.images[order], slices.labels[order]
        augment(images, labels, augmentation, derived_seed("augment", augment_seed))
        digest = np.array([cache.array_hash(images, labels)])
        return {"images": images, "labels": labels, "digest": digest}

    content = [case.slices_hash for case in prepared.pick(case_ids)]
    numbers = list(map(int, (steps, batch, order_seed, augment_seed)))
    ingredients = [content, keys_of(augmentation), numbers]
    arrays = cache.fetch(cache.entry_path("stream", ingredients, prepared.entry.parent), build)
    return BatchStream(arrays["images"], arrays["labels"], str(arrays["digest"][0]))


def _order(slices: int, samples: int, seed: int) -> NDArray[np.int64]:
    """One shuffled pass over the slices after another."""
    # NumPy promises never to change what RandomState draws.
    generator = np.random.RandomState(derived_seed("order", seed))
    passes = [generator.permutation(slices) for _ in range(math.ceil(samples / slices))]
    return np.concatenate(passes)[:samples]


def derived_seed(purpose: str, seed: int) -> int:
    """A 32-bit seed for one purpose, so that equal seeds give unrelated order and augmentation."""
    return int.from_bytes(hashlib.sha256(f"{purpose}/{seed}".encode()).digest()[:4])
