"""What can be asked of a corpus, and what comes back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ravenry.corpus.places import Source
from ravenry.corpus.tokens import Ints
from ravenry.corpus.written import Excerpt
from ravenry.search.align.differences import Run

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
    """Matched ones. A character of a script without spaces is less than a word."""
    seed: int = 5
    """It must have this many words in a row unchanged."""
    min_identity: float = 0.5

    @property
    def least_different(self) -> int:
        """A loop of fewer different words is no copy: a model that is stuck needs no training text for it."""
        return min(5, -(-self.min_words // 4))


class Match(NamedTuple):
    """Some tokens of a text, compared word by word with a stretch that has mostly the same ones in the same order."""

    start: int
    stop: int
    source_bytes: bytes
    """The stretch's ids, in a form that can be hashed."""
    runs: tuple[Run, ...]
    """The words in common, counted from the start of each side."""
    copied: tuple[Run, ...]
    """Those of them that count: not the prompt's, and not the strays in a passage of the text's own."""
    words: int
    """How many are in common."""
    from_prompt: bool
    """Whether it would be too short without the words that repeat the prompt. None of it counts then."""

    @property
    def source_ids(self) -> Ints:
        """In the vocabulary of the texts."""
        return np.frombuffer(self.source_bytes, np.int32)

    @property
    def source_length(self) -> int:
        return self.runs[-1].other_stop

    @property
    def identity(self) -> float:
        return self.words / max(self.stop - self.start, self.source_length)

    @property
    def kind(self) -> Literal["exact", "edited"]:
        return "exact" if self.identity == 1 else "edited"


class CopiedDocument(NamedTuple):
    """A document, named in the same way however the corpus was read. A file that is one document has no line or row."""

    file: str
    document: str
    line: int | None
    row: int | None
    twin: int
    """Tells apart the rows of a table that have the same id and text."""
    tokens: int
    meta: str
    """In its stored form."""


class CopyPlace(NamedTuple):
    """A match, and the token of a document at which its source starts."""

    match: Match
    start: int

    @property
    def stop(self) -> int:
        return self.start + self.match.source_length


class CopyGroup(NamedTuple):
    """Each of these documents has a copy in each of these places."""

    places: tuple[CopyPlace, ...]
    documents: list[CopiedDocument]


class NearCopy(NamedTuple):
    """A match in one place, with its source's text."""

    match: Match
    source: Source
    excerpt: Excerpt
    """The stretch in its surroundings. Its characters are counted from the start of the document."""
    document: CopiedDocument


class NearCopies(NamedTuple):
    """Of one text."""

    listed: list[NearCopy]
    """For each word, the `Limits.sources` longest that hold it. The longest are first, and then the earliest."""
    groups: list[CopyGroup]
    """All of them, listed or not."""
