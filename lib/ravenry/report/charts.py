"""The kinds of chart. Each can be drawn at any width, and lists the points that it draws."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ravenry.report.figures import WIDE
from ravenry.report.figures import Chart as Chart
from ravenry.report.figures import load as load
from ravenry.report.numbers import decimal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis as PlotAxis
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct under colour blindness. Markers tell lines apart in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")
_MARKERS = "os^Dv<>P"
_INK = "#1c2026"
_REFERENCE_LINE: Any = {"color": "#777777", "linewidth": 0.9, "linestyle": "--", "zorder": 1}
_CROSSING: Any = {"color": "#c4291c", "linestyle": "", "marker": "o", "fillstyle": "none", "ms": 12, "mew": 1.6}
_MOST_POINTS, _MOST_MARKERS, _LONGEST_NAME = 1000, 25, 120
_LETTER, _LINE, _SHARE_LABEL, _CELL = 0.074, 0.165, 0.33, 0.46
"""In inches: a letter's width, a line's height, and the least room for a figure inside a bar and inside a cell."""


class Axis(NamedTuple):
    label: str
    percent: bool = False
    log: bool = False
    whole: bool = False


class Key(NamedTuple):
    """An entry of a legend."""

    name: str
    colour: str
    marker: str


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


class Trend(NamedTuple):
    """One figure from run to run. The lines' x is the run's place."""

    title: str
    lines: Sequence[Line]
    percent: bool
    bounds: Sequence[float]
    crossings: Sequence[tuple[int, float | None]]
    """The points that did not meet a threshold."""


def line_chart(panels: Mapping[str, Sequence[Line]], x: Axis, y: Axis) -> Chart:
    """Panels with shared axes and one legend. Every panel lists its lines in the same order."""
    legend = _keys([line.name for line in next(iter(panels.values()))])

    def draw(width: float) -> Figure:
        rows, columns = (1, len(panels)) if width == WIDE else (len(panels), 1)
        titles = [_wrapped(title, 0.9 * (width - 1) / columns) for title in panels]
        panel_height = (2.2 if rows == 1 else 1.6) + _text_height(titles)
        figure = _figure(width, 0.55 + rows * panel_height, legend)
        grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)
        for axes, title, lines in zip(grid.flat, titles, panels.values(), strict=True):
            axes.set_title(title)
            axes.grid(axis="y")
            for key, line in zip(_keys([line.name for line in lines]), lines, strict=True):
                _draw_line(axes, line, key)
        for axes in grid.flat:
            _format_axis(axes.xaxis, x, width / columns, most_ticks=6)
            _format_axis(axes.yaxis, y, width)
            axes.label_outer()
        return figure

    points = [
        (title, line.name, *point)
        for title, lines in panels.items()
        for line in lines
        for point in _points(line.x, line.y, line.intervals)
    ]
    details = [
        (title, f"{line.name}, in detail", *point)
        for title, lines in panels.items()
        for line in lines
        for point in _points(range(len(line.detail)), line.detail)
    ]
    return Chart(
        draw, f"{y.label}, by {x.label}", ("panel", "series", x.label, y.label, "low", "high"), points + details
    )


def trend_chart(runs: Sequence[str], trends: Sequence[Trend]) -> Chart:
    """A panel per figure, each with its own scale. Every panel lists its lines in the same order."""
    keys = _keys([line.name for line in trends[0].lines])

    def draw(width: float) -> Figure:
        from matplotlib.ticker import PercentFormatter

        names = [_wrapped(name, 1.0) for name in runs]
        step = math.ceil(len(runs) * (_text_width(names) + 0.2) / (width - 0.9))
        ticks = range(len(runs) - 1, -1, -step)
        figure = _figure(width, 0.2 + _text_height(names) + 1.7 * len(trends), keys)
        grid = figure.subplots(len(trends), sharex=True, squeeze=False)
        for axes, trend in zip(grid.flat, trends, strict=True):
            axes.set_title(_wrapped(trend.title, width - 1))
            axes.grid(axis="y")
            for key, line in zip(keys, trend.lines, strict=True):
                _draw_line(axes, line, key)
            for bound in trend.bounds:
                axes.axhline(bound, **_REFERENCE_LINE)
                axes.update_datalim([(0, bound)])
            axes.plot(*np.array(trend.crossings, float).reshape(-1, 2).T, **_CROSSING)
            _format_axis(axes.yaxis, Axis(""), width, most_ticks=4)
            if trend.percent:
                axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_xticks(ticks, [names[place] for place in ticks])
            axes.set_xlim(-0.4, len(runs) - 0.6)
        return figure

    points = [
        (trend.title, line.name, *point)
        for trend in trends
        for line in trend.lines
        for point in _points(runs, line.y, line.intervals)
    ]
    return Chart(draw, "Each figure from run to run", ("figure", "model", "run", "value", "low", "high"), points)


def interval_chart(
    rows: Sequence[str], series: Sequence[Series], x: Axis, *, bars: bool = False, reference: float | None = None
) -> Chart:
    """A row per name, with a dot or a bar and its interval for each series. `reference` draws a line, as at chance."""
    keys = _keys([one.name for one in series])

    def draw(width: float) -> Figure:
        figure, axes, room = _row_axes(width, 0.13 + 0.14 * len(series), rows, keys if len(keys) > 1 else [], x)
        axes.grid(axis="x")
        if reference is not None:
            axes.axvline(reference, **_REFERENCE_LINE)
            axes.update_datalim([(reference, 0)])
        step = 0.76 / len(series)
        for number, (one, key) in enumerate(zip(series, keys, strict=True)):
            places = np.arange(len(rows)) + (number - (len(series) - 1) / 2) * step
            values = np.array(one.values, float)
            if bars:
                axes.barh(places, np.nan_to_num(values), 0.9 * step, color=key.colour)
            else:
                axes.plot(values, places, key.marker, color=key.colour, markersize=5.5)
            if any(one.intervals):
                axes.hlines(places, *_bounds(one.intervals), color=_INK if bars else key.colour, linewidth=1.3)
        _format_axis(axes.xaxis, x, room, most_ticks=int(room) + 1)
        return figure

    points = [(one.name, *point) for one in series for point in _points(rows, one.values, one.intervals)]
    return Chart(draw, x.label, ("series", "row", x.label, "low", "high"), points)


def share_chart(rows: Sequence[str], parts: Sequence[Series], label: str, colours: Sequence[str] = _COLOURS) -> Chart:
    """A bar per row, divided among the parts. Their values are shares; a row without any stays blank."""
    keys = [Key(part.name, colours[number % len(colours)], "s") for number, part in enumerate(parts)]
    x = Axis(label, percent=True)

    def draw(width: float) -> Figure:
        figure, axes, room = _row_axes(width, 0.33, rows, keys, x)
        starts = np.zeros(len(rows))
        for part, key in zip(parts, keys, strict=True):
            shares = np.nan_to_num(np.array(part.values, float))
            axes.barh(range(len(rows)), shares, 0.74, left=starts, color=key.colour)
            for row in np.flatnonzero(shares * room >= _SHARE_LABEL).tolist():
                _write(axes, starts[row] + shares[row] / 2, row, f"{shares[row]:.0%}", key.colour)
            starts = starts + shares
        _format_axis(axes.xaxis, x, room)
        return figure

    points = [(part.name, *point) for part in parts for point in zip(rows, part.values, strict=True)]
    return Chart(draw, label, ("part", "row", label), points)


def heat_map(
    rows: Sequence[str], columns: Sequence[str], values: Sequence[Sequence[float | None]], digits: int = 2
) -> Chart:
    """A grid of figures of zero or more, darker where they are larger. None is a dash, and infinity is darkest."""
    grid = np.array(values, float).reshape(len(rows), len(columns))
    largest = grid[np.isfinite(grid)].max(initial=0) or 1
    depths = np.minimum(np.nan_to_num(grid, posinf=largest) / largest, 1)

    def draw(width: float) -> Figure:
        row_names = [_wrapped(name, 0.26 * width) for name in rows]
        column_names = [_wrapped(name, 0.26 * width) for name in columns]
        left = _text_width(row_names) + 0.25
        width = max(width, left + max(_CELL, _text_height(column_names)) * len(columns))
        upright = (_text_width(column_names) + 0.1) * len(columns) > width - left
        top = _text_width(column_names) if upright else _text_height(column_names)
        figure = _figure(width, 0.2 + top + max(0.36, _text_height(row_names) + 0.05) * len(rows))
        axes = figure.subplots(subplot_kw={"frame_on": False})
        cells = axes.pcolormesh(depths, cmap="Blues", vmin=-0.02, vmax=1.09, edgecolors="white", linewidth=1.5)
        axes.invert_yaxis()
        axes.tick_params(bottom=False, labelbottom=False, labeltop=True)
        axes.set_xticks(np.arange(len(columns)) + 0.5, column_names, rotation=90 if upright else 0)
        axes.set_yticks(np.arange(len(rows)) + 0.5, row_names)
        shades = cells.to_rgba(depths)
        for (row, column), value in np.ndenumerate(grid):
            text = "\N{INFINITY}" if np.isinf(value) else decimal(None if np.isnan(value) else value, digits)
            _write(axes, column + 0.5, row + 0.5, text, shades[row, column])
        return figure

    points = [(row, *point) for row, own in zip(rows, values, strict=True) for point in zip(columns, own, strict=True)]
    return Chart(draw, "A grid of figures", ("row", "column", "value"), points)


def ranked_chart(series: Sequence[Series], x: str, y: str, overall: float | None = None) -> Chart:
    """Many estimates from lowest to highest, coloured by series, with lines at zero and at the `overall` value."""
    keys = _keys([one.name for one in series])
    values = np.concatenate([np.array(one.values, float) for one in series])
    ranks = np.split(np.argsort(np.argsort(values, kind="stable")) + 1, np.cumsum([len(one.values) for one in series]))

    def draw(width: float) -> Figure:
        figure = _figure(width, 2.5, keys)
        axes = figure.subplots()
        axes.grid(axis="y")
        axes.axhline(0, color=_INK, linewidth=0.9)
        if overall is not None:
            axes.axhline(overall, **_REFERENCE_LINE)
        for one, key, places in zip(series, keys, ranks, strict=False):
            if any(one.intervals):
                axes.vlines(places, *_bounds(one.intervals), color=key.colour, linewidth=1.1, alpha=0.35)
            axes.plot(places, np.array(one.values, float), key.marker, color=key.colour, markersize=4.2)
        _format_axis(axes.xaxis, Axis(x, whole=True), width - 1, most_ticks=6)
        _format_axis(axes.yaxis, Axis(y), width)
        return figure

    points = [
        (one.name, *point)
        for one, places in zip(series, ranks, strict=False)
        for point in _points(places.tolist(), one.values, one.intervals)
    ]
    return Chart(draw, f"{y}: {x}", ("series", "rank", y, "low", "high"), points)


def _points(
    places: Sequence[Any], values: Sequence[float | None], intervals: Sequence[Sequence[float] | None] = ()
) -> Iterator[tuple[Any, ...]]:
    for place, value, interval in zip(places, values, chain(intervals, repeat(None)), strict=False):
        yield place, value, *(interval or (None, None))


def _keys(names: Sequence[str]) -> list[Key]:
    return [Key(name, _COLOURS[at % len(_COLOURS)], _MARKERS[at % len(_MARKERS)]) for at, name in enumerate(names)]


def _bounds(intervals: Sequence[Sequence[float] | None]) -> Any:
    """The lower bounds and the upper bounds."""
    return np.array([interval or (np.nan, np.nan) for interval in intervals], float).T


def _figure(width: float, height: float, keys: Sequence[Key] = ()) -> Figure:
    """Make a figure with `height` inches for its axes, above a legend of as many columns as fit."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    figure = Figure((width, height))
    FigureCanvasAgg(figure)  # the layout measures text with this canvas's renderer
    if not keys:
        return figure
    names = [_wrapped(key.name, width - 0.9) for key in keys]
    columns = max(1, int(width / (_text_width(names) + 0.7)))
    swatches = [Line2D([], [], color=key.colour, marker=key.marker, linestyle="") for key in keys]
    legend = figure.legend(swatches, [""] * len(keys), loc="outside lower center", ncols=columns, handletextpad=0)
    # Before version 3.10, matplotlib leaves out a label that begins with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    figure.set_figheight(height + legend.get_window_extent().height / figure.dpi)
    return figure


def _row_axes(
    width: float, row_height: float, rows: Sequence[str], keys: Sequence[Key], x: Axis
) -> tuple[Figure, Axes, float]:
    """Make a figure whose axes have a row for each name. The last value is the inches left beside the names."""
    names = [_wrapped(name, 0.38 * width) for name in rows]
    room = width - _text_width(names) - 0.4
    count = max(len(rows), 1)
    height = count * max(row_height, _text_height(names) + 0.06)
    figure = _figure(width, height + 0.4 + _text_height([_wrapped(x.label, room)]), keys)
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(count - 0.5, -0.5)
    return figure, axes, room


def _format_axis(drawn: PlotAxis, axis: Axis, room: float, most_ticks: int = 5) -> None:
    """Give an axis its scale, its ticks and a label of at most `room` inches. Its data must be plotted first."""
    from matplotlib import ticker

    drawn.set_label_text(_wrapped(axis.label, room))
    axes = drawn.axes
    set_limits = axes.set_xlim if drawn is axes.xaxis else axes.set_ylim
    set_scale = axes.set_xscale if drawn is axes.xaxis else axes.set_yscale
    if axis.percent:
        set_limits((-0.02, 1.02))
        drawn.set_major_locator(ticker.FixedLocator([0, 0.25, 0.5, 0.75, 1]))
        drawn.set_major_formatter("{x:.0%}")
        return
    if axis.log and math.isfinite(drawn.get_minpos()):
        set_scale("log", nonpositive="mask")
        decades = math.log10(drawn.get_data_interval()[1] / drawn.get_minpos())
        steps = (1, 2, 5) if decades < 1.5 else (1,)
        drawn.set_major_locator(ticker.LogLocator(subs=steps, numticks=3 * most_ticks))
        drawn.set_minor_locator(ticker.NullLocator())
    else:
        locator = ticker.MaxNLocator(most_ticks, steps=[1, 2, 5, 10])
        if axis.whole:
            locator.set_params(integer=True, min_n_ticks=1)
        drawn.set_major_locator(locator)
    drawn.set_major_formatter(_tick_label)


def _tick_label(value: float, _position: float) -> str:
    return f"{round(value, 12) + 0:,.10g}".replace("-", "\N{MINUS SIGN}")


def _draw_line(axes: Axes, line: Line, key: Key) -> None:
    if len(line.detail):
        stride = math.ceil(len(line.detail) / _MOST_POINTS)
        axes.plot(range(0, len(line.detail), stride), line.detail[::stride], color=key.colour, linewidth=0.5, alpha=0.3)
    if any(line.intervals):
        axes.fill_between(line.x, *_bounds(line.intervals), color=key.colour, linewidth=0, alpha=0.17)
    every = len(line.x) // _MOST_MARKERS + 1
    axes.plot(line.x, np.array(line.y, float), color=key.colour, marker=key.marker, markersize=4.2, markevery=every)


def _write(axes: Axes, x: float, y: float, text: str, background: Any) -> None:
    """Write a figure on a bar or a cell, in white if that is dark."""
    from matplotlib.colors import to_rgb

    is_dark = np.dot(to_rgb(background), (0.299, 0.587, 0.114)) < 0.55
    axes.text(x, y, text, ha="center", va="center", fontsize=8.5, color="white" if is_dark else _INK, in_layout=False)


def _wrapped(name: str, inches: float) -> str:
    """Break a name into lines of about that width, and take out what XML would refuse."""
    short = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}"
    words = re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", short).replace("_", "_ ")  # a line may end at an underscore
    return textwrap.fill(words, max(int(inches / _LETTER), 8)).replace("_ ", "_")


def _text_width(texts: Iterable[str]) -> float:
    """Measure the widest line of these texts, in inches."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    lines = (line for text in texts for line in text.splitlines())
    widths = (text_to_path.get_text_width_height_descent(line, FontProperties(), ismath=False)[0] for line in lines)
    return max(widths, default=0) / 72


def _text_height(texts: Iterable[str]) -> float:
    """Estimate the height of the tallest of these texts, in inches."""
    return _LINE * max((len(text.splitlines()) for text in texts), default=0)
