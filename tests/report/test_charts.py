"""The chart kinds that the reports share."""

import csv
import math
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from ravenry.report.charts import Axis, Line, Series, heat_map, interval_chart, line_chart, ranked_chart, share_chart
from ravenry.report.figures import NARROW, WIDE, house_style

ROWS = ["<script>", "$a$ & \x00b", "空"]
SERIES = [Series("_one", [0.25, None, 0.5], [(0.2, 0.3), None, None]), Series("two", [0.75, None, 0.01])]


def texts(chart):
    """Those that it has at both widths."""
    wide, narrow = (
        {node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}
        for svg in (chart.svg, chart.narrow_svg)
    )
    return wide & narrow


def data(chart):
    return list(csv.reader(chart.files()["csv"].decode().splitlines()))


@pytest.mark.parametrize("bars", [False, True])
def test_names_stay_text(bars):
    svg = interval_chart(ROWS, SERIES, Axis("share", percent=True), bars=bars, reference=0.5)
    assert texts(svg) >= {"<script>", "$a$ &  b", "空", "_one", "two", "100%"}


def test_shares_are_written_where_they_fit():
    found = texts(share_chart(ROWS, SERIES, "share"))
    assert found >= {"25%", "75%", "50%"} and "1%" not in found


def test_a_heat_map_tells_infinite_from_missing():
    assert texts(heat_map(["r"], ["a", "b", "c"], [[0.5, None, math.inf]])) >= {"0.50", "–", "∞"}


def test_a_ranked_chart_is_the_same_every_time():
    series = [Series("up", [0.5, 0.1], [(0, 1), None]), Series("down", [])]
    assert ranked_chart(series, "x", "y", 0.3).files() == ranked_chart(series, "x", "y", 0.3).files()
    assert texts(ranked_chart(series, "x", "y")) >= {"up", "down"}


def test_each_kind_is_saved_with_what_it_draws():
    line = line_chart({"p": [Line("=m", [1, 2], [0.5, None], [(0.25, 0.75), None])]}, Axis("n"), Axis("share"))
    assert line.files()["pdf"].startswith(b"%PDF")
    assert data(line) == [
        ["panel", "series", "n", "share", "low", "high"],
        ["p", "'=m", "1", "0.5", "0.25", "0.75"],
        ["p", "'=m", "2", "", "", ""],
    ]
    series = [Series("a", [0.5, -1], [(0, 1), None]), Series("b", [0.25, None])]
    assert data(interval_chart(["r", "s"], series, Axis("x")))[1:4] == [
        ["a", "r", "0.5", "0", "1"],
        ["a", "s", "-1", "", ""],
        ["b", "r", "0.25", "", ""],
    ]
    assert data(share_chart(["r", "s"], series[1:], "x"))[1:] == [["b", "r", "0.25"], ["b", "s", ""]]
    assert data(heat_map(["r"], ["a", "b"], [[0.5, math.inf]]))[1:] == [["r", "a", "0.5"], ["r", "b", "inf"]]
    assert data(ranked_chart(series[:1], "x", "y"))[1:] == [["a", "2", "0.5", "0", "1"], ["a", "1", "-1", "", ""]]


def test_the_callers_style_neither_changes_a_chart_nor_is_changed():
    expected = interval_chart(ROWS, SERIES, Axis("share")).files()
    with matplotlib.rc_context({"axes.facecolor": "black", "figure.autolayout": True, "font.size": 30}):
        assert interval_chart(ROWS, SERIES, Axis("share")).files() == expected
        assert matplotlib.rcParams["font.size"] == 30


def test_matplotlib_is_imported_only_to_draw_and_pyplot_never():
    program = """
import sys
from ravenry.report.charts import heat_map
chart = heat_map(["r"], ["c"], [[1]])
assert "matplotlib" not in sys.modules
chart.files()
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_reference_far_from_the_values_is_in_view():
    series = [Series("a", [5, 6])]
    (axes,) = interval_chart(["r", "s"], series, Axis("x"), reference=0).figure(WIDE).axes
    assert axes.get_xlim()[0] < 0
    (axes,) = ranked_chart(series, "x", "y", overall=9).figure(WIDE).axes
    assert axes.get_ylim()[0] < 0 and axes.get_ylim()[1] > 9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "chart",
    [
        line_chart({"p": [Line("a", [], [])]}, Axis("x", log=True), Axis("y")),
        line_chart({"p": [Line("a", [1, 2], [None, None], [None, None])]}, Axis("x", log=True), Axis("y")),
        line_chart({"p": [Line("a", [1], [0], [(0, 0)])]}, Axis("x", log=True), Axis("y", whole=True)),
        line_chart({"p": [Line("a", [0, 1], [1, math.inf], [(0, math.inf), None])]}, Axis("x", log=True), Axis("y")),
        interval_chart([], [Series("a", [])], Axis("x")),
        interval_chart(["r", "s"], [Series("a", [None, math.inf], [None, (0, math.inf)])], Axis("x")),
        share_chart([], [Series("a", [])], "x"),
        ranked_chart([Series("a", [])], "x", "y"),
    ],
)
def test_empty_missing_and_infinite_values_are_drawn_without_a_warning(chart):
    assert "x" in texts(chart)


LONG = [f"Organisation-{number}/Model-3.1-70B-Instruct, with a long context of facts" for number in range(7)]
MANY = [Series(name, [0.1] * len(LONG)) for name in LONG]


@pytest.mark.parametrize("width", [WIDE, NARROW])
@pytest.mark.parametrize(
    "chart",
    [
        line_chart({name: [Line(name, [1, 2], [0, 1])] for name in LONG[:3]}, Axis("n"), Axis("share", percent=True)),
        interval_chart(LONG, MANY, Axis("The share of the reproduced passages that are in the corpus", percent=True)),
        share_chart(LONG, MANY, "share"),
        heat_map(LONG, LONG, [[0.1] * 7] * 7),
        ranked_chart(MANY, "Structures, from the lowest gap to the highest", "Gap"),
    ],
    ids=["line", "interval", "share", "heat", "ranked"],
)
def test_long_names_stay_inside_the_figure(chart, width):
    with house_style():
        figure = chart.figure(width)
        drawn = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
    assert all(figure.bbox_inches.padded(0.02).contains(*corner) for corner in drawn.corners())
