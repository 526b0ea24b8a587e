"""Per-case scores by model, which tell failures from cases with nothing to measure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.additive import group_means
from nasnoise_bench.analysis.inputs.arguments import require_frame
from nasnoise_bench.analysis.inputs.failures import failed_cases, worst_scores
from nasnoise_bench.analysis.inputs.runs import dense, require_config
from nasnoise_bench.analysis.inputs.tidy_results import numeric_scores, require_columns
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import counted, listed

MAX_CASE_SCORES = 20_000_000
REPLICATE_KEYS = ("partition", "split", "seed")


@dataclass(frozen=True)
class ScoreCounts:
    """What a model lacks. `nan`, `infinite` and `failed` count scores, of every run and class.

    Attributes:
        config: The model's name.
        cases: The cases that it has a row for.
        missing: The cases that only other models have.
        nan: Its scores that are NaN.
        infinite: Its scores that are infinite.
        failed: Its NaN or infinite scores on cases where there was something to measure.
    """

    config: str
    cases: int
    missing: int
    nan: int
    infinite: int
    failed: int


@dataclass(frozen=True)
class ModelScores:
    """A model's rows as codes, which mean the same for all models.

    A failed score is replaced by its class's worst score. A score with nothing to measure is NaN.
    """

    partition: NDArray
    split: NDArray
    seed: NDArray
    subject: NDArray
    case: NDArray
    label: NDArray  # the class
    item: NDArray  # the case and class
    score: NDArray
    failed: NDArray

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: NDArray) -> "ModelScores":
        return ModelScores(*(column[rows] for column in vars(self).values()))

    def case_means(self) -> "ModelScores":
        """One row a run and case: the mean over the classes that have a score."""
        rows = self[~np.isnan(self.score)]
        visit = dense(rows.split, rows.seed, rows.case)
        first = np.unique(visit, return_index=True)[1]
        return replace(rows[first], score=group_means(rows.score, visit))

    def by_class(self) -> dict[int, "ModelScores"]:
        return {label: self[rows] for label, rows in _groups(self.label)}


@dataclass(frozen=True)
class CaseScores:
    models: dict[str, ModelScores]
    counts: dict[str, ScoreCounts]
    classes: tuple[str, ...]  # empty without classes
    minimize: bool
    worst_is_zero: bool
    worst: NDArray  # the score of a failed or wholly missed case, in each class

    def cost_of_miss(self, model: ModelScores) -> float:
        """What the model loses on a case, on average, by wholly missing it."""
        return abs(float(np.nanmean(model.score - self.worst[model.label])))

    def notes(self, names: Sequence[str]) -> list[str]:
        """Notes that tell the user how the missing scores of these models are treated."""
        counts, notes = [self.counts[name] for name in names], self._uneven_classes(names)
        if failed := sum(count.failed for count in counts):
            worst = "0" if self.worst_is_zero else "one whole range beyond the worst score"
            notes.append(
                f"A NaN or infinite score on a case that others scored is a failure ({failed:,} "
                f"in all). It loses that case, and its worst case is {worst}."
            )
        if empty := sum(count.nan + count.infinite for count in counts) - failed:
            notes.append(
                f"NaN or infinite scores are left out where no model has a score"
                f"{' above 0' * self.worst_is_zero}, as when a case lacks the class "
                f"({empty:,} in all)."
            )
        return notes

    def _uneven_classes(self, names: Sequence[str]) -> list[str]:
        if len(self.classes) < 2:
            return []
        models = in_common([self.models[name] for name in names], "case")
        common = in_common(models)[0].item
        lone = np.concatenate([model.label[~np.isin(model.item, common)] for model in models])
        if not len(lone):
            return []
        classes = listed([self.classes[label] for label in np.unique(lone)])
        return [
            f"Where a model has no row for a class of a case, that class is left out for all: "
            f"{counted(len(lone), 'score')} of {classes}. Check that classes are spelt alike."
        ]


def require_cases(cases: pd.DataFrame) -> None:
    require_frame(cases, "cases")
    require_columns(cases, "config", "case", "score")
    if len(cases) > MAX_CASE_SCORES:
        raise InputError(
            f"There are {len(cases):,} per-case scores, and the limit is {MAX_CASE_SCORES:,}. "
            "Analyse a random sample of the configurations."
        )


def code_case_scores(cases: pd.DataFrame, minimize: bool, names: Sequence[str] = ()) -> CaseScores:
    """Codes the scores of the models in `names`, or of all models, sorted by name."""
    require_cases(cases)
    if cases[["config", "case"]].isna().any(axis=None):
        raise InputError("Some scores have no configuration or case. Name or remove those rows.")
    model, models = pd.factorize(cases["config"])
    models, everyone = models.astype(str), cases
    if names:
        for name in names:
            require_config(models, name)
        kept = models.isin(names)[model]
        cases, model = cases[kept], model[kept]
    codes = key_codes(cases)
    label, classes = np.zeros_like(model), pd.Index([])
    if "class" in cases:
        label, classes = pd.factorize(cases["class"], use_na_sentinel=False)
    item = dense(codes["case"], label)
    if "seed" not in cases:
        run_item = pd.Series(dense(model, codes["split"], item))
        codes["seed"] = run_item.groupby(run_item).cumcount().to_numpy()

    given = numeric_scores(cases).to_numpy()
    if not np.isfinite(given).any():
        raise InputError("No case has a finite score. Check the score column.")
    worst, worst_is_zero = worst_scores(given, label, minimize)
    failed = failed_cases(given, item, worst_is_zero)
    if names and worst_is_zero and (lacks := ~np.isfinite(given) & ~failed).any():
        failed |= lacks & _scored_by_others(everyone, kept)
    score = np.where(failed, worst[label], np.where(np.isfinite(given), given, np.nan))
    rows = ModelScores(**codes, label=label, item=item, score=score, failed=failed)
    found, counts, total = {}, {}, int(rows.case.max()) + 1
    for code, own in sorted(_groups(model), key=lambda group: models[group[0]]):
        name, held = models[code], len(pd.unique(rows.case[own]))
        lacking = np.isnan(given[own]), np.isinf(given[own]), failed[own]
        found[name] = rows[own]
        counts[name] = ScoreCounts(name, held, total - held, *(int(x.sum()) for x in lacking))
    return CaseScores(found, counts, tuple(classes.astype(str)), minimize, worst_is_zero, worst)


def key_codes(cases: pd.DataFrame) -> dict[str, NDArray]:
    """Integer codes for each row's partition, split, seed, subject and case."""
    codes = {key: _codes(cases, key) for key in (*REPLICATE_KEYS, "subject", "case")}
    # Folds may be numbered afresh in each partition, and cases in each subject.
    codes["split"] = dense(codes["partition"], codes["split"])
    codes["case"] = dense(codes["subject"], codes["case"])
    codes["subject"] = _subjects(cases, codes["subject"], codes["case"])
    return codes


def finest(cases: pd.DataFrame | None, classes: pd.DataFrame | None) -> pd.DataFrame | None:
    """Picks the scores by case and class if a `Results` has them, and else its scores by case."""
    return cases if cases is None or classes is None else classes


def models_in(cases: pd.DataFrame) -> set[str]:
    require_cases(cases)
    return set(map(str, cases["config"].unique()))


def in_common(models: Sequence[ModelScores], key: str = "item") -> list[ModelScores]:
    """Each model's rows on the items, or the cases, that all of them have."""
    codes = [getattr(model, key) for model in models]
    common = pd.unique(codes[0])
    for others in codes[1:]:
        common = common[np.isin(common, others)]
    return [model[np.isin(own, common)] for model, own in zip(models, codes, strict=True)]


def paired_cases(models: Sequence[ModelScores], stretch: bool = False) -> list[ModelScores]:
    """One row a run and case, on the cases and classes that all the models have.

    On a healthy case, a model that rightly finds nothing has no Dice, and one that finds a false
    lesion has 0. The first model is given its own mean on that case. Its mean then stays as it is,
    and the mean lead equals the difference of the two means. `stretch` spreads a model's real
    scores around its mean, so that the mean's error reflects how few cases have a real score.
    """
    models = in_common(models)
    if any(np.isnan(model.score).any() for model in models):
        scored = np.concatenate([model.case[~np.isnan(model.score)] for model in models])
        models = [_with_own_mean(model[np.isin(model.case, scored)], stretch) for model in models]
    return in_common([model.case_means() for model in models], "case")


def _with_own_mean(model: ModelScores, stretch: bool) -> ModelScores:
    """Fills each case with nothing to measure with the same training's mean on its other cases."""
    visit = dense(model.split, model.seed, model.case)
    has_score = np.bincount(visit, ~np.isnan(model.score)) > 0
    if has_score.all():
        return model
    training = dense(model.partition, model.seed)[np.unique(visit, return_index=True)[1]]
    means = pd.Series(model.score).groupby(visit).mean().groupby(training).transform("mean")
    own, score = means.to_numpy()[visit], model.score
    if stretch:
        score = own + (score - own) / group_means(has_score, training)[training][visit].clip(1e-9)
    return replace(model, score=np.where(has_score[visit], score, own))


def _scored_by_others(cases: pd.DataFrame, kept: NDArray) -> NDArray:
    """For the rows `kept`, whether another model's score above 0 shows the class to be there."""
    keys = cases[[key for key in ("subject", "case", "class") if key in cases]]
    item = keys.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
    return (np.bincount(item, ~kept & (numeric_scores(cases) > 0)) > 0)[item[kept]]


def _subjects(cases: pd.DataFrame, subject: NDArray, case: NDArray) -> NDArray:
    """A case without a subject counts as a subject of its own."""
    if "subject" not in cases:
        return case
    return np.where(cases["subject"].isna(), subject.max(initial=0) + 1 + case, subject)


def _codes(cases: pd.DataFrame, key: str) -> NDArray:
    if key not in cases:
        return np.zeros(len(cases), np.int64)
    return pd.factorize(cases[key], sort=True, use_na_sentinel=False)[0]


def _groups(codes: NDArray) -> Iterator[tuple[int, NDArray]]:
    order = np.argsort(codes, kind="stable")
    values, starts = np.unique(codes[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts)[1:], strict=True)
