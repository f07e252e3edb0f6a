"""RAVEN's `.syntax_report` file, with its headings and columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ravenry.syntax.method.counting import Example, History
from ravenry.syntax.method.findings import Findings
from ravenry.syntax.method.items import spelled_out
from ravenry.syntax.method.measures import CATEGORIES, LONGEST_PATH, MEASURES, path_measure
from ravenry.syntax.originals.parsed import write_arcs

_HEADINGS = {
    "pos_tags": ("POS tags", "POS tags"),
    "cfg_rules": ("CFG rules", "CFG rules"),
    "pos_sequences": ("POS sequences", "POS sequences"),
    "constituency_structures": ("constituency structures", "constituency structures"),
    "dependency_arcs_labeled": ("dependency arcs (labeled)", "dependency arcs"),
    "dependency_arcs_unlabeled": ("dependency arcs (unlabeled)", "dependency arcs (unlabeled)"),
    "dependency_roles": ("dependency relations", "dependency relations"),
    "argument_structures": ("dependency argument structures", "argument structures"),
}
"""Each measure's name above its figure, and above its examples."""
_OWN_HEADINGS = {"novel_nouns": "nouns", "novel_verbs": "verbs", "unary_binary_rules": "unary and binary CFG rules"}
_PATH_HEADINGS = {"labeled": "dependency paths", "unlabeled": "unlabeled dependency paths"}


def report_lines(findings: Findings, figures: Mapping[str, Any], history: History) -> Iterator[str]:
    for measure, (title, examples_title) in _HEADINGS.items():
        if measure == "dependency_roles":
            yield from _path_lines(figures)
        yield f"Novel {title}:\t{_figure(figures[measure])}\n\n"
        yield from _listed(examples_title, findings.samples.get(measure, ()), history)
        if measure == "dependency_arcs_labeled":
            yield "\n\n"
        for name in (name for name, category in CATEGORIES.items() if category.measure == measure):
            yield "\n"
            heading = _OWN_HEADINGS.get(name, f"{examples_title} - {name.replace('_', ' ')}")
            yield from _listed(heading, findings.categories.get(name, ()), history)
        yield "\n\n"


def _path_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    for kind, heading in _PATH_HEADINGS.items():
        yield f"Novel {heading}:\n"
        yield from (f"Length {n}:\t{_figure(figures[path_measure(kind, n)])}\n" for n in range(1, LONGEST_PATH + 1))
        yield "\n\n"


def _figure(figure: Mapping[str, Any]) -> str:
    if "not_computed" in figure:
        return f"not computed\t{figure['not_computed']}"
    return f"{'null' if figure['rate'] is None else figure['rate']}\t{figure['novel']}\t{figure['total']}"


def _listed(heading: str, examples: Sequence[Example], history: History) -> Iterator[str]:
    yield f"Examples of novel {heading}:\n"
    for example in examples:
        yield "\t".join(_columns(example, history)) + "\n"


def _columns(example: Example, history: History) -> list[str]:
    sentence = example.sentence
    if example.measure == "pos_tags":
        return [*example.item, sentence.text, ",".join(history.behind(example))]
    by_arcs = MEASURES[example.measure].layer == "arcs"
    parses = map(write_arcs, sentence.arcs) if by_arcs else (tree.brackets() for tree in sentence.trees)
    frames = [" ".join(history.behind(example))] if example.measure == "argument_structures" else []
    return [spelled_out(example.item), sentence.text, "&".join(parses), *frames]
