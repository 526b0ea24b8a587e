"""The search over hyperparameters beside the other sources of variance, and its picture."""

from functools import cache
from pathlib import Path

import pandas as pd

from nasnoise_bench import load
from nasnoise_bench.store import Table
from nasnoise_bench.study.figures import having, written
from nasnoise_bench.study.sources import one_at_a_time
from nasnoise_bench.study.sources_section import search_as_source
from result_tables.joint import Figures, side_by_side
from result_tables.studies import SOURCES

PICTURED = "hippocampus-joint"


@cache
def spreads(name: str) -> pd.DataFrame:
    return one_at_a_time(load(name), seed=0, workers=None).replace({"source": SOURCES})


def table(score: str) -> str:
    def figures(table: Table) -> Figures:
        found = having(spreads(table.name), score=score)
        return {row.source: written(row) for row in found.itertuples()}

    return side_by_side(f"SD of the {score} Dice", figures)


def draw(root: Path) -> None:
    *_, on_test_subjects = search_as_source({"sources": spreads(PICTURED)}).charts
    on_test_subjects.save(root / "docs/images/sources.svg")
