"""Preprocessing that fits the data. What is chosen here is stored, and never chosen again."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nasnoise_bench.data.case import Case
from nasnoise_bench.data.checking.scans import Problems, Progress
from nasnoise_bench.data.checking.survey import Survey, survey
from nasnoise_bench.data.preparing.prepared import PreparedDataset, prepare
from nasnoise_bench.data.reading.dataset import Dataset, select_cases
from nasnoise_bench.data.settings import (
    ANATOMICAL_PLANES,
    CT,
    NONZERO,
    SCAN,
    Normalisation,
    Preprocessing,
    ValueWindow,
)
from nasnoise_bench.errors import InputError

_CT_NAME = re.compile(r"(?<![a-z])(ce|nc)?cta?(?![a-z])", re.IGNORECASE)
_LEAST_AIR_AND_TISSUE = 0.05
_LEAST_ZEROS, _MOST_ZEROS_IN_MASK = 0.3, 0.01  # These shares mark a skull-stripped scan.
_SHORT_SIDE = 0.8  # A side is short if it is at most this share of the next longer side.
_CT_PERCENTILES = 0.5, 99.5  # of the foreground, as in nnU-Net


def prepare_fitted(
    dataset: Dataset,
    cases: Sequence[Case],
    test_cases: Sequence[Case],
    wanted: Preprocessing,
    progress: Progress | None = None,
) -> PreparedDataset:
    """Fit the preprocessing, and prepare all cases. The result's `preprocessing` is the fitted one.

    The plane, the normalisation and the clip are fitted without the test cases.
    """
    everyone = (*cases, *test_cases)
    found = survey(dataset, everyone, progress).first(len(cases))
    prepared = prepare(dataset, everyone, _fitted(dataset, found, wanted), progress)
    if wanted.count_vanished is None and any(any(case.vanished) for case in prepared.cases):
        return prepare(dataset, everyone, replace(prepared.preprocessing, count_vanished=True))
    return prepared


def try_dataset(
    dataset: Dataset, wanted: Preprocessing, progress: Progress | None = None
) -> tuple[PreparedDataset | None, list[str]]:
    """Prepare all cases if they are sound, and list every problem that would stop a table."""
    prepared = None
    problems: list[str] = []
    try:
        prepared = prepare_fitted(dataset, dataset.cases, (), wanted, progress)
    except Problems as error:
        problems += error.problems
    try:
        select_cases(dataset)
    except InputError as error:
        problems.append(str(error))
    return prepared, problems


def _looks_like_ct(dataset: Dataset, found: Survey) -> list[bool]:
    """Whether each modality is CT, by its name or by its shares of air and soft tissue."""
    least = np.minimum(np.median(found.air, axis=0), np.median(found.tissue, axis=0))
    return [
        bool(_CT_NAME.search(name) or share >= _LEAST_AIR_AND_TISSUE)
        for name, share in zip(dataset.modalities, least, strict=True)
    ]


def clipped_classes(found: Survey, settings: Preprocessing) -> np.ndarray:
    """(cases, classes): whether the clip flattens over half of a class, in some modality."""
    clipped = np.zeros(found.darker[:, 0].shape, bool)
    for modality, choice in enumerate(settings.normalisation or [SCAN] * found.darker.shape[1]):
        if isinstance(choice, ValueWindow):
            medians = found.medians[:, modality]
            clipped |= (medians < choice.low) | (medians > choice.high)
        else:
            darker = found.darker_nonzero if choice == NONZERO else found.darker
            clipped |= darker[:, modality] > settings.clip_percentile / 100
    return clipped


def _fitted(dataset: Dataset, found: Survey, wanted: Preprocessing) -> Preprocessing:
    choices = _choices(dataset, found, wanted)
    chosen = tuple(
        _ct_window(found, modality, wanted.keep_clip) if choice == CT else choice
        for modality, choice in enumerate(choices)
    )
    settings = replace(
        wanted,
        plane=_plane(found) if wanted.plane == "coarsest" else wanted.plane,
        # What is not set stays out of a table's identity.
        normalisation=None if set(chosen) == {SCAN} else chosen,
        keep_clip=False,
        count_vanished=wanted.count_vanished or None,
    )
    unclipped = replace(settings, clip_percentile=100.0)
    flattened = clipped_classes(found, settings) & ~clipped_classes(found, unclipped)
    if flattened.any() and not wanted.keep_clip:
        return unclipped
    return settings


def _choices(dataset: Dataset, found: Survey, wanted: Preprocessing) -> list[Normalisation]:
    count = len(dataset.modalities)
    if (given := wanted.normalisation) is None:
        stripped = (
            (found.shape.min(axis=1) > 1).all()
            & (np.median(found.zeros, axis=0) >= _LEAST_ZEROS)
            & (found.zeros_in_mask.mean(axis=0) <= _MOST_ZEROS_IN_MASK)
        )
        kinds = zip(_looks_like_ct(dataset, found), stripped, strict=True)
        return [CT if is_ct else NONZERO if is_stripped else SCAN for is_ct, is_stripped in kinds]
    if len(given) not in (1, count):
        raise InputError(
            f"The profile's normalisation has {len(given)} entries, and {dataset.folder} has "
            f"{count} modalities. Give one entry, or one for each."
        )
    return list(given) * (count // len(given))


def _ct_window(found: Survey, modality: int, keep_clip: bool) -> Normalisation:
    values = found.foreground[:, modality]
    values = values[~np.isnan(values)]
    if not values.size:
        return SCAN
    figures = (*np.percentile(values, _CT_PERCENTILES), values.mean(), values.std())
    low, high, mean, deviation = (float(f"{figure:.5g}") for figure in figures)
    if not keep_clip:  # A small class, such as a calcification, can lie wholly in the last 0.5%.
        medians = found.medians[:, modality]
        medians = medians[~np.isnan(medians)]
        low = float(np.floor(medians[medians < low]).min(initial=low))
        high = float(np.ceil(medians[medians > high]).max(initial=high))
    return ValueWindow(low, high, mean, deviation) if low < high and deviation else SCAN


def _plane(found: Survey) -> str:
    """The plane to slice in. In files without spacings, a short axis is probably the coarsest."""
    if found.located.any() or (found.shape.min(axis=1) == 1).all():
        return "coarsest"
    sides = np.median(found.shape, axis=0)
    shortest, middle, _ = np.argsort(sides, kind="stable")
    if shortest == 2 or sides[shortest] > _SHORT_SIDE * sides[middle]:
        return "coarsest"  # With equal spacings, this means the third axis.
    return ANATOMICAL_PLANES[shortest]
