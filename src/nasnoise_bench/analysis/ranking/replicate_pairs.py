"""Which pairs of replicates a rank correlation averages over."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.analysis.inputs.runs import Runs
from nasnoise_bench.errors import InputError

MIN_SHARED = 4
MAX_PAIRS = 500
# A pair that shares few configurations would bring more error than information to a plain mean.
_LEAST_COVERAGE = 0.1


@dataclass(frozen=True)
class ReplicatePairs:
    pairs: NDArray  # (pairs, 2)
    across: str
    notes: tuple[str, ...]


def choose_pairs(
    runs: Runs, present: NDArray, across: str | None, rng: np.random.Generator
) -> ReplicatePairs:
    """Without `across`, takes the kind of pair that shares the most configurations."""
    counts = present.astype(np.float32)
    shared = np.triu(counts.T @ counts, 1)
    if shared.max() < MIN_SHARED:
        raise InputError(
            f"No two replicates share {MIN_SHARED} configurations, the fewest that a rank "
            "correlation needs. Run more configurations on the same seeds or splits, or give two "
            "of them to `nasnoise noise compare`."
        )
    same_split = runs.split[:, None] == runs.split
    same_seed = (runs.seed[:, None] == runs.seed) & runs.seeded
    kinds = {
        "seed": shared * same_split,
        "split": shared * same_seed,
        "split and seed": shared * ~(same_split | same_seed),
    }
    if not runs.seeded:
        kinds["split"] = kinds.pop("split and seed")
    kind = across or max(kinds, key=lambda name: kinds[name].max())
    if kind == "split" and runs.seeded and kinds[kind].max() < _enough(kinds["split and seed"]):
        kind = "split and seed"
    shared = kinds[kind]
    if shared.max() < MIN_SHARED:
        need = "two seeds on one split" if across == "seed" else "two splits"
        raise InputError(
            f"Comparing across {across}s needs {MIN_SHARED} configurations with {need}, which "
            "these results lack. Add such runs; or leave out --across."
        )
    notes = []
    if kind == "split and seed":
        notes.append("Split and seed change together here, so the figures hold the noise of both.")
    pairs = np.argwhere(shared >= _enough(shared))
    if thin := np.count_nonzero(shared) - len(pairs):
        notes.append(f"{thin:,} pairs of replicates share too few configurations and are left out.")
    if len(pairs) > MAX_PAIRS:
        notes.append(f"A random {MAX_PAIRS} of the {len(pairs):,} pairs of replicates are used.")
        pairs = pairs[np.sort(rng.choice(len(pairs), MAX_PAIRS, replace=False))]
    return ReplicatePairs(pairs, kind, tuple(notes))


def _enough(shared: NDArray) -> float:
    return max(MIN_SHARED, _LEAST_COVERAGE * shared.max())
