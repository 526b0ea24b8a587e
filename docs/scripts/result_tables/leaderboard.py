"""The leaderboard's first table on a suite, and the plot of the suite `core`."""

import shutil
from functools import cache
from pathlib import Path

from nasnoise_bench import leaderboard
from nasnoise_bench.leaderboards.board import Leaderboard
from nasnoise_bench.leaderboards.text import markdown


@cache
def board(suite: str) -> Leaderboard:
    return leaderboard(suite=suite)


def table(suite: str) -> str:
    _caption, regrets, *_ = markdown(board(suite)).split("\n\n")
    return regrets + "\n"


def draw(root: Path) -> None:
    """The whole board stays in build/, since the text around the table quotes its tests."""
    board("core").save(folder := root / "build/leaderboard")
    shutil.copy(folder / "regret.svg", root / "docs/images/leaderboard.svg")
