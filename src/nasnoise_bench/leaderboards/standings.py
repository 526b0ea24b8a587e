"""From each run's regret to means, ranks and tests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nasnoise_bench.analysis import Estimate
from nasnoise_bench.analysis.searching.landscapes import parts_of
from nasnoise_bench.analysis.searching.searchers import Place, holm, mean_over_places
from nasnoise_bench.leaderboards.entrants import Entrant, Origin
from nasnoise_bench.leaderboards.field import Field
from nasnoise_bench.leaderboards.scoring import Constant, Task, constant_rows, constants, scored
from nasnoise_bench.leaderboards.tasks import ALL, TABLE, OpenTask

TRANSFER = "transfer"
ESTIMATES = "regret", "test_regret", "overtuning"  # the figures of `rows` that have an interval

_TEST_COLUMNS = [
    *("a", "b", "task", "basis", "budget"),
    *("advantage", "advantage_low", "advantage_high", "p", "p_all_budgets", "p_uncorrected"),
]

Means = dict[str, dict[Place, NDArray]]  # by searcher: the mean on each landscape, and its parts


@dataclass(frozen=True, eq=False, repr=False)
class Standings:
    """The fields of `Leaderboard`, which describes them."""

    tasks: tuple[Task, ...]
    rows: pd.DataFrame
    tests: pd.DataFrame
    runs: pd.DataFrame
    searchers: Mapping[str, Origin]
    own: tuple[str, ...]
    named: tuple[str, ...]
    reference: str | None
    best_constant: Constant | None
    suite: str | None
    new_runs: int
    seed: int
    notes: tuple[str, ...]
    caveats: tuple[str, ...]
    remarks: tuple[str, ...]


def standings(
    field: Field, answers: Mapping[OpenTask, pd.DataFrame], suite: str | None, notes: Sequence[str]
) -> Standings:
    """Exhaustive tasks are pooled as "all", and tested there. Any other task is tested alone."""
    transfers, best_constant = constants(list(answers))
    reference = TRANSFER + " (reference)" * (TRANSFER in field.origins)
    names = [*field.origins, reference]
    own = tuple(entrant.name for entrant in field.entrants if not entrant.built_in)
    tasks, groups, runs = [], [], []
    for opened, rows in answers.items():
        budgets, constant = field.budgets[opened], transfers.get(opened)
        task, found = scored(opened, rows, budgets, constant)
        tasks.append(task)
        runs.append(found)
        if constant:
            _, fixed = scored(opened, constant_rows(opened, constant, rows), budgets, constant)
            found = pd.concat([found.astype({"seed": "UInt64"}), fixed.assign(searcher=reference)])
        groups.append((task.name, task.basis, task.scale, found.reset_index(drop=True)))
    if whole := [rows for _, basis, _, rows in groups if basis == TABLE]:
        groups.insert(0, (ALL, TABLE, np.nan, pd.concat(whole, ignore_index=True)))

    means, tests = list[dict](), []
    for name, basis, scale, rows in groups:
        rows = rows.assign(searcher=pd.Categorical(rows["searcher"], names))
        budgets_of = rows.groupby("searcher", observed=True)["budget"].nunique()
        ranked = budgets_of.index[budgets_of == budgets_of.max()].difference([reference])
        for budget, at_budget in rows.groupby("budget"):
            labels = {"task": name, "basis": basis, "budget": int(budget)}
            for row in _figures(at_budget, ranked):
                raw = {"raw_regret": scale * row["regret"]}
                means.append({"searcher": row["searcher"]} | labels | row | raw)
        if name == ALL or basis != TABLE:
            tests += [{"task": name, "basis": basis} | test for test in paired_tests(rows, own)]
    order = [name for name, *_ in groups]
    means.sort(key=lambda row: (order.index(row["task"]), names.index(row["searcher"])))
    answered = pd.concat(runs, ignore_index=True)
    present = set(answered["searcher"].unique())
    caveats = tuple(_home_advantages(field.entrants, tasks))
    return Standings(
        tasks=tuple(tasks),
        rows=pd.DataFrame(means),
        tests=pd.DataFrame(tests, columns=_TEST_COLUMNS),
        runs=answered,
        searchers={name: origin for name, origin in field.origins.items() if name in present},
        own=own,
        named=tuple(entrant.name for entrant in field.entrants if entrant.asked_for),
        reference=reference if transfers else None,
        best_constant=best_constant,
        suite=suite,
        new_runs=field.runs,
        seed=field.seed,
        notes=(*notes, *field.remarks, *caveats, *_stalls(answered)),
        caveats=caveats,
        remarks=tuple(field.remarks),
    )


def paired_tests(rows: pd.DataFrame, own: Sequence[str]) -> list[dict]:
    """Test each pair at each budget. `p` is corrected within a budget, `p_all_budgets` over all."""
    tests = list[dict]()
    for budget, at_budget in rows.groupby("budget"):
        regrets, first = _landscape_means(at_budget, "regret"), len(tests)
        for (a, ours), (b, theirs) in combinations(regrets.items(), 2):
            lead = mean_over_places({place: theirs[place] - ours[place] for place in ours}, True)
            assert lead  # Each task has two landscapes or more.
            test = {"a": a, "b": b, "budget": int(budget), "p_uncorrected": lead.p_value}
            tests.append(test | _columns("advantage", lead.estimate))
        _add_corrected("p", tests[first:], own)
    _add_corrected("p_all_budgets", tests, own)
    return tests


def _add_corrected(name: str, tests: Sequence[dict], own: Sequence[str]) -> None:
    """A user's searcher is corrected for its own tests alone, and the other pairs together.

    A test between two of the user's searchers takes the larger of its two corrected values.
    """
    families = defaultdict(list)
    for test in tests:
        for family in {test["a"], test["b"]}.intersection(own) or [None]:
            families[family].append(test)
    for members in families.values():
        corrected = holm(np.array([test["p_uncorrected"] for test in members]))
        for test, p in zip(members, corrected, strict=True):
            test[name] = max(test.get(name, 0.0), float(p))


def _figures(rows: pd.DataFrame, ranked: pd.Index) -> Iterator[dict]:
    """Each searcher's figures at one budget.

    A searcher that is not in `ranked` gets the rank that it would take, and changes no other rank.
    """
    means = {score: _landscape_means(rows, score) for score in ESTIMATES}
    regrets = pd.DataFrame(
        {name: [mean[0] for mean in own.values()] for name, own in means["regret"].items()}
    ).round(12)  # Equal answers must tie, in whatever order their scores were summed.
    identical, tasks = _identical(rows), rows["task"].nunique()
    groups = rows.groupby("searcher", observed=True)
    sizes, most_paid = groups.size(), groups["evaluations"].max()
    relative = groups["relative_overtuning"].median()
    for name in regrets:
        row: dict = {"searcher": name}
        for score, by_searcher in means.items():
            mean = mean_over_places(by_searcher.get(name, {}), True)
            row |= _columns(score, mean.estimate.clipped() if mean else None)
        others = regrets[ranked.difference([name])].to_numpy()
        behind = np.sign(regrets[[name]].to_numpy() - others)
        yield row | {
            "rank": 1 + (behind + 1).sum(axis=1).mean() / 2,
            "relative_overtuning": relative[name],
            "runs": int(sizes[name]) // tasks,
            "trains_nothing": bool(most_paid[name] == 0),
            "identical_to": identical.get(name, []),
        }


def _landscape_means(rows: pd.DataFrame, score: str) -> Means:
    """A searcher is left out if any of its runs lacks the score."""
    columns = [score, *parts_of(score)]
    groups = rows.groupby(["searcher", "task", "landscape"], observed=True)
    means = groups[columns].mean()
    means = means.where(groups[columns].count().eq(groups.size(), axis=0))
    found: Means = defaultdict(dict)
    for (name, task, landscape), values in zip(means.index, means.to_numpy(), strict=True):
        found[name][task, landscape] = values
    return {
        name: own for name, own in found.items() if not any(np.isnan(v[0]) for v in own.values())
    }


def _identical(rows: pd.DataFrame) -> dict[str, list[str]]:
    """For each searcher, the others that gave the same answer in every run that both made."""
    rows = rows.dropna(subset="run")
    runs = rows.groupby(["task", "seed", "run", "landscape"]).ngroup()
    searchers, names = pd.factorize(rows["searcher"])
    answers = np.full((len(names), runs.max() + 1), -1)
    answers[searchers, runs] = pd.factorize(rows["arch"])[0]
    found = defaultdict(list)
    for (a, ours), (b, theirs) in combinations(zip(names, answers, strict=True), 2):
        shared = (ours >= 0) & (theirs >= 0)
        if shared.any() and np.array_equal(ours[shared], theirs[shared]):
            found[a].append(b)
            found[b].append(a)
    return found


def _columns(name: str, estimate: Estimate | None) -> dict[str, float]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else [np.nan] * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _home_advantages(entrants: Sequence[Entrant], tasks: Sequence[Task]) -> Iterator[str]:
    for name, tables in {e.searcher.name: e.searcher.designed_on for e in entrants}.items():
        if home := [task.name for task in tasks if task.name in tables]:
            yield f"{name} was designed on {' and '.join(home)}, which flatters it there."


def _stalls(answers: pd.DataFrame) -> Iterator[str]:
    for name, stalled in answers.groupby("searcher", sort=False)["stalled"]:
        if stalled.any():
            yield (
                f"{name} stalled in {stalled.sum():,} of {len(stalled):,} runs: it kept asking for "
                "trainings that it already had. They were ended early, and count with their "
                "answer so far."
            )
