"""A folder of scans as a dataset, and the choice of its cases."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nasnoise_bench.data import cache
from nasnoise_bench.data.case import Case
from nasnoise_bench.data.labels import parse_labels
from nasnoise_bench.data.presets import recognise, subject_by_name
from nasnoise_bench.data.reading.description import read_description
from nasnoise_bench.data.reading.labelling import Labelling, early_labelling, find_labelling
from nasnoise_bench.data.reading.layouts import child, find_cases
from nasnoise_bench.data.reading.layouts.cases import join_slices
from nasnoise_bench.data.reading.pictures import is_coloured
from nasnoise_bench.data.reading.subjects import read_subjects
from nasnoise_bench.data.reading.volumes import is_picture, read_volume, require_readers
from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import FOLDS

DISTINCT = "distinct"  # in place of a subjects file: the cases are all of different people

Cases = tuple[Case, ...]


@dataclass(frozen=True)
class Dataset:
    """The cases of a folder, with its classes and modalities. It holds no voxels."""

    folder: Path
    layout: str  # as `find_cases` names it
    preset: str | None
    name: str
    source: str | None
    licence: str | None
    labelling: Labelling
    modalities: tuple[str, ...]
    cases: Cases
    grey: bool = False  # whether colours are turned into grey
    subjects_given: bool = False  # whether subjects come from --subjects, not from case names
    timing_only: bool = False  # whether `prepare` may show noise in place of large images

    @property
    def class_names(self) -> tuple[str, ...]:
        """The names of classes 1, 2 and so on."""
        return tuple(self.labelling.classes.values())

    @property
    def label_values(self) -> tuple[int, ...]:
        """What stands for each class in a loaded mask."""
        return tuple(self.labelling.classes)

    def pick(self, case_ids: Iterable[str]) -> Cases:
        """The cases with these ids, in this order."""
        by_id, wanted = {case.id: case for case in self.cases}, list(case_ids)
        if missing := [case_id for case_id in wanted if case_id not in by_id]:
            raise InputError(
                f"{self.folder} lacks {len(missing)} of the {len(wanted)} cases that are needed, "
                f"such as {', '.join(missing[:5])}. Give the folder that holds them."
            )
        return tuple(by_id[case_id] for case_id in wanted)


def open_dataset(
    folder: str | Path,
    subjects: str | Path | None = None,
    labels: str | None = None,
    *,
    early: bool = False,
) -> Dataset:
    """Find the cases, subjects and classes. The scans are checked when they are prepared.

    Args:
        folder: The folder of scans and masks, in any known layout.
        subjects: A CSV file with the columns case and subject, or DISTINCT.
        labels: What the values in the masks mean, as `parse_labels` reads it.
        early: Read the folder as it was read for the tables that store no choice of labels.
    """
    folder, choice = user_path(folder).absolute(), parse_labels(labels)
    layout, cases = find_cases(folder)
    description = read_description(child(folder, "dataset.json"))
    if description.partly_labelled and not early:
        raise InputError(
            f"{child(folder, 'dataset.json')} has an 'ignore' label, and partly labelled masks are "
            "not supported. Give fully labelled cases."
        )
    count = len(description.modalities) or _count_modalities(cases)
    modalities = description.modalities or tuple(f"modality {index}" for index in range(count))
    declared = description.labels
    # A stray file must not turn a known dataset into another, with other folds and preprocessing.
    whole = [case for case in cases if not case.problems] or cases
    grey = False
    # A preset's names win, so that copies with and without a dataset.json are one dataset.
    if preset := recognise(layout, whole, count):
        if preset.slice_pattern:
            cases = join_slices(cases, preset.slice_pattern)
        grey = all(is_picture(path) for case in whole for path in case.images)
        cases = [
            replace(case, subject=preset.subject(case.id))
            for case in cases
            if preset.number(case.id) not in preset.left_out
        ]
        modalities = preset.modalities if grey or count == len(preset.modalities) else modalities
        usual = dict(enumerate(preset.class_names, start=1))
        declared = usual if not declared or declared.keys() == usual.keys() else declared
    else:
        cases = [replace(case, subject=subject_by_name(case.id)) for case in cases]
    if subjects is not None and str(subjects) != DISTINCT:
        given = read_subjects(user_path(subjects), [case.id for case in cases])
        cases = [replace(case, subject=given[case.id]) for case in cases]
    tested = set() if early else _subjects(case for case in cases if case.is_test)
    cases = [replace(case, is_test=case.subject in tested) for case in cases]
    if early:
        labelling = early_labelling(folder, cases, declared)
    else:
        labelling = find_labelling(folder, cases, declared, choice)
    if description.partly_labelled:
        labelling = replace(labelling, doubts=("The 'ignore' label is trained as a class.",))
    return Dataset(
        folder=folder,
        layout=layout,
        preset=preset.name if preset else None,
        name=(preset or description).name or folder.resolve().name,
        source=(preset or description).source,
        licence=(preset or description).licence,
        labelling=labelling,
        modalities=modalities,
        cases=tuple(cases),
        grey=grey,
        subjects_given=subjects is not None,
    )


def _count_modalities(cases: Sequence[Case]) -> int:
    """The commonest count among the first few cases, so that errors blame the case that differs.

    Pictures have three modalities if any of them is in colour.
    """
    whole = [case for case in cases if not case.problems]
    pictures = all(len(case.images) == 1 and is_picture(case.images[0]) for case in whole)
    sample = whole if pictures else whole[:5]

    def count() -> cache.Arrays:
        # Without its reader a file would count as damaged, and a wrong count would be cached.
        require_readers(path for case in sample for path in case.images)
        if pictures:
            return {"counts": np.array([3 if any(is_coloured(c.images[0]) for c in sample) else 1])}
        counts = []
        for case in sample:
            with suppress(InputError):
                counts.append(sum(len(read_volume(p, blank=True).voxels) for p in case.images))
        return {"counts": np.array(counts or [1])}

    files = [list(map(cache.file_identity, case.images)) for case in sample]
    counts = cache.fetch(cache.entry_path("modalities", files), count)["counts"]
    return int(np.bincount(counts).argmax())


def select_cases(
    dataset: Dataset,
    cases: int | Sequence[str] | None = None,
    test_cases: int | Sequence[str] | None = None,
) -> tuple[Cases, Cases]:
    """The cases that are assigned to folds, and the test cases.

    Args:
        dataset: As `open_dataset` gives it.
        cases: Ids, or N for the first N subjects, one case each. None takes every case of all
            subjects but the last `test_cases`.
        test_cases: Ids, or M for the next M subjects, one case each. The subjects of the dataset's
            own test folder come first, and are in no fold. None takes all of their cases.
    """
    for number, option in ((cases, "--cases"), (test_cases, "--test-cases")):
        if isinstance(number, int) and number < 0:
            raise InputError(f"{option} is {number}. Give a number of subjects.")
    if test_cases is None:
        test_cases = [case.id for case in dataset.cases if case.is_test]
    test = () if isinstance(test_cases, int) else dataset.pick(test_cases)
    cohort = () if cases is None or isinstance(cases, int) else dataset.pick(cases)
    if shared := sorted(_subjects(cohort) & _subjects(test)):
        raise InputError(f"Subject {shared[0]} is both a test subject and in the folds. Keep one.")
    taken = _subjects(cohort + test)
    free: dict[str, Case] = {}
    for case in dataset.cases:
        if case.subject not in taken:
            free.setdefault(case.subject, case)
    firsts = tuple(case for case in free.values() if not case.is_test)
    to_assign, to_test = (n if isinstance(n, int) else 0 for n in (cases, test_cases))
    set_aside = tuple(case for case in free.values() if case.is_test)[:to_test]
    to_test -= len(set_aside)
    if to_assign + to_test > len(firsts):
        raise InputError(
            f"{dataset.folder} has {len(firsts)} subjects to choose from, and "
            f"{to_assign + to_test} are asked for. Lower --cases or --test-cases."
        )
    if cases is None:
        to_assign = len(firsts) - to_test
        assigned = _subjects(firsts[:to_assign])
        cohort = tuple(case for case in dataset.cases if case.subject in assigned)
    cohort = cohort or firsts[:to_assign]
    if len(_subjects(cohort)) < FOLDS:
        raise InputError(
            f"{dataset.folder}: {len(cohort)} cases of {len(_subjects(cohort))} subjects are fewer "
            f"than the {FOLDS} folds need. Use at least {FOLDS} subjects besides the test subjects."
        )
    return cohort, test or set_aside + firsts[to_assign : to_assign + to_test]


def _subjects(cases: Iterable[Case]) -> set[str]:
    return {case.subject for case in cases}
