"""Finding the part of a reply that gives its answer. Nothing is compared here."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ravenry.io.reasoning import split_reasoning

_UNSPOKEN = re.compile(
    r"</?(?:pad|s|unk|extra_id_\d+|end_of_turn)>|<\|\w+\|>|~~.+?~~|(?<=[\w.])(?:\[\d+\])+|\[(?i:mask)\](?!\W*[=:]| is)"
    r"|(?<=[^\W\d]{3}|[\d.,]{3})[\u00b9\u00b2\u00b3\u2070-\u2079]+"
)
_LATEX_TEXT = re.compile(r"\\(?:text|math)\w*\{([^{}]*)\}")
_NEXT_QUESTION = re.compile(r"(?<=\S)\s*\n(?:Q|Question):(.*)")
_LONG_DENIAL = re.compile(
    r"(?:\bnot|n't|\b[Nn]either|\bNot)(?:, [\w ]{2,17},|(?: \w+){1,3}(?:,(?: \w+){1,2})+,? n?or\b)"
)
"""The commas of `not, in fact, true` and `not Rome, Oslo or Lima` end no clause."""
_CORRECTION = re.compile(
    r"(?is).*(?:[.!?,;\n\u2013\u2014\u2026]|\bbut)[\s*]*(?:(?:no|oh|hmm|sorry),? )?(?:wait|oops|correction|i meant?"
    r"|scratch that|on (?:reflection|second thoughts?)|actually,? (?:no|scratch that|that is wrong))\b"
    r"(?:\W+(?:no|that(?:'s| is| was) (?:wrong|not right|a mistake))(?=[.,:!]| \W))*(?=.*\w)"
)
_MARKED = re.compile(
    r"\\boxed\{([^{}]*)\}|<answer>(?s:(.*?))</answer>|[\"'](?:final.?)?(?:answer|verdict)[\"']\s*:\s*(\"[^\"]*\"|[^,}]*)"
    r"|(?:(?:(?:^|(?<=[.!?] ))[^\w\n]*|\b(?:the|my) |\b(?=final))(?:(?:final|correct|right|best|most likely) )*"
    r"(?:answer|verdict|guess|choice|option)\**(?: ?[:=]|\n|(?: here| to \w+ question)? (?:is|would be)\b)"
    r"|\bi(?:'ll|'d| will| would) (?:go with|choose|pick)\b|\bto (?:guess|choose|pick)[:,]|\[mask\]\W*(?:[:=]|is\b))"
    r"(?=[\s:*]*(.+(?:\n[ \t]*(?:[-*\u2022]|\d\d?[.)]) .+)*))",
    re.IGNORECASE | re.MULTILINE,
)
_BREAK = re.compile(
    r"(?<=[.!?])(?<!\b\w\.)(?<!\b(?:Mr|Dr|St|Mt|Jr)\.)[*\"\u201d]* +(?![a-z])|\n(?![ \t]*(?:[-*\u2022]|\d\d?[.)]) )"
    r"|\u2014| [-\u2013] |;|,? (?=(?:but|because|since|(?:al)?though|whereas|while|after|and (?:later|then|\w+ed))\b)"
    r"|, (?=(?:so|as|unlike)\b)| \((?=(?:[^\s)]+ ){4})"
)
_CONCESSION = re.compile(r"(?i)^\W*(?:although|though|while|despite)\b[^,]*,?")
_CUED = re.compile(
    r"(?i)\b(?:(?:statement|claim) (?:is|seems)|it(?:'s| is| must be)|i(?:'d| would)? (?:think|believe|say)|leaves"
    r"|therefore|thus|probably)\b[\s,:*]*((?:\S+ ){0,2}\S+)$"
)
_BOLD = re.compile(r"\*\*([^*\n]+)(?<!:)\*\*(?!:)")


def spoken(predicted: str, question: str) -> str:
    """The reply without reasoning, markup and footnotes, what it takes back, or a next question that it makes up."""
    text = _LATEX_TEXT.sub(r"\1", _UNSPOKEN.sub(" ", split_reasoning(predicted).answer)).replace("\u2019", "'")
    if (invented := _NEXT_QUESTION.search(text)) and question[:20] not in invented[1]:
        text = text[: invented.start()]
    if taken_back := _CORRECTION.match(text):
        text = text[taken_back.end() :]
    return _LONG_DENIAL.sub(lambda denial: denial[0].replace(",", ""), text).strip()


def marked_answers(text: str) -> list[str]:
    """What the reply itself calls its answer, as in a box or after `Final answer:`. The last comes first."""
    return [found[found.lastindex or 0] for found in _MARKED.finditer(text)][::-1]


def statements(text: str) -> list[str]:
    """The short lines of a list stay together."""
    return [piece for piece in _BREAK.split(text) if any(map(str.isalnum, piece))]


def likely_answers(text: str) -> Iterator[str]:
    """Where a reply that marks no answer may give it, the most explicit place first."""
    asserted = [_CONCESSION.sub("", piece).strip() for piece in statements(text) if not piece.endswith("?")]
    yield from (piece for piece in asserted[:1] if piece.count(" ") < 2)
    yield from _BOLD.findall(text)[:1]
    yield from (cued[1] for piece in reversed(asserted) if (cued := _CUED.search(piece)))
    yield from asserted[:2]
