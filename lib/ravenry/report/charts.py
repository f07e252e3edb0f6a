"""The kinds of chart. Each can be drawn at any width, and lists the points that it draws."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from ravenry.report.canvas import GREY, INK, Canvas, Key, Panel, Scale, text_height, text_width, wrapped
from ravenry.report.canvas import Axis as Axis
from ravenry.report.figures import WIDE
from ravenry.report.figures import Chart as Chart
from ravenry.report.figures import load as load
from ravenry.report.numbers import decimal

# Okabe and Ito's colours, which stay distinct under colour blindness. Markers tell lines apart in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")
_MARKERS = "os^Dv<>P"
_MOST_POINTS, _MOST_MARKERS = 1000, 25
_BELOW, _RIGHT, _SHARE_LABEL, _CELL = 0.55, 0.25, 0.33, 0.46
"""In inches: the margins, and the least room for a figure inside a bar and inside a cell."""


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


def line_chart(panels: Mapping[str, Sequence[Line]], x: Axis, y: Axis) -> Chart:
    """Panels with shared axes and one legend. Every panel lists its lines in the same order."""
    every = [line for lines in panels.values() for line in lines]

    def draw(width: float) -> Canvas:
        rows, columns = (1, len(panels)) if width == WIDE else (len(panels), 1)
        up = Scale.of(y, [part for line in every for part in (line.y, line.detail, _bounds(line.intervals))])
        left, gap = _left_margin(up), 0.25
        plot_width, plot_height = (width - left - _RIGHT + gap) / columns - gap, 2.05 if rows == 1 else 1.45
        across = Scale.of(x, [part for line in every for part in (line.x, range(len(line.detail)))], 6)
        titles = [wrapped(title, 0.9 * plot_width) for title in panels]
        step = plot_height + text_height(titles) + 0.17
        canvas = Canvas(width, _BELOW + rows * step, _keys([line.name for line in next(iter(panels.values()))]))
        for number, (title, lines) in enumerate(zip(titles, panels.values(), strict=True)):
            row, column = divmod(number, columns)
            corner = left + column * (plot_width + gap), _BELOW + (rows - 1 - row) * step
            panel = Panel(canvas, *corner, plot_width, plot_height, across, up)
            panel.x_axis(wrapped(x.label, width) if row == rows - 1 else None)
            panel.y_axis(None if column else wrapped(y.label, width), grid=True)
            canvas.text(
                panel.left + plot_width / 2, panel.bottom + plot_height + 0.05, title, va="bottom", weight="bold"
            )
            for key, line in zip(_keys([line.name for line in lines]), lines, strict=True):
                _draw_line(panel, line, key)
        return canvas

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


def interval_chart(
    rows: Sequence[str], series: Sequence[Series], x: Axis, *, bars: bool = False, reference: float | None = None
) -> Chart:
    """A row per name, with a dot or a bar and its interval for each series. `reference` draws a line, as at chance."""
    keys = _keys([one.name for one in series])
    extent = [
        [reference, 0 if bars else None],
        *(part for one in series for part in (one.values, _bounds(one.intervals))),
    ]

    def draw(width: float) -> Canvas:
        panel = _row_panel(width, 0.13 + 0.14 * len(series), rows, keys if len(keys) > 1 else [], x, extent)
        step = 0.76 / len(series)
        if reference is not None:
            panel.segments(reference, panel.y.start, reference, panel.y.end, GREY, linestyle="--")
        for number, (one, key) in enumerate(zip(series, keys, strict=True)):
            places = np.arange(len(rows)) + (number - (len(series) - 1) / 2) * step
            if bars:
                ends = np.nan_to_num(np.array(one.values, float))
                panel.boxes(panel.x.start if x.log else 0, places - 0.45 * step, ends, places + 0.45 * step, key.colour)
            else:
                panel.line(one.values, places, key.colour, 0, marker=key.marker, markersize=5.5)
            if any(one.intervals):
                lows, highs = _bounds(one.intervals)
                panel.segments(lows, places, highs, places, INK if bars else key.colour, 1.3)
        return panel.canvas

    points = [(one.name, *point) for one in series for point in _points(rows, one.values, one.intervals)]
    return Chart(draw, x.label, ("series", "row", x.label, "low", "high"), points)


def share_chart(rows: Sequence[str], parts: Sequence[Series], label: str, colours: Sequence[str] = _COLOURS) -> Chart:
    """A bar per row, divided among the parts. Their values are shares; a row without any stays blank."""
    keys = [Key(part.name, colours[number % len(colours)], "s") for number, part in enumerate(parts)]

    def draw(width: float) -> Canvas:
        panel = _row_panel(width, 0.33, rows, keys, Axis(label, percent=True), [], grid=False)
        starts, places = np.zeros(len(rows)), np.arange(len(rows))
        for part, key in zip(parts, keys, strict=True):
            shares = np.nan_to_num(np.array(part.values, float))
            panel.boxes(starts, places - 0.37, starts + shares, places + 0.37, key.colour)
            for row in np.flatnonzero(shares * panel.width >= _SHARE_LABEL).tolist():
                panel.write(starts[row] + shares[row] / 2, row, f"{shares[row]:.0%}", key.colour)
            starts = starts + shares
        return panel.canvas

    points = [(part.name, *point) for part in parts for point in zip(rows, part.values, strict=True)]
    return Chart(draw, label, ("part", "row", label), points)


def heat_map(
    rows: Sequence[str], columns: Sequence[str], values: Sequence[Sequence[float | None]], digits: int = 2
) -> Chart:
    """A grid of figures of zero or more, darker where they are larger. None is a dash, and infinity is darkest."""
    grid = np.array(values, float).reshape(len(rows), len(columns))
    largest = grid[np.isfinite(grid)].max(initial=0) or 1

    def draw(width: float) -> Canvas:
        import matplotlib

        row_names, column_names = ([wrapped(name, 0.26 * width) for name in names] for names in (rows, columns))
        left, height = text_width(row_names) + 0.15, max(0.36, text_height(row_names) + 0.05) * len(rows)
        width = max(width, left + max(_CELL, text_height(column_names)) * len(columns))
        upright = (text_width(column_names) + 0.1) * len(columns) > width - left
        canvas = Canvas(width, height + 0.15 + (text_width if upright else text_height)(column_names))
        panel = Panel(canvas, left, 0, width - left, height, Scale(-0.5, len(columns) - 0.5), Scale.of_rows(row_names))
        panel.y_axis("")
        for column, name in enumerate(column_names):
            canvas.text(panel.across(column), height + 0.06, name, va="bottom", rotation=90 * upright)
        depths = np.minimum(np.nan_to_num(grid, posinf=largest) / largest, 1)
        shades = matplotlib.colormaps["Blues"](0.02 + 0.9 * depths)
        down, across = np.indices(grid.shape).reshape(2, -1)
        panel.boxes(across - 0.49, down - 0.47, across + 0.49, down + 0.47, shades.reshape(-1, 4))
        for (row, column), value in np.ndenumerate(grid):
            text = "\N{INFINITY}" if np.isinf(value) else decimal(None if np.isnan(value) else value, digits)
            panel.write(column, row, text, shades[row, column])
        return canvas

    points = [(row, *point) for row, own in zip(rows, values, strict=True) for point in zip(columns, own, strict=True)]
    return Chart(draw, "A grid of figures", ("row", "column", "value"), points)


def ranked_chart(series: Sequence[Series], x: str, y: str, overall: float | None = None) -> Chart:
    """Many estimates from lowest to highest, coloured by series, with lines at zero and at the `overall` value."""
    keys = _keys([one.name for one in series])
    values = np.concatenate([np.array(one.values, float) for one in series])
    ranks = np.split(np.argsort(np.argsort(values, kind="stable")) + 1, np.cumsum([len(one.values) for one in series]))

    def draw(width: float) -> Canvas:
        up = Scale.of(Axis(y), [[0, overall], values, *(_bounds(one.intervals) for one in series)])
        across, left = Scale.of(Axis(x, whole=True), [[1, len(values)]], 6), _left_margin(up)
        panel = Panel(Canvas(width, 2.5, keys), left, _BELOW, width - left - _RIGHT, 2.4 - _BELOW, across, up)
        panel.x_axis(wrapped(x, width))
        panel.y_axis(wrapped(y, width), grid=True)
        panel.segments(across.start, 0, across.end, 0, INK)
        if overall is not None:
            panel.segments(across.start, overall, across.end, overall, GREY, linestyle="--")
        for one, key, places in zip(series, keys, ranks, strict=False):
            if any(one.intervals):
                lows, highs = _bounds(one.intervals)
                panel.segments(places, lows, places, highs, key.colour, 1.1, alpha=0.35)
            panel.line(places, one.values, key.colour, 0, marker=key.marker, markersize=4.2)
        return panel.canvas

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


def _left_margin(scale: Scale) -> float:
    return 0.38 + text_width(text for _, text in scale.ticks)


def _row_panel(
    width: float, row_height: float, rows: Sequence[str], keys: Sequence[Key], x: Axis, extent: Any, grid: bool = True
) -> Panel:
    names = [wrapped(name, 0.38 * width) for name in rows]
    left, height = text_width(names) + 0.2, max(len(rows), 1) * max(row_height, text_height(names) + 0.06)
    label = wrapped(x.label, width - left)
    bottom = 0.385 + text_height([label])
    canvas, across = Canvas(width, bottom + height + 0.05, keys), Scale.of(x, extent, int(width - left) + 1)
    panel = Panel(canvas, left, bottom, width - left - _RIGHT, height, across, Scale.of_rows(names))
    panel.x_axis(label, grid=grid)
    panel.y_axis("")
    return panel


def _draw_line(panel: Panel, line: Line, key: Key) -> None:
    if len(line.detail):
        stride = -(-len(line.detail) // _MOST_POINTS)
        panel.line(range(0, len(line.detail), stride), line.detail[::stride], key.colour, 0.5, alpha=0.3)
    if any(line.intervals):
        lows, highs = _bounds(line.intervals)
        panel.band(line.x, lows, highs, key.colour)
    marker = {"marker": key.marker, "markersize": 4.2, "markevery": len(line.x) // _MOST_MARKERS + 1}
    panel.line(line.x, line.y, key.colour, 1.5, **marker)
