"""Finding the names of subjects and objects in a sentence, and cutting them out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ravenry.facts.method.words import APOSTROPHES, FUNCTION_WORDS, WORD, folded, key_of

_POSSESSIVE = re.compile(f"[{APOSTROPHES}][sS]$")


class Word(NamedTuple):
    text: str
    start: int
    stop: int
    owner: str | None
    """The word without its 's, if it has one."""


class Mention(NamedTuple):
    """The words from `first` up to `stop` spell the name whose key is `name`."""

    name: str
    first: int
    stop: int

    def within(self, other: Mention) -> bool:
        return other.first <= self.first and self.stop <= other.stop


def words_of(text: str) -> list[Word]:
    return [
        Word(folded(word := found[0]), *found.span(), folded(word[:-2]) if _POSSESSIVE.search(word) else None)
        for found in WORD.finditer(text)
    ]


class Names:
    """Finds labels in texts, in time that does not grow with the number of labels."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = {key_of(label): label for label in labels}
        """A spelling of each name, by its key."""
        lengths = defaultdict(set)
        for key in self.labels:
            lengths[key.partition(" ")[0]].add(key.count(" ") + 1)
        self._lengths = dict(lengths)

    def find(self, text: str, words: Sequence[Word]) -> list[Mention]:
        """The mentions among the text's words, in order. Of two that overlap, the longer one stays."""
        if not words:
            return [Mention(text.strip(), 0, 0)] if text.strip() in self.labels else []
        places = [at for at, word in enumerate(words) if word.text != "the"] or list(range(len(words)))
        found = []
        for start, first in enumerate(places):
            for length in self._lengths.get(words[first].text) or self._lengths.get(words[first].owner or "") or ():
                *before, last = (words[at] for at in places[start : start + length])
                for ending in filter(None, (last.text, last.owner)):
                    name = " ".join([*(word.text for word in before), ending])
                    if name in self.labels and (len(places) == 1 or self._is_meant(name, text, words, first)):
                        found.append(Mention(name, first, places[start + len(before)] + 1))
                        break
        return longest(found)

    def _is_meant(self, name: str, text: str, words: Sequence[Word], at: int) -> bool:
        """Tell the name A from the article, and the code IN from the preposition."""
        if name not in FUNCTION_WORDS:
            return True
        written, label = text[words[at].start : words[at].stop], self.labels[name]
        if len(name) > 1 and label.isupper():
            return written.isupper()
        is_last = at + 1 == len(words) or bool(re.search(r"[^ ]", text[words[at].stop : words[at + 1].start]))
        opens = at == 0 or bool(re.search(r"[.!?:\n]", text[words[at - 1].stop : words[at].start]))
        if len(name) > 1:
            return written[0].isupper() and (is_last or not opens)
        return is_last or words[at + 1].text in ("is", "or") or (written == "A" and not opens)

    def span(self, mention: Mention, text: str, words: Sequence[Word]) -> tuple[int, int]:
        """The characters of a mention, with the article and the punctuation that are part of its label."""
        label, last = self.labels[mention.name], words[mention.stop - 1]
        start, stop = words[mention.first].start, last.stop
        if last.owner and not mention.name.endswith(last.text):
            stop -= len("'s")
        reach = re.compile(re.escape(label.removesuffix(".")), re.IGNORECASE)
        exact = reach.search(text, max(stop - len(label), 0), start + len(label))
        return (min(start, exact.start()), max(stop, exact.end())) if exact else (start, stop)


def longest(mentions: Iterable[Mention]) -> list[Mention]:
    """The mentions that no longer one overlaps, in order."""
    kept, taken = [], set[int]()
    for mention in sorted(mentions, key=lambda mention: (mention.first - mention.stop, mention.first)):
        if taken.isdisjoint(places := range(mention.first, mention.stop)):
            taken.update(places)
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.first)


def outside(names: Names, subject: Names, text: str, words: Sequence[Word]) -> list[Mention]:
    """The mentions of `names` that are not part of the subject's own name."""
    own = subject.find(text, words)
    found = [one for one in names.find(text, words) if one.stop]
    if same := [one for one in found if one in own]:  # a subject named like its object: only the first is the subject
        own = [one for one in own if one not in same[1:]]
    return [one for one in found if not any(one.within(whole) for whole in own)]


def cut_out(names: Names, subject: Names, text: str) -> list[str]:
    """The pieces of the text around each mention of `names`. The subject's name stays whole."""
    words, pieces, start = words_of(text), [], 0
    for mention in outside(names, subject, text, words):
        first, stop = names.span(mention, text, words)
        pieces.append(text[start:first])
        start = stop
    return [*pieces, text[start:]]
