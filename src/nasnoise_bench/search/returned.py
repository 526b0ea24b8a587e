"""The answer in what a searcher's function returns, which may as well be a log or a score."""

import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from nasnoise_bench.errors import InputError
from nasnoise_bench.evaluator import Evaluator
from nasnoise_bench.evaluator.evaluator import ledger_of

_MOST_PARTS = 4  # Anything longer is a log.
_ANSWER_KEY = re.compile("best|answer|incumbent|winner|config|arch|name|params", re.IGNORECASE)


def answer_in(returned: Any, evaluator: Evaluator) -> str | None:
    """The configuration that was returned, alone or in a looser form such as (best, score).

    A looser form may be a log that only looks like an answer. So it never overrides a
    recommendation, and must name a configuration that the run trained.
    """
    if (name := _name(returned, evaluator)) is not None or ledger_of(evaluator).has_recommended:
        return name
    parts = (returned, *_parts(returned))
    names = {_name(form, evaluator) for part in parts for form in _forms(part, evaluator)} - {None}
    name = names.pop() if len(names) == 1 else None
    return name if name is not None and name in evaluator.trajectory.archs else None


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [part for key, part in value.items() if _ANSWER_KEY.search(str(key))]
    return list(value) if isinstance(value, tuple | list) and len(value) <= _MOST_PARTS else []


def _forms(value: Any, evaluator: Evaluator) -> Iterator[Any]:
    """The value itself, then without further keys, and then with its whole numbers as indices."""
    yield value
    variables = evaluator.variables
    if isinstance(value, Mapping) and all(name in value for name in variables):
        yield (config := {name: value[name] for name in variables})
        value = None if _name(config, evaluator) else list(config.values())
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, tuple | list) and all(isinstance(n, Real) and n % 1 == 0 for n in value):
        yield [int(index) for index in value]


def _name(value: Any, evaluator: Evaluator) -> str | None:
    try:
        return evaluator.name(getattr(value, "arch", value))
    except InputError:
        return None
