"""Which columns tell the runs of a configuration apart."""

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Fidelity
from nasnoise_bench.formats.importing.column_names import find_column, find_columns
from nasnoise_bench.formats.importing.numbers import are_numbers
from nasnoise_bench.formats.importing.vocabulary import Kind, bare, kind_of, words
from nasnoise_bench.formats.results.fields import is_blank
from nasnoise_bench.wording import listed

Roles = dict[str, str]  # the file's column for each role, such as {"step": "epoch"}

_KIND_OF_ROLE = {
    "seed": Kind.SEED,
    "split": Kind.SPLIT,
    "partition": Kind.PARTITION,
    "case": Kind.CASE,
    "subject": Kind.SUBJECT,
}


def chosen_roles(columns: list[str], choices: Choices) -> Roles:
    wanted = {
        ("seed", "--seed"): choices.seed,
        ("split", "--split"): choices.split,
        ("partition", "--partition"): choices.partition,
        ("step", "--fidelity"): chosen_fidelity(choices)[0],
        ("case", "--case"): choices.case,
        ("subject", "--subject"): choices.subject,
    }
    roles = {role: find_column(columns, n, flag) for (role, flag), n in wanted.items() if n}
    classes = find_columns(columns, choices.class_, "--class")
    return roles | {"class": classes[0]} if len(classes) == 1 else roles


def chosen_fidelity(choices: Choices) -> tuple[str | None, Fidelity]:
    """The column and the value in COLUMN, VALUE or COLUMN=VALUE."""
    column, _, value = (choices.fidelity or "").rpartition("=")
    if value.casefold() in ("last", "best"):
        return column or None, "last" if value.casefold() == "last" else "best"
    try:
        return column or None, float(value)
    except ValueError:
        return choices.fidelity, None


def detect_roles(frame: pd.DataFrame, names: list[str], roles: Roles, settled: list[str]) -> Roles:
    """`roles` and those found among the columns `names`.

    `settled` are the roles that a wide file's header already gives.
    """
    roles = dict(roles)

    def free(kind: Kind) -> list[str]:
        return [
            name
            for name in names
            if kind_of(name) is kind
            and name not in roles.values()
            and not is_blank(frame[name]).all()
        ]

    def assign(role: str, candidates: list[str]) -> None:
        if role not in roles and role not in settled and candidates:
            roles[role] = _only(frame, role, candidates)

    for role, kind in _KIND_OF_ROLE.items():
        assign(role, free(kind))
    roles |= {"_".join(words(bare(name))): name for name in free(Kind.STREAM)}
    if "split" in roles or "split" in settled:
        assign("partition", free(Kind.REPEAT))
    assign("seed", free(Kind.REPEAT))
    steps = [name for name in free(Kind.FIDELITY) if _counts_up(frame[name])]
    assign("step", sorted(steps, key=lambda name: -frame[name].nunique())[:1])
    if "subject" in roles and "case" not in roles:
        roles["case"] = roles["subject"]
    return roles


def _only(frame: pd.DataFrame, role: str, candidates: list[str]) -> str:
    varying = [name for name in candidates if frame[name].nunique() > 1] or candidates[:1]
    if len(varying) == 1 or role in ("case", "subject"):
        return varying[0]
    combinations = len(frame[varying].drop_duplicates())
    for name in varying:
        if frame[name].nunique() == combinations:
            return name
    raise InputError(
        f"Several columns could be the {role}. Choose with --{role} from {listed(varying)}, and "
        "give --split or --partition if another one chooses the data."
    )


def _counts_up(column: pd.Series) -> bool:
    """Whether most values are numbers. A crashed run may have written "nan" for its epoch."""
    counts = are_numbers(column.drop_duplicates())
    return bool(counts.sum() > 1 and counts.mean() >= 0.5)
