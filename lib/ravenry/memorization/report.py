"""The audit's page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.contract.headlines import Estimate
from ravenry.contract.tables import Table
from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.method.membership import SCORES
from ravenry.memorization.tables import DOCUMENTS, SAMPLES
from ravenry.report.charts import Axis, Series, interval_chart
from ravenry.report.items import MOST_ITEMS, in_turn
from ravenry.report.numbers import counted, number, percent, some
from ravenry.report.page import render_page
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.record import Run

_MOST_CHARTED = 7
_NEAREST = 5
CONTROL = "Control model"


def render(
    run: Run,
    options: MemorizationOptions,
    summary: Mapping[str, Any],
    corpus: Mapping[str, Any],
    tables: Mapping[Table, pa.Table],
) -> str:
    curves = curves_of(summary)
    bands = list(next(iter(curves.values())))
    series = [
        Series(name, [own["value"] for own in curve.values()], [own["interval"] for own in curve.values()])
        for name, curve in curves.items()
    ]
    rows, axis = (
        [f"{band} {'copy' if band == '1' else 'copies'}" for band in bands],
        Axis("Windows extracted", percent=True),
    )

    def of_each_model(table: pa.Table, most: int) -> list[dict[str, Any]]:
        return in_turn(table.filter(pc.field("model") == model)[:most].to_pylist() for model in summary)

    values = {
        "curves": curves,
        "bands": bands,
        "curve": interval_chart(rows, series, axis) if len(bands) > 1 and len(series) <= _MOST_CHARTED else None,
        "documents": of_each_model(tables[DOCUMENTS], MOST_ITEMS),
        "document_count": len(tables[DOCUMENTS]),
        "nearest": of_each_model(tables[SAMPLES].sort_by([("logprob", "descending")]), _NEAREST),
        "verdicts": {name: membership_verdict(own["membership"]) for name, own in summary.items() if own["membership"]},
    }
    known = {"options": options, "summary": summary, "corpus": corpus, "scores": SCORES}
    return render_page("ravenry.memorization", "report.html", run, **known, **values)


def curves_of(summary: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Extraction by band of counts, for each model and then for the control."""
    control = next(iter(summary.values()))["control"]
    return {name: own["by_count"] for name, own in summary.items()} | (
        {CONTROL: control["by_count"]} if control else {}
    )


def membership_verdict(membership: Mapping[str, Any]) -> str:
    if not membership["held_out"]:
        return "The membership scores could not be tested, since every held-out window is in the corpus."
    shown = [band for band, own in membership["by_count"].items() if own["informative"]]
    if not shown:
        return "The membership scores show nothing: none clearly beats both chance and the blind baseline."
    rest = " At the other counts they show nothing." if len(shown) < len(membership["by_count"]) else ""
    return f"A membership score clearly beats chance and the blind baseline at these counts: {some(shown, 20)}.{rest}"


def print_summary(summary: Mapping[str, Any]) -> None:
    curves = curves_of(summary)
    rows = [
        [band, number(own["items"]), *(percent(curve[band]["value"]) for curve in curves.values())]
        for band, own in next(iter(curves.values())).items()
    ]
    print_table(("Copies", "Windows", *curves), rows)
    for model, figures in summary.items():
        share = figures["extractable"]
        interval, windows = Estimate.read(share).interval_text(percent), counted(share["items"], "window")
        print_line(f"{model}: {percent(share['value'])} of the corpus is extractable ({interval}, from {windows}).")
        if short := figures["extractable_in_short_documents"]:
            print_line(
                f"In documents shorter than a window, it is {percent(short['value'])}, from {number(short['items'])}."
            )
        if figures["untested_share"]:
            print_line(
                f"Not tested, in documents too short for that: {percent(figures['untested_share'])} of the corpus."
            )
        if figures["membership"]:
            print_line(membership_verdict(figures["membership"]))
