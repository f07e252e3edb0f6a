"""Trees and arcs as SVG, with the novel part marked. The report's style sheet colours them."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

from markupsafe import Markup

from ravenry.syntax.method.counting import Example
from ravenry.syntax.method.items import arcs_at
from ravenry.syntax.method.parses import Arcs, Tree

_LETTER, _GAP, _TREE_ROW, _ARC_ROW = 7.4, 14, 36, 21
_CONTEXT_WORDS = 4


@dataclass(eq=False)
class _Node:
    label: str
    first: int
    """The words that it covers run from `first` to `stop`."""
    stop: int
    rule: int | None = None
    children: list[_Node] = field(default_factory=list)
    height: int = 1
    x: float = 0


def draw(example: Example) -> Markup:
    if isinstance(example.parse, Arcs):
        return _draw_arcs(example.parse, arcs_at(example.measure, example.parse, example.position))
    return _draw_tree(example.parse, example.measure, example.position)


def _draw_tree(tree: Tree, measure: str, position: int) -> Markup:
    """A rule is drawn with what lies under it, a tag with its surroundings, and the others whole."""
    nodes = _nodes(tree)
    first, stop = 0, len(tree.words)
    marked = [node for node in nodes if node.rule is None or measure == "constituency_structures"]
    if measure == "cfg_rules":
        top = next(node for node in nodes if node.rule == position)
        marked, first, stop = [top, *top.children], top.first, top.stop
        nodes = nodes[: nodes.index(top) + 1]
    elif measure == "pos_tags":
        marked, (first, stop) = [marked[position]], _around([position], stop)
    nodes = [node for node in nodes if first <= node.first and node.stop <= stop]
    centres, width = _columns(
        [max(_width(w), _width(t)) for w, t in zip(tree.words, tree.tags, strict=True)], first, stop
    )
    floor, chosen = max(node.height for node in nodes) * _TREE_ROW - 20, set(marked)
    shapes = [_text(centres[at], floor + 20, tree.words[at], "word") for at in range(first, stop)]
    for node in nodes:
        node.x = (node.children[0].x + node.children[-1].x) / 2 if node.children else centres[node.first]
        y, style = floor - (node.height - 1) * _TREE_ROW, "new" if node in chosen else ""
        shapes.append(_text(node.x, y, node.label, style))
        for child in node.children:
            bottom = floor - (child.height - 1) * _TREE_ROW - 13
            line = f"M{node.x:.0f} {y + 5}L{child.x:.0f} {y + _TREE_ROW - 13}V{bottom}"
            shapes.append(_path(line, style if child in chosen else ""))
    return _svg(width, floor + 28, shapes)


def _nodes(tree: Tree) -> list[_Node]:
    """Every tag and phrase, children before their parent."""
    if tree.shape is None:
        return [_Node(tag, at, at + 1) for at, tag in enumerate(tree.tags)]
    nodes: list[_Node] = []
    open_nodes, words = [_Node("", 0, 0)], 0
    for token in tree.shape.split():
        if token[0] == "(":
            open_nodes.append(_Node(token[1:], words, words))
            continue
        if token == ")":
            node = open_nodes.pop()
            node.stop, node.rule, node.height = words, len(nodes) - words, 1 + max(c.height for c in node.children)
        else:
            node, words = _Node(token, words, words + 1), words + 1
        open_nodes[-1].children.append(node)
        nodes.append(node)
    return nodes


def _draw_arcs(arcs: Arcs, marked: Collection[int]) -> Markup:
    heads = [head - 1 if head else at for at, head in enumerate(arcs.heads)]
    ends = {*marked, *(heads[at] for at in marked)}
    first, stop = _around(ends, len(heads))
    centres, width = _columns(
        [max(_width(w), _width(a)) for w, a in zip(arcs.words, arcs.labels, strict=True)], first, stop
    )
    shown = [at for at in range(first, stop) if first <= heads[at] < stop]
    reach, levels = [0] * len(heads), {}  # the highest arc so far above the gap after each word
    for at in sorted(shown, key=lambda at: abs(heads[at] - at) or len(heads)):
        left, right = sorted((at, heads[at]))
        levels[at] = 1 + max(reach[left:right] or reach[max(at - 1, 0) : at + 1])
        reach[left:right] = [levels[at]] * (right - left)
    floor = max(levels.values()) * _ARC_ROW + 16
    shapes = [
        _text(centres[at], floor + 16, arcs.words[at], "word" + " new" * (at in ends)) for at in range(first, stop)
    ]
    for at in sorted(shown, key=marked.__contains__):
        x, top, style = centres[at], floor - levels[at] * _ARC_ROW, "new" if at in marked else ""
        start = centres[heads[at]] + (6 if at > heads[at] else -6) * (at != heads[at])
        rise = f"M{start:.0f} {floor}V{top}H{x:.0f}" if at != heads[at] else f"M{x:.0f} {top}"
        shapes.append(_path(f"{rise}V{floor}m-3 -5l3 5l3 -5", style))
        shapes.append(_text((start + x) / 2, top - 4, arcs.labels[at], style))
    return _svg(width, floor + 24, shapes)


def _around(words: Collection[int], length: int) -> tuple[int, int]:
    return max(min(words) - _CONTEXT_WORDS, 0), min(max(words) + _CONTEXT_WORDS + 1, length)


def _columns(widths: list[float], first: int, stop: int) -> tuple[dict[int, float], float]:
    """The centre of each shown word, and their whole width."""
    centres, right = {}, float(_GAP)
    for at in range(first, stop):
        centres[at], right = right + widths[at] / 2, right + widths[at] + _GAP
    return centres, right


def _width(text: str) -> float:
    return _LETTER * sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _text(x: float, y: float, text: str, style: str) -> Markup:
    return Markup('<text x="{:.0f}" y="{:.0f}" class="{}">{}</text>').format(x, y, style, text)


def _path(line: str, style: str) -> Markup:
    return Markup('<path d="{}" class="{}"/>').format(line, style)


def _svg(width: float, height: float, shapes: list[Markup]) -> Markup:
    frame = Markup(
        '<svg class="parse" role="img" width="{0:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" '
        'style="min-width:{2:.0f}px">{3}</svg>'
    )
    return frame.format(width, height, 0.7 * width, Markup().join(shapes))
