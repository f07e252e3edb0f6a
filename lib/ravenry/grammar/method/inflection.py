"""The forms of English nouns and verbs, and the choice of "a" or "an"."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from ravenry.grammar.reading.definitions import Kind

FORMS: dict[Kind, tuple[str, ...]] = {
    "noun": ("singular", "plural"),
    "verb": ("base", "past", "gerund", "third", "participle"),
    "name": ("base",),
    "word": ("base",),
}
"""A slot that names no form takes the first."""

VERB_TAGS = {"base": "VB", "past": "VBD", "gerund": "VBG", "third": "VBZ"}
_CONSONANT_Y = re.compile(r"(?<=[^aeiou])y$")


def forms_of(word: str, kind: Kind, irregular: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A verb's first word is inflected, and the rest follows it unchanged."""
    if kind == "noun":
        return {"singular": word, "plural": _engine().plural_noun(word)}
    if kind != "verb":
        return {"base": word[0].upper() + word[1:] if kind == "name" else word}
    verb, space, rest = word.partition(" ")
    regular_past = _CONSONANT_Y.sub("i", verb).removesuffix("e") + "ed"
    regular_gerund = re.sub(r"(?<=[^eoy])e$", "", re.sub("ie$", "y", verb)) + "ing"
    past, participle, gerund = irregular.get(verb, (regular_past, regular_past, regular_gerund))
    stem = _CONSONANT_Y.sub("i", verb)
    third = (
        "has" if verb == "have" else stem + ("es" if stem != verb or re.search("([sxz]|[^o]o|[cs]h)$", verb) else "s")
    )
    heads = verb, past, gerund, third, participle
    return {form: head + space + rest for form, head in zip(FORMS["verb"], heads, strict=True)}


@cache
def article_for(word: str) -> str:
    return _engine().a(word).split()[0]


@cache
def _engine() -> Any:
    import inflect

    return inflect.engine()
