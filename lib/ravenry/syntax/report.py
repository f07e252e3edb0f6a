"""The syntax report: its figure, and what its template shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ravenry.report.charts import Axis, Line, line_chart
from ravenry.report.page import render_page
from ravenry.runtime.seeding import generator
from ravenry.syntax.counting import Example
from ravenry.syntax.drawing import draw
from ravenry.syntax.items import spelled_out
from ravenry.syntax.measures import CATEGORIES, LONGEST_PATH, MEASURES, PATH_KINDS, path_measure
from ravenry.syntax.parses import place_of

if TYPE_CHECKING:
    from ravenry.syntax.result import SyntaxResult

_LENGTHS = range(1, LONGEST_PATH + 1)


def paths_chart(summary: dict[str, dict[str, Any]]) -> str:
    def line(name: str, kind: str) -> Line:
        figures = [summary[name]["measures"][path_measure(kind, length)] for length in _LENGTHS]
        return Line(name, _LENGTHS, [own["rate"] for own in figures], [own["interval"] for own in figures])

    panels = {kind.capitalize(): [line(name, kind) for name in summary] for kind in PATH_KINDS}
    return line_chart(panels, Axis("Words in the path", whole=True), Axis("Novel paths", percent=True))


def render(result: SyntaxResult, chart: str) -> str:
    def shown(kind: str, examples: Sequence[Example]) -> list[dict[str, Any]]:
        chosen = generator(result.options.seed, kind).permutation(len(examples))[: result.options.drawn]
        return [_example(examples[number], result) for number in sorted(chosen)]

    examples = {
        own.model.name: {kind: shown(kind, found) for kind, found in (own.categories | own.samples).items()}
        for own in result.findings
    }
    return render_page(
        "ravenry.syntax",
        "report.html",
        result.run,
        summary=result.summary,
        training=result.training,
        options=result.options,
        measures=MEASURES,
        categories=CATEGORIES,
        missing=result.not_computed,
        chart=chart,
        examples=examples,
    )


def _example(example: Example, result: SyntaxResult) -> dict[str, Any]:
    return {
        "item": _described(example),
        "had": [_role(had) if example.measure == "dependency_roles" else had for had in result.history.behind(example)],
        "place": place_of(example.sentence),
        "id": example.sentence.passage_id,
        "text": example.sentence.text,
        "drawing": draw(example),
    }


def _described(example: Example) -> str:
    """The item in words. A whole sentence's structure is left to its drawing."""
    first, *rest = (part.strip() for part in example.item)
    match example.measure:
        case "pos_tags":
            return f"{rest[0]} as {first}"
        case "cfg_rules":
            return f"{first} → {spelled_out(tuple(rest))}"
        case "dependency_arcs_labeled":
            return f"{first}({rest[1]}, {rest[0]})"
        case "dependency_arcs_unlabeled":
            return f"{rest[0]} → {first}"
        case "dependency_roles":
            return f"{first} as {_role(rest[0])}"
        case "argument_structures":
            return f"{first} with {rest[0]}"
    return ""


def _role(role: str) -> str:
    return role[1:] if role.startswith("_") else f"head of {role[:-1]}"
