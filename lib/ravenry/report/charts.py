"""Charts as SVG, drawn by matplotlib. They need no script, and they stay sharp in print."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ravenry.report.numbers import decimal

# Okabe and Ito's colours, which stay distinct under colour blindness. Markers tell lines apart in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")
_MARKERS = "os^Dv<>P"
_INK = "#1c2026"
_WIDTH = 9.0
_MOST_POINTS = 1000
_LONGEST_NAME = 48
_LEAST_LABELLED_SHARE = 0.05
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


class Series(NamedTuple):
    """A value for each row of a chart. None leaves the row blank."""

    name: str
    values: Sequence[float | None]
    intervals: Sequence[Sequence[float] | None] = ()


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
    names = [line.name for line in next(iter(panels.values()))]
    with _figure(2.9, names) as figure:
        _margins(figure, names, left=0.675, top=0.3, wspace=0.09)
        all_axes = figure.subplots(1, len(panels), sharey=True, sharex=True, squeeze=False)[0]
        for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
            handles = [_draw(axes, line, number) for number, line in enumerate(lines)]
            axes.set_title(_printable(title), y=1.01)
            axes.set_xlabel(x.label)
            axes.grid(axis="y")
            axes.set_axisbelow(True)
        _scale(all_axes[0], x, y)
        _legend(figure, handles, names)
        return _svg(figure)


def interval_chart(
    rows: Sequence[str], series: Sequence[Series], x: Axis, *, bars: bool = False, reference: float | None = None
) -> str:
    """A row per name, with a dot or a bar and its interval for each series. `reference` draws a line, as at chance."""
    names = [one.name for one in series] if len(series) > 1 else []
    with _figure(0.7 + len(rows) * (0.13 + 0.14 * len(series)), names) as figure:
        axes, handles, step = _row_axes(figure, rows, names, x), [], 0.76 / len(series)
        for number, one in enumerate(series):
            colour, values = _COLOURS[number % len(_COLOURS)], np.array(one.values, float)
            places = np.arange(len(rows)) + (number - (len(series) - 1) / 2) * step
            if bars:
                handles.append(axes.barh(places, np.nan_to_num(values), 0.9 * step, color=colour))
            else:
                handles += axes.plot(values, places, _MARKERS[number % len(_MARKERS)], color=colour, markersize=5)
            if any(one.intervals):
                axes.hlines(places, *_bounds(one.intervals), color=_INK if bars else colour, linewidth=1.3)
        if reference is not None:
            axes.axvline(reference, color="#777777", linewidth=0.9, linestyle="--")
        axes.grid(axis="x")
        _legend(figure, handles, names)
        return _svg(figure)


def share_chart(rows: Sequence[str], parts: Sequence[Series], label: str, colours: Sequence[str] = _COLOURS) -> str:
    """A bar per row, divided among the parts. Their values are shares; a row without any stays blank."""
    names = [part.name for part in parts]
    with _figure(0.7 + 0.33 * len(rows), names) as figure:
        axes, handles = _row_axes(figure, rows, names, Axis(label, percent=True)), []
        starts = np.zeros(len(rows))
        for number, part in enumerate(parts):
            colour, shares = colours[number % len(colours)], np.nan_to_num(np.array(part.values, float))
            handles.append(axes.barh(range(len(rows)), shares, 0.74, starts, color=colour))
            for row in np.flatnonzero(shares >= _LEAST_LABELLED_SHARE).tolist():
                _write(axes, starts[row] + shares[row] / 2, row, f"{shares[row]:.0%}", colour)
            starts += shares
        _legend(figure, handles, names)
        return _svg(figure)


def heat_map(
    rows: Sequence[str], columns: Sequence[str], values: Sequence[Sequence[float | None]], digits: int = 2
) -> str:
    """A grid of figures of zero or more, darker where they are larger. None is a dash, and infinity is darkest."""
    import matplotlib

    grid = np.array(values, float).reshape(len(rows), len(columns))
    largest = grid[np.isfinite(grid)].max(initial=0) or 1
    slanted = _text_width(columns) * len(columns) > _WIDTH - _text_width(rows)
    top = 0.35 + 0.7 * _text_width(columns) * slanted
    with _figure(top + 0.05 + 0.36 * len(rows), []) as figure:
        _margins(figure, [], left=_text_width(rows) + 0.2, top=top, bottom=0.05, right=0.9 if slanted else 0.135)
        axes = figure.subplots()
        shades = matplotlib.colormaps["Blues"](
            0.02 + 0.9 * np.minimum(np.nan_to_num(grid, posinf=largest) / largest, 1)
        )
        for (row, column), value in np.ndenumerate(grid):
            text = "\N{INFINITY}" if np.isinf(value) else decimal(None if np.isnan(value) else value, digits)
            axes.barh(row, 0.98, 0.94, column - 0.49, color=shades[row, column])
            _write(axes, column, row, text, shades[row, column])
        slant: dict[str, Any] = {"rotation": 40, "ha": "left", "rotation_mode": "anchor"} if slanted else {}
        axes.xaxis.tick_top()
        axes.set_xticks(range(len(columns)), map(_short, columns), **slant)
        axes.set_yticks(range(len(rows)), map(_short, rows))
        axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5), frame_on=False)
        axes.tick_params(length=0)
        return _svg(figure)


def ranked_chart(series: Sequence[Series], x: str, y: str, overall: float | None = None) -> str:
    """Many estimates from lowest to highest, coloured by series, with lines at zero and at the `overall` value."""
    names = [one.name for one in series]
    values = np.concatenate([np.array(one.values, float) for one in series])
    ranks = np.split(np.argsort(np.argsort(values, kind="stable")) + 1, np.cumsum([len(one.values) for one in series]))
    with _figure(2.5, names) as figure:
        _margins(figure, names, left=0.75, top=0.1)
        axes, handles = figure.subplots(), []
        for number, (one, places) in enumerate(zip(series, ranks, strict=False)):
            colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
            if any(one.intervals):
                axes.vlines(places, *_bounds(one.intervals), color=colour, linewidth=1.1, alpha=0.35)
            handles += axes.plot(places, np.array(one.values, float), marker, color=colour, markersize=3.8)
        axes.axhline(0, color=_INK, linewidth=0.9)
        if overall is not None:
            axes.axhline(overall, color="#777777", linewidth=0.9, linestyle="--")
        axes.set_xlabel(_printable(x))
        _scale(axes, Axis(x, whole=True), Axis(_printable(y)))
        _legend(figure, handles, names)
        return _svg(figure)


@contextmanager
def _figure(height: float, legend: Sequence[str]) -> Iterator[Any]:
    """A figure in the house style, with room for a legend below `height` inches."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # text stays text, so the reader's browser supplies the glyphs
        yield Figure((_WIDTH, height + _legend_height(legend)))


def _margins(
    figure: Any,
    legend: Sequence[str],
    left: float,
    top: float,
    bottom: float = 0.55,
    right: float = 0.135,
    **gaps: float,
) -> None:
    """In inches. Measuring the text instead would take longer than drawing it."""
    height = figure.get_figheight()
    below = (bottom + _legend_height(legend)) / height
    figure.subplots_adjust(left / _WIDTH, below, 1 - right / _WIDTH, 1 - top / height, **gaps)


def _row_axes(figure: Any, rows: Sequence[str], legend: Sequence[str], x: Axis) -> Any:
    from matplotlib import ticker

    _margins(figure, legend, left=_text_width(rows) + 0.2, top=0.1, right=0.3)
    axes = figure.subplots()
    axes.set_yticks(range(len(rows)), map(_short, rows))
    axes.set(ylim=(max(len(rows), 1) - 0.5, -0.5), xlabel=_printable(x.label), axisbelow=True)
    axes.tick_params(axis="y", length=0)
    if x.log:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
    elif x.percent:
        axes.set_xlim(-0.01, 1.01)
        axes.xaxis.set_major_formatter(ticker.PercentFormatter(1, 0))
    elif x.whole:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    return axes


def _legend_columns(names: Sequence[str]) -> int:
    return max(1, min(len(names), 100 // (max(map(len, names), default=0) + 8)))


def _legend_height(names: Sequence[str]) -> float:
    return 0.22 * -(-len(names) // _legend_columns(names))


def _legend(figure: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    if not names:
        return
    # The names are set afterwards, since matplotlib would drop one that starts with an underscore.
    legend = figure.legend(
        handles, ["-"] * len(names), loc="lower center", ncols=_legend_columns(names), frameon=False, borderaxespad=0
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(_printable(name))


def _write(axes: Any, x: float, y: float, text: str, background: Any) -> None:
    from matplotlib.colors import to_rgb

    dark = np.dot(to_rgb(background), (0.299, 0.587, 0.114)) < 0.55
    axes.text(x, y, text, ha="center", va="center", fontsize=8.5, color="white" if dark else _INK)


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", text)


def _short(name: str) -> str:
    return _printable(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}")


def _text_width(names: Sequence[str]) -> float:
    """About how many inches the longest name takes."""
    return 0.08 * max((len(_short(name)) for name in names), default=0)


def _bounds(intervals: Sequence[Sequence[float] | None]) -> Any:
    """The lower bounds and the upper bounds."""
    return np.array([interval or (np.nan, np.nan) for interval in intervals], float).T


def _svg(figure: Any) -> str:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "<svg" + svg.getvalue().split("<svg", 1)[1]


def _draw(axes: Any, line: Line, number: int) -> Any:
    colour = _COLOURS[number % len(_COLOURS)]
    if len(line.detail):
        stride = -(-len(line.detail) // _MOST_POINTS)
        axes.plot(range(0, len(line.detail), stride), line.detail[::stride], color=colour, linewidth=0.5, alpha=0.3)
    if any(line.intervals):
        axes.fill_between(line.x, *_bounds(line.intervals), color=colour, alpha=0.17, linewidth=0)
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
