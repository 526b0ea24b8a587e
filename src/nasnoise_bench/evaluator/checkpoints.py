"""The epochs at which a training can be stopped."""

from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

from nasnoise_bench.errors import InputError
from nasnoise_bench.store.info import TableInfo


@dataclass(frozen=True)
class Checkpoints:
    """`owner` names them in messages. `epochs` rise, and the last is a whole training's."""

    owner: str
    epochs: tuple[int, ...] = ()

    @classmethod
    def of_table(cls, name: str, info: TableInfo) -> Self:
        if "epochs" in info.configurations.grid:
            return cls(f"{name}, whose configurations set their own epochs,")
        return cls(name, info.checkpoints)

    @property
    def whole(self) -> int | None:
        return self.epochs[-1] if self.epochs else None

    @cached_property
    def reached(self) -> dict[int, int]:
        """For each, how many a training of that length has passed."""
        return {epochs: count for count, epochs in enumerate(self.epochs, start=1)}

    def last_by(self, epochs: Any) -> int:
        """The last checkpoint at or before that many epochs."""
        if type(epochs) is int and epochs in self.reached:
            return epochs
        if not isinstance(epochs, Real) or epochs != epochs:
            raise InputError(f"epochs={repr(epochs)[:60]} is not a number. Give one, such as 10.")
        if not (passed := bisect(self.epochs, float(epochs))):
            raise self.refusal(epochs)
        return self.epochs[passed - 1]

    def refusal(self, epochs: object) -> InputError:
        listed = ", ".join(map(str, self.epochs))
        remedy = f"It has: {listed}." if listed else "It has none, so leave the epochs out."
        return InputError(f"{self.owner} has no checkpoint by epoch {epochs}. {remedy}")
