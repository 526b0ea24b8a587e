"""Random search with cross-validation that stops early, or that changes its splits.

The two rules for stopping are those of Bergman et al. (2024, arXiv 2405.03389), and reshuffling is
that of Nagler et al. (2024, arXiv 2405.15393). Under one seed, all three try the same
configurations in the same order.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, repeat
from statistics import fmean

from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.search.python_searchers.draws import Draws, fitness


def aggressive_cv(evaluator: Evaluator, seed: int, repeats: int = 1) -> None:
    """Stops a configuration once its mean so far is no better than the incumbent's mean."""
    _search(evaluator, seed, repeat(_folds(evaluator, repeats)), bar_of=fmean)


def forgiving_cv(evaluator: Evaluator, seed: int, repeats: int = 1) -> None:
    """Stops a configuration once its mean so far is no better than the incumbent's worst fold."""
    _search(evaluator, seed, repeat(_folds(evaluator, repeats)), bar_of=min)


def reshuffled_cv(evaluator: Evaluator, seed: int) -> None:
    """Each configuration gets all the folds of the next partition in turn."""
    _search(evaluator, seed, cycle(_partitions(evaluator)), bar_of=lambda scores: -math.inf)


def _search(
    evaluator: Evaluator,
    seed: int,
    folds_in_turn: Iterable[Sequence[int]],
    bar_of: Callable[[list[float]], float],
) -> None:
    """The incumbent is the best configuration that finished its folds. Its scores set the bar."""
    best = bar = -math.inf
    for genotype, folds in zip(Draws(evaluator, seed).newcomers(), folds_in_turn, strict=False):
        scores = []
        for replicate in folds:
            scores.append(fitness(evaluator, evaluator.train(genotype, replicate).score))
            if fmean(scores) <= bar:
                break
        if len(scores) == len(folds) and fmean(scores) > best:
            best, bar = fmean(scores), bar_of(scores)
            evaluator.recommend(genotype)


def _folds(evaluator: Evaluator, repeats: int) -> list[int]:
    return [replicate for partition in _partitions(evaluator)[:repeats] for replicate in partition]


def _partitions(evaluator: Evaluator) -> list[Sequence[int]]:
    """The replicates of each partition that the run sees whole, or else the run's first five."""
    groups: dict[int, list[int]] = {}
    for replicate in evaluator.replicates:
        groups.setdefault(replicate // FOLDS, []).append(replicate)
    whole: list[Sequence[int]] = [group for group in groups.values() if len(group) == FOLDS]
    return whole or [evaluator.replicates[:FOLDS]]
