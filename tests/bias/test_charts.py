"""The chart kinds that the reports share."""

import math
from xml.etree import ElementTree

import pytest

from ravenry.report.charts import Axis, Series, heat_map, interval_chart, ranked_chart, share_chart

ROWS = ["<script>", "$a$ & \x00b", "空"]
SERIES = [Series("_one", [0.25, None, 0.5], [(0.2, 0.3), None, None]), Series("two", [0.75, None, 0.01])]


def texts(svg):
    return {node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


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
    assert ranked_chart(series, "x", "y", 0.3) == ranked_chart(series, "x", "y", 0.3)
    assert texts(ranked_chart(series, "x", "y")) >= {"up", "down"}
