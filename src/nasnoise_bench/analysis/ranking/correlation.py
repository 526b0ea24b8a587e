"""How well one replicate's ranking of the configurations holds in another."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis.additive import levelled
from nasnoise_bench.analysis.estimate import Estimate
from nasnoise_bench.analysis.inputs.arguments import generator, number
from nasnoise_bench.analysis.inputs.runs import code_runs
from nasnoise_bench.analysis.ranking import influence
from nasnoise_bench.analysis.ranking.influence import PairAverage, Ranked
from nasnoise_bench.analysis.ranking.regret import Winner, regret, winners
from nasnoise_bench.analysis.ranking.replicate_pairs import MIN_SHARED, choose_pairs
from nasnoise_bench.arguments import whole_number
from nasnoise_bench.errors import InputError

SELECTION_RULES = ("held-out", "own", "mean")
_FEW_CONFIGS = 10
_NEARLY_ALL = 0.9
_TOO_WIDE = 1.5  # the width of an interval; from −1 to 1 is 2


@dataclass(frozen=True)
class RankCorrelation:
    """Means over pairs of replicates. The top's figures are None where `notes` says why.

    Attributes:
        configs: The configurations that entered some pair.
        replicates: The replicates that entered some pair.
        pairs: The number of pairs.
        results: The scores that entered some pair.
        across: What differs in a pair: "seed", "split" or "split and seed".
        spearman: Spearman's correlation over all configurations.
        kendall: Kendall's correlation over all configurations.
        top: The fraction that counts as the top.
        top_configs: The configurations in it.
        select: The rule used, which is "own" where "held-out" was not possible.
        selecting_replicates: How many replicates chose the top.
        top_spearman: Spearman's correlation within the top.
        top_kendall: Kendall's correlation within the top.
        top_overlap: The share of one replicate's top that is in another's.
        regret: The best mean score, less that of one replicate's winner.
        winners: Each replicate's best configuration.
        notes: What was left out or assumed.
    """

    configs: int
    replicates: int
    pairs: int
    results: int
    across: str
    spearman: Estimate
    kendall: Estimate
    top: float
    top_configs: int
    select: str
    selecting_replicates: int
    top_spearman: Estimate | None
    top_kendall: Estimate | None
    top_overlap: Estimate | None
    regret: Estimate
    winners: tuple[Winner, ...]
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The finding, in words."""
        text = f"Across {self.across.replace(' and', 's and')}s, the whole ranking "
        text += f"{_strength(self.spearman)}, with Spearman {self.spearman.in_words('.2f')}"
        if self.top_spearman and self.top < 1:
            text += f"; the order within the top {100 * self.top:g}% "
            text += f"{_strength(self.top_spearman)}, with {self.top_spearman.in_words('.2f')}"
        # A replicate that ran only some configurations has another winner for that reason alone.
        most = max(winner.among for winner in self.winners)
        picks = [winner.config for winner in self.winners if winner.among >= _NEARLY_ALL * most]
        if len(picks) < 2:
            return f"{text}."
        which = "replicates" if len(picks) == len(self.winners) else "fullest replicates"
        distinct = len(set(picks))
        picked = "the same winner" if distinct == 1 else f"{distinct} different winners"
        return f"{text}. The {len(picks)} {which} pick {picked}."


def rank_correlation(
    frame: pd.DataFrame,
    *,
    top: float = 0.2,
    select: str = "held-out",
    across: str | None = None,
    selecting: int | None = None,
    minimize: bool = False,
    seed: int = 0,
) -> RankCorrelation:
    """Spearman's and Kendall's correlation between replicates, overall and in the top fraction.

    The intervals treat the configurations as a sample, and the replicates as given.

    Args:
        frame: One row a run, as for `tidy`.
        top: The fraction of the configurations that counts as the top.
        select: What chooses the top: the replicates outside the pair ("held-out"), each of the
            pair in turn ("own"), or all ("mean").
        across: "seed" or "split". By default, what most results allow.
        selecting: How many held-out replicates choose the top. By default, all.
        minimize: Whether lower scores are better.
        seed: Fixes the random draws.

    Returns:
        The correlations, averaged over pairs of replicates.

    Examples:
        >>> import pandas as pd
        >>> runs = pd.DataFrame({"config": [*"abcde"] * 2, "seed": [0] * 5 + [1] * 5})
        >>> runs["score"] = [0.80, 0.82, 0.84, 0.86, 0.88, 0.81, 0.83, 0.84, 0.88, 0.87]
        >>> round(rank_correlation(runs).spearman.value, 2)
        0.9
    """
    selecting = None if selecting is None else whole_number(selecting, "selecting")
    require_options(top := number(top, "top"), select, across, selecting)
    return Rankings(frame, across, minimize, seed).correlation(top, select, selecting)


class Rankings:
    """Pairs of the replicates' rankings. What does not depend on the top is computed once."""

    def __init__(
        self, frame: pd.DataFrame, across: str | None, minimize: bool, seed: int = 0
    ) -> None:
        runs = code_runs(frame)
        runs.require_variation()
        runs.require_several_configs()
        self._rng = generator(seed)
        grid = -runs.grid() if minimize else runs.grid()
        self._chosen = choose_pairs(runs, ~np.isnan(grid), across, self._rng)
        used, pairs = np.unique(self._chosen.pairs, return_inverse=True)
        self._runs, self._grid = runs, np.asfortranarray(grid[:, used])
        self._present, level = ~np.isnan(self._grid), levelled(self._grid)
        self._level = np.nan_to_num(level)
        self._whole_replicates: dict[int, Ranked] = {}
        self._overlaps: dict[float, Estimate | None] = {}

        rho, tau = PairAverage(len(grid)), PairAverage(len(grid))
        self._pairs, self._entered = [], np.zeros_like(self._present)
        for pair in pairs.reshape(-1, 2):
            rows = self._shared(pair)
            x, y = self._ranked(pair, rows)
            if not (x.constant or y.constant):
                rho.add(influence.spearman(x, y), rows)
                tau.add(influence.kendall(x, y), rows)
                self._pairs.append(pair)
                self._entered[rows, pair[0]] = self._entered[rows, pair[1]] = True
        spearman, kendall = rho.correlation(), tau.correlation()
        if not (spearman and kendall):
            raise InputError(
                "Within a replicate all configurations score the same, so there is no ranking. "
                "Check the configuration and score columns."
            )
        self._spearman, self._kendall = spearman, kendall
        self._regret = regret(level[self._entered.any(axis=1)])
        labels = [runs.labels[replicate] for replicate in used]
        self._winners = winners(self._grid, runs.configs, labels, minimize)

    def correlation(
        self, top: float, select: str, selecting: int | None = None, only_spearman: bool = False
    ) -> RankCorrelation:
        """`only_spearman` leaves out the top's other figures, which a curve does not need."""
        configs, replicates = self._grid.shape
        if selecting and selecting > replicates - 2:
            raise InputError(
                f"Only {replicates - 2} replicates lie outside a pair, so {selecting} cannot "
                "select the top. Ask for fewer."
            )
        select, notes = self._possible_rule(select)
        rho, tau = PairAverage(configs), PairAverage(configs)
        for pair in self._pairs:
            for voters in self._voters(pair, select, selecting):
                best, eligible = self._top(self._shared(pair), voters, top)
                if len(best) >= MIN_SHARED:
                    x, y = (Ranked(self._grid[:, replicate][best]) for replicate in pair)
                    rho.add_top(influence.spearman(x, y), best, eligible)
                    if not only_spearman:
                        tau.add_top(influence.kendall(x, y), best, eligible)

        if constant := len(self._chosen.pairs) - len(self._pairs):
            notes.append(
                f"{constant:,} pairs hold a replicate with constant scores and are left out."
            )
        if not rho.count:
            notes.append(
                f"The top {100 * top:g}% has under {MIN_SHARED} configurations, or equal scores "
                "only, so it has no correlation. A larger fraction may have one."
            )
        entered, ranked = int(self._entered.sum()), int(self._entered.any(axis=1).sum())
        if entered < len(self._runs.score):
            notes.append(f"{entered:,} of the {len(self._runs.score):,} scores enter a pair.")
        if ranked < _FEW_CONFIGS:
            notes.append(
                f"The intervals are wide, as they take these {ranked} configurations for a "
                "sample of many. A comparison of two judges their order better."
            )
        return RankCorrelation(
            configs=ranked,
            replicates=replicates,
            pairs=len(self._pairs),
            results=entered,
            across=self._chosen.across,
            spearman=self._spearman,
            kendall=self._kendall,
            top=top,
            top_configs=round(rho.size),
            select=select,
            selecting_replicates=selecting
            or {"own": 1, "mean": replicates, "held-out": replicates - 2}[select],
            top_spearman=rho.correlation(),
            top_kendall=tau.correlation(),
            top_overlap=None if only_spearman else self._overlap(top),
            regret=self._regret,
            winners=self._winners,
            notes=(*self._runs.notes, *self._chosen.notes, *notes),
        )

    def _shared(self, pair: NDArray) -> NDArray:
        return np.flatnonzero(self._present[:, pair[0]] & self._present[:, pair[1]])

    def _ranked(self, pair: NDArray, rows: NDArray) -> Iterator[Ranked]:
        """Ranks `rows` on both replicates. Ranks over all of a replicate's scores are cached."""
        for replicate in pair:
            whole = len(rows) == np.count_nonzero(self._present[:, replicate])
            known = self._whole_replicates if whole else {}
            if replicate not in known:
                known[replicate] = Ranked(self._grid[:, replicate][rows])
            yield known[replicate]

    def _overlap(self, top: float) -> Estimate | None:
        if top not in self._overlaps:
            overlap = PairAverage(len(self._grid))
            for pair in self._pairs:
                rows = self._shared(pair)
                if MIN_SHARED <= (size := top_size(top, len(rows))) < len(rows):
                    x, y = self._ranked(pair, rows)
                    overlap.add(influence.overlap(x, y, size), rows, size)
            self._overlaps[top] = overlap.share()
        return self._overlaps[top]

    def _possible_rule(self, select: str) -> tuple[str, list[str]]:
        counts = self._present.sum(axis=1)
        thrice, twice = np.count_nonzero(counts > 2), np.count_nonzero(counts > 1)
        if select != "held-out" or thrice == twice:
            return select, []
        if thrice < 0.1 * twice:
            note = "The held-out rule needs 3 replicates, so the top is chosen by the rule own."
            return "own", [note]
        note = f"The top is chosen among the {thrice:,} configurations with 3 or more runs."
        return select, [note]

    def _voters(self, pair: NDArray, select: str, selecting: int | None) -> list[NDArray]:
        """The replicates that choose the top; `own` has one choice for each side of the pair."""
        everyone = np.arange(self._grid.shape[1])
        if select == "own":
            return [pair[:1], pair[1:]]
        if select == "mean":
            return [everyone]
        others = np.delete(everyone, pair)
        return [self._rng.permutation(others)[:selecting] if selecting else others]

    def _top(self, rows: NDArray, voters: NDArray, top: float) -> tuple[NDArray, NDArray]:
        """The top of `rows`, best first with ties by name, and all the rows that had a vote."""
        votes = self._present[:, voters].sum(axis=1, dtype=np.uint16)
        eligible = rows[votes[rows] > 0]
        if not (size := top_size(top, len(eligible))):
            return eligible, eligible
        totals = sum(self._level[:, voter] for voter in voters)
        means = np.asarray(totals)[eligible] / votes[eligible]
        near = np.flatnonzero(means >= np.partition(means, -size)[-size])
        return eligible[near[np.argsort(-means[near], kind="stable")[:size]]], eligible


def is_open(ranks: RankCorrelation) -> bool:
    """Whether the correlation's interval spans nearly everything."""
    return ranks.spearman.high - ranks.spearman.low > _TOO_WIDE


def top_size(top: float, configs: int) -> int:
    # Rounded first, since 0.07 * 100 is a little more than 7.
    return math.ceil(round(top * configs, 9))


def require_fraction(top: float) -> None:
    if not 0 < number(top, "top") <= 1:
        raise InputError(f"The top fraction is {top:g}. Give one above 0 and up to 1, such as 0.2.")


def require_options(top: float, select: str, across: str | None, selecting: int | None) -> None:
    require_fraction(top)
    if select not in SELECTION_RULES:
        raise InputError(f"There is no rule {select!r}. Choose: {', '.join(SELECTION_RULES)}.")
    if across not in (None, "seed", "split"):
        raise InputError(f"Replicates cannot be compared across {across!r}. Choose seed or split.")
    if selecting is not None and (select != "held-out" or selecting < 1):
        raise InputError("A number of selecting replicates is 1 or more, with the held-out rule.")


def _strength(correlation: Estimate) -> str:
    if correlation.value == 1:
        return "is the same every time"
    if correlation.low <= 0 < correlation.high - 0.5:
        return "is too uncertain to judge"
    shown = round(correlation.value, 2)
    if correlation.low <= 0 or shown < 0.2:
        return f"is {'hardly' if shown > 0 else 'no'} better than chance"
    if shown < 0.5:
        return "is mostly noise"
    return "holds in part" if shown < 0.8 else "holds well"
