"""The evaluations of one run, as they follow from its log of trainings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench import _search
from nasnoise_bench.evaluator.answers import SOURCES
from nasnoise_bench.evaluator.landscape import Landscape

UNTRAINED = -1


@dataclass(frozen=True, eq=False)
class Log:
    """A copy of the C++ log. A stretch takes one training from one checkpoint to a later one."""

    names: tuple[str, ...]
    # For each stretch:
    configurations: NDArray[np.int64]  # an index into `names`, as are `recommended` and `answers`
    replicates: NDArray[np.int64]
    earlier_epochs: NDArray[np.int64]
    epochs: NDArray[np.int64]
    values: NDArray[np.float64]
    seconds: NDArray[np.float64]  # NaN where not known
    sources: NDArray[np.int64]
    means: NDArray[np.float64]  # the configuration's mean so far at that checkpoint
    # For each recommendation:
    recommended: NDArray[np.int64]
    recommended_after: NDArray[np.int64]  # so many stretches
    # For each entry of the trajectory:
    answers: NDArray[np.int64]
    answer_entries: NDArray[np.int64]


class Trajectory:
    """One entry for each evaluation that was paid for, in order. Repeats do not appear.

    Once a run pays for single trainings, each is an entry, and so is each later stretch of one that
    stopped at a checkpoint. The score is then the configuration's mean so far at that checkpoint.

    Attributes:
        archs: Each entry's configuration.
        scores: Its score.
        values: The scores of its trainings, of shape (entries, trainings of an entry).
        replicates: Their replicates, in the same shape.
        epochs: The epochs that each entry reached, or None if no training stopped early.
    """

    def __init__(self, native: _search.Evaluator, landscape: Landscape) -> None:
        columns = native.trajectory()
        columns["names"] = tuple(map(landscape.label, columns["names"]))
        self._log = log = Log(**columns)
        self._width, self._whole = native.width, landscape.checkpoints.whole or 1
        self.minimize = landscape.minimize
        self.archs = self._named(log.configurations[:: self._width])
        self.scores = self._by_entry(log.means)[:, -1]
        self.values = self._by_entry(log.values)
        self.replicates = self._by_entry(np.array(landscape.replicates)[log.replicates])
        self.epochs = log.epochs if (log.epochs < self._whole).any() else None
        self.single_trainings = native.single_trainings
        # Otherwise the answer is simply the entry with the best score so far.
        self.chooses_answers = native.single_trainings or bool(len(log.recommended))

    def __len__(self) -> int:
        return len(self.archs)

    def __repr__(self) -> str:
        return f"<Trajectory of {len(self)} evaluations>"

    @property
    def sources(self) -> NDArray[np.str_]:
        """Where each of `values` came from: `table`, `surrogate`, `train` or `function`."""
        return self._by_entry(np.array(SOURCES)[self._log.sources])

    @property
    def source_counts(self) -> dict[str, int]:
        """Trainings begun, by source. Table, surrogate and live training are always named."""
        begun = self._log.sources[self._log.earlier_epochs == 0]
        counts = np.bincount(begun, minlength=len(SOURCES)).tolist()
        return {s: n for s, n in zip(SOURCES, counts, strict=True) if n or s != "function"}

    @cached_property
    def trainings(self) -> NDArray[np.int64] | NDArray[np.float64]:
        """The budget spent after each evaluation. It has fractions if trainings stopped early."""
        paid = self._by_entry((self._log.epochs - self._log.earlier_epochs).cumsum())[:, -1]
        return paid // self._whole if self.epochs is None else paid / self._whole

    @property
    def seconds(self) -> NDArray[np.float64]:
        """The simulated training time after each evaluation, one training at a time."""
        return self._by_entry(self._log.seconds).sum(axis=1).cumsum()

    @property
    def elitists(self) -> NDArray[np.int64]:
        """After each evaluation, the index of the answer's score; -1 while it is untrained."""
        return self._log.answer_entries

    @property
    def first_answer(self) -> str | None:
        """What was recommended before anything was paid for."""
        early = self._named(self._log.recommended[self._log.recommended_after == 0])
        return early[0] if early else None

    @cached_property
    def best_archs(self) -> tuple[str, ...]:
        """The answer after each evaluation: the last recommendation, or else the best so far."""
        return self._named(self._log.answers)

    @cached_property
    def best_scores(self) -> NDArray[np.float64]:
        """The search score of each of those; NaN while it is untrained."""
        return np.where(self.elitists == UNTRAINED, np.nan, self.scores[self.elitists])

    def _by_entry(self, by_stretch: NDArray) -> NDArray:
        return by_stretch.reshape(-1, self._width)

    def _named(self, configurations: NDArray) -> tuple[str, ...]:
        return tuple(map(self._log.names.__getitem__, configurations.tolist()))
