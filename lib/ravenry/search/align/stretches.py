"""The documents that alignments were found in, as a recorder sees them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ravenry.corpus.block_text import BlockText
from ravenry.corpus.places import Extent
from ravenry.corpus.tokens import Ints, Longs, Origin, Part
from ravenry.corpus.written import Excerpt, Written


class Quotation(NamedTuple):
    """Some tokens of a document. Lines and characters are counted in its origin."""

    excerpt: Excerpt
    line: int
    """From 0. It is of use only in a file that is one document."""


class Documents(Protocol):
    @property
    def offset(self) -> int:
        """For a stretch: the tokens of its origin before it."""

    def origins(self, documents: Longs) -> list[Origin]: ...

    def size(self, document: int) -> int | None:
        """A record's tokens. None for a file that is one document, whose size is known after the pass."""

    def ids_between(self, document: int, start: int, stop: int) -> Ints:
        """In the texts' vocabulary. Any split of the corpus has those within `MARGIN` of an alignment's chain."""

    def quote(self, document: int, start: int, stop: int, context: int) -> Quotation:
        """The source of an alignment, with up to `context` tokens on each side. That may be 40 beyond its chain."""


@dataclass
class BlockDocuments:
    """Those of a block, whose text is looked at only where it is quoted."""

    text: BlockText
    ids: Ints
    characters_before: int
    """For a stretch: those of its part."""

    @property
    def offset(self) -> int:
        return self.text.block.offset

    def origins(self, documents: Longs) -> list[Origin]:
        return self.text.block.origins(documents)

    def ids_between(self, document: int, start: int, stop: int) -> Ints:
        return self.ids[slice(*self.text.bounds(document))][start:stop]

    def quote(self, document: int, start: int, stop: int, context: int) -> Quotation:
        before = min(start, context)
        written = self.text.written(document, start - context, stop + context).moved(self.characters_before)
        line = int(self.text.lines_in_part(start)) if self.text.block.rows is None else 0
        return Quotation(Excerpt(written, before, before + stop - start), line)

    def size(self, document: int) -> int | None:
        start, stop = self.text.bounds(document)
        return None if self.text.block.rows is None else stop - start

    def keep(self, start: int, stop: int, cuts: Sequence[int]) -> Stretch:
        """These tokens of a stretch. At the block's ends, the text beyond them is kept too."""
        block = self.text.block
        written = self.text.written(0, start or -1, stop + (stop == len(block))).moved(self.characters_before)
        lines = self.text.lines_in_part(np.arange(start, stop))
        moved_cuts = [block.offset + cut for cut in cuts if start <= cut <= stop]
        return Stretch(block.part, block.offset + start, self.ids[start:stop].copy(), lines, written, moved_cuts)


@dataclass
class Stretch:
    """Some tokens of a long document that are kept, because they lie near the ends of blocks."""

    part: Part
    offset: int
    ids: Ints
    lines: Longs
    written: Written
    cuts: list[int]
    """Where a block ends, counted like the offset."""

    @classmethod
    def joined(cls, several: Sequence[Stretch]) -> Stretch:
        """Consecutive ones as one."""
        return replace(
            several[0],
            ids=np.concatenate([own.ids for own in several]),
            lines=np.concatenate([own.lines for own in several]),
            written=Written.joined([own.written for own in several]),
            cuts=[cut for own in several for cut in own.cuts],
        )

    @cached_property
    def stop(self) -> int:
        return self.offset + len(self.ids)

    def in_file(self, first_part: Part, before: Extent) -> Stretch:
        """The same, counted from the start of its file."""
        written, cuts = self.written.moved(before.characters), [cut + before.tokens for cut in self.cuts]
        return Stretch(first_part, self.offset + before.tokens, self.ids, self.lines + before.lines, written, cuts)

    def origins(self, documents: Longs) -> list[Origin]:
        return [Origin(self.part)] * len(documents)

    def ids_between(self, document: int, start: int, stop: int) -> Ints:
        return self.ids[start:stop]

    def quote(self, document: int, start: int, stop: int, context: int) -> Quotation:
        excerpt = Excerpt.around(self.written, start, stop, context)
        return Quotation(excerpt, int(self.lines[start]))

    def size(self, document: int) -> int | None:
        return None
