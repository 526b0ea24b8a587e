"""A leaderboard's tables in LaTeX, for a paper."""

from collections.abc import Iterator

from nasnoise_bench.leaderboards.standings import Standings
from nasnoise_bench.leaderboards.text import provenance
from nasnoise_bench.leaderboards.text_tables import NOTHING, UNTRAINED, Cell, TextTable, all_tables
from nasnoise_bench.wording import printable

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
        "−": "$-$",
        UNTRAINED: r"$\dagger$",
        NOTHING: "--",
    }
)


def latex(board: Standings) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}.", f"% {printable(provenance(board))}"]
    lines += [f"% {printable(note)}" for note in board.notes]
    for table in all_tables(board):
        lines += ["", *_table(table, board.caveats * table.label.startswith("regret"))]
    return "\n".join(lines) + "\n"


def _table(table: TextTable, caveats: tuple[str, ...]) -> Iterator[str]:
    header, *rows = map(_row, table.lines)
    if 0 < table.references < len(rows):
        rows.insert(-table.references, r"\midrule")
    has_bold = any(cell.bold for line in table.lines for cell in line)
    caption = [table.caption, *["The best searcher at each budget is bold."] * has_bold, *caveats]
    yield from (r"\begin{table*}", r"\centering")
    yield rf"\caption{{{_escaped(' '.join(caption))}}}"
    yield rf"\label{{tab:{table.label}}}"
    yield r"\medskip\setlength{\tabcolsep}{3pt}"
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{{'l' * len(table.lines[0])}}}"
    yield from (r"\toprule", header, r"\midrule", *rows, r"\bottomrule")
    yield from (r"\end{tabular}}", r"\end{table*}")


def _row(cells: list[Cell]) -> str:
    """Details go on a line of their own, since a wider table would be shrunk until unreadable."""
    row = " & ".join(map(_cell, cells)) + r" \\"
    if not any(cell.detail for cell in cells):
        return row
    details = (cell.detail and rf"{{\small({_escaped(cell.detail)})}}" for cell in cells)
    return f"{row}[-2pt]\n{' & '.join(details)} " + r"\\"


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{_escaped(cell.text)}}}" if cell.bold else _escaped(cell.text)
    margin = cell.margin and rf"{{\small$\pm${cell.margin}}}"
    mark = cell.mark and rf"\textsuperscript{{{_escaped(cell.mark.strip('()'))}}}"
    return text + margin + mark


def _escaped(text: str) -> str:
    return text.translate(_LATEX)
