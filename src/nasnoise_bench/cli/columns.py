"""Figures as text in columns."""

from collections.abc import Sequence

from nasnoise_bench.analysis import Estimate
from nasnoise_bench.wording import printable


def print_columns(*rows: Sequence[str], headed: bool = False) -> None:
    """A row whose figures are all "-" is left out. With `headed`, so is such a column."""
    table = [[printable(field) for field in row] for row in rows if set(row[1:]) != {"-"}]
    columns = [c for c in zip(*table, strict=True) if not headed or set(c[1:]) != {"-"}]
    widths = [max(map(len, column)) for column in columns]
    print()
    for row in zip(*columns, strict=True):
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def formatted(spec: str, *estimates: Estimate | None) -> list[str]:
    return [format(estimate, spec) if estimate else "-" for estimate in estimates]
