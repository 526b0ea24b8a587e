"""From the values that a dataset's masks store to its classes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.case import Case
from nasnoise_bench.data.labels import (
    BACKGROUND,
    FILL,
    MAX_CLASSES,
    ChosenClass,
    LabelChoice,
    labels_option,
    plain_name,
)
from nasnoise_bench.data.reading.mask_names import Naming, name_labels
from nasnoise_bench.data.reading.masks import Content, contents_of, read_mask, read_values
from nasnoise_bench.data.reading.outlines import fill_outlines
from nasnoise_bench.data.reading.volumes import Volume
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import listed

WHITE = 255

_FEWER_LABELS = (
    f"{labels_option('object=128-')} thresholds masks with soft edges, and "
    f"{labels_option('object=1-')} merges numbered objects."
)


@dataclass(frozen=True)
class Labelling:
    """In a loaded mask the background is always 0, and each class has a *label*. That is the
    value that the user's masks store for it, but a class stored as 0 takes the background's."""

    choice: LabelChoice
    classes: dict[int, str]  # the name of each label, in the order of the classes
    labels: dict[int, int]  # the label of each value
    values: dict[Path, dict[int, int]] = field(default_factory=dict)  # as in `Naming`
    named: frozenset[int] = frozenset()  # the labels that the user or the dataset calls classes
    doubts: tuple[str, ...] = ()
    early: bool = False  # whether `early_labelling` made it

    @property
    def stored(self) -> tuple[int, ...]:
        """The value of each class in the user's masks, and so in predicted ones."""
        return tuple(_swapped(label, self.choice) for label in self.classes)

    def outlines(self, label: int) -> str | None:
        """FILL or KEEP, if the user chose one for the outlines of this class."""
        chosen = dict(zip(self.classes, self.choice.classes, strict=False)).get(label)
        return chosen.outlines if chosen else None

    def identity(self, case: Case) -> list:
        """What decides how one case's masks read, besides `labels`, as JSON data."""
        own = [sorted(self.values.get(path, {}).items()) for path in case.masks]
        return [*own, self.early and len(own) > 1 and not case.sliced]

    def read(self, path: Path) -> Volume:
        """Read a mask file, and turn its stored values into labels."""
        if self.choice.thresholds:
            volume = self._thresholded(path)
        else:
            volume, values = read_mask(path)
            own = self.values.get(path, {})
            if len(values) > MAX_CLASSES + 1 and not self.choice.classes:
                raise InputError(
                    f"{path}: it has {np.count_nonzero(values):,} labels, and the limit is "
                    f"{MAX_CLASSES}. Check that it is a mask and not an image. {_FEWER_LABELS}"
                )
            if unknown := [v for v in values if own.get(v, v) not in self.labels]:
                raise InputError(
                    f"{path}: it has the label {unknown[0]}, and the dataset's labels are "
                    f"{', '.join(map(str, sorted(self.labels)))}. Mend the mask, or list the "
                    'classes with --labels or under "labels" in dataset.json.'
                )
            if (labels := [self.labels[own.get(value, value)] for value in values]) != values:
                table = np.zeros(max(values) + 1, np.min_scalar_type(max(labels)))
                table[values] = labels
                volume = replace(volume, voxels=table[volume.voxels])
        if filled := [label for label in self.classes if self.outlines(label) == FILL]:
            return replace(volume, voxels=fill_outlines(path, volume.voxels[0], filled)[None])
        return volume

    def _thresholded(self, path: Path) -> Volume:
        volume = read_values(path)
        own = volume.voxels
        if path in self.values:
            raise InputError(
                f"{path}: its classes go by name, so they cannot be thresholded. Give --labels "
                "whole numbers or names."
            )
        voxels: NDArray = np.zeros_like(own, np.min_scalar_type(max(self.classes)))
        for label, chosen in zip(self.classes, self.choice.classes, strict=True):
            for low, high in chosen.spans:
                voxels[(low <= own) & (own <= high)] = label
        return replace(volume, voxels=voxels)


def find_labelling(
    folder: Path, cases: Sequence[Case], declared: dict[int, str], choice: LabelChoice
) -> Labelling:
    """Every mask of the folder counts, so that the choice of cases cannot renumber a class."""
    contents = _contents(cases)
    return _labelling(folder, contents, name_labels(cases, contents, choice), declared, choice)


def early_labelling(folder: Path, cases: Sequence[Case], declared: dict[int, str]) -> Labelling:
    """The labelling of older tables, which store no choice of labels. New rows must match theirs.

    Names do not tell classes apart, and a TIFF that shows 0 as white is read as it is shown.
    """
    contents = _contents(cases)
    shown = {
        path: {value: WHITE - value for value in content.values}
        for path, content in contents.items()
        if content.zero_is_white
    }
    doubts = [f"{path} is read with black and white exchanged." for path in list(shown)[:1]]
    try:
        mixed = bool(name_labels(cases, contents, LabelChoice()).values)
    except InputError:
        mixed = True
    if mixed:
        doubts.append("Classes that only their names tell apart are read as one.")
    found = _labelling(folder, contents, Naming(values=shown), declared, LabelChoice())
    return replace(found, doubts=(*doubts, *found.doubts), early=True)


def _contents(cases: Sequence[Case]) -> dict[Path, Content]:
    return contents_of([mask for case in cases for mask in case.masks])


def _labelling(
    folder: Path,
    contents: Mapping[Path, Content],
    naming: Naming,
    declared: dict[int, str],
    choice: LabelChoice,
) -> Labelling:
    held = {
        path: {naming.values.get(path, {}).get(value, value) for value in content.values}
        for path, content in contents.items()
    }
    found = sorted(set().union(*held.values()))
    if naming.values and naming.names:  # The values that dataset.json lists are no longer in use.
        declared = {}
    names = naming.names | declared
    if choice.classes:
        classes, labels = _chosen_classes(folder, found, names, choice)
        return Labelling(choice, classes, labels, naming.values, frozenset(classes))
    foreground = {
        path: {value for value in own if not choice.is_background(value)}
        for path, own in held.items()
        if len(own) <= MAX_CLASSES + 1  # Any other mask is refused when its case is checked.
    }
    declared = {value: name for value, name in declared.items() if not choice.is_background(value)}
    own = _own_classes(folder, foreground, declared, names)
    labels = {
        value: 0 for value in (choice.background_value, *found) if choice.is_background(value)
    }
    labels |= {value: _swapped(value, choice) for value in own}
    doubts = [naming.doubt] if naming.doubt else []
    doubts += [
        f"The label {value} is called {name!r}, and would be trained as a class. Give "
        f"{labels_option(f'{BACKGROUND}={value}')}."
        for value, name in own.items()
        if plain_name(name) == BACKGROUND
    ]
    classes = {labels[value]: name for value, name in own.items()}
    named = frozenset(labels[value] for value in own if value in names)
    return Labelling(choice, classes, labels, naming.values, named, tuple(doubts))


def _swapped(value: int, choice: LabelChoice) -> int:
    """0 and the background's value change places."""
    return {0: choice.background_value, choice.background_value: 0}.get(value, value)


def _own_classes(
    folder: Path, held: Mapping[Path, set[int]], declared: dict[int, str], names: dict[int, str]
) -> dict[int, str]:
    """The name of each foreground value, where each is a class of its own."""
    found = set().union(*held.values())
    if declared.keys() == {1} and found == {WHITE}:  # A dataset.json that calls white 1.
        classes = {WHITE: declared[1]}
    elif declared and (found <= declared.keys() or found >= declared.keys()):
        classes = declared  # A mask with an undeclared label is refused when it is read.
    else:
        classes = {value: names.get(value, f"label {value}") for value in sorted(found)}
        if found == {1, WHITE} and found not in held.values():
            one, other = (next(p for p in held if held[p] == {value}) for value in (1, WHITE))
            raise InputError(
                f"{one} marks the foreground with 1, and {other} with 255. If that is one class, "
                f"give {labels_option('object=1+255')}, and if two, {labels_option(1, WHITE)}."
            )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{folder} has {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
            f"{_FEWER_LABELS}"
        )
    return classes


def _chosen_classes(
    folder: Path, found: Sequence[int], names: dict[int, str], choice: LabelChoice
) -> tuple[dict[int, str], dict[int, int]]:
    """The name of each label, and the label of each value."""
    known = [f"{value} = {names[value]}" if value in names else value for value in found]
    holds = f"The masks in {folder} hold {listed(known, 12)}"
    plain = {value: plain_name(name) for value, name in names.items()}
    classes: dict[int, str] = {}
    labels: dict[int, int] = {}
    for chosen in choice.classes:
        values = [value for value in found if chosen.holds(value, plain.get(value, ""))]
        absent = [part for part in chosen.parts if part not in plain.values()]
        if absent or not (values or choice.thresholds):
            raise InputError(
                f"{holds}, and nothing of what --labels gives as {(absent or [chosen.name])[0]!r}. "
                "Correct it, or leave it out."
            )
        label = _swapped(_written_value(chosen, values), choice)
        if (
            not label
            or label in classes
            or any(v in labels or choice.is_background(v) for v in values)
        ):
            raise InputError(
                f"--labels gives {chosen.name!r} a value that another class or the background has. "
                "Give each its own."
            )
        is_bare = chosen.name == f"label {label}"
        classes[label] = names.get(label, chosen.name) if is_bare else chosen.name
        labels |= dict.fromkeys(values, label)
    rest = [value for value in found if value not in labels]
    if choice.background and (forgotten := [v for v in rest if not choice.is_background(v)]):
        raise InputError(
            f"{holds}, and --labels gives {forgotten[0]} neither to a class nor to the background. "
            "Add it to one."
        )
    return classes, labels | dict.fromkeys(rest, 0)


def _written_value(chosen: ChosenClass, values: Sequence[int]) -> int:
    """The value that stands for a merged class: 255 if that is its highest, else its lowest."""
    if not values:
        return math.ceil(chosen.spans[0][0])
    return WHITE if values[-1] == WHITE else values[0]
