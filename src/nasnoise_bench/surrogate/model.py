"""A fitted surrogate: plain arrays, and the C++ object that evaluates them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench import _search
from nasnoise_bench.replicates import STANDARD_REPLICATES, Replicate
from nasnoise_bench.surrogate.reach import Reach

Arrays = Mapping[str, NDArray]

# Stored files have these names for the arrays, so the names must stay.
FAMILY_SHARES = {"lasting": "lasting_kin_shares", "passing": "passing_kin_shares"}
_REGRESSIONS = ("mean", "spread", "seconds")
_REGRESSION_PARTS = ("weights", "roots", "features", "rights", "values")
_STRATUM_PARTS = ("lowest_means", "sensitivities", "lasting", "deviations")


@dataclass(frozen=True, eq=False)
class Surrogate:
    """Its methods take the canonical names of configurations."""

    arrays: Arrays
    rows_hash: str  # the content hash of the rows that it was fitted on
    architectures: int
    trainings: int
    reach: Reach

    @cached_property
    def native(self) -> _search.Surrogate:
        """Raises KeyError, TypeError or ValueError if the arrays do not make a surrogate."""
        arrays = self.arrays
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("it has values that are not finite")
        if len(arrays["shifts"]) != STANDARD_REPLICATES:
            raise ValueError("it lacks replicates")
        mean, spread, seconds = (
            regression({part: arrays[f"{name}_{part}"] for part in _REGRESSION_PARTS})
            for name in _REGRESSIONS
        )
        strata = zip(*(arrays[part].tolist() for part in _STRATUM_PARTS), strict=True)
        effects = zip(arrays["shifts"], arrays["scales"], strict=True)
        return _search.Surrogate(
            mean,
            spread,
            seconds,
            [_search.Stratum(*stratum) for stratum in strata],
            [_search.ReplicateEffect(*effect) for effect in effects],
            _search.Luck(arrays[FAMILY_SHARES["lasting"]].tolist()),
            _search.Luck(arrays[FAMILY_SHARES["passing"]].tolist()),
            self.reach.space.name_parts(),
        )

    @cached_property
    def hash(self) -> str:
        digest = hashlib.sha256()
        for name in sorted(self.arrays):
            digest.update(self.arrays[name].astype("<f8").tobytes())
        return digest.hexdigest()[:16]

    def oracle(self, replicates: Sequence[Replicate]) -> _search.SurrogateOracle:
        return _search.SurrogateOracle(self.native, [each.number for each in replicates])

    def means(self, archs: Sequence[str]) -> NDArray[np.float64]:
        """The expected scores, over all standard replicates."""
        return self.native.means(archs)[:, 0]

    def simulate(self, archs: Sequence[str]) -> NDArray[np.float64]:
        """Its answers, of shape (architectures, standard replicates)."""
        return self.native.simulate(archs, range(STANDARD_REPLICATES))

    def quantiles(self, archs: Sequence[str], level: float) -> NDArray[np.float64]:
        """The scores that a share `level` of real trainings should stay below, by replicate."""
        from statistics import NormalDist

        return self.native.scores_at(archs, NormalDist().inv_cdf(level))


def regression(parts: Arrays) -> _search.Regression:
    weights, roots, *nodes = (parts[name] for name in _REGRESSION_PARTS)
    return _search.Regression(weights.tolist(), roots.tolist(), *nodes)
