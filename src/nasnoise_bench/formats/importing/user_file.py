"""A user's files as results."""

from dataclasses import replace

import pandas as pd

from nasnoise_bench.data.case import natural_key
from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.column_names import find_column
from nasnoise_bench.formats.importing.configurations import (
    digit_variables,
    short_names,
    spelt_alike,
    with_one_spelling,
    with_points_as_elsewhere,
)
from nasnoise_bench.formats.importing.detection import trackers
from nasnoise_bench.formats.importing.detection.description import describe
from nasnoise_bench.formats.importing.detection.layout import Layout, detect_layout
from nasnoise_bench.formats.importing.detection.questions import ask_what_is_open
from nasnoise_bench.formats.importing.detection.roles import chosen_fidelity
from nasnoise_bench.formats.importing.long_form import long_form
from nasnoise_bench.formats.importing.measures import (
    as_meant,
    is_minimized,
    measure_of,
    title_of_measure,
)
from nasnoise_bench.formats.importing.numbers import may_have_thousands_points
from nasnoise_bench.formats.importing.readers.sheet import Sheet
from nasnoise_bench.formats.importing.runs import one_row_a_run
from nasnoise_bench.formats.importing.several_files import Gathered
from nasnoise_bench.formats.importing.vocabulary import Kind, kind_of, names_an_overlap, words
from nasnoise_bench.formats.results import Part, Results
from nasnoise_bench.formats.results.fields import is_numeric, labels
from nasnoise_bench.formats.results.variables import variables_of
from nasnoise_bench.wording import counted, listed


def read_files(
    files: Gathered, choices: Choices, minimize: bool | None, remarks: Remarks
) -> Results:
    has_commas = choices.decimal == "," or (not choices.decimal and "," in files.decimals.values())
    program, frame = trackers.recognise(files.sheet.frame, choices, remarks)
    if program == trackers.WANDB_CHART and chosen_fidelity(choices)[0] is None:
        axis = "=".join(filter(None, (frame.columns[0], choices.fidelity)))
        choices = replace(choices, fidelity=axis)
    frame = _with_plain_steps(_rows_where(frame, choices, remarks), choices, has_commas)
    if len(files.headers) > 1:
        frame, layout = _with_one_decimal_mark(frame, files, choices)
        choices = replace(choices, decimal=None)
    else:
        layout = detect_layout(frame, choices)
    scores = [] if layout.scores.roles else [layout.scores.name]
    files.check_all_have([*scores, *layout.roles.values()])
    ask_what_is_open(
        Sheet(frame, files.sheet.usual_decimal), layout, choices, program, files.from_paths
    )
    describe(layout, list(frame.columns), remarks)
    settings = {*layout.settings.variables, *layout.settings.naming}
    frame = frame.assign(**{name: spelt_alike(frame[name], has_commas) for name in settings})
    rows = long_form(Sheet(frame, files.sheet.usual_decimal), layout, choices, remarks, files.name)
    rows = _with_partitions(rows, layout, choices, program, remarks)
    measure = measure_of(layout.scores.measure, frame, choices, list(files.headers))
    if minimize is None:
        # scikit-learn negates its losses, whatever the user calls them.
        is_negated = program == trackers.SKLEARN
        minimize = not is_negated and is_minimized(measure, rows, list(files.headers), remarks)
    rows = as_meant(rows, measure, minimize, choices, remarks)
    rows = rows if choices.config else with_one_spelling(rows, remarks)
    runs, frames = one_row_a_run(rows.drop(columns="row"), choices, minimize, remarks)
    parts: dict[str, Part] = {name: frame.copy for name, frame in frames.items()}
    remarks.notes.append(
        f"{counted(len(runs), 'run')} of {counted(runs['config'].nunique(), 'configuration')}; "
        f"{'lower' if minimize else 'higher'} is better."
    )
    return Results(
        runs,
        minimize,
        files.name,
        tuple(remarks.notes),
        tuple(remarks.warnings),
        parts=parts | {"variables": _variables(frame, layout, rows)},
        score_name=title_of_measure(measure),
    )


def _with_plain_steps(frame: pd.DataFrame, choices: Choices, has_commas: bool) -> pd.DataFrame:
    """Writes the step 1000.0 as 1000, and among decimal commas also 1.000."""
    chosen = (chosen_fidelity(choices)[0] or "").casefold()
    for name, steps in frame.items():
        if not is_numeric(steps) and (kind_of(name) is Kind.FIDELITY or name.casefold() == chosen):
            surplus = r"\.(\d)" if has_commas and may_have_thousands_points(steps) else r"(\d)\.0$"
            frame = frame.assign(**{name: steps.str.replace(surplus, r"\1", regex=True)})
    return frame


def _with_one_decimal_mark(
    frame: pd.DataFrame, files: Gathered, choices: Choices
) -> tuple[pd.DataFrame, Layout]:
    """The rows of several files with decimal points, and their layout.

    Only the layout tells which columns hold numbers. A setting such as 64,128 may be a list.
    """
    alike = frame.assign(**{name: with_points_as_elsewhere(frame[name]) for name in frame})
    layout = detect_layout(alike, choices)
    scores, step = layout.scores.columns, layout.roles.get("step")
    overlaps = {name for name in frame if names_an_overlap(name)} - {*layout.settings.naming}
    for name in filter(None, [*scores, step, *overlaps.difference(scores)]):
        alike[name] = files.with_points(frame[name], choices.decimal, name in scores).array
    return alike, layout


def _rows_where(frame: pd.DataFrame, choices: Choices, remarks: Remarks) -> pd.DataFrame:
    for condition in choices.where:
        wanted, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where {condition!r} is not a condition. Write COLUMN=VALUE.")
        name = find_column(list(frame.columns), wanted.strip(), "--where")
        texts = labels(frame[name])
        # Files with either decimal mark may have been joined.
        kept = (texts.str.replace(",", ".") == value.strip().replace(",", ".")).to_numpy(dtype=bool)
        if not kept.any():
            raise InputError(
                f"No row has {value!r} in {name!r}. Choose from {listed(texts.unique().tolist())}."
            )
        remarks.notes.append(f"Kept {kept.sum():,} of {len(frame):,} rows: {condition!r}.")
        frame = frame[kept].drop(columns=name)
    return frame


def _with_partitions(
    rows: pd.DataFrame, layout: Layout, choices: Choices, program: str | None, remarks: Remarks
) -> pd.DataFrame:
    """Adds `partition`. Folds share training data, so analyses must know which belong together."""
    if choices.folds is not None:
        splits = rows["split"].nunique() if "split" in rows else 0
        if choices.folds < 1 or not splits or splits % choices.folds or "partition" in rows:
            raise InputError(
                f"--folds {choices.folds} does not fit the {counted(splits, 'split')}. It must "
                "divide their number, and there must be no partition column."
            )
        names = rows["split"].unique().tolist()
        order = sorted(names, key=None if is_numeric(rows["split"]) else natural_key)
        return rows.assign(partition=pd.Index(order).get_indexer(rows["split"]) // choices.folds)
    if "split" not in rows:
        return rows.rename(columns={"partition": "split"})
    if "partition" in rows:
        if len(rows.drop_duplicates(["partition", "split"])) > rows["split"].nunique():
            return rows.assign(
                split=rows["partition"].astype(str) + "/" + rows["split"].astype(str)
            )
        return rows
    name = layout.roles.get("split", next(iter(layout.scores.columns)))
    if program == trackers.SKLEARN or any("fold" in word or word == "cv" for word in words(name)):
        remarks.notes.append(
            "The splits are taken as the folds of one cross-validation. If they are several "
            "cross-validations of K folds, give --folds K."
        )
        return rows.assign(partition=0)
    return rows


def _variables(frame: pd.DataFrame, layout: Layout, rows: pd.DataFrame) -> Part:
    names = layout.settings.variables
    settings, configs = frame[names], rows[["config", "row"]]

    def variables() -> pd.DataFrame | None:
        first = configs.drop_duplicates("config")
        padded = len(names) == 1 and first["config"].str.startswith("0").any()
        if (padded or not names) and (digits := digit_variables(first["config"])) is not None:
            return digits
        if not names:
            return None
        chosen = settings.iloc[first["row"]].set_axis(first["config"])
        return variables_of(chosen.set_axis(short_names(names), axis=1))

    return variables
