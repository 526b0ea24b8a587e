"""How well surrogates do on architectures that they were not fitted on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.analysis.estimate import Estimate, mean_interval
from nasnoise_bench.arguments import check_seed
from nasnoise_bench.formats.table_view.selection import CHOSEN_BY_SCORE
from nasnoise_bench.replicates import STANDARD_REPLICATES
from nasnoise_bench.space import is_shaped
from nasnoise_bench.space.configurations import network_of
from nasnoise_bench.store import Table
from nasnoise_bench.surrogate.fitting import SEED_BITS, Progress, fit, why_too_few
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.observations import LEAST_ARCHITECTURES, Observations, observe
from nasnoise_bench.surrogate.panels import Ranking, draw_panels, ranking

FOLDS = 5
_LEVELS = (0.05, 0.5, 0.95)


@dataclass(frozen=True)
class GroupFigures:
    """`error` and `coverage` refer to single trainings on the standard replicates."""

    group: str
    architectures: int
    error: Estimate | None  # the mean distance from the predicted median
    coverage: Estimate | None  # the share of scores inside the predicted 90% intervals
    ranking: Ranking | None
    top_ranking: Ranking | None


@dataclass(frozen=True)
class Validation:
    architectures: int
    trainings: int
    content_hash: str
    groups: tuple[GroupFigures, ...]
    notes: tuple[str, ...]


def validate(
    table: Table,
    exclude: Collection[str] = (),
    seed: int = 0,
    progress: Progress = lambda *_: None,
) -> Validation:
    """Cross-validation in which all rows of an architecture stay in one fold."""
    seed = check_seed(seed, SEED_BITS)
    rows = observe(table, exclude, least=LEAST_ARCHITECTURES * FOLDS // (FOLDS - 1) + 1)
    archs = np.array(rows.archs)
    folds = np.random.default_rng(seed).permutation(len(archs)) % FOLDS
    predicted = np.empty((2 + len(_LEVELS), len(archs), STANDARD_REPLICATES))
    for fold in range(FOLDS):
        progress(fold, FOLDS)
        unseen = folds == fold
        predicted[:, unseen] = _predict(fit(rows.only(~unseen), seed), archs[unseen].tolist())
    progress(FOLDS, FOLDS)
    groups = tuple(
        _figures(name, rows, members, predicted, seed)
        for name, members in _groups(table, rows).items()
    )
    notes = (
        (f"{cause} So `surrogate fit` refuses this table.",) if (cause := why_too_few(rows)) else ()
    )
    return Validation(len(archs), len(rows.dice), rows.rows_hash, groups, notes)


def judge(surrogate: Surrogate, rows: Observations, seed: int = 0) -> GroupFigures:
    """The figures of one surrogate, on rows that it was not fitted on."""
    everything = np.ones(len(rows.archs), bool)
    return _figures("all", rows, everything, _predict(surrogate, rows.archs), seed)


def _predict(surrogate: Surrogate, archs: Sequence[str]) -> NDArray:
    """The means, the simulated scores and each level's quantiles, by architecture and replicate."""
    quantiles = (surrogate.quantiles(archs, level) for level in _LEVELS)
    means = surrogate.means(archs)[:, None]
    return np.array(np.broadcast_arrays(means, surrogate.simulate(archs), *quantiles))


def _figures(
    name: str, rows: Observations, members: NDArray[np.bool_], predicted: NDArray, seed: int
) -> GroupFigures:
    means, simulated, quantiles = predicted[0, :, 0], predicted[1], predicted[2:]
    standard = (rows.replicate < STANDARD_REPLICATES) & members[rows.arch]
    arch, dice = rows.arch[standard], rows.dice[standard]
    low, median, high = (values[arch, rows.replicate[standard]] for values in quantiles)
    panels = draw_panels(rows, members, seed)
    coverage = _over_archs(arch, (low <= dice) & (dice <= high))
    return GroupFigures(
        name,
        int(members.sum()),
        error=_over_archs(arch, np.abs(dice - median)),
        coverage=coverage and coverage.clipped(0, 1),
        ranking=ranking(panels, means, simulated, False, seed),
        top_ranking=ranking(panels, means, simulated, True, seed),
    )


def _groups(table: Table, rows: Observations) -> dict[str, NDArray[np.bool_]]:
    """A fair sample of the space if there is one, the shaped networks, and the small ones.

    Networks that were chosen for their scores stand apart from the rest, which makes ranking look
    easy. So they count only in a table that has hardly any other networks.
    """
    samples = {name: np.isin(rows.archs, archs) for name, archs in table.planned_samples().items()}
    drawn = (members for name, members in samples.items() if name not in CHOSEN_BY_SCORE)
    fair, name = sum(drawn, np.zeros(len(rows.archs), bool)), "not chosen by score"
    if fair.all() or fair.sum() < LEAST_ARCHITECTURES:
        fair, name = np.ones_like(fair), "all"
    name = next((n for n in ("exhaustive", "uniform") if n in samples and samples[n].any()), name)
    members = samples.get(name, fair)
    small = samples.get("small", np.zeros_like(fair))
    shaped = fair & ~small & np.array([is_shaped(network_of(arch)) for arch in rows.archs])
    apart = shaped.any() and (shaped != members).any()
    groups = {name: members} | ({"shaped": shaped} if apart else {})
    return groups | ({"small": small} if small.any() else {})


def _over_archs(arch: NDArray, values: NDArray) -> Estimate | None:
    _, numbers, counts = np.unique(arch, return_inverse=True, return_counts=True)
    return mean_interval(np.bincount(numbers, values) / counts) if len(counts) > 1 else None
