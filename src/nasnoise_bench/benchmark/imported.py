"""Imported results as a benchmark.

Their replicates are the distinct splits and seeds, numbered in sorted order. `1fold` takes one of
them, `cv` five and `3cv` fifteen in a row; `half` and `reshuffled` see half. A configuration
without a score on each of those lies outside the space: nothing is filled in.
"""

import hashlib
import math
import random
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from nasnoise_bench import _search
from nasnoise_bench.arguments import require_sound, whole_number
from nasnoise_bench.benchmark.base import Benchmark
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Answer
from nasnoise_bench.evaluator.checkpoints import Checkpoints
from nasnoise_bench.evaluator.landscape import Landscape, plain_key
from nasnoise_bench.formats import load_results
from nasnoise_bench.formats.results import REPLICATE_COLUMNS, Results
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import EVERY, FOLDS, HALF, RESHUFFLED, setup_cells
from nasnoise_bench.space.configurations import read_configuration
from nasnoise_bench.space.spaces import Point
from nasnoise_bench.space.variables import Domain, Variable
from nasnoise_bench.wording import listed

_LARGEST_HALF = 15


class ImportedBenchmark(Benchmark):
    default_setup = "1fold"
    single_trainings_setup = HALF

    def __init__(self, folder: str | Path, as_before: bool = False) -> None:
        super().__init__()
        self._folder, self._as_before = user_path(folder).resolve(), as_before
        self._scores = ImportedScores(load_results(folder, as_before=as_before or None))
        results = self._scores.results
        self.name, self.space, self.minimize = results.name, self._scores.space, results.minimize

    def best(self) -> Answer:
        return self._best_of(self.space.architectures, self._landscape(EVERY, 0, None))

    def to_pandas(self) -> pd.DataFrame:
        return self._scores.results.frame.copy()

    def content_hash(self, fallback: str | None = None) -> str:
        return self._scores.content_hash

    def replicate_of_run(self, run: int, setup: str) -> int:
        step = 1 if setup in ("1fold", HALF, RESHUFFLED) else FOLDS
        return step * (run % max(self._scores.replicates // step, 1))

    def __reduce__(self) -> tuple[type[Benchmark], tuple[Path, bool]]:
        return ImportedBenchmark, (self._folder, self._as_before)

    def _make_landscape(self, setup: str, replicate: int, fallback: str) -> Landscape:
        if fallback != "error":
            raise InputError(
                f"{self.name} holds imported results, which have no {fallback} fallback. Leave "
                "the fallback out."
            )
        require_sound(self._scores.results.frame)
        return ImportedLandscape(self._scores, setup, replicate)


class ImportedSpace(Domain):
    """`architectures` are the names of the configurations that the results hold."""

    def __init__(self, variables: pd.DataFrame) -> None:
        super().__init__([_variable(str(name), column) for name, column in variables.items()])
        self.architectures = tuple(variables.index)

    def sample(self, seed: int = 0) -> str:
        seed = whole_number(seed, "seed")
        return self.architectures[int(random.Random(seed).random() * len(self.architectures))]


class ImportedScores:
    def __init__(self, results: Results) -> None:
        self.results = results
        frame = results.frame
        variables = results.variables
        if variables is None or variables.duplicated().any():
            configs = pd.Index(sorted(set(frame["config"])))
            variables = pd.DataFrame({"config": pd.Categorical(configs)}, configs)
        self.space = ImportedSpace(variables)
        self.genotypes = np.column_stack([column.cat.codes for _, column in variables.items()])
        self.keys = list(map(plain_key, self.genotypes.tolist()))
        self.row_of_config = {config: row for row, config in enumerate(variables.index)}
        self.row_of_key = {key: row for row, key in enumerate(self.keys)}

        # Runs that nothing tells apart are replicates in the order of the file.
        design = [name for name in REPLICATE_COLUMNS if name in frame]
        repeat = frame.groupby(["config", *design], dropna=False, observed=True).cumcount()
        replicates = frame[design].assign(repeat=repeat)
        numbers = replicates.groupby(list(replicates), dropna=False, observed=True).ngroup()
        self.replicates = int(numbers.max()) + 1
        scored = np.isfinite(frame["score"].to_numpy(float))
        self._places = variables.index.get_indexer(frame["config"]), numbers.to_numpy()
        self.rows, self.columns = (part[scored] for part in self._places)
        self.values = frame["score"].to_numpy(float)[scored]

    def columns_of(self, setup: str, replicate: int) -> list[int]:
        count, name = self.replicates, self.results.name
        if not 0 <= replicate < count:
            raise InputError(f"{name} has no replicate {replicate}. Choose 0 to {count - 1}.")
        if setup in (HALF, RESHUFFLED):
            half = min(-(-count // 2), _LARGEST_HALF)
            return [(replicate + step) % count for step in range(half)]
        if setup == EVERY:
            return list(range(count))
        size = len(setup_cells(setup, 0))
        if setup == "independent":
            return [column for column in range(count) if column != replicate]
        if size > count:
            raise InputError(
                f"{setup} averages {size} replicates, and {name} has {count}. Use the setup 1fold."
            )
        first = replicate if size == 1 else replicate - replicate % FOLDS
        return [(first + step) % count for step in range(size)]

    def means_outside(self, columns: Sequence[int]) -> np.ndarray:
        """Over the other replicates that each configuration ran, with failures at their worst."""
        frame = self.results.frame
        if frame["score"].isna().any():  # The statistics import SciPy, which is slow.
            from nasnoise_bench.analysis.inputs.failures import failed_runs_at_worst

            frame, _ = failed_runs_at_worst(frame, self.results.minimize)
        rows, hidden = self._places[0], ~np.isin(self._places[1], columns)
        means = frame["score"][hidden].groupby(rows[hidden]).mean()
        return means.reindex(range(len(self.keys))).to_numpy()

    @cached_property
    def content_hash(self) -> str:
        digest = hashlib.sha256("\n".join(self.space.architectures).encode())
        order = np.lexsort((self.columns, self.rows))
        for part in (self.rows, self.columns, self.values):
            digest.update(part[order].astype("<f8").tobytes())
        return digest.hexdigest()[:16]


class ImportedLandscape(Landscape):
    def __init__(self, scores: ImportedScores, setup: str, replicate: int) -> None:
        self._scores, columns = scores, scores.columns_of(setup, replicate)
        self.setup, self.replicate, self.replicates = setup, replicate, tuple(columns)
        self.name = scores.results.name
        self.checkpoints = Checkpoints(f"{self.name}, being imported at one fidelity,")
        self.domain, self.minimize, size = scores.space, scores.results.minimize, len(columns)

        place_of_column = np.full(scores.replicates, -1)
        place_of_column[columns] = np.arange(size)
        places = place_of_column[scores.columns]
        seen = places >= 0
        counts = np.bincount(scores.rows[seen], minlength=len(scores.keys))
        members = scores.genotypes[counts == size]
        if not (size and len(members)):
            raise InputError(
                f"No configuration of {scores.results.name} has all the scores that {setup} needs "
                f"on replicate {replicate}. Choose another setup or replicate."
            )
        self.space = _search.Space.listed(scores.space.cardinalities, members.tolist())
        self.space.set_ordered(scores.space.ordered)
        order = np.flatnonzero(seen)[np.argsort(scores.rows[seen], kind="stable")]
        table, unknown = _search.Table(size), np.full(len(order), np.nan)
        table.put_all(scores.keys, scores.rows[order], places[order], scores.values[order], unknown)
        self.chain = [_search.TableOracle(table, range(size))]
        # Near the real scores, since a huge number would swamp an optimiser's model of them.
        values = scores.values[seen]
        margin = values.std() if np.ptp(values) else abs(values[0]) + 1
        self.penalty = float(values.max() + margin if self.minimize else values.min() - margin)

    def _key(self, point: Point) -> str:
        if not isinstance(point, str):
            return plain_key(self.domain.point_of(point))
        if point not in self._scores.row_of_config:
            if re.fullmatch("[0-9]{1,9}(,[0-9]{1,9})+", point):  # as `label` names what is lacking
                return self.key([int(index) for index in point.split(",")])
            with suppress(InputError):  # A table's export takes every spelling that the table does.
                return self._key_of_name(read_configuration(point).name)
        return self._key_of_name(point)

    def _key_of_name(self, name: str) -> str:
        if name not in self._scores.row_of_config:
            raise InputError(
                f"{self._scores.results.name} has no configuration {name[:120]!r}. It has "
                f"{listed(self._scores.space.architectures, 3, 200)}."
            )
        return self._scores.keys[self._scores.row_of_config[name]]

    def label(self, key: str) -> str:
        row = self._scores.row_of_key.get(key)
        return key if row is None else self._scores.space.architectures[row]

    def answer(self, point: Point) -> Answer:
        if self.lacks(self.key(point)):
            raise InputError(
                f"{self._scores.results.name} lacks a score of {str(point)[:120]} on "
                f"{_replicates(self.replicates)}. Choose another setup or replicate."
            )
        return super().answer(point)

    def held_out(self, arch: str) -> tuple[float | None, float | None]:
        mean = float(self._means_elsewhere[self._scores.row_of_config[arch]])
        return None if math.isnan(mean) else mean, None

    def content_hash(self) -> str:
        return self._scores.content_hash

    @cached_property
    def _means_elsewhere(self) -> np.ndarray:
        return self._scores.means_outside(self.replicates)


def _variable(name: str, column: pd.Series) -> Variable:
    """Categories that are all numbers come in their numerical order."""
    values = tuple(column.cat.categories)
    numbers = pd.to_numeric(pd.Series(values, dtype=str).str.replace(",", "."), errors="coerce")
    return Variable(name, values, ordered=name != "config" and bool(numbers.notna().all()))


def _replicates(columns: Sequence[int]) -> str:
    listed = ", ".join(map(str, columns))
    return f"one of the replicates {listed}" if columns[1:] else f"replicate {listed}"
