"""Two simple ways to spend trainings unevenly, which `race` has to beat."""

from collections.abc import Callable, Sequence

import numpy as np

from nasnoise_bench.evaluator import Trajectory

# An architecture's scores on the cells that a race may see. The baselines pay for what they use.
Values = Callable[[str], Sequence[float]]

RECHECKED = 10


def halving_rungs(budget: int, cells: int, most: int) -> list[tuple[int, int]]:
    """The architectures and cells of each round, for as many entrants as the budget pays for."""
    depths = [*(2**k for k in range((cells - 1).bit_length())), cells]
    added = np.diff([0, *depths])
    for entrants in range(min(budget, most), 1, -1):
        sizes = [-(-entrants // 2**k) for k in range(len(depths))]
        if sizes @ added <= budget:
            return list(zip(sizes, depths, strict=True))
    return [(1, min(budget, cells))]


def halve(entrants: Sequence[str], values: Values, rungs: Sequence[tuple[int, int]]) -> str:
    """Successive halving: the better half goes on, with twice the cells."""
    scores = np.array([values(arch) for arch in entrants])
    left = np.arange(len(entrants))
    for size, depth in rungs:
        left = left[:size]
        left = left[np.argsort(-scores[left, :depth].mean(axis=1), kind="stable")]
    return entrants[left[0]]


def recheck(trajectory: Trajectory, values: Values, budget: int, cells: int) -> str:
    """A 1fold search that stops in time to give its ten best all the other cells."""
    searched = trajectory.scores[: budget - RECHECKED * (cells - 1)]
    finalists = np.argsort(-searched, kind="stable")[:RECHECKED]
    return max((trajectory.archs[i] for i in finalists), key=lambda arch: np.mean(values(arch)))
