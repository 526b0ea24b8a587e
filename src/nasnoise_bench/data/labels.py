"""What a user says that the values in their masks mean: the text of --labels."""

import math
import re
import shlex
import unicodedata
from dataclasses import dataclass
from itertools import combinations

from nasnoise_bench.errors import InputError

BACKGROUND = "background"
FILL, KEEP = "fill", "keep"
MAX_CLASSES = 128
MAX_LABEL = 65_535
MAX_TEXT = 2**14

Span = tuple[float, float]  # from the first value to the second, both included

_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
_SPAN = re.compile(rf"({_NUMBER})(?:\s*(-)\s*({_NUMBER})?)?")
_EXAMPLES = "background=255,disc=128,cup=0 or lesion=1- or organ=1+2 or head=255:fill"


@dataclass(frozen=True)
class ChosenClass:
    text: str  # its entry, as the user wrote it
    name: str
    spans: tuple[Span, ...] = ()
    parts: tuple[str, ...] = ()  # names of mask files, segments or labels, as `plain_name` gives
    outlines: str | None = None  # FILL or KEEP, if the user chose one

    def holds(self, value: float, name: str = "") -> bool:
        return any(low <= value <= high for low, high in self.spans) or name in self.parts


@dataclass(frozen=True)
class LabelChoice:
    """Without `classes`, every value that is not the background's is a class of its own."""

    text: str = ""
    background: ChosenClass | None = None
    classes: tuple[ChosenClass, ...] = ()

    @property
    def background_value(self) -> int:
        """What a predicted mask holds where nothing is found."""
        return math.ceil(self.background.spans[0][0]) if self.background else 0

    @property
    def thresholds(self) -> bool:
        """Whether a class starts at a fraction, so that masks may hold probabilities."""
        return any(low % 1 for chosen in self.classes for low, _ in chosen.spans)

    def is_background(self, value: float) -> bool:
        return self.background.holds(value) if self.background else value == 0


def parse_labels(text: str | None) -> LabelChoice:
    """Parse entries of the form NAME=VALUES[:fill|:keep], separated by commas."""
    if text is None:
        return LabelChoice()
    if not isinstance(text, str) or len(text) > MAX_TEXT:
        raise _unreadable(str(text), f"must be a text of at most {MAX_TEXT:,} characters")
    entries = [_entry(entry.strip()) for entry in text.split(",") if entry.strip()]
    if len(entries) > MAX_CLASSES + 1:
        raise _unreadable(text, f"names over {MAX_CLASSES} classes")
    for one, other in combinations(entries, 2):
        if one.name.casefold() == other.name.casefold():
            raise _unreadable(text, f"names {one.name!r} twice")
        if any(a <= d and c <= b for a, b in one.spans for c, d in other.spans):
            raise _unreadable(text, f"gives one value to both {one.name!r} and {other.name!r}")
    background = next((entry for entry in entries if entry.name.casefold() == BACKGROUND), None)
    classes = tuple(entry for entry in entries if entry is not background)
    if background and (background.parts or background.outlines):
        raise _unreadable(text, "must give the background as numbers")
    if not background and any(chosen.holds(0) for chosen in classes):
        raise _unreadable(text, "gives 0 to a class, so it must also say background=VALUE")
    return LabelChoice(text.strip(), background, classes)


def plain_name(name: str) -> str:
    """One spelling for Left_Kidney and "left kidney", without the signs that --labels uses."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(words)


def labels_option(*entries: object) -> str:
    """The --labels option with these entries, ready to be pasted into a shell."""
    return f"--labels {shlex.quote(','.join(map(str, entries)))}"


def _entry(entry: str) -> ChosenClass:
    name, equals, rest = (part.strip() for part in entry.rpartition("="))
    values, colon, outlines = (part.strip() for part in rest.partition(":"))
    if colon and outlines.lower() not in (FILL, KEEP):
        raise _unreadable(entry, f"may end only in :{FILL} or :{KEEP}")
    if equals and (not name or "=" in name or not name.isprintable()):
        raise _unreadable(entry, "needs one name before its '=', and a comma before the next class")
    spans, parts = [], []
    for value in map(str.strip, values.split("+")):
        if match := _SPAN.fullmatch(value):
            low = float(match[1])
            high = float(match[3] or math.inf) if match[2] else low
            if low > min(high, MAX_LABEL):
                raise _unreadable(entry, f"must count upwards, from at most {MAX_LABEL:,}")
            spans.append((low, high))
        elif any(map(str.isalpha, value)):
            parts.append(plain_name(value))
        else:
            raise _unreadable(entry, f"has {value!r} in place of a value, a range or a name")
    if not equals:
        if not (values.isdecimal() or (parts and "+" not in values)):
            raise _unreadable(entry, "merges values, so it needs a name for their class")
        name = f"label {values}" if spans else parts[0]
    return ChosenClass(entry, name, tuple(spans), tuple(parts), outlines.lower() or None)


def _unreadable(text: str, cause: str) -> InputError:
    return InputError(f"--labels {text[:80]!r} {cause}. Write it as in {_EXAMPLES}.")
