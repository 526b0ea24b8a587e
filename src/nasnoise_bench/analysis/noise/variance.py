"""Where the variance of the scores comes from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.estimate import Estimate, from_draws, normal_draws, ratio
from nasnoise_bench.analysis.inputs.arguments import generator
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.analysis.noise.decomposition import (
    COMMON,
    OWN,
    REST,
    SIGNAL,
    Decomposition,
    Key,
    decompose,
)


@dataclass(frozen=True)
class Component:
    """One part of the variance.

    Attributes:
        name: Such as "configuration", "split" or "configuration × seed".
        confounded: What the design cannot tell from it.
        variance: Its variance.
        sd: Its standard deviation.
        share: Its share of the whole variance.
        disturbs_ranking: Whether it is noise that changes the order of configurations.
    """

    name: str
    confounded: tuple[str, ...]
    variance: Estimate
    sd: Estimate
    share: Estimate
    disturbs_ranking: bool


@dataclass(frozen=True)
class VarianceComponents:
    """What `variance_components` finds. `variance["split"]` gives one component.

    Attributes:
        configs: The configurations that were used.
        results: Their runs.
        mean: The mean score.
        sd: The standard deviation of all scores.
        noise_sd: The standard deviation of one configuration's scores.
        ranking_noise_sd: `noise_sd` without what a replicate does to all configurations alike.
        components: The signal, and then each source of noise.
        notes: What was left out or assumed.
    """

    configs: int
    results: int
    mean: Estimate
    sd: Estimate
    noise_sd: Estimate
    ranking_noise_sd: Estimate | None
    components: tuple[Component, ...]
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> Component:
        return {component.name: component for component in self.components}[name]

    @property
    def summary(self) -> str:
        """The finding, in words."""
        if self.configs == 1:
            return (
                f"With one configuration all variation is noise: its {self.results:,} runs have "
                f"mean {self.mean.value:.6g} and standard deviation {self.sd.value:.4g}."
            )
        signal, *noise = self.components
        if self.noise_sd.value < 1e-9 * self.sd.value:
            return "Repeats score exactly alike, so check that the seed reaches the training."
        largest = max(noise, key=lambda component: component.variance.value)
        harmless = "" if largest.disturbs_ranking else ", which shifts all configurations alike"
        return (
            f"Real differences between configurations make {signal.share.in_words('.1%')} of the "
            f"variance. The largest source of noise is {_PLAIN[largest.name]}, with "
            f"{largest.share.in_words('.1%')}{harmless}. One run is off its configuration's mean "
            f"by about {self.noise_sd.in_words('.3g')}."
        )


_PLAIN = {
    "split": "the split",
    "seed": "the seed",
    "split + seed": "the split and seed together",
    "split × seed": "the pairing of split and seed",
    "configuration × split": "that splits favour different configurations",
    "configuration × seed": "that seeds favour different configurations",
    "residual": "the scatter of single runs",
}


def variance_components(frame: pd.DataFrame, *, seed: int = 0) -> VarianceComponents:
    """Random effects of configuration, split, seed and their interactions, by moments.

    Only what the design identifies is listed. A negative estimate is given as zero.

    Args:
        frame: One row a run, as for `tidy`.
        seed: Fixes the random draws.

    Returns:
        Each component's variance and its share.

    Examples:
        >>> import pandas as pd
        >>> runs = pd.DataFrame({"config": [*"abc"] * 2, "seed": [0, 0, 0, 1, 1, 1]})
        >>> variance = variance_components(runs.assign(score=[0.80, 0.84, 0.88, 0.83, 0.85, 0.90]))
        >>> {part.name: round(part.share.value, 2) for part in variance.components}
        {'configuration': 0.86, 'seed': 0.11, 'residual': 0.03}
    """
    runs = code_runs(frame)
    runs.require_variation()
    rng = generator(seed)
    parts = decompose(runs, rng)
    order = [SIGNAL, *((scope, t) for scope in (COMMON, OWN) for t in ("split", "seed", REST))]
    draws = {key: np.maximum(parts.draws[key], 0) for key in order if key in parts.draws}
    whole = np.sum(list(draws.values()), axis=0)
    components = tuple(
        Component(
            *_describe(key, parts),
            variance=from_draws(variance),
            sd=from_draws(variance).root(),
            share=from_draws(ratio(variance, whole)),
            disturbs_ranking=key[0] == OWN,
        )
        for key, variance in draws.items()
    )
    notes = [*runs.notes, *parts.notes]
    if "split" not in parts.varies:
        notes.append("The split never changes, so its noise is not measured.")
    if "seed" not in parts.varies and parts.seeded:
        notes.append("The seed never changes, so its noise is not measured.")
    if runs.partitioned and runs.partition.max() == 0 and "split" in parts.varies:
        notes.append("All splits are folds of one partition; the figures hold for that partition.")
    count = len(parts.scores)
    error = sum(
        variance * np.sum((np.bincount(parts.groups[key]) / count) ** 2)
        for key, variance in parts.draws.items()
    )
    return VarianceComponents(
        configs=parts.configs,
        results=count,
        mean=from_draws(parts.scores.mean() + normal_draws(rng) * np.sqrt(np.maximum(error, 0))),
        sd=from_draws(parts.total(SIGNAL[0], COMMON, OWN)).root(),
        noise_sd=from_draws(parts.run_noise).root(),
        ranking_noise_sd=from_draws(parts.total(OWN)).root() if parts.configs > 1 else None,
        components=components,
        notes=tuple(notes),
    )


def _describe(key: Key, parts: Decomposition) -> tuple[str, tuple[str, ...]]:
    """A component's name, and the effects that are confounded with it."""
    scope, term = key
    if key == SIGNAL:
        fixed = [name for name in ("split", "seed") if name not in parts.varies]
        return "configuration", tuple(
            f"configuration × {name}" for name in fixed if parts.seeded or name == "split"
        )
    if term != REST:
        return (term if scope == COMMON else f"configuration × {term}"), ()
    merged = [name for name in parts.varies if (scope, name) not in parts.draws]
    if scope == OWN:
        hidden = [f"configuration × {name}" for name in merged if parts.seeded or name == "split"]
        return "residual", tuple(hidden if parts.seeded else [*hidden, "seed"])
    if not parts.seeded and parts.configs > 1:
        return "split", ()
    if not merged:
        return "split × seed", ()
    return " + ".join(merged), ("split × seed",) if len(parts.varies) == 2 else ()
