"""The published findings, each beside our figure and a verdict.

A claim is that a figure lies in a range. It holds if our whole interval lies in that range, does
not hold if our interval lies wholly outside, and is otherwise undecided.
"""

from collections.abc import Callable, Iterator, Mapping
from math import inf

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.estimate import share_interval
from nasnoise_bench.analysis.win_rate import wins
from nasnoise_bench.study import comparisons, noise, searches, sources
from nasnoise_bench.study.comparisons import difference
from nasnoise_bench.study.experiment import CONTINUED, PUBLISHED
from nasnoise_bench.study.figures import Figure, columns, estimate_of, having, of_row
from nasnoise_bench.study.pairs import over_partitions, paired_shares
from nasnoise_bench.study.searches import in_units

Range = tuple[float, float]
Claim = tuple[str, str, Range, Figure]  # what is measured, what was published, and our figure

POSITIVE, NEGATIVE = (0, inf), (-inf, 0)
ALIKE = (-0.001, 0.001)  # in Dice: a tenth of the gap that the pair experiment is about
ON_PAR = (-0.005, inf)
_PAIR_COUNTS = {"1fold": 17, "cv": 21, "3cv": 29}


def verdict(claim: Range, low: float, high: float) -> str:
    if claim[0] < low and high < claim[1]:
        return "holds"
    return "does not hold" if high <= claim[0] or claim[1] <= low else "undecided"


def findings(results: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`basis` is "table" for what rests on real rows alone, else "surrogate"."""
    tested = {
        "ranks": _ranks,
        "winners": _winners,
        "runs": _searches,
        "one_pair": _one_pair,
        "all_pairs": _all_pairs,
        "best": _best_over_baselines,
        "baselines": _found_over_baselines,
        "variance": _sources,
        "sources": _hyperparameter_search,
    }
    rows = []
    for name, claims in tested.items():
        if name not in results:
            continue
        simulated = name in ("runs", "baselines") and searches.is_simulated(results["runs"])
        claimed = list(claims(results[name]))
        if name == "runs" and "variance" in results and "sources" not in results:
            claimed += _search_as_source(results[name], results["variance"])
        rows += [
            {"figure": figure, "published": published}
            | ours
            | {"verdict": verdict(claim, ours["low"], ours["high"])}
            | {"basis": "surrogate" if simulated else "table"}
            for figure, published, claim, ours in claimed
        ]
    names = ["figure", "published", "value", "low", "high", "verdict", "basis"]
    return pd.DataFrame(rows, columns=names)


def _ranks(ranks: pd.DataFrame) -> Iterator[Claim]:
    for row in ranks[(ranks["among"] != "all") & (ranks["across"] != noise.BOTH)].itertuples():
        top = f"the top {row.architectures:,} by {row.among}"
        figure = f"Top-20% Spearman between two {row.across}s, {top}"
        yield figure, "below 0.1", (-inf, 0.1), of_row(row)


def _winners(winners: pd.DataFrame) -> Iterator[Claim]:
    for across in ("seed", "split", noise.BOTH):
        changes, independent = noise.changes_of_winner(winners, across)
        if changes:
            share = columns(share_interval(float(np.mean(changes)), independent))
            figure = f"How often another {across} gives another best configuration"
            yield figure, "it changes (over half)", (0.5, inf), share


def _order_of_searchers(runs: pd.DataFrame) -> Iterator[Claim]:
    for setup in comparisons.setups_in(runs):
        budget = comparisons.budget_for_algorithms(runs, setup)
        ours = having(runs, setup=setup, budget=budget)
        leaders = ("tpe", "sagomea") if setup == "3cv" else ("sagomea", "tpe")
        for a, b in (leaders, (leaders[1], "ls"), (leaders[1], "gomea"), ("ls", "gomea")):
            if not {a, b} <= set(ours["algorithm"]):
                continue
            lead = difference(ours, "search_score", {"algorithm": a}, {"algorithm": b})
            size = comparisons.evaluations(budget, setup)
            figure = f"Search score of {a} minus {b}; {setup}, {size:,} evaluations"
            if a == "ls":
                yield figure, "alike (within 0.001)", ALIKE, lead
            else:
                yield figure, "above 0", POSITIVE, lead


def _searches(runs: pd.DataFrame) -> Iterator[Claim]:
    yield from _order_of_searchers(runs)
    one_fold = having(runs, algorithm="tpe", setup="1fold")
    # The published budgets start at T.
    budgets = sorted(set(one_fold["budget"]) - {searches.SMALL_BUDGET})
    for score in ("independent_score", "test_score"):
        if runs[score].isna().any():
            continue
        name = score.replace("_", " ").capitalize()
        for budget, (who, both) in _both_setups(runs).items():
            lead = difference(both, score, {"setup": "cv"}, {"setup": "1fold"})
            figure = f"{name} of cv minus 1fold at {in_units(budget)}, over {who}"
            yield figure, "above 0", POSITIVE, lead
        if budgets[1:]:
            change = difference(one_fold, score, {"budget": budgets[-1]}, {"budget": budgets[0]})
            span = f"{in_units(budgets[-1])} minus {in_units(budgets[0])}"
            yield f"{name} of tpe with 1fold, {span}", "below 0", NEGATIVE, change


def _both_setups(runs: pd.DataFrame) -> dict[int, tuple[str, pd.DataFrame]]:
    """The runs under cv and 1fold, by budget, with words for their algorithms. The budgets are the
    largest that all four algorithms reached, and the largest of the two continued algorithms."""
    found: dict[int, tuple[str, pd.DataFrame]] = {}
    for who, algorithms in (("four algorithms", PUBLISHED), (" and ".join(CONTINUED), CONTINUED)):
        both = having(runs, algorithm=algorithms, setup=("cv", "1fold"))
        both = having(both, budget=comparisons.shared_budgets(both)[-1:])
        if len(both.drop_duplicates(["algorithm", "setup"])) == 2 * len(algorithms):
            found.setdefault(both["budget"].max(), (who, both))
    return found


def _one_pair(pair: pd.DataFrame) -> Iterator[Claim]:
    right = wins(pair.pivot(index="evaluation", columns="setup", values="lead"))
    return _steps_up(right, f"One pair {pair['gap'].iloc[0]:.3f} apart", paired_shares)


def _all_pairs(pairs: pd.DataFrame) -> Iterator[Claim]:
    shares = pairs.pivot(index="partition", columns="setup", values="share")
    return _steps_up(shares, "All pairs about 0.01 apart", over_partitions)


def _steps_up(shares: pd.DataFrame, which: str, mean: Callable[..., Figure]) -> Iterator[Claim]:
    for more, less in (("cv", "1fold"), ("3cv", "cv")):
        figure = f"{which}: the share in the right order, {more} minus {less}"
        published = f"above 0 ({_PAIR_COUNTS[more]} against {_PAIR_COUNTS[less]} of 30)"
        yield figure, published, POSITIVE, mean(shares[more] - shares[less])


def _best_over_baselines(best: pd.DataFrame) -> Iterator[Claim]:
    for row in best[best["baseline"] & best["lead"].notna()].itertuples():
        lead = of_row(row, "lead")
        yield _over_baseline("Dice of the best configuration", row.network, lead)


def _found_over_baselines(leads: pd.DataFrame) -> Iterator[Claim]:
    for row in leads.itertuples():
        found = f"Independent score of the networks that cv finds at {in_units(row.budget)},"
        yield _over_baseline(found, row.baseline, of_row(row))


def _over_baseline(ours: str, baseline: str, lead: Figure) -> Claim:
    if baseline == "nnunet":
        return f"{ours} minus {baseline}", "on par or better (above −0.005)", ON_PAR, lead
    return f"{ours} minus {baseline}", "above 0", POSITIVE, lead


def _sources(variance: pd.DataFrame) -> Iterator[Claim]:
    if "of_split" not in variance:
        return
    for row in variance[
        variance["of_split"].notna() & (variance["source"] != "split")
    ].itertuples():
        figure = f"SD from the {row.source} alone, over that from the split"
        yield figure, "below 1", (-inf, 1), of_row(row, "of_split")


def _hyperparameter_search(found: pd.DataFrame) -> Iterator[Claim]:
    ours = having(found, source=tuple(sources.SEARCHERS.values()))
    for row in ours.dropna(subset="of_split").itertuples():
        figure = f"SD of the {row.score} Dice from the {row.source}, over that from the split"
        yield figure, "below 1", (-inf, 1), of_row(row, "of_split")


def _search_as_source(runs: pd.DataFrame, variance: pd.DataFrame) -> Iterator[Claim]:
    """Where no hyperparameters are searched, the search for an architecture stands in."""
    spread = searches.search_spread(runs)
    for row in having(variance, design="one at a time", source="split").itertuples():
        split = estimate_of(row)
        if spread and split and (ratio := sources.over_split(spread, split)):
            figure = "SD of the independent score from the search's seed, over that from the split"
            yield figure, "below 1, for hyperparameter search", (-inf, 1), columns(ratio)
