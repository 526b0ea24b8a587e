"""A model's mean over cases, or its lead, with an interval for subjects and trainings."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from nasnoise_bench.analysis.additive import group_means
from nasnoise_bench.analysis.estimate import TAIL, Estimate, share_interval, t_quantile
from nasnoise_bench.analysis.inputs.case_scores import ModelScores
from nasnoise_bench.analysis.inputs.runs import dense
from nasnoise_bench.analysis.win_rate import wins

_COCHRAN = 25  # Student's interval needs this many subjects for each unit of squared skewness
_MOST_CASES = 0.75  # the share of cases that need repeats for a model to count as repeated


class TrainingNoise(NamedTuple):
    """The variance that training again gives a mean."""

    variance: float
    scatter: float  # the part that differs by subject, and so is in the subjects' variance too
    freedom: float

    @property
    def shared(self) -> float:
        return max(self.variance - self.scatter, 0)


@dataclass(frozen=True)
class CaseMean:
    values: NDArray  # of each case, averaged over its runs
    subject: NDArray  # of each case
    trainings: tuple[int, ...]  # of each model: how often it was repeated on a case
    training: TrainingNoise | None  # None where no model was trained twice
    pulls: NDArray | None = None  # replaces `values` for the error, where they understate it

    @property
    def subjects(self) -> int:
        return int(self.subject.max()) + 1

    def over_subjects(self, tail: float = TAIL) -> Estimate:
        """The interval for other subjects, with the trainings held fixed.

        With one case a subject and little skew, it is Student's interval.
        """
        return self._interval(None, tail)

    def over_both(self, tail: float = TAIL) -> Estimate:
        """The interval for other subjects and, if repeats measure their noise, other trainings."""
        return self._interval(self.training, tail)

    def share_above_zero(self, tail: float = TAIL) -> Estimate:
        """The share of cases above 0, with ties counting half.

        Wilson's interval uses an effective number of cases, as a subject's cases move together.
        """
        outcomes = wins(self.values)
        share, trials = outcomes.mean(), float(len(outcomes))
        if self.subjects < trials:
            variance = _jackknife(outcomes, self.subject).var(ddof=1) / self.subjects
            worth = share * (1 - share) / variance if variance > 1e-18 else self.subjects
            allowance = t_quantile(trials - 1) / t_quantile(self.subjects - 1)
            trials = np.clip(worth * allowance**2, self.subjects, trials)
        found = share_interval(share, trials * (special.ndtri(TAIL) / special.ndtri(tail)) ** 2)
        if not self.training:
            return found
        # Another training would move all cases alike.
        margin = special.stdtrit(self.training.freedom, 1 - tail) * np.sqrt(self.training.shared)
        down, up = (wins(self.values + shift).mean() for shift in (-margin, margin))
        return found.widened(share - down, up - share).clipped(0, 1)

    def _interval(self, training: TrainingNoise | None, tail: float) -> Estimate:
        mean = self.values.mean()
        pseudo = _jackknife(self.values if self.pulls is None else self.pulls, self.subject)
        error = pseudo.std(ddof=1) / np.sqrt(len(pseudo))
        quantile = special.stdtrit(len(pseudo) - 1, 1 - tail)
        margins = np.full(2, quantile * error)
        if error > 1e-12 * abs(mean):
            # The allowance for skew never takes the interval beyond the range of the scores.
            room = mean - self.values.min(), self.values.max() - mean
            margins = np.maximum(margins, np.minimum(_skewed(pseudo, quantile) * error, room))
        if training and training.variance and (total := error**2 + training.shared):
            # Satterthwaite would square the weight, which trusts a variance from two or three
            # repeats too much when it happens to be low.
            weight = min(training.variance / total, 1)
            if training.freedom < 2:  # Two repeats often agree by chance, however noisy they are.
                weight = np.cbrt(weight)
            scale = max(special.stdtrit(training.freedom / weight, 1 - tail) / quantile, 1)
            margins = scale * np.hypot(margins, quantile * np.sqrt(training.shared))
        return Estimate(mean, mean - margins[0], mean + margins[1])


def case_mean(model: ModelScores, rival: ModelScores | None = None) -> CaseMean | None:
    """The mean of `model`, less that of `rival`. None with under two subjects.

    Both have one row a run and case, on the same cases.
    """
    sides = [model] if rival is None else [model, rival]
    subject = dense(model.subject[np.unique(model.case, return_index=True)[1]])
    if subject.max(initial=0) == 0:
        return None
    cases = [dense(side.case) for side in sides]
    means = [group_means(side.score, case) for side, case in zip(sides, cases, strict=True)]
    repeats = [_repeats(side, case) for side, case in zip(sides, cases, strict=True)]
    trainings = tuple(round(found[0].depth) if found else 1 for found in repeats)
    noise = None
    if any(repeats):
        noises = (
            _training_noise([found[kind] if found else None for found in repeats], subject)
            for kind in (0, -1)[: max(map(len, repeats))]
        )
        noise = max(noises, key=lambda noise: noise.shared)
    return CaseMean(means[0] if rival is None else means[0] - means[1], subject, trainings, noise)


class _Repeats(NamedTuple):
    """How far each repeat moves a model's mean, case by case."""

    unit: NDArray
    case: NDArray
    pull: NDArray
    depth: float  # repeats of a case, on average

    @property
    def freedom(self) -> float:
        return max(len(np.unique(self.unit)) * (1 - 1 / self.depth), 1)


def _repeats(model: ModelScores, case: NDArray) -> list[_Repeats]:
    """The repeats at the coarsest level that has any: partition, split or seed.

    If the same seeds recur across those partitions or splits, a second entry is by seed.
    """
    found: list[_Repeats] = []
    if len(case) == case.max() + 1:
        return found
    for kind, unit in enumerate((model.partition, model.split, model.seed)):
        if found and (unit is not model.seed or not _recur(unit, found[0], model)):
            continue
        visit = dense(case, unit)
        first = np.unique(visit, return_index=True)[1]
        scores, own = group_means(model.score, visit), case[first]
        counts = np.bincount(own)
        if (again := np.mean(counts > 1)) >= _MOST_CASES:
            scale = len(counts) * again * np.sqrt(np.maximum(counts * (counts - 1), 1))
            pull = (scores - group_means(scores, own)[own]) / scale[own]
            found.append(_Repeats(3 * unit[first] + kind, own, pull, counts.mean()))
    return found


def _recur(seed: NDArray, coarse: _Repeats, model: ModelScores) -> bool:
    units = model.split if coarse.unit[0] % 3 else model.partition
    return bool(dense(units, seed).max() + 1 >= 1.5 * len(np.unique(seed)))


def _training_noise(sides: list[_Repeats | None], subject: NDArray) -> TrainingNoise:
    """Estimates the noise with each repeat as a cluster. What it does to both models cancels."""
    known = [side for side in sides if side]
    unit = dense(np.concatenate([side.unit for side in known]))
    subject = subject[np.concatenate([side.case for side in known])]
    pull = np.concatenate([sign * side.pull for sign, side in zip((1, -1), known, strict=False)])
    totals = np.bincount(unit, pull)
    visit = dense(unit, subject)
    owner = unit[np.unique(visit, return_index=True)[1]]
    expected = totals[owner] * np.bincount(visit) / np.bincount(unit)[owner]
    subjects = np.bincount(owner)[owner]
    squares = (np.bincount(visit, pull) - expected) ** 2 * subjects / np.maximum(subjects - 1, 1)
    # A model that was trained once is taken to be as noisy as its rival.
    factor = 1 + known[0].depth if len(known) < len(sides) else 1
    freedom = min(side.freedom for side in known)
    if len(known) == 2 and not np.isin(known[0].unit, known[1].unit).any():
        shares = np.array([1 / side.depth for side in known])
        freedom = shares.sum() ** 2 / np.sum(shares**2 / [side.freedom for side in known])
    return TrainingNoise(factor * float(totals @ totals), factor * squares.sum(), freedom)


def _jackknife(values: NDArray, subject: NDArray) -> NDArray:
    """A pseudo-value for each subject, from the mean of the cases without it."""
    sums, counts = np.bincount(subject, values - values.mean()), np.bincount(subject)
    return (len(sums) - 1) * sums / (len(values) - counts)


def _skewed(values: NDArray, quantile: float) -> NDArray:
    """The margins below and above a mean, in standard errors, by Hall's transformation of t."""
    count = len(values)
    if count < 3:
        return np.zeros(2)
    standard = (values - values.mean()) / values.std(ddof=1)
    skewness = np.sum(standard**3) * count / ((count - 1) * (count - 2))
    if count >= _COCHRAN * skewness**2:
        return np.zeros(2)
    tilt, ends = skewness / np.sqrt(count), np.array([quantile, -quantile])
    return np.sign(ends) * 3 / tilt * (np.cbrt(1 + tilt * (ends - tilt / 6)) - 1)
