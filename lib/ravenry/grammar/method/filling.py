"""Filling templates until a paradigm has enough distinct grammatical sentences, or has no more."""

from __future__ import annotations

import math
import random
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice

from ravenry.grammar.method.inflection import article_for
from ravenry.grammar.method.lexicon import Lexicon, Word, head_of
from ravenry.grammar.method.patterns import ARTICLE, Pattern, Slot, patterns_of
from ravenry.grammar.reading.pairs import Pair, phenomenon_of
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.seeding import stable_hash

_MOST_CLASHES = 20_000
"""After so many fillings in a row that repeat a word, a template's slots are taken to have too few words."""
_Filled = tuple[Pattern, str, str]


def make_paradigm(name: str, lexicon: Lexicon, count: int, seed: int) -> list[Pair]:
    """Up to `count` pairs. Feature values take turns, so all are equally common; templates do, while they last."""
    cases: dict[tuple[str, ...], deque[Iterator[_Filled]]] = {}
    seen: set[str] = set()
    for pattern in patterns_of(name, lexicon.definitions):
        values = tuple(pattern.features.values())
        rng = random.Random(stable_hash(seed, name, pattern.template, *values))
        cases.setdefault(values, deque()).append(_fillings(pattern, lexicon, rng, seen))
    pairs: list[Pair] = []
    for templates in islice(cycle(cases.values()), count):
        while templates and (filled := next(templates[0], None)) is None:
            templates.popleft()
        if not templates or filled is None:
            break
        templates.rotate(-1)
        pattern, good, bad = filled
        if good == bad:
            raise InputError(
                f"The template {pattern.template} of the paradigm {name} gave the same sentence twice: {good!r}. "
                "Make the two sides of its contrast differ."
            )
        pairs.append(Pair(name, phenomenon_of(name), len(pairs), good, bad, pattern.template, pattern.features))
    return pairs


def missing_words(name: str, lexicon: Lexicon) -> dict[str, str]:
    """Why each template that cannot be filled for some feature value cannot."""
    reasons = {}
    for pattern in patterns_of(name, lexicon.definitions):
        if missing := _missing(pattern, lexicon):
            reasons[pattern.template] = f"lacks {some(missing, 3)}"
    return reasons


def _missing(pattern: Pattern, lexicon: Lexicon) -> list[str]:
    fixed = [token for token in (*pattern.good, *pattern.bad) if isinstance(token, str) and token != ARTICLE]
    empty = [key for key, words in _options(pattern, lexicon).items() if not words]
    named = [f"{{{key}}}" if key in pattern.needs else repr(key) for key in empty]
    return [*(repr(word) for word in dict.fromkeys(fixed) if not lexicon.allows(word)), *named]


def _options(pattern: Pattern, lexicon: Lexicon) -> dict[str, list[Word]]:
    return {
        slot.key: lexicon.pool(pattern.needs[slot.key]).words
        if slot.word_class
        else [{slot.form: choice} for choice in slot.choices if lexicon.allows(choice)]
        for slot in (*pattern.good, *pattern.bad)
        if isinstance(slot, Slot)
    }


def _fillings(pattern: Pattern, lexicon: Lexicon, rng: random.Random, seen: set[str]) -> Iterator[_Filled]:
    """Each grammatical sentence that is not yet `seen`, once, in random order and with an ungrammatical partner."""
    if _missing(pattern, lexicon):
        return
    options, clashes = _options(pattern, lexicon), 0
    keys = list(dict.fromkeys(slot.key for slot in pattern.good if isinstance(slot, Slot)))
    for number in _shuffled(math.prod(len(options[key]) for key in keys), rng):
        chosen = {}
        for key in keys:
            number, at = divmod(number, len(options[key]))
            chosen[key] = options[key][at]
        chosen |= {key: rng.choice(words) for key, words in options.items() if key not in chosen}
        if len({head_of(chosen[key]) for key in pattern.needs}) < len(pattern.needs):
            if (clashes := clashes + 1) == _MOST_CLASHES:
                return
            continue
        clashes = 0
        if (good := _written(pattern.good, chosen)) not in seen:
            seen.add(good)
            yield pattern, good, _written(pattern.bad, chosen)


def _shuffled(count: int, rng: random.Random) -> Iterator[int]:
    """The numbers below `count` in random order, by a Fisher-Yates shuffle that stores only what it has moved."""
    moved: dict[int, int] = {}
    for done in range(count):
        at = rng.randrange(done, count)
        yield moved.get(at, at)
        moved[at] = moved.pop(done, done)


def _written(tokens: Sequence[str | Slot], chosen: Mapping[str, Word]) -> str:
    words = " ".join(token if isinstance(token, str) else chosen[token.key][token.form] for token in tokens).split()
    following = [*words[1:], "."]
    return " ".join(
        article_for(after) if word == ARTICLE else word for word, after in zip(words, following, strict=True)
    )
