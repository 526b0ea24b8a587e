"""Loads results from a table, an imported folder or a user's files."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.folder import INFO_FILE, is_imported, read_folder
from nasnoise_bench.formats.importing.several_files import NoResults, gather
from nasnoise_bench.formats.results import Results
from nasnoise_bench.formats.results.fields import PLAIN_NUMBER
from nasnoise_bench.paths import user_path
from nasnoise_bench.replicates import FOLDS
from nasnoise_bench.store import is_table, shipped_names
from nasnoise_bench.wording import title_of

Names = str | Sequence[str] | None


def load_results(
    source: str | Path | Sequence[str | Path],
    *,
    config: Names = None,
    seed: str | None = None,
    split: str | None = None,
    score: Names = None,
    minimize: bool | None = None,
    fidelity: str | float | None = None,
    partition: str | None = None,
    folds: int | None = None,
    where: Names = None,
    decimal: str | None = None,
    sheet: str | None = None,
    sample: str | None = None,
    cells: str | None = None,
    preferred: Mapping[str, str] | None = None,
    case: str | None = None,
    subject: str | None = None,
    class_: Names = None,
    repeated: str | None = None,
    failed: str | float | None = None,
    percent: bool | None = None,
    background: str | int | None = None,
    training_cases: bool = False,
    as_before: bool | None = None,
) -> Results:
    """Loads a shipped table, a table's folder, an imported folder, or your own results.

    The options are those of `nasnoise import`. What is left out is detected, or asked for.

    Args:
        source: A table, an imported folder, a file, a folder such as nnU-Net's, or a list of files
            and folders.
        config: The columns that name a configuration. Patterns such as "edge*" work.
        seed: The column of seeds.
        split: The column of splits or folds.
        score: The column of scores, or several that are replicates.
        minimize: Whether lower scores are better.
        fidelity: The epoch or budget: a column, a value, or "COLUMN=VALUE". The value may be
            "last" or "best".
        partition: The column that numbers cross-validations.
        folds: So many splits in turn form one cross-validation.
        where: "COLUMN=VALUE" conditions that a file's rows must meet.
        decimal: "." or ",", where 1,234 leaves it open.
        sheet: The sheet of a workbook.
        sample: Of a table or its export, the sample of architectures, or "all".
        cells: A table's replicates: "standard", "crossed" or "all".
        preferred: Defaults for `sample` and `cells`, which yield where the source has no such rows.
        case: The column of cases.
        subject: The column of patients, who may have several cases.
        class_: The column of classes, or a score column for each class.
        repeated: What rows with the same key are: further "runs", or tries of which the "last"
            counts.
        failed: A score that marks a failure, or "none" if every number is a real score and a
            wide file's blanks are runs that were never made. With "blank", they are failures.
        percent: Whether scores above 1 are percentages, to be read as fractions.
        background: The class to leave out, or "none".
        training_cases: Whether to read nnU-Net's `fold_all`, which is scored on training cases.
        as_before: For a folder that an earlier version imported. By default its values are as
            stored, and the statistics refuse them if they fail today's checks. False corrects
            them, as `failed`, `percent` and `background` also do. True accepts them as they are.

    Returns:
        The runs, with notes on how they were read.

    Examples:
        >>> import pathlib, tempfile
        >>> import pandas as pd
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "runs.csv")
        ...     pd.DataFrame({"model": "unet", "seed": [0, 1], "loss": [0.3, 0.2]}).to_csv(path)
        ...     results = load_results(path)
        >>> results.frame["score"].tolist(), results.minimize
        ([0.3, 0.2], True)
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"{decimal!r} is not a decimal mark. Give --decimal . or --decimal ,")
    if repeated not in (None, "runs", "last"):
        raise InputError(f"There is no --repeated {repeated!r}. Choose from runs, last.")
    if failed not in (None, "none", "blank") and not re.fullmatch(PLAIN_NUMBER, str(failed)):
        raise InputError(
            f"--failed {failed!r} is not a number. Give one, such as -1, or blank or none."
        )
    choices = Choices(
        config=_names(config),
        score=_names(score),
        seed=seed,
        split=split,
        partition=partition,
        folds=folds,
        fidelity=None if fidelity is None else str(fidelity),
        where=_names(where),
        decimal=decimal,
        sheet=sheet,
        case=case,
        subject=subject,
        class_=_names(class_),
        repeated=repeated,
        failed=None if failed is None else str(failed),
        percent=percent,
        background=None if background is None else str(background),
        training_cases=training_cases,
    )
    for_files = [
        field.name.rstrip("_").replace("_", "-")
        for field in fields(choices)
        if getattr(choices, field.name)
    ]
    for_tables = [name for name, value in (("sample", sample), ("cells", cells)) if value]
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not sources:
        raise InputError("The list of results is empty. Give at least one file or folder.")
    paths = [user_path(source) for source in sources]
    source, path = sources[0], paths[0]
    if len(sources) > 1:
        _check_several(sources)
    try:
        if is_table(source):
            from nasnoise_bench.formats.table_view.trainings import read_table  # it imports SciPy

            _refuse([name for name in for_files if name != "score"], "a table")
            return read_table(
                source,
                score=",".join(choices.score),
                minimize=minimize,
                sample=sample,
                cells=cells,
                preferred=preferred or {},
            )
        if len(paths) == 1 and is_imported(path):
            others = [name for name in for_files if name not in ("failed", "percent", "background")]
            _refuse(others + for_tables, "imported results")
            asked = Choices(failed=choices.failed, percent=percent, background=choices.background)
            return read_folder(path, minimize, asked, as_before)
        if not path.is_file() and not path.is_dir():
            raise NoResults("It holds no results" if path.exists() else "There is no such file")
        choices = replace(choices, only_scored=(preferred or {}).get("runs") == "scored")
        return _read_files(paths, choices, minimize, sample, cells, preferred or {})
    except NoResults as error:
        raise InputError(
            f"{title_of(sources)}: {error}. Give files of results or their folder, a folder with "
            f"table.json or {INFO_FILE}, or a shipped table: "
            f"{', '.join(shipped_names()) or 'none is installed'}."
        ) from None
    except InputError as error:
        raise InputError(f"{title_of(sources)}: {error}") from None


def _read_files(
    paths: list[Path],
    choices: Choices,
    minimize: bool | None,
    sample: str | None,
    cells: str | None,
    preferred: Mapping[str, str],
) -> Results:
    # These import SciPy, which an imported folder does not need.
    from nasnoise_bench.formats.importing.user_file import read_files
    from nasnoise_bench.formats.table_view import exported

    remarks = Remarks()
    files = gather(paths, choices, remarks)
    frame = files.sheet.frame
    if not exported.is_export(frame):
        _refuse(["sample"] * bool(sample) + ["cells"] * bool(cells), "a file")
        return read_files(files, choices, minimize, remarks)
    selection, samples = exported.select_exported(frame, sample, cells, preferred)
    remarks.notes += [f"This is a table's export: {selection.description}.", *selection.notes]
    frame = frame[selection.rows.to_numpy()].drop(columns=exported.COLUMN, errors="ignore")
    samples = samples.set_axis(frame["config"].astype(str)).groupby(level=0).first()
    files = replace(files, sheet=replace(files.sheet, frame=frame))
    results = read_files(files, choices, minimize, remarks)
    results.frame.attrs["folds"] = FOLDS
    of_runs = samples.reindex(results.frame["config"]).reset_index(drop=True)
    return replace(results, parts={**results.parts, "samples": of_runs.copy})


def _check_several(sources: list[str | Path]) -> None:
    for source in sources:
        path = user_path(source)
        if is_table(source) or (is_imported(path) and (path / "results.parquet").exists()):
            others = [other for other in sources if other is not source] or sources
            raise InputError(
                f"{source} is a table or an imported folder, which is read alone, so {others[0]} "
                "is too many. Leave it out, or export both as CSV and give those files."
            )
        if not path.is_file() and not path.is_dir():
            raise InputError(f"{source}: There is no such file. Give files or folders of results.")


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def _refuse(options: list[str], kind: str) -> None:
    if options:
        raise InputError(f"--{options[0]} does not apply to {kind}. Leave it out.")
