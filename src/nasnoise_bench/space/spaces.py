"""Spaces of configurations: the variables that choose a network, and the hyperparameters."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import length_hint
from typing import Any, NamedTuple

from nasnoise_bench.arguments import whole_number
from nasnoise_bench.errors import InputError
from nasnoise_bench.space.configurations import (
    VARIABLE_NAME,
    Configuration,
    name_part,
    read_configuration,
    stored_configuration,
)
from nasnoise_bench.space.genotype import CELLS, canonical, genotype_of, is_shaped
from nasnoise_bench.space.variables import Config, Domain, Number, Variable, read_number
from nasnoise_bench.wording import listed

MAX_SAMPLE = 1_000_000  # also the most configurations that a space lists
MAX_GRID_VALUES = 1_000

Grid = Mapping[str, Sequence[Number]]  # the values of each hyperparameter
# A configuration is given as a name, a genotype, an index for each variable, or values by name.
Point = str | Sequence[int] | Mapping[str, Any] | Any


class Position(NamedTuple):
    """One of a genotype's 24 integers: `values[i]` where its variable has the index i."""

    variable: int | None = None  # None if the position has only one value
    values: tuple[int, ...] = (0,)


@dataclass(frozen=True, repr=False)
class Space(Domain):
    """A set of configurations. `arch in space` tests membership.

    Attributes:
        name: `core`, `full` or `joint`. A table may add a grid of hyperparameters to any of them.
        variables: The variables that choose the network, and then the hyperparameters.
        hyperparameters: The variables that set numbers in the table's profile.
        choices: The values that occur at each of the 24 positions of a genotype.
        enumerable: Whether `architectures` can list it.
    """

    name: str
    description: str  # describes its networks in messages
    network_variables: tuple[Variable, ...]
    positions: tuple[Position, ...]
    hyperparameters: tuple[Variable, ...] = ()

    def __repr__(self) -> str:
        return f"<Space {self.name} of {len(self.variables)} variables>"

    @cached_property
    def variables(self) -> tuple[Variable, ...]:  # type: ignore[override]
        return self.network_variables + self.hyperparameters

    @cached_property
    def choices(self) -> tuple[tuple[int, ...], ...]:
        return tuple(tuple(sorted(set(position.values))) for position in self.positions)

    @cached_property
    def enumerable(self) -> bool:
        return math.prod(self.cardinalities) <= MAX_SAMPLE

    @cached_property
    def grid(self) -> dict[str, tuple[Number, ...]]:
        return {v.name: v.values for v in self.hyperparameters}  # type: ignore[misc]

    def with_grid(self, grid: Grid) -> "Space":
        """This space with more hyperparameters. One that it already has takes the new values."""
        if not grid:
            return self
        variables = (_hyperparameter(*pair) for pair in (self.grid | dict(grid)).items())
        return replace(self, hyperparameters=tuple(variables))

    @cached_property
    def networks(self) -> "Space":
        """The space of its networks alone."""
        return replace(self, hyperparameters=()) if self.hyperparameters else self

    def decode(self, variables: Sequence[int]) -> str:
        """The name of the configuration with these settings.

        Args:
            variables: For each variable, an index below its cardinality.
        """
        return self._configuration_at(self.point_of(variables)).name

    def read(self, given: Point) -> Configuration:
        """Read a configuration in any form. Its network may lie outside the space, but it must set
        exactly the space's hyperparameters, each to one of its values."""
        if isinstance(given, Mapping) or self._is_point(given):
            return self._configuration_at(self.point_of(given))
        configuration = read_configuration(given)
        values = configuration.values
        if values.keys() != self.grid.keys():
            raise InputError(self._wrong_hyperparameters(configuration))
        for variable in self.hyperparameters:
            variable.index(values[variable.name])
        return configuration

    def member(self, given: Point) -> str:
        """The name of a configuration in any form, which must lie in the space."""
        configuration = self.read(given)
        if self._network_point(configuration.network) is None:
            raise InputError(
                f"{configuration.network} is not in the space {self.name}. {self.description} "
                f"One of them is {self.networks.sample()}. For others, use a table of the space "
                "full."
            )
        return configuration.name

    def crossed(self, given: Point) -> list[str]:
        """As `member`, but a name that leaves out hyperparameters takes each of their values."""
        if not isinstance(given, str):
            return [self.member(given)]
        partial = read_configuration(given)
        grid = self.grid | {name: (value,) for name, value in partial.hyperparameters}
        if (size := math.prod(map(len, grid.values()))) > MAX_SAMPLE:
            raise InputError(
                f"The grid has {size:,} combinations for {partial.name}, and the limit is "
                f"{MAX_SAMPLE:,}. Give fewer values, or draw configurations in a plan."
            )
        names = _names_in(partial.network, grid)
        self.member(names[0])  # The others differ only in values that the grid itself gave.
        return names

    def point(self, arch: str) -> tuple[int, ...] | None:
        """An index for each variable, from a canonical name; None for a network outside the space.
        If several points make the same network, this returns the first."""
        configuration = stored_configuration(arch)
        if (point := self._network_point(configuration.network)) is None:
            return None
        values = configuration.values
        return (*point, *(v.index(values[v.name]) for v in self.hyperparameters))

    def config(self, arch: str) -> Config | None:
        """As `point`, but with each variable's value by its name."""
        return None if (point := self.point(arch)) is None else self.config_at(point)

    def name_parts(self) -> list[tuple[int, list[str]]]:
        """Each hyperparameter's place among the variables, and what each of its values adds to a
        name. The hyperparameters come in the order that they have in a name."""
        numbered = list(enumerate(self.variables))[len(self.network_variables) :]
        return [
            (number, [name_part(variable.name, value) for value in self.grid[variable.name]])
            for number, variable in sorted(numbered, key=lambda pair: pair[1].name)
        ]

    @cached_property
    def architectures(self) -> tuple[str, ...]:
        """The name of every configuration of the space, sorted."""
        if not self.enumerable:
            raise InputError(f"The space {self.name} is too large to list. Sample it instead.")
        if not self.hyperparameters:
            return tuple(sorted(self._network_points))
        endings = _names_in("", self.grid)
        return tuple(sorted(net + end for net in self.networks.architectures for end in endings))

    def __contains__(self, arch: str | Sequence[int]) -> bool:
        configuration = read_configuration(arch)
        values, grid = configuration.values, self.grid
        return (
            self._network_point(configuration.network) is not None
            and values.keys() == grid.keys()
            and all(value in grid[name] for name, value in values.items())
        )

    def sample(self, seed: int = 0, *, shaped: bool = False) -> str:
        """The configuration with a uniformly drawn value for each variable.

        Args:
            seed: Fixes the draw.
            shaped: Whether to draw only networks that end on level 0 or 1.
        """
        return self.sample_many(1, seed, shaped=shaped)[0]

    def sample_many(self, count: int, seed: int = 0, *, shaped: bool = False) -> tuple[str, ...]:
        """Distinct configurations, each with a uniformly drawn value for each variable.

        Args:
            count: How many to draw. With the same seed, a larger sample extends a smaller one.
            seed: Fixes the draws.
            shaped: Whether to draw only networks that end on level 0 or 1.
        """
        limit = len(self.architectures) if self.enumerable else MAX_SAMPLE
        if not 0 < whole_number(count, "count") <= limit:
            what = "configurations" if self.hyperparameters else "networks"
            raise InputError(
                f"Cannot sample {count} {what} from the space {self.name}. Choose 1 to {limit}."
            )
        found: dict[str, None] = {}
        draws = self._draws(seed)
        while len(found) < count:
            configuration = next(draws)
            if not shaped or is_shaped(configuration.network):
                found[configuration.name] = None
        return tuple(found)

    def _draws(self, seed: int) -> Iterator[Configuration]:
        # random() is the one method whose sequence Python promises to keep.
        uniform = random.Random(whole_number(seed, "seed")).random
        # Even a fixed position takes a draw, so that a seed keeps the networks that tables store.
        drawn = [p.variable for p in self.positions]
        drawn += range(len(self.network_variables), len(self.variables))
        while True:
            shares = {variable: uniform() for variable in drawn}
            yield self._configuration_at(
                [int(shares[number] * size) for number, size in enumerate(self.cardinalities)]
            )

    def _is_point(self, given: Point) -> bool:
        """Whether `given` sets the variables one by one, and so is neither name nor genotype."""
        if isinstance(given, str):
            return False
        is_short = length_hint(given, CELLS) < CELLS
        return bool(self.hyperparameters or is_short or self.named_values(given))

    def _configuration_at(self, point: Sequence[int]) -> Configuration:
        genotype = [
            p.values[0 if p.variable is None else point[p.variable]] for p in self.positions
        ]
        indices = zip(self.grid.items(), point[len(self.network_variables) :], strict=True)
        return Configuration.of(canonical(genotype), {name: v[i] for (name, v), i in indices})

    def _network_point(self, network: str) -> tuple[int, ...] | None:
        networks = self.networks
        # The one space that is too large to list has a variable for each position of a genotype.
        return (
            networks._network_points.get(network) if networks.enumerable else genotype_of(network)
        )

    @cached_property
    def _network_points(self) -> dict[str, tuple[int, ...]]:
        points: dict[str, tuple[int, ...]] = {}
        for point in itertools.product(*map(range, self.cardinalities)):
            points.setdefault(self._configuration_at(point).network, point)
        return points

    def _wrong_hyperparameters(self, configuration: Configuration) -> str:
        grid = self.grid
        if unknown := [name for name in configuration.values if name not in grid]:
            varied = f"It varies {listed(list(grid))}." if grid else "It varies only the network."
            return f"The table's space has no hyperparameter {unknown[0]}. {varied} Leave it out."
        lacking = [name for name in grid if name not in configuration.values]
        example = {name: grid[name][0] for name in lacking} | configuration.values
        return (
            f"{configuration.name} does not set {', '.join(lacking)}. Name the whole "
            f"configuration, as in {Configuration.of(configuration.network, example).name}."
        )


def _names_in(network: str, grid: Grid) -> list[str]:
    return [
        Configuration.of(network, dict(zip(grid, values, strict=True))).name
        for values in itertools.product(*grid.values())
    ]


def _hyperparameter(name: str, values: Iterable[object]) -> Variable:
    try:
        numbers = sorted(set(map(read_number, values)))
    except (TypeError, ValueError):
        numbers = []
    if not (VARIABLE_NAME.fullmatch(name) and 0 < len(numbers) <= MAX_GRID_VALUES):
        raise InputError(
            f"The grid cannot give {name[:70]!r} the values {str(values)[:120]}. Give a key of the "
            f"profile and 1 to {MAX_GRID_VALUES:,} numbers, as in learning_rate=0.1,0.2."
        )
    return Variable(name, tuple(numbers), ordered=True)
