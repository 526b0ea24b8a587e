"""How a configuration's hyperparameters change a profile.

Every key of a profile's schedule or augmentation that takes one number is a hyperparameter.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace

from nasnoise_bench.data.settings import Augmentation
from nasnoise_bench.errors import InputError
from nasnoise_bench.settings_files import unknown_key
from nasnoise_bench.space.spaces import Grid
from nasnoise_bench.space.variables import Number
from nasnoise_bench.training.profile import Profile
from nasnoise_bench.training.schedule import Schedule

# A hyperparameter that sets several keys to one value.
COMBINED = {"warp_probability": ("rotation_probability", "scale_probability")}
AUGMENTATION_KEYS = (*(field.name for field in fields(Augmentation)), *COMBINED)
_SECTIONS = {field.name: "schedule" for field in fields(Schedule)} | dict.fromkeys(
    AUGMENTATION_KEYS, "augmentation"
)


def configured(profile: Profile, values: Mapping[str, Number]) -> Profile:
    """The profile that a configuration with these hyperparameters trains by."""
    if not values:
        return profile
    content, setters = profile.to_dict(), dict[str, str]()
    for name, value in values.items():
        if name not in _SECTIONS:
            raise InputError(unknown_key(name, list(_SECTIONS), "[schedule] or [augmentation]"))
        for key in COMBINED.get(name, (name,)):
            if setters.setdefault(key, name) != name:
                raise InputError(f"{setters[key]} and {name} both set {key}. Leave one out.")
            content[_SECTIONS[key]][key] = value
    if "epochs" in values and "checkpoints" not in values:
        reached = [epoch for epoch in profile.schedule.checkpoints if epoch <= values["epochs"]]
        content["schedule"]["checkpoints"] = reached
    changed = Profile.from_dict(content)
    return replace(profile, schedule=changed.schedule, augmentation=changed.augmentation)


def check_grid(profile: Profile, grid: Grid) -> None:
    """Refuse a grid that holds a configuration which cannot be trained."""
    first = {name: values[0] for name, values in grid.items()}
    each = (first | {name: value} for name, values in grid.items() for value in values)
    # The one rule between two keys is that a training is as long as the epochs that it averages.
    longest = {"averaged_epochs": max(grid["averaged_epochs"])} if "averaged_epochs" in grid else {}
    try:
        for values in (*each, first | longest):
            configured(profile, values)
    except InputError as error:
        raise InputError(f"The grid does not fit the profile {profile.name}. {error}") from None


def schedules_in(profile: Profile, grid: Grid, *keys: str) -> Iterator[Schedule]:
    """The schedule for each combination of the grid's values for these keys."""
    first = {name: values[0] for name, values in grid.items()}
    varied = [key for key in keys if key in grid]
    for values in itertools.product(*(grid[key] for key in varied)):
        yield configured(profile, first | dict(zip(varied, values, strict=True))).schedule
