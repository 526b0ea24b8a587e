"""What per-case scores add to a comparison of runs: equal cases, and the error from subjects."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.estimate import Estimate, t_quantile
from nasnoise_bench.analysis.inputs.case_scores import REPLICATE_KEYS, CaseScores, paired_cases
from nasnoise_bench.analysis.win_rate import wins
from nasnoise_bench.wording import listed

RESAMPLES = 1000


def comparable_runs(
    frame: pd.DataFrame, cases: pd.DataFrame, scores: CaseScores
) -> tuple[pd.DataFrame, list[str]]:
    """The tidy results of the two models in `scores`, and notes on how they were scored.

    The runs in `frame` are used unless a case failed, the runs cover different cases, or a model
    has no scored run. Then each run is scored anew, on the cases that the two models share.
    """
    frame = frame[frame["config"].isin(scores.models)]
    rows = pd.concat(
        [pd.DataFrame(vars(model)).assign(config=name) for name, model in scores.models.items()],
        ignore_index=True,
    )
    shared, failed = _in_every_run(rows), bool(rows["failed"].any())
    # Runs on different splits differ in their cases by design, unless no split is shared.
    apart = rows.groupby("split")["config"].nunique().max() < 2
    unequal = not shared.all() or (apart and any(n.missing for n in scores.counts.values()))
    if not (unequal or failed) and frame["config"][frame["score"].notna()].nunique() == 2:
        return frame, []

    pair = paired_cases([model[shared[rows["config"] == n]] for n, model in scores.models.items()])
    runs = pd.concat(
        pd.DataFrame(vars(model)).assign(config=name)
        for name, model in zip(scores.models, pair, strict=True)
    )
    runs = runs.groupby(["config", *REPLICATE_KEYS], as_index=False)["score"].mean()
    keys = [key for key in REPLICATE_KEYS if key in cases and cases[key].notna().any()]
    runs = runs[["config", *keys, "score"]]
    if len(runs) and frame["score"].isna().any() and set(keys) <= set(frame):
        # The failed runs in `frame` are matched by their keys, so the codes become labels again.
        names = cases["config"].astype(str)
        labels = pd.concat(cases.loc[names == name, keys] for name in scores.models)
        for key in keys:
            runs[key] = runs[key].map(dict(zip(rows[key], labels[key], strict=True)))
        runs = _with_failed_runs(runs, frame[runs.columns])
    runs.attrs = frame.attrs
    note = "A run's score is its mean over the cases that the two share"
    return runs, [f"{note}{', with each failure at its worst' * failed}."]


def lacking_splits(frame: pd.DataFrame, a: str, b: str) -> list[str]:
    """Notes on the splits that only one of the two ran, such as a fold that never finished."""
    if "split" not in frame:
        return []
    ours, theirs = (pd.Index(frame["split"][frame["config"] == name].dropna()) for name in (a, b))
    if ours.intersection(theirs).empty:
        return []
    return [
        f"{name} has no run on split {listed(lacking.tolist())}."
        for name, lacking in ((a, theirs.difference(ours)), (b, ours.difference(theirs)))
        if len(lacking)
    ]


def _with_failed_runs(runs: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """Adds the failed runs of `frame` that left no per-case scores, so that they still lose."""
    keys = list(runs.columns.drop("score"))
    runs, frame = (
        part.assign(repeat=part.groupby(keys, dropna=False, observed=True).cumcount())
        for part in (runs, frame.sort_values("score", na_position="last"))
    )
    both = pd.concat([runs, frame[frame["score"].isna()]], ignore_index=True)
    return both.drop_duplicates([*keys, "repeat"], ignore_index=True).drop(columns="repeat")


def _in_every_run(rows: pd.DataFrame) -> np.ndarray:
    """Marks the rows whose case and class every run of their split has.

    A run with under half the rows of its model's fullest run broke off, and is left out.
    """
    by_run = rows.groupby(["config", "split", "seed"])
    rows = rows.assign(run=by_run.ngroup(), size=by_run["item"].transform("size"))
    whole = rows[2 * rows["size"] >= rows.groupby(["config", "split"])["size"].transform("max")]
    runs = whole.groupby("split")["run"].transform("nunique")
    holders = whole.groupby(["split", "item"])["run"].transform("nunique")
    return (holders == runs).reindex(rows.index, fill_value=False).to_numpy()


@dataclass(frozen=True)
class SubjectBootstrap:
    """A `Comparison`'s figures, with intervals that allow for another draw of subjects.

    Attributes:
        subjects: The number of subjects.
        probability: The chance that a run of A beats a run of B.
        advantage: A's mean lead.
    """

    subjects: int
    probability: Estimate
    advantage: Estimate


def subject_bootstrap(
    scores: CaseScores,
    a: str,
    b: str,
    minimize: bool,
    probability: Estimate,
    advantage: Estimate,
    rng: np.random.Generator,
) -> SubjectBootstrap | None:
    """Widens the intervals by the error of the mean lead over resampled subjects.

    Resampling cannot see the noise of a training, which all its cases share; so the two errors
    are added. None unless both configurations scored two subjects on two replicates.
    """
    ours, theirs = (
        pd.DataFrame(vars(model)).set_index(["split", "seed", "subject", "case"])["score"]
        for model in paired_cases([scores.models[a], scores.models[b]])
    )
    leads = (theirs - ours if minimize else ours - theirs).dropna()
    by_subject = leads.groupby("subject")
    sums, counts = by_subject.sum().to_numpy(), by_subject.size().to_numpy()
    by_replicate = leads.groupby(["split", "seed"]).mean().to_numpy()
    if (subjects := len(sums)) < 2 or len(by_replicate) < 2:
        return None
    picks = (rng.integers(subjects, size=subjects) for _ in range(RESAMPLES))
    error = np.std([sums[pick].sum() / counts[pick].sum() for pick in picks])
    margin = t_quantile(subjects - 1) * error * np.sqrt(subjects / (subjects - 1))
    # Another cohort would move the lead on every replicate alike.
    now, down, up = (wins(by_replicate + shift).mean() for shift in (0, -margin, margin))
    return SubjectBootstrap(
        subjects,
        probability.widened(now - down, up - now).clipped(0, 1),
        advantage.widened(margin, margin),
    )
