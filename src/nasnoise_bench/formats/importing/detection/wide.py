"""Score columns that each hold one class, one model or one case."""

import re
from dataclasses import dataclass

from nasnoise_bench.formats.importing.vocabulary import (
    is_anatomy,
    is_case_name,
    names_a_measure,
    qualifies_a_measure,
    words,
)

_CLASS_NUMBER = re.compile(r"(?:class|label|cls|lbl|c|roi)?[-_ ]?(\d{1,6})", re.IGNORECASE)
_CLASS_WORD = re.compile(r"(?:class|label|cls|lbl)[-_ ]?\d", re.IGNORECASE)
_REPLICATE = re.compile(r"(seed|run|rep|repeat|trial|fold|split|epoch|step|s|r)\d*")
_NO_MODELS = {"", "left", "right", "l", "r", "upper", "lower", "ed", "es"}

Columns = dict[str, dict[str, int | str]]


@dataclass(frozen=True)
class Beside:
    """Whether other columns already give the case, the configuration and the class."""

    case: bool
    config: bool
    classes: bool


def by_measure(names: list[str]) -> dict[str, dict[str, str]]:
    """{"dice": {"dice_liver": "liver", …}, …}, for the measures that have several such columns."""
    groups: dict[str, dict[str, str]] = {}
    for name in names:
        parts = re.findall(r"[^\W_]+", re.sub(r"(?i)^(dice|dsc|iou)(?=\d)", r"\1 ", name))
        measure = [part for part in parts if names_a_measure(part) or qualifies_a_measure(part)]
        rest = [part for part in parts if part not in measure]
        is_replicate = any(_REPLICATE.fullmatch(part.casefold()) for part in rest)
        if rest and not is_replicate and any(map(names_a_measure, measure)):
            label = re.search(r"[\W_]*".join(map(re.escape, rest)), name)
            stem = "_".join(words(" ".join(measure)))
            groups.setdefault(stem, {})[name] = label[0] if label else " ".join(rest)
    return {stem: group for stem, group in groups.items() if len(set(group.values())) > 1}


def spread(labels: dict[str, str], beside: Beside) -> Columns | None:
    """The case, class or model that each column's label names, or None if that is unclear."""
    texts = list(labels.values())
    if not beside.case and len(texts) > 2 and all(map(is_case_name, texts)):
        return {name: {"case": label} for name, label in labels.items()}
    if beside.case and not (beside.config or beside.classes) and (both := _crossed(labels)):
        return both
    is_plain = all(map(_CLASS_WORD.match, texts)) or 2 * sum(map(is_anatomy, texts)) > len(texts)
    is_numbered = all(map(_CLASS_NUMBER.fullmatch, texts))
    if not beside.classes and (is_plain or (beside.case and (beside.config or is_numbered))):
        return of_classes(labels)
    if beside.case and not beside.config:
        return {name: {"config": label} for name, label in labels.items()}
    return None


def _crossed(labels: dict[str, str]) -> Columns | None:
    """Splits labels such as unet_liver and vit_lung, but not left_lung, into model and class."""
    parts = {name: re.findall(r"[^\W_]+", label) for name, label in labels.items()}
    for end, rest in ((-1, slice(-1)), (0, slice(1, None))):
        pairs = {name: ("_".join(part[rest]), part[end]) for name, part in parts.items() if part}
        models, classes = ({pair[side] for pair in pairs.values()} for side in (0, 1))
        are_classes = all(is_anatomy(text) or _CLASS_NUMBER.fullmatch(text) for text in classes)
        are_models = not any(is_anatomy(text) or text.casefold() in _NO_MODELS for text in models)
        is_whole = 1 < len(models) < len(labels) == len(models) * len(classes)
        if are_classes and are_models and is_whole:
            return {name: {"config": model, "class": text} for name, (model, text) in pairs.items()}
    return None


def of_classes(labels: dict[str, str]) -> Columns:
    return {
        name: {"class": str(int(found[1])) if (found := _CLASS_NUMBER.fullmatch(label)) else label}
        for name, label in labels.items()
    }
