"""A table as the function that every harness minimises. The harness counts the budget."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nasnoise_bench.benchmark import Benchmark, load
from nasnoise_bench.benchmark.tables.benchmark import TableBenchmark
from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator.evaluator import ledger_of
from nasnoise_bench.replicates import RESHUFFLED

Source = Benchmark | str | Path

OBJECTIVES = ("loss", "parameters", "flops", "cost")


@dataclass(frozen=True)
class Outcome:
    """`loss` is 1 minus the Dice, and `cost` is in seconds on the reference core."""

    loss: float
    parameters: int
    flops: int
    cost: float
    # The notes hold held-out scores, so they are for the harness's log and not for its optimiser.
    notes: Mapping[str, str | float | None]

    def values(self, objectives: Sequence[str]) -> float | list[float]:
        """A list for several objectives, and a plain number for one, as every harness expects."""
        values = [float(getattr(self, name)) for name in objectives]
        return values if len(values) > 1 else values[0]


class Objective:
    """Gives a trial's outcome. It keeps no state, so that threads and processes can share it."""

    def __init__(self, table: Source, setup: str, replicate: int) -> None:
        bench = table if isinstance(table, Benchmark) else load(table)
        if not isinstance(bench, TableBenchmark):
            raise InputError(
                f"{bench.name} holds imported results, and a harness needs a table. Use "
                "nasnoise_bench.search.adapters, or export the results for Syne Tune."
            )
        self.bench = bench
        # This evaluator only describes the space to the adapters, and never pays for anything.
        self.evaluator = bench.evaluator(setup, replicate)
        self._landscape = ledger_of(self.evaluator).landscape

    def __reduce__(self) -> tuple[type, tuple]:
        return Objective, (self.bench, self._landscape.setup, self._landscape.replicate)

    def __call__(
        self, config: Mapping[str, Any], epochs: float | None = None, seed: int | None = None
    ) -> Outcome:
        landscape = self._landscape
        arch = landscape.member(config)
        described = landscape.describe(arch)
        parameters, flops, cost = described.parameters, described.flops, described.cost
        if parameters is None or flops is None or cost is None:
            raise InputError(
                f"{self.bench.name} does not say how large its networks are, so their cost is "
                "unknown. Use a table that `nasnoise generate` made."
            )
        if landscape.lacks(arch):
            # No harness can skip a proposal, so it fails like a training that learns nothing.
            cost *= landscape.evaluation_cost
            return Outcome(1.0, parameters, flops, cost, self._notes(arch, ()))
        answer = self.bench.query(arch, *self._trainings(arch, seed), epochs=epochs)
        notes = self._notes(arch, answer.sources)
        return Outcome(1 - answer.score, parameters, flops, answer.cost or 0.0, notes)

    def _trainings(self, arch: str, seed: int | None) -> tuple[str | None, int]:
        """The setup and the replicate to query."""
        landscape = self._landscape
        if landscape.setup != RESHUFFLED:
            return landscape.setup, landscape.replicate or 0
        # A hash draws the replicate, since workers do not know each other's calls.
        draw = hashlib.sha256(f"{landscape.replicate}/{arch}/{seed}".encode()).digest()
        return "1fold", landscape.replicates[int.from_bytes(draw) % len(landscape.replicates)]

    def _notes(self, arch: str, sources: Sequence[str]) -> dict[str, str | float | None]:
        independent, test = self._landscape.held_out(arch)
        known = independent is not None
        return {
            "arch": arch,
            "source": "+".join(sorted(set(sources))) or "none",
            "independent_score": independent,
            "independent_source": self._landscape.independent_source(arch) if known else None,
            "test_score": test,
        }


def checked_objectives(objectives: Sequence[str] | str) -> tuple[str, ...]:
    names = (objectives,) if isinstance(objectives, str) else tuple(objectives)
    if not names or any(name not in OBJECTIVES for name in names):
        raise InputError(
            f"{str(objectives)[:120]} are not objectives. Choose one or more of: "
            f"{', '.join(OBJECTIVES)}."
        )
    return names
