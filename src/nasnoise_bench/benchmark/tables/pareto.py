"""The configurations that nothing beats on both score and cost."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.benchmark.tables.scores import TableScores
from nasnoise_bench.errors import InputError

COSTS = ("parameters", "flops", "seconds", "cost")


def pareto_front(scores: TableScores, cost: str, replicates: Sequence[int]) -> tuple[str, ...]:
    """The front, cheapest first, among the networks that have all these replicates."""
    if cost not in COSTS:
        raise InputError(f"There is no cost {cost!r}. Choose one of: {', '.join(COSTS)}.")
    view = scores.standard
    means = view.matrix("dice")[:, list(replicates)].mean(axis=1)
    is_network = np.array([not scores.is_baseline(arch) for arch in view.archs], bool)
    rows = np.flatnonzero(is_network & ~np.isnan(means))
    if not len(rows):
        raise InputError(
            f"No network of {scores.table.name} has all {len(replicates)} replicates of this "
            "front. Give a setup and a replicate that `nasnoise tables show` lists."
        )
    if cost == "cost":
        costs = np.array([scores.describe(view.archs[row]).cost for row in rows], float)
    else:
        costs = view.matrix(cost)[rows][:, list(replicates)].mean(axis=1)
    if np.isnan(costs).any():
        raise InputError(f"{scores.table.name} does not give each network's {cost}. Use flops.")
    return tuple(view.archs[rows[index]] for index in _undominated(means[rows], costs))


def _undominated(scores: NDArray, costs: NDArray) -> list[int]:
    """The front's indices. Points that tie in both score and cost are kept or dropped together."""
    front: list[int] = []
    for index in np.lexsort((-scores, costs)).tolist():
        best = front[-1] if front else index
        tied = (scores[index], costs[index]) == (scores[best], costs[best])
        if tied or scores[index] > scores[best]:
            front.append(index)
    return front
