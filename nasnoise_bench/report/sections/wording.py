"""How the sections write a figure."""

from nasnoise_bench.analysis import Estimate


def figure(estimate: Estimate | None, spec: str = ".3g") -> str:
    """A narrow column may break before the interval, but not inside it."""
    if estimate is None:
        return "–"
    return format(estimate, spec).replace(", ", ",\N{NO-BREAK SPACE}").replace("-", "−")
