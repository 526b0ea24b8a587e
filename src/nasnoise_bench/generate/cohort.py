"""The cases of a new or existing table, found and checked in the user's scans."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nasnoise_bench.data.case import Case
from nasnoise_bench.data.checking.scans import Progress
from nasnoise_bench.data.preparing import audit
from nasnoise_bench.data.preparing.fitting import prepare_fitted
from nasnoise_bench.data.preparing.prepared import PreparedDataset, prepare
from nasnoise_bench.data.presets import how_to_get
from nasnoise_bench.data.reading.dataset import DISTINCT, Dataset, open_dataset, select_cases
from nasnoise_bench.errors import InputError, Notify, warn
from nasnoise_bench.generate.planning.choices import Choices
from nasnoise_bench.generate.planning.plan import Plan
from nasnoise_bench.generate.running.row_maker import RowMaker
from nasnoise_bench.paths import user_path
from nasnoise_bench.space import Space, get_space
from nasnoise_bench.space.spaces import Grid
from nasnoise_bench.store import (
    CaseInfo,
    DatasetInfo,
    RowDetail,
    Table,
    TableInfo,
    create_table,
    is_table,
    open_table,
)
from nasnoise_bench.store.copies import check_same_dataset
from nasnoise_bench.store.table import check_free
from nasnoise_bench.training.hyperparameters import check_grid, schedules_in
from nasnoise_bench.training.native_engine import can_train
from nasnoise_bench.training.profile import Profile, load_profile
from nasnoise_bench.training.result import RECIPE_VERSION
from nasnoise_bench.training.train import resolve_engine

DEFAULT_SPACE = "core"
DEFAULT_PROFILE = "small"


def find_table(source: str | Path | Table) -> Table | None:
    """The table with the user's own rows, or None if `source` is a free place for a new one."""
    if isinstance(source, Table):
        return replace(source, user_rows=True)
    if is_table(source):
        return open_table(source, user_rows=True)
    check_free(user_path(source))
    return None


def space_of(table: Table | None, choices: Choices) -> Space:
    named = get_space(choices.space or (table.info.space if table else DEFAULT_SPACE))
    return named.with_grid(choices.grid or (table.info.grid if table else {}))


def check_plan_has_grid(table: Table | None, planned: Choices, plan: Plan) -> None:
    """A plan's configurations were drawn from its own grid, so the table cannot supply one."""
    only_baselines = all(part.baselines for part in plan.parts)
    if table and table.info.grid and not (planned.grid or only_baselines):
        raise InputError(
            f"{table.folder} varies {', '.join(table.info.grid)}, and the plan does not. Give the "
            "plan the table's [grid], or use a new folder."
        )


def create_table_from_scans(
    folder: str | Path,
    data: str | Path,
    choices: Choices | None = None,
    *,
    progress: Progress | None = None,
    notify: Notify = warn,
    other_copy: bool = False,
    as_before: bool = False,
) -> Table:
    """Check and preprocess the scans, and define a table on them.

    Args:
        folder: A new folder, or a table, which must then fit the scans and the choices.
        data: The folder of scans and masks.
        choices: The space, the profile and the cases.
        progress: Called with the cases done and their total.
        notify: Called with each warning.
        other_copy: Accept scans with an existing table's masks and other images.
        as_before: Extend an earlier version's table although its scans fail today's checks.

    Returns:
        The new, empty table, or the one that was there.
    """
    table = find_table(folder)
    info, _ = _match(table, data, choices or Choices(), progress, notify, other_copy, as_before)
    return table or create_table(folder, info)


def row_maker_for(
    table: Table | None,
    data: str | Path,
    choices: Choices | None = None,
    *,
    engine: str = "auto",
    device: str = "cpu",
    progress: Progress | None = None,
    notify: Notify = warn,
    other_copy: bool = False,
    as_before: bool = False,
    timing_only: bool = False,
) -> RowMaker:
    """A `RowMaker` for `table`. If `table` is None, the maker's `info` describes a new table.

    `timing_only` skips work, so the images may be noise. Never store a row of such a maker.
    """
    choices = choices or Choices()
    schedules = schedules_in(*_recipe(table, choices), "width", "batch")
    # One engine trains the whole table, so it is chosen for the most demanding schedule.
    engine = resolve_engine(engine, device, min(schedules, key=can_train))
    info, prepared = _match(
        table, data, choices, progress, notify, other_copy, as_before, timing_only
    )
    return RowMaker(info, prepared, engine, device)


def _recipe(table: Table | None, choices: Choices) -> tuple[Profile, Grid]:
    """The profile, and the hyperparameters that vary it."""
    if table is None or choices.profile is not None:
        profile = load_profile(choices.profile or DEFAULT_PROFILE)
    else:
        profile = profile_of(table)
    grid = space_of(table, choices).grid
    check_grid(profile, grid)
    return profile, grid


def find_profile(source: str | Path) -> tuple[Profile, Table | None]:
    """The profile, and its table if `source` is one. A profile wins over a table of its name."""
    try:
        return load_profile(source), None
    except InputError:
        if not is_table(source):
            raise
    table = open_table(source)
    return profile_of(table), table


def profile_of(table: Table) -> Profile:
    if table.info.recipe != RECIPE_VERSION:
        raise InputError(
            f"{table.folder} was trained with recipe {table.info.recipe}, and this version trains "
            f"recipe {RECIPE_VERSION}. Use the version that its rows name, or start a new table."
        )
    try:
        return Profile.from_dict(table.info.profile)
    except InputError as error:
        raise InputError(
            f"This version cannot train the profile of {table.folder}: {error}"
        ) from None


def ask_for_scans(table: Table | None, choices: Choices) -> str:
    dataset = table.info.dataset.name if table else choices.dataset
    return f"Give the folder that holds the scans.{how_to_get(dataset)}"


def _match(
    table: Table | None,
    data: str | Path,
    choices: Choices,
    progress: Progress | None,
    notify: Notify,
    other_copy: bool,
    as_before: bool,
    timing_only: bool = False,
) -> tuple[TableInfo, PreparedDataset]:
    space, (profile, grid) = space_of(table, choices).name, _recipe(table, choices)
    if not user_path(data).is_dir():
        raise InputError(f"{data} is not a folder. {ask_for_scans(table, choices)}")
    dataset = _open(table, data, choices)
    # An existing table is matched by its images' hashes, so even a timing must read them.
    dataset = replace(dataset, timing_only=timing_only and table is None)
    if choices.dataset not in (None, dataset.name):
        raise InputError(
            f"The plan is for {choices.dataset}, and {data} holds {dataset.name}. Give those "
            "scans, or change the name in a copy of the plan."
        )
    cohort, test = _select(dataset, table, choices)
    wanted = profile.preprocessing_for(dataset.preset)
    if table is not None and wanted == profile_of(table).preprocessing_for(None):
        prepared = prepare(dataset, cohort + test, wanted, progress)
    else:
        prepared = prepare_fitted(dataset, cohort, test, wanted, progress)
    # A table stores only the preprocessing that it uses, so its profile can gain other sections.
    profile = replace(profile, preprocessing=(("default", prepared.preprocessing),))
    profile = profile.for_slices(prepared.count_slices(case.id for case in cohort))
    cases = tuple(
        CaseInfo(case.id, case.subject, case.image_hash, case.mask_hash, case.reference)
        for case in prepared.cases
    )
    described = DatasetInfo(
        dataset.name,
        dataset.class_names,
        cases[: len(cohort)],
        cases[len(cohort) :],
        dataset.source,
        dataset.licence,
        len(dataset.modalities),
        dataset.labelling.choice.text,
        choices.subjects is not None and str(choices.subjects) != DISTINCT,
    )
    rows = choices.rows or (table.info.rows if table else RowDetail())
    info = TableInfo(space, RECIPE_VERSION, profile.to_dict(), described, grid=grid, rows=rows)
    if table is None:
        notices = list(audit.warnings(prepared, wanted))
    else:
        info = replace(info, partition_seed=table.info.partition_seed)
        newcomers = f"The scans in {data} and the options"
        notices = check_same_dataset(table, info, newcomers, other_copy)
        notices += audit.warnings_for_table(prepared, as_before)
    for text in notices:
        notify(text)
    return table.info if table else info, prepared


def _open(table: Table | None, data: str | Path, choices: Choices) -> Dataset:
    """The masks of an existing table are read as they were when it was made."""
    if table is None:
        return open_dataset(data, choices.subjects, choices.labels)
    stored = table.info.dataset.labels
    if choices.labels is not None and choices.labels.strip() != (stored or ""):
        made = f"with --labels {stored!r}" if stored else "without --labels"
        raise InputError(f"{table.folder} was made {made}. Drop the option, or start a new table.")
    return open_dataset(data, choices.subjects, stored, early=stored is None)


def _select(
    dataset: Dataset, table: Table | None, choices: Choices
) -> tuple[tuple[Case, ...], tuple[Case, ...]]:
    if table is None:
        return select_cases(dataset, choices.cases, choices.test_cases)
    if choices.subjects is None:
        known = table.info.cases_by_id
        cases = (replace(case, subject=known.get(case.id, case).subject) for case in dataset.cases)
        dataset = replace(dataset, cases=tuple(cases))

    def chosen(number: int | None, stored: Sequence[CaseInfo]) -> int | list[str]:
        return [case.id for case in stored] if number is None else number

    stored = table.info.dataset
    return select_cases(
        dataset, chosen(choices.cases, stored.cases), chosen(choices.test_cases, stored.test_cases)
    )
