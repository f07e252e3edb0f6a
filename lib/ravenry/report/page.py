"""Rendering a report: one HTML page with no script and nothing to fetch. All text is escaped."""

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import escape

from ravenry.report import numbers
from ravenry.runtime.record import Run


def render_page(package: str, template: str, run: Run, **values: Any) -> str:
    """Render a template from `package`'s templates folder. It extends `page.html`, which lists the run's record."""
    return _environment(package).get_template(template).render(run=run.as_json(), **values)


def in_iframe(page: str) -> str:
    """The page for a notebook's cell, kept apart from the notebook's own styles."""
    return f'<iframe sandbox srcdoc="{escape(page)}" style="width:100%;height:44rem;border:0"></iframe>'


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("ravenry.report")])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {name: getattr(numbers, name) for name in ("number", "counted", "percent", "decimal")}
    return environment
