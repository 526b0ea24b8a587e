"""Profiles: the TOML files that say how scans are prepared and networks are trained."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import with_config

from nasnoise_bench.data.presets import PRESETS
from nasnoise_bench.data.settings import Augmentation, Preprocessing, keys_of
from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.settings_files import EXACT, must_be, read_section, such_that, unknown_key
from nasnoise_bench.training.schedule import AUTO, MAX_STEPS_PER_EPOCH, Schedule
from nasnoise_bench.training.toml_text import parse_toml

MAX_PROFILE_BYTES = 65_536
_DEFAULT = "default"


@dataclass(frozen=True)
class Profile:
    """How scans are preprocessed and augmented, and how long a network trains on them."""

    name: str
    schedule: Schedule
    augmentation: Augmentation
    preprocessing: tuple[tuple[str, Preprocessing], ...]  # by preset, and "default"

    def preprocessing_for(self, preset: str | None) -> Preprocessing:
        sections = dict(self.preprocessing)
        return sections.get(preset or _DEFAULT, sections[_DEFAULT])

    def for_slices(self, slices: int) -> "Profile":
        """Settle "auto" steps: an epoch is one pass over an average fold's training slices."""
        steps = round(slices * (FOLDS - 1) / FOLDS / self.schedule.batch)
        steps = self.schedule.steps_per_epoch or min(max(steps, 1), MAX_STEPS_PER_EPOCH)
        return replace(self, schedule=replace(self.schedule, steps_per_epoch=steps))

    def to_dict(self) -> dict[str, Any]:
        """The whole content as JSON data. Tables store it: a later key must be optional, and be
        left out here when it is not set."""
        steps = self.schedule.steps_per_epoch or AUTO
        content = {
            "name": self.name,
            "schedule": keys_of(self.schedule) | {"steps_per_epoch": steps},
            "augmentation": keys_of(self.augmentation),
            "preprocessing": {preset: keys_of(section) for preset, section in self.preprocessing},
        }
        return json.loads(json.dumps(content))

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Profile":
        sections = read_section(_Sections, content, "the profile")
        if _DEFAULT not in sections.preprocessing:
            raise InputError(f"Add to [preprocessing] what it lacks: {_DEFAULT}.")
        profile = cls(
            sections.name,
            read_section(Schedule, sections.schedule, "[schedule]"),
            read_section(Augmentation, sections.augmentation, "[augmentation]"),
            tuple(
                (preset, _preprocessing(preset, section))
                for preset, section in sorted(sections.preprocessing.items())
            ),
        )
        _check_epochs(profile.schedule)
        _check_patches(profile)
        return profile


def load_profile(name_or_path: str | Path) -> Profile:
    """A shipped profile by its name, or a TOML file.

    Args:
        name_or_path: "small", "small-48", "paper" or a path.
    """
    folder = files("nasnoise_bench.training") / "profiles"
    shipped = {file.name.removesuffix(".toml"): file for file in folder.iterdir()}
    file = shipped.get(str(name_or_path), user_path(name_or_path))
    if not file.is_file():
        raise InputError(
            f"There is no profile {str(name_or_path)!r}. Give a TOML file, or one of: "
            f"{', '.join(sorted(shipped))}."
        )
    with file.open("rb") as stream:
        data = stream.read(MAX_PROFILE_BYTES + 1)
    if len(data) > MAX_PROFILE_BYTES:
        raise InputError(f"{file} is over {MAX_PROFILE_BYTES:,} bytes. Give a profile's TOML file.")
    content = parse_toml(data, file)
    try:
        return Profile.from_dict({"name": Path(file.name).stem} | content)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


@with_config(EXACT)
@dataclass(frozen=True)
class _Sections:
    name: Annotated[
        str,
        such_that(lambda name: name.isprintable() and 0 < len(name) <= 100),
        must_be("a text of 1 to 100 characters"),
    ]
    schedule: Any
    augmentation: Any
    preprocessing: Annotated[dict[str, Any], must_be("made of [preprocessing.NAME] sections")]


def _preprocessing(preset: str, content: Any) -> Preprocessing:
    if preset not in (known := [_DEFAULT, *PRESETS]):
        raise InputError(unknown_key(preset, known, "[preprocessing]"))
    if isinstance(content, dict) and not isinstance(content.get("normalisation", []), list):
        content = content | {"normalisation": [content["normalisation"]]}
    return read_section(Preprocessing, content, f"[preprocessing.{preset}]")


def _check_epochs(schedule: Schedule) -> None:
    last = {
        "averaged_epochs": schedule.averaged_epochs,
        "checkpoints": max(schedule.checkpoints, default=0),
    }
    for key, epoch in last.items():
        if epoch > schedule.epochs:
            raise InputError(
                f"[schedule] {key} goes to {epoch}, but there are {schedule.epochs} epochs. "
                "Lower it, or raise epochs."
            )


def _check_patches(profile: Profile) -> None:
    for preset, section in profile.preprocessing:
        if profile.augmentation.foreground_share and not section.patches:
            raise InputError(
                f"[augmentation] has a foreground_share, and [preprocessing.{preset}] cuts no "
                "patches. Remove the one, or add patches = true to the other."
            )
