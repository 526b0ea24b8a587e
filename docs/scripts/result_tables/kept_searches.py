"""The answers of the studies' searches, kept in files because making them takes ten minutes.

Held-out scores are never kept, but read from the table. A searcher's runs are made anew unless it
repeats the first of them.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from nasnoise_bench.experiments.answers import HiddenScores
from nasnoise_bench.experiments.steps import Step, StepStore
from nasnoise_bench.study.figures import having

FOLDER = Path(__file__).parent / "searches"
REPEATED_RUNS = 2
_HELD_OUT = "^(independent|test)_"


class KeptSearches(StepStore):
    def __init__(self, file: Path) -> None:
        self.file, self.outdated = file, False
        self._kept = pd.read_parquet(file) if file.is_file() else None
        self._current: list[pd.DataFrame] = []

    def get(self, step: Step, owner: str = "") -> pd.DataFrame | None:
        if self._kept is None:
            return None
        kept = having(self._kept, algorithm=step.searcher.name, setup=step.setup)
        if len(kept) != step.runs * len(step.budgets):
            return None
        anew = replace(step, runs=REPEATED_RUNS).run(workers=1)
        rows = HiddenScores(step.bench.standard).added_to(kept.reset_index(drop=True))
        rows, figures = rows[anew.columns], anew.select_dtypes(float).columns
        first, digits = rows[: len(anew)], dict.fromkeys(figures, 9)
        if not first.round(digits).astype(anew.dtypes).equals(anew.round(digits)):
            return None
        self._current.append(kept)
        return rows

    def put(self, step: Step, rows: pd.DataFrame, owner: str = "") -> None:
        self._current.append(rows.drop(columns=rows.filter(regex=_HELD_OUT).columns))
        self.outdated = True

    def save(self) -> None:
        if self.outdated:
            rows = pd.concat(self._current)
            rows.to_parquet(self.file, index=False, compression="zstd", compression_level=19)
            self.outdated = False


@cache
def kept_searches(table: str) -> KeptSearches:
    return KeptSearches(FOLDER / f"{table}.parquet")
