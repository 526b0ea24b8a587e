"""Which columns hold the scores: one (long form), or one for each replicate (wide form)."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices
from nasnoise_bench.formats.importing.column_names import find_columns, matching
from nasnoise_bench.formats.importing.detection.wide import Beside, by_measure, of_classes, spread
from nasnoise_bench.formats.importing.numbers import is_number
from nasnoise_bench.formats.importing.vocabulary import (
    UNNAMED,
    Kind,
    bare,
    is_declared_setting,
    kind_of,
    lower_is_better,
    names_a_score,
    names_training,
    qualifies_a_measure,
    words,
)
from nasnoise_bench.formats.results import EXPORTED_SCORES
from nasnoise_bench.formats.results.fields import is_numeric
from nasnoise_bench.wording import listed

_ROLE_OF_WORD = {
    **dict.fromkeys(("seed", "s", "run", "r", "trial", "try"), "seed"),
    **dict.fromkeys(("rep", "repeat", "repetition", "replicate"), "repeat"),
    **dict.fromkeys(("fold", "split", "cv"), "split"),
    "partition": "partition",
    **dict.fromkeys(("epoch", "step", "budget"), "step"),
}
_NO_RUNS = {"s", "r", "epoch", "step", "budget"}
_MEANS = {"mean", "avg", "average"}
_NUMBERED_MEASURES = ("f1", "r2", "top1", "top5", "hd95", "hausdorff95")
_SCORE_SAMPLE = 2000


@dataclass(frozen=True)
class Scores:
    """The score columns, each with what its name says of its replicate, such as {"seed": 3}."""

    name: str
    columns: Mapping[str, Mapping[str, int | str]]
    other_measures: list[str] = field(default_factory=list)  # the columns that hold them

    @property
    def roles(self) -> list[str]:
        return list(next(iter(self.columns.values())))

    @property
    def measure(self) -> str:
        """What the scores measure. A name such as seed_0 or "Test fold 1" gives `UNNAMED`."""
        parts = _without_numbers(self.name)
        is_unnamed = all(part in _ROLE_OF_WORD or qualifies_a_measure(part) for part in parts)
        return UNNAMED if self.roles and is_unnamed else self.name


def find_scores(frame: pd.DataFrame, choices: Choices, taken: list[str], beside: Beside) -> Scores:
    names = [name for name in frame.columns if name not in taken]
    if choices.class_ and not beside.classes:
        return _of_chosen_classes(find_columns(names, choices.class_, "--class"))
    families = _families(names, has_seeds=any(kind_of(name) is Kind.SEED for name in frame))
    if any(kind_of(name) is Kind.SCORE and not re.search(r"\d", name) for name in names):
        # Beside a plain score, s1 and s2 are more likely stages than seeds.
        families = [f for f in families if not re.fullmatch(r"[rs]_?\d+", f.name, re.IGNORECASE)]
    families = [f for f in families if not _numbers_measures(f, frame)]
    if beside.case:  # dice_1 and dice_2 of a case are its classes
        families = [f for f in families if _names_its_replicates(f)]
    in_family = {name for family in families for name in family.columns}
    families += _spread_families([name for name in names if name not in in_family], beside)
    numbered = [name for family in families for name in family.columns]
    if choices.score:
        chosen = _chosen(frame, names, families, choices, beside)
    elif families:
        chosen = _detected(families, names)
    else:
        candidates = _candidates(frame, names)
        unnamed = len(candidates) > 1 and not any(map(names_a_score, candidates))
        if unnamed and (columns := spread({name: name for name in candidates}, beside)):
            _check_one_scale(frame, candidates)
            return Scores(UNNAMED, columns)
        if (
            unnamed
            and len(frame.columns) - len(candidates) < 3
            and _rows_are_replicates(frame, candidates)
        ):
            return _of_configs(candidates)
        chosen = _detected([_long(name) for name in candidates], names)
    return Scores(chosen.name, chosen.columns, numbered)


def _without_numbers(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", " ".join(words(name)))


def _names_its_replicates(family: Scores) -> bool:
    return bool(_ROLE_OF_WORD.keys() & _without_numbers(next(iter(family.columns))))


def _spread_families(names: list[str], beside: Beside) -> list[Scores]:
    """Groups of columns such as dice_liver, dice_spleen, … or unet_dice, vit_dice, …"""
    groups = by_measure([name for name in names if not is_declared_setting(name)])
    spreads = {measure: spread(labels, beside) for measure, labels in groups.items()}
    return [
        Scores(measure, columns)
        for measure, columns in spreads.items()
        if columns and not {"std", "sd"} & set(words(measure))
    ]


def _of_chosen_classes(names: list[str]) -> Scores:
    for measure, labels in by_measure(names).items():
        if len(labels) == len(names):
            return Scores(measure, of_classes(labels))
    return Scores(UNNAMED, of_classes({name: name for name in names}))


def _check_one_scale(frame: pd.DataFrame, names: list[str]) -> None:
    """Refuses columns on different scales: a case's volume or age may stand among its scores."""
    large = []
    for name in names:
        texts = [text.replace(",", ".") for text in _texts(frame[name].head(_SCORE_SAMPLE))]
        values = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce")
        large.append(values.between(1, float("inf"), "neither").any())
    if any(large) and not all(large):
        raise InputError(
            f"Of the columns {listed(names, 20)}, some hold fractions and some do not. Name those "
            "that hold scores with --score."
        )


def _numbers_measures(family: Scores, frame: pd.DataFrame) -> bool:
    """Whether the columns' numbers are cut-offs or classes, and not seeds.

    That is so for acc1 and acc5, and for dice_1 and dice_2 beside a column of folds.
    """
    name = next(iter(family.columns))
    if not _without_numbers(name) or _names_its_replicates(family):
        return False
    numbers = sorted(int(replicate["seed"]) for replicate in family.columns.values())
    counters = (
        column for column in frame if (words(column) or ("",))[0] in _ROLE_OF_WORD.keys() - _NO_RUNS
    )
    return (
        "@" in name
        or numbers[-1] - numbers[0] >= len(numbers)
        or any(1 < frame[column].nunique() <= len(frame) / 2 for column in counters)
    )


def _long(name: str) -> Scores:
    return Scores(name, {name: {}})


def _of_configs(names: list[str]) -> Scores:
    return Scores(UNNAMED, {name: {"config": name} for name in names})


def _rows_are_replicates(frame: pd.DataFrame, scores: list[str]) -> bool:
    """Whether the other columns only count seeds or splits, and do tell the rows apart."""
    others = [name for name in frame if name not in scores]
    counters = [name for name in others if "_".join(words(name)) in _ROLE_OF_WORD]
    has_configs = any(kind_of(name) in (Kind.CONFIG, Kind.SETTING) for name in others)
    return bool(counters) and not has_configs and not frame.duplicated(counters).any()


def _chosen(
    frame: pd.DataFrame, names: list[str], families: list[Scores], choices: Choices, beside: Beside
) -> Scores:
    if len(choices.score) == 1 and not matching(names, choices.score[0]):
        wanted = set(words(choices.score[0]))
        fitting = [family for family in families if wanted <= set(words(family.name))]
        if fitting:
            return _detected(fitting, names)
    columns = find_columns(names, choices.score, "--score")
    if len(columns) == 1:
        return _long(columns[0])
    for family in families:
        if set(columns) <= set(family.columns):
            return Scores(family.name, {name: family.columns[name] for name in columns})
    if found := spread({name: name for name in columns}, beside):
        return Scores(UNNAMED, found)
    if not choices.config and _rows_are_replicates(frame, columns):
        return _of_configs(columns)
    return Scores(columns[0], {name: {"seed": number} for number, name in enumerate(columns)})


def _detected(candidates: list[Scores], names: list[str]) -> Scores:
    for keep in (
        lambda name: not names_training(name),
        lambda name: "_".join(words(bare(name))) in EXPORTED_SCORES.values(),
    ):
        candidates = [scores for scores in candidates if keep(scores.name)] or candidates
    if not candidates:
        raise InputError(f"No column looks like a score. Name one with --score: {listed(names)}.")
    if len(candidates) > 1:
        raise InputError(
            "Several columns could be the score. Choose with --score from "
            f"{listed([scores.name for scores in candidates], 20)}, or give --score for each "
            "if they are repeats, or --class for each if they are classes. If they are models, "
            "name the column of cases with --case."
        )
    return candidates[0]


def _candidates(frame: pd.DataFrame, names: list[str]) -> list[str]:
    head = frame.head(_SCORE_SAMPLE)
    named = [name for name in names if kind_of(name) is Kind.SCORE]
    summaries = [name for name in names if kind_of(name) is Kind.OTHER and names_a_score(name)]
    unknown = [name for name in names if kind_of(name) is Kind.UNKNOWN]
    filled = [name for name in named if any(map(is_number, _texts(head[name])))]
    means = [name for name in summaries if _is_a_runs_mean(name, filled)]
    for group in (
        filled and filled + means,
        [name for name in summaries if not {"std", "sd", "rank"} & set(words(name))],
        named,
    ):
        if group:
            return group
    return [name for name in unknown if _holds_fractions(head[name])]


def _is_a_runs_mean(name: str, scores: list[str]) -> bool:
    """Whether a column such as mean_dice is a mean over classes, and no summary of `scores`."""
    parts = set(words(name))
    return bool(parts & _MEANS) and not any(
        parts - _MEANS <= set(words(score)) and lower_is_better(score) == lower_is_better(name)
        for score in scores
        if not names_training(score)
    )


def _texts(column: pd.Series) -> list[str]:
    return [str(value) for value in column.dropna().unique().tolist()]


def _holds_fractions(column: pd.Series) -> bool:
    if is_numeric(column):
        return bool((column.dropna() % 1 != 0).any())
    return any(is_number(text) and re.search("[.,%]", text) for text in _texts(column))


def _families(names: list[str], has_seeds: bool) -> list[Scores]:
    """Groups of columns such as seed_0, seed_1, … or split0_test_score, split1_test_score, …"""
    groups: dict[tuple[str, tuple[str, ...]], dict[str, dict[str, int]]] = {}
    for name in names:
        if not is_declared_setting(name) and (parsed := _parse(name, has_seeds)):
            stem, replicate = parsed
            groups.setdefault((stem, tuple(replicate)), {})[name] = replicate
    families = [
        Scores(stem or next(iter(columns)), columns)
        for (stem, _), columns in groups.items()
        if len(columns) > 1 and (not stem or kind_of(stem) is not Kind.OTHER)
    ]
    return [family for family in families if names_a_score(family.name)] or families


def _parse(name: str, has_seeds: bool) -> tuple[str, dict[str, int]] | None:
    """Splits a column's name into its measure and its replicate. None if it has no replicate."""
    tokens = [token for word in words(name) for token in re.findall(r"\d{1,18}|\D+", word)]
    stem: list[str] = []
    replicate: dict[str, int] = {}
    for token in tokens:
        role = _ROLE_OF_WORD.get(stem[-1]) if stem and token.isdecimal() else None
        if stem and stem[-1] + token in _NUMBERED_MEASURES and len(tokens) > 2:
            stem[-1] += token
        elif role and role not in replicate:
            replicate[role] = int(token)
            stem.pop()
        else:
            stem.append(token)
    if not replicate and stem and stem[-1].isdecimal():
        number = int(stem.pop())
        replicate = {"seed": number} if not stem or kind_of("_".join(stem)) is Kind.SCORE else {}
    if "repeat" in replicate:
        is_partition = "split" in replicate and "partition" not in replicate
        replicate.setdefault("partition" if is_partition else "seed", replicate.pop("repeat"))
    if not replicate or (has_seeds and "seed" in replicate):
        return None
    return "_".join(stem), replicate
