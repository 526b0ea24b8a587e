"""The two variables that interact most."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from nasnoise_bench.analysis.estimate import Estimate
from nasnoise_bench.analysis.inputs.runs import dense
from nasnoise_bench.analysis.variables.additive_fit import AdditiveFit, ConfigMeans
from nasnoise_bench.analysis.variables.design import FEWEST_OF_A_VALUE, Design, joined
from nasnoise_bench.errors import InputError

_MOST_COMBINATIONS = 100
_SMALLEST_SHARE = 0.01  # of the variance, below which an interaction is not worth naming


@dataclass(frozen=True)
class Interaction:
    """Two variables of which each changes the other's effects.

    Attributes:
        names: The two variables, the one with more values first.
        apart: The sum of their importances.
        together: Their importance when they count as one variable, which adds their interaction.
        effects: The effect of each combination of values: `effects[i][j]` is that of the first
            variable's `values[i]` with the second's `values[j]`.
    """

    names: tuple[str, str]
    apart: Estimate
    together: Estimate
    effects: tuple[tuple[Estimate, ...], ...]


def strongest_interaction(
    design: Design, means: ConfigMeans, fit: AdditiveFit
) -> Interaction | None:
    """None unless the pair clearly explains more together than apart.

    The best of many pairs may be best by luck, so `apart` and `together` must have intervals that
    do not overlap.
    """
    factors, gains = design.factors, {}
    most = min(_MOST_COMBINATIONS, len(design.weights) // FEWEST_OF_A_VALUE)
    for pair in combinations(range(len(factors)), 2):
        first, second = (factors[number] for number in pair)
        rows, columns = len(first.values), len(second.values)
        if rows * columns <= most:
            codes = dense(first.codes, second.codes)
            if codes.max() + 1 == rows * columns:
                gains[pair] = fit.gain(codes, (rows - 1) * (columns - 1))
    if not gains:
        return None

    pair = max(gains, key=gains.__getitem__)
    first, second = sorted((factors[number] for number in pair), key=lambda f: -len(f.values))
    both = joined([first, second], dense(first.codes, second.codes))
    others = [factor for number, factor in enumerate(factors) if number not in pair]
    try:
        refit = AdditiveFit(replace(design, factors=[both, *others]), means)
    except InputError:  # The sample is too small for the effects of so many more values.
        return None
    apart, together = fit.share(*pair), refit.share(0)
    if together.low <= apart.high or together.value - apart.value < _SMALLEST_SHARE:
        return None
    effects = np.array(refit.effects[0], object).reshape(len(first.values), -1)
    return Interaction((first.name, second.name), apart, together, tuple(map(tuple, effects)))
