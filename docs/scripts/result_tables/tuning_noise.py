"""The search over hyperparameters beside the other sources of variance, and its picture."""

from functools import cache
from pathlib import Path

import pandas as pd

from nasnoise_bench import load
from nasnoise_bench.study.figures import having, written
from nasnoise_bench.study.sources import SCORES, one_at_a_time
from nasnoise_bench.study.sources_section import search_as_source
from result_tables.studies import SOURCES
from result_tables.text import markdown

TABLE = "hippocampus-joint"


@cache
def spreads() -> pd.DataFrame:
    return one_at_a_time(load(TABLE), seed=0, workers=None).replace({"source": SOURCES})


def table() -> str:
    def row(source: str) -> list[str]:
        found = having(spreads(), source=source).itertuples()
        return [source, *map(written, found)]

    header = "SD of Dice from one source", *(f"{score} subjects" for score in SCORES)
    return markdown(header, map(row, spreads()["source"].unique()))


def draw(root: Path) -> None:
    *_, on_test_subjects = search_as_source({"sources": spreads()}).charts
    on_test_subjects.save(root / "docs/images/sources.svg")
