"""A table's trainings on the standard replicates, with their scores held in C++."""

import math
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache

from numpy.typing import NDArray

from nasnoise_bench import _search
from nasnoise_bench.evaluator.answers import Curve, Description
from nasnoise_bench.evaluator.checkpoints import Checkpoints
from nasnoise_bench.replicates import STANDARD_REPLICATES, Replicate
from nasnoise_bench.space.configurations import stored_configuration
from nasnoise_bench.store import Row, Table
from nasnoise_bench.store.costs import NetworkShape
from nasnoise_bench.store.standard import StandardView
from nasnoise_bench.training.baselines import BUILT_IN

_COLUMNS = ("dice", "test_dice", "seconds", "parameters", "flops", "curve")
_MOST_DESCRIPTIONS = 100_000  # Each cached description takes about 1 kB.


class TableScores:
    """The rows that the table had when this was made, and those trained through it since.

    Trainings are numbered in order: first the rows of `standard`, and then the added rows.
    """

    def __init__(self, table: Table) -> None:
        self.table, self.space = table, table.info.configurations
        self.standard = view = StandardView.read(table, _COLUMNS)
        self.checkpoints = Checkpoints.of_table(table.name, table.info)
        self._index = _search.Table(STANDARD_REPLICATES)
        scores = view.values("dice"), view.values("seconds")
        self._index.put_all(view.archs, view.places, view.numbers, *scores)
        self._stored = len(view.places)
        self._added: list[Row] = []
        self._adding = threading.Lock()
        self.describe = lru_cache(_MOST_DESCRIPTIONS)(self._describe)
        self._hash: str | None = None

    def oracle(self, replicates: Sequence[Replicate]) -> _search.TableOracle:
        return _search.TableOracle(self._index, [replicate.number for replicate in replicates])

    def add(self, row: Row) -> bool:
        """Take in a row that is already on disk. Returns whether it is new here."""
        with self._adding:
            self._added.append(row)  # Other threads may look it up as soon as it is indexed.
            if is_new := self._index.put(row.arch, row.replicate.number, row.dice, row.seconds):
                self._hash = None
            else:
                self._added.pop()
            return is_new

    def has_rows(self, arch: str) -> bool:
        return arch.isascii() and self._index.number(arch, None) is not None

    def curve(self, arch: str, replicate: int) -> Curve:
        number = self._number(arch, replicate)
        if number >= self._stored:
            return self._added[number - self._stored].curve
        scores, starts, ends = self._curves
        curve = scores[starts[number] : ends[number]].tolist()
        # A training that diverged lacks its last scores.
        if curve and curve[-1] != curve[-1]:
            return tuple(None if math.isnan(score) else score for score in curve)
        return tuple(curve)

    def test_score(self, arch: str, replicate: int) -> float:
        """NaN if the replicate's test group has nothing to score."""
        number = self._number(arch, replicate)
        if number < self._stored:
            return float(self._test_scores[number])
        score = self._added[number - self._stored].test_dice
        return math.nan if score is None else score

    def content_hash(self) -> str:
        rows = None if self._added else self.standard.rows
        self._hash = self._hash or self.table.content_hash(rows)
        return self._hash

    def count_configurations(self) -> int:
        return len(self.standard.rows["arch"].unique())

    def is_baseline(self, name: str) -> bool:
        """Whether it names a built-in baseline or one of the table's. It need have no rows."""
        return name in BUILT_IN or name in self._baselines

    @cached_property
    def shape(self) -> NetworkShape | None:
        networks = (arch for arch in self.standard.archs if not self.is_baseline(arch))
        stored = ((arch, *size) for arch in networks if (size := self._stored_size(arch)))
        return NetworkShape.of_table(self.table.info, stored)

    def _describe(self, arch: str) -> Description:
        stored = self._stored_size(arch) or (None, None)
        if self.is_baseline(arch):
            return Description(arch, None, arch, *stored)
        configuration, config = stored_configuration(arch), self.space.config(arch)
        if self.shape is None:
            return Description(arch, config, configuration.network, *stored)
        size, cost = self.shape.size_and_cost(configuration, self.table.info)
        return Description(arch, config, configuration.network, size.parameters, size.flops, cost)

    def _stored_size(self, arch: str) -> tuple[int, int] | None:
        if (number := self._index.number(arch, None)) is None:
            return None
        if number >= self._stored:
            row = self._added[number - self._stored]
            return row.parameters, row.flops
        parameters, flops = self._sizes
        return int(parameters[number]), int(flops[number])

    def _number(self, arch: str, replicate: int) -> int:
        number = self._index.number(arch, replicate)
        assert number is not None
        return number

    @cached_property
    def _baselines(self) -> frozenset[str]:
        return self.table.baselines()

    @cached_property
    def _curves(self) -> tuple[NDArray, NDArray, NDArray]:
        return self.standard.lists("curve")

    @cached_property
    def _sizes(self) -> tuple[NDArray, NDArray]:
        return self.standard.values("parameters"), self.standard.values("flops")

    @cached_property
    def _test_scores(self) -> NDArray:
        return self.standard.values("test_dice")
