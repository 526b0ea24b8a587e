"""Tidy results as integer codes: who ran on which replicate."""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.inputs.tidy_results import tidy
from nasnoise_bench.errors import InputError

MAX_REPLICATES = 2_000
MAX_GRID = 30_000_000

_FEW_CODES = 4_000


@dataclass(frozen=True)
class Runs:
    """The scored runs. A replicate is one (split, seed); configurations are sorted by name."""

    configs: pd.Index
    config: NDArray  # of each run
    replicate: NDArray  # of each run
    score: NDArray  # of each run
    split: NDArray  # of each replicate
    seed: NDArray  # of each replicate
    partition: NDArray  # of each replicate; the split where there are no partitions
    labels: tuple[str, ...]  # of each replicate
    seeded: bool  # False where `seed` only counts a configuration's repeats
    partitioned: bool
    folds: int  # of a whole partition; 1 where there are no partitions
    notes: tuple[str, ...]

    def grid(self) -> NDArray:
        """Scores of shape (configurations, replicates), NaN where there is none."""
        self.require_size()
        grid = np.full((len(self.configs), len(self.labels)), np.nan, order="F")
        grid[self.config, self.replicate] = self.score
        return grid

    def require_size(self) -> None:
        configs, replicates = len(self.configs), len(self.labels)
        if configs > 1 and replicates > MAX_REPLICATES:
            raise InputError(
                f"There are {replicates:,} replicates (split × seed), and the limit is "
                f"{MAX_REPLICATES:,}. Check the seed and split columns, or analyse a part."
            )
        if configs * replicates > MAX_GRID:
            raise InputError(
                f"{configs:,} configurations × {replicates:,} replicates is past the limit of "
                f"{MAX_GRID:,}. Analyse a random sample of the configurations."
            )

    def require_variation(self) -> None:
        if len(self.score) == len(self.configs):
            raise InputError(
                "Every configuration has one result, and noise shows only between repeats. "
                "Run some of them again with another seed or split."
            )
        if np.ptp(self.score) == 0:
            raise InputError(
                f"Every score is {self.score[0]:g}, so there is neither signal nor noise to "
                "measure. Check that this is the right score column."
            )

    def require_several_configs(self) -> None:
        if len(self.configs) == 1:
            raise InputError(
                f"There is only one configuration, so there is nothing to rank. Its "
                f"{len(self.score):,} runs have mean {self.score.mean():.6g} and "
                f"standard deviation {self.score.std(ddof=1):.4g}. "
                "If there should be several, check the configuration column."
            )


def code_runs(frame: pd.DataFrame) -> Runs:
    frame, notes = tidy(frame), []
    total = len(frame)
    seeded = "seed" in frame
    config = pd.factorize(frame["config"])[0]
    partition, partitions = _codes(frame, "partition")
    split, splits = _codes(frame, "split")
    # Folds may be numbered afresh in each partition.
    place = pd.factorize(partition * len(splits) + split, sort=True)[0]
    seed, seeds = _codes(frame, "seed")
    repeat = pd.Series(config).groupby([config, place]).cumcount().to_numpy()
    if seeded and _seeds_are_private(config, place, seed, repeat):
        seeded = False
        notes.append("Configurations do not share seeds, so runs are matched by their order.")
    if not seeded:
        seed, seeds = repeat, pd.RangeIndex(repeat.max(initial=0) + 1)

    kept = np.flatnonzero(frame["score"].notna())
    if len(kept) == 0:
        raise InputError("No run has a score. Check the score column, or finish some runs.")
    if len(kept) < total:
        notes.append(f"{total - len(kept):,} of {total:,} runs have no score and are left out.")
    pairing = place * len(seeds) + seed
    again = pd.DataFrame({"config": config[kept], "pairing": pairing[kept]}).duplicated().to_numpy()
    if again.any():
        _require_copies(frame.iloc[kept], dense(config[kept], pairing[kept]))
        notes.append(f"{again.sum():,} rows are copies of others, and count once.")
        kept = kept[~again]
    _, first, replicate = np.unique(pairing[kept], return_index=True, return_inverse=True)
    rows = kept[first]
    parts = []
    if place.max() >= len(splits):
        parts.append([f"partition {name}" for name in partitions[partition[rows]]])
    if "split" in frame:
        parts.append([f"split {name}" for name in splits[split[rows]]])
    if seeded or len(seeds) > 1 or not parts:
        parts.append([f"{'seed' if seeded else 'run'} {name}" for name in seeds[seed[rows]]])
    config, configs = pd.factorize(frame["config"].iloc[kept], sort=True)
    partition = dense((partition if "partition" in frame else place)[rows])
    split = dense(place[rows])
    folds = np.bincount(partition[np.unique(split, return_index=True)[1]]).max()
    return Runs(
        configs=configs,
        config=config,
        replicate=replicate,
        score=frame["score"].to_numpy()[kept],
        split=split,
        seed=dense(seed[rows]),
        partition=partition,
        labels=tuple(", ".join(words) for words in zip(*parts, strict=True)),
        seeded=seeded,
        partitioned="partition" in frame,
        folds=int(max(folds, frame.attrs.get("folds", 1))) if "partition" in frame else 1,
        notes=tuple(notes),
    )


def cross_validations(runs: Runs) -> NDArray:
    """Scores of shape (configurations, partitions, folds); NaN where a partition is unfinished.

    Each split counts once, with the seed that most configurations ran. Without partitions of
    two or more folds, there are no partitions in the result.
    """
    if runs.folds < 2:
        return np.empty((len(runs.configs), 0, 1))
    order = np.lexsort((-np.bincount(runs.replicate), runs.split))
    replicates = order[np.unique(runs.split[order], return_index=True)[1]]
    partition = runs.partition[replicates]
    # Splits are numbered partition by partition.
    scores = runs.grid()[:, replicates[np.bincount(partition)[partition] == runs.folds]]
    scores = scores.reshape(len(runs.configs), -1, runs.folds)
    scores[np.isnan(scores).any(axis=2)] = np.nan
    return scores[:, ~np.isnan(scores).all(axis=(0, 2))]


def dense(*keys: NDArray) -> NDArray:
    """Codes 0, 1, 2, … for the combinations of the keys that occur, in sorted order."""
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        codes = codes * (int(key.max(initial=0)) + 1) + key
        if 0 <= codes.min(initial=0) <= codes.max(initial=0) < 4 * len(codes) + _FEW_CODES:
            codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]  # much faster than factorize
        else:
            codes = pd.factorize(codes, sort=True)[0]
    return codes


def require_two(a: object, b: object) -> tuple[str, str]:
    if str(a) == str(b):
        raise InputError(f"Both configurations are {str(a)!r}. Name two different ones.")
    return str(a), str(b)


def require_config(configs: pd.Index, name: str) -> None:
    if name not in configs:
        near = get_close_matches(name, list(configs[:5000])) or list(configs[:3])
        raise InputError(
            f"No configuration {name!r} has a score. Some that do: {', '.join(map(repr, near))}."
        )


def _require_copies(frame: pd.DataFrame, run: NDArray) -> None:
    """Rows of one run must agree, since choosing between them could decide any result."""
    differs = frame["score"] != frame["score"].groupby(run).transform("first")
    if differs.any():
        key = frame[differs].filter(["config", "partition", "split", "seed"]).iloc[0]
        raise InputError(
            f"{differs.sum():,} rows repeat another's key with a different score, such as "
            f"{', '.join(f'{name} {value}' for name, value in key.items())}. Keep one row for each "
            "run, or give further runs seeds of their own."
        )


def _codes(frame: pd.DataFrame, column: str) -> tuple[NDArray, pd.Index]:
    if column not in frame:
        return np.zeros(len(frame), np.int64), pd.RangeIndex(1)
    return pd.factorize(frame[column], sort=True, use_na_sentinel=False)


def _seeds_are_private(config: NDArray, split: NDArray, seed: NDArray, repeat: NDArray) -> bool:
    """Whether each run drew a seed of its own, so that equal seeds are mere coincidence."""
    if config.max(initial=0) == 0:
        return False
    replicates = dense(split, seed).max() + 1
    if replicates <= dense(split, repeat).max() + 1:
        return False
    return bool(replicates == len(config) or np.bincount(seed).mean() < min(2, config.max() / 10))
