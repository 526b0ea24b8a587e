"""Refuses a run that uses a score which an earlier run paid for.

A function may keep a log of scores, but a memo would give it free trainings. The two differ only in
that a memo is read. So during a run, each kept score is replaced by a float that refuses any
comparison or arithmetic.
"""

from typing import Any, NoReturn

import numpy as np

from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search.kept_floats import replace_floats
from nasnoise_bench.search.searcher import SearchFunction

_TYPED_DECIMALS = 4  # A number as short as 0.5 may equal a score by chance.
# A log grows with each run, so checking every run would take quadratic time.
_ALWAYS_CHECKED, _MOST_VALUES = 3, 50_000

# The scores that runs have kept, by their id. A memo outlives its replay, and in a notebook it also
# outlives its function. An equal number that the user read from a table is another object.
_KEPT: dict[int, float] = {}


class EarlierScores:
    """Checks the runs of one function."""

    def __init__(self, function: SearchFunction) -> None:
        self._function, self._runs, self._values_read = function, 0, 0

    def run_without(self, evaluator: Evaluator, seed: int, /, **options: Any) -> object:
        self._runs += 1
        if self._runs > _ALWAYS_CHECKED and self._values_read > _MOST_VALUES:
            return self._function(evaluator, seed, **options)
        check = _RunCheck()
        replace_floats(self._function, check.withhold)
        try:
            return self._function(evaluator, seed, **options)
        finally:
            self._values_read += replace_floats(self._function, check.release)
            check.finish(evaluator)


class _RunCheck:
    def __init__(self) -> None:
        self._before: dict[int, float] = {}
        self._new: list[float] = []
        self._withheld: list[_StandIn] = []
        self._refusals: list[InputError] = []

    def withhold(self, number: float) -> float:
        if id(number) not in _KEPT:
            return self._before.setdefault(id(number), number)
        self._withheld.append(withheld := _ScoreOfAnEarlierRun(number))
        withheld.original, withheld.refusals = number, self._refusals
        return withheld

    def release(self, number: float) -> float:
        if isinstance(number, _StandIn):
            return number.original
        if id(number) not in self._before:
            self._new.append(number)
        return number

    def finish(self, evaluator: Evaluator) -> None:
        for withheld in self._withheld:  # The run may have put one where we cannot find it.
            withheld.__class__ = _StandIn
        if self._new:
            trajectory, new = evaluator.trajectory, np.array(self._new)
            paid = _digits(np.append(trajectory.values, trajectory.scores))
            is_score = np.isin(_digits(new), paid) | np.isin(_digits(1 - new), paid)
            for place in np.flatnonzero(is_score):
                if round(number := self._new[place], _TYPED_DECIMALS) != number:
                    _KEPT[id(number)] = number
        if self._refusals:  # The searcher may have caught it, as Optuna does.
            raise self._refusals[0]


class _StandIn(float):
    original: float
    refusals: list[InputError]

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return type(self.original), (self.original,)


class _ScoreOfAnEarlierRun(_StandIn):
    def _refuse(self, *others: object) -> NoReturn:
        refusal = InputError(
            "It uses a score that an earlier run paid for, so it may be getting trainings free. "
            "Start each run without old scores. If they are only a log, append to it in the run, "
            "and sum it up, plot it or save it after the replay"
        )
        self.refusals.append(refusal)
        raise refusal

    __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __float__ = __pow__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __truediv__ = __rtruediv__ = as_integer_ratio = _refuse


def _digits(numbers: np.ndarray) -> np.ndarray:
    """The same for a score, its negative, and a mean that was summed in another order."""
    with np.errstate(over="ignore"):  # The function may keep the largest float as a bound.
        return np.rint(abs(numbers) * 1e13)
