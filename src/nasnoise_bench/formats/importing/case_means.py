"""Each run's mean over its cases, computed so that runs can be compared."""

import numpy as np
import pandas as pd

from nasnoise_bench.analysis.inputs.failures import failed_cases, worst_scores
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Remarks
from nasnoise_bench.wording import PATH_WIDTH, counted, listed

# Two runs are on one split if the larger has this share of the smaller one's cases.
_SAME_SPLIT = 0.75
# With more distinct sets of cases than this, comparing them in pairs takes too long.
_MAX_COMPARED = 200


def numbered(rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    """A number for each combination of the columns `names`, in order of appearance."""
    if not names:
        return np.zeros(len(rows), dtype=np.int64)
    return rows.groupby(names, sort=False, dropna=False).ngroup().to_numpy()


def means(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """The mean score for each `key`, without NaN. An infinite score makes its mean infinite."""
    group, score = numbered(rows, key), rows["score"].to_numpy()
    first = np.unique(group, return_index=True)[1]
    found = rows[key].iloc[first].reset_index(drop=True)
    return found.assign(score=_mean(score, ~np.isnan(score), group, len(first)))


def with_failures_at_worst(
    rows: pd.DataFrame, key: list[str], minimize: bool, remarks: Remarks
) -> pd.DataFrame:
    """Gives failed cases the worst score, as the statistics do. A run with no score keeps NaN."""
    given = rows["score"].to_numpy()
    if (finite := np.isfinite(given)).all():
        return rows
    label = numbered(rows, [name for name in ("class",) if name in rows])
    item = numbered(rows, [name for name in ("step", "case", "class") if name in rows])
    run = numbered(rows, [name for name in (*key, "step") if name in rows])
    worst, worst_is_zero = worst_scores(given, label, minimize)
    failed = failed_cases(given, item, worst_is_zero) & (np.bincount(run, finite) > 0)[run]
    if failed.any():
        whose = listed(rows["config"][failed].unique().tolist(), 4, PATH_WIDTH)
        remarks.warnings.append(
            f"Runs of {whose} have no finite score in {counted(int(failed.sum()), 'place')} where "
            "others have one. These failures count at their worst."
        )
    return rows.assign(score=np.where(failed, worst[label], np.where(finite, given, np.nan)))


def with_true_splits(rows: pd.DataFrame, key: list[str], remarks: Remarks) -> pd.DataFrame:
    """Runs that were scored on different cases get different splits and partitions."""
    layout = _layouts(rows, key)
    if not layout.any():
        return rows
    apart = listed(rows["config"][layout > 0].unique().tolist(), 3, PATH_WIDTH)
    remarks.warnings.append(
        f"Runs of {apart} have other cases than the rest of their split, so they count as other "
        "splits."
    )
    if "split" not in rows:
        return rows.assign(split=layout)
    rows = rows.assign(layout=layout)
    if "partition" in rows:
        rows["partition"] = rows.groupby(["layout", "partition"]).ngroup()
    split = rows["layout"].astype(str) + "/" + rows["split"].astype(str)
    return rows.drop(columns="layout").assign(split=split)


def run_means(rows: pd.DataFrame, key: list[str], over: str, remarks: Remarks) -> pd.DataFrame:
    """Each run's mean over the cases, or the classes, that all runs of its split have a row for.

    NaN means that there was nothing to measure, as in a healthy case.
    """
    plural = "cases" if over == "case" else "classes"
    run, score = numbered(rows, key), rows["score"].to_numpy()
    first = np.unique(run, return_index=True)[1]
    runs = rows[key].iloc[first].reset_index(drop=True)
    split = numbered(rows, ["split"] if "split" in key else [])
    item = pd.factorize(split * len(rows) + pd.factorize(rows[over])[0])[0]
    split_of_run, scored = split[first], ~np.isnan(score)

    own = np.bincount(run) * (np.bincount(run, scored) > 0)
    usual = pd.Series(own).where(own > 0).groupby(split_of_run).quantile(0.5, "lower").to_numpy()
    is_whole = own >= usual[split_of_run] / 2
    counts = is_whole[run]
    is_common = np.bincount(item, counts)[item] == np.bincount(split_of_run, is_whole)[split]
    common = np.bincount(run, counts & is_common)
    too_few = np.bincount(split_of_run, is_whole & (common < usual[split_of_run] / 2)) > 0
    used = counts & scored & (is_common | too_few[split])

    if too_few.any() and over == "class":
        raise InputError(
            f"The runs have too few classes in common. {_counts(rows, over)} Spell the classes "
            "alike, or choose one with --where COLUMN=VALUE."
        )
    if too_few.any():
        ease = _mean(score, used, item, item.max() + 1)[item]
        score = score - too_few[split] * (ease - _mean(score, used, split, len(too_few))[split])
        remarks.warnings.append(
            "The runs have few cases in common, so each run's mean allows for how hard its cases "
            f"are for all runs. {_counts(rows, over)}"
        )
    elif (common < own)[is_whole].any():
        remarks.warnings.append(
            f"Not all runs have the same {plural}, so a run's score is its mean over those that "
            f"all runs of its split have. {_counts(rows, over)}"
        )
    else:
        remarks.notes.append(f"A run's score is the mean over its {plural}.")
    if short := int((~is_whole & (own > 0)).sum()):
        remarks.warnings.append(
            f"Counted as failed: {counted(short, 'run')} with under half of the usual {plural}."
        )
    return runs.assign(score=_mean(score, used, run, len(runs)))


def _mean(score: np.ndarray, used: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        totals = np.bincount(group, np.where(used, score, 0), groups)
        return totals / np.bincount(group, used, groups)


def _counts(rows: pd.DataFrame, over: str) -> str:
    counts = rows.groupby("config", sort=False)[over].nunique().sort_values(kind="stable")
    shown = counts if len(counts) <= 4 else counts.iloc[[0, 1, -1]]
    each = ", ".join(
        f"{listed([name], 1, PATH_WIDTH)} has {count:,}" for name, count in shown.items()
    )
    return f"Of {rows[over].nunique():,}, {each}."


def _layouts(rows: pd.DataFrame, key: list[str]) -> np.ndarray:
    """For each row, which assignment of cases to splits its run follows. The commonest is 0."""
    unit = numbered(rows, [name for name in key if name not in ("split", "partition")])
    split = numbered(rows, ["split"] if "split" in key else [])
    item = pd.factorize(split * len(rows) + pd.factorize(rows["case"])[0])[0]
    split_of_item = np.zeros(item.max() + 1, dtype=np.int64)
    split_of_item[item] = split
    units, items = np.divmod(
        np.sort(pd.unique(unit * len(split_of_item) + item)), len(split_of_item)
    )
    held = np.split(items, np.flatnonzero(np.diff(units)) + 1)
    kind = pd.factorize(np.array([found.tobytes() for found in held], dtype=object))[0]
    examples = [held[position] for position in np.unique(kind, return_index=True)[1]]
    if len(examples) > _MAX_COMPARED:
        # There are this many if runs lack a few cases at random, or each has a split of its own.
        everything = np.bincount(items) > len(held) / 2
        fits = np.array([_fits(found, everything, split_of_item) for found in examples])
        return np.where(fits & everything.any(), 0, np.arange(1, len(examples) + 1))[kind][unit]
    layouts: list[np.ndarray] = []
    layout_of_kind = np.zeros(len(examples), dtype=np.int64)
    for number in sorted(range(len(examples)), key=lambda number: -len(examples[number])):
        fitting = (
            i for i, has in enumerate(layouts) if _fits(examples[number], has, split_of_item)
        )
        layout_of_kind[number] = position = next(fitting, len(layouts))
        if position == len(layouts):
            layouts.append(np.zeros(len(split_of_item), dtype=bool))
        layouts[position][examples[number]] = True
    layout = layout_of_kind[kind]
    return np.argsort(np.argsort(-np.bincount(layout), kind="stable"))[layout][unit]


def _fits(items: np.ndarray, layout: np.ndarray, split_of_item: np.ndarray) -> bool:
    splits = split_of_item.max() + 1
    own = np.bincount(split_of_item[items], minlength=splits)
    shared = np.bincount(split_of_item[items], layout[items], splits)
    theirs = np.bincount(split_of_item, layout, splits)
    return bool((shared >= _SAME_SPLIT * np.minimum(own, theirs)).all())
