"""The evaluations of one run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.evaluator.landscape import SOURCES


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """One entry for each evaluation that was paid for, in order. Repeats do not appear.

    In a race an evaluation is one training, and its score is the architecture's mean so far.
    """

    archs: tuple[str, ...]
    scores: NDArray[np.float64]  # (evaluations,)
    values: NDArray[np.float64]  # (evaluations, trainings of the setup)
    training_seconds: NDArray[np.float64]  # the same shape; NaN where not known
    source_codes: NDArray[np.int8]  # the same shape
    minimize: bool
    answers: tuple[int, ...] = ()  # the elitists, where the searcher names them

    def __len__(self) -> int:
        return len(self.archs)

    def __repr__(self) -> str:
        return f"<Trajectory of {len(self)} evaluations>"

    @property
    def sources(self) -> NDArray[np.str_]:
        return np.array(SOURCES)[self.source_codes]

    @property
    def source_counts(self) -> dict[str, int]:
        """Trainings by source. Table, surrogate and live training are always named."""
        counts = np.bincount(self.source_codes.ravel(), minlength=len(SOURCES)).tolist()
        return {s: n for s, n in zip(SOURCES, counts, strict=True) if n or s != "function"}

    @property
    def trainings(self) -> NDArray[np.int64]:
        """The budget spent after each evaluation."""
        return np.arange(1, len(self) + 1) * self.values.shape[1]

    @property
    def seconds(self) -> NDArray[np.float64]:
        """The simulated training time after each evaluation, one training at a time."""
        return self.training_seconds.sum(axis=1).cumsum()

    @property
    def elitists(self) -> NDArray[np.intp]:
        """After each evaluation, the index of the best so far. Of equals the first counts."""
        if self.answers:
            return np.array(self.answers)
        best = np.maximum.accumulate(-self.scores if self.minimize else self.scores)
        return np.searchsorted(best, best)
