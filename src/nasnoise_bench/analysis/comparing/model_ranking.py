"""Many models in order, on the cases that they all have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.comparing.case_comparison import (
    CaseLead,
    case_lead,
    training_note,
    unbounded_notes,
)
from nasnoise_bench.analysis.comparing.case_mean import CaseMean, case_mean
from nasnoise_bench.analysis.estimate import DRAWS, NORMAL_QUANTILE, TAIL, Estimate, t_quantile
from nasnoise_bench.analysis.inputs.arguments import generator
from nasnoise_bench.analysis.inputs.case_scores import (
    CaseScores,
    ModelScores,
    ScoreCounts,
    code_case_scores,
    in_common,
    paired_cases,
)
from nasnoise_bench.errors import InputError

MAX_MODELS = 2_000

# Both are shares of the cases that the second fullest model has.
_NEARLY_ALL = 0.75  # what a model needs to be ranked
_FEWEST_LEFT = 0.25  # what the ranked models must have in common
_PICKS_AT_ONCE = 200_000
_MOST_NAMED = 3


@dataclass(frozen=True)
class ClassScore:
    """A model's mean in one class.

    Attributes:
        name: The class.
        cases: The cases that have a score in it.
        score: Their mean; None with under two subjects.
    """

    name: str
    cases: int
    score: Estimate | None


@dataclass(frozen=True)
class RankedModel:
    """One row of a `ModelRanking`.

    Attributes:
        config: The model's name.
        score: Its mean over the common cases, with each failure at its worst.
        rank: 1 is the best.
        rank_interval: The best and worst rank of its 95% interval.
        behind: The best model's lead over it; None for the best.
        clearly_behind: Whether that lead holds in the mean, allowing for the number of models.
        typically_behind: Whether it holds only for the typical case, as unseen misses could undo
            it in the mean.
        trainings: How often it was trained for each case.
        counts: What it lacks.
        classes: Its mean in each class.
    """

    config: str
    score: Estimate
    rank: int
    rank_interval: tuple[int, int]
    behind: Estimate | None
    clearly_behind: bool
    typically_behind: bool
    trainings: int
    counts: ScoreCounts
    classes: tuple[ClassScore, ...]


@dataclass(frozen=True)
class UnrankedModel:
    """A model with too few cases to be ranked. It is compared with the best on shared cases.

    Attributes:
        config: The model's name.
        shared_cases: The cases that it shares with the best.
        behind: The best model's lead on the shared cases; None with under two subjects.
        clearly_behind: Whether that lead holds in the mean.
        typically_behind: Whether it holds only for the typical case.
        counts: What it lacks.
    """

    config: str
    shared_cases: int
    behind: Estimate | None
    clearly_behind: bool
    typically_behind: bool
    counts: ScoreCounts


@dataclass(frozen=True)
class ModelRanking:
    """What `rank_models` finds.

    Attributes:
        cases: The number of cases that all ranked models have.
        subjects: The subjects of those cases.
        models: The ranked models, best first.
        contenders: The names of the models that the best is not clearly ahead of.
        unranked: The models with too few of the cases.
        notes: What was left out or assumed.
    """

    cases: int
    subjects: int
    models: tuple[RankedModel, ...]
    contenders: tuple[str, ...]
    unranked: tuple[UnrankedModel, ...]
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The finding, in words."""
        best, close = self.models[0], self.contenders
        text = (
            f"Over {self.cases:,} cases, {best.config} has the best mean of {len(self.models):,} "
            f"models, {best.score.in_words('.4g')}"
        )
        if len(close) > _MOST_NAMED:
            text += f", but is not clearly ahead of {close[0]} or {len(close) - 1:,} others."
        elif close:
            text += f", but is not clearly ahead of {' or '.join(close)}."
        else:
            once = all(model.trainings == 1 for model in self.models)
            others = "the other" if len(self.models) == 2 else "the others"
            text += f", and is clearly ahead of {others}{', as trained this once' * once}."
        if typical := [model.config for model in self.models if model.typically_behind]:
            whom = " and ".join(typical) if len(typical) <= _MOST_NAMED else f"{len(typical):,}"
            text += (
                f" It beats {whom} on the typical case. But {self.subjects:,} subjects cannot rule "
                "out that it wholly fails on a rare one, which would undo its lead in the mean."
            )
        if (lacks := max(model.counts.cases for model in self.models) - best.counts.cases) > 0:
            text += f" It has {lacks:,} cases fewer than the fullest model."
        if self.unranked:
            beaten = sum(model.clearly_behind for model in self.unranked)
            text += (
                f" Of {len(self.unranked):,} more with too few cases to be ranked, it is clearly "
                f"ahead of {beaten or 'none'}."
            )
        return text


def rank_models(cases: pd.DataFrame, *, minimize: bool = False, seed: int = 0) -> ModelRanking:
    """Each model's mean and rank with their intervals, and whom the best is not clearly ahead of.

    Args:
        cases: Per-case scores, as for `compare_cases`.
        minimize: Whether lower scores are better.
        seed: Fixes the resampling of subjects behind the ranks' intervals.

    Returns:
        The models in order, on the cases that they all have.

    Examples:
        >>> import pandas as pd
        >>> dice = {"a": [0.91, 0.84, 0.78], "b": [0.94, 0.81, 0.77], "c": [0.71, 0.65, 0.57]}
        >>> wide = pd.concat([pd.DataFrame(dice)] * 10, ignore_index=True).reset_index(names="case")
        >>> ranking = rank_models(wide.melt("case", var_name="config", value_name="score"))
        >>> [(model.config, model.rank_interval) for model in ranking.models]
        [('a', (1, 2)), ('b', (1, 2)), ('c', (3, 3))]
        >>> ranking.contenders
        ('b',)
    """
    rng, scores = generator(seed), code_case_scores(cases, minimize)
    if len(scores.models) > MAX_MODELS:
        raise InputError(
            f"Up to {MAX_MODELS:,} models are ranked over their cases, and there are "
            f"{len(scores.models):,}. Choose some of them for that."
        )
    names = _rankable(scores)
    common = in_common([scores.models[name] for name in names])
    means = [mean for model in paired_cases(common) if (mean := case_mean(model))]
    if len(means) < 2:
        raise InputError(
            "A ranking needs two models that were scored on the same cases, of two or more "
            "subjects. Score the models on one set of cases, and name the cases alike."
        )
    ranks, lows, highs = _rank_intervals(means, minimize, rng)
    order = np.argsort(ranks, kind="stable")
    best = scores.models[names[order[0]]]
    # Any other model might have come first by noise, so the 5% chance of error is split among them.
    tail = min(TAIL, 2 * TAIL / (len(names) - 1))

    models: list[RankedModel] = []
    for at in order.tolist():
        lead = case_lead(scores, [common[order[0]], common[at]], tail) if models else None
        behind, clearly, typically = _behind(lead)
        models.append(
            RankedModel(
                config=names[at],
                score=_own_mean(common[at], means[at]).over_both(),
                rank=int(ranks[at]),
                rank_interval=(int(lows[at]), int(highs[at])),
                behind=behind,
                clearly_behind=clearly,
                typically_behind=typically,
                trainings=means[at].trainings[0],
                counts=scores.counts[names[at]],
                classes=_class_scores(common[at], scores.classes),
            )
        )
    unranked = []
    for name in sorted(scores.models.keys() - set(names)):
        lead = case_lead(scores, [best, scores.models[name]])
        shared = len(np.intersect1d(best.case, scores.models[name].case))
        unranked.append(UnrankedModel(name, shared, *_behind(lead), scores.counts[name]))
    unranked.sort(key=lambda model: -model.shared_cases)
    count = len(means[0].values)
    return ModelRanking(
        cases=count,
        subjects=means[0].subjects,
        models=tuple(models),
        contenders=tuple(model.config for model in models[1:] if not model.clearly_behind),
        unranked=tuple(unranked),
        notes=tuple(_notes(scores, models, count)),
    )


def _own_mean(model: ModelScores, paired: CaseMean) -> CaseMean:
    """The model's mean, without the cases that pairing filled in for having nothing to measure."""
    has_gaps = np.isnan(model.score).any()
    return (case_mean(paired_cases([model])[0]) if has_gaps else None) or paired


def _behind(lead: CaseLead | None) -> tuple[Estimate | None, bool, bool]:
    if lead is None:
        return None, False, False
    clearly, typically = lead.verdict == "better", lead.verdict == "typically better"
    return lead.worst_case or lead.advantage, clearly, typically


def how_clearly(model: RankedModel | UnrankedModel) -> str:
    """The entry for the column "Clearly" of a ranking."""
    return "yes" if model.clearly_behind else "typically" if model.typically_behind else "no"


def _rankable(scores: CaseScores) -> list[str]:
    """Picks the fullest models, so that an unfinished one does not cost the others their cases."""
    items = {name: pd.unique(model.item) for name, model in scores.models.items()}
    fullest = sorted(items, key=lambda name: -len(items[name]))
    if len(fullest) < 2:
        return fullest
    usual = len(items[fullest[1]])
    candidates = [name for name in fullest if len(items[name]) >= _NEARLY_ALL * usual]
    # Start from the model whose cases are most widely shared, not one scored on other cases.
    holders = np.bincount(np.concatenate([items[name] for name in candidates]))
    first, *others = sorted(candidates, key=lambda name: -holders[items[name]].sum())
    names, common = [first], items[first]
    for name in others:
        left = common[np.isin(common, items[name])]
        if len(names) == 1 or len(left) >= _FEWEST_LEFT * usual:
            names, common = [*names, name], left
    return sorted(names)


def _rank_intervals(
    means: list[CaseMean], minimize: bool, rng: np.random.Generator
) -> tuple[NDArray, NDArray, NDArray]:
    """Each model's rank, and the ends of its interval.

    Each draw resamples the subjects for all models alike, and adds each model's training noise.
    """
    subject, subjects = means[0].subject, means[0].subjects
    scores = np.array([mean.values.mean() for mean in means])
    sums = np.column_stack([np.bincount(subject, mean.values) for mean in means])
    sizes, resampled = np.bincount(subject), []
    for batch in np.array_split(range(DRAWS), min(DRAWS * subjects // _PICKS_AT_ONCE + 1, DRAWS)):
        picks = rng.integers(subjects, size=(len(batch), subjects))
        picks += subjects * np.arange(len(batch))[:, None]
        weights = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape) * 1.0
        resampled.append(weights @ sums / (weights @ sizes)[:, None])
    # A bootstrap of few subjects spreads too little, by the factor of Student's interval.
    stretch = t_quantile(subjects - 1) / NORMAL_QUANTILE * np.sqrt(subjects / (subjects - 1))
    draws = scores + stretch * (np.concatenate(resampled) - scores)
    for column, mean in zip(draws.T, means, strict=True):
        if mean.training:
            column += np.sqrt(mean.training.shared) * rng.standard_t(mean.training.freedom, DRAWS)
    placed = pd.DataFrame(np.vstack([scores, draws])).rank(axis=1, method="min", ascending=minimize)
    ranks, drawn = placed.to_numpy()[0], placed.to_numpy()[1:]
    low = np.quantile(drawn, TAIL, axis=0, method="lower")
    high = np.quantile(drawn, 1 - TAIL, axis=0, method="higher")
    return ranks, np.minimum(low, ranks), np.maximum(high, ranks)


def _class_scores(model: ModelScores, names: tuple[str, ...]) -> tuple[ClassScore, ...]:
    found = []
    for label, rows in model.by_class().items() if len(names) > 1 else ():
        scored = rows[~np.isnan(rows.score)]
        mean = case_mean(scored)
        found.append(
            ClassScore(
                names[label], len(pd.unique(scored.case)), mean.over_both() if mean else None
            )
        )
    return tuple(found)


def _notes(scores: CaseScores, models: list[RankedModel], cases: int) -> list[str]:
    notes, trainings = [], [model.trainings for model in models]
    if (most := max(model.counts.cases for model in models)) > cases:
        notes.append(f"The means cover the {cases:,} of up to {most:,} cases that all have.")
    notes += scores.notes([model.config for model in models])
    if any(model.counts.failed for model in models):
        notes.append("The means and ranks hold each failure at its worst case.")
    if any(m.behind and m.behind.low > 0 and not m.clearly_behind for m in models):
        notes.append(
            "A clear lead needs more than a 95% interval that excludes 0: it must outweigh unseen "
            f"misses, and allow for picking the best of {len(models):,}."
        )
    if any(model.clearly_behind for model in models):
        notes += unbounded_notes(scores)
    if min(trainings) == 1 < max(trainings):
        return [*notes, "A model that was trained once has no noise of training in its interval."]
    return [*notes, training_note(trainings)]
