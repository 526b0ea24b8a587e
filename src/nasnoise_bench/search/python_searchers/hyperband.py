"""Hyperband (Li et al., JMLR 2018), with the checkpoints of a training as its rungs."""

from collections.abc import Sequence
from itertools import cycle, islice

from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.search.python_searchers.draws import Draws, Genotype, fitness


def hyperband(evaluator: Evaluator, seed: int, min_epochs: int = 1) -> None:
    """Brackets of successive halving on one replicate, which start at each checkpoint in turn."""
    draws = Draws(evaluator, seed)
    newcomers, replicate = draws.newcomers(), draws.replicates()[0]
    *early, whole = evaluator.checkpoints or (1,)
    checkpoints = [*(epochs for epochs in early if epochs >= min_epochs), whole]

    def score(genotype: Genotype, epochs: int) -> float:
        stop = epochs if epochs < whole else None
        return fitness(evaluator, evaluator.train(genotype, replicate, stop).score)

    stopped: list[Genotype] = []
    for bracket in cycle(brackets(checkpoints)):
        left = list(islice(newcomers, bracket[0][0]))
        if not left:
            break
        for count, epochs in bracket:
            stopped += left[count:]
            left = sorted(left[:count], key=lambda genotype: -score(genotype, epochs))
    # No new configuration is left, so the rest of the budget finishes the stopped trainings.
    for genotype in stopped:
        score(genotype, whole)


def brackets(checkpoints: Sequence[int]) -> list[list[tuple[int, int]]]:
    """For each bracket, the number of configurations and the epochs of each rung."""
    found = []
    for first, start in enumerate(checkpoints):
        rungs = checkpoints[first:]
        entrants = -(-len(checkpoints) * checkpoints[-1] // (len(rungs) * start))
        found.append([(entrants * start // epochs, epochs) for epochs in rungs])
    return found
