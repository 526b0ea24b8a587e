"""A folder that Syne Tune opens as a BlackboxOffline, with a BlackboxTabular of the curves."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.exporting.syne_tune_tabular import write_arrays
from nasnoise_bench.formats.results import REPLICATE_COLUMNS, Results
from nasnoise_bench.formats.results.fields import is_numeric
from nasnoise_bench.writing import staged_folder

SIMULATOR = "simulator"

_TIMES = ("metric_seconds", "metric_cost")
_COSTS = (*_TIMES, "metric_parameters", "metric_flops")


def write_blackbox(results: Results, folder: Path) -> list[Path]:
    left_out = baselines(results)
    rows = _evaluations(results, left_out)
    if left_out and rows.empty:
        raise InputError(
            f"{results.name}: these are all baselines, which are no points of the search space. "
            "Choose another --sample, or --format csv."
        )
    settings = _settings(results, left_out)
    task = re.sub(r"[^\w.-]", "_", results.name)[:100]
    metadata = {
        "objectives_names": [name for name in rows if name.startswith("metric_")],
        "task_names": [task],
        "mode": "min" if results.minimize else "max",
    }
    documents = {
        "configspace": _space(settings),
        "metadata": metadata | {"seed_col": "replicate", "categorical_cols": []},
    }
    if "step" in rows:
        documents["fidelityspace"] = _space(rows[["step"]])
    with staged_folder(folder, "metadata.json") as staged:
        scored = rows[rows["metric_score"].notna()].join(settings, on="config")
        content = scored.to_parquet(index=False, compression="gzip")
        (staged / f"data-{task}.parquet").write_bytes(content)
        _write_documents(documents, staged)
        if results.curves is not None:
            if results.measurements is not None:
                rows = _at_checkpoints(rows, results.curves, _of_table(results, "checkpoints"))
            points = _of_table(results, "points")
            typed = settings if points is None else points.apply(_numbers_as_such)
            _write_tabular(rows, typed, metadata, staged)
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _write_tabular(
    rows: pd.DataFrame, settings: pd.DataFrame, metadata: dict[str, Any], parent: Path
) -> None:
    """Writes the BlackboxTabular in its own folder, as its variables and fidelities may differ."""
    folder, steps = parent / SIMULATOR, rows["step"]
    if replicates := write_arrays(rows, settings, metadata["objectives_names"], folder):
        # Syne Tune asks the fidelity for an upper bound, which a list of values lacks.
        fidelity = {
            "domain_cls": "Float" if steps.dtype.kind == "f" else "Integer",
            "domain_kwargs": {"lower": steps.min().item(), "upper": steps.max().item()},
        }
        documents = {
            "configspace": _space(settings),
            "fidelityspace": {"step": fidelity},
            "metadata": metadata | {"replicates": replicates},
        }
        _write_documents(documents, folder)


def _write_documents(documents: Mapping[str, object], folder: Path) -> None:
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document, indent=1) + "\n", "utf-8")


def baselines(results: Results) -> list[str]:
    """A table's networks from outside the search space. A blackbox has no place for them."""
    if (points := _of_table(results, "points")) is None:
        return []
    return sorted(set(results.frame["config"].unique().tolist()) - set(points.index))


def _of_table(results: Results, part: str) -> pd.DataFrame | None:
    return results.parts[part]() if part in results.parts else None


def _evaluations(results: Results, left_out: list[str]) -> pd.DataFrame:
    """The rows to export, without failed runs. `replicate` numbers each split and seed pair."""
    rows = results.frame
    if results.measurements is not None:
        measured = results.measurements.select_dtypes("number").dropna(axis=1, how="all")
        rows = pd.concat([rows, measured.add_prefix("metric_")], axis=1)
        if (costs := _of_table(results, "costs")) is not None:
            rows = rows.join(costs.add_prefix("metric_"), on="config")
    elif results.curves is not None:
        rows = results.curves.dropna(subset="step").sort_values("step", kind="stable")
        rows = rows.astype({"step": "int64"}) if (rows["step"] % 1 == 0).all() else rows
    keys = rows[[name for name in REPLICATE_COLUMNS if name in rows]]
    same_run = ["config", *keys, *(["step"] if "step" in rows else [])]
    keys = keys.assign(repeat=rows.groupby(same_run).cumcount())
    if {"split", "init_seed", "order_seed", "augment_seed"} <= set(keys):
        # A table's standard replicates come first, so that they keep their numbers.
        streams = keys[["init_seed", "order_seed", "augment_seed"]]
        keys.insert(0, "crossed", streams.ne(keys["split"], axis=0).any(axis=1))
    rows = rows.assign(replicate=keys.groupby(list(keys)).ngroup())
    if rows["score"].isna().all():
        raise InputError(f"{results.name}: no run has a score. --format csv keeps failed runs.")
    is_scored = rows.groupby(["config", "replicate"])["score"].transform("count") > 0
    return rows[is_scored & ~rows["config"].isin(left_out)].rename(
        columns={"score": "metric_score"}
    )


def _at_checkpoints(
    runs: pd.DataFrame, curves: pd.DataFrame, checkpoints: pd.DataFrame | None
) -> pd.DataFrame:
    """A row for each run and checkpoint, with the score that an evaluator would give there.

    The last row has the training's score, since the curve's last value is taken before the weights
    are averaged. An earlier row costs its share of the seconds, and lacks what is measured only at
    the end.
    """
    whole = (curves if checkpoints is None else checkpoints)["step"].max()
    # As text, long names would take most of the memory in each copy of the rows.
    names = pd.CategoricalDtype(sorted({*runs["config"].unique(), *curves["config"].unique()}))
    runs, curves = (frame.astype({"config": names}) for frame in (runs, curves))
    costs = [name for name in _COSTS if name in runs]
    key = [name for name in curves if name not in ("step", "score")]
    kept = runs[[*key, "replicate", "metric_score", *costs]]
    early = curves[curves["step"] < whole].merge(kept, on=key)
    # Where a diverged training's curve has no value, its final score stands in.
    early["metric_score"] = early.pop("score").fillna(early["metric_score"])
    for name in early.columns.intersection(_TIMES):
        early[name] *= early["step"] / whole
    rows = pd.concat([runs.assign(step=whole), early], ignore_index=True)
    return rows.sort_values("step", kind="stable")


def _settings(results: Results, left_out: list[str]) -> pd.DataFrame:
    """Each configuration's variables, or its name if the variables do not tell all apart."""
    variables = None if results.variables is None else results.variables.drop(index=left_out)
    if variables is None or variables.duplicated().any():
        names = results.frame["config"][~results.frame["config"].isin(left_out)].unique()
        return pd.DataFrame({"hp_config": names}, index=names)
    return pd.DataFrame({f"hp_{name}": _typed(variables[name]) for name in variables})


def _numbers_as_such(column: pd.Series) -> pd.Series:
    """Converts a column of numbers. Text stays categorical, to keep an evaluator's order."""
    return typed if is_numeric(typed := _typed(column)) else column


def _typed(column: pd.Series) -> pd.Series:
    text = column.astype(str)
    if not text.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d{1,2})?").all():
        return text
    values = text.map(json.loads)
    return values if is_numeric(values) and values.nunique() == text.nunique() else text


def _space(columns: pd.DataFrame) -> dict[str, Any]:
    """Syne Tune's description of a space, in which a column of numbers is ordinal."""
    values = {name: column.sort_values().unique().tolist() for name, column in columns.items()}
    return {
        name: {
            "domain_cls": "Ordinal" if is_numeric(columns[name]) else "Categorical",
            "domain_kwargs": {"categories": categories},
        }
        for name, categories in values.items()
    }
