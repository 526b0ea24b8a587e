"""Estimates as the columns value, low and high of the study's rows, and selecting such rows."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nasnoise_bench.analysis.estimate import Estimate, mean_interval
from nasnoise_bench.report.sections.wording import figure

Figure = dict[str, float]


def columns(estimate: Estimate | None) -> Figure:
    return vars(estimate).copy() if estimate else dict.fromkeys(("value", "low", "high"), math.nan)


def mean_of(values: ArrayLike) -> Figure:
    """The mean of independent values, ignoring NaN. A single value has no interval."""
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    if len(known) > 1:
        return columns(mean_interval(known))
    return columns(None) | ({"value": float(known[0])} if len(known) else {})


def named(name: str, found: Figure) -> Figure:
    """The figure as the columns NAME, NAME_low and NAME_high, so that a row can hold several."""
    return {name: found["value"], f"{name}_low": found["low"], f"{name}_high": found["high"]}


def of_row(row: Any, name: str = "") -> Figure:
    """The row's figure, or with `name` the figure that `named` put there."""
    keys = "value", "low", "high"
    stored = (name, f"{name}_low", f"{name}_high") if name else keys
    return {key: getattr(row, column) for key, column in zip(keys, stored, strict=True)}


def estimate_of(row: Any) -> Estimate | None:
    return None if math.isnan(row.low) else Estimate(row.value, row.low, row.high)


def written(row: Any, spec: str = ".4f") -> str:
    if estimate := estimate_of(row):
        return figure(estimate, spec)
    return "–" if math.isnan(row.value) else f"{row.value:{spec}} (no interval)".replace("-", "−")


def having(frame: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows with these values. A tuple allows several."""
    for column, value in wanted.items():
        frame = frame[frame[column].isin(value if isinstance(value, tuple) else (value,))]
    return frame
