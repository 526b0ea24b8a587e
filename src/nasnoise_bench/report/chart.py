"""A plot on a figure of its own, as SVG or PDF."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.writing import UNSIGNED, signed, staged_file

WIDTH = 4.2
_SHORT_NAME = 16
# Without dates and with a fixed salt, the same plot gives the same bytes.
_METADATA = {
    "svg": {"Creator": UNSIGNED, **dict.fromkeys(("Date", "Format", "Type"))},
    "pdf": {"Creator": UNSIGNED, "CreationDate": None},
}
_SETTINGS = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "nasnoise",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


@dataclass(frozen=True)
class Chart:
    """A plot with a figure of its own.

    Attributes:
        name: The stem of its file.
        plot: Draws on the axis that it is given.
        caption: What stands under it in a report.
        size: Width and height, in inches.

    Examples:
        >>> Chart("line", lambda ax: ax.plot([1, 2, 4])).render("pdf")[:4]
        b'%PDF'
    """

    name: str
    plot: Callable[[Axes], object]
    caption: str = ""
    size: tuple[float, float] = (WIDTH, 3.2)

    def render(self, kind: str = "svg") -> bytes:
        """The picture's bytes, which are the same each time.

        Args:
            kind: "svg" or "pdf".
        """
        check_format(kind)
        content = io.BytesIO()
        with style.context(["default", _SETTINGS]), warnings.catch_warnings():
            if kind == "svg":  # its viewer finds a font for any letter
                warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure = Figure(self.size, layout="constrained")
            self.plot(figure.add_subplot())
            figure.savefig(content, format=kind, dpi=220, metadata=_METADATA[kind])
        return signed(content.getvalue())

    def save(self, path: str | Path) -> None:
        """Writes the picture.

        Args:
            path: Its suffix, .svg or .pdf, chooses the format.
        """
        path = user_path(path)
        try:
            check_format(kind := path.suffix[1:].lower())
        except InputError:
            raise InputError(f"{path} is not a picture's name. End it in .svg or .pdf.") from None
        with staged_file(path) as staged:
            staged.write_bytes(self.render(kind))


def check_format(kind: str) -> None:
    if kind not in _METADATA:
        raise InputError(f"Plots cannot be saved as {kind!r}. Choose svg or pdf.")


def rows_size(rows: int, row_height: float = 0.36) -> tuple[float, float]:
    """The size of a chart that has a row for each of some things."""
    return WIDTH, 1.0 + row_height * rows


def named_rows_size(names: Sequence[str]) -> tuple[float, float]:
    """The size of a chart with a row a name. Long names take two lines and the full width."""
    if max(map(len, names)) <= _SHORT_NAME:
        return rows_size(len(names), 0.3)
    return 2 * WIDTH, rows_size(len(names), 0.38)[1]
