"""From a block's tokens back to its text."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.splitting import line_ends_in
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs, TokenBlock, no_longs
from ravenry.corpus.written import Written
from ravenry.io.cuts import may_cut, spaces_to_cut_at
from ravenry.runtime.jit import kernel

_PIECE_BYTES = 1 << 14


class BlockText:
    """Only the lines that are asked for are looked at again. A block that has no text gives what its tokens show.

    Here a long line counts as several, which end at spaces, if the tokenizer can stop at those.
    """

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
        skipped = int(self._line_stops[first - 1]) if first else 0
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
        return int(np.searchsorted(self._line_stops, token, side="right"))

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
        latest = self._latest
        if latest is None or latest[0] != lines:
            data = self.block.raw.data[self._line_bytes[lines.start] : self._line_bytes[lines.stop]]
            self._latest = latest = lines, Written.of_text(data.decode(), self._tokenizer)
        return latest[1]

    @property
    def _line_bytes(self) -> Longs:
        """Where each line starts, and where the last one ends."""
        return self._lines[0]

    @property
    def _line_stops(self) -> Longs:
        return self._lines[1]

    @cached_property
    def _lines(self) -> tuple[Longs, Longs]:
        assert self.block.raw is not None
        data, stops = self.block.raw.data, self.block.line_stops
        bounds = np.concatenate([[0], line_ends_in(data), [len(data)]])
        long = np.flatnonzero(np.diff(bounds) > 2 * _PIECE_BYTES) if self._tokenizer.cuts_at_spaces else no_longs()
        pieces = [(line, *piece) for line in long.tolist() for piece in self._pieces_of(line, bounds)]
        lines, ends, tokens = np.array(pieces, np.int64).reshape(-1, 3).T
        return np.insert(bounds, lines + 1, ends), np.insert(stops, lines, tokens)

    def _pieces_of(self, line: int, bounds: Longs) -> Iterator[tuple[int, int]]:
        """Give the bytes and the tokens up to each cut in a long line."""
        assert self.block.raw is not None
        data, ends, unfinished = self.block.raw.data, self.block.raw.document_ends, self._tokenizer.unfinished
        first = line
        while first and not may_cut(data, int(bounds[first]), unfinished) and bounds[first] not in ends:
            first -= 1
        start, tokens = int(bounds[first]), int(self.block.line_stops[first - 1]) if first else 0
        for cut in spaces_to_cut_at(data, int(bounds[line]), int(bounds[line + 1]) - 2, _PIECE_BYTES, unfinished):
            tokens += len(self._tokenizer.tokenize(data[start:cut], no_longs())[0].starts)
            yield cut, tokens
            start = cut

    @cached_property
    def _line_characters(self) -> Longs:
        assert self.block.raw is not None
        if self.block.raw.data.isascii():
            return self._line_bytes
        return _characters_before(np.frombuffer(self.block.raw.data, np.int8), self._line_bytes)

    def _rebuilt(self, start: int, stop: int) -> Written:
        tokens = self.block.strings(start, stop, self._tokenizer.eos)
        if self._tokenizer.eos is None:
            first, last = np.searchsorted(self.block.line_stops, [start, stop], side="right")
            for end in np.unique(self.block.line_stops[first:last]).tolist():
                tokens[end - start - 1] += "\n"
        return Written.of_tokens(tokens, self._tokenizer)


@kernel
def _characters_before(data: NDArray[np.int8], positions: Longs) -> Longs:
    counts, count, start = np.empty(len(positions), np.int64), 0, 0
    for number, position in enumerate(positions):
        for byte in data[start:position]:
            count += byte >= -0x40
        counts[number], start = count, position
    return counts
