"""Partitions, replicates and setups: which trainings an evaluation consists of."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from nasnoise_bench.errors import InputError

FOLDS = 5
STANDARD_PARTITIONS = 6
STANDARD_REPLICATES = FOLDS * STANDARD_PARTITIONS
TEST_GROUPS = 15
DEFAULT_PARTITION_SEED = 0
BUDGET_UNIT = 375
MAX_BUDGET = 10**9

SEARCH_SETUPS = ("1fold", "cv", "3cv")
HALF, RESHUFFLED, EVERY = "half", "reshuffled", "all"
RUN_SETUPS = (*SEARCH_SETUPS, HALF, RESHUFFLED)  # the setups that a search can use
SETUPS = (*SEARCH_SETUPS, "independent", HALF, EVERY)  # the setups that a query can use
# A setup uses the partitions at these offsets from its replicate's partition.
PARTITION_OFFSETS = {"cv": (0,), "3cv": (0, 1, 2), "independent": (3, 4, 5), EVERY: range(6)}


class Replicate(NamedTuple):
    """All that identifies a training besides its architecture."""

    partition: int
    fold: int
    init_seed: int
    order_seed: int
    augment_seed: int

    @classmethod
    def of_split(cls, partition: int, fold: int, seed: int | None = None) -> "Replicate":
        """The replicate of one split. Its seeds default to the split's number."""
        seed = FOLDS * partition + fold if seed is None else seed
        return cls(partition, fold, seed, seed, seed)

    @classmethod
    def standard(cls, number: int) -> "Replicate":
        if not 0 <= number < STANDARD_REPLICATES:
            raise InputError(
                f"There is no replicate {number}. Choose 0 to {STANDARD_REPLICATES - 1}."
            )
        return cls.of_split(*divmod(number, FOLDS))

    @property
    def number(self) -> int:
        return FOLDS * self.partition + self.fold

    @property
    def test_group(self) -> int:
        return self.number % TEST_GROUPS


def setup_cells(setup: str, replicate: int) -> tuple[Replicate, ...]:
    """The trainings that a setup averages. `reshuffled` takes them singly, in this order.

    Args:
        setup: `1fold`, `cv`, `3cv`, `independent`, `half`, `reshuffled` or `all`.
        replicate: 0 to 29.

    Returns:
        Named tuples of `partition`, `fold`, `init_seed`, `order_seed` and `augment_seed`.
    """
    if setup in (HALF, RESHUFFLED):
        replicates, start = (
            setup_cells("3cv", replicate),
            (setup == RESHUFFLED) * (replicate % FOLDS),
        )
        return replicates[start:] + replicates[:start]
    if setup not in SETUPS:
        raise InputError(f"There is no setup {setup!r}. Choose one of: {', '.join(SETUPS)}.")
    first = Replicate.standard(replicate)
    if setup == "1fold":
        return (first,)
    return tuple(
        Replicate.of_split((first.partition + offset) % STANDARD_PARTITIONS, fold)
        for offset in PARTITION_OFFSETS[setup]
        for fold in range(FOLDS)
    )


def replicate_of_run(run: int) -> int:
    """Consecutive runs get different partitions, so that even a few runs see many landscapes."""
    return FOLDS * (run % STANDARD_PARTITIONS) + run // STANDARD_PARTITIONS % FOLDS


def parse_budget(budget: int | str) -> int:
    """A number of trainings, from a count or a multiple of T such as "4T"."""
    match = re.fullmatch(r"([0-9]{0,12})(T?)", str(budget).strip().upper())
    trainings = 0
    if match and match[0]:
        trainings = int(match[1] or 1) * (BUDGET_UNIT if match[2] else 1)
    if not 0 < trainings <= MAX_BUDGET:
        raise InputError(
            f"{budget!r} is not a budget. Give 1 to {MAX_BUDGET:,} trainings, as a number such "
            f"as 1500 or as a multiple of T = {BUDGET_UNIT} such as 4T."
        )
    return trainings


def parse_budgets(budgets: int | str | Iterable[int | str]) -> list[int]:
    if isinstance(budgets, str) or not isinstance(budgets, Iterable):
        return [parse_budget(budgets)]
    return list(map(parse_budget, budgets))


def assign_folds(
    subjects: Iterable[str], partition: int, seed: int = DEFAULT_PARTITION_SEED
) -> tuple[tuple[str, ...], ...]:
    """The subjects that validate in each fold of a partition."""
    return _assign(subjects, FOLDS, f"{seed}/partition/{partition}")


def assign_test_groups(
    subjects: Iterable[str], seed: int = DEFAULT_PARTITION_SEED
) -> tuple[tuple[str, ...], ...]:
    """The test subjects of each group. With fewer subjects than groups, some groups are empty."""
    return _assign(subjects, TEST_GROUPS, f"{seed}/test")


def _assign(subjects: Iterable[str], groups: int, salt: str) -> tuple[tuple[str, ...], ...]:
    # Shuffled by hash, so that no library's generator or version can change a partition.
    order = sorted(set(subjects), key=lambda s: hashlib.sha256(f"{salt}/{s}".encode()).digest())
    return tuple(tuple(sorted(order[group::groups])) for group in range(groups))
