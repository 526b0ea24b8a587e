"""Searchers and setups side by side, all through `analysis.compare_searchers`."""

import pandas as pd

from nasnoise_bench.analysis import compare_searchers
from nasnoise_bench.analysis.searching.landscapes import parts_of
from nasnoise_bench.analysis.searching.searchers import search_points
from nasnoise_bench.experiments.regret import HIDDEN_PARTITIONS
from nasnoise_bench.replicates import SEARCH_SETUPS, setup_cells
from nasnoise_bench.study.experiment import BAYES, BAYES_SETUP, PUBLISHED
from nasnoise_bench.study.figures import Figure, columns, having
from nasnoise_bench.study.replicate_scores import partition_means

SCORES = ("search_score", "independent_score", "test_score", "regret", "visited")
MOST_VISITED = 0.1  # beyond this share of a space, algorithms differ too little to compare


def means(runs: pd.DataFrame) -> pd.DataFrame:
    """The mean of each score by algorithm, setup and budget, unless some of those runs lack it.

    What a landscape adds to all runs alike is taken out, which changes no mean. So the intervals
    serve to compare searchers, and are too narrow for a searcher's absolute score.
    """
    rows = []
    for setup, ours in runs.assign(searcher=runs["algorithm"]).groupby("setup"):
        lacking = ours[list(SCORES)].isna().groupby([ours["searcher"], ours["budget"]])
        ours = ours.assign(**ours[list(SCORES)].mask(lacking.transform("any")))
        centred = ours.copy()
        for score in SCORES:
            # Each setup searches on its own replicates, so a search score is centred within it.
            everyone, names = ours if score == "search_score" else runs, _with_parts(runs, score)
            levels = everyone.groupby("landscape")[names].mean()
            centred[names] -= levels.loc[ours["landscape"]].to_numpy() - levels[score].mean()
        for raw, point in zip(
            *(search_points(r, score="regret") for r in (ours, centred)), strict=True
        ):
            found = {name: getattr(point, name, point.score) for name in SCORES}
            labels = {"algorithm": point.searcher, "setup": setup, "budget": int(point.budget)}
            rows += [
                labels | {"score": name} | columns(estimate)
                for name, estimate in (found | {"overfitting": raw.overfitting}).items()
                if estimate
            ]
    return pd.DataFrame(rows)


def overtuning(runs: pd.DataFrame) -> pd.DataFrame:
    """The mean overtuning on test subjects, where every answer on the way has a test score."""
    rows = []
    for (algorithm, setup, budget), own in runs.groupby(["algorithm", "setup", "budget"]):
        if own["overtuning"].notna().all():
            (point,) = search_points(own.assign(searcher=algorithm), score="overtuning")
            rows.append(
                {"algorithm": algorithm, "setup": setup, "budget": int(budget)}
                | columns(point.score and point.score.clipped())
                | {"median_relative": own["relative_overtuning"].median()}
            )
    return pd.DataFrame(rows)


def tests(runs: pd.DataFrame) -> pd.DataFrame:
    """Paired tests between algorithms within each setup, and between setups of each algorithm."""
    rows = []
    for held, varied in (("setup", "algorithm"), ("algorithm", "setup")):
        scores = ("independent_score", "test_score", *["search_score"] * (held == "setup"))
        for within, group in runs.groupby(held):
            group = group[group.groupby("budget")[varied].transform("nunique") > 1]
            for score in (score for score in scores if len(group) and group[score].notna().all()):
                ours = group[["budget", "landscape", *_with_parts(runs, score)]]
                rows += [
                    {"within": within, "score": score, "budget": int(t.budget), "a": t.a, "b": t.b}
                    | columns(t.advantage)
                    | {"probability": t.probability.value, "p": t.p_value, "p_holm": t.holm_p_value}
                    for t in compare_searchers(
                        ours.assign(searcher=group[varied]), score=score
                    ).tests
                ]
    return pd.DataFrame(rows)


def difference(runs: pd.DataFrame, score: str, a: dict, b: dict, **both: object) -> Figure:
    """The score of the runs `having` the values `a`, minus that of those having `b`."""
    sides = (
        having(runs, **wanted, **both)[["landscape", *_with_parts(runs, score)]].assign(
            searcher=name
        )
        for name, wanted in (("a", a), ("b", b))
    )
    (test,) = compare_searchers(pd.concat(sides).assign(budget=0), score=score).tests
    return columns(test.advantage)


def over_baselines(runs: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    """By how much the answers of cross-validating searches lead each baseline.

    Both are scored on the partitions that a search never saw, so a baseline needs all of those.
    """
    found = having(runs, algorithm=PUBLISHED, setup="cv")
    found = having(found, budget=shared_budgets(found)[-1:]).assign(network="found")
    landscapes, rows = found["landscape"].unique(), []
    for name, scores in partition_means(baselines).iterrows() if len(found) else ():
        hidden = scores.to_numpy()[HIDDEN_PARTITIONS[landscapes]]
        own = pd.DataFrame(hidden, columns=parts_of("independent_score"))
        if own.notna().all(axis=None):
            own = own.assign(independent_score=own.mean(axis=1), landscape=landscapes, network=name)
            both = pd.concat([found, own])
            lead = difference(both, "independent_score", {"network": "found"}, {"network": name})
            rows.append({"baseline": name, "budget": int(found["budget"].max())} | lead)
    return pd.DataFrame(rows)


def bayes_leads(recorded: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """By how much the answers of `bayes` lead those of `runs`, on the landscapes that both have.

    `bayes` joins no other comparison, so its runs change no figure of the published experiment.
    """
    bayes = having(recorded, algorithm=BAYES, setup=BAYES_SETUP, tuned=False)
    rows = []
    for (algorithm, setup, budget), theirs in runs.groupby(["algorithm", "setup", "budget"]):
        ours = having(bayes, budget=budget, landscape=tuple(theirs["landscape"]))
        both, landscapes = pd.concat([ours, theirs]), ours["landscape"].nunique()
        labels = {"algorithm": algorithm, "setup": setup, "budget": int(budget)}
        for score in ("independent_score", "test_score"):
            if landscapes > 1 and both[score].notna().all():
                lead = difference(both, score, {"algorithm": BAYES}, {"algorithm": algorithm})
                rows.append(labels | {"score": score, "landscapes": landscapes} | lead)
    return pd.DataFrame(rows)


def shared_budgets(runs: pd.DataFrame) -> tuple[int, ...]:
    """The budgets at which every searcher of these runs has answers under each of its setups."""
    counts = runs.drop_duplicates(["algorithm", "setup", "budget"]).groupby("budget").size()
    return tuple(counts.index[counts == counts.max()])


def _with_parts(runs: pd.DataFrame, score: str) -> list[str]:
    return [name for name in (score, *parts_of(score)) if name in runs]


def budget_for_algorithms(runs: pd.DataFrame, setup: str) -> int:
    """The largest budget at which a search sees only a small part of the space."""
    ours = having(runs, algorithm=PUBLISHED, setup=setup)
    visited = having(ours, budget=shared_budgets(ours)).groupby("budget")["visited"].max()
    return int(max(visited.index[~(visited > MOST_VISITED)], default=visited.index.min()))


def setups_in(runs: pd.DataFrame) -> list[str]:
    """The setups under which the published searchers ran."""
    return [s for s in SEARCH_SETUPS if len(having(runs, algorithm=PUBLISHED, setup=s))]


def evaluations(budget: int, setup: str) -> int:
    return budget // len(setup_cells(setup, 0))
