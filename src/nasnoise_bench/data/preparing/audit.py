"""What training will see of a dataset, and whether its scores could be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nasnoise_bench.data.checking.label_doubts import label_doubts
from nasnoise_bench.data.checking.scans import refuse
from nasnoise_bench.data.checking.subject_doubts import alike_images, alike_names, same_images
from nasnoise_bench.data.checking.survey import Survey, survey
from nasnoise_bench.data.preparing.fitting import clipped_classes
from nasnoise_bench.data.preparing.prepared import PreparedDataset
from nasnoise_bench.data.settings import (
    ANATOMICAL_PLANES,
    FIT,
    SCAN,
    Preprocessing,
    ValueWindow,
    across,
)
from nasnoise_bench.errors import InputError

# Warn if the window crops this share of a class in many cases, or a tenth of it over all cases.
_CROPPED = 0.25
_VANISHED = 0.1  # Refuse if resizing removes a class from more than this share of its masks.
_SLIVER = 5  # A slice is a sliver if one side is over this many times the other.
_NO_CLIP = "clip_percentile = 100"


@dataclass(frozen=True)
class ClassLoss:
    name: str
    cases: int  # cases that have the class
    vanished: int  # cases in which resizing removes it
    resized_share: float  # of its volume; negative if resizing adds some
    cropped_share: float  # of its resized voxels, outside the window
    clipped: int  # cases in which the clip flattens over half of it


@dataclass(frozen=True)
class Audit:
    plane: str
    slice_shape: tuple[int, int]  # of a network's input
    slice_spacing: tuple[float, float]  # of a network's input, in the median scan
    scan_shape: tuple[int, ...]  # the median scan's slices, rows and columns
    scan_spacing: tuple[float, float]
    normalisation: tuple[str, ...]  # of each modality, in words
    losses: tuple[ClassLoss, ...]
    problems: tuple[str, ...]  # what would make a result wrong
    warnings: tuple[str, ...]  # what makes a network worse, without making its score wrong


def warnings(
    prepared: PreparedDataset, wanted: Preprocessing | None = None, folds: bool = True
) -> tuple[str, ...]:
    """The audit's warnings for a new table or model. Any problem raises an error."""
    found = audit(prepared, wanted, folds)
    refuse(prepared.dataset, found.problems)
    return found.warnings


def warnings_for_table(prepared: PreparedDataset, as_before: bool) -> tuple[str, ...]:
    """The audit's warnings for an existing table.

    A table that is older than the audit and fails it is refused, unless `as_before` is set.
    """
    was_checked = not prepared.dataset.labelling.early
    found = audit(prepared, folds=not was_checked)
    if was_checked or not found.problems:
        return found.warnings
    problems = " ".join(found.problems)
    if not as_before:
        raise InputError(
            "An earlier version made this table, and its scans fail today's checks, so its scores "
            "may be wrong. Start a new table, or add --as-before (as_before=True) for more rows "
            f"like the stored ones. For a new table: {problems}"
        )
    return (
        "This table takes new rows like its stored ones, but a new table would refuse its scans or "
        f"read them otherwise. Start one before you rely on the scores. {problems}",
        *found.warnings,
    )


def audit(
    prepared: PreparedDataset, wanted: Preprocessing | None = None, folds: bool = True
) -> Audit:
    """Judge the prepared cases.

    Args:
        prepared: The cases.
        wanted: The preprocessing as the profile gives it, if it was fitted since.
        folds: Whether the cases will be split into folds. If not, subjects do not matter.
    """
    dataset, settings = prepared.dataset, prepared.settled
    found = survey(dataset, dataset.cases)
    shapes = np.array([case.shape for case in prepared.cases])
    spacings = np.array([case.spacing for case in prepared.cases])
    shape, spacing = np.median(shapes, axis=0).round().astype(int), np.median(spacings, axis=0)
    fitting = np.median((shapes[:, 1:] * spacings / settings.window).max(axis=1))
    seen = float(fitting if settings.spacing == FIT else settings.spacing)
    plane = settings.plane
    if plane == "coarsest":
        axes = list(map(across, found.shape, found.spacing))
        plane = ANATOMICAL_PLANES[np.bincount(axes).argmax()]
    losses = _losses(prepared, found)
    problems = label_doubts(dataset, found)
    sentences: list[str] = []
    if not problems:  # A class that is in doubt may well vanish.
        accepted = (wanted or settings).count_vanished is not None
        for is_problem, sentence in _vanished(prepared, losses, accepted):
            (problems if is_problem else sentences).append(sentence)
    sentences += [*_lost_foreground(prepared, losses), *_slivers(shape, spacing, plane)]
    if folds:
        cases, said = dataset.cases, dataset.subjects_given
        same = list(same_images(cases, [case.image_hash for case in prepared.cases]))
        alike = [] if same else list(alike_images(cases, found.texture, said))
        problems += same if said else (same or list(alike_names(cases)) or alike)
        sentences += alike if said else []
    return Audit(
        plane=plane,
        slice_shape=settings.window,
        slice_spacing=(seen, seen),
        scan_shape=tuple(shape.tolist()),
        scan_spacing=(float(spacing[0]), float(spacing[1])),
        normalisation=tuple(
            _in_words(choice, settings.clip_percentile)
            for choice in settings.normalisation or [SCAN] * len(dataset.modalities)
        ),
        losses=losses,
        problems=tuple(problems),
        warnings=tuple(sentences),
    )


def _in_words(choice: str | ValueWindow, clip: float) -> str:
    if isinstance(choice, ValueWindow):
        return (
            f"one window for all scans, {choice.low:g} to {choice.high:g}, with mean "
            f"{choice.mean:g} and deviation {choice.deviation:g}"
        )
    where = "over each scan" if choice == SCAN else "inside each scan's non-zero voxels"
    return f"standardised {where}, " + (f"clipped at {clip:g}%" if clip < 100 else "not clipped")


def _losses(prepared: PreparedDataset, found: Survey) -> tuple[ClassLoss, ...]:
    stored, resized, shown = (
        np.array([getattr(case, name) for case in prepared.cases], float)
        for name in ("stored", "resized", "shown")
    )
    restored = resized * np.array([[case.shrinkage] for case in prepared.cases])
    clipped = clipped_classes(found, prepared.preprocessing).sum(axis=0)
    return tuple(
        ClassLoss(
            name=name,
            cases=int(np.count_nonzero(stored[:, n])),
            vanished=sum(case.vanished[n] for case in prepared.cases),
            resized_share=float((stored - restored)[:, n].sum() / max(stored[:, n].sum(), 1)),
            cropped_share=float((resized - shown)[:, n].sum() / max(resized[:, n].sum(), 1)),
            clipped=int(clipped[n]),
        )
        for n, name in enumerate(prepared.dataset.class_names)
    )


def _vanished(
    prepared: PreparedDataset, losses: tuple[ClassLoss, ...], accepted: bool
) -> Iterator[tuple[bool, str]]:
    """For each class that resizing removes somewhere: whether that is a problem, and a sentence."""
    settings = prepared.preprocessing
    for n, loss in enumerate(losses):
        if not loss.vanished:
            continue
        first = next(case.id for case in prepared.cases if case.vanished[n])
        fact = (
            f"Resizing removes the class {loss.name!r} from {loss.vanished} of its {loss.cases} "
            f"masks, such as {first}."
        )
        if loss.vanished > _VANISHED * loss.cases and not accepted:
            remedy = (
                "Give a --profile with a finer spacing or a larger window, or leave the class out "
                "with --labels. To go on and count it as missed there, set count_vanished = true "
                "in the profile."
            )
            yield True, f"{fact} No network could learn it from those. {remedy}"
        else:
            counted = settings.count_vanished or settings.patches
            fate = "counts as missed" if counted else "is not scored, which flatters the Dice"
            remedy = "Use a profile with a finer spacing or a larger window."
            yield False, f"{fact} There it {fate}. {remedy}"


def _lost_foreground(prepared: PreparedDataset, losses: tuple[ClassLoss, ...]) -> Iterator[str]:
    settings = prepared.preprocessing
    for n, loss in enumerate(losses):
        cut = [c.id for c in prepared.cases if c.shown[n] < (1 - _CROPPED) * c.resized[n]]
        if loss.cropped_share > _CROPPED / 10 or len(cut) > loss.cases / 20:
            yield (
                f"The window crops {loss.cropped_share:.1%} of the class {loss.name!r}, and over "
                f"{_CROPPED:.0%} in {len(cut)} of its {loss.cases} masks. That part counts as "
                'missed. Use a profile with a larger window, or with spacing = "fit".'
            )
        if loss.clipped > loss.cases / 2:
            clip, remedy = f"at the {settings.clip_percentile:g}th percentile", _NO_CLIP
            if any(isinstance(choice, ValueWindow) for choice in settings.normalisation or ()):
                clip, remedy = "of its values", f"a wider normalisation, or {_NO_CLIP}"
            yield (
                f"The clip {clip} flattens the class {loss.name!r} in {loss.clipped} of its "
                f"{loss.cases} scans. Use a profile with {remedy}."
            )


def _slivers(shape: np.ndarray, spacing: np.ndarray, plane: str) -> Iterator[str]:
    extent = shape[1:] * spacing
    if extent.max() > _SLIVER * extent.min() and shape[0] > shape[1:].min():
        yield (
            f"The {plane} slices are slivers of {shape[1]} × {shape[2]} voxels. Check the spacing "
            "in the scans' headers, or choose another plane in a profile."
        )
