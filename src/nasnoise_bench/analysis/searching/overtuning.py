"""What a search loses by going on after the answer that was truly its best."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.estimate import Estimate, share_interval
from nasnoise_bench.analysis.inputs.arguments import number
from nasnoise_bench.analysis.inputs.tidy_results import require_columns, require_numbers
from nasnoise_bench.analysis.searching.landscapes import parts_of
from nasnoise_bench.analysis.searching.searchers import search_points
from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import FOLDS

_LABELS = ("task", "searcher", "algorithm", "setup", "replicate", "seed", "run", "landscape")
_CHANGES_TO_SHOW_DIRECTION = 10


@dataclass(frozen=True)
class SearcherOvertuning:
    """One searcher of an `Overtuning`. A figure needs two runs, or is None.

    Attributes:
        searcher: Its name.
        runs: The number of its runs.
        overtuning: Their mean overtuning, in units of the score.
        overtuned: The share of its runs with any overtuning.
        improved: The runs that gained at least `least_gain`, and so have a relative overtuning.
        median_relative: The median relative overtuning of the improved runs; None without any.
        severe: The share of the improved runs that ended worse than they began.
    """

    searcher: str
    runs: int
    overtuning: Estimate | None
    overtuned: Estimate | None
    improved: int
    median_relative: float | None
    severe: Estimate | None


@dataclass(frozen=True, eq=False)
class Overtuning:
    """What `overtuning` finds. `found["tpe, cv"]` gives one searcher.

    Attributes:
        score: The column that judged the answers.
        searchers: The figures of each searcher.
        runs: A row for each run: its labels, `searcher`, `landscape`, `budget`, `overtuning`,
            `gain` and `relative_overtuning`. `compare_searchers` takes these rows, with
            `score="overtuning"` and `minimize=True`.
        notes: What was left out or assumed.
    """

    score: str
    searchers: tuple[SearcherOvertuning, ...]
    runs: pd.DataFrame = field(repr=False)
    notes: tuple[str, ...]

    def __getitem__(self, searcher: str) -> SearcherOvertuning:
        return {entry.searcher: entry for entry in self.searchers}[searcher]

    @property
    def summary(self) -> str:
        """The finding, in words."""
        lost, relative = self.runs["overtuning"], self.runs["relative_overtuning"].dropna()
        text = (
            f"In {(lost > 0).sum():,} of {len(lost):,} runs, an earlier answer had a better "
            f"{self.score.replace('_', ' ')} than the last. The mean loss is {lost.mean():.3g}."
        )
        if relative.empty:
            return text
        return (
            f"{text} Of the {len(relative):,} that had improved on their first answer, "
            f"{(relative > 1).sum():,} ended below it."
        )


def overtuning(
    frame: pd.DataFrame,
    *,
    score: str | None = None,
    budget: float | None = None,
    least_gain: float = 0.001,
    minimize: bool = False,
) -> Overtuning:
    """Overtuning and relative overtuning, as Schneider, Bischl and Feurer (2025) define them.

    A run's overtuning is how far its last answer scores below the best of its answers so far, on
    data that the search never saw. Its gain is how far that best answer lies above its first.
    Relative overtuning is overtuning over gain: above 1, the run ended worse than it began.

    Args:
        frame: What `search.trajectory_frame(runs)` gives. Join several tables' with a column
            `task`; the figures are then means over the tasks.
        score: The column that judges an answer. By default `test_score`, or `independent_score`
            if no answer has a test score.
        budget: Read each run after this many trainings. A run that ended earlier keeps its last
            answer. By default, each is read at its end.
        least_gain: Runs that gained less have no relative overtuning, which would be unstable.
            The default is the authors', for scores between 0 and 1.
        minimize: Whether lower scores are better.

    Returns:
        The figures of each run, and of each searcher.

    Examples:
        >>> import pandas as pd
        >>> run = pd.DataFrame({"algorithm": "random", "trainings": [1, 2, 3]})
        >>> found = overtuning(run.assign(test_score=[0.70, 0.80, 0.78]))
        >>> found.runs[["overtuning", "relative_overtuning"]].round(2).to_dict("records")
        [{'overtuning': 0.02, 'relative_overtuning': 0.2}]
    """
    require_columns(frame, "trainings")
    if score is None:
        tested = "test_score" in frame and frame["test_score"].notna().any()
        score = "test_score" if tested else "independent_score"
    require_columns(frame, "searcher" if "searcher" in frame else "algorithm", score)
    require_numbers(frame, "trainings", score, *parts_of(score), "search_score")
    if not (least_gain := number(least_gain, "least_gain")) > 0:
        raise InputError(f"least_gain is {least_gain:g}. Give a positive score, such as 0.001.")
    budget = frame["trainings"].max() if budget is None else number(budget, "budget")
    sign = -1 if minimize else 1
    steps, run, started = _steps(frame, score, budget)
    _require_direction(steps, run, sign)

    merit = sign * steps[score].astype(float)
    best, first = (merit.groupby(run).agg(how).to_numpy() for how in ("idxmax", "first"))
    last = np.flatnonzero(np.diff(run, append=-1))
    runs = _with_searcher_and_landscape(steps.iloc[last])
    scores = sign * steps.reindex(columns=[score, *parts_of(score)]).astype(float).to_numpy()
    runs[["overtuning", *parts_of("overtuning")]] = scores[best] - scores[last]
    runs["budget"], runs["gain"] = budget, scores[best, 0] - first
    enough = runs["gain"].where(runs["gain"] >= least_gain)
    runs["relative_overtuning"] = runs["overtuning"] / enough

    notes = []
    if late := started - len(runs):
        notes.append(f"{late:,} runs had no answer after {budget:,g} trainings.")
    if runs["landscape"].nunique() == 1 < len(runs):
        notes.append("All runs saw one landscape, so the intervals hold for its noise alone.")
    return Overtuning(score, _searchers(runs), runs, tuple(notes))


def _steps(frame: pd.DataFrame, score: str, budget: float) -> tuple[pd.DataFrame, np.ndarray, int]:
    """The rows within the budget in their order, each one's run, and the number of all runs."""
    labels = [label for label in _LABELS if label in frame]
    run = frame.groupby(labels, dropna=False, observed=True).ngroup().to_numpy()
    step = frame["evaluation" if "evaluation" in frame else "trainings"].to_numpy()
    order = np.lexsort((step, run))
    if np.any((np.diff(run[order]) == 0) & (np.diff(step[order]) == 0)):
        raise InputError(
            "Several runs have the same labels. Pass all runs of a table to one call of "
            "trajectory_frame, and tell tables apart by a column 'task'."
        )
    order = order[frame["trainings"].to_numpy()[order] <= budget]
    if not len(order):
        raise InputError("No run has an answer within the budget. Give more trainings.")
    used = [*labels, "best_arch", "search_score", score, *parts_of(score)]
    used += parts_of("independent_score")
    steps = frame.filter(dict.fromkeys(used)).iloc[order].reset_index(drop=True)
    if unscored := len(np.unique(run[order][~np.isfinite(steps[score].astype(float))])):
        raise InputError(
            f"In {unscored:,} runs, some answer has no {score}, so the best answer is not known. "
            "Search a table that holds those trainings, or name another column as score."
        )
    return steps, run[order], int(run.max()) + 1


def _require_direction(steps: pd.DataFrame, run: np.ndarray, sign: int) -> None:
    """Refuses a wrong `minimize`, which shows as search scores that only ever get worse."""
    if not {"best_arch", "search_score"} <= set(steps):
        return
    switched = (np.diff(run) == 0) & (np.diff(pd.factorize(steps["best_arch"])[0]) != 0)
    changes = sign * np.diff(steps["search_score"].astype(float))[switched]
    if len(changes) >= _CHANGES_TO_SHOW_DIRECTION and np.all(changes < 0):
        raise InputError(
            f"Each new answer has a {'lower' if sign > 0 else 'higher'} search score than the one "
            f"before. Pass minimize={sign > 0}."
        )


def _with_searcher_and_landscape(last: pd.DataFrame) -> pd.DataFrame:
    """The runs' labels, with `searcher` and `landscape` as `search.answer_frame` gives them."""
    runs = last.filter(_LABELS).reset_index(drop=True)
    if "searcher" not in runs:
        names = runs.filter(["algorithm", "setup"]).to_numpy()
        runs["searcher"] = [", ".join(map(str, row[pd.notna(row)])) for row in names]
    if "landscape" not in runs:
        known = last.reindex(columns=["replicate", "setup", parts_of("independent_score")[0]])
        replicate, setup, part = (known[column] for column in known)
        # The folds of a partition share their held-out scores, so they form one landscape.
        folds = np.where(part.notna() | setup.isin(["cv", "3cv"]), FOLDS, 1)
        runs["landscape"] = replicate.astype(float).fillna(0).to_numpy(int) // folds
    return runs


def _searchers(runs: pd.DataFrame) -> tuple[SearcherOvertuning, ...]:
    found = []
    for searcher, own in runs.groupby("searcher", observed=True):
        improved = own.dropna(subset="relative_overtuning")
        relative, mean = improved["relative_overtuning"], _mean(own, "overtuning")
        found.append(
            SearcherOvertuning(
                searcher=str(searcher),
                runs=len(own),
                overtuning=mean and mean.clipped(),
                overtuned=_share(own, own["overtuning"] > 0),
                improved=len(improved),
                median_relative=float(relative.median()) if len(relative) else None,
                severe=_share(improved, relative > 1),
            )
        )
    return tuple(found)


def _mean(runs: pd.DataFrame, column: str) -> Estimate | None:
    """The column's mean over the landscapes, or over the runs if there is only one landscape."""
    if len(runs) < 2:
        return None
    if runs["landscape"].nunique() == 1:
        runs = runs.drop(columns="landscape")
    return search_points(runs, score=column, by_task="task" in runs)[0].score


def _share(runs: pd.DataFrame, outcomes: pd.Series) -> Estimate | None:
    if not (mean := _mean(runs.assign(outcome=outcomes), "outcome")):
        return None
    # Landscapes can agree by chance, so the interval is never narrower than for independent runs.
    floor = share_interval(mean.value, len(runs))
    return Estimate(mean.value, min(mean.low, floor.low), max(mean.high, floor.high)).clipped(0, 1)
