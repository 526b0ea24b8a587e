"""The sections of the report that rest on real rows alone."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd

from nasnoise_bench.analysis.estimate import share_interval
from nasnoise_bench.analysis.win_rate import wins
from nasnoise_bench.replicates import SEARCH_SETUPS
from nasnoise_bench.report import Listing, Section, architecture_chart
from nasnoise_bench.report.sections.wording import figure
from nasnoise_bench.study.figures import written
from nasnoise_bench.study.pairs import GAP, TOLERANCE, over_partitions
from nasnoise_bench.study.searches import is_simulated, search_spread

Results = Mapping[str, pd.DataFrame]

_MOST_WINNERS = 15


def ranking(title: str, results: Results) -> Section:
    ranks = results["ranks"]
    cells = {(row.among, row.across): written(row, ".2f") for row in ranks.itertuples()}
    designs, groups = ranks["across"].unique(), ranks["among"].unique()
    names = {group: "All" if group == "all" else f"Top 20% by {group}" for group in groups}
    listings = [
        Listing(
            ("Spearman", *(f"Another {across}" for across in designs)),
            [(names[g], *(cells.get((g, across), "–") for across in designs)) for g in groups],
        )
    ]
    if (winners := results.get("winners")) is not None:
        crossed = winners[winners["cells"] == "crossed"]
        shown = (winners if crossed.empty else crossed)[:_MOST_WINNERS]
        rows = [(f"{w.split}, {w.seed}", w.arch, f"{w.dice:.4f}") for w in shown.itertuples()]
        best_of = f"Best of {shown['among'].iloc[0]:,}"
        listings.append(Listing(("Split, seed", best_of, "Dice"), rows))
    finding = " ".join(
        f"With another {across}, Spearman is "
        + " and ".join(
            f"{row.value:.2f} "
            + (f"over {row.architectures:,} networks" if row.among == "all" else "in their top 20%")
            for row in group[:2].itertuples()
        )
        + "."
        for across, group in ranks.groupby("across", sort=False)
    )
    text = (
        "The top is chosen by the replicates outside the pair (held-out), by one of the pair (own) "
        "or by the mean of all. The last two choose with the scores that they then compare, which "
        "can lower the figure."
    )
    notes = [
        f"For “Another {row.across}”: {row.sample} The {row.among} rule chooses the top from "
        f"{row.selecting_replicates} of {row.replicates} replicates."
        for row in ranks.groupby("across", sort=False)
        .head(2)
        .drop_duplicates("across", keep="last")
        .itertuples()
    ]
    if "seed" not in designs:
        notes.append("The table crosses no seeds with splits, so the two cannot be told apart.")
    return Section(title, finding, [text], (), listings, notes)


def pairs(title: str, results: Results) -> Section:
    columns, findings, paragraphs = {}, [], []
    if (pair := results.get("one_pair")) is not None:
        right = [wins(pair["lead"][pair["setup"] == s].to_numpy()) for s in SEARCH_SETUPS]
        columns["One pair"] = [figure(share_interval(r.mean(), len(r)), ".0%") for r in right]
        counts = "{:g}, {:g} and {:g}".format(*(r.sum() for r in right))
        findings.append(f"1fold, cv and 3cv order one pair correctly {counts} times of 30.")
        first = pair.iloc[0]
        paragraphs.append(
            f"The one pair is {first.better} and {first.worse}, {first.gap:.4f} apart over 90 "
            "partitions. Its 30 evaluations share no partition."
        )
    if (every := results.get("all_pairs")) is not None:
        shares = [over_partitions(every["share"][every["setup"] == s]) for s in SEARCH_SETUPS]
        columns["All pairs"] = [written(SimpleNamespace(**share), ".1%") for share in shares]
        values = "{:.1%}, {:.1%} and {:.1%}".format(*(share["value"] for share in shares))
        findings.append(f"Over all such pairs, 1fold, cv and 3cv are right in {values}.")
        paragraphs.append(
            f"All pairs are those that the independent evaluation puts {GAP} ± {TOLERANCE} apart, "
            f"the better being among its best fifth or its best 20. There are "
            f"{every['pairs'].mean():,.0f} on average. That evaluation is noisy too, so some of "
            "them are really closer."
        )
    listing = Listing(
        ("Right order", *columns), list(zip(SEARCH_SETUPS, *columns.values(), strict=True))
    )
    return Section(title, " ".join(findings), paragraphs, (), [listing])


def sources(title: str, results: Results) -> Section:
    variance = results["variance"]
    headers = {
        "standard": "On the standard cells",
        "crossed": "On the crossed cells",
        "one at a time": "One source at a time",
    }
    listings = [
        Listing((headers[design], "SD"), [(r.source, written(r)) for r in group.itertuples()])
        for design, group in variance.groupby("design", sort=False)
    ]
    last = variance[variance["design"] == variance["design"].iloc[-1]]
    noise = last[last["source"] != "configuration"].nlargest(2, "value")
    finding = "The largest sources of noise, as standard deviations: " + "; ".join(
        f"{row.source} {row.value:.4f}" for row in noise.itertuples()
    )
    text = (
        "“Configuration” is the real difference between architectures. A split or seed that shifts "
        "all of them alike changes no ranking; its interaction with the configuration does."
    )
    notes = ["The optimiser's hyperparameters never vary in a table. Only the architecture does."]
    if (runs := results.get("runs")) is not None and (spread := search_spread(runs)):
        notes.append(
            "Another seed for the architecture search (sagomea, cv, 4T) changes the independent "
            f"score with an SD of {figure(spread, '.4f')}{' (simulated)' * is_simulated(runs)}."
        )
    return Section(title, f"{finding}.", [text], (), listings, notes)


def best(title: str, results: Results) -> Section:
    networks = results["best"]
    found = networks[~networks["baseline"]]
    rows = []
    for row in networks.itertuples():
        lead = SimpleNamespace(value=row.lead, low=row.lead_low, high=row.lead_high)
        rows.append((row.network, f"{row.parameters:,}", written(row), written(lead)))
    listing = Listing(("Network", "Parameters", "Dice", "Behind the first"), rows)
    if found.empty:
        finding = "No architecture has all 30 standard replicates, so only baselines are listed."
        return Section(title, finding, (), (), [listing])
    first = next(found.itertuples())
    finding = (
        f"Of {first.among:,} with all 30 replicates, {first.network} is chosen first, and then "
        f"scores {written(first)}."
    )
    text = (
        "The architectures are chosen on partitions 3–5. All networks are scored on partitions "
        "0–2, so the choice does not flatter them, and their order can change."
    )
    charts = [
        replace(architecture_chart(arch), name=f"best-{place}")
        for place, arch in enumerate(found["network"], start=1)
    ]
    notes = ["The table has no baselines."] * (len(found) == len(networks))
    return Section(title, finding, [text], charts, [listing], notes)
