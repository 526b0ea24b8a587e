"""Tables under one another, whose columns may differ in number, order and spelling."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.limits import check_shape
from nasnoise_bench.formats.results.fields import TEXT, is_numeric, labels
from nasnoise_bench.wording import listed

# Only between letters, since the dash of "shift -1" is a sign.
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])")


def first_spellings(headers: Iterable[Iterable[str]]) -> dict[str, str]:
    """Maps each name to its first spelling, such as "Val Acc" to an earlier "val_acc".

    Spellings that stand side by side in some header are different columns, and stay as they are.
    """
    plain: dict[str, str] = {}
    side_by_side: set[str] = set()
    for header in dict.fromkeys(map(tuple, headers)):
        plain |= {name: _BETWEEN_WORDS.sub(" ", name.casefold()) for name in header}
        counts = Counter(plain[name] for name in header)
        side_by_side.update(key for key, count in counts.items() if count > 1)
    first = {key: name for name, key in reversed(plain.items())}
    return {name: name if key in side_by_side else first[key] for name, key in plain.items()}


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Stacks tables. A column takes its first spelling, and is blank where a table lacks it."""
    for frame in frames:
        if frame.columns.has_duplicates:
            repeated = frame.columns[frame.columns.duplicated()].tolist()
            raise InputError(f"Several columns are named {listed(repeated)}. Rename them.")
    spelling = first_spellings(frames)
    alike = [frame.set_axis([spelling[name] for name in frame], axis=1) for frame in frames]
    check_shape(sum(map(len, alike)), len(set(spelling.values())))
    texts = {name for frame in alike for name in frame if not is_numeric(frame[name])}
    alike = [
        frame.assign(**{n: labels(frame[n]) for n in frame if n in texts and is_numeric(frame[n])})
        for frame in alike
    ]
    whole = pd.concat(alike)
    for name in texts:
        whole[name] = whole[name].astype(TEXT).fillna("")
    return whole
