"""Checks of what Python callers pass, for every layer."""

import operator
import os
from typing import TYPE_CHECKING, Any

from nasnoise_bench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MAX_SEED = 2**64 - 1
# This key of a frame's attrs says why its scores would give wrong figures, and what to do.
FAULT = "fault"


def whole_number(value: Any, name: str) -> int:
    """Turn any integer, such as NumPy's, into an `int`. An error names the argument `name`."""
    try:
        return int(operator.index(value))
    except TypeError:
        raise InputError(
            f"{name}={repr(value)[:60]} is not a whole number. Give an integer, such as {name}=1."
        ) from None


def check_seed(seed: Any) -> int:
    if not 0 <= (seed := whole_number(seed, "seed")) <= MAX_SEED:
        raise InputError(f"{seed} is not a seed. Give a whole number from 0 to 2^64 - 1.")
    return seed


def require_sound(frame: "pd.DataFrame") -> None:
    if FAULT in frame.attrs:
        raise InputError(frame.attrs[FAULT])


def count_threads(workers: int | None) -> int:
    """The default is one thread for each core that this process may run on."""
    if workers is None:
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if (workers := whole_number(workers, "workers")) < 1:
        raise InputError(f"Cannot work with {workers} workers. Give 1 or more.")
    return workers
