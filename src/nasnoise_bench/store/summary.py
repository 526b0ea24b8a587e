"""What a table holds."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from nasnoise_bench.replicates import STANDARD_REPLICATES
from nasnoise_bench.space.spaces import Grid
from nasnoise_bench.store.standard import StandardView
from nasnoise_bench.store.table import HASHED, Table


@dataclass(frozen=True)
class SampleSize:
    architectures: int  # how many of the planned ones have a row
    planned: int


@dataclass(frozen=True)
class Summary:
    name: str
    path: str
    dataset: str
    cases: int
    test_cases: int
    space: str
    hyperparameters: Grid
    profile: str | None
    recipe: int
    architectures: int
    trainings: int
    exhaustive: bool  # every network of the space has all 30 standard replicates
    complete_replicates: tuple[int, ...]  # the standard replicates that every network has
    standard_trainings: tuple[int, ...]  # the number of rows of each standard replicate
    samples: dict[str, SampleSize]
    statuses: dict[str, int]
    engines: dict[str, int]
    hardware: dict[str, int]
    hours: float
    content_hash: str


def summarise(table: Table) -> Summary:
    info = table.info
    rows = table.read([*HASHED, "seconds", "status", "engine", "hardware"])
    trained = set(rows["arch"].unique().to_pylist())
    standard, space = StandardView(rows), info.configurations
    members = set(space.architectures) if space.enumerable else set()
    stored = ~np.isnan(standard.matrix("dice"))
    covered = stored[np.array([arch in members for arch in standard.archs], bool)].sum(axis=0)
    complete = tuple(np.flatnonzero(covered == len(members)).tolist()) if members else ()
    return Summary(
        name=table.name,
        path=str(table.folder),
        dataset=info.dataset.name,
        cases=len(info.dataset.cases),
        test_cases=len(info.dataset.test_cases),
        space=info.space,
        hyperparameters=space.grid,
        profile=info.profile.get("name"),
        recipe=info.recipe,
        architectures=len(trained),
        trainings=len(rows),
        exhaustive=len(complete) == STANDARD_REPLICATES,
        complete_replicates=complete,
        standard_trainings=tuple(stored.sum(axis=0).tolist()),
        samples={
            sample: SampleSize(len(trained.intersection(planned)), len(planned))
            for sample, planned in table.planned_samples().items()
        },
        statuses=dict(Counter(rows["status"].to_pylist())),
        engines=dict(Counter(rows["engine"].to_pylist())),
        hardware=dict(Counter(rows["hardware"].to_pylist())),
        hours=float(rows["seconds"].to_numpy().sum()) / 3600,
        content_hash=table.content_hash(rows),
    )
