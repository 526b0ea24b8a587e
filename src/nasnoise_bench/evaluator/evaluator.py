"""The evaluator of one run."""

import math
from collections.abc import Callable, Mapping, Sequence

from nasnoise_bench import _search
from nasnoise_bench.arguments import check_seed, whole_number
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator.answers import SOURCES, Training
from nasnoise_bench.evaluator.function import FunctionLandscape
from nasnoise_bench.evaluator.landscape import Landscape
from nasnoise_bench.evaluator.ledger import Ledger
from nasnoise_bench.evaluator.trajectory import Trajectory
from nasnoise_bench.replicates import parse_budget
from nasnoise_bench.space.spaces import Point
from nasnoise_bench.space.variables import Value


class Evaluator:
    """What a searcher works with. It counts the budget and logs the trajectory.

    Call it for the mean over a whole setup, or pay for single trainings with `train`. It belongs to
    one run. Threads may share it, and then take turns, except that their live trainings
    run side by side. `Benchmark.evaluator`, `replay` and
    `of_function` make one.
    """

    def __init__(self, landscape: Landscape, budget: int | str) -> None:
        self._ledger = ledger = Ledger(landscape, parse_budget(budget))
        self._landscape, self._native = landscape, ledger.native
        self._lock, self._watches = ledger.lock, ledger.watches
        self._whole = landscape.checkpoints.whole
        self._place_of = {number: place for place, number in enumerate(landscape.replicates)}

    @classmethod
    def of_function(
        cls,
        function: Callable[[tuple[int, ...]], float],
        cardinalities: Sequence[int],
        budget: int | str,
        *,
        minimize: bool = False,
    ) -> "Evaluator":
        """An evaluator of your own objective, on categorical variables.

        Args:
            function: Takes a tuple with an index for each variable, and returns a finite number.
            cardinalities: The number of values of each variable.
            budget: How many calls of `function` a search may make.
            minimize: Whether lower values are better.
        """
        return cls(FunctionLandscape(function, cardinalities, minimize), budget)

    def __call__(self, arch: Point) -> float:
        """Pay for all trainings of the setup, and return their mean. A repeat is free.

        Args:
            arch: The configuration. One that imported results lack, or that a surrogate cannot
                answer for, is skipped: it gives NaN, at no cost.

        Raises:
            BudgetSpent: If the budget cannot pay for it.
        """
        self._ledger.check_evaluation_fits()
        key, native = self._landscape.key(arch), self._native
        with self._lock:
            for watch in self._watches:
                watch.ask()
            if self._landscape.lacks(key):
                native.skip()
                return math.nan
            before = native.spent_epochs
            score = native.score(key)
            for watch in self._watches if native.spent_epochs > before else ():
                watch.paid()
        return score

    def train(
        self, arch: Point, replicate: int | None = None, epochs: float | None = None
    ) -> Training:
        """Pay for one training. A repeat is free.

        Args:
            arch: An index for each variable, or any other form of a configuration.
            replicate: One of `replicates`. By default the next on which `arch` has not had that
                many epochs, and the last once there is none.
            epochs: Stops it at the last of `checkpoints` by then, for that share of the price.
                Going on later pays the rest.

        Raises:
            BudgetSpent: If the budget cannot pay for it.

        Examples:
            >>> import nasnoise_bench as nb
            >>> evaluator = nb.load("hippocampus-core").evaluator("3cv", budget=10)
            >>> early = evaluator.train("dV-nR-nX-uE", epochs=10)
            >>> early.replicate, round(early.score, 4), evaluator.spent
            (0, 0.7008, 0.25)
            >>> round(evaluator.train("dV-nR-nX-uE", replicate=0).score, 4), evaluator.spent
            (0.8317, 1)
        """
        landscape, whole = self._landscape, self._whole
        key = landscape.member(arch)
        place = self._place_of.get(replicate) if type(replicate) is int else None
        if place is None and replicate is not None:
            place = self._place(replicate)
        stop = whole if epochs is None else landscape.checkpoints.last_by(epochs)
        with self._lock:
            for watch in self._watches:
                watch.ask()
            if (trained := self._native.train(key, place, stop or 1)) is None:
                name, replicate = landscape.label(key), self.replicates[place or 0]
                return Training(name, replicate, None, math.nan, (), None, None, None, None)
            place, score, seconds, source, paid = trained
            for watch in self._watches if paid else ():
                watch.paid()
        name, config, network, parameters, flops, cost = landscape.describe(key)
        curve = landscape.curve(key, place, source)
        if stop and whole and stop < whole:
            curve, cost = curve[: landscape.checkpoints.reached[stop]], cost and cost * stop / whole
        replicate, origin = landscape.replicates[place], SOURCES[source]
        fields = name, replicate, stop, score, curve, seconds, parameters, flops, origin
        return tuple.__new__(Training, (*fields, config, network, cost))

    def recommend(self, arch: Point) -> None:
        """Name the run's answer from now on. It is free.

        Until then, the answer has the best mean among those that were trained for the most epochs.

        Args:
            arch: Any configuration of the space, trained or not. After one that the evaluator
                skips, the answer stays as it was.
        """
        key = self._landscape.member(arch)
        with self._lock:
            for watch in self._watches:
                watch.idle()
            self._native.recommend(key)
            self._ledger.has_recommended = True

    def name(self, arch: Point) -> str | None:
        """The name that all forms of a configuration share. It is free.

        Args:
            arch: The configuration. One that the evaluator skips gives None.
        """
        key = self._landscape.member(arch)
        return None if self._landscape.lacks(key) else self._landscape.label(key)

    def sample(self, seed: int = 0) -> tuple[int, ...]:
        """A uniformly drawn index for each variable. It is free.

        Args:
            seed: Fixes the draw. It is never a configuration that the evaluator skips.
        """
        return tuple(self._landscape.space.sample(_search.Generator(check_seed(seed), 0)))

    @property
    def replicates(self) -> tuple[int, ...]:
        """The numbers of the replicates that this run may use."""
        return self._landscape.replicates

    @property
    def checkpoints(self) -> tuple[int, ...]:
        """The epochs at which any training can stop. The last is a whole training's."""
        return self._landscape.common_checkpoints.epochs

    @property
    def variables(self) -> Mapping[str, tuple[Value, ...]]:
        """The values of each variable, by name."""
        return {variable.name: variable.values for variable in self._landscape.domain.variables}

    @property
    def ordered(self) -> tuple[bool, ...]:
        """For each variable, whether its values have an order, as a learning rate's have."""
        return self._landscape.domain.ordered

    @property
    def cardinalities(self) -> tuple[int, ...]:
        """The number of values of each variable."""
        return self._landscape.domain.cardinalities

    @property
    def minimize(self) -> bool:
        """Whether lower scores are better."""
        return self._landscape.minimize

    @property
    def penalty(self) -> float:
        """A finite score to give an optimiser for a configuration that imported results lack.

        It is worse than any that this run can get. Where nothing can be lacking, it is NaN.
        """
        return self._landscape.penalty

    @property
    def budget(self) -> int:
        """The trainings that this run may pay for."""
        return self._ledger.budget

    @property
    def spent(self) -> float:
        """Trainings paid for so far: an `int`, unless unfinished ones leave a fraction."""
        epochs, whole = self._native.spent_epochs, self._whole or 1
        return epochs / whole if epochs % whole else epochs // whole

    @property
    def done(self) -> bool:
        """Whether the budget pays for no further evaluation or, after `train`, for no training."""
        with self._lock:
            for watch in self._watches:
                watch.idle()
                if watch.stalled:
                    return True
            return not self._native.can_pay

    @property
    def trajectory(self) -> Trajectory:
        """What was paid for so far, and the answer after each step."""
        with self._lock:
            return Trajectory(self._native, self._landscape)

    def _place(self, replicate: int) -> int:
        replicate = whole_number(replicate, "replicate")
        if replicate not in self._place_of:
            raise InputError(
                f"This run cannot use replicate {replicate}. Choose one of evaluator.replicates: "
                f"{', '.join(map(str, self.replicates))}."
            )
        return self._place_of[replicate]


def ledger_of(evaluator: object) -> Ledger:
    """The inside of a run, for the code that runs searchers and sums them up."""
    if not isinstance(evaluator, Evaluator):
        raise InputError(
            f"{repr(evaluator)[:60]} is not an evaluator. Make one with bench.evaluator() or "
            "Evaluator.of_function()."
        )
    return evaluator._ledger
