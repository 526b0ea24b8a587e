"""One of our tables under one setup and replicate, with its fallback."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench import _search
from nasnoise_bench.benchmark.tables.misses import describe_miss
from nasnoise_bench.benchmark.tables.scores import TableScores
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator.answers import (
    SIMULATED,
    SOURCES,
    Answer,
    Curve,
    Description,
    answer_of,
)
from nasnoise_bench.evaluator.checkpoints import Checkpoints
from nasnoise_bench.evaluator.landscape import Filled, HeldOutParts, Landscape
from nasnoise_bench.replicates import FOLDS, Replicate, setup_cells
from nasnoise_bench.space import genotype_of
from nasnoise_bench.space.genotype import CELLS
from nasnoise_bench.space.spaces import Point
from nasnoise_bench.store import Row
from nasnoise_bench.surrogate.model import Surrogate

# Trains a configuration on some replicates, and returns their stored rows in that order.
Train = Callable[[str, Sequence[Replicate]], Sequence[Row]]


class TableLandscape(Landscape):
    """With a surrogate, a search sees only the configurations that are like those it learnt."""

    setup: str

    def __init__(
        self,
        scores: TableScores,
        setup: str,
        replicate: int,
        train: Train | None = None,
        surrogate: Surrogate | None = None,
    ) -> None:
        self.name, self.setup, self.replicate = scores.table.name, setup, replicate
        self._visible = visible = setup_cells(setup, replicate)
        self._independent = setup_cells("independent", replicate)
        self.replicates = tuple(each.number for each in visible)
        self.checkpoints, self.trains = scores.checkpoints, train is not None
        self._scores, self._surrogate, self._train = scores, surrogate, train
        self._table, self._all_stored = scores.oracle(visible), ("table",) * len(visible)
        self._look_up, self._describe = self._table.query, scores.describe
        self.domain = self._space = space = scores.space
        self.space = _search.Space.configurations(
            space.cardinalities, space.positions, space.name_parts()
        )
        self.space.set_ordered(space.ordered)
        self.chain = [self._table]
        if surrogate:
            self.surrogate_hash = surrogate.hash
            self.space = self.space.within(surrogate.reach.ranges)
            self.chain = [self._table, surrogate.oracle(visible)]

    @cached_property
    def common_checkpoints(self) -> Checkpoints:
        if not self._surrogate:
            return self.checkpoints
        return Checkpoints(f"The surrogate of {self.name}", self.checkpoints.epochs[-1:])

    def member(self, point: Point) -> str:
        if key := self.space.name(point):
            return key
        key = self.key(point)
        if self._describe(key).config is None:
            if self._scores.is_baseline(key):
                raise InputError(
                    f"{key} is a baseline, outside the space. Ask for it with a query."
                )
            self._space.member(key)
        return key

    def _key(self, point: Point) -> str:
        scores = self._scores
        if isinstance(point, str) and (scores.has_rows(point) or scores.is_baseline(point)):
            return point
        if isinstance(point, Mapping) and (key := self.space.name(self._space.point_of(point))):
            return key
        # A surrogate would answer for any network, also outside the table's space.
        return self._space.member(point) if self._surrogate else self._space.read(point).name

    def genotype(self, key: str) -> tuple[int, ...]:
        return (self._space.hyperparameters and self._space.point(key)) or genotype_of(key)

    def describe(self, key: str) -> Description:
        return self._describe(key)

    def lacks(self, key: str) -> bool:
        return super().lacks(key) and not self._scores.is_baseline(key)

    def answer(self, point: Point) -> Answer:
        key = point if type(point) is str and point.isascii() else self.key(point)
        score, values = self._look_up(key)
        if score == score:
            return answer_of(key, score, values, self._all_stored, self._describe)
        key = self.key(key)
        if self._surrogate and self.lacks(key) and math.isnan(self._look_up(key)[0]):
            raise InputError(
                f"The surrogate of {self.name} cannot answer for {key}: "
                f"{self._surrogate.reach.beyond(key)}. For a real score, use "
                "--fallback train --data SCANS."
            )
        return super().answer(key)

    def fill_in(self, key: str, places: list[int]) -> Filled:
        scores, missing = self._scores, [self._visible[place] for place in places]
        # Only `generate` trains baselines.
        if not (is_baseline := scores.is_baseline(key)):
            self._space.member(key)
        if is_baseline or not self._train:
            raise InputError(describe_miss(scores, self.setup, key, missing))
        # Where two runs waited for the same training, it counts as live for only one of them.
        return [
            (row.dice, row.seconds, SOURCES.index("train" if scores.add(row) else "table"))
            for row in self._train(key, missing)
        ]

    def curve(self, key: str, place: int, source: int) -> Curve:
        return () if source == SIMULATED else self._scores.curve(key, self.replicates[place])

    def scores(self, points: Sequence[Point] | NDArray) -> NDArray[np.float64]:
        if isinstance(points, np.ndarray) and points.ndim == 2:
            return self._scores_of_genotypes(points)
        points = points.tolist() if isinstance(points, np.ndarray) else list(points)
        scores = self._table.scores_of_names(points)
        missed = np.flatnonzero(np.isnan(scores))
        scores[missed] = self._table.scores_of_names([self.key(points[i]) for i in missed])
        return scores

    def held_out(self, arch: str) -> tuple[float | None, float | None]:
        independent, _, tested = self._hidden_scores(arch)
        # With fewer test subjects than groups, some replicates have none to score.
        tested = tuple(value for value in tested if not math.isnan(value))
        return independent, math.fsum(tested) / len(tested) if tested else None

    def held_out_parts(self, arch: str) -> HeldOutParts | None:
        _, values, tested = self._hidden_scores(arch)
        unknown = (math.nan,) * len(values)
        return (_by_partition(values), _by_partition(tested or unknown)) if values else None

    def independent_source(self, arch: str) -> str:
        return "surrogate" if math.isnan(self._hidden.query(arch)[0]) else "table"

    def _hidden_scores(self, arch: str) -> tuple[float | None, Sequence[float], Sequence[float]]:
        """The independent score, its values, and their test scores if all of them are stored."""
        independent, values = self._hidden.query(arch)
        if not math.isnan(independent):
            tested = [self._scores.test_score(arch, each.number) for each in self._independent]
            return independent, values, tested
        if not self._surrogate or not self.space.contains(arch):
            return None, (), ()
        chain = [self._hidden, self._surrogate.oracle(self._independent)]
        return *_search.ask(chain, arch, len(values))[:2], ()

    @cached_property
    def _hidden(self) -> _search.TableOracle:
        return self._scores.oracle(self._independent)

    def content_hash(self) -> str:
        return self._scores.content_hash()

    def _scores_of_genotypes(self, genotypes: NDArray) -> NDArray[np.float64]:
        are_networks = genotypes.shape[1] == 2 * CELLS and not self._space.hyperparameters
        if are_networks and np.issubdtype(genotypes.dtype, np.integer):
            try:
                return self._table.scores_of_genotypes(genotypes)
            except ValueError:
                pass  # The slow way says which row is wrong, and how.
        return self._table.scores_of_names([self.key(row) for row in genotypes.tolist()])


def _by_partition(values: Sequence[float]) -> tuple[float, ...]:
    return tuple(sum(values[i : i + FOLDS]) / FOLDS for i in range(0, len(values), FOLDS))
