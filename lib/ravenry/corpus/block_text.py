"""From a block's tokens back to its text."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ravenry.corpus.splitting import split
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs, TokenBlock
from ravenry.corpus.written import Written
from ravenry.io.cuts import may_cut


class BlockText:
    """Only the lines that are asked for are looked at again. A block that has no text gives what its tokens show."""

    def __init__(self, block: TokenBlock, tokenizer: Tokenizer) -> None:
        self.block, self._tokenizer = block, tokenizer
        self._latest: tuple[range, Written] | None = None

    def bounds(self, document: int) -> tuple[int, int]:
        """The tokens of the block that belong to one of its documents. A stretch is the document 0."""
        if self.block.rows is None:
            return 0, len(self.block)
        return int(self.block.stops[document - 1]) if document else 0, int(self.block.stops[document])

    def written(self, document: int, start: int, stop: int) -> Written:
        """As `Written.cut`, of what the block holds of a document."""
        base, end = self.bounds(document)
        start, stop = base + start, base + stop
        if self.block.raw is None:
            return self._rebuilt(max(start, base), min(stop, end))
        own = self._lines_of(document)
        first = own.start if start < base else self._line_of(start)
        last = own.stop if stop > end else self._line_of(stop - 1) + 1
        while own.start < first < own.stop and self._continues_word(first):
            first -= 1
        while last < own.stop and self._continues_word(last):
            last += 1
        lines = range(first, last)
        skipped = int(self.block.line_stops[first - 1]) if first else 0
        written = self._written_lines(lines).cut(start - skipped, stop - skipped)
        return written.moved(int(self._line_characters[first] - self._line_characters[own.start]))

    def tokens(self, document: int, start: int, stop: int) -> list[str]:
        """The tokens of that text."""
        base, end = self.bounds(document)
        return self.block.strings(base + max(start, 0), min(base + stop, end), self._tokenizer.eos)

    def lines_in_part(self, tokens: Longs | int) -> Longs:
        """For a stretch: the line of its part, from 0, that each of these tokens of the block is on."""
        lines_before = self.block.line_count - len(self.block.line_stops)
        return np.asarray(lines_before + np.searchsorted(self.block.line_stops, tokens, side="right"))

    def _line_of(self, token: int) -> int:
        return int(np.searchsorted(self.block.line_stops, token, side="right"))

    def _continues_word(self, line: int) -> bool:
        """Whether the line may start with the rest of a hyphenated word."""
        assert self.block.raw is not None
        return not may_cut(self.block.raw.data, int(self._line_bytes[line]), self._tokenizer.unfinished)

    def _lines_of(self, document: int) -> range:
        assert self.block.raw is not None
        if self.block.rows is None:
            return range(len(self._line_bytes) - 1)
        ends = self.block.raw.document_ends
        return range(*np.searchsorted(self._line_bytes, [ends[document - 1] if document else 0, ends[document]]))

    def _written_lines(self, lines: range) -> Written:
        assert self.block.raw is not None
        if self._latest is None or self._latest[0] != lines:
            data = self.block.raw.data[self._line_bytes[lines.start] : self._line_bytes[lines.stop]]
            self._latest = lines, Written.of_text(data.decode(), self._tokenizer)
        return self._latest[1]

    @cached_property
    def _line_bytes(self) -> Longs:
        """Where each line starts, and where the last one ends."""
        assert self.block.raw is not None
        return np.concatenate([[0], split(self.block.raw.data)[2], [len(self.block.raw.data)]])

    @cached_property
    def _line_characters(self) -> Longs:
        assert self.block.raw is not None
        later_bytes = np.flatnonzero(np.frombuffer(self.block.raw.data, np.int8) < -0x40)
        return self._line_bytes - np.searchsorted(later_bytes, self._line_bytes)

    def _rebuilt(self, start: int, stop: int) -> Written:
        tokens = self.block.strings(start, stop, self._tokenizer.eos)
        if self._tokenizer.eos is None:
            first, last = np.searchsorted(self.block.line_stops, [start, stop], side="right")
            for end in np.unique(self.block.line_stops[first:last]).tolist():
                tokens[end - start - 1] += "\n"
        return Written.of_tokens(tokens, self._tokenizer)
