"""Tables under one another, whose columns may differ in number, order and letter case."""

from collections.abc import Sequence

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.limits import check_shape
from nasnoise_bench.formats.results.fields import TEXT, is_numeric, labels
from nasnoise_bench.wording import listed


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Stacks tables. A column takes its first spelling, and is blank where a table lacks it."""
    spelling: dict[str, str] = {}
    alike = []
    for frame in frames:
        if frame.columns.has_duplicates:
            repeated = frame.columns[frame.columns.duplicated()].tolist()
            raise InputError(f"Several columns are named {listed(repeated)}. Rename them.")
        names = [spelling.setdefault(name.casefold(), name) for name in frame]
        alike.append(frame.set_axis(names, axis=1) if len(set(names)) == len(names) else frame)
    check_shape(sum(map(len, alike)), len(spelling))
    texts = {name for frame in alike for name in frame if not is_numeric(frame[name])}
    alike = [
        frame.assign(**{n: labels(frame[n]) for n in frame if n in texts and is_numeric(frame[n])})
        for frame in alike
    ]
    whole = pd.concat(alike)
    for name in texts:
        whole[name] = whole[name].astype(TEXT).fillna("")
    return whole
