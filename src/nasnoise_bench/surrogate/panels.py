"""Rank correlations of predictions and of real trainings, on the same architectures.

A panel is up to three replicates that share neither split nor seed, and the architectures that have
them all. The first replicate is predicted, by the surrogate and by the second replicate. The third
replicate picks the best architectures.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from nasnoise_bench.analysis.estimate import Estimate, percentile_interval
from nasnoise_bench.replicates import STANDARD_REPLICATES
from nasnoise_bench.surrogate.observations import Observations

TOP = 0.2
_LEAST = 8  # architectures for one correlation
_PANELS, _RESAMPLES = 400, 400


@dataclass(frozen=True)
class Panel:
    replicates: tuple[int, ...]
    archs: NDArray[np.intp]
    scores: NDArray[np.float64]  # (replicates, archs)
    weight: int


@dataclass(frozen=True)
class Ranking:
    """Spearman correlations with one real training. None where the rows cannot give one."""

    architectures: int
    surrogate: Estimate  # with the predicted mean
    one_training: Estimate | None  # with another real training
    lead: Estimate | None  # `surrogate` minus `one_training`
    ceiling: Estimate | None  # with the true mean: the square root of `one_training`
    simulated: Estimate | None  # between two simulated trainings, to set beside `one_training`


def draw_panels(rows: Observations, members: NDArray[np.bool_], seed: int) -> list[Panel]:
    """Panels of as many replicates as the members allow. Each member counts about equally."""
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    replicates_of = defaultdict(list)
    kept = (
        column[members[rows.arch]].tolist() for column in (rows.arch, rows.replicate, rows.dice)
    )
    for arch, replicate, dice in zip(*kept, strict=True):
        scores[replicate][arch] = dice
        replicates_of[arch].append(replicate)
    random = np.random.default_rng(seed)
    for size in (3, 2, 1):
        pools = [pool for pool in replicates_of.values() if len(pool) >= size]
        picks = random.integers(len(pools), size=_PANELS) if pools else ()
        drawn = Counter(_unrelated(rows, random.permutation(pools[i]))[:size] for i in picks)
        panels = []
        for chosen, weight in drawn.items():
            archs = sorted(set.intersection(*(set(scores[r]) for r in chosen)))
            if len(chosen) == size and len(archs) >= _LEAST:
                values = np.array([[scores[r][arch] for arch in archs] for r in chosen])
                panels.append(Panel(chosen, np.array(archs), values, weight))
        if panels:
            return panels
    return []


def ranking(
    panels: list[Panel], means: NDArray, simulated: NDArray, top: bool, seed: int
) -> Ranking | None:
    """`means` and `simulated` are indexed by architecture. Intervals resample architectures."""
    if top:
        panels = [p for p in panels if len(p.replicates) == 3 and TOP * len(p.archs) >= _LEAST]
    if not panels:
        return None
    random = np.random.default_rng(seed)
    used = np.unique(np.concatenate([panel.archs for panel in panels]))
    resamples = random.exponential(size=(_RESAMPLES, len(used))).astype(np.float32)
    resamples[0] = 1
    figures = []
    for panel in panels:
        weights = resamples[:, np.searchsorted(used, panel.archs)]
        stand_ins = list(panel.replicates)
        if max(stand_ins) >= STANDARD_REPLICATES:
            stand_ins = random.choice(STANDARD_REPLICATES, len(stand_ins), replace=False).tolist()
        real, made = panel.scores, simulated[panel.archs][:, stand_ins].T
        ours, theirs = (_best(scores[2]) if top else slice(None) for scores in (real, made))
        found = [_spearman(real[0, ours], means[panel.archs][ours], weights[:, ours])]
        if len(real) > 1:
            found.append(_spearman(real[0, ours], real[1, ours], weights[:, ours]))
            found.append(_spearman(made[0, theirs], made[1, theirs], weights[:, theirs]))
        figures.append(found)
    surrogate, *others = np.average(figures, axis=0, weights=[panel.weight for panel in panels])
    if not others:
        return Ranking(len(used), _estimate(surrogate), None, None, None, None)
    single, imitated = others
    draws = surrogate, single, surrogate - single, np.sqrt(single.clip(0)), imitated
    return Ranking(len(used), *map(_estimate, draws))


def _unrelated(rows: Observations, numbers: NDArray) -> tuple[int, ...]:
    chosen: list[int] = []
    for number in numbers.tolist():
        new, earlier = rows.replicates[number], (rows.replicates[n] for n in chosen)
        if len(chosen) < 3 and all(
            new[:2] != old[:2] and new.init_seed != old.init_seed for old in earlier
        ):
            chosen.append(number)
    return tuple(chosen)


def _best(scores: NDArray) -> NDArray[np.intp]:
    return np.argsort(-scores, kind="stable")[: math.ceil(TOP * len(scores))]


def _spearman(first: NDArray, second: NDArray, weights: NDArray) -> NDArray:
    """A correlation for each row of `weights`. It is 0 where either side is constant."""
    x, y = (rankdata(values) - (len(values) + 1) / 2 for values in (first, second))
    moments = weights @ np.column_stack([x, y, x * x, y * y, x * y, np.ones(len(x))])
    mean_x, mean_y, xx, yy, xy, _ = (moments / moments[:, -1:]).T
    spread = np.sqrt((xx - mean_x**2) * (yy - mean_y**2))
    return np.divide(xy - mean_x * mean_y, spread, out=np.zeros(len(xy)), where=spread > 0)


def _estimate(draws: NDArray) -> Estimate:
    return percentile_interval(draws[0], draws[1:])
