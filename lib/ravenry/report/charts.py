"""Charts as SVG, drawn by matplotlib. They need no script, and they stay sharp in print."""

import io
import re
import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

# Okabe and Ito's colours, which stay distinct under colour blindness. Markers tell lines apart in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")
_MARKERS = "os^Dv<>P"
_MOST_POINTS = 1000
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ravenry",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.titlesize": 10.5,
    "grid.color": "#e6e6e6",
}


class Line(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float | None]
    intervals: Sequence[Sequence[float] | None] = ()
    detail: Sequence[float] = ()
    """Finer values at x = 0, 1, 2 and so on, drawn faintly behind the line."""


class Axis(NamedTuple):
    label: str
    percent: bool = False
    log: bool = False
    whole: bool = False


def load() -> None:
    """Import matplotlib now. It takes about a second, which a job can spend while it waits for Spark."""
    import_module("matplotlib.figure")
    import_module("matplotlib.backends.backend_svg")


def line_chart(panels: Mapping[str, Sequence[Line]], x: Axis, y: Axis) -> str:
    """Panels side by side with a shared y axis and one legend. Every panel lists its lines in the same order."""
    import matplotlib
    from matplotlib.figure import Figure

    names = [line.name for line in next(iter(panels.values()))]
    columns = max(1, min(len(names), 100 // (max(map(len, names)) + 8)))
    legend_height = 0.22 * -(-len(names) // columns)
    height = 2.9 + legend_height
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # text stays text, so the reader's browser supplies the glyphs
        figure = Figure((9.0, height))
        figure.subplots_adjust(0.075, (0.55 + legend_height) / height, 0.985, 1 - 0.3 / height, wspace=0.09)
        all_axes = figure.subplots(1, len(panels), sharey=True, sharex=True, squeeze=False)[0]
        for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
            handles = [_draw(axes, line, number) for number, line in enumerate(lines)]
            axes.set_title(title, y=1.01)
            axes.set_xlabel(x.label)
            axes.grid(axis="y")
            axes.set_axisbelow(True)
        _scale(all_axes[0], x, y)
        legend = figure.legend(
            handles, ["-"] * len(names), loc="lower center", ncols=columns, frameon=False, borderaxespad=0
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", name))
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "<svg" + svg.getvalue().split("<svg", 1)[1]


def _draw(axes: Any, line: Line, number: int) -> Any:
    colour = _COLOURS[number % len(_COLOURS)]
    if len(line.detail):
        stride = -(-len(line.detail) // _MOST_POINTS)
        axes.plot(range(0, len(line.detail), stride), line.detail[::stride], color=colour, linewidth=0.5, alpha=0.3)
    if any(line.intervals):
        bounds = np.array([interval or (np.nan, np.nan) for interval in line.intervals])
        axes.fill_between(line.x, *bounds.T, color=colour, alpha=0.17, linewidth=0)
    marker = {"marker": _MARKERS[number % len(_MARKERS)], "markersize": 3.5, "markevery": len(line.x) // 25 + 1}
    return axes.plot(line.x, np.array(line.y, float), color=colour, linewidth=1.5, **marker)[0]


def _scale(axes: Any, x: Axis, y: Axis) -> None:
    from matplotlib import ticker

    axes.set_ylabel(y.label)
    if y.percent:
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, 0))
    if x.log:
        axes.set_xlim(0.9, max(axes.dataLim.x1, 2) * 1.1)
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
    elif x.whole:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
