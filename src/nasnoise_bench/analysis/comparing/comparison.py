"""Whether one configuration beats another."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis import win_rate
from nasnoise_bench.analysis.additive import group_means
from nasnoise_bench.analysis.comparing.case_comparison import (
    CaseComparison,
    compare_coded,
    in_words,
    too_few_cases,
)
from nasnoise_bench.analysis.comparing.case_runs import (
    SubjectBootstrap,
    comparable_runs,
    lacking_splits,
    subject_bootstrap,
)
from nasnoise_bench.analysis.comparing.setup_agreement import SetupAgreement, setup_agreement
from nasnoise_bench.analysis.estimate import Estimate
from nasnoise_bench.analysis.inputs.arguments import generator
from nasnoise_bench.analysis.inputs.case_scores import CaseScores, code_case_scores, models_in
from nasnoise_bench.analysis.inputs.copies import copied_runs
from nasnoise_bench.analysis.inputs.failures import failed_runs_at_worst
from nasnoise_bench.analysis.inputs.runs import Runs, code_runs, dense, require_config, require_two
from nasnoise_bench.analysis.inputs.tidy_results import tidy
from nasnoise_bench.errors import InputError

MEANINGFUL = 0.75


@dataclass(frozen=True)
class Comparison:
    """A against B over runs, on these patients. `over_cases` takes the patients as a sample.

    Attributes:
        a: The configuration's name.
        b: Its rival's.
        mean_a: A's mean over the runs that were used.
        mean_b: B's mean over its runs that were used.
        results: The number of those runs.
        paired: Whether the two ran on the same replicates.
        unit: What counts as independent: "partition", "split", "seed" or "run".
        units: The number of independent units.
        probability: The chance that a run of A beats a run of B.
        advantage: A's mean lead, positive where A is better; None with one unit.
        verdict: "better", "worse", "negligible" or "undecided". With per-case scores, the first
            two need `over_cases` to agree. Else they become its "typically better", or "better
            on these cases", and likewise for worse.
        passes_threshold: Whether the probability's estimate alone is beyond 0.75 or 0.25.
        over_subjects: `probability` and `advantage` with the subjects resampled too, or None.
        setups: How often each setup orders the two as the independent evaluation does.
        notes: What was left out or assumed.
        over_cases: The comparison over cases; None without per-case scores.
        failures: The numbers of failed runs of A and B. A failed run loses, and scores the worst.
    """

    a: str
    b: str
    mean_a: float
    mean_b: float
    results: int
    paired: bool
    unit: str
    units: int
    probability: Estimate
    advantage: Estimate | None
    verdict: str
    passes_threshold: bool
    over_subjects: SubjectBootstrap | None
    setups: tuple[SetupAgreement, ...]
    notes: tuple[str, ...]
    over_cases: CaseComparison | None = None
    failures: tuple[int, ...] = (0, 0)

    @property
    def summary(self) -> str:
        """The finding, in words."""
        if self.over_cases is None:
            return self._over_runs
        if self.advantage is None:
            return self.over_cases.summary
        return f"{self._over_runs} {self.over_cases.summary}"

    @property
    def _over_runs(self) -> str:
        chance = self.probability
        odds = f"{self.a} beats {self.b} in {chance.value:.0%} of runs"
        if any(self.failures):
            odds = (
                "Counting failed runs as lost ({:,} against {:,}), ".format(*self.failures) + odds
            )
        if self.advantage is None:
            return f"{odds}, but one {self.unit} cannot show whether that would happen again."
        odds += f" ({chance.low:.0%} to {chance.high:.0%})"
        if self.verdict == "undecided" and not self.advantage.covers(0):
            ahead = self.advantage.value > 0
            lead = self.advantage.scaled(1 if ahead else -1)
            return (
                f"{odds}. {self.a if ahead else self.b} leads on average, by {lead.value:.3g} "
                f"({lead.low:.3g} to {lead.high:.3g}), but a verdict on single runs needs more "
                f"than these {self.units:,} {self.unit}s."
            )
        return {
            "negligible": f"{odds}: a real difference, but too small to matter.",
            "undecided": f"{odds}, so these runs cannot tell which is better.",
        }.get(self.verdict, f"{odds}, so it is {in_words(self.verdict)}.")


def compare(
    frame: pd.DataFrame,
    a: str,
    b: str,
    *,
    cases: pd.DataFrame | None = None,
    minimize: bool = False,
    seed: int = 0,
) -> Comparison:
    """P(A beats B) on the replicates that both ran, or unpaired if there are none.

    Args:
        frame: One row a run.
        a: A configuration's name.
        b: Its rival's.
        cases: Per-case scores, as for `compare_cases`. They add `over_cases`, which needs no
            repeats, and put the runs of the two on the same cases.
        minimize: Whether lower scores are better.
        seed: Fixes the random draws.

    Returns:
        The probability and the mean lead, with their intervals and a verdict.

    Examples:
        >>> import pandas as pd
        >>> scores = [0.84, 0.86, 0.85, 0.83, 0.85, 0.86, 0.82, 0.83, 0.84, 0.82, 0.81, 0.83]
        >>> runs = pd.DataFrame({"config": ["a"] * 6 + ["b"] * 6, "seed": [*range(6)] * 2})
        >>> compare(runs.assign(score=scores), "a", "b").summary
        'a beats b in 100% of runs (54% to 100%), so it is better.'
    """
    (a, b), frame, rng = require_two(a, b), tidy(frame), generator(seed)
    if cases is None or not {a, b} <= models_in(cases):
        return _compare_runs(frame, None, a, b, minimize, rng)
    scores = code_case_scores(cases, minimize, (a, b))
    over_cases = compare_coded(scores, a, b)
    lacking = lacking_splits(frame, a, b) if any(n.missing for n in scores.counts.values()) else []
    frame, notes = comparable_runs(frame, cases, scores)
    if frame["config"].nunique() < 2:
        raise InputError(too_few_cases(scores))
    found = _compare_runs(frame, scores, a, b, minimize, rng)
    if over_cases is None:
        return replace(found, notes=(*found.notes, *notes, too_few_cases(scores)))
    # Without repeats the runs have nothing to say, and their notes would only distract.
    notes = [*found.notes, *notes] if found.advantage else []
    return replace(
        found,
        verdict=_as_far_as_cases_allow(found.verdict, over_cases.verdict),
        over_cases=over_cases,
        notes=(*notes, *lacking, *over_cases.notes),
    )


def _as_far_as_cases_allow(over_runs: str, over_cases: str) -> str:
    """Weakens a verdict that the cases do not support, as more runs add no new patients."""
    if over_runs not in ("better", "worse"):
        return over_runs
    return over_cases if over_cases.endswith(over_runs) else f"{over_runs} on these cases"


def _compare_runs(
    frame: pd.DataFrame,
    scores: CaseScores | None,
    a: str,
    b: str,
    minimize: bool,
    rng: np.random.Generator,
) -> Comparison:
    scored = pd.Index(frame["config"][frame["score"].notna()].unique())
    for name in a, b:
        require_config(scored, name)
    frame = frame[frame["config"].isin([a, b])]
    copied = copied_runs(frame)
    frame, failed = failed_runs_at_worst(frame[~copied], minimize)
    failures = tuple(int(failed[frame["config"] == name].sum()) for name in (a, b))
    runs = code_runs(frame)
    sign = -1 if minimize else 1
    runs = replace(runs, score=sign * runs.score)
    rows = runs.configs.get_indexer([a, b])
    grid, notes = runs.grid()[rows], list(runs.notes)
    if copied.any():
        notes.append(f"{copied.sum():,} runs are exact copies of others, and count once.")
    if any(failures):
        notes.append(
            f"A failed run loses to any run with a score, and counts in the means as "
            f"{frame['score'][failed].iloc[0]:.4g}."
        )
    present = ~np.isnan(grid)
    paired = bool(present.all(axis=0).any() and (runs.seeded or runs.split.max() > 0))
    if paired:
        present &= present.all(axis=0)
        if unused := len(runs.score) - present.sum():
            notes.append(f"Runs with no partner on their replicate are left out: {unused:,}.")
    else:
        notes.append("The two share no replicate, so every run is set against every other.")
    ours, theirs = grid[0, present[0]], grid[1, present[1]]
    unit, codes = repeat_units(runs, present.any(axis=0))
    our_units, their_units = dense(codes[present[0]]), dense(codes[present[1]])
    units = int(min(our_units.max(), their_units.max())) + 1

    advantage = None
    if units < 2:
        outcomes = win_rate.wins(ours - theirs) if paired else win_rate.placements(ours, theirs)
        probability = Estimate(outcomes.mean(), 0, 1)
        notes.append(
            "The folds of one cross-validation share training data, so they are not repeats. "
            "Run both on further partitions, that is, with the cases assigned to folds anew."
            if unit == "partition"
            else "Run both on further seeds or splits."
        )
    elif paired:
        seeds = _crossing_seeds(runs, present[0], our_units)
        leads = ours - theirs
        probability = win_rate.paired_win_rate(win_rate.wins(leads), leads, our_units, seeds)
        advantage = win_rate.unit_mean(leads, our_units, seeds)
    else:
        probability = win_rate.unpaired_win_rate(ours, theirs, our_units, their_units)
        advantage = win_rate.unpaired_gap(
            group_means(ours, our_units), group_means(theirs, their_units)
        )
    if units > 1 and (differ_in_size(our_units) or differ_in_size(their_units)):
        notes.append(
            f"Some {unit}s have more runs than others. Each {unit} counts alike in the mean lead"
            f"{' and in the share of runs won' * paired}."
        )
    if units > 1 and (unit == "seed" or (unit == "run" and runs.partitioned)):
        notes.append("Only the seed is repeated, so the result holds for this split of the data.")
    if paired and np.array_equal(ours, theirs):
        notes.append("The two score exactly alike on every replicate. Are they the same model?")
    over_subjects = None
    if scores and paired and advantage:
        over_subjects = subject_bootstrap(scores, a, b, minimize, probability, advantage, rng)
    return Comparison(
        a=a,
        b=b,
        mean_a=float(sign * ours.mean()),
        mean_b=float(sign * theirs.mean()),
        results=int(present.sum()),
        paired=paired,
        unit=unit,
        units=units,
        probability=probability,
        advantage=advantage,
        verdict=verdict(probability),
        passes_threshold=abs(probability.value - 0.5) >= MEANINGFUL - 0.5,
        over_subjects=over_subjects,
        setups=setup_agreement(runs, rng),
        notes=tuple(notes),
        failures=failures,
    )


def verdict(probability: Estimate) -> str:
    if probability.covers(0.5):
        return "undecided"
    if probability.high > MEANINGFUL:
        return "better"
    return "worse" if probability.low < 1 - MEANINGFUL else "negligible"


def repeat_units(runs: Runs, used: NDArray) -> tuple[str, NDArray]:
    """The coarsest thing that is repeated independently, and each replicate's code for it."""
    splits, seeds = (len(np.unique(codes[used])) for codes in (runs.split, runs.seed))
    if len(np.unique(runs.partition[used])) > 1:
        return "partition" if runs.partitioned else "split", runs.partition
    # In one partition, seeds are repeats only if they run through its folds.
    if runs.folds > 1 and (seeds == 1 or used.sum() < 0.75 * splits * seeds):
        return "partition", runs.partition
    return "seed" if runs.seeded else "run", runs.seed


def differ_in_size(units: NDArray) -> bool:
    """If so, the mean of the units' means is not the mean of their runs."""
    return bool(np.ptp(np.bincount(units)))


def _crossing_seeds(runs: Runs, used: NDArray, units: NDArray) -> NDArray | None:
    """The seeds, if the same few recur in the units and so tie them together."""
    seeds = dense(runs.seed[used])
    count = seeds.max() + 1
    return seeds if runs.seeded and count > 1 and dense(units, seeds).max() >= 1.5 * count else None
