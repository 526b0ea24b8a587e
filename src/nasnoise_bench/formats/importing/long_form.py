"""A file's fields as one row for each score."""

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.configurations import config_names
from nasnoise_bench.formats.importing.detection.layout import Layout
from nasnoise_bench.formats.importing.detection.trackers import unfinished, waiting
from nasnoise_bench.formats.importing.limits import check_shape
from nasnoise_bench.formats.importing.numbers import (
    are_numbers,
    numbers,
    place,
    whole_numbers_or_labels,
)
from nasnoise_bench.formats.importing.readers.sheet import Sheet
from nasnoise_bench.formats.importing.readers.summary_rows import is_summary_label
from nasnoise_bench.formats.importing.vocabulary import names_a_distance, names_an_overlap, words
from nasnoise_bench.formats.results import REPLICATE_COLUMNS
from nasnoise_bench.formats.results.fields import is_blank, labels
from nasnoise_bench.wording import counted, listed

_EVERYTHING = {"all", "All", "ALL", "foreground_mean"}
_WITHIN_RUN = "case", "subject", "class"
_OF_OVERLAPS = {"dice", "dsc", "iou", "jaccard", "score", "coefficient", "index", "metrics"}


def long_form(
    sheet: Sheet, layout: Layout, choices: Choices, remarks: Remarks, only_config: str
) -> pd.DataFrame:
    """A row for each score: `config`, each role, `score`, and `row`, its position in the sheet.

    The optional column `aside` marks the rows that were never meant to hold a score. The optional
    column `overlap` is the Dice that stands beside a distance.
    """
    columns = layout.scores.columns
    check_shape(len(sheet.frame) * len(columns), 1)
    if (to_come := waiting(sheet.frame)).any():
        remarks.notes.append(f"Left out {counted(int(to_come.sum()), 'row')} of runs under way.")
    positions = np.flatnonzero(~to_come & ~_summaries(sheet.frame, layout, remarks))
    frame = sheet.frame if len(positions) == len(sheet.frame) else sheet.frame.iloc[positions]
    scores = _scores(Sheet(frame, sheet.usual_decimal), list(columns), choices, remarks)
    if not {"case", "class"} & {*layout.roles, *layout.scores.roles}:
        scores[np.isinf(scores)] = np.nan
    placed = _placed(frame, layout, np.isnan(scores).all(axis=1), remarks)
    if not placed.all():
        frame, scores, positions = frame[placed], scores[placed], positions[placed]
    if np.isnan(scores).all():
        raise InputError(
            f"No run has a score in {listed(list(columns), 3)}. Name another column with --score. "
            "If the fields are formulas, open and save the file in a spreadsheet first."
        )

    naming = layout.settings.naming
    rows = pd.DataFrame({"row": positions}, index=frame.index)
    if naming:
        rows["config"] = config_names(frame[naming]).astype(str)
    else:
        rows["config"] = (
            "row " + frame.index.astype(str) if layout.rows_are_configs else only_config
        )
    for role, name in layout.roles.items():
        if role == "step":
            rows[role] = numbers(frame[name], choices.decimal, sheet.usual_decimal)[0]
        elif role in _WITHIN_RUN:
            rows[role] = labels(frame[name]).astype(str).mask(is_blank(frame[name]))
        else:
            rows[role] = whole_numbers_or_labels(frame[name])
    if layout.asides.any():
        rows["aside"] = layout.asides[positions]
        remarks.notes.append(
            f"Skipped {counted(int(rows['aside'].sum()), 'row')} of other measures."
        )
    if "step" in rows and (stepless := rows["step"].isna()).any():
        rows["aside"] = stepless | rows.get("aside", False)
    if len(columns) > 1:
        rows = rows.iloc[np.repeat(np.arange(len(rows)), len(columns))]
    column = np.tile(np.arange(len(columns)), len(frame))
    replicates = {
        role: pd.Series([replicate[role] for replicate in columns.values()]).array.take(column)
        for role in layout.scores.roles
    }
    if "step" in replicates:
        replicates["aside"] = np.isnan(scores).ravel()  # the fields after a run's end
    if all(overlaps := [_overlap_beside(name, frame) for name in columns]):
        parsed = [numbers(frame[name], choices.decimal, sheet.usual_decimal) for name in overlaps]
        replicates["overlap"] = np.column_stack([values for values, _ in parsed]).ravel()
    rows = rows.reset_index(drop=True).assign(**replicates, score=scores.ravel())
    if len(columns) == 1 or {"case", "class", "step"} & set(rows):
        return _with_cases_of_failed_runs(
            rows, [r for r in _WITHIN_RUN if r in layout.roles], remarks
        )
    blank = np.column_stack([is_blank(frame[name]) for name in columns]).ravel()
    return _without_runs_not_made(rows, blank, choices, remarks)


def _with_cases_of_failed_runs(
    rows: pd.DataFrame, within: list[str], remarks: Remarks
) -> pd.DataFrame:
    """A run whose rows name no case has failed on all the cases that its replicate has."""
    if not (caseless := rows[within].isna().any(axis=1)).any():
        return rows
    replicate = [name for name in REPLICATE_COLUMNS if name in rows]
    key, parts = ["config", *replicate], [rows[~caseless]]
    # If no other run has that replicate, any run on its split has the same cases.
    for shared in replicate, [name for name in replicate if name in ("partition", "split")]:
        known = pd.MultiIndex.from_frame(pd.concat(parts)[key])
        failed = rows[caseless & ~pd.MultiIndex.from_frame(rows[key]).isin(known)]
        cases = parts[0][[*shared, *within]].drop_duplicates()
        failed = failed.drop_duplicates(key).drop(columns=within)
        parts.append(failed.merge(cases, how="inner" if shared else "cross"))
    whole = pd.concat(parts, ignore_index=True)
    if lost := len(rows[key].drop_duplicates()) - len(whole[key].drop_duplicates()):
        remarks.warnings.append(f"Left out {counted(lost, 'failed run')} on splits without cases.")
    return whole


def _without_runs_not_made(
    rows: pd.DataFrame, blank: np.ndarray, choices: Choices, remarks: Remarks
) -> pd.DataFrame:
    """Drops a wide file's blanks for runs that were never made, as after a model's last seed.

    Blanks also stand for failed runs, so the user may have to say which is meant.
    """
    if choices.failed == "none":
        return rows[~blank].reset_index(drop=True)
    if choices.failed is not None or not blank.any():
        return rows
    at_end = pd.Series(blank)[::-1].groupby(rows["config"]).cummin().to_numpy()[::-1]
    if not at_end.any():
        return rows
    names = listed(rows["config"][at_end].unique().tolist(), 3)
    if not choices.only_scored:
        raise InputError(
            f"The scores of {names} end in blanks. Give --failed blank if those runs failed, or "
            "--failed none if they were never run."
        )
    remarks.notes.append(
        f"The scores of {names} end in blanks, which are left out. To count them as failed runs, "
        "give --failed blank."
    )
    return rows[~at_end].reset_index(drop=True)


def _overlap_beside(score: str, frame: pd.DataFrame) -> str | None:
    """The overlap column that goes with a distance: dice_liver for hd95_liver, dice for hd95."""
    if not names_a_distance(score):
        return None
    overlaps = [name for name in frame if names_an_overlap(name)]
    # The other words of a name, such as its class, must be the distance's too.
    alike = (name for name in overlaps if set(words(name)) - _OF_OVERLAPS <= set(words(score)))
    return max(alike, key=len, default=None)


def _scores(sheet: Sheet, names: list[str], choices: Choices, remarks: Remarks) -> np.ndarray:
    """The scores as an array of shape (rows, names), with NaN for unfinished runs."""
    parsed = [numbers(sheet.frame[name], choices.decimal, sheet.usual_decimal) for name in names]
    scores = np.column_stack([values for values, _ in parsed])
    if any(percent for _, percent in parsed):
        remarks.notes.append("Percentages are read as fractions: 85% is 0.85.")
        for name, (values, percent) in zip(names, parsed, strict=True):
            if not percent and (large := np.abs(values) > 1).any():
                raise InputError(
                    f"{place(sheet.frame[name], large)} has no percent sign, though other "
                    "columns have one. Write all scores alike."
                )
    stopped = unfinished(sheet.frame)
    if count := int((stopped & ~np.isnan(scores).all(axis=1)).sum()):
        remarks.notes.append(f"Dropped the scores of {counted(count, 'unfinished run')}.")
    scores[stopped] = np.nan
    return scores


def _summaries(frame: pd.DataFrame, layout: Layout, remarks: Remarks) -> np.ndarray:
    """Marks the summary rows, which have "mean" for a seed or "all" for a fold."""
    rows = np.zeros(len(frame), dtype=bool)
    for name in layout.roles.values():
        values = frame[name].unique().tolist()
        found = [
            v for v in values if isinstance(v, str) and v[:1].isalpha() and is_summary_label(v)
        ]
        found += [v for v in values if v in _EVERYTHING and len(values) > 1]
        rows |= frame[name].isin(found).to_numpy(dtype=bool)
    if rows.any():
        remarks.notes.append(f"Skipped {counted(int(rows.sum()), 'summary row')}.")
    return rows


def _placed(
    frame: pd.DataFrame, layout: Layout, failed: np.ndarray, remarks: Remarks
) -> np.ndarray:
    """The rows that say which run they are. Only a row without a score may leave that open."""
    naming = layout.settings.naming
    # A setting may be blank where another makes it irrelevant, but a configuration's name may not.
    titles = naming if len(naming) == 1 and naming != layout.settings.variables else []
    unplaced = np.zeros(len(frame), dtype=bool)
    step = layout.roles.get("step")
    if step and (scored := ~are_numbers(frame[step]) & ~failed).any():
        raise InputError(
            f"Row {frame.index[np.argmax(scored)]} has a score but no number in {listed([step])}. "
            "Fill it in, or delete the row. If the column is a setting, name it with --config."
        )
    # A row that names its replicate is a run, even if that run failed before it scored any case.
    has_runs = any(role in REPLICATE_COLUMNS for role in layout.roles)
    optional = [layout.roles[role] for role in _WITHIN_RUN if role in layout.roles and has_runs]
    for name in [*titles, *(name for name in layout.roles.values() if name != step)]:
        blank = is_blank(frame[name])
        if (scored := blank & ~failed).any():
            raise InputError(
                f"Row {frame.index[np.argmax(scored)]} has a score but nothing in "
                f"{listed([name])}. Fill in every row, or delete the row."
            )
        unplaced |= blank & (name not in optional)
    if naming:
        nameless = np.all([is_blank(frame[name]) for name in naming], axis=0)
        unplaced |= failed & nameless
        if (named := unplaced & ~nameless).any():
            configs = config_names(frame[naming])
            if lost := configs[named & ~configs.isin(configs[~unplaced])].unique().tolist():
                remarks.warnings.append(f"Left out {listed(lost)}, for which it lists no run.")
    if unplaced.any():
        remarks.notes.append(f"Skipped {counted(int(unplaced.sum()), 'row')} without a result.")
    return ~unplaced
