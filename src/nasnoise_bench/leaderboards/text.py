"""A leaderboard in words and tables: for the terminal, in Markdown and in LaTeX."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import cycle
from math import isnan
from string import ascii_lowercase
from typing import Any

import pandas as pd

from nasnoise_bench.leaderboards.standings import Standings
from nasnoise_bench.leaderboards.tasks import ALL, SURROGATE, TABLE, TRAIN
from nasnoise_bench.leaderboards.views import FLOOR, LEVEL, View, views
from nasnoise_bench.wording import counted, printable

MOST_TESTED = 5

_UNTRAINED, _NOTHING = "†", "–"
_SMALLEST_P = 0.001
_WIDTH = 100  # of the terminal's lines
_BEST = {
    TABLE: "the best configuration",
    SURROGATE: "the best configuration that any run found",
    TRAIN: "the best configuration that was trained on the hidden replicates",
}
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # After \\, these would be its arguments.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "−": "$-$",
        _UNTRAINED: r"\dag{}",
        _NOTHING: "--",
    }
)


@dataclass(frozen=True)
class TextTable:
    """`lines` begins with the header. Its last `references` lines are references, not searchers."""

    caption: str
    lines: list[list[str]]
    references: int = 0
    bold: set[tuple[int, int]] = field(default_factory=set)

    def written(self, escape: Callable[[str], str], bold: str = "{}") -> list[list[str]]:
        return [
            [(bold if (i, j) in self.bold else "{}").format(escape(t)) for j, t in enumerate(line)]
            for i, line in enumerate(self.lines)
        ]


def regret_table(view: View) -> TextTable:
    searched = view.rows[view.rows["searcher"] != view.reference]
    runs, letters = searched.groupby("searcher")["runs"].min(), _identical_letters(view)
    caption = f"Regret on {view.subject}, by budget in trainings: the mean of "
    caption += "each searcher's runs" if runs.nunique() > 1 else f"{runs.iloc[0]} runs"
    caption += f"{' a task' * (len(view.tasks) > 1 and runs.nunique() == 1)}, with its 95% "
    caption += f"interval. 0 is {_BEST[view.basis]}, and 1 the median one"
    caption += "." if view.tasks[1:] else f", {view.tasks[0].scale:.3g} lower in Dice."
    if view.floor is not None:
        caption += " The floor is left after training every one on all 15 visible replicates."
    if view.reference:
        caption += f" {view.reference} is the configuration that is best on the other tasks."
    if letters:
        caption += " Searchers with the same letter gave identical answers at that budget."
    caption += " Its scores are simulated, and an indication only." * view.simulated

    def figure(row: Any) -> str:
        return _interval(row.regret, row.regret_high) + letters.get((row.searcher, row.budget), "")

    table = _by_budget(view, caption, "regret", figure)
    extras = {"Mean rank": view.mean_ranks.map("{:.1f}".format)}
    extras |= {"Runs": runs.map(str)} if runs.nunique() > 1 else {}
    table.lines[0].extend(extras)
    for name, line in zip(view.names, table.lines[1:], strict=True):
        line.extend(column.get(name, "") for column in extras.values())
    if view.floor is None:
        return table
    floor = [FLOOR, *[f"{view.floor:.2f}"] * len(view.budgets), *[""] * len(extras)]
    return TextTable(table.caption, [*table.lines, floor], table.references + 1, table.bold)


def tables_on_test_subjects(view: View) -> Iterator[TextTable]:
    """A table of regret and a table of overtuning, each if the tasks have its test scores."""
    if view.rows["test_regret"].notna().any():
        caption = (
            f"Regret on the test subjects of {view.subject}, by budget in trainings, with its 95% "
            "interval. 0 is the best configuration on those subjects, and 1 the median one."
        )
        yield _by_budget(
            view, caption, "test_regret", lambda r: _interval(r.test_regret, r.test_regret_high)
        )
    if view.rows["overtuning"].notna().any():
        caption = (
            f"Overtuning on {view.subject}, by budget in trainings: the Dice on test subjects by "
            "which a run's answer lies below the best of its earlier answers, with its 95% "
            "interval. In brackets is the median share of its gain that a run lost in this way."
        )

        def figure(row: Any) -> str:
            share = _NOTHING if isnan(row.relative_overtuning) else f"{row.relative_overtuning:.2f}"
            return f"{_interval(row.overtuning, row.overtuning_high, 4)} ({share})"

        yield _by_budget(view, caption, "overtuning", figure, marks_least=False)


def lead_tables(view: View) -> Iterator[TextTable]:
    for name in tested(view):
        family = "its own tests" if name in view.own else "all pairs"
        caption = (
            f"Paired tests of {name} on {view.subject}, by budget in trainings. Each figure is the "
            "rival's regret minus the searcher's, with its 95% interval: a positive one favours "
            f"the searcher. Its p follows in brackets, after Holm's correction for {family} at "
            "that budget, and a star marks one below 0.05. Intervals and tests allow for the "
            "partitions that landscapes share, and hold for these tasks."
        )
        figures = {}
        for test in view.leads(name).itertuples():
            p = f"<{_SMALLEST_P}" if test.p < _SMALLEST_P else f"{test.p:.3f}"
            lead = _interval(test.advantage, test.advantage_high, sign="+")
            figures[test.rival, test.budget] = f"{lead} ({p})" + " *" * (test.p < LEVEL)
        lines = [[f"Lead of {name} over", *(f"{budget:,}" for budget in view.budgets)]]
        lines += [
            [rival, *(figures.get((rival, budget), _NOTHING) for budget in view.budgets)]
            for rival in view.names
            if rival != name
        ]
        yield TextTable(caption, lines, bool(view.reference))


def tested(view: View) -> Sequence[str]:
    """The searchers whose tests are shown: the user's, or else the best one."""
    if view.tests.empty:
        return ()
    return view.own[:MOST_TESTED] or [view.mean_ranks.index[0]]


def findings(view: View) -> Iterator[str]:
    """For each tested searcher, its wins and losses at every budget, and then over all of them.

    Each further budget is another chance of a false alarm, so the verdict is corrected for them.
    """
    for name in tested(view):
        leads = view.leads(name)
        wins, losses = leads[leads["advantage"] > 0], leads[leads["advantage"] < 0]
        beaten, winners = (_rivals(view, side, "p_all_budgets") for side in (wins, losses))
        verdict = f"clearly beats {len(beaten)} of {counted(leads['rival'].nunique(), 'rival')}, "
        verdict += f"and clearly loses to {len(winners)}"
        verdict += f" ({', '.join(winners)})" * bool(winners)
        if len(view.budgets) == 1:
            yield f"At {view.budgets[0]:,} trainings, {name} {verdict}."
            continue
        won, lost = (side.loc[side["p"] < LEVEL, "budget"] for side in (wins, losses))
        tallies = (f"{(won == b).sum()} and {(lost == b).sum()} at {b:,}" for b in view.budgets)
        doubtful = [rival for rival in _rivals(view, losses, "p") if rival not in winners]
        yield (
            f"Within single budgets, the wins and losses of {name} are {', '.join(tallies)}. "
            f"After correction for all {len(view.budgets)} budgets, it {verdict}."
            + f" Its losses to {', '.join(doubtful)} may be chance."
            * bool(doubtful)
        )


def _rivals(view: View, leads: pd.DataFrame, p: str) -> list[str]:
    """The rivals for which the column `p` is significant in any of these tests, best first."""
    found = set(leads.loc[leads[p] < LEVEL, "rival"])
    return [rival for rival in view.names if rival in found]


def provenance(board: Standings) -> str:
    hashes = (
        f"{task.name} {' '.join(filter(None, (task.content_hash, task.surrogate_hash)))}"
        for task in board.tasks
    )
    setups = (f"{name} {origin.setup}" for name, origin in board.searchers.items())
    return (
        f"Made by NASNoise-Bench {version('nasnoise-bench')} with seed {board.seed}. Hashes of the "
        f"tasks: {', '.join(hashes)}. Setups: {', '.join(setups)}."
    )


def stands_alone(view: View) -> bool:
    """Whether the view has tests of its own. An exhaustive task is tested only within "all"."""
    return view.name == ALL or view.basis != TABLE


def plain_text(board: Standings) -> str:
    blocks = []
    for view in filter(stands_alone, views(board)):
        on_test = list(tables_on_test_subjects(view))[: int(view.rows["test_regret"].notna().any())]
        for table in regret_table(view), *on_test:
            widths = [max(map(len, column)) for column in zip(*table.lines, strict=True)]
            lines = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in table.lines)
            blocks += [textwrap.fill(table.caption, _WIDTH), "\n".join(lines)]
        blocks += [textwrap.fill(printable(finding), _WIDTH) for finding in findings(view)]
    return "\n\n".join([*blocks, *map(printable, board.notes)])


def markdown(board: Standings) -> str:
    blocks = []
    for table in _tables(board):
        header, *rows = table.written(_markdown_text, "**{}**")
        lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
        blocks += [_markdown_text(table.caption), "\n".join(lines)]
    return "\n\n".join([*blocks, *map(_markdown_text, (*board.notes, provenance(board)))]) + "\n"


def latex(board: Standings) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}.", f"% {printable(provenance(board))}"]
    lines += [f"% {printable(note)}" for note in board.notes]
    for table in _tables(board):
        written = table.written(_latex_text, r"\textbf{{{}}}")
        header, *rows = (" & ".join(row) + r" \\" for row in written)
        if 0 < table.references < len(rows):
            rows.insert(-table.references, r"\midrule")
        lines += [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_latex_text(table.caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * len(written[0])}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def _tables(board: Standings) -> Iterator[TextTable]:
    for view in views(board):
        yield regret_table(view)
        if stands_alone(view):
            yield from lead_tables(view)
            yield from tables_on_test_subjects(view)


def _by_budget(
    view: View, caption: str, score: str, figure: Callable[[Any], str], marks_least: bool = True
) -> TextTable:
    """A line for each searcher that has the score, best first."""
    rows = view.rows.dropna(subset=score)
    found = {(row.searcher, row.budget): row for row in rows.itertuples()}
    least = rows[rows["searcher"] != view.reference].groupby("budget")[score].min()
    untrained = rows.groupby("searcher")["trains_nothing"].all()
    lines, bold = [["Searcher", *(f"{budget:,}" for budget in view.budgets)]], set()
    for name in (name for name in view.names if name in untrained.index):
        lines.append(line := [name + f" {_UNTRAINED}" * int(untrained[name])])
        for budget in view.budgets:
            row = found.get((name, budget))
            if marks_least and row and getattr(row, score) == least.get(budget):
                bold.add((len(lines) - 1, len(line)))
            line.append(figure(row) if row else _NOTHING)
    caption += f" {_UNTRAINED} marks a row that trains nothing." * int(untrained.any())
    return TextTable(caption, lines, view.reference in untrained.index, bold)


def _identical_letters(view: View) -> dict[tuple[str, int], str]:
    groups = {
        (row.searcher, row.budget): frozenset([row.searcher, *row.identical_to])
        for row in view.rows.itertuples()
        if row.identical_to
    }
    letters = dict(zip(dict.fromkeys(groups.values()), cycle(ascii_lowercase)))
    return {place: f" ({letters[group]})" for place, group in groups.items()}


def _interval(value: float, high: float, digits: int = 2, sign: str = "") -> str:
    return f"{value:{sign}z.{digits}f} ± {high - value:.{digits}f}".replace("-", "−")


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    return text.translate(_LATEX)
