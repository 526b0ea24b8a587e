"""What a file's scores mean: which way is better, which values mark a failure, and their scale."""

from pathlib import Path

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing import vocabulary
from nasnoise_bench.formats.importing.case_means import numbered
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.vocabulary import UNNAMED, words
from nasnoise_bench.formats.results import REPLICATE_COLUMNS
from nasnoise_bench.formats.results.fields import labels
from nasnoise_bench.wording import counted, listed

_GENERAL = {"unnamed", "score", "scores", "value", "values", "result", "results"}
# In a file's name, "msd" or "hd" may as well be a dataset or a model.
_PLAIN_DISTANCES = {"hd95", "95hd", "hausdorff", "hausdorff95", "assd"}
_NINES = [sign * (10**digits - 1) for digits in range(3, 10) for sign in (1, -1)]
_ROUND = (-1, -9, -99, -100, -1000, 99)
_HUGE = 1e6
_CLEAR_SKEW = 3  # standard errors


def measure_of(score: str, frame: pd.DataFrame, choices: Choices, files: list[Path]) -> str:
    """What the scores measure.

    For a name as general as "value", a column "metric" or a file name such as hd95.csv may tell.
    """
    if not set(words(score)) <= _GENERAL:
        return score
    conditions = (condition.partition("=") for condition in choices.where)
    names = [value.strip() for name, _, value in conditions if vocabulary.lists_measures(name)]
    held = (labels(frame[n].drop_duplicates()) for n in frame if vocabulary.lists_measures(n))
    names += [values.iloc[0] for values in held if len(values) == 1]
    names += sorted(_PLAIN_DISTANCES.intersection(*(words(file.name) for file in files)))
    stems = {file.name.partition(".")[0] for file in files}
    if score == UNNAMED and len(stems) == 1 and vocabulary.is_only_a_measure(min(stems)):
        names += stems
    return next((name for name in names if name), score)


def title_of_measure(measure: str) -> str | None:
    """The title for the axes of plots, or None if the name says no more than "score"."""
    is_known = any(map(vocabulary.names_a_measure, set(words(measure)) - _GENERAL - {"minimize"}))
    return measure if is_known else None


def is_minimized(measure: str, rows: pd.DataFrame, files: list[Path], remarks: Remarks) -> bool:
    if (lower := vocabulary.lower_is_better(measure)) is not None:
        return lower
    if measure != UNNAMED:
        cause = f"The name {listed([measure])} does not show"
    elif _look_like_accuracies(rows) and not _all_end_in_a_loss(files):
        remarks.notes.append("The scores have no name, and lie where accuracies and Dice do.")
        return False
    else:
        cause = "The scores have no name that shows"
    raise InputError(f"{cause} whether lower or higher is better. Give --minimize or --maximize.")


def _look_like_accuracies(rows: pd.DataFrame) -> bool:
    """Whether the scores are fractions or percentages, mostly above half, with no long upper tail.

    Configurations crowd near the best score that can be reached, and trail off toward the worst.
    """
    rows = rows[np.isfinite(rows["score"]) & ~rows["score"].isin([*_NINES, -1])]
    scores = rows["score"].to_numpy()
    whole = 1 if (scores <= 1).all() else 100
    is_within = ((scores >= 0) & (scores <= whole)).all()
    means = rows.groupby("config")["score"].mean()
    trails_upward = means.skew() * np.sqrt(len(means) / 6) > _CLEAR_SKEW
    return bool(is_within and 2 * np.sum(scores > whole / 2) > len(scores) and not trails_upward)


def _all_end_in_a_loss(files: list[Path]) -> bool:
    """Whether every file's name ends in a loss, as cifar_loss.csv does.

    One is not enough: beside dice.csv, focal_loss.csv is more likely a model.
    """
    endings = ("".join(words(file.name.partition(".")[0])[-1:]) for file in files)
    return all(map(vocabulary.lower_is_better, endings))


def as_meant(
    rows: pd.DataFrame, measure: str, minimize: bool, choices: Choices, remarks: Remarks
) -> pd.DataFrame:
    """The long form with NaN for each failure, on one scale, and with errors made absolute."""
    scores = rows["score"].to_numpy()
    if choices.failed != "none":
        failed = _markers(scores, measure)
        if choices.failed not in (None, "blank"):
            failed |= scores == float(str(choices.failed))
        if minimize:
            failed[~failed] = _empty_predictions(rows[~failed], measure)
        if failed.any():
            values = listed([f"{value:g}" for value in np.unique(scores[failed])], 3)
            remarks.notes.append(
                f"{values} marks a failure, in {counted(int(failed.sum()), 'place')}. If it is a "
                "real score, give --failed none."
            )
        scores = np.where(failed, np.nan, scores)
    if minimize and vocabulary.names_an_error(measure) and (scores < 0).any():
        remarks.notes.append(f"{listed([measure])} has a sign, and counts by its size.")
        scores = np.abs(scores)
    rows = rows.drop(columns="overlap", errors="ignore").assign(score=scores)
    if choices.percent or (choices.percent is None and vocabulary.may_be_a_share(measure)):
        return _on_one_scale(rows, choices, remarks)
    return rows


def _markers(scores: np.ndarray, measure: str) -> np.ndarray:
    """Finds the failure markers: round values, such as -999, far outside the other scores."""
    finite = np.isfinite(scores)
    is_nines, size = np.isin(scores, _NINES), np.abs(np.where(finite, scores, 0))
    is_huge = (size >= _HUGE) & (size % 1 == 0)
    suspect = is_nines | is_huge | np.isin(scores, _ROUND)
    # Where no other score is negative, a whole negative one is a marker, unless it is a count.
    is_whole, unsigned = size % 1 == 0, np.zeros(len(scores), dtype=bool)
    is_size = vocabulary.names_a_distance(measure) or vocabulary.names_a_share(measure)
    if (is_size or not is_whole.all()) and not vocabulary.may_be_negative(measure):
        unsigned = finite & (scores < 0) & is_whole[scores < 0].all() & (scores > 0).any()
    if not suspect.any() or not len(rest := scores[finite & ~suspect & ~unsigned]):
        return unsigned
    low, high = rest.min(), rest.max()
    is_far = size > np.where(is_huge, 100, 10) * max(-low, high)
    is_far |= is_nines & (np.maximum(low - scores, scores - high) > high - low)
    if vocabulary.names_a_share(measure):  # 99 is a percentage, whatever the rest are
        is_far &= scores != 99
    return unsigned | (suspect & is_far)


def _empty_predictions(rows: pd.DataFrame, measure: str) -> pd.Series:
    """Marks the distances of 0 that many tools write for an empty prediction, whose Dice is 0."""
    zero, is_distance = rows["score"] == 0, vocabulary.names_a_distance(measure)
    if is_distance and "overlap" in rows:
        return zero & (rows["overlap"] == 0)
    others = rows["score"][rows["score"] != 0].dropna()
    if zero.any() and len(others) and (is_distance or others.min() > others.median() / 2 > 0):
        raise InputError(
            f"{listed([measure])} is exactly 0 in {counted(int(zero.sum()), 'place')}, which may "
            "be a perfect result or a failure. Give --failed 0 for failures, or --failed none."
        )
    return zero & False


def _on_one_scale(rows: pd.DataFrame, choices: Choices, remarks: Remarks) -> pd.DataFrame:
    scores = rows["score"].where(np.isfinite(rows["score"]))
    if not (scores > 1).any() or not (choices.percent or (scores < 1).any()):
        return rows
    # A single case of 0.5% is no fraction, so each run is judged as a whole.
    key = [name for name in ("config", *REPLICATE_COLUMNS, "class") if name in rows]
    run = numbered(rows, key) if {"case", "step"} & set(rows) else np.arange(len(rows))
    if choices.percent:
        is_percent = (scores > 1) | (scores.groupby(run).transform("median") > 1)
        remarks.notes.append("Percentages are read as fractions: 85 is 0.85.")
        return rows.assign(score=rows["score"].mask(is_percent, rows["score"] / 100))
    tops = scores.groupby(run).max()
    small, large = tops[tops.between(0, 1, "neither")], tops[tops > 1]
    is_apart = 10 * small.max() < large.min() and large.max() <= 100
    if is_apart and 25 < large.median() / small.median() < 400:
        raise InputError(
            f"Some scores look like fractions ({small.median():.3g}) and others like percentages "
            f"({large.median():.3g}). Give --percent if those above 1 are percentages, or "
            "--no-percent if all are on one scale."
        )
    return rows
