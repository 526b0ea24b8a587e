"""What is particular to the exports of Optuna, MLflow, Weights & Biases and scikit-learn."""

import ast
from typing import Any

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.detection import wandb
from nasnoise_bench.formats.importing.detection.nesting import (
    with_replicates_of_names,
    without_parents,
)
from nasnoise_bench.formats.importing.readers.records import frame_of_records
from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of
from nasnoise_bench.formats.results.fields import is_numeric

OPTUNA = "Optuna"
SKLEARN = "scikit-learn"
WANDB = "Weights & Biases"
WANDB_CHART = f"a chart of {WANDB}"

_WANDB_BOOKS = {"Sweep", "Job Type", "_wandb"}
# For each export: the columns that identify it, and the bookkeeping columns to drop.
_EXPORTS: tuple[tuple[str, set[str], set[str]], ...] = (
    (OPTUNA, {"number", "state", "datetime_start"}, {"datetime_complete"}),
    (SKLEARN, {"mean_fit_time", "mean_score_time"}, {"iter"}),
    ("MLflow", {"run_id", "experiment_id", "artifact_uri"}, {"experiment_id"}),
    ("MLflow", {"Run ID", "Source Type"}, {"Source Type", "Source Name", "Name"}),
    (WANDB, {"Name", "State", "Runtime"}, {*_WANDB_BOOKS, "Group"}),
    (WANDB, {"name", "config", "summary"}, set()),
)
# Runs in these states often carry their last intermediate score, which is not their result.
_UNFINISHED = (
    *("pruned", "fail", "failed", "killed", "crashed", "preempted", "preempting", "error"),
    *("timeout", "cancelled", "canceled"),
)
_WAITING = ("running", "waiting", "scheduled", "pending")


def recognise(
    frame: pd.DataFrame, choices: Choices, remarks: Remarks
) -> tuple[str | None, pd.DataFrame]:
    """The program that wrote the frame, and the frame without its bookkeeping."""
    columns = set(frame.columns)
    program, bookkeeping = next(
        ((name, books) for name, signature, books in _EXPORTS if signature <= columns),
        (None, set()),
    )
    if program == WANDB and "summary" in columns and "config" in columns:
        frame = _unpacked(frame)
    elif program == SKLEARN:  # scikit-learn lists the settings twice
        bookkeeping = bookkeeping | {name for name in frame if name.startswith("params")}
    elif not program and wandb.is_chart(frame):
        program, frame = WANDB_CHART, wandb.rows_of_chart(frame, choices)
    elif not program and wandb.is_run_table(frame):
        program, bookkeeping = WANDB, _WANDB_BOOKS
    if program:
        remarks.notes.append(f"This is an export of {program}.")
    frame = with_replicates_of_names(without_parents(frame, remarks), choices, remarks)
    return program, frame.drop(columns=[name for name in frame if name in bookkeeping])


def unfinished(frame: pd.DataFrame) -> np.ndarray:
    return _in_state(frame, _UNFINISHED)


def waiting(frame: pd.DataFrame) -> np.ndarray:
    """Runs that have neither ended nor failed."""
    return _in_state(frame, _WAITING)


def _in_state(frame: pd.DataFrame, wanted: tuple[str, ...]) -> np.ndarray:
    rows = np.zeros(len(frame), dtype=bool)
    for name in frame:
        if kind_of(name) is Kind.STATUS and not is_numeric(frame[name]):
            states = frame[name].str.lower().str.removeprefix("trialstate.")
            rows |= states.isin(wanted).to_numpy(dtype=bool)
    return rows


def _unpacked(frame: pd.DataFrame) -> pd.DataFrame:
    """Gives columns to the dictionaries that the API of Weights & Biases puts in one field."""
    records = frame.to_dict("records")
    for row, record in zip(frame.index, records, strict=True):
        for name in ("config", "summary"):
            try:
                record[name] = _literal(ast.parse(record[name] or "{}", mode="eval").body)
            except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
                raise InputError(
                    f"Row {row}: {name!r} is not a dictionary of plain values. "
                    "Export the runs with one column for each value."
                ) from None
    rows = frame_of_records(records, Choices())
    return rows.set_axis(frame.index[rows.index - 1])


def _literal(node: ast.expr) -> Any:
    """Like `ast.literal_eval`, but reads the bare nan or inf of a diverged run as None."""
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {ast.literal_eval(key): _literal(value) for key, value in pairs if key}
    if ast.unparse(node) in ("nan", "inf", "-inf"):
        return None
    return str(value) if isinstance(value := ast.literal_eval(node), list) else value
