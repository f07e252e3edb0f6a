"""What can be asked of a corpus, and what comes back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ravenry.corpus.places import Source
from ravenry.corpus.tokens import Ints
from ravenry.corpus.written import Excerpt

Phrase = tuple[str, ...]
Name = tuple[Phrase, ...]
"""The ways in which one name is spelled in tokens."""


class NamePair(NamedTuple):
    subject: Name
    objects: tuple[Name, ...]
    """Any one of them will do. None may have a spelling of the subject."""

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for name in (self.subject, *self.objects) for phrase in name]


class Together(NamedTuple):
    documents: int
    windows: int
    """Mentions of the subject that end within the window of the end of a mention of an object."""
    sources: list[Source]
    """Where the first of those start."""


class PhraseCount(NamedTuple):
    count: int  # type: ignore[assignment]
    documents: int
    sources: list[Source]


@dataclass
class Questions:
    """What to ask. Repeated questions cost nothing more, and an empty text or phrase is never found."""

    texts: list[Phrase] = field(default_factory=list)
    phrases: list[Phrase] = field(default_factory=list)
    pairs: list[NamePair] = field(default_factory=list)


class Limits(NamedTuple):
    min_span: int = 8
    """Matches of at least this many tokens are counted and placed."""
    sources: int = 3
    window: int = 50
    batch_tokens: int = 8_000_000


class Span(NamedTuple):
    """A maximal run of a text's tokens that occurs in one document."""

    start: int
    length: int
    count: int  # type: ignore[assignment]
    sources: list[Source]


class Overlap(NamedTuple):
    whole: PhraseCount
    longest: int
    """The longest run that occurs, however short."""
    covered: int
    """Tokens in spans."""
    spans: Sequence[Span]
    """The runs of at least `min_span` tokens; or the whole text, if it is shorter than that and occurs."""
    longest_start: int = 0
    """Where the first of the longest runs starts."""

    @property
    def longest_span(self) -> Span | None:
        return max(self.spans, key=lambda span: span.length, default=None)


@dataclass
class Answers:
    overlaps: dict[Phrase, Overlap] = field(default_factory=lambda: {(): Overlap(PhraseCount(0, 0, []), 0, 0, ())})
    counts: dict[Phrase, int] = field(default_factory=lambda: {(): 0})
    together: dict[NamePair, Together] = field(default_factory=dict)


class NearCopyRule(NamedTuple):
    """What counts as a near copy."""

    min_words: int = 20
    """Matched ones."""
    seed: int = 5
    """It must have this many words in a row unchanged."""
    min_identity: float = 0.5


class NearCopy(NamedTuple):
    """Some tokens of a text, and the stretch of one document that has mostly the same ones in the same order."""

    start: int
    stop: int
    source: Source
    excerpt: Excerpt
    """The stretch in its surroundings. Its characters are counted from the start of the document."""
    source_ids: Ints
    """The stretch's tokens, in the vocabulary of the texts."""
    document_tokens: int


class NearCopies(NamedTuple):
    """Of one text."""

    listed: list[NearCopy]
    """For each word, the `Limits.sources` longest that hold it. The longest are first, and then the earliest."""
    documents: int
    """How many hold one that counts, listed or not."""
