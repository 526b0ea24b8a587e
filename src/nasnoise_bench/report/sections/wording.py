"""How the sections write an estimate, and a note that was meant for the command line."""

import re

from nasnoise_bench.analysis import Estimate

_HINT = re.compile(r"(^|\s)--[a-z]|, give ")


def figure(estimate: Estimate | None, spec: str = ".3g") -> str:
    """Writes an estimate so that a line may break before its interval, but not inside it."""
    if estimate is None:
        return "–"
    text = re.sub(r"\.(?!\d)", "", format(estimate, spec))  # "#" leaves a point after 1234
    return text.replace(", ", ",\N{NO-BREAK SPACE}").replace("-", "−")


def without_hints(text: str) -> str:
    """Drops a note's later clauses that say what to type, as a report's reader has no command."""
    first, *clauses = re.split(r"(?<=[.;]) ", text)
    kept, dropping = [first], False
    for clause in clauses:
        # What follows a hint in its sentence belongs to the hint.
        if dropping or _HINT.search(clause):
            dropping = clause.endswith(";")
        else:
            kept.append(clause)
    return re.sub(r";$|;(?= [A-Z])", ".", " ".join(kept)) if len(kept) <= len(clauses) else text
