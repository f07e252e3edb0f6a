"""A matplotlib figure that is laid out in inches, with panels, axes and a legend.

matplotlib's own `Axes` spend most of their time on ticks. Every chart is drawn three times, so these place
plain lines and texts instead, at a fraction of the cost.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

INK, GREY, _GRID = "#1c2026", "#777777", "#e6e6e6"
LINE = 0.165
"""The height of a line of text."""
_LETTER, _TICK, _SWATCH = 0.074, 0.045, 0.36
_LONGEST_NAME = 120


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


class Scale(NamedTuple):
    start: float
    end: float
    ticks: Sequence[tuple[float, str]] = ()
    log: bool = False

    @classmethod
    def of(cls, axis: Axis, values: Iterable[Any], most_ticks: int = 5) -> Scale:
        """One that holds all the values that are given and finite, with a margin."""
        from matplotlib import ticker

        if axis.percent:
            return cls(-0.02, 1.02, [(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)])
        given = np.concatenate([np.empty(0), *(np.array(own, float).ravel() for own in values)])
        given = given[np.isfinite(given) & ((given > 0) | (not axis.log))]
        low, high = (given.min(), given.max()) if len(given) else (1, 1)
        if axis.log:
            low, high = low / 1.15, max(high, 2 * low) * 1.15
            steps = (1, 2, 5) if high / low < 10 ** (most_ticks / 2.4) else (1,)
            ticks = ticker.LogLocator(subs=steps, numticks=3 * most_ticks).tick_values(low, high)
        else:
            margin = 0.05 * (high - low) or (1 if axis.whole else 0.05 * abs(high) or 0.05)
            low, high = low - margin, high + margin
            ticks = ticker.MaxNLocator(most_ticks, integer=axis.whole, steps=[1, 2, 5, 10]).tick_values(low, high)
        return cls(low, high, [(at, _tick_label(at)) for at in ticks if low <= at <= high], axis.log)

    @classmethod
    def of_rows(cls, names: Sequence[str]) -> Scale:
        """From the top down."""
        return cls(max(len(names), 1) - 0.5, -0.5, list(enumerate(names)))

    def share(self, values: Any) -> Any:
        """How far along the scale they lie. A missing value is NaN."""
        values, ends = np.array(values, float), np.array([self.start, self.end])
        if self.log:
            values, ends = np.log(np.where(values > 0, values, np.nan)), np.log(ends)
        return (values - ends[0]) / (ends[1] - ends[0])


class Canvas:
    """`height` inches to draw in, measured from their bottom left, over a legend of `keys`."""

    def __init__(self, width: float, height: float, keys: Sequence[Key] = ()) -> None:
        from matplotlib.figure import Figure
        from matplotlib.transforms import Affine2D

        names = [wrapped(key.name, width - 0.9) for key in keys]
        key_width, key_height = text_width(names) + _SWATCH + 0.25, text_height(names) + 0.055
        columns = max(1, min(len(keys), int(width / key_width)))
        legend_height = key_height * -(-len(keys) // columns)
        self.figure = Figure((width, height + legend_height))
        self._inches = Affine2D().translate(0, legend_height) + self.figure.dpi_scale_trans
        for number, (key, name) in enumerate(zip(keys, names, strict=True)):
            row, column = divmod(number, columns)
            x, y = (width - columns * key_width) / 2 + column * key_width, -(row + 0.5) * key_height
            self.line([x + _SWATCH / 2], [y], key.colour, marker=key.marker, markersize=6.5)
            self.text(x + _SWATCH, y, name, ha="left")

    def line(self, x: Any, y: Any, colour: Any, width: float = 0.9, **style: Any) -> None:
        from matplotlib.lines import Line2D

        style = {"solid_capstyle": "butt", "markeredgewidth": 0, **style}
        self.figure.add_artist(Line2D(x, y, color=colour, linewidth=width, transform=self._inches, **style))

    def segments(self, x0: Any, y0: Any, x1: Any, y1: Any, colour: Any, width: float = 0.9, **style: Any) -> None:
        x0, y0, x1, y1, gap = np.broadcast_arrays(*map(np.atleast_1d, (x0, y0, x1, y1, np.nan)))
        self.line(np.stack([x0, x1, gap], 1).ravel(), np.stack([y0, y1, gap], 1).ravel(), colour, width, **style)

    def polygons(self, corners: Any, colours: Any, **style: Any) -> None:
        from matplotlib.collections import PolyCollection

        shapes = PolyCollection(corners, facecolors=colours, linewidths=0, transform=self._inches, **style)
        self.figure.add_artist(shapes)

    def text(self, x: float, y: float, text: str, ha: str = "center", va: str = "center", **style: Any) -> None:
        self.figure.text(x, y, text, ha=ha, va=va, transform=self._inches, **style)


@dataclass
class Panel:
    """A part of a canvas, on which places are given in the units of two scales."""

    canvas: Canvas
    left: float
    bottom: float
    width: float
    height: float
    x: Scale
    y: Scale

    def across(self, values: Any) -> Any:
        return self.left + self.width * self.x.share(values)

    def up(self, values: Any) -> Any:
        return self.bottom + self.height * self.y.share(values)

    def line(self, x: Any, y: Any, colour: Any, width: float, **style: Any) -> None:
        self.canvas.line(self.across(x), self.up(y), colour, width, **style)

    def segments(self, x0: Any, y0: Any, x1: Any, y1: Any, colour: Any, width: float = 0.9, **style: Any) -> None:
        self.canvas.segments(self.across(x0), self.up(y0), self.across(x1), self.up(y1), colour, width, **style)

    def boxes(self, x0: Any, y0: Any, x1: Any, y1: Any, colours: Any) -> None:
        x0, x1, y0, y1 = np.broadcast_arrays(self.across(x0), self.across(x1), self.up(y0), self.up(y1))
        self.canvas.polygons(np.transpose([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], (2, 0, 1)), colours)

    def band(self, x: Any, lows: Any, highs: Any, colour: Any) -> None:
        """It breaks off where a bound is missing."""
        points = np.stack([self.across(x), self.up(lows), self.up(highs)], 1)
        runs = (run[np.isfinite(run).all(1)] for run in np.split(points, np.flatnonzero(~np.isfinite(points).all(1))))
        outlines = [np.concatenate([run[:, [0, 1]], run[::-1, [0, 2]]]) for run in runs if len(run)]
        self.canvas.polygons(outlines, colour, alpha=0.17)

    def write(self, x: float, y: float, text: str, background: Any) -> None:
        from matplotlib.colors import to_rgb

        dark = np.dot(to_rgb(background), (0.299, 0.587, 0.114)) < 0.55
        self.canvas.text(self.across(x), self.up(y), text, fontsize=8.5, color="white" if dark else INK)

    def x_axis(self, label: str | None, *, grid: bool = False) -> None:
        """Without a label, the ticks have none either."""
        canvas, places = self.canvas, self.across([at for at, _ in self.x.ticks])
        if grid:
            canvas.segments(places, self.bottom, places, self.bottom + self.height, _GRID, zorder=0)
        canvas.segments(self.left, self.bottom, self.left + self.width, self.bottom, GREY)
        canvas.segments(places, self.bottom, places, self.bottom - _TICK, GREY)
        if label is not None:
            for place, (_, text) in zip(places, self.x.ticks, strict=True):
                canvas.text(place, self.bottom - 2 * _TICK, text, va="top")
            canvas.text(self.left + self.width / 2, self.bottom - 0.3, label, va="top")

    def y_axis(self, label: str | None, *, grid: bool = False) -> None:
        """Without a label, the ticks have none either."""
        canvas, places = self.canvas, self.up([at for at, _ in self.y.ticks])
        if grid:
            canvas.segments(self.left, places, self.left + self.width, places, _GRID, zorder=0)
        if label is not None:
            for place, (_, text) in zip(places, self.y.ticks, strict=True):
                canvas.text(self.left - 2 * _TICK, place, text, ha="right")
        if label:
            canvas.text(0.12, self.bottom + self.height / 2, label, rotation=90)


def wrapped(name: str, inches: float) -> str:
    """In lines of about that width, with nothing that XML would refuse."""
    short = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}"
    words = re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", short).replace("_", "_ ")  # a line may end at an underscore
    return textwrap.fill(words, max(int(inches / _LETTER), 8)).replace("_ ", "_")


def text_width(texts: Iterable[str]) -> float:
    """Of the widest."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    lines = (line for text in texts for line in text.splitlines())
    widths = (text_to_path.get_text_width_height_descent(line, FontProperties(), ismath=False)[0] for line in lines)
    return max(widths, default=0) / 72


def text_height(texts: Iterable[str]) -> float:
    """Of the tallest."""
    return LINE * max((len(text.splitlines()) for text in texts), default=0)


def _tick_label(value: float) -> str:
    return f"{round(value, 12) + 0:,.10g}".replace("-", "\N{MINUS SIGN}")
