"""Tidy results: the one form that every statistic reads."""

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.inputs.arguments import require_frame
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import FOLDS

MAX_RESULTS = 5_000_000
MAX_SCORE = 1e70  # fourth powers of scores must stay finite
STREAMS = ("init_seed", "order_seed", "augment_seed", "search_seed")
_KEYS = ("split", "seed", "partition", *STREAMS)


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Brings results into the columns that every statistic reads.

    For a table, `split` is 5 · partition + fold, and `seed` reads "init/order/augment" where a
    training's three seeds differ. `attrs["folds"]` says how many folds a whole partition has,
    because the rows of an unfinished table do not show that.

    Args:
        frame: One row a run, with `config`, `score` and any of `split`, `seed` and `partition`.
            Or a table's trainings, as `to_pandas` gives them.

    Returns:
        Those columns alone. A score that is not finite becomes NaN: a failed run.

    Examples:
        >>> import pandas as pd
        >>> tidy(pd.DataFrame({"config": [1, 2], "score": [0.8, float("inf")], "host": "a"}))
          config  score
        0      1    0.8
        1      2    NaN
    """
    require_frame(frame)
    if len(frame) > MAX_RESULTS:
        raise InputError(
            f"There are {len(frame):,} results, and the limit is {MAX_RESULTS:,}. "
            "Analyse a random sample of the configurations."
        )
    folds = frame.attrs.get("folds")
    if "config" not in frame and "arch" in frame:
        frame, folds = _from_trainings(frame), FOLDS
    require_columns(frame, "config", "score")
    if frame["config"].isna().any():
        raise InputError("Some results have no configuration. Name or remove those rows.")
    score = numeric_scores(frame)
    score = score.where(np.isfinite(score))
    keys = {key: frame[key] for key in _KEYS if key in frame and frame[key].notna().any()}
    if "seed" not in keys and (streams := [keys[name] for name in STREAMS if name in keys]):
        keys["seed"] = _joint_seed(*streams)
    if "partition" in keys and "split" not in keys:
        keys["split"] = keys["partition"]
    keys = {key: keys[key] for key in _KEYS if key in keys}
    columns = {"config": frame["config"].astype(str), **keys, "score": score}
    frame = pd.DataFrame(columns).reset_index(drop=True)
    frame.attrs = {"folds": folds} if folds else {}
    return frame


def numeric_scores(frame: pd.DataFrame) -> pd.Series:
    try:
        score = pd.to_numeric(frame["score"]).astype("float64")
    except (TypeError, ValueError) as error:
        raise InputError(f"The scores must be numbers: {error}.") from None
    if score[np.isfinite(score)].abs().max() > MAX_SCORE:
        raise InputError(f"A score is beyond {MAX_SCORE:g}. Leave the scores of failed runs blank.")
    return score


def require_columns(frame: pd.DataFrame, *columns: str) -> None:
    require_frame(frame)
    if absent := [column for column in columns if column not in frame]:
        raise InputError(
            f"The results have no column {' or '.join(map(repr, absent))}. "
            f"Rename your columns so that they include: {', '.join(columns)}."
        )


def require_numbers(frame: pd.DataFrame, *columns: str) -> None:
    for name, column in frame.filter(dict.fromkeys(columns)).items():
        try:
            numbers = column.astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The column {name!r} must hold numbers: {error}.") from None
        if np.isinf(numbers).any():
            raise InputError(
                f"The column {name!r} holds an infinite value. Give a finite one: for a failed "
                "run, the worst possible score."
            )


def _from_trainings(frame: pd.DataFrame) -> pd.DataFrame:
    require_columns(frame, "arch", "partition", "fold", "dice")
    split = FOLDS * frame["partition"].astype("int64") + frame["fold"].astype("int64")
    return frame.assign(config=frame["arch"], score=frame["dice"], split=split)


def _joint_seed(first: pd.Series, *others: pd.Series) -> pd.Series:
    apart = np.any([first != other for other in others], axis=0)
    if not apart.any():
        return first
    names = first.astype(str)
    return names.where(~apart, names.str.cat([other.astype(str) for other in others], sep="/"))
