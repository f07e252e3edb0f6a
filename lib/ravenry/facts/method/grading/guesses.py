"""Telling a list of guesses from one answer with its address, such as Hampstead, London, England."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.words import FUNCTION_WORDS, Mention, Names, word_set

REGIONS = Names(re.split(r", |,?\n", files(__package__).joinpath("regions.txt").read_text("utf-8").strip()))
"""Countries, continents and the states of a few federations."""

_FILLERS = word_set(
    "a an the in at of on to for either else maybe perhaps possibly probably likely even also so thereabouts "
    "nearby near around well sure course actually hmm okay sorry unfortunately"
)
_HEDGES = word_set("maybe perhaps possibly alternatively")
_ELABORATIONS = word_set("especially for including mainly namely notably particularly primarily specifically")
_NUMBERING = re.compile(r"(?m)^[ \t]*(\d{1,2}|[A-Da-d])[.)] |[ (]([1-9A-Da-d])\) ")
_BULLET = re.compile(r"\n[ \t]*[-*\u2022] ")
_LONGEST_ITEM = 4


class _Item(NamedTuple):
    joint: str
    """What ties it to the item before: `or`, `and`, `maybe`, a comma, a bullet, or nothing."""
    places: list[int]


def is_among_guesses(reply: Reply, mention: Mention, right: Sequence[Mention], proper: bool) -> bool:
    """Whether the mention is one item of a list whose others are not `right`. A `proper` name has a capital."""
    inside = {at for one in right for at in range(one.first, one.stop)}
    items = _items(reply, {at for one in right for at in range(one.first + 1, one.stop)}, inside)
    first = last = next(number for number, item in enumerate(items) if mention.first in item.places)
    while first and items[first].joint and _is_bare(reply, items[first], inside):
        first -= 1
    if items[last].places[-1] in inside:
        while last + 1 < len(items) and items[last + 1].joint and _is_bare(reply, items[last + 1], inside):
            last += 1
    listed = items[first : last + 1]
    rivals = [item for item in listed if inside.isdisjoint(item.places) and _is_rival(reply, item, mention, inside)]
    joints = {item.joint for item in listed[1:] if item in rivals or not inside.isdisjoint(item.places)}
    if "or" in joints or "bullet" in joints:
        return bool(rivals)
    if proper and reply.is_capital(mention.first):  # what follows "Prague," in lower case describes it
        rivals = [item for item in rivals if reply.is_capital(item.places[-1])]
    if not rivals:
        return False
    if "maybe" in joints:
        return True
    if "and" in joints:
        return len(rivals) > 1 or (len(listed) == len(items) and _is_bare(reply, listed[0], inside))
    is_address = _is_region(reply, listed[-1]) and not _is_region(reply, listed[0])
    return len([item for item in rivals if _is_bare(reply, item, inside)]) > 1 and not is_address


def _items(reply: Reply, continuing: set[int], inside: set[int]) -> list[_Item]:
    numbers = {found.start(found.lastindex or 0) for found in _NUMBERING.finditer(reply.text)}
    items: list[_Item] = []
    joint = None
    for at, term in enumerate(reply.terms):
        gap = reply.gaps[at]
        if at not in inside and reply.words[at].start in numbers:
            joint = "bullet"
        elif at not in inside and term in ("or", "and"):
            joint = term
        else:
            if joint is None and at not in continuing:
                joint = _joint(gap, term)
            if joint is not None or not items:
                items.append(_Item(joint or "", []))
            items[-1].places.append(at)
            joint = None
    return items


def _joint(gap: str, term: str) -> str | None:
    if _BULLET.search(gap):
        return "bullet"
    if re.search(r"[.:!?()\u2014]|\n\s*\n", gap):
        return "or" if gap.strip() == "?" else ""
    if re.search(r"[,;\n|]", gap):
        return "maybe" if term in _HEDGES else "" if term in _ELABORATIONS else ","
    return "or" if "/" in gap else None


def _own_words(reply: Reply, item: _Item, inside: set[int]) -> list[str]:
    return [reply.terms[at] for at in item.places if at not in inside and reply.terms[at] not in _FILLERS]


def _is_bare(reply: Reply, item: _Item, inside: set[int]) -> bool:
    """Whether it is just a name, and not a sentence."""
    own = _own_words(reply, item, inside)
    if not inside.isdisjoint(item.places):
        return not own
    return len(own) <= _LONGEST_ITEM and FUNCTION_WORDS.isdisjoint(own)


def _is_rival(reply: Reply, item: _Item, mention: Mention, inside: set[int]) -> bool:
    own = _own_words(reply, item, inside)
    if not own or reply.asked.issuperset(own) or reply.is_negated(item.places[-1]):
        return False
    after = item.places[-1] + 1
    if "\n" in reply.gaps[item.places[0]] and ":" in "".join(reply.gaps[after : after + 1]):  # a line's heading
        return False
    if mention.name.isdecimal():  # a year's rivals are years, and not its day and month
        return own[-1].isdecimal() and len(own[-1]) == len(mention.name)
    return not any(word.isdecimal() for word in own) and own[-1] not in FUNCTION_WORDS - {"us"}


def _is_region(reply: Reply, item: _Item) -> bool:
    words = [reply.words[at] for at in item.places]
    return any(found.stop == len(words) for found in REGIONS.find(reply.text, words))
