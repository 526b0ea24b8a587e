"""table.json: what all rows of a table share. It is written once and never changes."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import (
    DEFAULT_PARTITION_SEED,
    STANDARD_PARTITIONS,
    Replicate,
    assign_folds,
    assign_test_groups,
)
from nasnoise_bench.space import Space, get_space
from nasnoise_bench.space.spaces import Grid

FORMAT_VERSION = 2
"""The format of the tables that this version writes."""
INFO_FILE = "table.json"
MAX_INFO_BYTES = 64 * 2**20

Groups = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class CaseInfo:
    """One case of a dataset.

    Attributes:
        id: Its name.
        subject: Whose scan it is. A subject's cases stay in one fold.
        image_hash: Identifies its image.
        mask_hash: Identifies its mask.
        reference: The voxels of each foreground class in that mask.
    """

    id: str
    subject: str
    image_hash: str
    mask_hash: str
    reference: tuple[int, ...]


@dataclass(frozen=True)
class DatasetInfo:
    """The scans behind a table.

    Attributes:
        name: The dataset's name.
        classes: The names of the foreground classes.
        cases: The cases that are assigned to folds.
        test_cases: The cases outside every fold.
        source: Where the scans come from.
        licence: The scans' terms of use.
        modalities: The number of images of a case. It is None in the tables of version 0.1.0.
        labels: What the values in the masks mean, as `--labels` gave it. It is empty by default,
            and None in the tables from before that option.
        subjects_from_file: Whether a file gave each case's subject. None in earlier tables.
    """

    name: str
    classes: tuple[str, ...]
    cases: tuple[CaseInfo, ...]
    test_cases: tuple[CaseInfo, ...] = ()
    source: str | None = None
    licence: str | None = None
    modalities: int | None = None
    labels: str | None = None
    subjects_from_file: bool | None = None


@dataclass(frozen=True)
class RowDetail:
    """How much a table keeps of each training. Its scores are always exact.

    Attributes:
        case_counts: Whether it keeps the voxel counts of each case.
        curve_decimals: The decimals of `curve` and `train_loss`, or None for all of them.
    """

    case_counts: bool = True
    curve_decimals: int | None = None


@dataclass(frozen=True)
class TableInfo:
    """What all rows of a table share, as `table.json` holds it.

    Its methods give groups of cases as ids, in the order of `dataset`.

    Attributes:
        space: `core`, `full` or `joint`.
        recipe: The version of the training's arithmetic.
        profile: The settings of preprocessing, augmentation and training.
        dataset: The scans.
        partition_seed: Fixes the folds and the test groups.
        grid: The values of each hyperparameter that the table adds to that space, or changes.
        rows: How much it keeps of each training.
    """

    space: str
    recipe: int
    profile: dict[str, Any]
    dataset: DatasetInfo
    partition_seed: int = DEFAULT_PARTITION_SEED
    grid: Grid = field(default_factory=dict)
    rows: RowDetail = RowDetail()

    @cached_property
    def configurations(self) -> Space:
        """The table's own space: the named one, with its grid."""
        return get_space(self.space).with_grid(self.grid)

    @property
    def checkpoints(self) -> tuple[int, ...]:
        """The epochs at which every training can be stopped. The last ends a whole training."""
        if "epochs" in self.configurations.grid:
            return ()
        schedule = self.profile.get("schedule", {})
        return tuple(sorted({*schedule.get("checkpoints", ()), schedule.get("epochs")} - {None}))

    def folds(self, partition: int) -> Groups:
        """The cases that validate in each fold."""
        cases = self.dataset.cases
        subjects = (case.subject for case in cases)
        return _cases_of(assign_folds(subjects, partition, self.partition_seed), cases)

    @cached_property
    def test_groups(self) -> Groups:
        cases = self.dataset.test_cases
        subjects = (case.subject for case in cases)
        return _cases_of(assign_test_groups(subjects, self.partition_seed), cases)

    def split(self, replicate: Replicate) -> Groups:
        """The training, validation and test cases of a replicate."""
        validation = self.folds(replicate.partition)[replicate.fold]
        held_out = set(validation)
        training = tuple(case.id for case in self.dataset.cases if case.id not in held_out)
        return training, validation, self.test_groups[replicate.test_group]

    def scored(self, partition: int, fold: int) -> tuple[str, ...]:
        """The cases whose voxel counts a row of this split holds."""
        _, validation, test = self.split(Replicate.of_split(partition, fold))
        return validation + test

    def reference(self, ids: Iterable[str]) -> NDArray[np.int64]:
        """Reference voxels, of shape (cases, foreground classes)."""
        counts = [self.cases_by_id[case].reference for case in ids]
        return np.array(counts, np.int64).reshape(-1, len(self.dataset.classes))

    @cached_property
    def cases_by_id(self) -> dict[str, CaseInfo]:
        return {case.id: case for case in (*self.dataset.cases, *self.dataset.test_cases)}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that rows must share. It omits the images, so users can accept a copy."""
        text = json.dumps(self._identity(), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(text.encode()).hexdigest()[:8]

    @cached_property
    def images_hash(self) -> str:
        """A hash of the images, which tells apart tables that have the same fingerprint."""
        text = " ".join(case.image_hash for case in self.cases_by_id.values())
        return hashlib.sha256(text.encode()).hexdigest()[:8]

    def differences(self, other: "TableInfo") -> list[str]:
        """Why the rows of `other` cannot join this table's; empty if they can."""
        ours, theirs = ({"grid": {}, "rows": asdict(i.rows)} | i._identity() for i in (self, other))
        if self.dataset.modalities and other.dataset.modalities:
            ours["modalities"] = self.dataset.modalities
            theirs["modalities"] = other.dataset.modalities
        return list(_differences(ours, theirs))

    def other_images(self, other: "TableInfo") -> list[str]:
        """The cases whose image differs in `other`, which has the same cases."""
        theirs = other.cases_by_id
        return [
            i for i, ours in self.cases_by_id.items() if ours.image_hash != theirs[i].image_hash
        ]

    def _identity(self) -> dict[str, Any]:
        def described(cases: Sequence[CaseInfo]) -> dict[str, Any]:
            return {
                case.id: {"subject": case.subject, "mask": case.mask_hash, "voxels": case.reference}
                for case in cases
            }

        identity = {
            "space": self.space,
            "recipe": self.recipe,
            "profile": self.profile,
            "partition_seed": self.partition_seed,
            "cases": described(self.dataset.cases),
            "test_cases": described(self.dataset.test_cases),
            "case_order": list(self.cases_by_id),
        }
        # These keys are added only if used, so that tables of format 1 keep their fingerprints.
        if grid := self.configurations.grid:
            identity["grid"] = grid
        if self.rows != RowDetail():
            identity["rows"] = asdict(self.rows)
        return json.loads(json.dumps(identity))

    def to_json(self) -> str:
        document = {
            "format": FORMAT_VERSION,
            **{name: value for name, value in asdict(self).items() if name != "grid"},
            "variables": list(map(asdict, self.configurations.variables)),
            "folds": [self.folds(partition) for partition in range(STANDARD_PARTITIONS)],
            "test_groups": self.test_groups,
        }
        return json.dumps(document, indent=1) + "\n"


def read_info(folder: Path) -> TableInfo:
    path = folder / INFO_FILE
    try:
        if path.stat().st_size > MAX_INFO_BYTES:
            raise ValueError(f"it is larger than {MAX_INFO_BYTES >> 20} MiB")
        document = json.loads(path.read_bytes())
        if document["format"] <= FORMAT_VERSION:
            return _parse(document)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"{path} is damaged: {cause}. Restore it from a copy.") from None
    raise InputError(
        f"{path} has format {document['format']}, and this version reads formats up to "
        f"{FORMAT_VERSION}. Upgrade NASNoise-Bench."
    )


def _parse(document: dict[str, Any]) -> TableInfo:
    def cases(entries: list[dict[str, Any]]) -> tuple[CaseInfo, ...]:
        return tuple(
            CaseInfo(e["id"], e["subject"], e["image_hash"], e["mask_hash"], tuple(e["reference"]))
            for e in entries
        )

    dataset, space = document["dataset"], get_space(str(document["space"]))
    # Format 1 has neither variables nor rows.
    declared = document.get("variables", [])[len(space.network_variables) :]
    grid = space.with_grid({entry["name"]: entry["values"] for entry in declared}).grid
    return TableInfo(
        space=space.name,
        grid={name: values for name, values in grid.items() if values != space.grid.get(name)},
        rows=RowDetail(**document.get("rows", {})),
        recipe=document["recipe"],
        profile=dict(document["profile"]),
        partition_seed=document["partition_seed"],
        dataset=DatasetInfo(
            name=dataset["name"],
            classes=tuple(dataset["classes"]),
            cases=cases(dataset["cases"]),
            test_cases=cases(dataset["test_cases"]),
            source=dataset["source"],
            licence=dataset["licence"],
            modalities=dataset.get("modalities"),
            labels=dataset.get("labels"),
            subjects_from_file=dataset.get("subjects_from_file"),
        ),
    )


def _cases_of(subject_groups: Groups, cases: Sequence[CaseInfo]) -> Groups:
    return tuple(
        tuple(case.id for case in cases if case.subject in group)
        for group in map(set, subject_groups)
    )


def _differences(ours: Any, theirs: Any, path: str = "") -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            yield from _differences(ours.get(key), theirs.get(key), f"{path}.{key}".lstrip("."))
    elif ours != theirs:
        if ours is None or theirs is None:
            yield f"{path} is in only one of them"
        else:
            yield f"{path} is {str(theirs)[:40]}, not {str(ours)[:40]}"
