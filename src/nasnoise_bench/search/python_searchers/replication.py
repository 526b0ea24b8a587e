"""Two simple ways to give the better configurations more replicates."""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice

from nasnoise_bench._search import Generator
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.replicates import MAX_BUDGET
from nasnoise_bench.search.python_searchers.draws import Draws, Genotype, fitness

LEAST_ENTRANTS = 8  # If `halving` started with fewer, all of them might be poor.


def halving(evaluator: Evaluator, seed: int, factor: int = 2) -> None:
    """Successive halving of random configurations: the best one in `factor` goes on, with
    `factor` times the replicates. As many start as the budget pays for."""
    draws = Draws(evaluator, seed)
    replicates, budget = draws.replicates(), _left(evaluator)
    affordable = bisect(
        range(1, budget + 1), budget, key=lambda n: _cost(n, len(replicates), factor)
    )
    ranking = list(islice(draws.newcomers(), max(affordable, LEAST_ENTRANTS)))
    for count, depth in rungs(len(ranking), len(replicates), factor):
        ranking[:count] = _rank(evaluator, ranking[:count], replicates[:depth])
    # What is left of the budget goes to further replicates.
    _rank(evaluator, chain(ranking, draws.newcomers()), replicates)


def rungs(entrants: int, replicates: int, factor: int) -> list[tuple[int, int]]:
    """How many configurations and replicates each round has. Only the first may have just one
    configuration."""
    depths = [*(factor**k for k in range(replicates) if factor**k < replicates), replicates]
    rounds = [(-(-entrants // factor**k), depth) for k, depth in enumerate(depths)]
    return rounds[:1] + [(count, depth) for count, depth in rounds[1:] if count > 1]


def recheck(evaluator: Evaluator, seed: int, finalists: int = 10, share: float = 0.5) -> None:
    """TPE searches on one replicate. Its best `finalists` are then trained on the other
    replicates, or on as many as `share` of the budget pays for."""
    draws = Draws(evaluator, seed)
    replicates, budget = draws.replicates(), _left(evaluator)
    further = min(len(replicates) - 1, int(budget * share) // finalists)
    scores = _search(evaluator, draws, replicates[0], finalists * further)
    ranking = sorted(scores, key=lambda genotype: -scores[genotype])
    ranking[:finalists] = _rank(evaluator, ranking[:finalists], replicates[: 1 + further])
    _rank(evaluator, ranking, replicates)  # A small space may have left some of the budget.


class _SearchOver(Exception):
    pass


def _search(
    evaluator: Evaluator, draws: Draws, replicate: int, reserve: int
) -> dict[Genotype, float]:
    """The fitness on one replicate of each configuration that TPE visits."""
    newcomers = draws.newcomers()
    scores: dict[Genotype, float] = {}

    def score(proposal: Genotype) -> float:
        # A random member replaces a proposal outside the space, or sparse results would stall TPE.
        is_new = draws.note(proposal)
        genotype = proposal if evaluator.name(proposal) is not None else next(newcomers, None)
        if genotype is None or _left(evaluator) <= reserve:
            raise _SearchOver
        value = fitness(evaluator, evaluator.train(genotype, replicate).score)
        if is_new or genotype is not proposal:
            scores[genotype] = value
        return value

    with suppress(_SearchOver):
        inner = Evaluator.of_function(score, evaluator.cardinalities, MAX_BUDGET)
        ledger_of(inner).run_compiled("tpe", Generator(draws.below(2**53), 0), lambda: None)
    return scores


def _rank(
    evaluator: Evaluator, genotypes: Iterable[Genotype], replicates: Sequence[int]
) -> list[Genotype]:
    """Sort by the mean on these replicates, best first. The best so far is recommended."""
    means: dict[Genotype, float] = {}
    best = -math.inf
    for genotype in genotypes:
        scores = (evaluator.train(genotype, replicate).score for replicate in replicates)
        means[genotype] = fitness(evaluator, math.fsum(s / len(replicates) for s in scores))
        if means[genotype] > best:
            best = means[genotype]
            evaluator.recommend(genotype)
    return sorted(means, key=lambda genotype: -means[genotype])


def _cost(entrants: int, replicates: int, factor: int) -> int:
    counts, depths = zip(*rungs(entrants, replicates, factor), strict=True)
    return sum(n * (to - had) for n, had, to in zip(counts, (0, *depths), depths, strict=False))


def _left(evaluator: Evaluator) -> int:
    return int(evaluator.budget - evaluator.spent)
