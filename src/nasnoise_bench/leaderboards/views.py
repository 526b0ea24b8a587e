"""The parts of a leaderboard that each output shows: a task, or the mean of exhaustive tasks."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import pandas as pd

from nasnoise_bench.analysis.estimate import TAIL
from nasnoise_bench.errors import InputError
from nasnoise_bench.leaderboards.scoring import Task
from nasnoise_bench.leaderboards.standings import TRANSFER, Standings
from nasnoise_bench.leaderboards.tasks import ALL, SURROGATE, TABLE, TRAIN
from nasnoise_bench.wording import printable

FLOOR = "floor"
LEVEL = 2 * TAIL
MOST_TESTED = 5

Choice = str | Sequence[str] | None  # the names of the searchers to plot


@dataclass(frozen=True, eq=False)
class View:
    """`pooled` is the view "all", if this one shows a single task of it."""

    name: str
    tasks: tuple[Task, ...]
    rows: pd.DataFrame
    tests: pd.DataFrame
    own: tuple[str, ...]
    named: tuple[str, ...]
    reference: str | None
    pooled: "View | None"

    @property
    def basis(self) -> str:
        return self.tasks[0].basis

    @property
    def simulated(self) -> bool:
        return self.basis == SURROGATE

    @property
    def subject(self) -> str:
        if self.tasks[1:]:
            return f"{len(self.tasks)} tasks"
        kind = {SURROGATE: " (surrogate)", TRAIN: " (live)"}.get(self.basis, "")
        return printable(self.tasks[0].name) + kind

    @property
    def slug(self) -> str:
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower())[:60]

    @property
    def stands_alone(self) -> bool:
        """Whether it has tests of its own. An exhaustive task is tested only within "all"."""
        return self.pooled is None

    @property
    def budgets(self) -> tuple[int, ...]:
        return self.tasks[0].budgets

    @property
    def floor(self) -> float | None:
        floors = [task.floor for task in self.tasks if task.floor is not None]
        return fmean(floors) if floors else None

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """The mean rank of each searcher that has every budget, best first."""
        ranks = self.rows[self.rows["searcher"] != self.reference].groupby("searcher")["rank"]
        return ranks.mean()[ranks.size() == len(self.budgets)].sort_values(kind="stable")

    @property
    def names(self) -> list[str]:
        """The ranked searchers, best first; then any that lack a budget; then the reference."""
        return list(dict.fromkeys([*self.mean_ranks.index, *self.rows["searcher"]]))

    @property
    def tested(self) -> Sequence[str]:
        """The searchers whose tests are shown: the user's, or else the best one."""
        if self.tests.empty:
            return ()
        return self.own[:MOST_TESTED] or [self.mean_ranks.index[0]]

    def leads(self, searcher: str) -> pd.DataFrame:
        """The searcher's tests against each `rival`, whom a positive `advantage` puts behind."""
        ours, theirs = (self.tests[self.tests[side] == searcher] for side in "ab")
        turned = theirs.assign(
            rival=theirs["a"],
            advantage=-theirs["advantage"],
            advantage_low=-theirs["advantage_high"],
            advantage_high=-theirs["advantage_low"],
        )
        return pd.concat([ours.assign(rival=ours["b"]), turned])


def view_of(board: Standings, task: str | None = None) -> View:
    name = board.rows["task"].iloc[0] if task is None else task
    tasks = [t for t in board.tasks if t.name == name or (name == ALL and t.basis == TABLE)]
    if not tasks:
        known = ", ".join(board.rows["task"].unique())
        raise InputError(f"This leaderboard has no task {task!r}. Choose one of: {known}.")
    rows, tests = (frame[frame["task"] == name] for frame in (board.rows, board.tests))
    reference = board.reference if tasks[0].transfer else None
    pooled = view_of(board, ALL) if name != ALL and tasks[0].basis == TABLE else None
    return View(name, tuple(tasks), rows, tests, board.own, board.named, reference, pooled)


def views(board: Standings) -> list[View]:
    """The views to show. A single exhaustive task is shown only once, as "all"."""
    whole = [task.name for task in board.tasks if task.basis == TABLE]
    return [view_of(board, name) for name in board.rows["task"].unique() if [name] != whole]


def check_choice(choice: Choice, names: Collection[str]) -> list[str]:
    """The chosen searchers as a list. The reference row is always drawn, and so is passed over."""
    chosen = dict.fromkeys([choice] if isinstance(choice, str) else choice or ())
    for name in chosen:
        if name not in names and name != TRANSFER:
            raise InputError(
                f"There is no searcher {name!r} to plot. Choose from: {', '.join(names)}."
            )
    return [name for name in chosen if name in names]
