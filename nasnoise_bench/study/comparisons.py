"""Searchers and setups side by side. All intervals rest on the means of the six landscapes."""

import pandas as pd

from nasnoise_bench import analysis
from nasnoise_bench.replicates import SEARCH_SETUPS, setup_cells
from nasnoise_bench.study.figures import Figure, columns, mean_of
from nasnoise_bench.study.searches import BUDGETS, FIXED, HALVING, RACE, RECHECK

SCORES = ("search_score", "independent_score", "test_score", "overfitting", "regret", "visited")
_LEVELLED = ("independent_score", "test_score", "regret")
MOST_VISITED = 0.1  # beyond this share of a space, algorithms differ too little to compare


def means(runs: pd.DataFrame) -> pd.DataFrame:
    """A score that some runs of a group lack is left out for that group.

    What a landscape adds to all runs alike is taken out, which changes no mean. So the intervals
    serve to compare runs, and are too narrow for the level itself.
    """
    levelled = {score: _levelled(runs, score) for score in _LEVELLED}
    # Each setup searches on other cells.
    parts = (_levelled(group, "search_score") for _, group in runs.groupby("setup"))
    overfitting = runs["search_score"] - runs["independent_score"]
    runs = runs.assign(**levelled, search_score=pd.concat(parts), overfitting=overfitting)
    rows = [
        {"algorithm": algorithm, "setup": setup, "budget": budget, "score": score}
        | mean_of(group.groupby("landscape")[score].mean())
        for (algorithm, setup, budget), group in runs.groupby(["algorithm", "setup", "budget"])
        for score in SCORES
        if group[score].notna().all()
    ]
    return pd.DataFrame(rows)


def _levelled(runs: pd.DataFrame, score: str) -> pd.Series:
    levels = runs.groupby("landscape")[score].mean()
    return runs[score] - runs["landscape"].map(levels - levels.mean())


def tests(runs: pd.DataFrame) -> pd.DataFrame:
    """Algorithms within each setup, and setups within each algorithm."""
    runs, rows = fixed_pairings(runs), []
    for held, varied in (("setup", "algorithm"), ("algorithm", "setup")):
        scores = ("independent_score", "test_score", *["search_score"] * (held == "setup"))
        for within, group in runs.groupby(held):
            group = group[["budget", "landscape", *scores]].assign(searcher=group[varied])
            for score in (score for score in scores if group[score].notna().all()):
                ours = group[["searcher", "budget", "landscape", score]]
                rows += [
                    {"within": within, "score": score, "budget": int(t.budget), "a": t.a, "b": t.b}
                    | columns(t.advantage)
                    | {"probability": t.probability.value, "p": t.p_value, "p_holm": t.holm_p_value}
                    for t in analysis.compare_searchers(ours, score=score).tests
                ]
    return pd.DataFrame(rows)


def race_against_rivals(runs: pd.DataFrame) -> pd.DataFrame:
    """At each budget, how much less regret `race` has than the best of each kind of rival.

    That rival is chosen on the same runs, which favours it.
    """
    kinds = {
        "fixed pairing": fixed_pairings(runs),
        HALVING: runs[runs["algorithm"] == HALVING],
        RECHECK: runs[runs["setup"] == RECHECK],
    }
    rows = []
    for budget in BUDGETS:
        ours = by_landscape(runs, "regret", algorithm=RACE, budget=budget)
        for kind, rivals in kinds.items():
            regrets = rivals[rivals["budget"] == budget].pivot_table(
                "regret", "landscape", ["algorithm", "setup"]
            )
            theirs = regrets[best := regrets.mean().idxmin()]
            rows.append(
                {"budget": budget, "kind": kind, "rival": ", ".join(best)}
                | {"regret": ours.mean(), "rival_regret": theirs.mean()}
                | mean_of(theirs - ours)
            )
    return pd.DataFrame(rows)


def fixed_pairings(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["algorithm"].isin(FIXED) & runs["setup"].isin(SEARCH_SETUPS)]


def budget_for_algorithms(runs: pd.DataFrame, setup: str) -> int:
    """The largest budget at which a search sees only a small part of the space."""
    ours = fixed_pairings(runs)
    visited = ours[ours["setup"] == setup].groupby("budget")["visited"].max()
    return int(visited[~(visited > MOST_VISITED)].index.max())


def evaluations(budget: int, setup: str) -> int:
    return budget // len(setup_cells(setup, 0))


def having(frame: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows with these values. A tuple allows several."""
    for column, value in wanted.items():
        frame = frame[frame[column].isin(value if isinstance(value, tuple) else (value,))]
    return frame


def by_landscape(runs: pd.DataFrame, score: str, **wanted: object) -> pd.Series:
    return having(runs, **wanted).groupby("landscape")[score].mean()


def difference(runs: pd.DataFrame, score: str, a: dict, b: dict, **both: object) -> Figure:
    return mean_of(by_landscape(runs, score, **a, **both) - by_landscape(runs, score, **b, **both))
