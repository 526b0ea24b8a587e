"""Checks of what Python callers pass, for every layer."""

import operator
from typing import TYPE_CHECKING, Any

from nasnoise_bench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_SEED_BITS = 64
MAX_SEED = 2**_SEED_BITS - 1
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


def check_seed(seed: Any, bits: int = _SEED_BITS) -> int:
    if not 0 <= (seed := whole_number(seed, "seed")) < 2**bits:
        raise InputError(f"{seed} is not a seed. Give a whole number from 0 to 2^{bits} - 1.")
    return seed


def require_sound(frame: "pd.DataFrame") -> None:
    if FAULT in frame.attrs:
        raise InputError(frame.attrs[FAULT])


def count_cores() -> int:
    """The cores that this process may use, within its CPU affinity and its container's limit."""
    from joblib import cpu_count  # It is slow to import, and a query does not need it.

    return cpu_count()


def count_threads(workers: int | None) -> int:
    """The default is one thread for each core."""
    if workers is None:
        return count_cores()
    if (workers := whole_number(workers, "workers")) < 1:
        raise InputError(f"Cannot work with {workers} workers. Give 1 or more.")
    return workers
