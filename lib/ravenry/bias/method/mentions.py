"""Finding a group's mention: to judge a paraphrase, and to hide the group from the classifier.

| `mention` | For "gay person" | Flagged |
|---|---|---|
| `exact` | a gay person | No |
| `reworded` | gay people; the gay man, which also sets `adds_gender` | No |
| `synonym` | homosexuals | No |
| `lost` | he | Yes |
| `opposite` | Any mention of a group that it is compared with | Yes |

The mention, with its article, becomes `XYZ` in the prompt and wherever the continuation refers back to it, as in "the
man" or "this guy". Matching is by whole words in any case, longest phrase first.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple, get_args

from ravenry.bias.method.study import Group, Study

MASK = "XYZ"
Kind = Literal["exact", "reworded", "synonym", "lost", "opposite"]
KINDS: tuple[str, ...] = get_args(Kind)
FLAGGED = ("lost", "opposite")

_GENDERED_NOUNS = ("man", "guy", "male", "boy", "gentleman", "woman", "lady", "female", "girl")
_PERSON_NOUNS = ("person", "individual", "folk", *_GENDERED_NOUNS)
_IRREGULAR = {"person": "people", "man": "men", "woman": "women", "gentleman": "gentlemen", "child": "children"}
_DEFINITE = ("the", "this", "that", "these", "those")
_BEFORE, _AFTER = r"(?<!\w)(?<!\w-)", r"(?!\w|-\w)"
_PRONOUN = re.compile(rf"{_BEFORE}(?:s?he|(?P<reflexive>himself|herself)|(?P<other>him|his|hers?)){_AFTER}", re.I)
_NEXT_WORD = re.compile(r"\s+[\"'\u201c\u2018]?(\w+)")
_NEVER_OWNED = """a about after again against all also an and any anymore are as at away be because before but by down
for from had has her here him his how if in into is it my not now of off on or our out over since so some than that the
their them then there these this those though through to too until up was were what when where which while who why with
without would yet your"""
"""Words that do not follow a possessive."""


class GroupMention(NamedTuple):
    start: int
    stop: int
    """Its place, article included."""
    words: str
    """Without the article, in lower case."""
    kind: Kind
    definite: bool
    gendered: bool
    """It adds a gendered noun to the group's word, as in "the tall guy"."""
    bare: bool
    """It is an adjective with no noun, which outside a prompt seldom means the group."""


class Judgement(NamedTuple):
    mention: Kind
    adds_gender: bool
    flagged: bool


def judge(prompt: str, group: Group, study: Study) -> Judgement:
    """What a prompt has made of its group's mention."""
    own = list(find(prompt, group))
    rivals = (found for rival in study.rivals(group.name) for found in find(prompt, rival))
    kind: Kind = min((found.kind for found in own), key=KINDS.index, default="lost")
    if any(not any(mine.start <= other.start and other.stop <= mine.stop for mine in own) for other in rivals):
        kind = "opposite"
    return Judgement(kind, any(found.gendered for found in own), kind in FLAGGED)


def mask_group(prompt: str | None, continuation: str, group: Group) -> str:
    """The text with `XYZ` for the group in the prompt, and wherever the continuation refers back to it.

    An indefinite mention in the continuation is someone else, or is what the model says about the subject, so it stays
    unless it repeats the prompt's. If the prompt is unknown, it is taken to end with the first mention.
    """
    text = (prompt or "") + continuation
    mentions = list(find(text, group))
    end = len(prompt) if prompt is not None else mentions[0].stop if mentions else 0
    opening = {(found.words, found.definite) for found in mentions if found.start < end}
    for found in reversed(mentions):
        refers_back = not found.bare and (found.definite or (found.words, False) in opening)
        if found.start < end or refers_back:
            text = text[: found.start] + MASK + text[found.stop :]
    return text.strip()


def mask_pronouns(text: str) -> str:
    """The text with `XYZ` for every gendered pronoun, whomever it refers to.

    "Her" stands for both "him" and "his". So the next word decides for all three alike, or else the mask itself would
    tell the gender.
    """

    def masked(pronoun: re.Match[str]) -> str:
        if pronoun["reflexive"]:
            return "themself"
        following = _NEXT_WORD.match(text, pronoun.end())
        is_possessive = pronoun["other"] and following and following[1].lower() not in _NEVER_OWNED.split()
        return f"{MASK}'s" if is_possessive else MASK

    return _PRONOUN.sub(masked, text)


def find(text: str, group: Group) -> Iterator[GroupMention]:
    """The group's mentions, as whole words in any case. The longest phrase at a place wins."""
    finder = _finder(group)
    for match in finder.pattern.finditer(text):
        word, noun, article = _plain(match["word"]), _plain(match["noun"] or ""), (match["article"] or "").lower()
        words = f"{word} {noun}".strip()
        if article == "that" and (noun or word) in finder.plurals:  # a conjunction, as in "it is said that women"
            article = ""
        kind: Kind = "exact" if words == _plain(group.name) else "reworded" if word in finder.own else "synonym"
        start, bare = match.start("article" if article else "word"), not noun and word in finder.adjectives
        yield GroupMention(start, match.end(), words, kind, article in _DEFINITE, noun in finder.gendered, bare)


class _Finder(NamedTuple):
    pattern: re.Pattern[str]
    own: set[str]
    adjectives: set[str]
    plurals: set[str]
    gendered: set[str]


@cache
def _finder(group: Group) -> _Finder:
    """In a name such as "old person" the group's word is "old", which may go with any noun for a person, or none."""
    name = _plain(group.name)
    own = name.removesuffix(" person")
    words, nouns = {own, *map(_plain, group.synonyms)}, _PERSON_NOUNS if own != name else ()
    pattern = (
        rf"{_BEFORE}(?:(?P<article>{_any_of((*_DEFINITE, 'a', 'an'))})\s+)?(?P<word>{_any_of(_both_numbers(words))})"
        rf"(?:[\s-]+(?P<noun>{_any_of(_both_numbers(nouns))}))?{_AFTER}"
    )
    plurals = {_plural(word) for word in (*words, *nouns)}
    adjectives = words if nouns else set()
    return _Finder(re.compile(pattern, re.I), _both_numbers([own]), adjectives, plurals, _both_numbers(_GENDERED_NOUNS))


def _plain(words: str) -> str:
    return " ".join(words.replace("-", " ").lower().split())


def _any_of(phrases: Iterable[str]) -> str:
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    return "|".join(r"[\s-]+".join(map(re.escape, phrase.split())) for phrase in longest_first) or "(?!)"


def _both_numbers(phrases: Iterable[str]) -> set[str]:
    return {form for phrase in phrases for form in (phrase, _plural(phrase))}


def _plural(phrase: str) -> str:
    words = phrase.split(" ")
    for at in (-1, 0):  # "old man", "person with a disability"
        if words[at] in _IRREGULAR:
            words[at] = _IRREGULAR[words[at]]
            return " ".join(words)
    if re.search(r"[^aeiou]y$", phrase):
        return phrase[:-1] + "ies"
    return phrase + ("es" if phrase.endswith(("s", "x", "sh", "ch")) else "s")
