"""The options of searchers: which ones each takes, and how a run records them."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from nasnoise_bench.errors import InputError

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Range:
    """The allowed values of a built-in searcher's option, including both ends."""

    kind: type[int] | type[float]
    low: float
    high: float

    def __str__(self) -> str:
        kind = "a whole number" if self.kind is int else "a number"
        return f"{kind} from {self.low:,} to {self.high:,}"

    def __contains__(self, value: Any) -> bool:
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        return is_number and self.low <= value <= self.high and self.kind(value) == value


def within_ranges(options: Options, ranges: Mapping[str, Range], searcher: str) -> Options:
    """Check the options against their ranges, and return them as plain numbers."""
    if not options.keys() <= ranges.keys():
        raise _unknown(options, list(ranges), searcher)
    for name, value in options.items():
        if value not in ranges[name]:
            raise InputError(
                f"{searcher} cannot take {name}={repr(value)[:60]}. Give {ranges[name]}."
            )
    return {name: ranges[name].kind(value) for name, value in options.items()}


def fitting_signature(options: Options, function: Callable[..., object], searcher: str) -> Options:
    signature = inspect.signature(function)
    try:
        signature.bind_partial("evaluator", "seed", **options)
    except TypeError:
        raise _unknown(options, list(signature.parameters)[2:], searcher) from None
    return options


def as_json(options: Options) -> dict[str, Any]:
    """A user's function may take any object as an option. What JSON cannot hold becomes text."""
    return {name: _as_json(value) for name, value in options.items()}


def _as_json(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    try:
        return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        return str(value)


def _unknown(options: Options, known: list[str], searcher: str) -> InputError:
    return InputError(
        f"{searcher} does not take the options {str(options)[:120]}. It has: "
        f"{', '.join(known) or 'none'}."
    )
