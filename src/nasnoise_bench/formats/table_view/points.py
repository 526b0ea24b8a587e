"""A table's configurations as the settings of its space's variables."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nasnoise_bench.space import Space


def variables_of(archs: Sequence[str], baselines: frozenset[str], space: Space) -> pd.DataFrame:
    """`Results.variables` for the given networks. A baseline has every variable unset."""
    unset = (-1,) * len(space.variables)
    points = [unset if arch in baselines else space.point(arch) or unset for arch in archs]
    frame = _settings(archs, points, space)
    if unset in points:
        frame = frame.apply(lambda column: column.cat.add_categories("").fillna(""))
    return frame


def points_of(archs: Sequence[str], baselines: frozenset[str], space: Space) -> pd.DataFrame:
    """Like `variables_of`, but without baselines, and with every setting that a searcher can try.

    Several settings can make the same network. In a space that can be listed, each has its row.
    """
    if not space.enumerable:
        return variables_of([arch for arch in archs if arch not in baselines], baselines, space)
    points = list(itertools.product(*map(range, space.cardinalities)))
    frame = _settings(list(map(space.decode, points)), points, space)
    return frame[frame.index.isin(archs)]


def _settings(archs: Sequence[str], points: Sequence[Sequence[int]], space: Space) -> pd.DataFrame:
    columns = np.array(points, dtype=int).reshape(len(archs), len(space.variables)).T
    return pd.DataFrame(
        {
            variable.name: pd.Categorical.from_codes(codes, list(map(str, variable.values)))
            for variable, codes in zip(space.variables, columns, strict=True)
        },
        index=pd.Index(archs, name="config"),
    )
