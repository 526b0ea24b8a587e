"""The sections on pairs and on the best networks, which rest on real rows alone."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd

from nasnoise_bench.analysis.estimate import share_interval
from nasnoise_bench.analysis.win_rate import wins
from nasnoise_bench.replicates import SEARCH_SETUPS
from nasnoise_bench.report import Listing, Section, architecture_chart
from nasnoise_bench.report.sections.wording import figure
from nasnoise_bench.study.figures import of_row, written
from nasnoise_bench.study.pairs import GAP, TOLERANCE, over_partitions

Results = Mapping[str, pd.DataFrame]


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


def best(title: str, results: Results) -> Section:
    networks = results["best"]
    found = networks[~networks["baseline"]]
    rows = []
    for row in networks.itertuples():
        lead = SimpleNamespace(**of_row(row, "lead"))
        rows.append((row.network, f"{row.parameters:,}", written(row), written(lead)))
    listing = Listing(("Network", "Parameters", "Dice", "Behind the first"), rows)
    if found.empty:
        finding = "No configuration has all 30 standard replicates, so only baselines are listed."
        return Section(title, finding, (), (), [listing])
    first = next(found.itertuples())
    finding = (
        f"Of {first.among:,} with all 30 replicates, {first.network} is chosen first, and then "
        f"scores {written(first)}."
    )
    text = (
        "The configurations are chosen on partitions 3–5. All networks are scored on partitions "
        "0–2, so the choice does not flatter them, and their order can change."
    )
    charts = [
        replace(architecture_chart(arch), name=f"best-{place}")
        for place, arch in enumerate(found["network"], start=1)
    ]
    notes = ["The table has no baselines."] * (len(found) == len(networks))
    return Section(title, finding, [text], charts, [listing], notes)
