"""Regularised evolution (Real et al., AAAI 2019)."""

import math
from collections import deque

from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search.python_searchers.draws import Draws, Genotype, fitness

PATIENCE = 20  # After this many known children in a row, a random newcomer joins.


def evolution(evaluator: Evaluator, seed: int, population: int = 20, tournament: int = 5) -> None:
    """The winner of a tournament has a child with one variable changed, and the oldest dies."""
    draws = Draws(evaluator, seed)
    newcomers = draws.newcomers()
    members: deque[tuple[float, Genotype]] = deque(maxlen=population)
    idle = 0
    while not evaluator.done:
        if len(members) < population or idle >= PATIENCE:
            child, idle = next(newcomers, None), 0
            if child is None:
                return
        else:
            entrants = (members[draws.below(population)] for _ in range(tournament))
            _, parent = max(entrants, key=lambda member: member[0])
            child = _mutate(parent, evaluator.cardinalities, draws)
            idle = 0 if draws.note(child) else idle + 1
        if not math.isnan(score := evaluator(child)):
            members.append((fitness(evaluator, score), child))


def _mutate(parent: Genotype, sizes: tuple[int, ...], draws: Draws) -> Genotype:
    free = [variable for variable, size in enumerate(sizes) if size > 1]
    variable = free[draws.below(len(free))]
    value = (parent[variable] + 1 + draws.below(sizes[variable] - 1)) % sizes[variable]
    return (*parent[:variable], value, *parent[variable + 1 :])
