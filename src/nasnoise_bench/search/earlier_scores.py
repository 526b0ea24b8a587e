"""Refuses a run that uses a score which an earlier run paid for.

A function may keep a log of scores, but a memo would give it free trainings. The two differ only in
that a memo is read. So during a run, each kept score is replaced by a float that refuses any
comparison or arithmetic.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np

from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search.kept_floats import replace_floats
from nasnoise_bench.search.searcher import SearchFunction

_TYPED_DECIMALS = 4  # A number as short as 0.5 may equal a score by chance.
# A log grows with each run, so checking every run would take quadratic time.
_ALWAYS_CHECKED, _MOST_VALUES = 3, 20_000


@dataclass
class _History:
    given: set[float] = field(default_factory=set)  # The function held these before its first run.
    paid: set[float] = field(default_factory=set)
    keeps_floats: bool = False


# A memo also outlives a replay.
_HISTORIES = WeakKeyDictionary[SearchFunction, _History]()


class EarlierScores:
    """The scores that the runs of one function have seen."""

    def __init__(self, function: SearchFunction) -> None:
        self._function, self._runs, self._values_read = function, 0, 0
        self._withheld: list[_KeptScore] = []
        self._history = new = _History()
        with suppress(TypeError):  # An object may have no hash.
            self._history = _HISTORIES.setdefault(function, new)
        if self._history is new:
            replace_floats(function, self._note_as_given)

    @contextmanager
    def withheld_from(self, evaluator: Evaluator) -> Iterator[None]:
        self._runs += 1
        if self._runs > _ALWAYS_CHECKED and self._values_read > _MOST_VALUES:
            yield
            return
        if self._history.keeps_floats:
            replace_floats(self._function, self._withhold)
        try:
            yield
        finally:
            while self._withheld:  # The run may have put one where we cannot find it.
                self._withheld.pop().__class__ = _KeptScore
            self._values_read += replace_floats(self._function, self._release)
            if self._history.keeps_floats:
                trajectory = evaluator.trajectory
                seen = np.append(trajectory.values, trajectory.scores)
                self._history.paid.update(_digits(seen[np.isfinite(seen)]).tolist())

    def _note_as_given(self, number: float) -> float:
        self._history.given.add(float(number))
        return number

    def _withhold(self, number: float) -> float:
        if not self._may_be_score(plain := float(number)):
            return number
        if self._history.paid.isdisjoint([_digits(plain), _digits(1 - plain)]):
            return number
        self._withheld.append(withheld := _Withheld(plain))
        withheld.original = number
        return withheld

    def _release(self, number: float) -> float:
        number = number.original if isinstance(number, _KeptScore) else number
        self._history.keeps_floats |= self._may_be_score(float(number))
        return number

    def _may_be_score(self, number: float) -> bool:
        return number not in self._history.given and round(number, _TYPED_DECIMALS) != number


class _KeptScore(float):
    """Stands in for a score that the function kept, and computes like any float."""

    original: float

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return type(self.original), (self.original,)


class _Withheld(_KeptScore):
    def _refuse(self, *others: object) -> NoReturn:
        raise InputError(
            "It uses a score that an earlier run paid for, which would make trainings free. Keep "
            "scores in local variables, or forget them at the start of each run"
        )

    __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __float__ = __pow__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __truediv__ = __rtruediv__ = _refuse


def _digits(number: Any) -> Any:
    """The same for a score, its negative, and a mean that was summed in another order."""
    return (abs(number) * 1e13 + 0.5) // 1
