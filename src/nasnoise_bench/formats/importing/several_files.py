"""Several files, or the files of folders, as one sheet."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.column_names import matching
from nasnoise_bench.formats.importing.finding import files_in, is_scored_on_training
from nasnoise_bench.formats.importing.limits import MAX_FILES, check_bytes, check_shape
from nasnoise_bench.formats.importing.numbers import whole_numbers_or_labels, with_decimal_points
from nasnoise_bench.formats.importing.path_labels import crossed_parts, name_of_file, path_labels
from nasnoise_bench.formats.importing.readers import read_sheet
from nasnoise_bench.formats.importing.readers.joined import first_spellings, joined
from nasnoise_bench.formats.importing.readers.sheet import Sheet
from nasnoise_bench.formats.importing.readers.sizes import check_sizes
from nasnoise_bench.formats.importing.vocabulary import (
    Kind,
    is_anatomy,
    kind_of,
    names_a_class,
    names_a_score,
    words,
)
from nasnoise_bench.formats.results.fields import TEXT, is_numeric
from nasnoise_bench.wording import PATH_WIDTH, counted, listed

_NOT_KEYS = (Kind.SCORE, Kind.STATUS, Kind.OTHER, Kind.UNKNOWN, Kind.ID)
_OF_RUNS = {Kind.CONFIG, Kind.SEED, Kind.SPLIT}
_REPLICATES = (Kind.SEED, Kind.REPEAT, Kind.SPLIT)
_REMEDY = "Give only files that are alike, as in DIR/*/test.csv."


class NoResults(InputError):
    """A folder without a file that could hold results."""


@dataclass(frozen=True)
class Gathered:
    """Files as one sheet. `headers` has each file's columns, and `from_paths` those paths gave.

    `decimals` has the decimal mark that goes with each file's separator.
    """

    sheet: Sheet
    name: str
    headers: dict[Path, list[str]]
    decimals: dict[str, str | None]
    from_paths: tuple[str, ...] = ()

    def with_points(self, column: pd.Series, decimal: str | None, is_score: bool) -> pd.Series:
        """Gives a column of numbers decimal points, since each file may have its own mark."""
        if is_numeric(column) or not (decimal == "," or column.str.contains(",").any()):
            return column
        files = column.index.astype(TEXT).str.replace("^.*? of ", "", regex=True)
        return column.groupby(files.to_numpy(), sort=False).transform(
            lambda own: with_decimal_points(
                own.rename(column.name), decimal, self.decimals[own.name], is_score
            )
        )

    def check_all_have(self, names: Sequence[str]) -> None:
        """Refuses a file that lacks a column, as it would pass for a model that always failed."""
        spelling = first_spellings(self.headers.values())
        wanted = {name: spelling[name] for name in names if name in spelling}
        for file, header in self.headers.items():
            found = {spelling[name] for name in header}
            if lacking := [name for name, spelt in wanted.items() if spelt not in found]:
                raise InputError(f"{file} has no column {listed(lacking)}. {_REMEDY}")


def gather(paths: Sequence[Path], choices: Choices, remarks: Remarks) -> Gathered:
    sheets = _sheets(paths, choices, remarks)
    files = list(sheets)
    headers = {file: list(sheet.frame.columns) for file, sheet in sheets.items()}
    decimals = {_title(file): sheet.usual_decimal for file, sheet in sheets.items()}
    if len(files) == 1:
        return Gathered(sheets[files[0]], name_of_file(files[0]), headers, decimals)
    frame = _joined(sheets)
    kinds = {kind_of(name) for name in frame}
    of_row = np.repeat(np.arange(len(files)), [len(sheet.frame) for sheet in sheets.values()])
    replicates = [] if Kind.CONFIG in kinds else [*_replicates_of_files(frame, of_row, choices)]
    names, columns = path_labels(files, Kind.CONFIG in kinds or bool(choices.config), replicates)
    if Kind.CONFIG not in kinds and not choices.config and "dataset" not in columns:
        _ask_if_paths_name_datasets(files, names)
    stated = kinds - {Kind.SETTING}
    columns = {n: v for n, v in columns.items() if kind_of(n) not in stated and n not in frame}
    for name, values in columns.items():
        frame[name] = pd.array(values, dtype=TEXT).take(of_row)
    by_path = pd.array(names, dtype=TEXT).take(of_row)
    if Kind.CONFIG not in kinds or _collide(frame, by_path):
        title = "results file" if Kind.CONFIG in kinds else "model"
        frame.insert(0, title, by_path)
        columns = {title: names, **columns}
    given = f", whose paths give {listed(list(columns))}" if columns else ""
    remarks.notes.append(f"Read {counted(len(files), 'file')}{given}.")
    shared = Path(os.path.commonpath([os.path.abspath(path) for path in paths]))  # noqa: PTH100
    return Gathered(Sheet(frame), shared.name or "results", headers, decimals, tuple(columns))


def _ask_if_paths_name_datasets(files: list[Path], names: list[str]) -> None:
    if crossed := crossed_parts(files, names):
        folders, held = (listed(side, 4) for side in crossed)
        raise InputError(
            f"The folders {folders} hold results of the same names: {held}. If either are datasets "
            "or subsets, give the files of only one. If all are rivals, give --config model."
        )


def _sheets(paths: Sequence[Path], choices: Choices, remarks: Remarks) -> dict[Path, Sheet]:
    files: dict[str, Path] = {}
    for path in paths:
        found = files_in(path, choices, remarks) if path.is_dir() else [path]
        if not found:
            raise NoResults(f"{'It' if len(paths) == 1 else path} holds no results")
        files |= {os.path.realpath(file): file for file in found}
    if len(files) > MAX_FILES:
        raise InputError(f"There are {len(files):,} files, and the limit is {MAX_FILES:,}.")
    check_bytes(sum(file.stat().st_size for file in files.values()))
    check_sizes(files.values())
    sheets, others, rows = {}, {}, 0
    for file in files.values():
        own = Remarks()
        try:
            sheet = read_sheet(file, choices, own)
        except InputError as error:
            if paths == [file]:
                raise
            if file not in paths and file.suffix.lower() == ".zip":  # it may hold anything
                remarks.warnings.append(f"Left out {file}: {error}")
                continue
            remedy = f" {_REMEDY}" * (file not in paths)
            raise InputError(f"{file}: {error}{remedy}") from None
        if file not in paths and not _holds_results(list(sheet.frame.columns), choices):
            others[file] = sheet
            continue
        sheets[file] = sheet
        if is_scored_on_training(file) and not choices.training_cases:
            remarks.warnings.append(f"{file} has the scores of the cases that were trained on.")
        check_shape(rows := rows + len(sheet.frame), 1)
        remarks.notes += [note for note in own.notes if note not in remarks.notes]
        remarks.warnings += [
            text if paths == [file] else f"{file}: {text}" for text in own.warnings
        ]
    if not sheets:  # the score may have a name that we do not know
        sheets = {f: s for f, s in others.items() if _OF_RUNS.intersection(map(kind_of, s.frame))}
    if not sheets:
        raise NoResults("No file in it has a column of scores or of cases, so it holds no results")
    if left_out := [file for file in others if file not in sheets]:
        shown = listed(left_out, 20, PATH_WIDTH)
        remarks.warnings.append(f"Left out {shown}: no column there looks like the score.")
    return sheets


def _holds_results(columns: list[str], choices: Choices) -> bool:
    wanted = [name for entry in choices.score for name in (entry, *entry.split(","))]
    if wanted:
        return any(matching(columns, name) or matching(columns, f"*{name}*") for name in wanted)
    kinds = {kind_of(name) for name in columns}
    is_wide = any(re.match(r"(?i)(seed|run|fold|class)\D?\d", name) for name in columns)
    is_wide |= sum(is_anatomy(name) and len(words(name)) == 1 for name in columns) > 1
    return is_wide or bool(kinds & {Kind.CASE, Kind.SUBJECT}) or any(map(names_a_score, columns))


def _joined(sheets: dict[Path, Sheet]) -> pd.DataFrame:
    """Stacks the files. The index names each row's file, since messages quote the index."""
    return joined(
        [
            sheet.frame.set_axis(sheet.frame.index.astype(TEXT) + f" of {_title(file)}")
            for file, sheet in sheets.items()
        ]
    )


def _title(file: Path) -> str:
    return ascii(str(file))[1:-1]


def _replicates_of_files(
    frame: pd.DataFrame, of_row: np.ndarray, choices: Choices
) -> Iterator[list[str]]:
    """Each file's value in every column of seeds or splits that changes only from file to file."""
    for name in frame:
        if kind_of(name) in _REPLICATES or name in (choices.seed, choices.split):
            values = whole_numbers_or_labels(frame[name]).groupby(of_row)
            if values.nunique().max() == 1 < values.first().nunique():
                yield values.first().astype(str).tolist()


def _collide(frame: pd.DataFrame, by_path: pd.api.extensions.ExtensionArray) -> bool:
    """Whether files with different names hold runs that their columns do not tell apart."""
    keys = frame[[n for n in frame if kind_of(n) not in _NOT_KEYS or names_a_class(n)]]
    runs = keys.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
    pairs = pd.DataFrame({"run": runs, "path": by_path}).drop_duplicates()
    return bool(pairs["run"].duplicated().any())
