"""Sections of text, charts and figures, as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import jinja2

from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.report.chart import WIDTH, Chart, check_format
from nasnoise_bench.writing import UNSIGNED, check_file, is_signed, signed, staged_file

Progress = Callable[[int, int], None]

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("nasnoise_bench.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# A configuration's name has no spaces, so a line may break before each of its hyperparameters.
_TEMPLATES.filters["split_at_hyperparameters"] = re.compile(r"(?=\+\w+=)").split


@dataclass(frozen=True)
class Listing:
    """Figures in columns.

    Attributes:
        header: The columns' names.
        rows: Their text. The first entry of a row names it.
        caption: A line above them.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Section:
    """A question and its answer. All text is plain, not HTML.

    Attributes:
        title: The question.
        finding: Its answer in a sentence or two, which is repeated at the top of the page.
        paragraphs: Further text.
        charts: Its plots.
        listings: Its figures in columns.
        notes: What was left out or assumed.
        answered: Whether there is an answer. If not, `finding` says why, at the end of the page.
    """

    title: str
    finding: str
    paragraphs: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    listings: Sequence[Listing] = ()
    notes: Sequence[str] = ()
    answered: bool = True


@dataclass(frozen=True)
class Page:
    """A report.

    Attributes:
        title: Its heading.
        sections: Its questions, in order.
        introduction: Sentences on where the results come from.
        warnings: What in them could mislead.
        footer: Lines for the end of the page.
        opening: Listings that stand first, under the title.

    Examples:
        >>> page = Page("Ablation", [Section("Does dropout help?", "No.")])
        >>> "<h2>Does dropout help?</h2>" in page.html()
        True
    """

    title: str
    sections: Sequence[Section]
    introduction: Sequence[str] = ()
    warnings: Sequence[str] = ()
    footer: Sequence[str] = ()
    opening: Sequence[Listing] = ()

    @property
    def charts(self) -> list[Chart]:
        """The charts of all sections, in order."""
        return [chart for section in self.sections for chart in section.charts]

    def html(self, progress: Progress | None = None) -> str:
        """The page as HTML, with its charts inside.

        Args:
            progress: Called with the charts done and their number.
        """
        # As images, the SVG files cannot run anything, and their ids and styles cannot clash.
        pictures, charts = {}, self.charts
        for done, chart in enumerate(charts, start=1):
            pictures[id(chart)] = base64.b64encode(chart.render()).decode()
            if progress:
                progress(done, len(charts))
        unanswered: dict[str, list[str]] = {}
        for section in self.sections:
            if not section.answered:
                unanswered.setdefault(section.finding, []).append(section.title)
        return _TEMPLATES.get_template("page.html").render(
            page=self,
            answered=[section for section in self.sections if section.answered],
            unanswered=unanswered,
            picture=lambda chart: pictures[id(chart)],
            column_width=WIDTH,
            generator=UNSIGNED,
        )

    def save(self, path: str | Path, progress: Progress | None = None) -> None:
        """Writes the page as one HTML file that needs nothing else.

        Args:
            path: A name that ends in .html.
            progress: Called with the charts done and their number.
        """
        path = user_path(path)
        check_page_name(path)
        with staged_file(path) as staged:
            staged.write_bytes(signed(self.html(progress).encode(errors="replace")))

    def save_charts(
        self, folder: str | Path, kind: str = "svg", progress: Progress | None = None
    ) -> list[Path]:
        """Writes each chart as a file that is named after it.

        Args:
            folder: Where they go. A file there is replaced only if it is an unedited chart.
            kind: "svg" or "pdf".
            progress: Called with the charts done and their number.

        Returns:
            The files.
        """
        check_format(kind)
        paths = [user_path(folder) / f"{chart.name}.{kind}" for chart in self.charts]
        # All are drawn before any takes its place, so that a failure leaves no mix of old and new.
        with ExitStack() as stack:
            staged = {
                path: stack.enter_context(staged_file(path, is_signed)) for path in set(paths)
            }
            for done, (chart, path) in enumerate(zip(self.charts, paths, strict=True), start=1):
                staged[path].write_bytes(chart.render(kind))
                if progress:
                    progress(done, len(paths))
        return paths


def check_page_name(path: Path) -> None:
    """Requires the suffix .html, so that a slip cannot replace the results with their report."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} is not a web page's name. End it in .html.")
    check_file(path)
