"""Messages that were written for the terminal, as the page shows them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup, escape

_SENTENCE_END = re.compile(r"(?<!\bal\.)(?<=[.?])\s+(?=[A-Z`-])")
_MOST_IN_SIGHT = 3


class Group(NamedTuple):
    """Messages that differ only in their first sentence, or in their numbers."""

    findings: list[str]
    """The first sentences of the first few."""
    further_findings: list[str]
    advice: list[str]


def grouped(messages: Iterable[str]) -> list[Group]:
    alike: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for message in dict.fromkeys(messages):
        finding, advice, *_ = *_SENTENCE_END.split(message, maxsplit=1), ""
        alike[re.sub(r"\d[\d,.]*", "0", advice or finding)].append((finding, advice))
    groups = []
    for own in alike.values():
        findings, advice_of_each = (list(dict.fromkeys(filter(None, part))) for part in zip(*own, strict=True))
        groups.append(Group(findings[:_MOST_IN_SIGHT], findings[_MOST_IN_SIGHT:], advice_of_each))
    return groups


def prose(message: str) -> Markup:
    """What stands between backticks, and every flag, is set as code."""
    code = re.compile(r"`([^`]+)`|(?<![\w-])(--[a-z][a-z0-9-]*)")
    return Markup(code.sub(lambda found: f"<code>{found[1] or found[2]}</code>", str(escape(message))))
