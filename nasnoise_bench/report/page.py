"""Sections of text, charts and figures, as one HTML file that needs nothing else."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.writing import staged_file
from nasnoise_bench.paths import user_path
from nasnoise_bench.report.chart import WIDTH, Chart, check_format

Progress = Callable[[int, int], None]

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("nasnoise_bench.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Listing:
    """Figures in columns. The first cell of a row names it."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    """`finding` answers the title in a sentence or two, and is repeated at the top of the page.

    A section that is not `answered` has the reason in its place. All text is plain, not HTML.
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
    title: str
    sections: Sequence[Section]
    introduction: Sequence[str] = ()
    warnings: Sequence[str] = ()
    footer: Sequence[str] = ()

    @property
    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for chart in section.charts]

    def html(self, progress: Progress | None = None) -> str:
        # As images, the SVG files cannot run anything, and their ids and styles cannot clash.
        pictures, charts = {}, self.charts
        for done, chart in enumerate(charts, start=1):
            pictures[id(chart)] = base64.b64encode(chart.render()).decode()
            if progress:
                progress(done, len(charts))
        return _TEMPLATES.get_template("page.html").render(
            page=self, picture=lambda chart: pictures[id(chart)], column_width=WIDTH
        )

    def save(self, path: str | Path, progress: Progress | None = None) -> None:
        path = user_path(path)
        check_page_name(path)
        with staged_file(path) as staged:
            staged.write_text(self.html(progress), encoding="utf-8", errors="replace")

    def save_charts(
        self, folder: str | Path, kind: str = "svg", progress: Progress | None = None
    ) -> list[Path]:
        check_format(kind)
        paths, charts = [], self.charts
        for done, chart in enumerate(charts, start=1):
            paths.append(user_path(folder) / f"{chart.name}.{kind}")
            chart.save(paths[-1])
            if progress:
                progress(done, len(charts))
        return paths


def check_page_name(path: Path) -> None:
    """Also keeps a slip of the hand from replacing the results with their report."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} is not a web page's name. End it in .html.")
