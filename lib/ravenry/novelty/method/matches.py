"""What a corpus holds for the passages."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ravenry.corpus.places import Source
from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.spill import Spool


class CopiedSpan(NamedTuple):
    """A maximal run of generated tokens that occurs in one training document."""

    row: int
    """Its passage among those of all models."""
    start: int
    """Where it starts among the tokens of all passages."""
    length: int
    count: int | None  # type: ignore[assignment]
    sources: list[Source]
    from_prompt: bool = False
    """Whether all of it is also in its passage's prompt."""


@dataclass
class CorpusMatches:
    scores: Ints
    spans: Spool[CopiedSpan] | None = None
    """None if they were not looked for."""
    supercopy_counts: Longs | None = None
    """For each token, how often the 100-gram that ends there occurs."""
