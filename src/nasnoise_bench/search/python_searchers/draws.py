"""Random choices that a seed fixes in every version of Python."""

import random
from collections.abc import Iterator

from nasnoise_bench.evaluator import Evaluator

Genotype = tuple[int, ...]

# The space counts as exhausted after this many fruitless draws for each configuration seen. If one
# configuration is left, and as likely as the others, the chance to miss it is e^-20.
_PATIENCE = 20


class Draws:
    def __init__(self, evaluator: Evaluator, seed: int) -> None:
        self._evaluator, self._random = evaluator, random.Random(seed)
        self._seen: set[str | None] = {None}  # A point outside the space is named None.

    def below(self, count: int) -> int:
        # Only `random()` is promised to give the same sequence in every version of Python.
        return int(self._random.random() * count)

    def replicates(self) -> tuple[int, ...]:
        """The run's replicates, rotated to start at a random one."""
        replicates = self._evaluator.replicates
        first = self.below(len(replicates))
        return replicates[first:] + replicates[:first]

    def note(self, genotype: Genotype) -> bool:
        """Mark the genotype as seen. Returns whether it is a new member of the space."""
        known = len(self._seen)
        self._seen.add(self._evaluator.name(genotype))
        return len(self._seen) > known

    def newcomers(self) -> Iterator[Genotype]:
        """Random members of the space that were not seen, until none is left."""
        in_vain = 0
        while in_vain < _PATIENCE * len(self._seen):
            genotype = self._evaluator.sample(self.below(2**53))
            in_vain += 1
            if self.note(genotype):
                in_vain = 0
                yield genotype


def fitness(evaluator: Evaluator, score: float) -> float:
    """The score, signed so that higher is better."""
    return -score if evaluator.minimize else score
