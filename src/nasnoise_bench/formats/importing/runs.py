"""From rows for every step, case and class to one row a run."""

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.inputs.copies import copied_runs
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.case_labels import with_labels
from nasnoise_bench.formats.importing.case_means import (
    means,
    numbered,
    run_means,
    with_failures_at_worst,
    with_true_splits,
)
from nasnoise_bench.formats.importing.choices import Choices, Fidelity, Remarks
from nasnoise_bench.formats.importing.detection.roles import chosen_fidelity
from nasnoise_bench.formats.results import REPLICATE_COLUMNS
from nasnoise_bench.wording import counted, listed


def one_row_a_run(
    rows: pd.DataFrame, choices: Choices, minimize: bool, remarks: Remarks
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The runs at the chosen fidelity, and their curves, cases and classes."""
    fidelity = chosen_fidelity(choices)[1]
    if "step" not in rows and fidelity not in (None, "last"):
        raise InputError("It has no fidelity column. Name one with --fidelity COLUMN=VALUE.")
    rows = with_labels(_without_asides(rows), choices.background, minimize, remarks)
    rows = _one_row_each(rows, choices.repeated, remarks)
    if "case" in rows:
        rows = with_true_splits(rows, _key(rows), remarks)
    key, steps = _key(rows), ["step"] if "step" in rows else []
    of_case = ["case", "subject"] if "case" in rows else []
    # The parts keep the scores as they are, whereas a run's mean counts its failures.
    parts, given = {}, rows
    if of_case or "class" in rows:
        rows = with_failures_at_worst(rows, key, minimize, remarks)
    if "class" in rows:
        parts["classes"] = given[[*key, *steps, *of_case, "class", "score"]]
        if of_case:
            own = means(given, [*key, *steps, *of_case])
            given, rows = own, own if rows is given else means(rows, [*key, *steps, *of_case])
            remarks.notes.append("A case's score is the mean over its classes that have one.")
    if of_case:
        parts["cases"] = given[[*key, *steps, *of_case, "score"]]
    if steps:
        curves = means(rows, [*key, "step"]) if parts else rows[[*key, "step", "score"]]
        chosen = _chosen_steps(curves, key, fidelity, minimize, remarks)
        parts = {name: part.merge(chosen).drop(columns="step") for name, part in parts.items()}
        all_runs, rows = rows[key].drop_duplicates(), rows.merge(chosen)
    if parts:
        rows = run_means(rows, key, "case" if of_case else "class", remarks)
    if steps:
        parts["curves"] = curves.dropna(subset="step")
        rows = all_runs.merge(rows, how="left", on=key)
    runs = rows[[*key, "score"]]
    if (copied := copied_runs(runs)).any():
        remarks.notes.append(
            f"Left out {counted(int(copied.sum()), 'run')} on replicates that are exact copies of "
            "earlier ones. Check that your script uses its seed."
        )
        runs = runs[~copied]
        parts = {name: part.merge(runs[key]) for name, part in parts.items()}
    if failed := int(runs["score"].isna().sum()):
        remarks.warnings.append(
            f"{failed:,} of {len(runs):,} runs failed. In a comparison they lose. Rank "
            "correlations, variances and plans describe the runs that have a score."
        )
    parts = {name: part.reset_index(drop=True) for name, part in parts.items()}
    return runs.reset_index(drop=True), parts


def _key(rows: pd.DataFrame) -> list[str]:
    return ["config", *(name for name in REPLICATE_COLUMNS if name in rows)]


def _without_asides(rows: pd.DataFrame) -> pd.DataFrame:
    """Drops the rows that were never meant to hold a score.

    A run that has no other rows keeps one, so that it counts as failed.
    """
    if "aside" not in rows:
        return rows
    run, aside = numbered(rows, _key(rows)), rows["aside"].to_numpy()
    is_only_trace = (np.bincount(run, ~aside) == 0)[run] & ~pd.Series(run).duplicated().to_numpy()
    return rows[~aside | is_only_trace].drop(columns="aside")


def _one_row_each(rows: pd.DataFrame, repeated: str | None, remarks: Remarks) -> pd.DataFrame:
    """Settles rows with the same key, as further runs or as duplicates.

    By default they are further runs only if the file has no seeds and repeats throughout.
    """
    detail = [name for name in ("step", "case", "class") if name in rows]
    key = [*_key(rows), *detail]
    if not (again := rows.duplicated(key)).any():
        return rows
    is_keyed = {"split", "step"} & set(rows) and again.mean() < 0.2
    if repeated != "runs" and (repeated or is_keyed or {"seed", "init_seed", "case"} & set(rows)):
        return _without_duplicates(rows, key, repeated, remarks)
    remarks.notes.append("Repeated rows are replicates.")
    repeat = rows.groupby(key, sort=False).cumcount()
    if "seed" in rows:
        return rows.assign(seed=rows["seed"].astype(str) + "/" + repeat.astype(str))
    return rows.assign(seed=repeat) if detail else rows


def _without_duplicates(
    rows: pd.DataFrame, key: list[str], repeated: str | None, remarks: Remarks
) -> pd.DataFrame:
    distinct = rows.dropna(subset="score").drop_duplicates([*key, "score"])
    differing = distinct.duplicated(key)
    if "step" in rows:
        differing &= ~_is_resumed(distinct, differing)
    if differing.any() and not repeated:
        first = distinct.loc[differing.idxmax()]
        example = ", ".join(f"{name} {listed([first[name]])}" for name in key)
        raise InputError(
            f"It has several scores for {example}, and {differing.sum() - 1:,} more like that. "
            "Name what tells the rows apart with --config, --seed, --split or --case. Or give "
            "--repeated runs if they are further runs, or --repeated last to keep the last."
        )
    failed_first = rows.iloc[rows["score"].notna().to_numpy().argsort(kind="stable")]
    kept = failed_first.drop_duplicates(key, keep="last").sort_index()
    remarks.notes.append(
        f"{counted(len(rows) - len(kept), 'row')} gave way to the same key's last."
    )
    return kept


def _is_resumed(rows: pd.DataFrame, again: pd.Series) -> pd.Series:
    """Marks the runs that went on from a checkpoint, or began again after a short false start."""
    run = numbered(rows, _key(rows))
    is_start = rows["step"] == rows["step"].groupby(run).transform("min")
    starts_again = (again & is_start).groupby(run).transform("any")
    return ~starts_again | (again.groupby(run).transform("mean") < 1 / 3)


def _chosen_steps(
    curves: pd.DataFrame, key: list[str], fidelity: Fidelity, minimize: bool, remarks: Remarks
) -> pd.DataFrame:
    """The key and the step of each run that has a row there."""
    scored = curves.dropna(subset=["step", "score"])
    steps = sorted(scored["step"].unique())
    if not steps or (isinstance(fidelity, float) and fidelity not in steps):
        shown = listed([f"{step:g}" for step in reversed(steps)]) or "another column"
        raise InputError(f"No run has a score at that fidelity. Choose from {shown}, last or best.")
    if fidelity == "best":
        remarks.notes.append(
            "Scores are each run's best. As they choose their own step, they flatter runs that "
            "are long or unsteady."
        )
        ordered = scored.sort_values("score", ascending=minimize, kind="stable")
        return ordered.drop_duplicates(key)[[*key, "step"]]
    # A run that ends without a score, at a step where others have one, has diverged.
    ends = curves[curves["step"].isin(steps)].sort_values("step").drop_duplicates(key, keep="last")
    if fidelity == "last":
        first, last = ends["step"].min(), ends["step"].max()
        remarks.notes.append(f"Scores are each run's last, at fidelities {first:g} to {last:g}.")
        return ends[[*key, "step"]]
    step = steps[-1] if fidelity is None else fidelity
    early = ends["step"][ends["score"].notna() & (ends["step"] < step)]
    if len(early) and fidelity is None:
        raise InputError(
            f"{len(early):,} of {len(ends):,} runs end before fidelity {step:g}. If they stopped "
            "early by design, give --fidelity last, --fidelity best, or one that all reached: "
            f"--fidelity {early.min():.15g}. If they crashed, give --fidelity {step:.15g}."
        )
    which = "the last" if step == steps[-1] else "one"
    remarks.notes.append(f"Scores are at fidelity {step:g}, {which} of {len(steps):,}.")
    return curves.loc[curves["step"] == step, [*key, "step"]]
