"""Finding a label in a reply: whole, or by the share of its words that the reply has."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from rapidfuzz.distance import OSA

from ravenry.facts.method.grading.reply import PAUSES, Reply, stem
from ravenry.facts.method.grading.values import MONTH_OR_DAY
from ravenry.facts.method.words import FUNCTION_WORDS, WORD, key_of, word_set

_TELLING = word_set("north south east west northern southern eastern western new upper lower left right non")
_GLOSS = re.compile(r"(.+?) \((.+)\)")
_NUMERAL = re.compile(r" (?:[A-Z]|[IVX]+)$")
"""It tells vitamin A or Henry VIII from its like."""
_INITIAL = re.compile(r"\b[A-Z](?:$|\.(?=.*[a-z]{3}))")
_LETTERS_PER_TYPO = 5


class Mention(NamedTuple):
    first: int
    stop: int


class Overlap(NamedTuple):
    share: float
    """Of the label's words."""
    against: str | None
    """A rule that forbids crediting them."""
    places: list[int]


@lru_cache(1 << 16)
def stems_of(label: str) -> tuple[str, ...]:
    return tuple(map(stem, key_of(label).split())) if WORD.search(label) else ()


REGIONS = set(
    map(stems_of, re.split(r", |,?\n", files(__package__).joinpath("regions.txt").read_text("utf-8").strip()))
)
"""Countries, continents and the states of a few federations."""


def spellings(label: str) -> list[str]:
    """`adenosine triphosphate (ATP)` is also the first part alone, and its abbreviation. A hyphen may be left out."""
    gloss = _GLOSS.fullmatch(label)
    if gloss:
        return [label, gloss[1], *[gloss[2]] * gloss[2].isupper()]
    return [label, label.replace("-", "")] if re.search("[a-z]-[a-z]", label) else [label]


def whole_mentions(reply: Reply, label: str) -> Iterator[Mention]:
    """Marks and `the` may stand between its words. A repeat of the question is none, unless that offers a choice."""
    wanted = stems_of(label)
    for first in (at for at, own in enumerate(reply.stems) if own == wanted[0]) if wanted else ():
        near = range(first, min(first + 3 * len(wanted), len(reply.stems)))
        places = [at for at in near if at == first or not (reply.stems[at] in PAUSES or reply.stems[at] == "the")]
        if tuple(reply.stems[at] for at in places[: len(wanted)]) == wanted:
            stop = places[len(wanted) - 1] + 1
            is_repeat = " or " not in reply.question and reply.is_copied(first, stop)
            if not is_repeat and (len(wanted) > 1 or _is_meant(reply, label, first)):
                yield Mention(first, stop)


def is_other_name(reply: Reply, mention: Mention) -> bool:
    """Whether a name is part of another, as Sudan is of South Sudan, and York of New York."""
    first, stop = mention
    wider = (reply.stems[max(first - 1, 0) : stop], reply.stems[first : stop + 1])
    is_region = any(len(own) > stop - first and tuple(own) in REGIONS for own in wider)
    return is_region or (
        first > 0 and reply.written[first - 1] in ("New", "non") and not reply.is_asked(first - 1, first)
    )


def appears(reply: Reply, label: str) -> bool:
    return bool(overlap(reply, label).share) or any(whole_mentions(reply, label))


def overlap(reply: Reply, label: str) -> Overlap:
    """The words of the question do not count, and nor do function words."""
    stems, numeral = stems_of(_INITIAL.sub("", f"{label} ")), _NUMERAL.search(label)
    wanted = [own for own in stems if own not in FUNCTION_WORDS or (numeral and own == stems[-1])]
    own = {one for one in wanted if f" {one} " not in reply.question}
    places = [at for at, one in enumerate(reply.stems) if one in own]
    missing = own.difference(reply.stems)
    if not places:
        return Overlap(0, None, places)
    share = 1 - len(missing) / len(own)
    if any(one[-1].isdigit() and not MONTH_OR_DAY.fullmatch(one) for one in missing):
        return Overlap(share, "other_value", places)
    if numeral and stems[-1] in missing and (len(stems) == 2 or _NUMERAL.search(reply.text.rstrip("."))):
        return Overlap(share, "other_name", places)
    is_name = label.removeprefix("the ")[:1].isupper()
    against = [rule for at in places if (rule := _replacement(reply, at, wanted, missing, is_name))]
    return Overlap(share, against[0] if len(against) >= len(places) / len(own - missing) else None, places)


def corrected(reply: Reply, label: str, typos: int) -> str | None:
    """The reply's text with a misspelling of the label put right. Numbers are never misspelled."""
    name = key_of(label)
    allowed, size = min(typos, len(name) // _LETTERS_PER_TYPO), name.count(" ") + 1
    for first in range(len(reply.terms)) if allowed and not re.search(r"\d", name) else ():
        written = " ".join(reply.terms[first : first + size])
        if written[0] == name[0] and OSA.distance(name, written) <= allowed:
            return " ".join([*reply.written[:first], label, *reply.written[first + size :]])
    return None


def _replacement(reply: Reply, at: int, wanted: list[str], missing: set[str], is_name: bool) -> str | None:
    """The rule that applies if this word belongs to something else, as University does in University of Oxford."""
    is_weak_name = is_name and 2 * len(missing) >= len(wanted)
    if is_weak_name and reply.written[at].islower() and not reply.text.islower():
        return "other_name"
    for step in (-1, 1):
        place, beside = wanted.index(reply.stems[at]) + step, at + step
        beside += step * any(word == "of" or _INITIAL.fullmatch(word) for word in reply.written[max(beside, 0) :][:1])
        if not 0 <= beside < len(reply.stems) or (other := reply.stems[beside]) in wanted:
            continue
        is_in_place = 0 <= place < len(wanted) and wanted[place] in missing
        if is_in_place and MONTH_OR_DAY.fullmatch(other):
            return "other_value"
        is_word = reply.is_new(beside) and not other[0].isdigit() and not _is_short_form(reply, beside, missing)
        is_name_too = is_word and reply.is_name(beside) and ((is_name and is_in_place) or is_weak_name)
        if is_name_too or (is_in_place and (reply.terms[beside] in _TELLING or (is_word and len(reply.terms) < 5))):
            return "other_name"
    return None


def _is_short_form(reply: Reply, at: int, missing: set[str]) -> bool:
    """As Dave is of David, and M.S. of two names. One wrong letter is allowed too."""
    word = reply.stems[at]
    if "." in reply.written[at]:
        return {own[0] for own in missing} >= set(word)
    return any(
        (own[:3] == word[:3] and len(min(own, word, key=len)) < 5) or OSA.distance(own, word) < 2 for own in missing
    )


def _is_meant(reply: Reply, label: str, at: int) -> bool:
    """Tell the name A from the article, and the code IN from the preposition."""
    if reply.terms[at] not in FUNCTION_WORDS or len(reply.terms) == 1:
        return True
    if len(label) > 1 and label.isupper():
        return reply.written[at].isupper()
    is_capital = reply.written[at][0].isupper() and bool(reply.preceding(at))
    return is_capital or reply.following(at)[:1] in ([], ["is"], ["or"])
