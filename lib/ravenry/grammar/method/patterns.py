"""The notation of templates. One template becomes one pattern for each combination of its paradigm's features.

- `[good|bad]` is the contrast. A side may be empty, and two contrasts can move a word.
- `{noun}` and `{noun2}` are different words of a class. The same slot is the same word throughout a pair.
- `{noun.plural}` is a form: `singular` or `plural`; `base`, `past`, `gerund`, `third` or `participle`.
- `{near/by}` is one of these words, and `{a}` is *a* or *an*.
- `$right` is text that a feature's value sets. The values of a feature are equally common.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from ravenry.grammar.method.inflection import FORMS
from ravenry.grammar.reading.definitions import Definitions
from ravenry.runtime.errors import InputError

ARTICLE = "{a}"
_MACRO = re.compile(r"\$([A-Za-z_]+)")
_MACRO_DEPTH = 4
_CONTRAST = re.compile(r"\[([^][|]*)\|([^][|]*)\]")
_TOKEN = re.compile(r"\{[^{}]*\}|[^\s{}]+")
_CLASS_SLOT = re.compile(r"\{(([a-z_]+)\d*)(?:\.(\w+))?\}")


class Slot(NamedTuple):
    """A place for a word. Slots with the same `key` get the same word, in both sentences of a pair."""

    key: str
    word_class: str | None = None
    """None for a choice among words that the template lists itself."""
    form: str = "base"

    @property
    def choices(self) -> list[str]:
        return [" ".join(choice.split()) for choice in self.key.split("/")]


class Need(NamedTuple):
    """The words of a class that have all of these forms."""

    word_class: str
    forms: tuple[str, ...]


class Pattern(NamedTuple):
    template: str
    features: dict[str, str]
    good: list[str | Slot]
    bad: list[str | Slot]
    needs: dict[str, Need]
    """By the key of each slot that takes a class."""


def patterns_of(name: str, definitions: Definitions) -> list[Pattern]:
    paradigm, patterns = definitions.paradigms[name], []
    for template, text in paradigm.templates.items():
        expanded = set()
        for values in product(*paradigm.features.values()):
            features = dict(zip(paradigm.features, values, strict=True))
            macros = {key: own for one, value in features.items() for key, own in paradigm.features[one][value].items()}
            try:
                if (filled := _expanded(text, macros)) in expanded:
                    raise ValueError("it reads the same under two values of a feature. Use a $name that they set")
                expanded.add(filled)
                patterns.append(_pattern(template, features, filled, definitions))
            except ValueError as problem:
                raise InputError(f"The template {template} of the paradigm {name}: {problem}.") from None
    return patterns


def needs_of(definitions: Definitions) -> list[Need]:
    patterns = (pattern for name in definitions.paradigms for pattern in patterns_of(name, definitions))
    return sorted({need for pattern in patterns for need in pattern.needs.values()})


def _expanded(text: str, macros: Mapping[str, str]) -> str:
    for _ in range(_MACRO_DEPTH):
        text = _MACRO.sub(lambda found: macros.get(found[1], found[0]), text)
    if left := _MACRO.search(text):
        raise ValueError(f"{left[0]} is not set by every value of a feature, or it stands for itself")
    return text


def _pattern(template: str, features: dict[str, str], text: str, definitions: Definitions) -> Pattern:
    if re.search(r"[][|{}]", re.sub(r"\{[^][|{}]*\}", "", _CONTRAST.sub(r"\1 \2", text))):
        raise ValueError("its brackets do not pair up. Write a contrast as [good|bad] and a slot as {noun}")
    good, bad = (list(_tokens(_CONTRAST.sub(side, text), definitions)) for side in (r"\1", r"\2"))
    if good == bad or not good or not bad:
        raise ValueError("it must give two different sentences. Mark where they differ, as in [is|are]")
    if ARTICLE in (good[-1], bad[-1]):
        raise ValueError(f"{ARTICLE} needs a word after it")
    slots, needs = [token for token in (*good, *bad) if isinstance(token, Slot)], {}
    for slot in slots:
        if slot.word_class:
            kind = definitions.classes[slot.word_class].kind
            used = {other.form for other in slots if other.key == slot.key}
            # A noun always needs its plural, which shows that it can be counted.
            needs[slot.key] = Need(slot.word_class, tuple(f for f in FORMS[kind] if f in used or kind == "noun"))
    return Pattern(template, features, good, bad, needs)


def _tokens(text: str, definitions: Definitions) -> Iterator[str | Slot]:
    for token in _TOKEN.findall(text):
        if token == ARTICLE or not token.startswith("{"):
            yield token
        elif "/" in token:
            yield Slot(token[1:-1])
        elif (found := _CLASS_SLOT.fullmatch(token)) and found[2] in definitions.classes:
            forms = FORMS[definitions.classes[found[2]].kind]
            if found[3] and found[3] not in forms:
                raise ValueError(f"{token} asks for a form that is none of: {', '.join(forms)}")
            yield Slot(found[1], found[2], found[3] or forms[0])
        else:
            raise ValueError(f"{token} names none of the word classes: {', '.join(definitions.classes)}")
