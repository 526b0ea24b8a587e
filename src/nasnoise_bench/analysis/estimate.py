"""A figure with its 95% interval, and the intervals that several statistics share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special  # scipy.stats would double the start-up time of every command

TAIL = 0.025
NORMAL_QUANTILE = float(special.ndtri(1 - TAIL))
DRAWS = 2000


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its 95% interval. All three are finite.

    Attributes:
        value: The estimate.
        low: The interval's lower end.
        high: Its upper end.

    Examples:
        >>> f"{Estimate(0.812, 0.79, 0.834):.2f}"
        '0.81 [0.79, 0.83]'
    """

    value: float
    low: float
    high: float

    def __post_init__(self) -> None:
        for name in ("value", "low", "high"):
            object.__setattr__(self, name, float(getattr(self, name)) + 0.0)

    def __format__(self, spec: str) -> str:
        spec = spec or ".3g"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def in_words(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"

    def covers(self, truth: float) -> bool:
        return self.low <= truth <= self.high

    def clipped(self, low: float = 0.0, high: float = np.inf) -> "Estimate":
        return Estimate(*np.clip([self.value, self.low, self.high], low, high))

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(factor * self.value, *sorted([factor * self.low, factor * self.high]))

    def widened(self, down: float, up: float) -> "Estimate":
        """Adds further, independent margins of error below and above the value."""
        down, up = np.hypot(self.value - self.low, down), np.hypot(self.high - self.value, up)
        return Estimate(self.value, self.value - down, self.value + up)

    def root(self) -> "Estimate":
        """Turns the estimate of a variance into that of a standard deviation."""
        return Estimate(*np.sqrt(np.maximum([self.value, self.low, self.high], 0)))


def t_quantile(freedom: float) -> float:
    return float(special.stdtrit(freedom, 1 - TAIL))


def t_interval(value: float, error: float, freedom: float) -> Estimate:
    margin = t_quantile(freedom) * error
    return Estimate(value, value - margin, value + margin)


def mean_interval(values: NDArray) -> Estimate:
    """Student's interval for the mean of two or more independent values."""
    return t_interval(values.mean(), values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1)


def percentile_interval(value: float, draws: NDArray) -> Estimate:
    low, high = np.quantile(draws, [TAIL, 1 - TAIL])
    return Estimate(value, min(low, value), max(high, value))


def true_variances(variance: float, freedom: float, rng: np.random.Generator) -> NDArray:
    """Draws of the variance behind a mean square (a generalised pivot). The first is the estimate.

    Any function of such draws gives that function's estimate and interval: see `from_draws`.
    """
    return variance * np.append(1, freedom / special.chdtri(freedom, _spread_evenly(rng)))


def normal_draws(rng: np.random.Generator) -> NDArray:
    return np.append(0, special.ndtri(_spread_evenly(rng)))


def from_draws(draws: NDArray) -> Estimate:
    return percentile_interval(draws[0], draws[1:])


def ratio(part: NDArray, whole: NDArray) -> NDArray:
    """Divides, and gives 0 wherever `whole` is not positive."""
    return np.divide(part, whole, out=np.zeros(np.broadcast(part, whole).shape), where=whole > 0)


def _spread_evenly(rng: np.random.Generator) -> NDArray:
    # Shuffled quantiles leave far less simulation error than random draws do.
    return (rng.permutation(DRAWS) + 0.5) / DRAWS


def share_interval(share: float, trials: float) -> Estimate:
    """Wilson's interval; `trials` may be an effective, fractional number."""
    pull = NORMAL_QUANTILE**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, min(centre - margin, share), max(centre + margin, share)).clipped(0, 1)
