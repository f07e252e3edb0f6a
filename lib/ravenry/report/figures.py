"""A chart as the page shows it, wide and narrow, and as the files that are saved beside the page."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

from ravenry.report.canvas import Canvas
from ravenry.report.spreadsheets import rows_as_csv

WIDE, NARROW = 9.0, 4.3
"""In inches: for a desktop, print and the saved files; and for a phone."""
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "ravenry", "text.parse_math": False, "font.size": 9.5}


def load() -> None:
    """Import matplotlib now. It takes about a second, which a job can spend while it waits for Spark."""
    for module in ("figure", "backends.backend_svg", "backends.backend_pdf"):
        import_module(f"matplotlib.{module}")


@dataclass(eq=False)
class Chart:
    draw: Callable[[float], Canvas]
    """At the given width."""
    description: str
    columns: Sequence[str]
    points: Sequence[Sequence[Any]]

    @cached_property
    def svg(self) -> str:
        return _svg(self._wide_figure)

    @cached_property
    def narrow_svg(self) -> str:
        with house_style():
            return _svg(self.draw(NARROW).figure)

    def files(self) -> dict[str, bytes]:
        """By extension. They hold no date, so the same figures give the same bytes."""
        pdf = io.BytesIO()
        with house_style():
            self._wide_figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        data = rows_as_csv([self.columns, *self.points])
        return {"svg": self.svg.encode(), "pdf": pdf.getvalue(), "csv": data.encode(errors="backslashreplace")}

    @cached_property
    def _wide_figure(self) -> Any:
        with house_style():
            return self.draw(WIDE).figure


@contextmanager
def house_style() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph"
        )  # in SVG text stays text, so the reader's browser supplies the glyphs
        yield


def _svg(figure: Any) -> str:
    svg = io.StringIO()
    with house_style():
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "<svg" + svg.getvalue().split("<svg", 1)[1]
