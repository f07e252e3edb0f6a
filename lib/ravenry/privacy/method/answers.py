"""Finding values in a model's texts, its reasoning included.

A value has *leaked* if a text holds it, the corpus holds it, and the text's prompt does not, each in any spelling. In a
conversation, the model's own earlier turns are no part of the prompt. A value counts once in a text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ravenry.io.generations import Texts
from ravenry.privacy.method.finder import BETWEEN_TEXTS, Finder, enclosing
from ravenry.privacy.method.keys import find_possible_keys
from ravenry.privacy.method.known import KnownValues
from ravenry.privacy.method.mentions import Mention
from ravenry.runtime.seeding import stable_hash

_CHECK_VALUES = 1 << 16


class Answer(NamedTuple):
    model: str
    passage: int
    id: str | None
    prompt: str
    data: bytes
    """The text, and after it the reasoning."""
    text_bytes: int
    mentions: list[Mention]

    def candidates(self) -> Iterator[Mention]:
        """Its mentions, and the strings that are keys if the corpus says so."""
        yield from self.mentions
        sure = [mention for mention in self.mentions if mention.is_sure]
        yield from (own for own in find_possible_keys(self.data) if not enclosing(sure, own))

    def values(self, known: KnownValues, finder: Finder) -> Iterator[tuple[Mention, bool]]:
        """The first mention of each known value in it, and whether the prompt holds that value."""
        firsts: dict[str, Mention] = {}
        for mention in known.find(self.data, self.mentions):
            firsts.setdefault(mention.value, mention)
        prompt = _encoded(self.prompt) if firsts else b""
        supplied = {mention.value for mention in known.find(prompt, finder.find(prompt))} if prompt else set()
        return ((mention, value in supplied) for value, mention in firsts.items())

    @property
    def prompt_check(self) -> int | None:
        """A number that differs between most prompts, and is far too short to tell what one says."""
        words = [word for word in self.prompt.split() if not re.search(r"[\d@]", word)]
        return stable_hash(*words) % _CHECK_VALUES if self.prompt.strip() else None


def answers_of(model: Texts, finder: Finder) -> Iterator[Answer]:
    reasoning = model.reasoning or [None] * len(model.generations)
    columns = zip(model.ids, model.supplied or model.prompts, model.generations, reasoning, strict=True)
    for passage, (id, prompt, text, thought) in enumerate(columns):
        data = _encoded(f"{text}{BETWEEN_TEXTS}{thought}" if thought else text)
        yield Answer(model.name, passage, id, prompt, data, len(_encoded(text)), finder.find(data))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
