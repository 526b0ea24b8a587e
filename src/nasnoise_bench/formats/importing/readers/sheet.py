"""What every reader returns."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import listed


@dataclass(frozen=True)
class Sheet:
    """A file's columns: numbers, or trimmed text with "" for a blank. The index numbers the rows.

    `usual_decimal` is the decimal mark that goes with the file's separator, if any does.
    """

    frame: pd.DataFrame
    usual_decimal: str | None = None

    def __post_init__(self) -> None:
        repeated = [name for name, count in Counter(self.frame.columns).items() if count > 1]
        if repeated:
            raise InputError(f"Several columns are named {listed(repeated)}. Rename them.")
