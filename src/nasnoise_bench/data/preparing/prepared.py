"""Checked and preprocessed cases, kept in the cache. Reading them needs numpy alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nasnoise_bench.data import cache
from nasnoise_bench.data.arrays import Scored, Slices, WholeScan, WholeScans
from nasnoise_bench.data.case import Case
from nasnoise_bench.data.checking.scans import Progress, Scan, identity_of, load_scans, refuse
from nasnoise_bench.data.reading.dataset import Dataset
from nasnoise_bench.data.reading.volumes import orientation
from nasnoise_bench.data.settings import MEDIAN, Preprocessing, keys_of
from nasnoise_bench.errors import InputError, require_extra

# The arrays of a whole scan. Their sizes differ between cases, so each kind is stored end to end.
_RAGGED = ("images", "labels", "mask")
_MEASURES = ("shape", "spacing", "stored", "resized", "shown")


@dataclass(frozen=True)
class PreparedCase:
    id: str
    subject: str
    image_hash: str  # of the decoded voxels, their spacing and their orientation
    mask_hash: str  # of the decoded labels
    reference: tuple[int, ...]  # voxels of each foreground class, also outside the crop
    slices_hash: str  # of what a network sees
    shape: tuple[int, ...]  # slices, rows and columns, as stored
    spacing: tuple[float, ...]  # of those rows and columns
    shrinkage: float  # stored voxels for each resampled one
    stored: tuple[int, ...]  # voxels of each foreground class in the file,
    resized: tuple[int, ...]  # after resampling,
    shown: tuple[int, ...]  # and of those, inside the window

    @property
    def vanished(self) -> tuple[bool, ...]:
        return tuple(a > 0 and b == 0 for a, b in zip(self.stored, self.resized, strict=True))


@dataclass(frozen=True)
class PreparedDataset:
    """Holds no voxels, so it is cheap to send to a worker."""

    cases: tuple[PreparedCase, ...]
    dataset: Dataset  # with these cases only
    preprocessing: Preprocessing
    entry: Path
    settled: Preprocessing  # with a number in place of MEDIAN, as new images need it

    def slices(self, case_ids: Iterable[str]) -> Slices:
        arrays = cache.fetch(self.entry, self._rebuild)
        rows = self._rows(case_ids)
        ends = np.cumsum(arrays["lengths"])
        lengths = arrays["lengths"][rows]
        chosen = [n for row in rows for n in range(ends[row] - arrays["lengths"][row], ends[row])]
        return Slices(
            images=arrays["images"][chosen],
            labels=arrays["labels"][chosen],
            starts=np.cumsum(lengths) - lengths,
            reference=np.array([self.cases[row].reference for row in rows], np.int64),
        )

    def whole_scans(self, case_ids: Iterable[str]) -> WholeScans:
        """The cases as whole scans, which a profile with patches uses in place of `slices`."""
        arrays = cache.fetch(self.entry, self._rebuild)

        def of_each_case(name: str) -> list[np.ndarray]:
            shapes = arrays[f"{name}_shapes"]
            parts = np.split(arrays[name], np.cumsum(shapes.prod(axis=1))[:-1])
            return list(map(np.reshape, parts, shapes))

        scans = list(map(WholeScan, *map(of_each_case, _RAGGED), arrays["reference"]))
        return WholeScans(tuple(scans[n] for n in self._rows(case_ids)), self.preprocessing.window)

    def scored(self, case_ids: Iterable[str]) -> Scored:
        return self.whole_scans(case_ids) if self.preprocessing.patches else self.slices(case_ids)

    def count_slices(self, case_ids: Iterable[str]) -> int:
        return int(cache.fetch(self.entry, self._rebuild)["lengths"][self._rows(case_ids)].sum())

    def pick(self, case_ids: Iterable[str]) -> tuple[PreparedCase, ...]:
        return tuple(self.cases[row] for row in self._rows(case_ids))

    def _rows(self, case_ids: Iterable[str]) -> list[int]:
        rows = {case.id: row for row, case in enumerate(self.cases)}
        try:
            return [rows[case_id] for case_id in case_ids]
        except KeyError as error:
            raise InputError(f"Case {error} was not prepared. Pass it to prepare.") from None

    def _rebuild(self) -> cache.Arrays:
        """Build the cache's entry again, if it was evicted or damaged while in use."""
        return _build(self.dataset, self.preprocessing, self.entry, None)


def prepare(
    dataset: Dataset,
    cases: Sequence[Case],
    preprocessing: Preprocessing,
    progress: Progress | None = None,
) -> PreparedDataset:
    """Check the cases, and preprocess them without fitting. One error lists all their problems."""
    if not cases:
        raise InputError(f"No case of {dataset.folder} was chosen. Choose at least one.")
    dataset = replace(dataset, cases=tuple(cases))
    entry = _entry(dataset, preprocessing)
    arrays = cache.fetch(entry, lambda: _build(dataset, preprocessing, entry, progress))
    reference = arrays["reference"]
    if preprocessing.count_vanished:  # One voxel is enough to make the class count as missed.
        reference = np.maximum(reference, arrays["stored"] > 0)
    prepared = tuple(
        PreparedCase(
            case.id,
            case.subject,
            image_hash=str(arrays["hashes"][row, 0]),
            mask_hash=str(arrays["hashes"][row, 1]),
            reference=tuple(reference[row].tolist()),
            slices_hash=str(arrays["hashes"][row, 2]),
            shrinkage=float(arrays["shrinkage"][row]),
            **{name: tuple(arrays[name][row].tolist()) for name in _MEASURES},
        )
        for row, case in enumerate(cases)
    )
    settled = preprocessing
    if settled.spacing == MEDIAN:
        settled = replace(settled, spacing=float(arrays["median_spacing"][0]))
    return PreparedDataset(prepared, dataset, preprocessing, entry, settled)


def _entry(dataset: Dataset, preprocessing: Preprocessing, folder: Path | None = None) -> Path:
    keys = keys_of(replace(preprocessing, count_vanished=None))
    return cache.entry_path(
        "slices", [identity_of(dataset, dataset.cases), keys, dataset.timing_only], folder
    )


def _prepare_scan(
    scan: Scan, label_values: tuple[int, ...], settings: Preprocessing
) -> tuple[Slices | WholeScan, dict[str, object]]:
    from nasnoise_bench.data.preparing import preprocess
    from nasnoise_bench.data.preparing.whole_scans import resample_whole

    numbering = preprocess.class_numbering(label_values)
    part: Slices | WholeScan
    part = (resample_whole if settings.patches else preprocess.preprocess)(
        scan, numbering, settings
    )
    (mask,), spacing = preprocess.as_slices(scan.image, [scan.mask], settings.plane)
    grid = preprocess.grid_of(spacing * mask.shape[1:], settings)
    shown = np.bincount(part.labels[part.labels > 0], minlength=len(label_values) + 1)[1:]
    image = scan.image.voxels, scan.image.spacing, orientation(scan.image)
    slices = part.images, part.labels
    hashed: Sequence[tuple]
    if scan.blank:
        hashed = (np.array([cache.file_identity(scan.path)]),), slices, slices
    else:  # Tables store the hash of a mask in 16 bits.
        hashed = image, (scan.mask.astype(np.uint16, order="C"),), slices
    return part, {
        "hashes": [cache.array_hash(*arrays) for arrays in hashed],
        "shape": mask.shape,
        "spacing": spacing,
        "shrinkage": mask[0].size / np.prod(grid),
        "stored": preprocess.count_classes(scan, numbering),
        "resized": shown if settings.patches else part.reference[0],
        "shown": shown,
    }


def _build(
    dataset: Dataset, preprocessing: Preprocessing, entry: Path, progress: Progress | None
) -> cache.Arrays:
    require_extra("train", "nibabel")
    from nasnoise_bench.data.preparing.whole_scans import median_spacing

    settings = preprocessing
    if settings.spacing == MEDIAN:
        sound = load_scans(dataset, dataset.cases, [], progress, dataset.timing_only)
        settings = replace(settings, spacing=median_spacing(sound, settings.plane))
    problems: list[str] = []
    done = []
    for scan in load_scans(dataset, dataset.cases, problems, progress, dataset.timing_only):
        try:
            done.append(_prepare_scan(scan, dataset.label_values, settings))
        except InputError as error:
            problems.append(f"{scan.path}: {error}")
        del scan  # Otherwise two large scans would be in memory at once.
    refuse(dataset, problems)
    parts, facts = zip(*done, strict=True)
    if _entry(dataset, preprocessing, entry.parent) != entry:
        raise InputError(f"The scans in {dataset.folder} changed while in use. Start again.")
    arrays = {
        "lengths": np.array([len(part.labels) for part in parts], np.int64),
        "reference": np.vstack([part.reference for part in parts]),
        **{name: np.array([each[name] for each in facts]) for name in facts[0]},
    }
    if preprocessing.spacing == MEDIAN:
        arrays["median_spacing"] = np.array([settings.spacing])
    if not settings.patches:
        return arrays | {
            "images": np.concatenate([part.images for part in parts]),
            "labels": np.concatenate([part.labels for part in parts]),
        }
    for name in _RAGGED:
        arrays[name] = np.concatenate([getattr(part, name) for part in parts], axis=None)
        arrays[f"{name}_shapes"] = np.array([getattr(part, name).shape for part in parts])
    return arrays
