"""The meaning of every column of a file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices
from nasnoise_bench.formats.importing.column_names import find_columns
from nasnoise_bench.formats.importing.detection.cases import (
    case_by_values,
    distinct,
    find_class,
    holds_names,
    is_row_number,
)
from nasnoise_bench.formats.importing.detection.curves import (
    at_one_step,
    each_row_is_a_run,
    holds_curves,
)
from nasnoise_bench.formats.importing.detection.logs import rows_of_other_measures
from nasnoise_bench.formats.importing.detection.roles import (
    Roles,
    chosen_fidelity,
    chosen_roles,
    detect_roles,
)
from nasnoise_bench.formats.importing.detection.scores import Scores, find_scores
from nasnoise_bench.formats.importing.detection.settings import Settings, find_settings
from nasnoise_bench.formats.importing.detection.wide import Beside
from nasnoise_bench.formats.importing.vocabulary import (
    Kind,
    kind_of,
    names_a_class,
    names_a_run,
    words,
)
from nasnoise_bench.formats.results.fields import labels
from nasnoise_bench.wording import listed


@dataclass(frozen=True)
class Layout:
    scores: Scores
    roles: Roles
    settings: Settings
    asides: np.ndarray  # the rows that log other measures

    @property
    def rows_are_configs(self) -> bool:
        """Whether each row is a configuration, as in a wide file with no column that names them."""
        by_replicate = self.scores.roles not in ([], ["config"])
        return by_replicate and not self.settings.naming and not self.roles


def detect_layout(frame: pd.DataFrame, choices: Choices) -> Layout:
    columns = list(frame.columns)
    config = find_columns(columns, choices.config, "--config")
    chosen = chosen_roles(columns, choices)
    taken = [*config, *chosen.values()]
    named_scores = [name for name in choices.score if name in columns]
    if twice := [name for name in taken if (taken + named_scores).count(name) > 1]:
        raise InputError(f"The column {listed(twice[:1])} has two roles. Give each its own.")
    free = [name for name in columns if name not in taken + named_scores]
    kinds = {kind_of(name) for name in free}
    has_cases = bool({"case", "subject"} & set(chosen) or {Kind.CASE, Kind.SUBJECT} & kinds)
    if not has_cases and (case := case_by_values(frame, free)):
        chosen["case"], has_cases = case, True
        taken.append(case)
        free.remove(case)
    is_named = bool(config or {Kind.CONFIG, Kind.SETTING} & kinds)
    has_classes = "class" in chosen or (not choices.class_ and any(map(names_a_class, free)))
    scores = find_scores(frame, choices, taken, Beside(has_cases, is_named, has_classes))
    asides = np.zeros(len(frame), dtype=bool)
    if not scores.roles and (asides := rows_of_other_measures(frame, scores.name)).any():
        frame = frame[~asides]
    if clash := [role for role in scores.roles if role in chosen]:
        raise InputError(
            f"The names of the score columns already give the {clash[0]}. "
            "Name a single column with --score."
        )
    spoken_for = {*taken, *scores.columns, *scores.other_measures}
    names = [name for name in columns if name not in spoken_for]
    roles = detect_roles(frame, names, chosen, scores.roles)
    is_asked_for = "step" in chosen or isinstance(chosen_fidelity(choices)[1], float)
    if "step" in roles and not is_asked_for and each_row_is_a_run(frame, roles["step"]):
        del roles["step"]
    if has_cases:
        names = [name for name in names if not is_row_number(frame[name])]
        titles = config or [name for name in names if kind_of(name) in (Kind.CONFIG, Kind.SETTING)]
        roles |= _class_role(frame, names, titles, roles, scores)
    elif "step" in roles and is_named:
        roles |= _version_role(frame, names, config, roles)
    settings = _settings(frame, names, config, roles, scores)
    if not has_cases and (found := _class_role(frame, names, settings.naming, roles, scores)):
        roles |= found
        settings = _settings(frame, names, config, roles, scores)
    if "step" in roles and not is_asked_for and not holds_curves(frame, roles, settings):
        del roles["step"]
        settings = _settings(frame, names, config, roles, scores)
    if "config" in scores.roles:
        counter = [name for name in names if kind_of(name) is Kind.ID and not roles]
        settings = Settings([], [], next(iter(counter), None))
        roles |= {"seed": settings.run} if settings.run else {}
    elif (run := settings.run) and _counts_runs(frame, settings, roles):
        if has_cases and not settings.naming and holds_names(frame[run]):
            settings = Settings([run], [])
        elif names_a_run(run) or not _is_shared_by_configs(frame, run, settings.naming):
            roles["seed"] = run
    return Layout(scores, roles, settings, asides)


def _class_role(
    frame: pd.DataFrame, names: list[str], naming: list[str], roles: Roles, scores: Scores
) -> Roles:
    if "class" in roles or "class" in scores.roles:
        return {}
    key = [*naming, *roles.values()]
    named = bool(naming) or "config" in scores.roles
    found = find_class(frame, [name for name in names if name not in key], key, named)
    return {"class": found} if found else {}


def _version_role(frame: pd.DataFrame, names: list[str], config: list[str], roles: Roles) -> Roles:
    """Takes a column "version" as the seed, since Lightning numbers a model's runs that way."""
    version = next((name for name in names if words(name) == ("version",)), None)
    if "seed" in roles or version is None:
        return {}
    titles = config or [name for name in names if kind_of(name) in (Kind.CONFIG, Kind.SETTING)]
    is_numbered = labels(frame[version]).str.fullmatch(r"(version_)?\d+(\.0)?").all()
    is_enough = distinct(frame, [*titles, *roles.values(), version]) > 0.8 * len(frame)
    return {"seed": version} if is_numbered and is_enough else {}


def _counts_runs(frame: pd.DataFrame, settings: Settings, roles: Roles) -> bool:
    """Whether the column `settings.run` is a seed, and not just a number for each row."""
    column = frame[settings.run]
    if is_row_number(column):
        return False
    if "case" in roles:
        is_needed = distinct(frame, [*settings.naming, *roles.values()]) < len(frame)
        return is_needed and _is_shared(column)
    return not column.is_unique if "step" in roles else _is_shared(column)


def _settings(
    frame: pd.DataFrame, names: list[str], config: list[str], roles: Roles, scores: Scores
) -> Settings:
    if "case" in roles:  # what changes from case to case is no setting
        names = [n for n in names if kind_of(n) is not Kind.UNKNOWN or _is_shared(frame[n])]
    keys = [
        name for role, name in roles.items() if role not in ("step", "case", "subject", "class")
    ]
    # Keep only the commonest step, case and class, so that each run has one row.
    if "step" in roles:
        titles = config or [name for name in names if kind_of(name) in (Kind.CONFIG, Kind.SETTING)]
        frame = at_one_step(frame, roles["step"], titles, keys)
    for role in ("case", "subject", "class"):
        if role in roles and frame[roles[role]].notna().any():
            column = frame[roles[role]]
            frame = frame[column == column.value_counts().index[0]]
    free = [name for name in names if name not in roles.values()]
    seeded = bool({"seed", "init_seed", "split"} & {*roles, *scores.roles})
    return find_settings(frame, free, config, keys, seeded=seeded)


def _is_shared_by_configs(frame: pd.DataFrame, name: str, naming: list[str]) -> bool:
    return distinct(frame, [*naming, name]) > frame[name].nunique()


def _is_shared(column: pd.Series) -> bool:
    return 2 * column.nunique() <= len(column)
