"""What a file's columns leave open. Each question is an error that names the answering option."""

import re
import sys
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing import vocabulary
from nasnoise_bench.formats.importing.case_means import numbered
from nasnoise_bench.formats.importing.choices import Choices
from nasnoise_bench.formats.importing.detection.cases import distinct, holds_ids, is_row_number
from nasnoise_bench.formats.importing.detection.layout import Layout
from nasnoise_bench.formats.importing.detection.step_questions import ask_what_steps_are
from nasnoise_bench.formats.importing.numbers import is_number, numbers
from nasnoise_bench.formats.importing.readers.sheet import Sheet
from nasnoise_bench.formats.importing.vocabulary import UNNAMED, Kind, kind_of, words
from nasnoise_bench.formats.results.fields import is_blank, labels
from nasnoise_bench.wording import listed

_SUBSETS = {"train", "training", "val", "valid", "validation", "dev", "test", "eval"}
_OF_A_CLASS = re.compile(r"(?i)(dice|dsc|iou|f1|precision|recall|auc|hd95|assd|nsd)\W?_?\d+")
_SWITCHES = {"true", "false", "yes", "no", "on", "off", "none", "with", "without"}
_SIZES = {"tiny", "small", "base", "medium", "large"}
_MANY_RUNS = 15
_OUTWEIGHS = 2  # times as far as the rest of the name moves the scores
_MAX_WORDS = 8


def ask_what_is_open(
    sheet: Sheet,
    layout: Layout,
    choices: Choices,
    program: str | None,
    from_paths: Sequence[str],
) -> None:
    """Raises an InputError if the columns can be read in several ways.

    `from_paths` are the columns that the paths of several files gave.
    """
    frame = sheet.frame[~layout.asides] if layout.asides.any() else sheet.frame
    detected = [] if choices.config else layout.settings.naming
    used = {*layout.settings.naming, *layout.roles.values(), *layout.scores.columns}
    unused = [name for name in frame if name not in {*used, *layout.scores.other_measures}]
    _ask_for_scores(layout, choices)
    if program is None:
        _ask_if_blanks_mean_as_above(frame, layout)
    for name in filter(None, [*detected, layout.roles.get("split")]):
        _ask_for_one_measure(frame[name])
    # The cases of one test set may come from several sites.
    apart = [name for name in unused if "case" not in layout.roles or name in from_paths]
    _ask_for_one_task(frame, detected, apart)
    if "case" not in layout.roles:
        _ask_if_ids_are_cases(frame, layout, detected)
    _ask_if_values_are_datasets(Sheet(frame, sheet.usual_decimal), layout, detected, choices)
    if "model" in from_paths and "model" in detected and "dataset" not in from_paths:
        _ask_if_names_hold_datasets(Sheet(frame, sheet.usual_decimal), layout, choices)
        _ask_if_files_are_replicates(frame, layout)
    if choices.repeated is None:
        _ask_what_repeats_are(frame, layout, unused, program)
    if choices.repeated is None and not choices.config and layout.asides.any():
        _ask_if_runs_began_alike(sheet.frame, layout, unused)
    ask_what_steps_are(frame, layout, choices, unused, program)


def _ask_for_scores(layout: Layout, choices: Choices) -> None:
    scores, columns = layout.scores, list(layout.scores.columns)
    if choices.score or choices.class_:
        return
    if vocabulary.names_training(scores.name):
        raise InputError(
            f"{listed([scores.name])} is measured on the training data. Name the column of the "
            "result with --score, even if it is this one."
        )
    if scores.roles == ["seed"] and _OF_A_CLASS.fullmatch(min(columns)):
        raise InputError(
            f"{listed(columns, 3)} may be classes or runs. Name them with --class if they are "
            "classes, or with --score if they are runs."
        )
    is_known = any(vocabulary.is_anatomy(name) or re.search(r"\d", name) for name in columns)
    if scores.roles == ["class"] and scores.name == UNNAMED and not is_known:
        raise InputError(
            f"{listed(columns)} may be classes or different measures. Name them with --class if "
            "they are classes, or choose one with --score."
        )


def _ask_for_one_measure(column: pd.Series) -> None:
    """Refuses a column that says which measure or subset each row holds, as logs often have."""
    values = labels(column.drop_duplicates().head(100)).tolist()
    wanted = values[-1:] if {value.casefold() for value in values} <= _SUBSETS else []
    if vocabulary.lists_measures(str(column.name)):
        wanted += [
            value
            for value in values
            if vocabulary.names_a_score(value) or vocabulary.lower_is_better(value)
        ]
    if wanted and len(values) > 1:
        raise InputError(
            f"The column {listed([column.name])} holds {listed(values)}, which are not repeats of "
            f"one measurement. Choose one, as in --where {listed([f'{column.name}={wanted[0]}'])}."
        )


def _ask_for_one_task(frame: pd.DataFrame, naming: list[str], unused: list[str]) -> None:
    """Refuses scores on several datasets, whose differences would pass for signal."""
    for name in [*naming, *unused]:
        is_file = name == "results file" and name in naming and len(naming) > 1
        if not (is_file or vocabulary.names_a_task(name)):
            continue
        # A job's task_id is new on every row.
        if 1 < frame[name].nunique() < len(frame):
            raise _several_tasks(frame[name], naming)


def _ask_if_values_are_datasets(
    sheet: Sheet, layout: Layout, naming: list[str], choices: Choices
) -> None:
    """Refuses an unknown column of words that moves the scores more than the model does."""
    frame, score = sheet.frame, next(iter(layout.scores.columns))
    model = next((name for name in naming if kind_of(name) is Kind.CONFIG), None)
    for name in naming:
        if not model or kind_of(name) is not Kind.UNKNOWN or not _is_crossed(frame, name, [model]):
            continue
        values = labels(frame[name].drop_duplicates()).str.casefold()
        if not values.str.match(r"[^\W\d]").all() or set(values) & _SWITCHES:
            continue
        scores = pd.Series(numbers(frame[score], choices.decimal, sheet.usual_decimal)[0])
        by_value, by_model = (
            scores.groupby(numbered(frame, [column])).median().std() for column in (name, model)
        )
        if by_value > by_model:
            raise _several_tasks(frame[name], naming)


def _ask_if_names_hold_datasets(sheet: Sheet, layout: Layout, choices: Choices) -> None:
    """Refuses file names that cross, as cifar10_unet and mnist_vit, if one part may be a dataset.

    Such a part moves the scores far more than the other. It is no dataset if all its values were
    scored on the same cases.
    """
    frame, score, case = sheet.frame, next(iter(layout.scores.columns)), layout.roles.get("case")
    scores = pd.Series(numbers(frame[score], choices.decimal, sheet.usual_decimal)[0])
    medians = scores[np.isfinite(scores)].groupby(frame["model"].reset_index(drop=True)).median()
    for grid in _grids(medians.index):
        moves = pd.Series({side: medians.groupby(grid[side]).mean().std() for side in grid})
        if moves.max() <= _OUTWEIGHS * moves.min():
            continue
        heavy, light = (grid[side] for side in moves.sort_values(ascending=False).index)
        if case and frame[case].groupby(frame["model"].map(heavy)).nunique().min() == (
            frame[case].nunique()
        ):
            continue
        raise InputError(
            f"The files' names cross {listed(heavy.unique().tolist(), 4)} with "
            f"{listed(light.unique().tolist(), 4)}, and the former move the scores far more. If "
            "either are datasets or subsets, give the files of only one. If all are rivals, give "
            "--config model."
        )


def _ask_if_files_are_replicates(frame: pd.DataFrame, layout: Layout) -> None:
    """Refuses files that hold the same settings on different seeds, and may be parts of one sweep.

    Files such as unet and vit, which have several seeds each and names of their own, are models.
    """
    settings = [name for name in layout.settings.variables if name != "model"]
    keys = [layout.roles[role] for role in ("seed", "split") if role in layout.roles]
    if not (settings and keys) or distinct(frame, ["model", *settings]) == distinct(
        frame, settings
    ):
        return
    if distinct(frame, ["model", *settings, *keys]) > distinct(frame, [*settings, *keys]):
        return
    names = frame["model"].drop_duplicates()
    are_numbered = names.str.replace(r"\d+", "", regex=True).nunique() == 1
    if are_numbered or distinct(frame, ["model", *keys]) == len(names):
        sweep, rivals = (listed([",".join(n)], 1, 400) for n in (settings, ["model", *settings]))
        raise InputError(
            f"The files {listed(names.tolist(), 4)} hold the same settings, and differ in "
            f"{listed(keys)}. Give --config {sweep} if they are parts of one sweep, or --config "
            f"{rivals} if they are rivals."
        )


def _grids(names: pd.Index) -> Iterator[pd.DataFrame]:
    """Each way to cut the names into two parts that cross, and of which neither is a setting."""
    split = [re.split(r"[-_ /]+", name) for name in names]
    for n in range(1, min(max(map(len, split), default=0), _MAX_WORDS)):
        for start, stop in ((0, n), (-n, sys.maxsize), (n, n + 1)):
            parts = [(name[start:stop], name[:start] + name[stop:]) for name in split]
            grid = pd.DataFrame([list(map("_".join, pair)) for pair in parts], names, ["a", "b"])
            is_grid = _is_crossed(grid, "a", ["b"]) and _is_crossed(grid, "b", ["a"])
            if is_grid and not any(_are_settings(grid[side].unique()) for side in grid):
                yield grid


def _are_settings(parts: Sequence[str]) -> bool:
    is_word = any(part.casefold() in _SWITCHES | _SIZES or not part for part in parts)
    return is_word or all(vocabulary.sets_a_value(part) or is_number(part) for part in parts)


def _several_tasks(column: pd.Series, naming: list[str]) -> InputError:
    name, values = str(column.name), labels(column.drop_duplicates()).tolist()
    whole = ",".join(dict.fromkeys([*naming, name]))
    return InputError(
        f"It has results for several values of {listed([name])}: {listed(values)}. Choose one, as "
        f"in --where {listed([f'{name}={values[0]}'])}, or average over them with --class "
        f"{listed([name])}. If they are rivals, give --config {listed([whole], 1, 400)}."
    )


def _ask_if_ids_are_cases(frame: pd.DataFrame, layout: Layout, naming: list[str]) -> None:
    """Refuses ids that every model has, since they may be cases or settings.

    A case lies in one fold, so ids that run through all folds are taken as settings.
    """
    if Kind.CONFIG not in map(kind_of, naming):
        return
    split = layout.roles.get("split")
    for name in naming:
        rest = [other for other in naming if other != name]
        if split and _is_crossed(frame, name, [split]):
            continue
        if holds_ids(frame[name]) and _is_crossed(frame, name, rest):
            raise InputError(
                f"Every model has the ids in {listed([name])}. Give --case {listed([name])} if "
                f"they are cases, or --config {listed([','.join(naming)], 1, 400)} if they are "
                "settings."
            )


def _ask_what_repeats_are(
    frame: pd.DataFrame, layout: Layout, unused: list[str], program: str | None
) -> None:
    """Refuses rows that would count as repeated runs, if a column suggests that they are not."""
    naming, roles = layout.settings.naming, layout.roles
    key = [*naming, *roles.values()]
    if layout.rows_are_configs or (keys := distinct(frame, key)) > 0.8 * len(frame):
        return
    remedy = "or give --repeated runs if each row is a run."
    for name in sorted(unused, key=lambda name: frame[name].nunique()):
        if kind_of(name) is Kind.SCORE or is_row_number(frame[name]):
            continue
        is_shared = _is_crossed(frame, name, key if "case" in roles else naming)
        if is_shared and distinct(frame, [*key, name]) > max(keys, 0.95 * len(frame)):
            example = listed([f"{name}={labels(frame[name].head(1)).iloc[0]}"])
            raise InputError(
                f"Rows that would count as repeats differ in {listed([name])}. Say what it holds "
                f"with --case, --class, --seed or --config, choose one as in --where {example}, "
                + remedy
            )
    is_numbered = any(words(name) == ("run",) for name in frame)
    if is_numbered or {"seed", "case"} & {*roles, *layout.scores.roles}:
        return
    if doubtful := layout.settings.doubtful:
        raise InputError(
            f"Rows that would count as repeats differ in {listed(doubtful, 3)}. Name all columns "
            f"of the configuration with --config, or the column of cases with --case, {remedy}"
        )
    of_masks = vocabulary.names_a_mask_measure(layout.scores.name) or "class" in layout.scores.roles
    has_runs = program or {*roles} - {"class"} or any(map(vocabulary.names_a_run, frame))
    if of_masks and not has_runs and len(frame) >= _MANY_RUNS * keys:
        raise InputError(
            "Nothing says whether its rows are cases or trainings. Name the column of cases with "
            f"--case, or add a column 'case', {remedy}"
        )


def _ask_if_runs_began_alike(frame: pd.DataFrame, layout: Layout, unused: list[str]) -> None:
    """Refuses repeats that differ in a setting which a log gives only on rows without a score."""
    naming = layout.settings.naming
    keys = [layout.roles[role] for role in ("seed", "split") if role in layout.roles]
    if not keys:
        return
    for name in unused:
        if not (kind_of(name) is Kind.SETTING or name.startswith("lr-")):
            continue
        firsts = frame[layout.asides & ~is_blank(frame[name])].drop_duplicates([*naming, *keys])
        if distinct(firsts, [*naming, name]) > max(distinct(firsts, naming), 1):
            raise InputError(
                f"Runs that would count as repeats begin with different values of "
                f"{listed([name])}. Add a column that gives each run's setting on all its rows, "
                "or give --repeated runs if they are repeats."
            )


def _is_crossed(frame: pd.DataFrame, name: str, others: list[str]) -> bool:
    """Whether most values of a column come with most combinations of the others."""
    groups, values = distinct(frame, others), frame[name].nunique()
    pairs = distinct(frame, [*others, name])
    return min(groups, values) > 1 and pairs > max(0.6 * groups * values, 1.2 * values)


def _ask_if_blanks_mean_as_above(frame: pd.DataFrame, layout: Layout) -> None:
    """Refuses a column that gives each value only once, above the further rows that it stands for.

    A setting that does not apply to some runs is blank too, but not under each of its values.
    """
    naming = layout.settings.naming
    keys = [name for role, name in layout.roles.items() if role != "step"]
    sparse = [name for name in [*naming, *keys] if is_blank(frame[name]).any()]
    if sparse:  # A row without a score may be a line of notes.
        frame = frame[~np.all([is_blank(frame[name]) for name in layout.scores.columns], axis=0)]
    for name in sparse:
        blank = is_blank(frame[name])
        is_sparse_log = "step" in layout.roles and vocabulary.may_follow_a_schedule(name)
        heads_blanks = 2 * blank[1:][~blank[:-1]].sum() >= np.sum(~blank)
        if blank[:1].all() or is_sparse_log or not heads_blanks:
            continue
        values = numbered(frame, [name])
        if ((values[1:] == values[:-1]) & ~blank[1:]).any():
            continue
        others = [other for other in naming if other != name]
        below = frame[[*others, name]].assign(**{name: frame[name].mask(blank).ffill()})[blank]
        if distinct(below, [*others, name]) > distinct(below, others):
            raise InputError(
                f"{listed([name])} is blank under its values, first in row {below.index[0]}. If a "
                "blank means the value above it, fill that in. If it means that there is no "
                "value, write a word such as none."
            )
