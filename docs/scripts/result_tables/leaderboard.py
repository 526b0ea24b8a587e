"""The leaderboard's first table, and its plot."""

import shutil
from functools import cache
from pathlib import Path

from nasnoise_bench import leaderboard
from nasnoise_bench.leaderboards.board import Leaderboard
from nasnoise_bench.leaderboards.text import markdown


@cache
def board() -> Leaderboard:
    return leaderboard(suite="core")


def table() -> str:
    _caption, regrets, *_ = markdown(board()).split("\n\n")
    return regrets + "\n"


def draw(root: Path) -> None:
    """The whole board stays in build/, since the text around the table quotes its tests."""
    board().save(folder := root / "build/leaderboard")
    shutil.copy(folder / "regret.svg", root / "docs/images/leaderboard.svg")
