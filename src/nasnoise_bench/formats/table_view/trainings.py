"""One of our tables as results."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from nasnoise_bench.analysis import tidy
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.results import Part, Results
from nasnoise_bench.formats.table_view.cases import case_deviations, case_scores
from nasnoise_bench.formats.table_view.exported import samples_column
from nasnoise_bench.formats.table_view.points import points_of, variables_of
from nasnoise_bench.formats.table_view.selection import select_rows
from nasnoise_bench.space.configurations import stored_configuration
from nasnoise_bench.store import KEY, Table, open_table
from nasnoise_bench.store.costs import NetworkShape
from nasnoise_bench.wording import counted

_SCORES = ("dice", "test_dice", "train_loss")
_MEASUREMENTS = (*_SCORES, "seconds", "parameters", "flops", "status")


def read_table(
    source: str | Path | Table,
    *,
    score: str | None,
    minimize: bool | None,
    sample: str | None,
    cells: str | None,
    preferred: Mapping[str, str],
) -> Results:
    table = open_table(source)
    score = score or "dice"
    if score not in _SCORES:
        raise InputError(f"A table has no score {score!r}. Choose from {', '.join(_SCORES)}.")
    trainings = table.to_pandas([*KEY, *_MEASUREMENTS])
    if trainings[score].isna().all():
        raise InputError(f"It has no training with a {score}. `nasnoise generate` adds trainings.")
    selection = select_rows(trainings, table.planned_samples(), sample, cells, preferred)
    trainings = trainings[selection.rows].reset_index(drop=True)
    frame = tidy(trainings.assign(dice=trainings[score]))
    minimize = score == "train_loss" if minimize is None else minimize
    kind = "configuration" if table.info.configurations.grid else "architecture"
    size = f"{counted(len(frame), 'training')} of {counted(frame['config'].nunique(), kind)}"
    note = (
        f"{table.name}: {selection.description}; {size}. The score is {score}, and "
        f"{'lower' if minimize else 'higher'} is better."
    )
    # Later reads are matched to these runs by key, since a table may grow while it is in use.
    runs = pd.concat(
        [trainings[list(KEY)], frame.drop(columns=[*KEY, "score"], errors="ignore")], axis=1
    )
    order = list(frame.columns.drop("score"))
    space, counts = table.info.configurations, table.info.rows.case_counts
    configurations = frame["config"].unique().tolist(), table.baselines(), space
    parts: dict[str, Part] = {
        "variables": lambda: variables_of(*configurations),
        "points": cache(lambda: points_of(*configurations)),
        "samples": lambda: samples_column(
            frame["config"], table.planned_samples(), sample or preferred.get("sample"), cells
        ),
        "checkpoints": lambda: _checkpoints(table),
        "costs": lambda: _costs(table, trainings),
        "measurements": lambda: trainings[[name for name in _MEASUREMENTS if name != score]],
        "curves": lambda: _curves(table, runs, order) if score == "dice" else None,
    }
    if counts and score != "train_loss":
        parts["cases"] = lambda: case_scores(table, runs, order, score == "test_dice")
        parts["case_deviations"] = lambda: case_deviations(table, runs, score == "test_dice")
    dataset = table.info.dataset
    credit = {"licence": dataset.licence, "citation": dataset.source}
    return Results(
        frame,
        minimize,
        table.name,
        (note, *selection.notes),
        credit={name: text for name, text in credit.items() if text},
        parts=parts,
        score_name="Training loss" if score == "train_loss" else "Dice",
    )


def _checkpoints(table: Table) -> pd.DataFrame | None:
    """The epochs at which a training can be stopped. The last is a whole training's."""
    # Trainings of different lengths share no checkpoint, so each is one step, as in an evaluator.
    epochs = (1,) if "epochs" in table.info.configurations.grid else table.info.checkpoints
    return pd.DataFrame({"step": epochs}) if epochs else None


def _costs(table: Table, trainings: pd.DataFrame) -> pd.DataFrame | None:
    """For each configuration, the seconds of a whole training on the reference core."""
    sizes = trainings.drop_duplicates("arch")[["arch", "parameters", "flops"]]
    sizes = sizes[~sizes["arch"].isin(table.baselines())]
    if (shape := NetworkShape.of_table(table.info, sizes.itertuples(index=False))) is None:
        return None
    archs = sizes["arch"].tolist()
    costs = [shape.size_and_cost(stored_configuration(arch), table.info)[1] for arch in archs]
    return pd.DataFrame({"cost": costs}, index=archs)


def _curves(table: Table, runs: pd.DataFrame, order: list[str]) -> pd.DataFrame | None:
    rows = runs.merge(table.to_pandas([*KEY, "curve"]), on=list(KEY))
    lengths = rows["curve"].map(len).to_numpy()
    if not lengths.any():
        return None
    profile = table.info.profile
    epochs = profile.get("schedule", profile).get("checkpoints") or range(1, lengths.max() + 1)
    position = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    curves = rows[order].iloc[np.repeat(np.arange(len(rows)), lengths)].reset_index(drop=True)
    scores = np.concatenate(rows["curve"].tolist()).astype(float)
    return curves.assign(step=np.array(epochs)[position], score=scores)
