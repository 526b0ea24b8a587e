"""A leaderboard as text: for the terminal, and in Markdown."""

import re
import textwrap
from importlib.metadata import version

from nasnoise_bench.leaderboards.standings import Standings
from nasnoise_bench.leaderboards.text_tables import (
    Cell,
    all_tables,
    regret_table,
    tables_on_test_subjects,
)
from nasnoise_bench.leaderboards.verdicts import verdicts
from nasnoise_bench.leaderboards.views import views
from nasnoise_bench.wording import printable

_WIDTH = 100  # of the terminal's lines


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


def plain_text(board: Standings) -> str:
    blocks = []
    for view in (view for view in views(board) if view.stands_alone):
        on_test = list(tables_on_test_subjects(view))[: int(view.rows["test_regret"].notna().any())]
        for table in regret_table(view), *on_test:
            cells = [list(map(str, line)) for line in table.lines]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            lines = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)
            blocks += [_filled(table.caption), "\n".join(lines)]
        blocks += map(_filled, verdicts(view))
    return "\n\n".join([*blocks, *map(printable, board.notes)])


def markdown(board: Standings) -> str:
    blocks = []
    for table in all_tables(board):
        header, *rows = (list(map(_markdown_cell, line)) for line in table.lines)
        lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
        blocks += [_markdown_text(table.caption), "\n".join(lines)]
    return "\n\n".join([*blocks, *map(_markdown_text, (*board.notes, provenance(board)))]) + "\n"


def _filled(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)


def _markdown_cell(cell: Cell) -> str:
    text = _markdown_text(str(cell))
    return f"**{text}**" if cell.bold else text


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", printable(text))
