"""Shortens and wraps users' names to fit a plot."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from nasnoise_bench.report.style import plain

NAME_WIDTH = 46  # letters on a line, beside a plot

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|_+|.", re.DOTALL)


def plot_names(names: Iterable[object], width: int, lines: int) -> list[str]:
    """Fits each name on up to `lines` lines for matplotlib, and keeps the names distinct.

    If a name is too long, all lose the start and end that they share, and then their middle.
    """
    texts, room = [str(name) for name in names], width * lines
    if len(texts) > 1 and max(map(len, texts)) > room:
        texts = _without_shared_ends(texts)
    cut = [plain(text, room).replace(r"\$", "$") for text in texts]
    alike = Counter(cut)
    cut = [f"{text} ({at})" if alike[text] > 1 else text for at, text in enumerate(cut, start=1)]
    return ["\n".join(plain(line, width) for line in _wrapped(text, width)) for text in cut]


def _without_shared_ends(texts: list[str]) -> list[str]:
    words = [_WORD.findall(text) for text in texts]
    start = _shared([own[:-1] for own in words])
    end = _shared([own[:start:-1] for own in words])
    return [
        "…" * (start > 0) + "".join(own[start : len(own) - end]) + "…" * (end > 0) for own in words
    ]


def _shared(words: list[list[str]]) -> int:
    return len(list(takewhile(lambda nth: len(set(nth)) == 1, zip(*words, strict=False))))


def _wrapped(text: str, width: int) -> list[str]:
    """Breaks between words, also those of camelCase and snake_case."""
    lines = [""]
    for word in _WORD.findall(text):
        for part in textwrap.wrap(word, width) or [word]:
            if len(lines[-1] + part) > width:
                lines.append("")
            lines[-1] += part
    return lines
