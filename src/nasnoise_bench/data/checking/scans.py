"""Loading cases, with every check that can be made before a training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data import cache
from nasnoise_bench.data.case import Case
from nasnoise_bench.data.labels import labels_option
from nasnoise_bench.data.reading.dataset import Dataset
from nasnoise_bench.data.reading.labelling import Labelling
from nasnoise_bench.data.reading.volumes import Volume, is_picture, read_volume, require_readers
from nasnoise_bench.errors import InputError

LARGE_VOXELS = 2**23
MAX_MISALIGNMENT = 0.25  # voxels, at any corner of the volume

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Scan:
    path: Path  # of its first image
    image: Volume  # float32, with every modality
    mask: NDArray[np.uint8 | np.uint16]  # (x, y, z), with the labels of `Labelling`
    blank: bool = False  # whether the image was left unread


class Problems(InputError):
    """All that is wrong with some cases."""

    def __init__(self, folder: Path, problems: Sequence[str]) -> None:
        count = f"{len(problems)} problems" if len(problems) > 1 else "a problem"
        super().__init__("\n  ".join([f"The scans in {folder} have {count}:", *problems]))
        self.folder, self.problems = folder, tuple(problems)

    def __reduce__(self) -> tuple:
        return Problems, (self.folder, self.problems)


def refuse(dataset: Dataset, problems: Sequence[str]) -> None:
    if problems:
        raise Problems(dataset.folder, problems)


def identity_of(dataset: Dataset, cases: Sequence[Case]) -> list:
    """All that decides how the cases load, as JSON data."""
    files = [
        [case.problems, case.sliced, list(map(cache.file_identity, (*case.images, *case.masks)))]
        for case in cases
    ]
    labelling = dataset.labelling
    masks = [
        labelling.choice.text,
        sorted(labelling.labels.items()),
        *map(labelling.identity, cases),
    ]
    return [files, masks, dataset.label_values, len(dataset.modalities), dataset.grey]


def load_image(case: Case, modalities: int, grey: bool = False) -> Volume:
    """Read and check a case's image. The case need not have masks."""
    volumes = {path: _read_image(path) for path in case.images}
    if problem := next(iter(case.problems or _misaligned(volumes)), None):
        raise InputError(problem)
    return _joined_image(case, volumes, modalities, grey)


def load_scans(
    dataset: Dataset,
    cases: Sequence[Case],
    problems: list[str],
    progress: Progress | None = None,
    blank: bool = False,
) -> Iterator[Scan]:
    """The sound cases, one at a time. What is wrong with the others is added to `problems`.

    With `blank`, large images are not read, and hold only zeros. They must have been checked.
    """
    require_readers(path for case in cases for path in (*case.images, *case.masks))
    labelled = False
    for done, case in enumerate(cases, start=1):
        scan = _blank(dataset, case) if blank else None
        scan, found = (scan, []) if scan else _load(dataset, case)
        problems += found
        if scan is not None:
            labelled = labelled or bool(scan.mask.any())
            yield scan
        del scan  # Otherwise two large scans would be in memory at once.
        if progress:
            progress(done, len(cases))
    if not labelled and not problems:
        problems.append(f"{dataset.folder}: every mask is empty. Give cases with a foreground.")


def _blank(dataset: Dataset, case: Case) -> Scan | None:
    if len(case.masks) > 1 or is_picture(case.images[0]):
        return None
    image = read_volume(case.images[0], blank=True)
    if image.voxels[0].size < LARGE_VOXELS:
        return None
    voxels = np.broadcast_to(image.voxels[0], (len(dataset.modalities), *image.voxels.shape[1:]))
    mask = dataset.labelling.read(case.masks[0]).voxels[0]
    return Scan(case.images[0], replace(image, voxels=voxels), mask, blank=True)


def _load(dataset: Dataset, case: Case) -> tuple[Scan | None, list[str]]:
    problems = list(case.problems)
    volumes: dict[Path, Volume] = {}
    for paths, read in ((case.images, _read_image), (case.masks, dataset.labelling.read)):
        for path in paths:
            try:
                volumes[path] = read(path)
            except InputError as error:
                problems.append(str(error))
    problems += _misaligned(volumes)
    if problems:
        return None, problems
    try:
        image = _joined_image(case, volumes, len(dataset.modalities), dataset.grey)
        mask = _joined_mask(
            case, dataset.labelling, [volumes[path].voxels[0] for path in case.masks]
        )
    except InputError as error:
        return None, [str(error)]
    return Scan(case.images[0], image, mask), []


def _misaligned(volumes: dict[Path, Volume]) -> Iterator[str]:
    paths = list(volumes)
    for path in paths[1:]:
        if difference := _difference(volumes[path], volumes[paths[0]]):
            yield (
                f"{path}: {difference} in {paths[0]}. Resample it onto that file's grid, or check "
                "that the two belong together."
            )


def _joined_image(case: Case, volumes: dict[Path, Volume], modalities: int, grey: bool) -> Volume:
    parts = [volumes[path].voxels for path in case.images]
    if is_picture(case.images[0]):
        each = modalities if case.sliced else modalities // len(parts)
        parts = [_with_channels(part, each, grey) for part in parts]
    if case.sliced:  # Single slices may be blank.
        parts = [np.concatenate(parts, axis=3)]
    for path, part in zip(case.images, parts, strict=False):
        if part.min() == part.max():
            raise InputError(f"{path}: every voxel is {part.min():g}. Export the image again.")
    voxels = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if len(voxels) != modalities:
        raise InputError(
            f"{case.images[0]}: the case has {len(voxels)} modalities, and needs {modalities}. "
            "Give every case the same ones, as any dataset.json lists them: on the fourth axis, "
            "or as CASE_0000, CASE_0001 and so on."
        )
    return replace(volumes[case.images[0]], voxels=voxels)


def _with_channels(pixels: NDArray, channels: int, grey: bool) -> NDArray:
    """A grey picture may be saved in one channel or in three."""
    if len(pixels) == 1 and channels == 3:
        return pixels.repeat(3, axis=0)
    if len(pixels) == 3 and channels == 1 and (grey or (pixels == pixels[0]).all()):
        red, green, blue = pixels.astype(np.float64)
        return ((299 * red + 587 * green + 114 * blue) / 1000).astype(np.float32)[None]  # BT.601
    return pixels


def _joined_mask(case: Case, labelling: Labelling, parts: list[NDArray]) -> NDArray:
    """Where the files of two classes overlap, the class that --labels lists later wins."""
    if case.sliced:
        return np.concatenate(parts, axis=2)
    mask, labels = parts[0], list(labelling.classes)
    for path, part in zip(case.masks[1:], parts[1:], strict=True):
        both = (mask > 0) & (part > 0)
        earlier, later = mask[both], part[both]
        if (earlier != later).any() and not labelling.choice.classes:
            raise InputError(
                f"{path}: another mask of case {case.id} gives some of its voxels another label. "
                "List the classes so that the one on top comes later, as in "
                f"{labels_option(*labelling.stored)}, or merge the masks into one file."
            )
        if len(later) and not (labelling.choice.classes or labelling.early):
            sizes = np.count_nonzero(mask), np.count_nonzero(part)
            if max(sizes) / 2 < len(later) < max(sizes):
                raise InputError(
                    f"{path}: another mask of case {case.id} marks mostly the same voxels, as a "
                    "second rater's would. Keep one of them, or join them with "
                    f"{labels_option(*labelling.stored)}."
                )
        mask = np.maximum(mask, part)
        if (earlier != later).any():
            place = np.zeros(max(labels) + 1, np.uint8)
            place[labels] = range(len(labels))
            mask[both] = np.where(place[earlier] > place[later], earlier, later)
    return mask


def _read_image(path: Path) -> Volume:
    volume = read_volume(path)
    with np.errstate(over="ignore"):
        voxels = volume.voxels.astype(np.float32, copy=False)
    if volume.voxels.dtype.kind == "f" and (count := np.count_nonzero(~np.isfinite(voxels))):
        raise InputError(
            f"{path}: {count:,} of its voxels are NaN or infinite. Replace them with the "
            "background's intensity."
        )
    return replace(volume, voxels=voxels)


def _difference(volume: Volume, other: Volume) -> str | None:
    """How two grids differ, in words. None if their voxels coincide apart from rounding."""
    shape = volume.voxels.shape[1:]
    if shape != other.voxels.shape[1:]:
        return f"its shape is {shape}, against {other.voxels.shape[1:]}"
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(shape) - 1)
    here, there = (v.origin + corners * v.spacing @ v.direction.T for v in (volume, other))
    if (np.abs((here - there) @ other.direction) <= MAX_MISALIGNMENT * other.spacing).all():
        return None
    shifts = {
        "spacing": np.abs((volume.spacing - other.spacing) * shape).max(),
        "direction": np.abs((volume.direction - other.direction) * other.spacing * shape).max(),
        "origin": np.abs(volume.origin - other.origin).max(),
    }
    worst = max(shifts, key=shifts.__getitem__)
    mine, theirs = (np.round(getattr(v, worst).tolist(), 4).tolist() for v in (volume, other))
    return f"its {worst} is {mine}, against {theirs}"
