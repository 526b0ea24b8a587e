"""Variance components as draws, from which any function of them gets its interval.

They come from the mean squares of an incomplete split × seed design, by fitting constants
(Henderson's method 3). On a full design, those are the mean squares of the analysis of variance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.analysis.additive import column_levels, islands, residuals
from nasnoise_bench.analysis.estimate import DRAWS, true_variances
from nasnoise_bench.analysis.inputs.runs import Runs, dense
from nasnoise_bench.errors import InputError

# A component is (scope, term). Its term is "split", "seed" or REST.
REST = "rest"
SIGNAL = ("signal", REST)  # between configurations
OWN = "own"  # a configuration's own response to a replicate, which disturbs rankings
COMMON = "common"  # a replicate's effect on all configurations alike

Key = tuple[str, str]


@dataclass(frozen=True)
class Squares:
    """A sum of squares, kept apart by configuration."""

    sums: NDArray
    shares: NDArray  # each configuration's degrees of freedom, before any shared effects
    freedom: int

    def __sub__(self, other: "Squares") -> "Squares":
        return Squares(
            self.sums - other.sums, self.shares - other.shares, self.freedom - other.freedom
        )

    @property
    def mean(self) -> float:
        return max(self.sums.sum(), 0) / self.freedom

    @property
    def effective_freedom(self) -> float:
        """The degrees of freedom, lowered where a few configurations carry most of the sum."""
        total = self.sums.sum()
        scatter = np.sum((self.sums - self.shares * total / self.shares.sum()) ** 2)
        return float(np.clip(2 * total**2 / scatter, 1, self.freedom)) if scatter else self.freedom


@dataclass(frozen=True)
class MeanSquare:
    squares: Squares
    expectation: dict[str, float]  # the weight of each variance component


@dataclass(frozen=True)
class Decomposition:
    draws: dict[Key, NDArray]  # may be negative; the first draw is the estimate
    groups: dict[Key, NDArray]  # which runs share a component's effect
    scores: NDArray
    configs: int
    varies: tuple[str, ...]  # of "split" and "seed"
    seeded: bool
    notes: tuple[str, ...]

    def total(self, *scopes: str) -> NDArray:
        """The variance in these scopes. Clipping each part at 0, not the sum, would bias it up."""
        parts = [draws for (scope, _), draws in self.draws.items() if scope in scopes]
        return np.maximum(sum(parts, np.zeros(DRAWS + 1)), 0)

    @property
    def run_noise(self) -> NDArray:
        """All the noise of one run, which is never less than its part that disturbs rankings."""
        return self.total(COMMON) + self.total(OWN)

    @property
    def rival_scope(self) -> str:
        """The scope of the noise in a comparison. With one configuration, all its noise counts."""
        return OWN if self.configs > 1 else COMMON


def decompose(runs: Runs, rng: np.random.Generator) -> Decomposition:
    runs.require_size()
    split, seed = runs.split[runs.replicate], runs.seed[runs.replicate]
    design = runs.score, runs.config, split, seed
    found = _decompose(*design, rng, seeded=True) if runs.seeded else None
    found = found or _decompose(*design, rng, seeded=False)
    if found is None:
        raise InputError(
            "Too few configurations share their splits to tell signal from noise. "
            "Run the same configurations on the same two or more replicates."
        )
    return found


def _decompose(
    scores: NDArray,
    config: NDArray,
    split: NDArray,
    seed: NDArray,
    rng: np.random.Generator,
    seeded: bool,
) -> Decomposition | None:
    columns = dense(split, seed) if seeded else split
    island = islands(config, columns)
    kept, notes = island == np.bincount(island).argmax(), []
    if not kept.all():
        notes.append(f"Runs that share no replicate with the rest are left out: {np.sum(~kept):,}.")
    scores = scores[kept]
    config, split, seed, columns = (dense(codes[kept]) for codes in (config, split, seed, columns))
    varies = tuple(name for name, codes in (("split", split), ("seed", seed)) if codes.max() > 0)
    run = np.arange(len(scores))
    seed = seed if seeded else run
    if config.max() == 0:
        columns = run
        squares = _scoped(COMMON, within_configs(scores, config, split, seed))
    else:
        squares = _crossed_with_configs(scores, config, split, seed, columns)
    if not squares:
        return None
    keys = list(squares)
    weights = [[weights.get(key, 0) for key in keys] for _, weights in squares.values()]
    means = [true_variances(part.mean, part.effective_freedom, rng) for part, _ in squares.values()]
    groups = {SIGNAL: config, (OWN, REST): run, (COMMON, REST): columns}
    for name, codes in ("split", split), ("seed", seed):
        groups |= {(COMMON, name): codes, (OWN, name): dense(config, codes)}
    draws = dict(zip(keys, np.linalg.solve(weights, means), strict=True))
    return Decomposition(draws, groups, scores, int(config.max()) + 1, varies, seeded, tuple(notes))


_Equations = dict[Key, tuple[Squares, dict[Key, float]]]


def _crossed_with_configs(
    scores: NDArray, config: NDArray, split: NDArray, seed: NDArray, columns: NDArray
) -> _Equations:
    own = within_configs(scores, config, split, seed, columns)
    if not own:
        return {}
    configs = config.max() + 1
    sums = np.bincount(config, residuals(scores, columns) ** 2)
    between = sums - left_over(scores, config, config, columns).sums
    pairing = dense(config, columns)
    weights = {SIGNAL: (len(scores) - crowding(pairing, columns)) / (configs - 1), (OWN, REST): 1.0}
    for name, codes in ("split", split), ("seed", seed):
        weights[OWN, name] = crowding(dense(config, codes), config) / configs
    signal = Squares(between, np.bincount(config), configs - 1)

    # The replicates' levels form a design of their own, blurred by the configurations' noise.
    levels, blur = column_levels(scores, config, columns)
    first = np.unique(columns, return_index=True)[1]
    common = within_configs(levels, np.zeros_like(first), split[first], dense(seed[first]))
    equations = {SIGNAL: (signal, weights)} | _scoped(OWN, own) | _scoped(COMMON, common)
    repeats = len(scores) / (pairing.max() + 1)
    for name, square in common.items():
        for term in own:
            weight = square.expectation.get(term, 0 if term in common else repeats)
            equations[COMMON, name][1][OWN, term] = blur * weight
    return equations


def _scoped(scope: str, squares: dict[str, MeanSquare]) -> _Equations:
    return {
        (scope, name): (square.squares, {(scope, t): w for t, w in square.expectation.items()})
        for name, square in squares.items()
    }


def left_over(scores: NDArray, config: NDArray, rows: NDArray, columns: NDArray | None) -> Squares:
    """The squares left after fitting `rows` and `columns`.

    Each row belongs to one configuration, while all configurations share the columns.
    """
    shares = np.bincount(config) - levels_within(config, rows)
    if columns is None:
        return Squares(np.bincount(config, residuals(scores, rows) ** 2), shares, shares.sum())
    sums = np.bincount(config, residuals(scores, rows, columns) ** 2)
    return Squares(sums, shares, _freedom(rows, columns))


def within_configs(
    scores: NDArray, config: NDArray, split: NDArray, seed: NDArray, columns: NDArray | None = None
) -> dict[str, MeanSquare]:
    """The mean squares of "split", "seed" and the REST, as far as the design tells them apart."""
    factors = {"split": dense(config, split), "seed": dense(config, seed)}
    whole = left_over(scores, config, config, columns)
    if whole.freedom < 1:
        return {}
    configs = config.max() + 1
    # A factor can be told from the rest only if it both varies and repeats.
    inside = {
        name: left_over(scores, config, factor, columns)
        for name, factor in factors.items()
        if configs < factor.max() + 1 < len(scores)
    }
    inside = {name: left for name, left in inside.items() if 0 < left.freedom < whole.freedom}
    if len(inside) == 2:
        rest = _crossed_rest(scores, config, split, seed, columns)
        if 0 < rest.freedom < min(left.freedom for left in inside.values()):
            found = {REST: MeanSquare(rest, {REST: 1})}
            for name, other in ("split", "seed"), ("seed", "split"):
                squares = inside[other] - rest
                weight = inside[other].freedom / squares.freedom
                found[name] = MeanSquare(squares, {REST: 1, name: weight})
            return found
    if not inside:
        return {REST: MeanSquare(whole, {REST: 1})}
    name = max(inside, key=lambda name: inside[name].freedom)
    factor = factors[name]
    weight = (len(scores) - crowding(factor, config)) / (factor.max() + 1 - configs)
    return {
        name: MeanSquare(whole - inside[name], {REST: 1, name: weight}),
        REST: MeanSquare(inside[name], {REST: 1}),
    }


def crowding(parts: NDArray, groups: NDArray) -> float:
    """Σ (part size)² / (group size), for parts that lie within groups."""
    return float(np.sum(np.bincount(parts)[parts] / np.bincount(groups)[groups]))


def levels_within(config: NDArray, factor: NDArray) -> NDArray:
    return np.rint(np.bincount(config, 1 / np.bincount(factor)[factor])).astype(int)


def _crossed_rest(
    scores: NDArray, config: NDArray, split: NDArray, seed: NDArray, columns: NDArray | None
) -> Squares:
    factors = [dense(config, split), dense(config, seed)]
    shares = np.bincount(config) + levels_within(config, islands(*factors))
    shares -= sum(levels_within(config, factor) for factor in factors)
    freedom = shares.sum()
    if columns is not None:
        first = np.unique(columns, return_index=True)[1]
        freedom -= _freedom(split[first], seed[first])
        factors.append(columns)
    return Squares(np.bincount(config, residuals(scores, *factors) ** 2), shares, freedom)


def _freedom(rows: NDArray, columns: NDArray) -> int:
    """The residual degrees of freedom of two additive factors."""
    taken = sum(np.count_nonzero(np.bincount(factor)) for factor in (rows, columns))
    return int(len(rows) - taken + np.count_nonzero(np.bincount(islands(rows, columns))))
