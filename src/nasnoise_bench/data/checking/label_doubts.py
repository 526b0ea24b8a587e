"""Masks whose values seem to mean something else than one class each, with 0 for the background.

Each doubt is a message that names the --labels which would settle it, for either answer.
"""

from collections.abc import Iterator

import numpy as np

from nasnoise_bench.data.checking.survey import Survey
from nasnoise_bench.data.labels import BACKGROUND, FILL, KEEP, labels_option
from nasnoise_bench.data.reading.dataset import Dataset

_AROUND = 0.75  # A class that covers this share of the median mask's edges looks like background.
_BLENDED = 0.85  # A mask looks interpolated if `Survey.blended` is above this.
_OUTLINED = 0.25  # A class is in doubt if this share of its masks hold only an outline.
_USUALLY, _NEARLY_ALL = 0.7, 0.9  # shares of the masks
_NOT_FIXED = 0.8  # The number of objects varies if at most this share of the masks agree on it.
_ALIKE = 0.35  # the spread of the classes' brightness, over their contrast with the image
_MANY_CLASSES = 5
_VOID = 255


def label_doubts(dataset: Dataset, found: Survey) -> list[str]:
    """The doubts of the first kind that has any, since settling those changes the classes."""
    if doubts := list(dataset.labelling.doubts):
        return doubts
    kinds = _other_background, _inverted_masks, _soft_edges, _void, _numbered_objects, _outlines
    return next(filter(None, (list(kind(dataset, found)) for kind in kinds)), [])


def _option(dataset: Dataset, *entries: object) -> str:
    """A --labels option with these entries, and any background that the user already gave."""
    background = dataset.labelling.choice.background
    return labels_option(*([background.text] if background else []), *entries)


def _other_background(dataset: Dataset, found: Survey) -> Iterator[str]:
    labelling = dataset.labelling
    if labelling.choice.background:
        return
    shares = np.median(found.at_edge, axis=0)
    for label, share in zip(dataset.label_values, shares, strict=True):
        if share >= _AROUND and (label not in labelling.named or labelling.choice.classes):
            yield (
                f"The label {label} covers {share:.0%} of the edges of the masks, so it looks like "
                f"the background, and would be trained as a class. If it is the background, give "
                f"{labels_option(f'{BACKGROUND}={label}')}, and otherwise "
                f"{labels_option(f'{BACKGROUND}=0', *(c.text for c in labelling.choice.classes))}."
            )


def _inverted_masks(dataset: Dataset, found: Survey) -> Iterator[str]:
    """A few masks with a class all around them, where nearly all others have nothing there."""
    around = (found.at_edge == 1).any(axis=1) & (found.filled < 1)
    clear = found.at_edge.sum(axis=1) == 0
    if dataset.labelling.choice.background or not (around.any() and clear.any()):
        return
    if clear[~around].mean() >= _NEARLY_ALL:
        yield (
            f"{around.sum()} masks, such as {dataset.cases[around.argmax()].masks[0]}, look "
            "inverted: a class covers their edges, where the others have the background. Save all "
            f"masks the same way round or, if they are right, add {BACKGROUND}=0 to --labels."
        )


def _soft_edges(dataset: Dataset, found: Survey) -> Iterator[str]:
    blended = found.blended > _BLENDED
    only_there = found.present[blended].any(axis=0) & ~found.present[~blended].any(axis=0)
    unnamed = ~np.isin(dataset.label_values, list(dataset.labelling.named))
    if (only_there & unnamed).any() or (blended.mean() > 0.5 and unnamed.any()):
        stored = dataset.labelling.stored
        half = (max(stored) + 1) // 2
        to_threshold = labels_option(f"object={half}-")
        if dataset.labelling.choice.background_value > half:
            top = dataset.labelling.choice.background_value
            to_threshold = labels_option(f"{BACKGROUND}={top}+{half}-", f"object=0-{half - 1}")
        yield (
            f"{blended.sum()} masks, such as {dataset.cases[blended.argmax()].masks[0]}, look "
            f"interpolated: their edges have values in between, which would make {len(stored)} "
            f"classes. Threshold them with {to_threshold}, or resample the original masks by "
            f"nearest neighbour. If each value is a class, give {_option(dataset, *stored)}."
        )


def _void(dataset: Dataset, found: Survey) -> Iterator[str]:
    """Beside classes that count from 1, many datasets mark what nobody labelled with 255."""
    stored = dataset.labelling.stored
    others = [value for value in stored if value != _VOID]
    is_unnamed = _VOID in dataset.label_values and _VOID not in dataset.labelling.named
    if is_unnamed and others and max(others) <= 2 * len(others) < _VOID // 2:
        yield (
            f"The label {_VOID} stands far from the others, as one for unlabelled voxels does, and "
            f"would be trained as a class. If those voxels are background, give "
            f"{_option(dataset, *others)}, and if they are a class, {_option(dataset, *stored)}. "
            "Partly labelled masks are not supported."
        )


def _numbered_objects(dataset: Dataset, found: Survey) -> Iterator[str]:
    """Masks that count 1 to n for an n that varies, or labels that each belong to one mask."""
    if dataset.labelling.named.issuperset(dataset.label_values) or len(dataset.label_values) < 2:
        return
    present = found.present[found.present.any(axis=1)]
    counts = present.sum(axis=1)
    gapless = (present == (np.arange(present.shape[1]) < counts[:, None])).all(axis=1)
    varies = np.bincount(counts).max() <= _NOT_FIXED * len(counts)
    many = present.shape[1] >= _MANY_CLASSES
    counted = varies and gapless.mean() >= _USUALLY
    counted = counted and ((many and len(set(counts)) >= 4) or _look_alike(found))
    uses = present.sum(axis=0)
    private = many and len(present) > 2 and (uses[uses > 0] == 1).mean() >= _USUALLY
    if counted or private:
        stored = dataset.labelling.stored
        yield (
            f"The masks hold from {counts.min()} to {counts.max()} of {len(stored)} labels, which "
            "seem to number the objects of one kind, and would each be trained as a class. Merge "
            f"them with {_option(dataset, f'object={min(stored)}-{max(stored)}')}. If each is a "
            f"class, give {_option(dataset, *stored)}."
        )


def _look_alike(found: Survey) -> bool:
    """Whether the classes of a mask are about as bright as each other, in every modality."""
    several = found.present.sum(axis=1) > 1
    medians, image = found.medians[several], found.levels[several, :, 1]
    if not len(medians):
        return False
    spread = np.nanmax(medians, axis=2) - np.nanmin(medians, axis=2)
    contrast = np.abs(np.nanmean(medians, axis=2) - image)
    return bool((spread.max(axis=1) <= _ALIKE * contrast.max(axis=1)).mean() >= 0.5)


def _outlines(dataset: Dataset, found: Survey) -> Iterator[str]:
    labelling = dataset.labelling
    drawn, having = found.outlined.sum(axis=0), found.present.sum(axis=0)
    doubted = [
        number
        for number, label in enumerate(dataset.label_values)
        if drawn[number] >= max(_OUTLINED * having[number], 1) and not labelling.outlines(label)
    ]
    if not doubted:
        return
    entries = [chosen.text for chosen in labelling.choice.classes] or labelling.stored

    def option(ending: str) -> str:
        marked = (f"{e}:{ending}" if n in doubted else e for n, e in enumerate(entries))
        return _option(dataset, *marked)

    first = doubted[0]
    yield (
        f"{drawn[first]} masks, such as {dataset.cases[found.outlined[:, first].argmax()].masks[0]}"
        f", hold only the outline of {dataset.class_names[first]!r}. To segment what it encloses, "
        f"give {option(FILL)}. If the thin line itself is the structure, give {option(KEEP)}."
    )
