"""The keys of profiles and plans: rules for pydantic, and its errors in users' words."""

import json
from collections.abc import Callable, Hashable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError

from nasnoise_bench.errors import InputError

Section = TypeVar("Section")

# Each dataclass that is read from a file passes this to pydantic's `with_config`.
EXACT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


def must_be(wanted: str, **limits: Any) -> Any:
    """`wanted` completes the sentence "It must be"."""
    return Field(description=wanted, **limits)


def whole(low: int, high: int) -> Any:
    return must_be(f"a whole number from {low} to {high}", ge=low, le=high)


def number(low: float, high: float) -> Any:
    return must_be(f"a number from {low:g} to {high:g}", ge=low, le=high)


def such_that(holds: Callable[[Any], bool]) -> AfterValidator:
    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError
        return value

    return AfterValidator(check)


def read_section(kind: type[Section], content: Any, place: str) -> Section:
    """Build a dataclass from TOML or JSON data. `place` names the section in messages."""
    try:
        # Only in JSON does strict mode accept a list as a tuple, and a mapping as a dataclass.
        text = json.dumps(content, default=lambda date: [str(date)])
        return _adapter(cast(Hashable, kind)).validate_json(text)
    except ValidationError as error:
        raise InputError(_explain(kind, content, place, error)) from None


def unknown_key(key: str, known: list[str], place: str) -> str:
    close = get_close_matches(key.lower(), known, n=1)
    remedy = f"Did you mean {close[0]}?" if close else f"Its keys: {', '.join(known)}."
    return f"There is no key {key!r} in {place}. {remedy}"


@cache
def _adapter(kind: type) -> TypeAdapter:
    return TypeAdapter(kind)


def _explain(kind: type, content: Any, place: str, error: ValidationError) -> str:
    schema = _adapter(kind).json_schema()
    rules = schema["properties"]
    if not isinstance(content, Mapping):
        return f"{place} must be a section with the keys {', '.join(rules)}."
    if unknown := [key for key in content if key not in rules]:
        return unknown_key(unknown[0], list(rules), place)
    if missing := [key for key in schema.get("required", ()) if key not in content]:
        return f"Add to {place} what it lacks: {', '.join(missing)}."
    if not (where := error.errors()[0]["loc"]):
        return f"{place} is nested too deeply. Mend it."
    key = where[0]
    return f"{place} {key} is {repr(content[key])[:60]}. It must be {rules[key]['description']}."
