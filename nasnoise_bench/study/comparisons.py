"""Searchers and setups side by side. All intervals rest on the means of the six landscapes."""

import pandas as pd

from nasnoise_bench import analysis
from nasnoise_bench.replicates import SEARCH_SETUPS, setup_cells
from nasnoise_bench.study.landscapes import by_landscape, difference, having, overall
from nasnoise_bench.study.searches import BUDGETS, FIXED, HALVING, RACE, RECHECK

SCORES = ("search_score", "independent_score", "test_score", "regret", "visited")
MOST_VISITED = 0.1  # beyond this share of a space, algorithms differ too little to compare


def means(runs: pd.DataFrame) -> pd.DataFrame:
    """A score that some runs of a group lack is left out for that group.

    What a landscape adds to all runs alike is taken out, which changes no mean. So the intervals
    serve to compare runs, and are too narrow for the level itself.
    """
    rows = []
    for setup, ours in runs.groupby("setup"):
        # Each setup searches on other cells.
        levels = {s: by_landscape(ours if s == "search_score" else runs, s) for s in SCORES}
        for (algorithm, budget), group in ours.groupby(["algorithm", "budget"]):
            known = {s: by_landscape(group, s) for s in SCORES if group[s].notna().all()}
            found = {s: known[s] - levels[s] + levels[s].mean() for s in known}
            if "search_score" in known:
                found["overfitting"] = known["search_score"] - known["independent_score"]
            labels = {"algorithm": algorithm, "setup": setup, "budget": budget}
            rows += [labels | {"score": score} | overall(found[score]) for score in found]
    return pd.DataFrame(rows)


def tests(runs: pd.DataFrame) -> pd.DataFrame:
    """Algorithms within each setup, and setups within each algorithm."""
    runs, rows = fixed_pairings(runs), []
    for held, varied in (("setup", "algorithm"), ("algorithm", "setup")):
        scores = ("independent_score", "test_score", *["search_score"] * (held == "setup"))
        for within, group in runs.groupby(held):
            for score in (score for score in scores if group[score].notna().all()):
                ours = group[["budget", "landscape", score]].assign(searcher=group[varied])
                rows += [
                    {"within": within, "score": score, "budget": int(t.budget), "a": t.a, "b": t.b}
                    | difference(group, score, {varied: t.a}, {varied: t.b}, budget=t.budget)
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
        HALVING: having(runs, algorithm=HALVING),
        RECHECK: having(runs, setup=RECHECK),
    }
    rows = []
    for budget in BUDGETS:
        ours = by_landscape(runs, "regret", algorithm=RACE, budget=budget)
        for kind, rivals in kinds.items():
            rivals = having(rivals, budget=budget)
            algorithm, setup = rivals.groupby(["algorithm", "setup"])["regret"].mean().idxmin()
            theirs = by_landscape(rivals, "regret", algorithm=algorithm, setup=setup)
            rows.append(
                {"budget": budget, "kind": kind, "rival": f"{algorithm}, {setup}"}
                | {"regret": ours.mean(), "rival_regret": theirs.mean()}
                | overall(theirs - ours)
            )
    return pd.DataFrame(rows)


def fixed_pairings(runs: pd.DataFrame) -> pd.DataFrame:
    return having(runs, algorithm=FIXED, setup=SEARCH_SETUPS)


def budget_for_algorithms(runs: pd.DataFrame, setup: str) -> int:
    """The largest budget at which a search sees only a small part of the space."""
    ours = fixed_pairings(runs)
    visited = having(ours, setup=setup).groupby("budget")["visited"].max()
    return int(visited[~(visited > MOST_VISITED)].index.max())


def evaluations(budget: int, setup: str) -> int:
    return budget // len(setup_cells(setup, 0))
