"""From image files to mask files."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.case import Case
from nasnoise_bench.data.checking.scans import Progress
from nasnoise_bench.data.preparing import preview
from nasnoise_bench.data.preparing.preprocess import as_slices
from nasnoise_bench.data.reading.mask_files import mask_suffix, write_mask
from nasnoise_bench.data.reading.volumes import Volume, scan_stem
from nasnoise_bench.errors import InputError, Notify, require_extra, warn
from nasnoise_bench.models.folder import load_model
from nasnoise_bench.models.model import Model
from nasnoise_bench.models.segmentation import mean_softmax, schedule_to_predict, segment
from nasnoise_bench.paths import user_path
from nasnoise_bench.training.train import resolve_engine
from nasnoise_bench.wording import counted, listed
from nasnoise_bench.writing import check_file, check_not_input, is_signed, staged_files

Masks = dict[str, tuple[Path, ...]]

_MOST_LISTED = 10
_IF_NUMBERS_COUNT_CASES = " If these files are separate cases, rename them as NAME-0000 and so on."


def predict_masks(
    model: Model | str | Path,
    images: str | Path,
    folder: str | Path,
    *,
    engine: str = "auto",
    device: str = "cpu",
    overwrite: bool = False,
    picture: str | Path | None = None,
    shift: float | None = None,
    progress: Progress | None = None,
    notify: Notify = warn,
) -> Masks:
    """Segment images, and write each mask in its image's format and geometry.

    Args:
        model: A `Model`, or its folder.
        images: An image, or a folder of images. No masks are needed.
        folder: Where the masks go, each named after its case.
        engine: "auto", "native" or "torch". It need not be that of the training.
        device: "cpu" or "cuda".
        overwrite: Whether to replace the picture, and earlier predictions that nobody has edited.
        picture: A PNG file, in which some slices are drawn with their masks.
        shift: A number to add to the images' values, such as -1024 for CT that is stored without
            negative numbers. Images far outside what the model saw are refused, unless it is 0.
        progress: Called with the cases checked and their total, and then with those segmented.
        notify: Called with each warning.

    Returns:
        The mask files of each case: one, or one for each slice of a case that came as slices.

    Raises:
        InputError: If an image cannot be segmented, or a file is in the way. Nothing is written.
    """
    require_extra("train", "nibabel")
    if shift is not None and not math.isfinite(shift):
        raise InputError(f"--shift is {shift}. Give a number, such as -1024.")
    model = model if isinstance(model, Model) else load_model(model)
    engine = resolve_engine(engine, device, schedule_to_predict(model))
    cases = model.find_cases(images)
    masks = {case.id: _mask_paths(case, user_path(folder), model) for case in cases}
    drawing = [user_path(picture)] if picture is not None else []
    for path in drawing:
        preview.check_target(path)
    targets = [path for case in cases for path in masks[case.id]]
    _check_targets(targets, drawing, cases, overwrite)
    _check_images(model, cases, shift, progress)

    predict = mean_softmax(model, engine)
    values = (model.background, *model.labels)
    labels = np.array(values, np.min_scalar_type(max(values)))
    shown = preview.shown_cases(len(cases)) if drawing else []
    slices, empty = {}, []
    # All masks arrive together, so that an interruption cannot leave those of two models mixed.
    with staged_files(
        user_path(folder), targets, lambda path: overwrite and is_signed(path)
    ) as staged:
        for index, case in enumerate(cases):
            image = model.read(case, shift)
            classes = segment(model, predict, image)
            parts = np.split(labels[classes], len(masks[case.id]), axis=2)
            for part, source, target in zip(parts, case.images, masks[case.id], strict=False):
                write_mask(part, source, staged / target.name)
            if index in shown:
                slices[case.id] = _slice_to_show(image, classes, model.preprocessing.plane)
            if not classes.any():
                empty.append(case.id)
            del image, classes, parts, part  # Otherwise two large scans would be in memory at once.
            if progress:
                progress(index + 1, len(cases))
    for path in drawing:
        preview.draw(slices, model.modalities, model.classes, path)
    if empty:
        notify(f"The model finds nothing in {counted(len(empty), 'case')}: {listed(empty)}.")
    return masks


def _mask_paths(case: Case, folder: Path, model: Model) -> tuple[Path, ...]:
    """The path of a case's mask, or one for each slice of a case that came as slices."""
    names = [scan_stem(path.name) for path in case.images] if case.sliced else [case.id]
    return tuple(
        folder / f"{name}{mask_suffix(image, max(model.background, *model.labels))}"
        for name, image in zip(names, case.images, strict=False)
    )


def _check_targets(
    masks: Sequence[Path], drawing: Sequence[Path], cases: Sequence[Case], overwrite: bool
) -> None:
    targets = [*masks, *drawing]
    uses = Counter(os.path.realpath(path) for path in targets)
    if name := next((name for name in uses if uses[name] > 1), None):
        raise InputError(f"{name} would be written twice. Rename one of its cases, or the picture.")
    if existing := [path for path in targets if path.is_file()]:
        check_not_input(existing, (path for case in cases for path in case.images))
        if reference := next((p for p in existing if p.parent.name.lower() == "labelstr"), None):
            raise InputError(
                f"{reference} is a training mask, and is never replaced. Name another."
            )
        if foreign := [p for p in masks if p.is_file() and p.stat().st_size and not is_signed(p)]:
            raise InputError(
                f"{foreign[0]} already exists, and may be somebody's own work: it is not an "
                f"unedited prediction of version 0.3 or later (such files: {len(foreign):,}). Even "
                "--overwrite keeps it. Name another folder, or delete those files yourself."
            )
        if not overwrite:
            others = f", as do {len(existing) - 1:,} more" if len(existing) > 1 else ""
            raise InputError(
                f"{existing[0]} already exists{others}. Name another path, or add --overwrite."
            )
    for path in targets:
        check_file(path, lambda _: True)


def _check_images(
    model: Model, cases: Sequence[Case], shift: float | None, progress: Progress | None
) -> None:
    problems = []
    for done, case in enumerate(cases, start=1):
        try:
            model.read(case, shift)
        except InputError as error:
            by_number = len(case.images) > len(model.modalities) and not case.sliced
            problems.append(str(error) + (_IF_NUMBERS_COUNT_CASES if by_number else ""))
        if progress:
            progress(done, len(cases))
    if problems:
        more = len(problems) - _MOST_LISTED
        lines = [
            f"{counted(len(problems), 'case')} of {len(cases):,} cannot be segmented, so no mask "
            f"was written. The model's modalities are {listed(model.modalities, 16)}.",
            *problems[:_MOST_LISTED],
            *([f"and {more:,} more"] if more > 0 else []),
        ]
        raise InputError("\n  ".join(lines))


def _slice_to_show(image: Volume, classes: NDArray, plane: str) -> tuple[NDArray, NDArray]:
    (planes, *modalities), _ = as_slices(image, [classes, *image.voxels], plane)
    index = preview.fullest(planes)
    return np.stack([voxels[index] for voxels in modalities]), planes[index].copy()
