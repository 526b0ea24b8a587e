"""What to tell a user when a table lacks trainings."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from nasnoise_bench.benchmark.tables.scores import TableScores
from nasnoise_bench.data.presets import how_to_get
from nasnoise_bench.replicates import STANDARD_REPLICATES, Replicate
from nasnoise_bench.store.coverage import name_replicates, ranges, working_options
from nasnoise_bench.training.baselines import BUILT_IN
from nasnoise_bench.wording import shell_word


def describe_miss(scores: TableScores, setup: str, arch: str, missing: Sequence[Replicate]) -> str:
    table, baseline = scores.table, scores.is_baseline(arch)
    places = "; ".join(
        f"partition {partition}, fold {ranges(each.fold for each in group)}"
        for partition, group in groupby(sorted(missing), lambda each: each.partition)
    )
    source = shell_word(table.name if table.shipped else str(table.folder))
    option = f"--arch {arch}"
    if baseline:
        option = f"--baseline {shell_word(arch)}" + "=FILE.py:FUNCTION" * (arch not in BUILT_IN)
    lines = [
        f"{table.name} lacks trainings of {arch} that {setup} needs: {places}.",
        *_what_works(scores, arch, baseline),
        "To train what is missing, run",
        f"  nasnoise generate {source} --data SCANS {option} "
        f"--partitions {ranges(each.partition for each in missing)} "
        f"--folds {ranges(each.fold for each in missing)}",
    ]
    if table.shipped and not table.user_rows:
        lines.append("and add --user-rows here, since replays use shipped rows alone.")
    if not baseline:
        lines.append("Or add --fallback train --data SCANS, which trains whatever is missing.")
    return "\n".join(lines) + how_to_get(table.info.dataset.name)


def _what_works(scores: TableScores, arch: str, baseline: bool) -> list[str]:
    space = scores.space
    if space.enumerable and not baseline and (stored := _stored(scores, space.architectures)):
        state = f"The table is unfinished: every configuration has {name_replicates(stored)}."
        uses = "queries and searches"
    elif stored := _stored(scores, [arch]):
        state, uses = f"{arch} has {name_replicates(stored)}.", "a query"
    else:
        return [f"It has rows for {scores.count_configurations():,} configurations in all."]
    return [f"{state} For {uses}, use", *(f"  {line}" for line in working_options(stored))]


def _stored(scores: TableScores, archs: Sequence[str]) -> list[int]:
    """The standard replicates on which all of these configurations are stored."""
    oracles = (scores.oracle([Replicate.standard(r)]) for r in range(STANDARD_REPLICATES))
    return [r for r, o in enumerate(oracles) if not np.isnan(o.scores_of_names(list(archs))).any()]
