"""Checks of the arguments that Python callers pass, with a remedy for each common slip."""

from numbers import Real

import numpy as np
import pandas as pd

from nasnoise_bench.arguments import check_seed, require_sound
from nasnoise_bench.errors import InputError


def require_frame(frame: object, part: str = "frame") -> None:
    """Refuses anything but a sound DataFrame. The message suggests passing `results.<part>`."""
    if isinstance(frame, pd.DataFrame):
        require_sound(frame)
        return
    # Quietly using the frame of a Results would lose whether lower scores are better.
    if hasattr(frame, "frame") and hasattr(frame, "minimize"):
        remedy = f"Pass results.{part}, and minimize=results.minimize where there is that argument."
    elif frame is None and part == "cases":
        remedy = "These results have no per-case scores; load them with a column of cases."
    else:
        remedy = f"nasnoise_bench.formats.load_results(source).{part} gives one."
    given = "None" if frame is None else f"a {type(frame).__name__}"
    raise InputError(f"This needs a pandas DataFrame, not {given}. {remedy}")


def number(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name}={repr(value)[:60]} is not a number. Give one, such as 0.5.")
    return float(value)


def generator(seed: int | None) -> np.random.Generator:
    """Besides a whole number, `seed` may be None, or a NumPy generator or seed sequence."""
    return np.random.default_rng(check_seed(seed) if isinstance(seed, Real | str) else seed)
