"""Telling a list of guesses from one answer with its address, such as Hampstead, London, England."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ravenry.facts.method.grading.labels import REGIONS, appears, stems_of, whole_mentions
from ravenry.facts.method.grading.reply import PAUSES, Reply
from ravenry.facts.method.words import word_set

_JOINT = re.compile(r"(?m)(,? (?:or|and) |, (?:maybe|perhaps) |/|\? |(?:^| )(?:[-*\u2022]|\d\d?[.)]|[A-D]\)) |[,;] )")
_FILLERS = word_set("a an the in it could be either maybe perhaps . ? \u2026") | {"\n"}
_ELABORATIONS = word_set("especially including mainly particularly specifically")
_LONGEST_ITEM = 3


def is_list_of_guesses(reply: Reply, labels: Sequence[str]) -> bool:
    """Whether an `or` ties another name to each right one, or the reply is nothing but a list."""
    if len(pieces := _JOINT.split(reply.text)) == 1:
        return False
    mentions = [one for label in labels for one in whole_mentions(reply, label)]
    right = {at for one in mentions for at in range(*one)}

    def is_tied(at: int, step: int) -> bool:
        near = [own for own in range(at, at + 4 * step, step) if 0 <= own < len(reply.terms)]
        joint, *beyond = [own for own in near if reply.terms[own] not in _FILLERS | {","}] or [at - step]
        return reply.terms[joint] == "or" and any(
            own not in right and (reply.is_name(own) or reply.terms[own].startswith("some")) for own in beyond[:1]
        )

    if mentions and all(is_tied(stop, 1) or is_tied(first - 1, -1) for first, stop in mentions):
        return True
    items = [item for piece in pieces[::2] if (item := Reply(piece, reply.question)).terms]
    if not all(map(_is_bare, items)):
        return False
    rivals = [item for item in items if _is_rival(item, reply, labels)]
    if set(pieces[1::2]) <= {", ", "; "}:
        return len(rivals) > 1 and stems_of(items[-1].text) not in REGIONS
    return bool(rivals) and len(items) - len(rivals) < 2


def _is_bare(item: Reply) -> bool:
    """Whether it is a name, and no sentence."""
    own = [at for at, term in enumerate(item.terms) if term not in _FILLERS]
    is_plain = all(item.is_new(at) and item.terms[at] not in PAUSES | _ELABORATIONS for at in own)
    return 0 < len(own) <= _LONGEST_ITEM and is_plain


def _is_rival(item: Reply, reply: Reply, labels: Sequence[str]) -> bool:
    """A year's rivals are numbers, and a name's are not."""
    is_alike = any(map(str.isdigit, item.text)) == labels[0][0].isdigit()
    is_description = item.text.islower() and not reply.text.islower() and labels[0].istitle()
    return is_alike and not is_description and not any(appears(item, label) for label in labels)
