"""A table in Markdown."""

import re
from collections.abc import Iterable, Sequence

_MINUS = re.compile(r"(?<!\w)-(?=\d)")


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *lines = (f"| {' | '.join(row)} |\n" for row in (header, *rows))
    return _MINUS.sub("−", head + "|---" * len(header) + "|\n" + "".join(lines))
