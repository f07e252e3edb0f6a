"""Reading which choice a reply picks: by its letter, or else by its name."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ravenry.facts.method.grading.labels import Mention, stems_of, whole_mentions
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.grading.verdicts import Asked, Verdict

_LETTER = re.compile(
    r"\W*(?i:(?:option|choice|letter|i(?:'d| would) say|i think(?: it's| it is)?|it's|it is) )?\W*?"
    r"(?:\(([A-Za-z])\)|([A-Za-z])(?=\)|\W*$)"
    r"|([A-Z])(?=[*\"$]*(?:[:,\n]|\.(?! ?[A-Z]\.)| [-\u2013\u2014(]| (?:is|because)\b)))"
)
_MORE_LETTERS = re.compile(r"[^\w\n]*(?:,|or|and|/)[^\w\n]*[A-Z]\W*(?:$|or\b|and\b)")
_LETTERED_LINE = re.compile(r"(?m)^[^\w\n]*[A-Z](?:[).:]|$)")


def letter_in(text: str, choices: Sequence[str]) -> Verdict | int | None:
    """The position that the text starts by stating. A choice that looks like a letter, as C does, is no letter."""
    stated = _LETTER.match(text)
    if not stated or any(text.lstrip("* ").startswith(own) and (len(own) > 2 or own == text) for own in choices):
        return None
    if _MORE_LETTERS.match(text, stated.end(stated.lastindex or 0)) or len(_LETTERED_LINE.findall(text)) > 1:
        return Verdict.malformed("several_choices")
    position = ord(stated[stated.lastindex or 0].upper()) - ord("A")
    return position if position < len(choices) else None


def grade_choice(text: str, asked: Asked) -> Verdict:
    """`text` and the labels of `asked` are respelled alike."""
    named = _named(Reply(text, asked.question), asked)
    if len({asked.choices[at] for at in named}) > 1 and not all(is_true(asked, at) for at in named):
        return Verdict.malformed("several_choices")
    return picked(asked, named[0], "choice_named") if named else Verdict.malformed("no_choice")


def picked(asked: Asked, position: int, rule: str) -> Verdict:
    return Verdict.of(is_true(asked, position), rule, position)


def is_true(asked: Asked, position: int) -> bool:
    """A true answer that is one of the choices to the letter is only that one."""
    choice = asked.choices[position]
    inexact = (own for own in asked.answers if own not in asked.choices)
    return choice in asked.answers or stems_of(choice) in map(stems_of, inexact)


def _named(reply: Reply, asked: Asked) -> list[int]:
    """The longer of two overlapping names wins. Choices that differ only in signs or case must appear as written."""
    keys, squeezed = list(map(stems_of, asked.choices)), "".join(reply.text.split())
    found: list[tuple[int, Mention]] = []
    for position, choice in enumerate(asked.choices):
        if keys.count(keys[position]) == asked.choices.count(choice) or "".join(choice.split()) in squeezed:
            labels = [choice, *asked.aliases] if asked.aliases and is_true(asked, position) else [choice]
            found += [(position, one) for label in labels for one in whole_mentions(reply, label)]
    return [
        position
        for position, one in found
        if not any(one != other and other.first <= one.first and one.stop <= other.stop for _, other in found)
        and not reply.is_denied(*one)
    ]
