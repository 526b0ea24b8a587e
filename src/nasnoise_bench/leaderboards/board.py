"""The result of a leaderboard, and its folder."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from nasnoise_bench import writing
from nasnoise_bench.errors import InputError
from nasnoise_bench.leaderboards.latex import latex
from nasnoise_bench.leaderboards.standings import ESTIMATES, Standings
from nasnoise_bench.leaderboards.tasks import SURROGATE
from nasnoise_bench.leaderboards.text import markdown, plain_text
from nasnoise_bench.leaderboards.views import check_choice, view_of
from nasnoise_bench.paths import user_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT_VERSION = 1
INFO_FILE = "leaderboard.json"
PAGE_FILE = "leaderboard.html"

_FRAMES = ("rows", "tests", "curves", "runs")
_TABLES = {"leaderboard.md": markdown, "leaderboard.tex": latex}
_KINDS = ("svg", "pdf")
_is_info = writing.has_keys("format", "tasks", "rows", "plots")


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard(Standings):
    """Searchers compared by regret: 0 for a task's best configuration, and 1 for its median one.

    The task "all" is the mean of the exhaustive tables. Printing gives the tables.

    Attributes:
        tasks: Each task's `name`, `basis`, `budgets`, `scale`, `floor`, `transfer` and hashes.
        rows: By searcher, task and budget: `regret`, `test_regret` and `overtuning`, each with its
            interval, and the mean `rank`.
        tests: Each pair of searchers at each budget. `advantage` is how much less regret `a` has.
            `p` is corrected within its budget, and `p_all_budgets` over all budgets.
        runs: Each run's answer at each budget, and its `source`: new, reused, shipped or recorded.
        searchers: By name, each one's `algorithm`, `setup`, `options` and `file`.
        own: The names of your own searchers.
        named: The names of the searchers that you asked for, built in or your own.
        reference: The name of the row `transfer`. None unless several tasks share a space.
        best_constant: The `arch` and `regret` of the best single configuration over those tasks.
        suite: The suite's name, or None if the tasks were named.
        new_runs: The number of runs of each searcher that is neither shipped nor recorded.
        seed: The searchers' seed.
        notes: What was reused or left out, whose runs were ended early, and the `caveats`.
        caveats: Which built-in searchers were designed on one of these tasks.
        remarks: The notes that only say which rivals' runs were stored or shipped.
    """

    @property
    def curves(self) -> pd.DataFrame:
        """The lines of the plot: the regrets of `rows`."""
        return self.rows[
            ["searcher", "task", "basis", "budget", "regret", "regret_low", "regret_high"]
        ]

    def save(self, folder: str | Path, searchers: str | Sequence[str] | None = None) -> None:
        """Write the results, the page, the plots and the tables, all or none.

        Args:
            folder: An earlier leaderboard there is replaced, and no other file.
            searchers: The searchers that the plots show, as for `plot` and `plot_ranks`.
        """
        from nasnoise_bench.leaderboards.page import leaderboard_page  # Drawing is slow to import.

        folder = user_path(folder)
        page = leaderboard_page(self, check_choice(searchers, self.searchers))
        with writing.staged_folder(folder, INFO_FILE, _parts(folder), _is_info) as staged:
            for name in _FRAMES:
                content = getattr(self, name).to_parquet(compression="zstd", index=False)
                (staged / f"{name}.parquet").write_bytes(content)
            for name, write in _TABLES.items():
                (staged / name).write_text(write(self), encoding="utf-8")
            page.save(staged / PAGE_FILE)
            plots = [path.name for kind in _KINDS for path in page.save_charts(staged, kind)]
            document = self.to_dict() | {"plots": plots}
            (staged / INFO_FILE).write_text(json.dumps(document, indent=2) + "\n", "utf-8")

    def plot(
        self, ax: "Axes", task: str | None = None, searchers: str | Sequence[str] | None = None
    ) -> None:
        """Draw the regret by budget.

        Args:
            ax: A matplotlib axis.
            task: One task's name. By default "all", or else the first task.
            searchers: The searchers to draw. By default those that you named, and the best few.
        """
        from nasnoise_bench.leaderboards.plots import plot_regret

        plot_regret(ax, view_of(self, task), check_choice(searchers, self.searchers))

    def plot_ranks(
        self,
        ax: "Axes",
        task: str | None = None,
        searchers: str | Sequence[str] | None = None,
        budget: int | None = None,
    ) -> None:
        """Draw a critical-difference diagram. A bar joins searchers that no test tells apart.

        Args:
            ax: A matplotlib axis.
            task: "all", or a task that is not pooled in "all". By default the first of these.
            searchers: The searchers to draw. By default all.
            budget: One of the leaderboard's budgets. By default the largest.
        """
        from nasnoise_bench.leaderboards.plots import plot_ranks

        plot_ranks(ax, view_of(self, task), budget, check_choice(searchers, self.searchers))

    def to_dict(self) -> dict[str, object]:
        """What `nasnoise leaderboard --json` prints."""
        simulated = self.tests["basis"] == SURROGATE
        floors = {name: view_of(self, name).floor for name in self.rows["task"].unique()}
        sources = self.runs.groupby("searcher")["source"].unique()
        return {
            "format": FORMAT_VERSION,
            "version": version("nasnoise-bench"),
            "suite": self.suite,
            "tasks": [task.name for task in self.tasks],
            "surrogate_tasks": [task.name for task in self.tasks if task.basis == SURROGATE],
            "budgets": sorted({budget for task in self.tasks for budget in task.budgets}),
            "runs": self.new_runs,
            "seed": self.seed,
            "setups": {name: origin.setup for name, origin in self.searchers.items()},
            "searchers": {
                name: asdict(origin) | {"sources": sorted(sources[name])}
                for name, origin in self.searchers.items()
            },
            "rows": _records(self.rows, *ESTIMATES),
            "tests": _records(self.tests[~simulated], "advantage"),
            "surrogate_tests": _records(self.tests[simulated], "advantage"),
            "floors": {name: floor for name, floor in floors.items() if floor is not None},
            "scales": {task.name: task.scale for task in self.tasks},
            "transfers": {task.name: task.transfer for task in self.tasks if task.transfer},
            "best_constant": self.best_constant and asdict(self.best_constant),
            "content_hashes": {task.name: task.content_hash for task in self.tasks},
            "surrogate_hashes": {t.name: t.surrogate_hash for t in self.tasks if t.surrogate_hash},
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return plain_text(self)


def check_output(folder: Path) -> None:
    """Refuse a folder that `save` would refuse, before the searches begin."""
    writing.check_folder(folder, INFO_FILE, parts := _parts(folder), _is_info)
    for name in {f"ranks.{kind}" for kind in _KINDS}.difference(parts):
        writing.check_file(folder / name, lambda _: False)


def _parts(folder: Path) -> list[str]:
    """The files that `save` replaces. Most plots count only if leaderboard.json lists them."""
    plots, info = [f"regret.{kind}" for kind in _KINDS], folder / INFO_FILE
    if info.is_file() and _is_info(info):
        earlier = json.loads(info.read_bytes())
        if earlier["format"] != FORMAT_VERSION:
            raise InputError(f"{folder} is in a newer format. Upgrade, or name a new folder.")
        with suppress(TypeError):
            drawn = (*folder.glob("regret-*"), *folder.glob("ranks*"))
            plots += [path.name for path in drawn if path.name in earlier["plots"]]
    return [PAGE_FILE, *_TABLES, *(f"{name}.parquet" for name in _FRAMES), *plots]


def _records(frame: pd.DataFrame, *estimates: str) -> list[dict]:
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    for record in records:
        for estimate in estimates:
            ends = [record.pop(f"{estimate}_{end}") for end in ("low", "high")]
            record[f"{estimate}_interval"] = None if record[estimate] is None else ends
    return records
