"""How often a test over cases tells a network from itself, when only the seed differs."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.additive import group_means
from nasnoise_bench.analysis.comparing.case_mean import case_mean
from nasnoise_bench.analysis.estimate import Estimate, mean_interval, share_interval
from nasnoise_bench.analysis.inputs.case_scores import ModelScores, code_case_scores, in_common
from nasnoise_bench.analysis.inputs.runs import dense
from nasnoise_bench.errors import InputError

_MOST_SEEDS = 10


@dataclass(frozen=True)
class FalseAlarms:
    """What `seed_false_alarms` finds. A sound test at 95% would give shares of 5%.

    Attributes:
        configs: The configurations that have two seeds on the same cases.
        pairs: The pairs of two seeds of one configuration, on the same splits.
        subjects: The subjects of a typical pair.
        share: The share of pairs that a paired t test over subjects calls different.
        share_with_seeds: The share by the interval over subjects and seeds; needs three seeds.
        seed_sd: The standard deviation between the seeds' means, for the median configuration.
    """

    configs: int
    pairs: int
    subjects: int
    share: Estimate
    share_with_seeds: Estimate | None
    seed_sd: float

    @property
    def summary(self) -> str:
        """The finding, in words."""
        text = (
            f"A paired t test over {self.subjects:,} subjects calls one configuration with two "
            f"seeds different in {self.share.in_words('.1%')} of {self.pairs:,} pairs, where "
            "5% would be right."
        )
        if both := self.share_with_seeds:
            text += f" The interval that covers seeds too does so in {both.in_words('.1%')}."
        return text


def seed_false_alarms(cases: pd.DataFrame) -> FalseAlarms:
    """Tests each configuration against itself, over the cases of splits that ran the same seeds.

    With three or more seeds, each is also set against the others with the interval of
    `compare_cases`. Only a configuration's first 10 seeds are used.

    Args:
        cases: Per-case scores with a `seed`, as for `compare_cases`. For a table, pass
            `load_results(table, cells="crossed").cases`.

    Returns:
        How often each test calls a configuration different from itself.
    """
    pairs, with_seeds, subjects, spreads = [], [], [], []
    for model in code_case_scores(cases, minimize=False).models.values():
        model = model[~model.failed].case_means()
        seeds = _crossed_seeds(model)
        leads = [_subject_leads(*pair) for pair in combinations(seeds, 2)]
        if not leads or len(leads[0]) < 2:
            continue
        pairs.append([not mean_interval(lead).covers(0) for lead in leads])
        subjects.append(len(leads[0]))
        spreads.append(np.std([seed.score.mean() for seed in seeds], ddof=1))
        if len(seeds) > 2:
            with_seeds.append([_differs_from_rest(seed, seeds) for seed in seeds])
    if not pairs:
        raise InputError(
            "No configuration has two seeds on the same cases. Train some again with only the "
            "seed changed."
        )
    return FalseAlarms(
        configs=len(pairs),
        pairs=sum(map(len, pairs)),
        subjects=round(np.median(subjects)),
        share=_share(pairs),
        share_with_seeds=_share(with_seeds) if with_seeds else None,
        seed_sd=float(np.median(spreads)),
    )


def _crossed_seeds(model: ModelScores) -> list[ModelScores]:
    """The rows of each seed, on the splits that all of them ran and the cases that all scored."""
    if not len(model):
        return []
    split, seed = dense(model.split), dense(model.seed)
    ran = np.zeros((split.max() + 1, seed.max() + 1), bool)
    ran[split, seed] = True
    splits = ran[ran.sum(axis=1) > 1].sum(axis=0)
    fullest = np.flatnonzero(splits == splits.max())[:_MOST_SEEDS]
    crossed = ran[split][:, fullest].sum(axis=1) == len(fullest)
    if not crossed.any():
        return []
    return in_common([model[crossed & (seed == code)] for code in fullest], "case")


def _subject_leads(first: ModelScores, second: ModelScores) -> NDArray:
    ours, theirs = (group_means(seed.score, dense(seed.subject)) for seed in (first, second))
    return ours - theirs


def _differs_from_rest(one: ModelScores, seeds: list[ModelScores]) -> bool:
    others = (vars(seed).values() for seed in seeds if seed is not one)
    lead = case_mean(ModelScores(*map(np.concatenate, zip(*others, strict=True))), one)
    return lead is not None and not lead.over_both().covers(0)


def _share(outcomes: list[list[bool]]) -> Estimate:
    """Pairs of one configuration share seeds, so the configurations are the sample."""
    shares = np.array([np.mean(own) for own in outcomes])
    share, count = shares.mean(), len(shares)
    variance = shares.var(ddof=1) / count if count > 1 else 0
    worth = share * (1 - share) / variance if variance else count
    return share_interval(share, min(worth, sum(map(len, outcomes))))
