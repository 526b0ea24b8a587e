"""What would make the scores of a table's folds meaningless."""

from collections.abc import Iterable

from nasnoise_bench.errors import InputError
from nasnoise_bench.replicates import Replicate
from nasnoise_bench.store import TableInfo


def check_foreground(info: TableInfo, replicates: Iterable[Replicate]) -> None:
    """Refuse a fold whose masks are all empty. There a faultless network has no Dice and any other
    scores 0, so the table would keep only the worse networks."""
    empty = {case.id for case in info.dataset.cases if not any(case.reference)}
    if not empty:
        return
    for partition, fold in dict.fromkeys((each.partition, each.fold) for each in replicates):
        if empty.issuperset(cases := info.folds(partition)[fold]):
            raise InputError(
                f"Partition {partition}, fold {fold} has no Dice: none of its {len(cases)} "
                f"validation cases, such as {cases[0]}, has a foreground after resampling. Make a "
                f"table without the empty cases ({len(empty)} in all) or with more cases; or "
                "choose other partitions and folds."
            )
