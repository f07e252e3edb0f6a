"""A chart as the page shows it, wide and narrow, and as the files that are saved beside the page.

The SVG's text can be edited. The PDF's font lacks some scripts, such as Chinese. The CSV has every point, with any
interval.
"""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ravenry.report.spreadsheets import rows_as_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDE, NARROW = 9.0, 4.3
"""In inches: for a desktop, print and the saved files; and for a phone."""
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ravenry",
    "text.parse_math": False,
    "text.hinting": "none",  # the layout then measures text as SVG and PDF show it
    "font.size": 9.5,
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # a fixed place saves measuring the axes at every draw
    "axes.axisbelow": True,
    "axes.edgecolor": "#777777",
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.markeredgewidth": 0,
    "xtick.color": "#777777",
    "xtick.labelcolor": "black",
    "ytick.left": False,
}


def load() -> None:
    """Import matplotlib now. It takes about a second, which a job can spend while it waits for Spark."""
    for module in ("figure", "style", "backends.backend_agg", "backends.backend_svg", "backends.backend_pdf"):
        import_module(f"matplotlib.{module}")


@dataclass(eq=False)
class Chart:
    draw: Callable[[float], Figure]
    """Draws the chart at the given width, in inches."""
    description: str
    columns: Sequence[str]
    points: Sequence[Sequence[Any]]

    @cached_property
    def svg(self) -> str:
        return _svg(self._wide_figure)

    @cached_property
    def narrow_svg(self) -> str:
        return _svg(self.figure(NARROW))

    def figure(self, width: float) -> Figure:
        """Draw the chart and lay it out. A figure that kept its layout engine would be laid out at every save."""
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        with house_style():
            figure = self.draw(width)
            ConstrainedLayoutEngine(w_pad=0.08).execute(figure)
        return figure

    def files(self) -> dict[str, bytes]:
        """By extension. They hold no date, so the same figures give the same bytes."""
        pdf = io.BytesIO()
        with house_style():
            self._wide_figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        data = rows_as_csv([self.columns, *self.points])
        return {"svg": self.svg.encode(), "pdf": pdf.getvalue(), "csv": data.encode(errors="backslashreplace")}

    @cached_property
    def _wide_figure(self) -> Figure:
        return self.figure(WIDE)


@contextmanager
def house_style() -> Iterator[None]:
    """Draw in ravenry's style, whatever settings the caller has given matplotlib."""
    from matplotlib import style

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # In SVG text stays text, so the reader's browser supplies the glyphs that the font lacks.
        warnings.filterwarnings("ignore", "Glyph")
        yield


def _svg(figure: Figure) -> str:
    svg = io.StringIO()
    with house_style():
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "<svg" + svg.getvalue().split("<svg", 1)[1]
