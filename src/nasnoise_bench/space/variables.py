"""Variables: what a searcher sets, in a table's space and in imported results alike."""

import math
import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import listed

Number = int | float
Value = str | Number


def read_number(value: object) -> Number:
    """A finite number from itself or from text. A whole one is an `int`, so that 0 and 0.0 agree.

    Raises:
        ValueError: If it is no such number.
    """
    # Through text, which gives NumPy's float32 the digits that it was typed with.
    number = float(str(value))
    if not math.isfinite(number):
        raise ValueError(f"{value} is not finite")
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


@dataclass(frozen=True)
class Variable:
    """One thing that a searcher sets.

    Attributes:
        name: As evaluators, exports, plans and plots spell it.
        values: What it can be set to: numbers for a table's hyperparameter, and otherwise text.
        ordered: Whether the values rise, so that neighbours are alike.
    """

    name: str
    values: tuple[Value, ...]
    ordered: bool = False

    def index(self, value: object) -> int:
        """The place of a value. A number may be spelt in any way."""
        index = self._indices.get(str(value))
        if index is None:
            with suppress(ValueError):
                index = self._indices.get(str(read_number(value)))
        if index is None:
            raise InputError(
                f"{self.name} cannot be {str(value)[:60]!r}. It needs one of these values: "
                f"{listed(self.values)}."
            )
        return index

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {str(value): index for index, value in enumerate(self.values)}


class Config(dict[str, Value]):
    """The values of a configuration's variables, by name. All its answers share this one object."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            "A configuration cannot change. Make another, as in config | {NAME: VALUE}."
        )

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Value]]]:
        return Config, (dict(self),)


class Domain:
    """All that a searcher knows of a space. A point in it is an index for each variable."""

    variables: tuple[Variable, ...]

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = tuple(variables)

    @cached_property
    def cardinalities(self) -> tuple[int, ...]:
        """The number of values of each variable."""
        return tuple(len(variable.values) for variable in self.variables)

    @cached_property
    def ordered(self) -> tuple[bool, ...]:
        """For each variable, whether its values rise."""
        return tuple(variable.ordered for variable in self.variables)

    def point_of(self, given: Any) -> tuple[int, ...]:
        """From an index for each variable, or from each variable's value by its name."""
        if (values := self.named_values(given)) is not None:
            if values.keys() != set(self._names):
                values = self._with_values(values)
                self._check_names(values)
            return tuple(variable.index(values[variable.name]) for variable in self.variables)
        sizes = self.cardinalities
        point: tuple[int, ...] = ()
        with suppress(TypeError):
            point = tuple(map(operator.index, given))
        if len(point) != len(sizes) or not all(map(operator.lt, point, sizes)) or min(point) < 0:
            raise InputError(
                f"{str(given)[:120]} is not a point of the space. Give {len(sizes)} whole numbers "
                f"from 0 up and below {list(sizes)}."
            )
        return point

    def named_values(self, given: Any) -> Mapping[str, Any] | None:
        """From a mapping, or from a row of a DataFrame that names a variable. Otherwise None.

        Such a row is a Series or a named tuple, whose whole numbers would pass for indices.
        """
        if isinstance(given, Mapping):
            return given
        to_dict = getattr(given, "_asdict", None) or getattr(given, "to_dict", None)
        row = to_dict() if to_dict else {}
        return None if row.keys().isdisjoint(self._names) else row

    @cached_property
    def position_names(self) -> dict[str, str]:
        """Under `NAME_index`, a mapping may give the position of an ordered variable's value.

        Optuna's parameters come in that form, since it has no ordered choice.
        """
        names = {v.name: f"{v.name}_index" for v in self.variables if v.ordered}
        return {name: other for name, other in names.items() if other not in self._names}

    def config_at(self, point: Sequence[int]) -> Config:
        return Config(zip(self._names, map(operator.getitem, self._values, point), strict=True))

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def _values(self) -> tuple[tuple[Value, ...], ...]:
        return tuple(variable.values for variable in self.variables)

    def _with_values(self, given: Mapping[str, Any]) -> Mapping[str, Any]:
        values = dict(given)
        for variable in self.variables:
            name = self.position_names.get(variable.name)
            if name and name in values and variable.name not in values:
                positions = Variable(name, tuple(range(len(variable.values))))
                values[variable.name] = variable.values[positions.index(values.pop(name))]
        return values

    def _check_names(self, given: Mapping[str, Any]) -> None:
        if given.keys() == set(self._names):
            return
        if unknown := [name for name in given if name not in self._names]:
            raise InputError(
                f"The space has no variable {listed(unknown, 1)}. Leave it out. The variables "
                f"are: {listed(self._names, 30)}."
            )
        lacking = next(variable for variable in self.variables if variable.name not in given)
        raise InputError(f"{lacking.name} needs one of these values: {listed(lacking.values)}.")
