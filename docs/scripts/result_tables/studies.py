"""The tables of the findings that `nasnoise study` answers."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import pandas as pd

from nasnoise_bench import load
from nasnoise_bench.replicates import SEARCH_SETUPS
from nasnoise_bench.study.best import best_networks
from nasnoise_bench.study.experiment import PUBLISHED
from nasnoise_bench.study.figures import estimate_of, having
from nasnoise_bench.study.findings import findings
from nasnoise_bench.study.noise import BOTH, Noise
from nasnoise_bench.study.pairs import all_pairs
from nasnoise_bench.study.replicate_scores import ReplicateScores
from nasnoise_bench.study.run import run_study
from nasnoise_bench.study.searches import BUDGETS, in_units
from result_tables.joint import JOINT
from result_tables.kept_searches import kept_searches
from result_tables.tasks import CORE
from result_tables.text import markdown

Results = dict[str, pd.DataFrame]

# Each table, by the name that the findings give it.
STUDIED = CORE | {f"`{name}`": name for name in JOINT.values()} | {"ACDC": "acdc-full"}
# Only a surrogate could answer the searches of these, so their searches are left out.
SIMULATED = {"acdc-full"}
RUNS = 150

PUBLISHED_CORRELATION = 0.1
SOURCES = {
    "initialisation": "initial weights",
    "order": "order of the batches",
    "augmentation": "augmentation",
    "search's seed": "the seed of a search",
    "seed": "the three seeds of a training together",
}
# Each claim, with a pattern for the study's figures that test it.
CLAIMS = {
    "[The best network changes](#rankings) with the seed or the split": (
        "another (?:seed|split) gives"
    ),
    "The top 20% hardly correlate between seeds": "two seeds, .* held-out",
    "The top 20% hardly correlate between splits": "two splits, .* held-out",
    "[The split is the largest source of variance](#sources-of-variance)": "^SD ",
    "[Cross-validation orders two networks better](#ordering-two-networks) than one fold": (
        "^All pairs .* cv minus 1fold"
    ),
    "With enough budget, [it also finds better networks](#setups)": "^Independent score of cv",
    "TPE's result on one fold falls as the budget grows": "^Independent score of tpe",
    "[SAGOMEA > TPE > local search ≈ GOMEA](#searchers)": "^Search score",
    "[Found networks beat U-Nets](#baselines)": " minus (?:nnunet|unet)",
}


@cache
def study(name: str) -> Results:
    if name not in SIMULATED:
        return run_study(name, runs=RUNS, store=kept_searches(name)).results
    bench = load(name)
    noise, scores = Noise(bench.table, 0), ReplicateScores.of(bench.table, bench.standard)
    results = {
        "ranks": noise.ranks(),
        "winners": noise.winners(),
        "variance": noise.variance(),
        "false_alarms": noise.false_alarms(),
        "all_pairs": all_pairs(scores),
        "best": best_networks(scores),
    }
    return results | {"findings": findings(results)}


def keep_searches() -> None:
    for name in STUDIED.values():
        kept_searches(name).save()


def studies_with(part: str) -> Iterator[tuple[str, Results]]:
    return ((task, study(name)) for task, name in STUDIED.items() if part in study(name))


def matching(results: Results, pattern: str) -> list[Any]:
    """The study's findings whose figure is described so."""
    found = results["findings"]
    return list(found[found["figure"].str.contains(pattern)].itertuples())


def _in_dice(corner: str, of: str, verdicts: bool) -> str:
    def field(results: Results, score: str) -> str:
        return "".join(
            f"{estimate_of(row):+.4f}" + f": {row.verdict}" * verdicts
            for row in matching(results, f"^{score} score of {of}")
        )

    return markdown(
        [corner, "independent score", "test score"],
        ([task, field(r, "Independent"), field(r, "Test")] for task, r in studies_with("runs")),
    )


def setups() -> str:
    return _in_dice("`cv` minus `1fold`", "cv minus 1fold at 8T", verdicts=True)


def longer_searches() -> str:
    return _in_dice("TPE under `1fold`: 8T minus T", "tpe with 1fold, 8T minus T", verdicts=False)


def overtuning() -> str:
    def field(runs: pd.DataFrame, setup: str, budget: int) -> str:
        ours = having(runs, algorithm=PUBLISHED, setup=setup, budget=budget)
        return f"{ours['overtuning'].gt(0).mean():.0%}, by {ours['overtuning'].mean():.4f}"

    designs = list(product(("1fold", "cv"), (BUDGETS[0], BUDGETS[-1])))
    return markdown(
        ["overtuned searches", *(f"`{setup}`, {in_units(budget)}" for setup, budget in designs)],
        ([task, *(field(r["runs"], *d) for d in designs)] for task, r in studies_with("runs")),
    )


def winner_on_one_fold(results: Results) -> pd.Series:
    runs = having(results["runs"], algorithm=PUBLISHED, setup="1fold")
    return having(runs, budget=runs["budget"].max())[["search_score", "independent_score"]].mean()


def optimism() -> str:
    return markdown(
        ["winner under `1fold`", "search score", "independent score"],
        ([task, *map("{:.3f}".format, winner_on_one_fold(r))] for task, r in studies_with("runs")),
    )


def pairs() -> str:
    rows = []
    for task, results in studies_with("all_pairs"):
        shares = results["all_pairs"].groupby("setup")["share"].mean()
        gains = (
            f"{100 * row.value:+.1f} [{100 * row.low:.1f}, {100 * row.high:.1f}]: {row.verdict}"
            for row in matching(results, "^All pairs")
        )
        rows.append([task, *(f"{shares[setup]:.1%}" for setup in SEARCH_SETUPS), *gains])
    header = ["pairs in the right order", *(f"`{setup}`" for setup in SEARCH_SETUPS)]
    return markdown([*header, "`cv` minus `1fold`, in points", "`3cv` minus `cv`"], rows)


def lead_over_baselines() -> str:
    def lead(row: Any) -> str:
        interval = f" [{row.lead_low:+.3f}, {row.lead_high:+.3f}]"
        return f"{row.lead:+.3f}" + (interval if row.partitions > 1 else ", on one partition")

    baselines = having(study("acdc-full")["best"], baseline=True).sort_values("lead")
    return markdown(
        ["[U-Net](baselines.md)", "our best network minus the U-Net, in Dice"],
        ([f"`{row.network}`", lead(row)] for row in baselines.itertuples()),
    )


def sources() -> str:
    """The `joint` tables have a table of their own, in tuning_noise.py."""
    return markdown(
        ["source", "its SD, divided by the split's"],
        (
            [f"{task}: {words}", f"{estimate_of(row):.2f}"]
            for task, results in studies_with("variance")
            if STUDIED[task] not in JOINT.values()
            for source, words in SOURCES.items()
            for row in matching(results, f"from the {source}(?: alone)?, over")
        ),
    )


def _correlation(row: Any) -> str:
    """In bold if it is clearly as low as published. A third digit shows a close call."""
    digits = 3 if PUBLISHED_CORRELATION in (round(row.low, 2), round(row.high, 2)) else 2
    value, interval = f"{estimate_of(row):.{digits}f}".split(" ", 1)
    return f"**{value}** {interval}" if row.high < PUBLISHED_CORRELATION else f"{value} {interval}"


def rankings() -> str:
    rows = []
    for task, results in studies_with("ranks"):
        # On ACDC, the last column would rest on other kinds of networks than the first two.
        designs = ("seed", "split") if STUDIED[task] in SIMULATED else ("seed", "split", BOTH)
        for among, words in ("all", "all"), ("held-out", "the top 20%"):
            found = having(results["ranks"], among=among, across=designs)
            fields = {row.across: _correlation(row) for row in found.itertuples()}
            rows.append([f"{task}: {words}", *(fields.get(d, "") for d in ("seed", "split", BOTH))])
    return markdown(["configurations", "another seed", "another split", "both"], rows)


def false_alarms() -> str:
    rows = []
    for task, results in studies_with("false_alarms"):
        tests = list(results["false_alarms"].itertuples())
        shares = (f"{row.value:.1%} [{100 * row.low:.1f}, {100 * row.high:.1f}]" for row in tests)
        rows.append([f"{task}: {tests[0].subjects} subjects", *shares])
    header = ["called different from itself", "by the t test", "by the interval over both"]
    return markdown(header, rows)


def _verdict(name: str, pattern: str) -> str:
    verdicts = {row.verdict for row in matching(study(name), pattern) if estimate_of(row)}
    if verdicts:
        return verdicts.pop() if len(verdicts) == 1 else "undecided"
    return "simulated only" if name in SIMULATED else "not tested"


def claims() -> str:
    names = STUDIED.values()
    return markdown(
        ["claim", *(f"`{name}`" for name in names)],
        ([claim, *(_verdict(name, test) for name in names)] for claim, test in CLAIMS.items()),
    )
