"""Replicates that only repeat another, as when a script ignores its seed."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_BY_CHANCE = 0.05


def copied_runs(frame: pd.DataFrame) -> NDArray:
    """Marks the runs of each replicate whose scores all equal those of an earlier replicate.

    Coarse scores tie by chance. So a replicate counts as a copy only if a full match is unlikely,
    given how often single scores tie among the other replicates.
    """
    copied = np.zeros(len(frame), dtype=bool)
    runs = pd.DataFrame({"config": pd.factorize(frame["config"])[0], "score": frame["score"].array})
    scored = runs["score"].notna().to_numpy()
    # Scores of only 0 and 1 can match on every seed, as when one configuration always succeeds.
    if not runs[scored].duplicated().any() or runs["score"][scored].isin((0, 1)).all():
        return copied
    keys = [
        frame[key].reset_index(drop=True) for key in ("partition", "split", "seed") if key in frame
    ]
    if "seed" not in frame:
        keys.append(runs.groupby(["config", *keys], dropna=False).cumcount())
    replicate = runs.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    runs = runs.assign(digest=pd.util.hash_pandas_object(runs, index=False))[scored]
    each = runs.groupby(replicate[scored]).agg(
        digest=("digest", "sum"), size=("config", "nunique"), values=("score", "nunique")
    )
    again = each[each["digest"].duplicated() & (each["size"] > 1) & (each["values"] > 1)]
    if again.empty:
        return copied
    others = runs[~np.isin(replicate[scored], again.index)]
    ties, pairs = (_pairs(others[key].value_counts().to_numpy()) for key in ("digest", "config"))
    chance = (ties / max(pairs, 1)) ** again["size"] * _pairs(np.array([len(each)]))
    return np.isin(replicate, again.index[chance < _BY_CHANCE])


def _pairs(sizes: NDArray) -> float:
    return float(np.sum(sizes * (sizes - 1.0)) / 2)
