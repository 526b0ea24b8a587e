"""The noise of each source when it alone changes."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.estimate import Estimate, from_draws, ratio
from nasnoise_bench.analysis.inputs.arguments import generator
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.analysis.inputs.tidy_results import STREAMS, tidy
from nasnoise_bench.analysis.noise.decomposition import COMMON, OWN, decompose
from nasnoise_bench.errors import InputError

_NAMES = {
    "split": "split",
    "seed": "seed",
    "init_seed": "initialisation",
    "order_seed": "order",
    "augment_seed": "augmentation",
    "search_seed": "hyperparameter search",
}


@dataclass(frozen=True)
class Source:
    """The noise of one source when it alone changes.

    Attributes:
        name: Such as "split" or "initialisation".
        results: The runs that measure it.
        sd: Their standard deviation.
        fraction_of_split: `sd` over the split's `sd`; None where the split never changes alone.
    """

    name: str
    results: int
    sd: Estimate
    fraction_of_split: Estimate | None


@dataclass(frozen=True)
class SourceVariation:
    """What `source_variation` finds.

    Attributes:
        configs: The configurations that were used.
        sources: Each source that changes alone.
    """

    configs: int
    sources: tuple[Source, ...]


def source_variation(frame: pd.DataFrame, *, seed: int = 0) -> SourceVariation:
    """The standard deviation among runs that differ in one source only.

    The sources are `split` and those of `init_seed`, `order_seed`, `augment_seed` and
    `search_seed` that change alone, or else `seed`. So that the sources compare, only the
    configurations in which the largest number of sources change are used.

    Args:
        frame: One row a run, as for `tidy`.
        seed: Fixes the random draws.

    Returns:
        The standard deviation of each source.
    """
    frame = tidy(frame).dropna(subset="score")
    if "partition" in frame:
        frame["split"] = _groups(frame, ["partition", "split"])
    series = _series(frame, [name for name in ("split", *STREAMS) if name in frame])
    if "seed" in frame and not series.keys() - {"split"}:
        series = _series(frame, [name for name in ("split", "seed") if name in frame])
    if not series:
        raise InputError(
            "No two runs of a configuration differ in one source alone. "
            "Vary the seed on a fixed split, or the split with a fixed seed."
        )
    varied = pd.concat([runs["owner"].drop_duplicates() for runs in series.values()]).value_counts()
    chosen = varied.index[varied == varied.max()]
    rng = generator(seed)
    found: dict[str, tuple[int, NDArray]] = {}
    for column, runs in series.items():
        if len(runs := runs[runs["owner"].isin(chosen)]):
            parts = decompose(code_runs(runs), rng)
            found[column] = len(parts.scores), np.sqrt(parts.total(COMMON, OWN))
    split = found["split"][1] if "split" in found and found["split"][1][0] > 0 else None
    sources = (
        Source(
            _NAMES[column],
            results,
            from_draws(sd),
            None if split is None else from_draws(ratio(sd, split)),
        )
        for column, (results, sd) in found.items()
    )
    return SourceVariation(len(chosen), tuple(sources))


def comparable_sources(frame: pd.DataFrame) -> SourceVariation | None:
    """The `source_variation`, or None unless it finds two sources to compare."""
    if len({"split", "seed", "init_seed"} & set(frame)) > 1:
        with suppress(InputError):
            found = source_variation(frame)
            return found if len(found.sources) > 1 else None
    return None


def _series(frame: pd.DataFrame, columns: list[str]) -> dict[str, pd.DataFrame]:
    """Tidy results for each source that changes alone.

    Runs that differ only in that source share a `config`; `owner` is their real configuration.
    """
    found = {}
    for column in columns:
        series = _groups(frame, ["config", *(other for other in columns if other != column)])
        runs = pd.DataFrame(
            {"config": series, "seed": frame[column], "score": frame["score"]}
        ).assign(owner=frame["config"])
        runs = runs[runs.groupby("config")["seed"].transform("nunique") > 1]
        if len(runs):
            found[column] = runs
    return found


def _groups(frame: pd.DataFrame, columns: list[str]) -> pd.Series:
    return frame.groupby(columns, dropna=False).ngroup()
