"""The configurations as a sample of the grid of their variables' values."""

import math
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from nasnoise_bench.analysis.inputs.runs import dense
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import listed

MAX_VARIABLES = 40
MAX_VALUES = 50  # of one variable
FEWEST_OF_A_VALUE = 5  # configurations, on average, or else numbers are cut into ranges

_RANGES = 5
_FALSE_DEPENDENCE = 1e-3  # the chance of finding dependence among independent variables
_MOST_FOR_TRIPLES = 15  # variables
_SPARSEST = 10  # the most combinations of two variables per configuration that can be tested
_UNSET = "unset"


@dataclass(frozen=True, eq=False)
class Factor:
    """A variable, or several that cannot be told apart."""

    name: str
    values: tuple[str, ...]
    codes: NDArray  # of each configuration
    ranges: bool = False
    inactive: NDArray | None = None  # the configurations in which another variable switches it off

    def counts(self) -> list[int]:
        """The number of configurations that were run with each value."""
        codes = self.codes if self.inactive is None else self.codes[~self.inactive]
        return np.bincount(codes).tolist()


@dataclass(frozen=True)
class Design:
    factors: list[Factor]
    weights: NDArray  # of each configuration, so that all values count alike; their sum is 1
    unseen: float  # the share of the grid that has no configuration
    notes: list[str]


def design_of(variables: pd.DataFrame) -> Design:
    """`variables` has a row for each configuration."""
    factors = [_factor(str(name), variables[name]) for name in variables]
    factors = [factor for factor in factors if len(factor.values) > 1]
    if not 0 < len(factors) <= MAX_VARIABLES:
        raise InputError(
            f"{len(factors):,} variables vary between the configurations, and effects need 1 to "
            f"{MAX_VARIABLES}. Name the columns that were set as the configuration's."
        )
    factors = [_spread_where_inactive(factor, factors) for factor in factors]
    weights, kept, notes = np.ones(len(variables)), [], []
    for group in _drawn_together(factors):
        joint = dense(*(factor.codes for factor in group))
        weights /= np.bincount(joint)[joint] * (joint.max() + 1) / len(joint)
        names = [factor.name for factor in group]
        if len(group) == 1 or joint.max() + 1 == _combinations(group):
            kept += group
        elif joint.max() < MAX_VALUES and len(group) < len(factors):
            kept.append(joined(group, joint))
            notes.append(f"{listed(names)} were not set independently, so they count as one.")
        else:
            raise InputError(
                f"The variables {listed(names)} were not set independently of each other, so "
                "their effects cannot be told apart. That takes all combinations of their "
                "values, or a random sample of those."
            )
    if crowded := [factor.name for factor in kept if len(factor.values) > MAX_VALUES]:
        raise InputError(
            f"{listed(crowded)} has over {MAX_VALUES} values that are not numbers. Split it into "
            "variables with fewer values, or leave it out."
        )
    if cut := [factor.name for factor in factors if factor.ranges]:
        notes.append(
            f"The values of {listed(cut)} are cut into ranges. What differs within a range counts "
            "with the interactions."
        )
    if switched := [factor.name for factor in kept if factor.inactive is not None]:
        notes.append(
            f"The effects of {listed(switched)} average over the configurations that switch them "
            "off too."
        )
    distinct = dense(*(factor.codes for factor in kept)).max() + 1 == len(variables)
    unseen = 1 - len(variables) / _combinations(kept) if distinct and not cut else 1
    return Design(kept, weights / weights.sum(), unseen, notes)


def _factor(name: str, column: pd.Series) -> Factor:
    """Values keep the order of their categories. Numbers that hardly recur become ranges."""
    column = column.astype("category").cat.remove_unused_categories()
    texts = np.array([*column.cat.categories.astype(str), ""], object)
    present, codes = np.unique(column.cat.codes.to_numpy(int) % len(texts), return_inverse=True)
    texts = texts[present]
    numbers = pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce").to_numpy()
    given = texts != ""
    most = np.clip(given[codes].sum() / FEWEST_OF_A_VALUE, 2 * _RANGES, MAX_VALUES)
    if given.sum() <= most or not np.isfinite(numbers[given]).all():
        return Factor(name, tuple(text or _UNSET for text in texts), codes)
    values = pd.Series(numbers[codes])
    ranges = ((values.rank() - 0.5) * _RANGES // values.count()).fillna(_RANGES).to_numpy(int)
    ends = values.groupby(ranges).agg(["min", "max"]).to_numpy()
    labels = (_UNSET if np.isnan(low) else f"{_short(low)} to {_short(high)}" for low, high in ends)
    return Factor(name, tuple(labels), dense(ranges), ranges=True)


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e9 else f"{number:.3g}"


def joined(group: list[Factor], joint: NDArray) -> Factor:
    first = np.unique(joint, return_index=True)[1]
    values = (", ".join(factor.values[factor.codes[row]] for factor in group) for row in first)
    return Factor(" + ".join(factor.name for factor in group), tuple(values), joint)


def _combinations(factors: list[Factor]) -> int:
    return math.prod(len(factor.values) for factor in factors)


def _spread_where_inactive(factor: Factor, factors: list[Factor]) -> Factor:
    """Where another variable switches this one off, any of its values would give the same score.

    So such configurations are shared out evenly among its values, which keeps the two independent.
    """
    if _UNSET not in factor.values or len(factor.values) < 3:
        return factor
    unset = factor.values.index(_UNSET)
    off = factor.codes == unset
    switches = (other.codes for other in factors if _UNSET not in other.values)
    if not any(dense(codes, off).max() == codes.max() for codes in switches):
        return factor
    values = tuple(value for value in factor.values if value != _UNSET)
    codes = factor.codes - (factor.codes > unset)
    rng = np.random.default_rng(factors.index(factor))
    codes[off] = rng.permutation(off.sum()) % len(values)
    return replace(factor, values=values, codes=codes, inactive=off)


def _drawn_together(factors: list[Factor]) -> list[list[Factor]]:
    """Groups the variables that depend on each other, so that the groups are independent."""
    groups, size = [[factor] for factor in factors], 2
    # In a fractional design, pairs are balanced while two variables fix a third.
    while size <= (3 if len(groups) <= _MOST_FOR_TRIPLES else 2):
        joint = [dense(*(factor.codes for factor in group)) for group in groups]
        label, sets = np.arange(len(groups)), list(combinations(range(len(groups)), size))
        for members in map(list, sets):
            if _p_value([joint[member] for member in members]) < _FALSE_DEPENDENCE / len(sets):
                label[np.isin(label, label[members])] = label[members].min()
        size = size + 1 if len(set(label)) == len(groups) else 2
        groups = [
            [factor for member in np.flatnonzero(label == own) for factor in groups[member]]
            for own in np.unique(label)
        ]
    return groups


def _p_value(codes: list[NDArray]) -> float:
    """Tests independence by Cressie and Read's test, which suits sparse tables.

    The p-value is 1 where the table is too sparse even for that test.
    """
    shape, count = [int(own.max()) + 1 for own in codes], len(codes[0])
    if math.prod(shape) > (_SPARSEST * count if len(codes) == 2 else count):
        return 1
    seen = np.bincount(np.ravel_multi_index(codes, shape), minlength=math.prod(shape))
    expected = (
        count * reduce(np.multiply.outer, [np.bincount(own) / count for own in codes]).ravel()
    )
    statistic = 1.8 * np.sum(seen * ((seen / expected) ** (2 / 3) - 1))
    return float(special.chdtrc(len(seen) - sum(shape) + len(shape) - 1, max(statistic, 0)))
