"""Plans from the options of the generate command."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nasnoise_bench.errors import InputError
from nasnoise_bench.generate.planning.choices import Choices
from nasnoise_bench.generate.planning.plan import (
    Part,
    Plan,
    check_size,
    crossed,
    draw,
    grid,
    parse_numbers,
)
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import FOLDS, SETUPS, Replicate, setup_cells
from nasnoise_bench.space import Space
from nasnoise_bench.space.spaces import Grid
from nasnoise_bench.space.variables import Number, read_number
from nasnoise_bench.store.table import BASELINES
from nasnoise_bench.training.baselines import parse_baseline


@dataclass(frozen=True)
class Replicates:
    """--setup, --partitions, --folds and --seeds, as typed."""

    setup: str | None = None
    partitions: str | None = None
    folds: str | None = None
    seeds: str | None = None

    def axes(self, default_setup: str | None = None) -> dict[str, Sequence[int]]:
        """The arguments of `grid` that these options set."""
        axes: dict[str, Sequence[int]] = {}
        if (setup := self.setup or default_setup) is not None:
            if setup not in SETUPS:
                raise InputError(
                    f"There is no setup {setup!r}. Choose one of: {', '.join(SETUPS)}."
                )
            own = setup_cells(setup, 0)
            axes["partitions"] = sorted({each.partition for each in own})
            axes["folds"] = sorted({each.fold for each in own})
        if self.partitions is not None:
            axes["partitions"] = parse_numbers(self.partitions, "--partitions")
        if self.folds is not None:
            axes["folds"] = parse_numbers(self.folds, "--folds", FOLDS - 1)
        if self.seeds is not None:
            axes["seeds"] = parse_numbers(self.seeds, "--seeds")
        return axes


def parse_grid(options: Sequence[str]) -> Grid | None:
    """Read the options --grid KEY=VALUE,VALUE..."""
    values: dict[str, list[Number]] = {}
    for option in options:
        key, _, numbers = option.partition("=")
        name = key.strip().lower().replace("-", "_")
        if name in values:
            raise InputError(f"--grid names {name} twice. Give all its values at once.")
        words = [word.strip() for word in numbers.split(",")]
        try:
            values[name] = list(map(read_number, words))
        except ValueError:
            words = []
        # Decimal commas, as in 0,1,0,05, show in a value that is repeated or starts with a zero.
        if not words or len(set(words)) < len(words) or any(re.match("0[0-9]", w) for w in words):
            raise InputError(
                f"--grid {option[:80]!r} is not a key with different numbers. Write decimal "
                "points, and commas between numbers, as in --grid learning_rate=0.1,0.2."
            )
    return values or None


def sampled(space: Space, count: int, seed: int, shaped: bool, wanted: Replicates) -> Plan:
    """Random networks, each with every combination of the hyperparameters."""
    networks = space.networks
    combinations = math.prod(map(len, space.grid.values()))
    if not networks.enumerable or count <= len(networks.architectures):
        check_size(count * combinations * len(grid(**wanted.axes("cv"))))  # before the slow draw
    whole = networks.enumerable and count == len(networks.architectures)
    how = "all" if whole else "shaped" if shaped else "uniform"
    drawn = draw(networks, how, count, seed)
    return _one_part("exhaustive" if whole else how, crossed(space, drawn), wanted)


def listed(space: Space, archs: Sequence[str], wanted: Replicates) -> Plan:
    return _one_part("chosen", crossed(space, archs), wanted)


def of_baselines(texts: Sequence[str], wanted: Replicates) -> Plan:
    baselines = tuple(dict.fromkeys(map(parse_baseline, texts)))
    names = tuple(baseline.name for baseline in baselines)
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two baselines are named {twice[0]}. Rename one.")
    return Plan(
        (Part(BASELINES, BASELINES, names, grid(**wanted.axes("cv")), baselines=baselines),)
    )


def _one_part(sample: str, archs: tuple[str, ...], wanted: Replicates) -> Plan:
    return Plan((Part(sample, sample, archs, grid(**wanted.axes("cv"))),))


def narrow(plan: Plan, wanted: Replicates) -> Plan:
    """Keep only the plan's jobs on the wanted partitions and folds."""
    axes = {name: set(numbers) for name, numbers in wanted.axes().items()}

    def is_wanted(replicate: Replicate) -> bool:
        place = {"partitions": replicate.partition, "folds": replicate.fold}
        return all(place[name] in numbers for name, numbers in axes.items())

    if not any(is_wanted(replicate) for part in plan.parts for replicate in part.replicates):
        raise InputError("The plan has nothing on these partitions and folds. Choose others.")
    return replace(plan, only=is_wanted)


def combine(planned: Choices, typed: Choices) -> Choices:
    """Options may add to a plan file, but not contradict it."""
    given = {name: value for name, value in vars(typed).items() if value is not None}
    if "grid" in given:  # The plan's parts were drawn from its own grid.
        raise InputError("A plan has its own [grid]. Drop --grid, or change a copy of the plan.")
    for name, value in given.items():
        if (own := getattr(planned, name)) is not None and not _agree(own, value):
            raise InputError(
                f"--{name.replace('_', '-')} is {value}; the plan has {own}. "
                "Drop the option, or change a copy of the plan."
            )
    return replace(planned, **{k: v for k, v in given.items() if getattr(planned, k) is None})


def _agree(planned: object, typed: Any) -> bool:
    """A plan's paths start from its own folder, so a file is often spelt in two ways."""
    if not isinstance(planned, Path):
        return planned == typed
    try:
        return planned.samefile(user_path(typed))
    except (OSError, ValueError):
        return planned == user_path(typed)
