"""A leaderboard's tables, as cells of text that each output writes in its own way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from math import isnan
from string import ascii_lowercase
from typing import Any

from nasnoise_bench.leaderboards.standings import Standings
from nasnoise_bench.leaderboards.tasks import SURROGATE, TABLE, TRAIN
from nasnoise_bench.leaderboards.views import FLOOR, LEVEL, View, views
from nasnoise_bench.wording import printable

UNTRAINED, NOTHING = "†", "–"

_SMALLEST_P = 0.001
_BEST = {
    TABLE: "the best configuration",
    SURROGATE: "the best configuration that any run found",
    TRAIN: "the best configuration that was trained on the held-out replicates",
}


@dataclass(frozen=True)
class Cell:
    """`margin` is the distance to the upper end of an interval, and `detail` a second figure."""

    text: str
    margin: str = ""
    detail: str = ""
    mark: str = ""
    bold: bool = False

    def __str__(self) -> str:
        margin, detail = self.margin and f"± {self.margin}", self.detail and f"({self.detail})"
        return " ".join(filter(None, (self.text, margin, detail, self.mark)))


@dataclass(frozen=True)
class TextTable:
    """`lines` begins with the header. Its last `references` lines are references, not searchers."""

    label: str
    caption: str
    lines: list[list[Cell]]
    references: int = 0


def all_tables(board: Standings) -> Iterator[TextTable]:
    for view in views(board):
        yield regret_table(view)
        if view.stands_alone:
            yield from lead_tables(view)
            yield from tables_on_test_subjects(view)


def regret_table(view: View) -> TextTable:
    searched = view.rows[view.rows["searcher"] != view.reference]
    runs, letters = searched.groupby("searcher")["runs"].min(), _identical_letters(view)

    def figure(row: Any) -> Cell:
        letter = letters.get((row.searcher, row.budget), "")
        return replace(_interval(row.regret, row.regret_high), mark=letter)

    caption = _regret_caption(view, None if runs.nunique() > 1 else runs.iloc[0], bool(letters))
    table = _by_budget(view, caption, "regret", figure)
    extras = {"Mean rank": view.mean_ranks.map("{:.1f}".format)}
    extras |= {"Runs": runs.map(str)} if runs.nunique() > 1 else {}
    table.lines[0].extend(map(Cell, extras))
    for name, line in zip(view.names, table.lines[1:], strict=True):
        line.extend(Cell(column.get(name, "")) for column in extras.values())
    if view.floor is None:
        return table
    floor = map(Cell, [FLOOR, *[f"{view.floor:.2f}"] * len(view.budgets), *[""] * len(extras)])
    return replace(table, lines=[*table.lines, list(floor)], references=table.references + 1)


def _regret_caption(view: View, runs: int | None, has_letters: bool) -> str:
    """`runs` is None if the searchers have different numbers of runs."""
    tasks = ", ".join(printable(task.name) for task in view.tasks)
    caption = f"Regret on {view.subject}" + f" ({tasks})" * (len(view.tasks) > 1)
    caption += ", by budget in trainings, with 95% intervals. Lower is better: "
    caption += f"0 is {_BEST[view.basis]}, and 1 the median one"
    caption += ". " if view.tasks[1:] else f", {view.tasks[0].scale:.3g} lower in Dice. "
    counted = f"Each searcher has {runs} runs" if runs else "The last column counts the runs"
    caption += counted + " on each task" * (len(view.tasks) > 1) + "."
    caption += " The mean rank is over all budgets." * (len(view.budgets) > 1)
    if view.reference:
        caption += (
            f" The row {view.reference} is the configuration that is best on the other tasks."
        )
    if view.floor is not None:
        caption += (
            " The floor is the regret of a search that trains every configuration on all 15 "
            "replicates that it may use."
        )
    if has_letters:
        caption += " Searchers with the same letter gave identical answers at that budget."
    return caption + " The scores are simulated, and an indication only." * view.simulated


def tables_on_test_subjects(view: View) -> Iterator[TextTable]:
    """A table of regret and a table of overtuning, each if the tasks have its test scores."""
    if view.rows["test_regret"].notna().any():
        caption = (
            f"Regret on the test subjects of {view.subject}, by budget in trainings, with 95% "
            "intervals. Lower is better: 0 is the best configuration on those subjects, and 1 the "
            "median one."
        )
        yield _by_budget(
            view, caption, "test_regret", lambda r: _interval(r.test_regret, r.test_regret_high)
        )
    if view.rows["overtuning"].notna().any():
        caption = (
            f"Overtuning on {view.subject}, by budget in trainings, with 95% intervals: the Dice "
            "on test subjects by which a run's answer lies below the best of its earlier answers. "
            "Brackets give the median share of its gain that a run lost in this way."
        )

        def figure(row: Any) -> Cell:
            share = NOTHING if isnan(row.relative_overtuning) else f"{row.relative_overtuning:.2f}"
            return replace(_interval(row.overtuning, row.overtuning_high, "z.4f"), detail=share)

        yield _by_budget(view, caption, "overtuning", figure, marks_least=False)


def lead_tables(view: View) -> Iterator[TextTable]:
    is_one_of_several = len(view.budgets) > 1
    for number, name in enumerate(view.tested, start=1):
        family = "this searcher's tests" if name in view.own else "all pairs of searchers"
        caption = (
            f"Paired tests of the searcher {name} on {view.subject}, by budget in trainings. Each "
            "figure is the rival's regret minus the searcher's, with its 95% interval, so a "
            "positive one favours the searcher. Brackets give the p-value, with Holm's correction "
            f"for {family} at that budget. A star marks a p-value below 0.05"
        )
        caption += (
            ", which holds for a budget chosen beforehand. Two stars mark one that stays below "
            "0.05 when it is corrected for all budgets"
        ) * is_one_of_several + ". The tests hold for these tasks, and not for tasks in general."
        figures = {}
        for test in view.leads(name).itertuples():
            stars = (test.p < LEVEL) + (is_one_of_several and test.p_all_budgets < LEVEL)
            figures[test.rival, test.budget] = replace(
                _interval(test.advantage, test.advantage_high, "+.2f"),
                detail=f"<{_SMALLEST_P}" if test.p < _SMALLEST_P else f"{test.p:.3f}",
                mark="*" * stars,
            )
        lines = [_header(view, "Rival")]
        lines += [
            [Cell(rival), *(figures.get((rival, b), Cell(NOTHING)) for b in view.budgets)]
            for rival in view.names
            if rival != name
        ]
        yield TextTable(f"tests-{number}-{view.slug}", caption, lines, bool(view.reference))


def _by_budget(
    view: View, caption: str, score: str, figure: Callable[[Any], Cell], marks_least: bool = True
) -> TextTable:
    """A line for each searcher that has the score, best first."""
    rows = view.rows.dropna(subset=score)
    found = {(row.searcher, row.budget): row for row in rows.itertuples()}
    least = rows[rows["searcher"] != view.reference].groupby("budget")[score].min()
    untrained = rows.groupby("searcher")["trains_nothing"].all()

    def cell(name: str, budget: int) -> Cell:
        if (row := found.get((name, budget))) is None:
            return Cell(NOTHING)
        return replace(figure(row), bold=marks_least and getattr(row, score) == least.get(budget))

    lines = [_header(view, "Searcher")]
    for name in (name for name in view.names if name in untrained.index):
        named = Cell(name, mark=UNTRAINED * int(untrained[name]))
        lines.append([named, *(cell(name, budget) for budget in view.budgets)])
    caption += f" {UNTRAINED} marks a row that trains nothing." * int(untrained.any())
    label = f"{score.replace('_', '-')}-{view.slug}"
    return TextTable(label, caption, lines, view.reference in untrained.index)


def _header(view: View, first: str) -> list[Cell]:
    return [Cell(first), *(Cell(f"{budget:,}") for budget in view.budgets)]


def _identical_letters(view: View) -> dict[tuple[str, int], str]:
    groups = {
        (row.searcher, row.budget): frozenset([row.searcher, *row.identical_to])
        for row in view.rows.itertuples()
        if row.identical_to
    }
    letters = dict(zip(dict.fromkeys(groups.values()), cycle(ascii_lowercase)))
    return {place: f"({letters[group]})" for place, group in groups.items()}


def _interval(value: float, high: float, form: str = "z.2f") -> Cell:
    return Cell(format(value, form).replace("-", "−"), format(high - value, form.lstrip("+")))
