"""How many trainings a decision needs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.estimate import Estimate, from_draws
from nasnoise_bench.analysis.inputs.arguments import generator, number
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.analysis.inputs.tidy_results import MAX_SCORE, tidy
from nasnoise_bench.analysis.noise.decomposition import REST, Decomposition, decompose
from nasnoise_bench.analysis.noise.reliability import fold_noise
from nasnoise_bench.analysis.ranking.correlation import require_fraction, top_size
from nasnoise_bench.errors import InputError

_TERMS = ("split", "seed")
_WORTH_BUYING = 0.1  # of the noise variance
_WORTH_A_NOTE = 0.8  # of the variance of one run


@dataclass(frozen=True)
class Strategy:
    """The chance of the right order when the planned trainings vary only one thing.

    Attributes:
        name: "seeds" (on one split) or "splits" (with one seed).
        probability: That chance.
    """

    name: str
    probability: Estimate


@dataclass(frozen=True)
class Plan:
    """What `plan` finds.

    Attributes:
        configs: The configurations that the noise was measured on.
        gap: The difference in score that was planned for.
        probability: The wanted chance of the right order.
        varies: What each further training changes.
        trainings: How many each of the two configurations needs.
        partitions: How many whole cross-validations each needs, where those were measured.
        one_run_probability: The chance of the right order from one training each.
        strategies: That chance by what is varied; empty unless splits and seeds are crossed.
        buy: What buys more: "splits", "seeds" or "either"; None where the design cannot tell.
        noise_sd: The total noise of one run.
        gap_in_sd: The gap in units of that noise.
        chance_by_noise: The chance that an equal rival leads by the gap, in one unpaired run each.
        notes: What was left out or assumed.
        paired_noise_sd: What is left of `noise_sd` when both run on the same replicates, and is
            planned for. None where little cancels out.
    """

    configs: int
    gap: float
    probability: float
    varies: str
    trainings: Estimate
    partitions: Estimate | None
    one_run_probability: Estimate
    strategies: tuple[Strategy, ...]
    buy: str | None
    noise_sd: Estimate
    gap_in_sd: Estimate
    chance_by_noise: Estimate
    notes: tuple[str, ...]
    paired_noise_sd: Estimate | None = None

    @property
    def summary(self) -> str:
        """The finding, in words."""
        count = self.trainings
        text = (
            f"A gap of {self.gap:g} is {self.gap_in_sd.in_words('.2g')} times the noise of one run"
        )
        if paired := self.paired_noise_sd:
            left = paired.value / self.noise_sd.value
            text += f", but only {left:.0%} of that noise is left when both share their replicates"
        text += (
            f". To order such a pair correctly {100 * self.probability:g}% of the time, train each "
            f"{'once' if count.value == 1 else f'{count.value:,.0f} times'}"
        )
        if count.high > count.low:
            text += f" ({count.low:,.0f} to {count.high:,.0f})"
        if count.value > 1:
            text += f", with a new {self.varies} each time"
        return (
            text
            + {
                "splits": "; more splits buy more than more seeds.",
                "seeds": "; more seeds buy more than more splits.",
                "either": "; neither seeds nor splits clearly buy more.",
                None: ".",
            }[self.buy]
        )


def plan(
    frame: pd.DataFrame,
    gap: float,
    *,
    probability: float = 0.95,
    top: float = 1.0,
    crossed: pd.DataFrame | None = None,
    minimize: bool = False,
    seed: int = 0,
) -> Plan:
    """The trainings that order two configurations `gap` apart, both run on the same replicates.

    The noise is taken as normal.

    Args:
        frame: One row a run, as for `tidy`.
        gap: The true difference in score.
        probability: The wanted chance of the right order.
        top: The fraction of the best configurations to measure the noise on.
        crossed: Runs with the same seeds on several splits, to tell which of the two buys more.
        minimize: Whether lower scores are better.
        seed: Fixes the random draws.

    Returns:
        The number of trainings, and what to vary between them.

    Examples:
        >>> import pandas as pd
        >>> runs = pd.DataFrame({"config": "unet", "score": [0.83, 0.85, 0.84, 0.86, 0.82]})
        >>> plan(runs, gap=0.01).trainings.value
        14.0
    """
    return planner(frame, top=top, crossed=crossed, minimize=minimize, seed=seed)(gap, probability)


def planner(
    frame: pd.DataFrame,
    *,
    top: float = 1.0,
    crossed: pd.DataFrame | None = None,
    minimize: bool = False,
    seed: int = 0,
) -> Callable[[float, float], Plan]:
    """Measures the noise once. The result gives the `plan` for any gap and probability."""
    runs = code_runs(best_configs(frame, top, minimize))
    runs.require_variation()
    rng = generator(seed)
    parts = decompose(runs, rng)
    total, noise = parts.run_noise, parts.total(parts.rival_scope)
    if total[0] <= 1e-18 * runs.score.var():
        raise InputError(
            "Repeats score exactly alike, so there is no noise to plan for. "
            "Check that the seed reaches the training."
        )
    notes = [*runs.notes, *parts.notes]
    if parts.configs == 1:
        notes.append("With one configuration, its rival is taken as equally noisy and unpaired.")
    if "split" not in parts.varies:
        notes.append("The split never changes, so the plan holds for this split only.")

    varies = " and ".join(parts.varies)
    if folds := fold_noise(runs, rng):
        noise, varies = folds.one_fold, varies.replace("split", "fold")
    elif runs.folds > 1 and "split" in parts.varies:
        notes.append("Without two whole partitions, the plan takes folds as independent.")
    if cancels := noise[0] < _WORTH_A_NOTE * total[0]:
        notes.append(
            "What a replicate does to both configurations alike cancels out, so the trainings "
            f"are planned for a noise of {np.sqrt(noise[0]):.3g}."
        )
    both = parts
    if crossed is not None:
        both = decompose(code_runs(best_configs(crossed, top, minimize)), rng)
    buy = None
    if all((both.rival_scope, term) in both.draws for term in _TERMS):
        lead = from_draws(np.subtract(*(both.draws[both.rival_scope, t] for t in _TERMS)))
        alike = lead.covers(0) or abs(lead.value) < _WORTH_BUYING * noise[0]
        buy = "either" if alike else "splits" if lead.value > 0 else "seeds"
    elif len(parts.varies) == 2:
        notes.append("To learn whether seeds or splits buy more, run the same seeds on each split.")
    sd = np.sqrt(np.maximum(total, 1e-150))

    def plan_for(gap: float, probability: float) -> Plan:
        gap, probability = check_gap(gap), number(probability, "probability")
        if not 0.5 < probability < 1:
            raise InputError(f"The probability is {probability:g}. Give one between 0.5 and 1.")

        def needed(variance: NDArray) -> NDArray:
            return np.maximum(np.ceil(2 * variance * (special.ndtri(probability) / gap) ** 2), 1)

        def right_order(variance: NDArray) -> Estimate:
            return from_draws(special.ndtr(gap / np.sqrt(np.maximum(2 * variance, 1e-150))))

        trainings, partitions = needed(noise), None
        if folds:
            # Folds are not independent, so past one fold whole partitions are counted.
            partitions = needed(folds.whole)
            trainings = np.where(trainings == 1, 1, partitions * folds.folds)
        spent = _noise_by_strategy(both, trainings[0]) if buy else {}
        return Plan(
            configs=parts.configs,
            gap=gap,
            probability=probability,
            varies=varies,
            trainings=_whole(trainings),
            partitions=None if partitions is None else _whole(partitions),
            one_run_probability=right_order(noise),
            strategies=tuple(Strategy(name, right_order(left)) for name, left in spent.items()),
            buy=buy,
            noise_sd=from_draws(sd),
            gap_in_sd=from_draws(gap / sd),
            chance_by_noise=from_draws(special.ndtr(-gap / (np.sqrt(2) * sd))),
            notes=tuple(notes),
            paired_noise_sd=from_draws(np.sqrt(np.maximum(noise, 0))) if cancels else None,
        )

    return plan_for


def check_gap(gap: float) -> float:
    if not 1 / MAX_SCORE < (gap := number(gap, "gap")) < MAX_SCORE:
        raise InputError(f"{gap:g} is no gap. Give a positive difference in score, such as 0.01.")
    return gap


def best_configs(frame: pd.DataFrame, top: float, minimize: bool) -> pd.DataFrame:
    """The tidy results of the best `top` fraction of the configurations, by mean score."""
    require_fraction(top)
    frame = tidy(frame)
    if top == 1:
        return frame
    runs = code_runs(frame)
    means = np.nanmean(levelled(runs.grid()), axis=1)
    order = np.argsort(means if minimize else -means, kind="stable")
    return frame[frame["config"].isin(runs.configs[order[: max(top_size(top, len(order)), 2)]])]


def _noise_by_strategy(parts: Decomposition, trainings: float) -> dict[str, NDArray]:
    """The variance left if only seeds, or only splits, vary. A fixed source never averages out."""
    split, seed, rest = (np.maximum(parts.draws[parts.rival_scope, t], 0) for t in (*_TERMS, REST))
    return {"seeds": split + (seed + rest) / trainings, "splits": seed + (split + rest) / trainings}


def _whole(counts: NDArray) -> Estimate:
    found = from_draws(counts)
    return Estimate(found.value, np.floor(found.low), np.ceil(found.high))
