"""Any tables side by side, to judge a new one before it is shipped. It trains nothing.

python docs/scripts/tasks.py [TABLE ...]

By default it takes the shipped tables. Intervals are over the six partitions, so they hold for
these subjects. Only exhaustive tables of one space are compared with each other. A table that is
still being generated is named and passed over.
"""

import argparse
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from nasnoise_bench.errors import InputError
from nasnoise_bench.store import Table, open_table, shipped_names
from nasnoise_bench.store.summary import summarise
from result_tables.checkpoints import predictions
from result_tables.joint import failures, importances
from result_tables.tasks import (
    comparable_tasks,
    description,
    fair_scores,
    rank_correlation,
    transfer,
)


def print_side_by_side(title: str, figures: Mapping[str, Mapping[str, str]]) -> None:
    print(f"\n{title}\n{pd.DataFrame(figures).fillna('-').to_string()}")


def compare(tables: Mapping[str, Table]) -> None:
    """Exhaustive tables of one space."""
    parts = {
        "Failed trainings": failures,
        "Importance of each variable": importances,
        "Spearman between a checkpoint and the final score": predictions,
    }
    for title, figures in parts.items():
        try:
            print_side_by_side(title, {name: figures(table) for name, table in tables.items()})
        except InputError as error:  # The variables of the space core depend on each other.
            print(f"\n{title}\nLeft out. {error}")
    tasks = comparable_tasks(tables)
    print()
    for a, b in combinations(tasks, 2):
        print(f"Spearman between {a} and {b}: {rank_correlation(tasks[a], tasks[b]):.2f}")
    for name in tasks if len(tasks) > 1 else ():
        arch, place, lead = transfer(tasks, name)
        print(f"On {name}, the others' best, {arch}, is number {place:,}, and leads by {lead:+.4f}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=shipped_names())
    descriptions = {}
    spaces: dict[object, dict[str, Table]] = defaultdict(dict)
    for name in parser.parse_args(arguments).tables:
        table = open_table(name)
        if not len(scores := fair_scores(table)):
            print(f"Passed over {name}: no fair sample has all 30 standard replicates.")
            continue
        descriptions[name] = description(scores)
        if summarise(table).exhaustive:
            spaces[frozenset(table.info.configurations.architectures)][name] = table
    if descriptions:
        # A configuration's name is too long for a column.
        best = {name: found.pop("best configuration") for name, found in descriptions.items()}
        print_side_by_side("Signal and noise", descriptions)
        print("", *(f"The best on {name} is {arch}" for name, arch in best.items()), sep="\n")
    for tables in spaces.values():
        compare(tables)


if __name__ == "__main__":
    main()
