"""What a rule finds in one document, and what it makes of an item."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from ravenry.corpus.sequences import Sequences
    from ravenry.corpus.tokens import Longs
    from ravenry.search.align.aligner import Alignments, Several
    from ravenry.search.align.stretches import Documents
    from ravenry.search.questions import Span

VERDICTS = QUESTION_AND_ANSWER, QUESTION, REWORDED, REJECTED, PARTIAL, SHARED, CLEAN = (
    "question_and_answer",
    "question",
    "reworded",
    "rejected",
    "partial",
    "shared",
    "clean",
)
VERBATIM = (QUESTION_AND_ANSWER, QUESTION)
FLAGGED = (*VERBATIM, REWORDED)
Ranges = Collection[tuple[int, int]]


class Kind(IntEnum):
    """How much of an item a place holds. From `REWORDED` on, that is enough to flag it."""

    DOUBTFUL = -1
    """Nearly a rewording. It counts for nothing, unless a model or a reviewer accepts it."""
    TEMPLATE = 0
    """A question that several items ask, without what tells them apart."""
    FRAGMENT = 1
    REWORDED = 2
    QUOTED = 3
    """As much as a well-known line would be, so it counts only if few documents have it."""
    ASKED = 4
    ANSWERED = 5


class Finding(NamedTuple):
    """Some tokens of a text, beside those of a document of the block."""

    kind: Kind
    score: float
    text: int
    """Its number among the rule's `texts`. The first ones are those of the items, in their order."""
    start: int
    stop: int
    document: int
    source_start: int
    source_stop: int

    @property
    def strength(self) -> tuple[Kind, float, int]:
        return self.kind, self.score, self.stop - self.start

    @property
    def verbatim_score(self) -> float:
        return 0.0 if self.kind == Kind.REWORDED else self.score

    def moved(self, tokens: int) -> Finding:
        """The same, with its source counted from a place that is so many tokens earlier."""
        return Finding(*self[:6], self.source_start + tokens, self.source_stop + tokens) if tokens else self


class Tally(NamedTuple):
    """What the whole corpus holds of each text."""

    best: Mapping[int, Finding]
    scores: Mapping[int, float]
    """The highest verbatim one. The best finding may have a lower one, if it has the answer too."""
    documents: Longs
    """A row per text and a column per kind."""
    covered: Mapping[int, Ranges]
    """Only for a rule that `pools_documents`."""


class Grade(NamedTuple):
    verdict: str = CLEAN
    score: float = 0.0
    text: int | None = None
    """The text whose best finding is the evidence."""
    part: str | None = None
    """What that text is of the item: `question`, `passage`, `answer` or `text`."""
    least_kind: Kind = Kind.QUOTED
    """For a flagged item, a document holds it if it has a finding of at least this kind, or a rewording."""
    documents: int = 0
    """How many have what the verdict says."""
    wording: str | None = None
    """For shared wording, some words of it. Items that have the same wording have the same words here."""
    span: Span | None = None
    """Shared wording that no finding stands for, as an exact overlap of the question."""


class Rule(Protocol):
    """It is shipped to the executors."""

    @property
    def texts(self) -> Sequences: ...

    @property
    def aligner(self) -> Several: ...

    @property
    def pools_documents(self) -> bool:
        """Whether pieces of an item in different documents add up."""

    def text_of(self, alignments: Alignments) -> Longs:
        """The text that a finding from each would be of."""

    def findings(self, documents: Documents, alignments: Alignments) -> Iterator[Finding]: ...

    def in_document(self, best: Sequence[Finding], covered: Sequence[Ranges]) -> list[Finding]:
        """What one document holds of some texts, given each one's best finding there and the tokens that all cover."""

    def grades(self, tally: Tally) -> list[Grade]: ...


def count_covered(ranges: Ranges) -> int:
    count = reached = 0
    for start, stop in sorted(ranges):
        count += max(stop - max(start, reached), 0)
        reached = max(reached, stop)
    return count
