"""The syntax report: its figure, and what its template shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ravenry.report.charts import Axis, Chart, Line, line_chart
from ravenry.report.items import MOST_ITEMS, in_turn
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.seeding import generator
from ravenry.syntax.config import SyntaxOptions
from ravenry.syntax.method.counting import Example, History
from ravenry.syntax.method.findings import Findings
from ravenry.syntax.method.items import spelled_out
from ravenry.syntax.method.measures import CATEGORIES, LONGEST_PATH, MEASURES, PATH_KINDS, path_measure
from ravenry.syntax.method.parses import place_of
from ravenry.syntax.report.drawing import draw

_LENGTHS = range(1, LONGEST_PATH + 1)


def _paths_chart(summary: dict[str, dict[str, Any]]) -> Chart:
    def line(name: str, kind: str) -> Line:
        figures = [summary[name]["measures"][path_measure(kind, length)] for length in _LENGTHS]
        return Line(name, _LENGTHS, [own["rate"] for own in figures], [own["interval"] for own in figures])

    panels = {kind.capitalize(): [line(name, kind) for name in summary] for kind in PATH_KINDS}
    return line_chart(panels, Axis("Words in the path", whole=True), Axis("Novel paths", percent=True))


def render(findings: Sequence[Findings], history: History, options: SyntaxOptions, run: Run, **figures: Any) -> str:
    """`figures` are the result's `summary`, `training`, and what is `missing`."""

    def shown(kind: str, examples: Sequence[Example]) -> list[dict[str, Any]]:
        chosen = generator(options.seed, kind).permutation(len(examples))[: options.drawn]
        return [_example(examples[number], history) for number in sorted(chosen)]

    examples = {
        own.model.name: {kind: shown(kind, found) for kind, found in (own.categories | own.samples).items()}
        for own in findings
    }
    groups = [
        [(own.model.name, kind, example) for example in found]
        for own in findings
        for kind, found in (own.categories | own.samples).items()
    ]
    listed = [
        {"model": model, "kind": (CATEGORIES.get(kind) or MEASURES[kind]).title, **_facts(example, history)}
        for model, kind, example in in_turn(groups)[: MOST_ITEMS if options.drawn else 0]
    ]
    return render_page(
        "ravenry.syntax",
        "report.html",
        run,
        options=options,
        measures=MEASURES,
        categories=CATEGORIES,
        examples=examples,
        listed=listed,
        example_count=sum(map(len, groups)),
        chart=_paths_chart(figures["summary"]),
        **figures,
    )


def _example(example: Example, history: History) -> dict[str, Any]:
    return _facts(example, history) | {"drawing": draw(example)}


def _facts(example: Example, history: History) -> dict[str, Any]:
    return {
        "item": _describe(example),
        "had": [_role(had) if example.measure == "dependency_roles" else had for had in history.behind(example)],
        "place": place_of(example.sentence),
        "id": example.sentence.passage_id,
        "text": example.sentence.text,
    }


def _describe(example: Example) -> str:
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
