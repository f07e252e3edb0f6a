"""Rendering a report: one HTML page that fetches nothing, and its charts as files. All text is escaped."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Mapping
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from ravenry.report import messages, numbers
from ravenry.report.figures import Chart
from ravenry.report.items import ItemList
from ravenry.report.sources import SourceName, meta_in_words
from ravenry.runtime.record import HALF_CHARACTERS, Run
from ravenry.runtime.results import Draft

if TYPE_CHECKING:
    from jinja2 import Environment

_LONGEST_FILE_NAME = 80
_NOT_LEFT_OUT = HALF_CHARACTERS, "files_already_indexed"
_charts_of_page: ContextVar[dict[str, Chart]] = ContextVar("charts_of_page")
"""Imported macros cannot see the values of the page that is being rendered."""
_corpus_root: ContextVar[str | None] = ContextVar("corpus_root")


class Report(str):
    """A page's HTML, with the charts that it shows, by the name of their files."""

    charts: dict[str, Chart]

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def render_page(package: str, template: str, run: Run, **values: Any) -> Report:
    """Render a template from `package`'s templates folder. It extends `page.html`, which lists the run's record."""
    charts: dict[str, Chart] = {}
    _charts_of_page.set(charts)
    corpus = run.inputs.get("corpus")
    _corpus_root.set(corpus.get("root") if isinstance(corpus, dict) else None)
    report = Report(_environment(package).get_template(template).render(run=run.as_json(), **values))
    report.charts = charts
    return report


def write_report(draft: Draft, report: str) -> None:
    """Write `report.html`, and under `figures/` each of its charts as SVG and PDF, with its data as CSV."""
    draft.write_text("report.html", report)
    for name, chart in report.charts.items() if isinstance(report, Report) else ():
        for extension, content in chart.files().items():
            draft.write_bytes(f"figures/{name}.{extension}", content)


def in_iframe(page: str) -> str:
    """The page for a notebook's cell, kept apart from the notebook's own styles and data."""
    style = "width:100%;height:44rem;border:0"
    return f'<iframe sandbox="allow-scripts allow-downloads" srcdoc="{escape(page)}" style="{style}"></iframe>'


def _keep_chart(chart: Chart, name: str | None) -> str:
    """Note a chart that the page shows. Returns a name for its files that no other chart has."""
    charts = _charts_of_page.get()
    stem = "-".join(re.findall(r"[a-z0-9]+", (name or chart.description).lower()))[:_LONGEST_FILE_NAME] or "chart"
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(charts) + 2))]
    charts[free := next(one for one in names if one not in charts)] = chart
    return free


def _css_text(content: str) -> Markup:
    """Text or markup as a string of CSS, in which nothing can end the string or the style sheet."""
    text = escape(content).striptags()
    return Markup('"' + re.sub(r"[^\w .,:]", lambda found: f"\\{ord(found[0]):06x} ", text) + '"')


def _left_out(skipped: Mapping[str, int]) -> str:
    counts = {kind: count for kind, count in skipped.items() if count and kind not in _NOT_LEFT_OUT}
    return ", ".join(f"{kind.replace('_', ' ')} ({count:,})" for kind, count in counts.items())


@cache
def _environment(package: str) -> Environment:
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined  # a count or a trace may need no page

    loader = ChoiceLoader([PackageLoader(package), PackageLoader("ravenry.report")])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {name: getattr(numbers, name) for name in ("number", "counted", "percent", "decimal")}
    environment.filters |= {"prose": messages.prose, "grouped": messages.grouped, "meta_in_words": meta_in_words}
    environment.filters |= {"css_text": _css_text, "left_out": _left_out}
    environment.globals.update(source_name=lambda source: SourceName.of(source, _corpus_root.get()))
    script = files("ravenry.report").joinpath("templates/page.js").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(item_list=ItemList, keep_chart=_keep_chart, script=script, script_hash=script_hash)
    return environment
