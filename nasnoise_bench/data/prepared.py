"""Checked and preprocessed cases, kept in the cache. Reading them needs numpy alone."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from nasnoise_bench.data import cache
from nasnoise_bench.data.arrays import Slices
from nasnoise_bench.data.dataset import Case, Dataset
from nasnoise_bench.data.scans import Progress, load_scans
from nasnoise_bench.data.settings import Preprocessing
from nasnoise_bench.errors import InputError, require_extra


@dataclass(frozen=True)
class PreparedCase:
    id: str
    subject: str
    image_hash: str  # of the decoded voxels, their spacing and their orientation
    mask_hash: str  # of the decoded labels
    reference: tuple[int, ...]  # voxels of each foreground class, also outside the crop
    slices_hash: str  # of what a network sees


@dataclass(frozen=True)
class PreparedDataset:
    """Holds no voxels, so it is cheap to send to a worker."""

    cases: tuple[PreparedCase, ...]
    dataset: Dataset  # with these cases only
    preprocessing: Preprocessing
    entry: Path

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
            reference=arrays["reference"][rows],
        )

    def pick(self, case_ids: Iterable[str]) -> tuple[PreparedCase, ...]:
        return tuple(self.cases[row] for row in self._rows(case_ids))

    def _rows(self, case_ids: Iterable[str]) -> list[int]:
        rows = {case.id: row for row, case in enumerate(self.cases)}
        try:
            return [rows[case_id] for case_id in case_ids]
        except KeyError as error:
            raise InputError(f"Case {error} was not prepared. Pass it to prepare.") from None

    def _rebuild(self) -> cache.Arrays:
        """The entry was evicted or damaged while in use."""
        return _build(self.dataset, self.preprocessing, self.entry, None)


def prepare(
    dataset: Dataset,
    cases: Sequence[Case],
    preprocessing: Preprocessing,
    progress: Progress | None = None,
) -> PreparedDataset:
    """Check and preprocess the cases. One InputError lists every problem that they have."""
    if not cases:
        raise InputError(f"No case of {dataset.folder} was chosen. Choose at least one.")
    dataset = replace(dataset, cases=tuple(cases))
    entry = _entry(dataset, preprocessing)
    arrays = cache.fetch(entry, lambda: _build(dataset, preprocessing, entry, progress))
    rows = zip(cases, arrays["hashes"].tolist(), arrays["reference"].tolist(), strict=True)
    prepared = tuple(
        PreparedCase(case.id, case.subject, image, mask, tuple(reference), slices)
        for case, (image, mask, slices), reference in rows
    )
    return PreparedDataset(prepared, dataset, preprocessing, entry)


def _entry(dataset: Dataset, preprocessing: Preprocessing, folder: Path | None = None) -> Path:
    files = [
        [case.problems, [cache.file_identity(path) for path in (*case.images, case.mask) if path]]
        for case in dataset.cases
    ]
    ingredients = [files, dataset.label_values, len(dataset.modalities), asdict(preprocessing)]
    return cache.entry_path("prepared", ingredients, folder)


def _build(
    dataset: Dataset, preprocessing: Preprocessing, entry: Path, progress: Progress | None
) -> cache.Arrays:
    require_extra("train", "nibabel", "SimpleITK")
    from nasnoise_bench.data.preprocess import orientation, preprocess

    problems: list[str] = []
    parts, hashes = [], []
    for scan in load_scans(dataset, dataset.cases, problems, progress):
        try:
            part = preprocess(scan, dataset.label_values, preprocessing)
        except InputError as error:
            problems.append(f"{scan.path}: {error}")
            continue
        parts.append(part)
        image = cache.array_hash(scan.image.voxels, scan.image.spacing, orientation(scan))
        slices = cache.array_hash(part.images, part.labels)
        hashes.append([image, cache.array_hash(scan.mask), slices])
    if problems:
        count = f"{len(problems)} problems" if len(problems) > 1 else "a problem"
        raise InputError("\n  ".join([f"The scans in {dataset.folder} have {count}:", *problems]))
    if _entry(dataset, preprocessing, entry.parent) != entry:
        raise InputError(f"The scans in {dataset.folder} changed while in use. Start again.")
    return {
        "images": np.concatenate([part.images for part in parts]),
        "labels": np.concatenate([part.labels for part in parts]),
        "lengths": np.array([len(part.labels) for part in parts], np.int64),
        "reference": np.concatenate([part.reference for part in parts]),
        "hashes": np.array(hashes),
    }
