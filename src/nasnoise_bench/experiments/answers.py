"""What runs answered at each budget, and how those answers score on replicates that were hidden."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis import overtuning
from nasnoise_bench.analysis.searching.landscapes import parts_of
from nasnoise_bench.experiments.regret import HIDDEN_PARTITIONS
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.search import Run, answer_frame
from nasnoise_bench.store.standard import StandardView

OVERTUNING = ["overtuning", *parts_of("overtuning"), "relative_overtuning"]

_TEST_SCORES = ["test_score", *parts_of("test_score")]
_HIDDEN_REPLICATES = np.add.outer(FOLDS * HIDDEN_PARTITIONS, range(FOLDS))


def answer_rows(runs: Sequence[Run], budgets: Iterable[int]) -> pd.DataFrame:
    """The `answer_frame` of one searcher's runs, with further columns: how many configurations a
    run had seen, whether any training was simulated, whether it stalled, and its overtuning."""
    rows = answer_frame(runs, sorted(budgets))
    places = {(run.seed, run.run): place for place, run in enumerate(runs)}
    owners = np.array([places[key] for key in zip(rows["seed"], rows["run"], strict=True)], int)
    own = [runs[place] for place in owners]
    paid = zip(own, rows["evaluations"], strict=True)
    return rows.assign(
        landscape=rows["replicate"] // FOLDS,  # This holds even before hidden scores are stored.
        architectures=[float(len(set(run.trajectory.archs[:count]))) for run, count in paid],
        simulated=[bool(run.sources["surrogate"]) for run in own],
        stalled=[run.stalled for run in own],
        **dict(zip(OVERTUNING, _overtuning(own, rows["evaluations"]).T, strict=True)),
    )


def _overtuning(runs: Sequence[Run], evaluations: Iterable[int]) -> NDArray:
    """Each run's overtuning on test subjects after its evaluations. All are NaN if any answer
    lacks a test score.

    Only the first, the best and the last answer matter, so repeats of an answer are left out.
    """
    steps = []
    for place, (run, count) in enumerate(zip(runs, evaluations, strict=True)):
        answers = run.trajectory.best_archs[:count] or (run.trajectory.first_answer or run.arch,)
        for step, arch in enumerate((*dict.fromkeys(answers), answers[-1])):
            _, parts = run.held_out_parts.get(arch, (None, [np.nan] * (len(_TEST_SCORES) - 1)))
            steps.append((place, step, run.held_out[arch][1], *parts))
    frame = pd.DataFrame(steps, columns=["run", "trainings", *_TEST_SCORES], dtype=float)
    if frame.empty or frame["test_score"].isna().any():
        return np.full((len(runs), len(OVERTUNING)), np.nan)
    # Only the figures of single runs are used, so the searcher and the landscape do not matter.
    return overtuning(frame.assign(searcher="", landscape=0)).runs[OVERTUNING].to_numpy()


class HiddenScores:
    """What each stored configuration scores on the replicates that a landscape hides.

    `scores[name]` has the shape (configurations, landscapes, 4): the mean, and then the mean on
    each hidden partition. It is NaN where a training is missing.
    """

    def __init__(self, view: StandardView) -> None:
        self.archs = pd.Index(view.archs)
        dice, tested = (view.matrix(name)[:, _HIDDEN_REPLICATES] for name in ("dice", "test_dice"))
        independent = dice.mean(axis=(2, 3))
        # With fewer test subjects than groups, some replicates have none to score.
        counts = np.where(np.isnan(independent), 0, np.isfinite(tested).sum(axis=(2, 3)))
        test = np.nansum(tested, axis=(2, 3)) / np.where(counts, counts, np.nan)
        self.scores = {
            "independent_score": np.dstack([independent, dice.mean(axis=3)]),
            "test_score": np.dstack([test, tested.mean(axis=3)]),
        }

    def of(self, archs: Sequence[str], name: str) -> NDArray:
        places = self.archs.get_indexer(archs)
        assert (places >= 0).all()
        return self.scores[name][places]

    def added_to(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add the held-out columns of `answer_frame` to rows that have `arch` and `landscape`."""
        columns: dict[str, NDArray] = {}
        for name in self.scores:
            values = self.of(rows["arch"], name)[np.arange(len(rows)), rows["landscape"]]
            columns |= dict(zip([name, *parts_of(name)], values.T, strict=True))
        return rows.assign(independent_source="table", **columns)
