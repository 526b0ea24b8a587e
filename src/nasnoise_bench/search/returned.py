"""The answer in what a searcher's function returns, which may as well be a log or a score."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator

_MOST_PARTS = 8  # Anything longer is a log.


def answer_in(returned: Any, evaluator: Evaluator) -> str | None:
    """The configuration that was returned, alone or as the only one in a pair or a dictionary."""
    if (name := _name(returned, evaluator)) is not None:
        return name
    parts = list(returned.values()) if isinstance(returned, Mapping) else returned
    if not isinstance(parts, tuple | list) or len(parts) > _MOST_PARTS:
        return None
    found = (_name(part, evaluator) for part in parts if not isinstance(part, Real))
    names = [name for name in found if name is not None]
    return names[0] if len(names) == 1 else None


def _name(value: Any, evaluator: Evaluator) -> str | None:
    """What has the shape of a configuration must be one, so that no answer is lost to a slip."""
    value, variables = getattr(value, "arch", value), evaluator.variables
    if isinstance(value, Mapping) and all(name in value for name in variables):
        return evaluator.name({name: value[name] for name in variables})
    if isinstance(value, np.ndarray) and value.shape == (len(variables),):
        value = value.tolist()
    try:
        return evaluator.name(value)
    except InputError:
        is_point = isinstance(value, tuple | list) and len(value) == len(variables)
        if is_point and all(isinstance(index, Real) and index % 1 == 0 for index in value):
            return evaluator.name([int(index) for index in value])
        return None
