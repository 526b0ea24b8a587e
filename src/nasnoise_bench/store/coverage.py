"""Words for messages that say which setups work when a table lacks some replicates."""

from collections.abc import Collection, Iterable
from itertools import groupby

from nasnoise_bench.replicates import SEARCH_SETUPS, STANDARD_REPLICATES, Replicate, setup_cells


def working_options(replicates: Collection[int]) -> list[str]:
    """The options of `query` and `search` that need these replicates alone, one setup a line."""
    stored = set(map(Replicate.standard, replicates))
    lines = []
    for setup in SEARCH_SETUPS:
        if fit := [r for r in range(STANDARD_REPLICATES) if stored >= {*setup_cells(setup, r)}]:
            others = f" (or any of {ranges(fit)})" if fit[1:] else ""
            lines.append(f"--setup {setup} --replicate {fit[0]}{others}")
    return lines


def name_replicates(replicates: Collection[int]) -> str:
    plural = "s" * (len(replicates) > 1)
    return f"replicate{plural} {ranges(replicates)} of the {STANDARD_REPLICATES} standard ones"


def ranges(numbers: Iterable[int]) -> str:
    """Write numbers as ranges, such as "0-2,4"."""
    stretches = groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in stretch] for _, stretch in stretches]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
