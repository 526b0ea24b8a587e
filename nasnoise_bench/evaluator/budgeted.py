"""The evaluator of one run."""

import math
from collections.abc import Callable, Sequence

from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator.function import FunctionLandscape
from nasnoise_bench.evaluator.landscape import Landscape, Point, Variables
from nasnoise_bench.evaluator.trajectory import Trajectory
from nasnoise_bench.replicates import parse_budget


class Evaluator:
    """A function for any optimiser, which counts the budget and logs the trajectory.

    It belongs to one run and one thread.
    """

    def __init__(self, landscape: Landscape, budget: int | str) -> None:
        self.budget = parse_budget(budget)
        if self.budget < landscape.cells:
            raise InputError(
                f"A budget of {self.budget} pays for nothing: one {landscape.setup} evaluation "
                f"takes {landscape.cells} trainings. Give at least that."
            )
        self._landscape = landscape
        self._native = landscape.start(self.budget)

    @classmethod
    def of_function(
        cls,
        function: Callable[[tuple[int, ...]], float],
        cardinalities: Sequence[int],
        budget: int | str,
        *,
        minimize: bool = False,
    ) -> "Evaluator":
        """`function` gets an index for each variable. Each call costs one unit of the budget."""
        return cls(FunctionLandscape(function, cardinalities, minimize), budget)

    def __call__(self, arch: Point) -> float:
        """The score. A repeat is free; anything else raises BudgetSpent once `done`.

        A configuration that imported results lack gives NaN, at no cost.
        """
        key = self._landscape.key(arch)
        return math.nan if self._landscape.lacks(key) else self._native.score(key)

    @property
    def variables(self) -> Variables:
        """The values of each variable, by name."""
        return self._landscape.variables

    @property
    def cardinalities(self) -> tuple[int, ...]:
        return tuple(self._landscape.space.cardinalities)

    @property
    def minimize(self) -> bool:
        return self._landscape.minimize

    @property
    def spent(self) -> int:
        """Trainings paid for so far."""
        return self._native.spent

    @property
    def done(self) -> bool:
        """Whether the budget pays for no further evaluation."""
        return not self._native.can_pay

    @property
    def trajectory(self) -> Trajectory:
        keys, scores, values, seconds, sources, answers = self._native.trajectory()
        archs = tuple(map(self._landscape.label, keys))
        return Trajectory(archs, scores, values, seconds, sources, self.minimize, tuple(answers))
