"""Each variable's importance, and the effect of each of its values."""

from dataclasses import dataclass

import pandas as pd

from nasnoise_bench.analysis.estimate import Estimate
from nasnoise_bench.analysis.inputs.arguments import require_frame
from nasnoise_bench.analysis.inputs.failures import failed_runs_at_worst
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.analysis.inputs.tidy_results import tidy
from nasnoise_bench.analysis.variables.additive_fit import AdditiveFit, config_means
from nasnoise_bench.analysis.variables.design import design_of
from nasnoise_bench.analysis.variables.interaction import Interaction, strongest_interaction
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import counted


@dataclass(frozen=True)
class ValueEffect:
    """One value of a variable.

    Attributes:
        value: The value, or a range of numbers, as text.
        configs: The configurations that have it.
        effect: Its mean score over all values of the other variables, less the mean of the grid.
    """

    value: str
    configs: int
    effect: Estimate


@dataclass(frozen=True)
class VariableEffect:
    """One variable of a `VariableEffects`.

    Attributes:
        name: Its name. Variables that were not set independently are joined, as "a + b".
        importance: Its main effect's share of the variance between the true scores.
        values: The effect of each of its values, in their order.
        best: The value with the best effect; None unless the importance is clearly above 0.
    """

    name: str
    importance: Estimate
    values: tuple[ValueEffect, ...]
    best: str | None


@dataclass(frozen=True)
class VariableEffects:
    """What `variable_effects` finds. `found["momentum"]` gives one variable.

    Attributes:
        configs: The configurations that were used.
        mean: The mean score of the grid.
        variables: The variables, the most important first.
        interactions: The share of the variance that no variable explains by itself.
        strongest_interaction: The two variables that interact most; None if no two clearly do.
        noise_removed: Whether the repeats showed the noise. If not, the shares are of the
            variance between single runs, and `interactions` holds the noise too.
        notes: What was left out or assumed.
    """

    configs: int
    mean: float
    variables: tuple[VariableEffect, ...]
    interactions: Estimate
    strongest_interaction: Interaction | None
    noise_removed: bool
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> VariableEffect:
        return {variable.name: variable for variable in self.variables}[name]

    @property
    def summary(self) -> str:
        """The finding, in words."""
        if not (pair := self.strongest_interaction):
            return self._main_effects()
        return (
            f"{self._main_effects()} Of all pairs, {' and '.join(pair.names)} interact most: "
            f"together they explain {pair.together.in_words('.0%')}."
        )

    def _main_effects(self) -> str:
        first, *others = self.variables
        if not any(variable.best for variable in self.variables):
            return (
                f"In these {self.configs:,} configurations, no variable has a clear effect by "
                "itself."
            )
        text = f"By itself, {first.name} explains {first.importance.in_words('.0%')} of the "
        text += "real differences" if self.noise_removed else "differences in single runs"
        text += " between configurations"
        if others:
            text += f", and {others[0].name} {others[0].importance.in_words('.0%')}"
            text += f". Interactions{' and noise' * (not self.noise_removed)} leave "
            text += self.interactions.in_words(".0%")
        return f"{text}."


def variable_effects(
    frame: pd.DataFrame, variables: pd.DataFrame | None, *, minimize: bool = False
) -> VariableEffects:
    """The main effects of a functional analysis of variance, with the noise taken out.

    The figures hold for the grid of the variables' values, on which all values count alike. The
    configurations may be the whole grid or a random sample, also an uneven one. Where variables
    were set together, so that their effects cannot be told apart, they are joined or refused.

    Args:
        frame: One row a run, as for `tidy`. A failed run counts at its worst.
        variables: Indexed by configuration, with a column for each variable: `Results.variables`.
        minimize: Whether lower scores are better.

    Returns:
        Each variable's importance, and the effect of each of its values.

    Examples:
        >>> import pandas as pd
        >>> grid = pd.DataFrame({"rate": [1, 1, 2, 2], "block": [*"xyxy"]}, index=[*"abcd"])
        >>> runs = pd.DataFrame({"config": [*"abcd"] * 2, "seed": [0] * 4 + [1] * 4})
        >>> found = variable_effects(runs.assign(score=[0.7, 0.72, 0.76, 0.78] * 2), grid)
        >>> [(v.name, round(v.importance.value, 2), v.best) for v in found.variables]
        [('rate', 0.9, '2'), ('block', 0.1, 'y')]
    """
    if variables is None:
        raise InputError(
            "The configurations have no variables. Give a column for each thing that was set."
        )
    require_frame(variables, "variables")
    variables = variables.set_axis(variables.index.astype(str))
    if not variables.index.is_unique:
        raise InputError("The variables name a configuration twice. Give one row for each.")
    frame, notes = _with_variables(tidy(frame), variables)
    frame, failed = failed_runs_at_worst(frame, minimize)
    if failed.any():
        worst = frame["score"][failed].iloc[0]
        notes.append(f"A score of {worst:.4g} stands for {counted(failed.sum(), 'failed run')}.")
    runs = code_runs(frame)
    design, means = design_of(variables.loc[runs.configs]), config_means(runs)
    fit = AdditiveFit(design, means)

    found = []
    for number, (factor, effects) in enumerate(zip(design.factors, fit.effects, strict=True)):
        values = tuple(map(ValueEffect, factor.values, factor.counts(), effects))
        best = (min if minimize else max)(values, key=lambda value: value.effect.value)
        share = fit.share(number)
        found.append(VariableEffect(factor.name, share, values, best.value if share.low else None))
    found.sort(key=lambda variable: -variable.importance.value)
    explained = fit.share(*range(len(found)))
    if not means.noise_is_known:
        notes.append(
            "One run of each configuration is used, so the figures hold for its split and seed. "
            "To take the noise out, run all configurations again, or a random tenth."
        )
    elif runs.partitioned and runs.partition.max() == 0:
        notes.append("All splits are folds of one partition; the figures hold for that partition.")
    return VariableEffects(
        configs=len(runs.configs),
        mean=float(fit.mean),
        variables=tuple(found),
        interactions=Estimate(1 - explained.value, 1 - explained.high, 1 - explained.low),
        strongest_interaction=strongest_interaction(design, means, fit),
        noise_removed=means.noise_is_known,
        notes=(*runs.notes, *notes, *design.notes),
    )


def _with_variables(frame: pd.DataFrame, variables: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The runs of the configurations that set some variable. A baseline sets none."""
    described = variables.index[(variables.notna() & (variables != "")).any(axis=1)]
    kept = frame["config"].isin(described)
    if not kept.any():
        raise InputError(
            "The variables describe none of the configurations. Index them by the names in the "
            "column 'config'."
        )
    left = counted(frame["config"][~kept].nunique(), "configuration")
    return frame[kept], [] if kept.all() else [f"Left out, for lack of variables: {left}."]
