"""A leaderboard as one page."""

import re
from collections.abc import Sequence

from nasnoise_bench.leaderboards import text_tables
from nasnoise_bench.leaderboards.plots import ranks_chart, regret_chart
from nasnoise_bench.leaderboards.standings import Standings
from nasnoise_bench.leaderboards.tasks import ALL
from nasnoise_bench.leaderboards.text import provenance
from nasnoise_bench.leaderboards.verdicts import verdicts
from nasnoise_bench.leaderboards.views import MOST_TESTED, View, views
from nasnoise_bench.report import Listing, Page, Section

_INTRODUCTION = (
    "A searcher's answer is judged by its independent score: the mean Dice of 15 trainings that "
    "the search could not see. Regret is how far that lies below the best configuration's. A "
    "search may use only half of a task's replicates, and each of the six ways of choosing that "
    "half is called a landscape."
)
_FLOOR = "A search gets below the floor only by chance, or by learning from similar configurations."


def leaderboard_page(board: Standings, plotted: Sequence[str]) -> Page:
    sections, endings = [], set[str]()
    for view in views(board):
        ending = "" if view.name == ALL else f"-{view.slug}"
        while ending in endings:
            ending += "-"
        endings.add(ending)
        sections.append(_standing(view, f"regret{ending}", plotted))
        if not view.tests.empty:
            sections.append(_differences(view, f"ranks{ending}", plotted))
        if view.stands_alone and view.rows["test_regret"].notna().any():
            sections.append(_on_test_subjects(view))
    footer = [
        f"Data of {task.name}: {' '.join(task.credit)}" for task in board.tasks if task.credit
    ]
    footer.append(provenance(board))
    warnings = [note for note in board.notes if note not in board.remarks]
    introduction = [_INTRODUCTION, *board.remarks]
    return Page("Leaderboard of searchers", sections, introduction, warnings, footer)


def _standing(view: View, stem: str, plotted: Sequence[str]) -> Section:
    ranks, table = view.mean_ranks, text_tables.regret_table(view)
    finding = f"{ranks.index[0]} has the best mean rank, {ranks.iloc[0]:.1f} of {len(ranks)}. "
    finding += _least(view, "regret")
    finding += "." if view.floor is None else f"; the floor is {view.floor:.2f}."
    for name in [name for name in view.own if name != ranks.index[0]][:MOST_TESTED]:
        finding += f" {name} has a mean rank of {ranks[name]:.1f}."
    finding += " This rests on a surrogate, and is an indication only." * view.simulated
    title, chart = f"Which searcher is best on {view.subject}?", regret_chart(view, stem, plotted)
    return Section(title, finding, [_FLOOR] * (view.name == ALL), [chart], [_listing(table)])


def _differences(view: View, stem: str, plotted: Sequence[str]) -> Section:
    return Section(
        f"Which differences on {view.subject} are real?",
        " ".join(verdicts(view)),
        charts=[ranks_chart(view, stem, plotted)],
        listings=list(map(_listing, text_tables.lead_tables(view))),
        notes=["tests.parquet holds every pair."],
    )


def _on_test_subjects(view: View) -> Section:
    return Section(
        f"How do the answers do on the test subjects of {view.subject}?",
        f"{_least(view, 'test_regret')}.",
        listings=list(map(_listing, text_tables.tables_on_test_subjects(view))),
    )


def _least(view: View, score: str) -> str:
    last = view.rows[view.rows["budget"] == view.budgets[-1]].set_index("searcher")[score]
    last = last.drop(view.reference or [])
    return (
        f"At {view.budgets[-1]:,} trainings, {last.idxmin()} has the least "
        f"{score.replace('_', ' ')}, {last.min():.2f}"
    )


def _listing(table: text_tables.TextTable) -> Listing:
    header, *rows = ([_unbroken(str(cell)) for cell in line] for line in table.lines)
    return Listing(header, rows, table.caption)


def _unbroken(figure: str) -> str:
    return re.sub(r" (?=[±*†])|(?<=±) ", "\N{NO-BREAK SPACE}", figure)
