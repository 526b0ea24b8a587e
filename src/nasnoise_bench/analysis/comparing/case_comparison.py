"""Whether one model beats another, over the cases that both have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.comparing.case_mean import CaseMean, case_mean
from nasnoise_bench.analysis.estimate import NORMAL_QUANTILE, TAIL, Estimate
from nasnoise_bench.analysis.inputs.case_scores import (
    CaseScores,
    ModelScores,
    ScoreCounts,
    code_case_scores,
    in_common,
    paired_cases,
)
from nasnoise_bench.analysis.inputs.runs import dense, require_two
from nasnoise_bench.errors import InputError
from nasnoise_bench.wording import counted


@dataclass(frozen=True)
class CaseLead:
    """A against B. A lead is positive where A is better.

    Attributes:
        cases: The number of cases that both have.
        subjects: The subjects of those cases.
        scored_cases: The cases behind `advantage`.
        trainings: How often A and B were each trained for a case.
        advantage: A's mean lead. Its interval covers seeds too, if there are any.
            With failures it is `worst_case`, unless the model that fails more loses without them.
        worst_case: The lead with each failure at its worst; None without failures.
        without_failures: The lead where neither failed; None without failures, or with too many.
        probability: The share of cases that A wins. A failure loses, and a tie counts half.
        verdict: "better" or "worse", in the mean. "typically better" or "typically worse" where
            that holds for most cases, but misses too rare to show here could undo the mean's
            lead. Else "undecided".
        seed_sd_to_undo: With one training of each model, the standard deviation between seeds of
            a model's mean that would undo the verdict. Else None.
        miss_rate_to_undo: The share of subjects that the leader would have to miss wholly for the
            lead's interval to reach 0. None if the interval already holds 0.
        unseen_miss_rate: The share of misses that this many subjects cannot rule out.
    """

    cases: int
    subjects: int
    scored_cases: int
    trainings: tuple[int, ...]
    advantage: Estimate
    worst_case: Estimate | None
    without_failures: Estimate | None
    probability: Estimate
    verdict: str
    seed_sd_to_undo: float | None
    miss_rate_to_undo: float | None
    unseen_miss_rate: float

    @property
    def open_to_misses(self) -> bool:
        """Whether the lead's interval excludes 0, but misses that were not seen could undo it."""
        rate = self.miss_rate_to_undo
        return rate is not None and rate <= self.unseen_miss_rate


@dataclass(frozen=True)
class ClassLead(CaseLead):
    """A `CaseLead` in one class.

    Attributes:
        name: The class.
        false_positives: For A and for B, the cases without the class on which it alone scored 0 for
            predicting it. They count in that model's mean, and so in this lead.
    """

    name: str
    false_positives: tuple[int, ...] = (0, 0)


@dataclass(frozen=True)
class CaseComparison(CaseLead):
    """What `compare_cases` finds: a `CaseLead` over all classes, and one for each.

    Attributes:
        a: The model's name.
        b: Its rival's.
        counts: The cases and scores that A and B each lack.
        classes: The lead in each class; empty without classes.
        notes: What was left out or assumed.
    """

    a: str
    b: str
    counts: tuple[ScoreCounts, ...]
    classes: tuple[ClassLead, ...]
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The finding, in words."""
        ahead = self.advantage.value >= 0
        gap = self.advantage.scaled(1 if ahead else -1)
        text = (
            f"Over {self.scored_cases:,} cases, {self.a} {'leads' if ahead else 'trails'} {self.b} "
            f"by {gap.in_words('.3g')}"
        )
        if self.worst_case:
            at_worst = self.advantage == self.worst_case
            text += " with each failure at its worst" if at_worst else " where neither failed"
        text += f", so {self._verdict_in_words}. It wins {self.probability.in_words('.0%')} of the "
        text += "cases" if self.scored_cases == self.cases else f"{self.cases:,} cases in all"
        if self.worst_case:
            ours, theirs = (count.failed for count in self.counts)
            text += f", and fails on {ours:,} of its scores against its rival's {theirs:,}"
        if self.open_to_misses:
            text += (
                f". Wholly missing {_percent(self.miss_rate_to_undo or 0)} of subjects would undo "
                f"the lead in the mean, and {self.subjects:,} subjects cannot rule out "
                f"{_percent(self.unseen_miss_rate)}"
            )
        if self.seed_sd_to_undo is None:
            return f"{text}."
        return (
            f"{text}. Noise between seeds with an SD of {self.seed_sd_to_undo:.2g} would undo the "
            "verdict."
        )

    @property
    def _verdict_in_words(self) -> str:
        if self.verdict == "undecided":
            return "these cases cannot tell which is better"
        text, ahead = f"it is {in_words(self.verdict)}", self.verdict.endswith("better")
        if lacks := self.counts[0 if ahead else 1].missing:
            winner = "it" if ahead else "its rival"
            text += f", on the cases in common ({winner} lacks {lacks:,} others)"
        return text if self.seed_sd_to_undo is None else f"{text}, as trained this once"


def compare_cases(cases: pd.DataFrame, a: str, b: str, *, minimize: bool = False) -> CaseComparison:
    """A's lead and the share of cases that it wins, overall and for each class.

    Args:
        cases: A row for each `config` and `case`, with its `score`. Optional columns are
            `subject`, `class`, `seed`, `split` and `partition`. NaN or infinity is a failure. From
            a `Results`, pass `.classes` where it has them, and else `.cases`.
        a: A model's name.
        b: Its rival's.
        minimize: Whether lower scores are better.

    Returns:
        The lead over the cases that both have, with its interval and a verdict.

    Examples:
        >>> import pandas as pd
        >>> dice = {"unet": [0.91, 0.84, 0.78, 0.88], "vit": [0.89, 0.81, 0.76, 0.85]}
        >>> wide = pd.DataFrame(dice).reset_index(names="case")
        >>> cases = wide.melt("case", var_name="config", value_name="score")
        >>> pair = compare_cases(cases, "unet", "vit")
        >>> f"{pair.advantage:.3f}", pair.verdict
        ('0.025 [0.016, 0.034]', 'typically better')
    """
    names = require_two(a, b)
    scores = code_case_scores(cases, minimize, names)
    if found := compare_coded(scores, *names):
        return found
    raise InputError(too_few_cases(scores))


def compare_coded(scores: CaseScores, a: str, b: str) -> CaseComparison | None:
    """Compares two models in `scores`; None if they share fewer than two subjects."""
    pair = in_common([scores.models[a], scores.models[b]])
    if not (overall := case_lead(scores, pair)):
        return None
    classes = []
    if len(scores.classes) > 1:
        ours, theirs = (model.by_class() for model in pair)
        for label, rows in ours.items():
            if lead := case_lead(scores, both := [rows, theirs[label]]):
                name, alone = scores.classes[label], _false_positives(both)
                classes.append(ClassLead(**vars(lead), name=name, false_positives=alone))
    counts, notes = (scores.counts[a], scores.counts[b]), []
    if any(count.missing for count in counts):
        notes.append(
            f"{a} has {counts[0].cases:,} cases and {b} has {counts[1].cases:,}. Only the "
            f"{overall.cases:,} in common are compared, which says nothing of the others."
        )
    notes += scores.notes([a, b])
    if any(alone := _false_positives(pair)):
        notes.append(
            f"Scores of 0 for an absent class, where the rival has NaN: {alone[0]:,} of {a}, and "
            f"{alone[1]:,} of {b}. These false positives lower that model's mean, and count "
            "in the lead."
        )
    if overall.verdict in ("better", "worse"):
        notes += unbounded_notes(scores)
    notes.append(training_note(overall.trainings))
    if len(classes) < len(scores.classes) > 1:
        notes.append("Classes that the two share on under two subjects are not listed.")
    return CaseComparison(
        **vars(overall), a=a, b=b, counts=counts, classes=tuple(classes), notes=tuple(notes)
    )


def case_lead(
    scores: CaseScores, pair: Sequence[ModelScores], tail: float = TAIL
) -> CaseLead | None:
    """The first model's lead over the second; None if they share fewer than two subjects.

    `tail` is the verdict's chance of error on each side. The intervals stay at 95%.
    """
    pair, minimize = in_common(pair), scores.minimize
    if not (whole := _lead(pair, minimize)):
        return None
    failures = [model.failed.mean() for model in pair]
    scored, deciding = None, whole
    if any(failures) and (scored := _lead(_without_failures(pair), minimize)):
        # Failures at their worst widen the interval. That must not hide a clear loss by the model
        # that fails more.
        fails_less = {"better": failures[0] <= failures[1], "worse": failures[1] <= failures[0]}
        if fails_less.get(_verdict(scored.over_both(tail))):
            deciding = scored
    decided = deciding.over_both(tail)
    verdict, to_undo = _verdict(decided), None
    unseen = 1 - tail ** (1 / whole.subjects)
    if verdict != "undecided":
        # The interval cannot allow for rare misses that were not drawn, so the verdict does.
        ahead = 1 if verdict == "better" else -1
        cost = scores.cost_of_miss(pair[0 if ahead > 0 else 1])
        room = max(_room(lead.scaled(ahead)) for lead in (decided, whole.over_both(tail)))
        to_undo = min(room / cost, 1.0)
        if to_undo > unseen:
            room = np.sqrt(room**2 - (unseen * cost) ** 2)
        elif _verdict(whole.share_above_zero(tail), 0.5) == verdict:
            verdict, room = f"typically {verdict}", _room(decided.scaled(ahead))
        else:
            verdict = "undecided"
    unmeasured = verdict != "undecided" and whole.training is None
    return CaseLead(
        cases=len(whole.values),
        subjects=whole.subjects,
        scored_cases=len(deciding.values),
        trainings=whole.trainings,
        advantage=deciding.over_both(),
        worst_case=whole.over_both() if any(failures) else None,
        without_failures=scored.over_both() if scored else None,
        probability=whole.share_above_zero(),
        verdict=verdict,
        seed_sd_to_undo=float(room / np.sqrt(2) / NORMAL_QUANTILE) if unmeasured else None,
        miss_rate_to_undo=to_undo,
        unseen_miss_rate=unseen,
    )


def in_words(verdict: str) -> str:
    """A verdict as it reads after "it is"."""
    if verdict.startswith("typically "):
        return f"{verdict.split()[1]} on the typical case, but not surely in the mean"
    return verdict


def listed_leads(pair: CaseComparison) -> list[tuple[str, CaseLead, str]]:
    """The label, lead and verdict of each row in a listing. A verdict names its false positives."""
    rows: list[tuple[str, CaseLead, str]] = [("All", pair, pair.verdict)]
    for lead in pair.classes:
        included = " and ".join(
            f"{whose} {counted(count, 'false positive')}"
            for whose, count in zip(("its", "the rival's"), lead.false_positives, strict=True)
            if count
        )
        verdict = f"{lead.verdict}, counting {included}" if included else lead.verdict
        rows.append((f"Class {lead.name}", lead, verdict))
    return rows


def scored_leads(cases: pd.DataFrame, a: str, b: str, minimize: bool) -> np.ndarray:
    """A's lead on each case where neither failed, or on all cases if too few such cases remain."""
    models = code_case_scores(cases, minimize, (a, b)).models
    pair = in_common([models[a], models[b]])
    lead = _lead(_without_failures(pair), minimize) or _lead(pair, minimize)
    return lead.values if lead else np.empty(0)


def training_note(trainings: Sequence[int]) -> str:
    if max(trainings) == 1:
        return (
            "Each model was trained once for a case, so the intervals leave out the noise between "
            "trainings. In NASNoise-Bench's tables, such a test calls one network with two seeds "
            "different in 10% to 29% of pairs, not 5%. There the SD between seeds is 0.002 to "
            "0.016 in Dice."
        )
    text = "The intervals over cases cover both other subjects and other trainings."
    if min(trainings) == 1:
        text += " A model that was trained once is taken to be as noisy as its rival."
    return text


def unbounded_notes(scores: CaseScores) -> list[str]:
    """The note that a verdict on the mean needs if the score has no worst value."""
    if scores.worst_is_zero:
        return []
    return [
        "This score has no known worst value, so the verdict allows for unseen misses that lie up "
        "to one whole range beyond the worst score."
    ]


def too_few_cases(scores: CaseScores) -> str:
    held = " and ".join(f"{count.config} has {count.cases:,}" for count in scores.counts.values())
    return (
        f"The two share scored cases of under two subjects; {held}. Score both on the same cases, "
        "and name the cases alike."
    )


def _lead(pair: Sequence[ModelScores], minimize: bool) -> CaseMean | None:
    order = -1 if minimize else 1
    if not (found := case_mean(*paired_cases(pair)[::order])):
        return None
    has_gaps = any(np.isnan(model.score).any() for model in pair)
    stretched = case_mean(*paired_cases(pair, stretch=True)[::order]) if has_gaps else None
    pulls = stretched.values if stretched else None
    return replace(found, trainings=found.trainings[::order], pulls=pulls)


def _without_failures(pair: Sequence[ModelScores]) -> list[ModelScores]:
    """Drops the items that either model always failed, and then each run's partly failed cases."""
    scored = np.intersect1d(*(model.item[~model.failed] for model in pair))
    kept = []
    for model in pair:
        model = model[np.isin(model.item, scored)]
        visit = dense(model.split, model.seed, model.case)
        kept.append(model[~np.isin(visit, visit[model.failed])])
    return kept


def _false_positives(pair: Sequence[ModelScores]) -> tuple[int, int]:
    """For each model, the items on which it has a score while its rival had nothing to measure."""
    scored = [model.item[~np.isnan(model.score)] for model in pair]
    return len(np.setdiff1d(*scored)), len(np.setdiff1d(*scored[::-1]))


def _verdict(lead: Estimate, even: float = 0) -> str:
    return "better" if lead.low > even else "worse" if lead.high < even else "undecided"


def _room(lead: Estimate) -> float:
    """The further, independent margin of error at which a lead's interval would reach zero."""
    return float(np.sqrt(lead.value**2 - (lead.value - lead.low) ** 2)) if lead.low > 0 else 0.0


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
