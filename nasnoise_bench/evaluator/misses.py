"""What to tell a user when a table lacks trainings."""

import shlex
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from nasnoise_bench.evaluator.table_scores import TableScores
from nasnoise_bench.replicates import SEARCH_SETUPS, STANDARD_REPLICATES, Replicate, setup_cells
from nasnoise_bench.space import get_space


def describe_miss(scores: TableScores, setup: str, arch: str, cells: Sequence[Replicate]) -> str:
    table = scores.table
    places = "; ".join(
        f"partition {partition}, fold {_ranges(cell.fold for cell in group)}"
        for partition, group in groupby(sorted(cells), lambda cell: cell.partition)
    )
    source = shlex.quote(table.name if table.shipped else str(table.folder))
    lines = [
        f"{table.name} lacks trainings of {arch} that {setup} needs: {places}. To train them, run",
        f"  nasnoise generate {source} --data SCANS --arch {arch} "
        f"--partitions {_ranges(cell.partition for cell in cells)} "
        f"--folds {_ranges(cell.fold for cell in cells)}",
    ]
    if table.shipped and not table.user_rows:
        lines.append("and add --user-rows here, since replays use shipped rows alone.")
    lines.append("Or add --fallback train --data SCANS, which trains whatever is missing.")
    return "\n".join(lines + _complete_landscapes(scores))


def _complete_landscapes(scores: TableScores) -> list[str]:
    space = get_space(scores.table.info.space)
    if not space.enumerable:
        return []
    archs = list(space.architectures)
    complete = {
        cell
        for cell in map(Replicate.standard, range(STANDARD_REPLICATES))
        if not np.isnan(scores.oracle([cell]).scores_of_names(archs)).any()
    }
    options = []
    for setup in SEARCH_SETUPS:
        replicates = [r for r in range(STANDARD_REPLICATES) if complete >= {*setup_cells(setup, r)}]
        if replicates:
            options.append(f"--setup {setup} with a --replicate of {_ranges(replicates)}")
    return [f"The table is complete for {'; '.join(options)}."] if options else []


def _ranges(numbers: Iterable[int]) -> str:
    """As in 0-2,4."""
    stretches = groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in stretch] for _, stretch in stretches]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
