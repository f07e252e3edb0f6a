"""Reading the documents in one split of a token file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.token_files.finding import TokenFile
from ravenry.corpus.token_files.layouts import WIDTH_FLAG, DocumentIndex, Open, read_layout, recorded_tokenizer
from ravenry.corpus.token_files.lines import Documents, LineTokens
from ravenry.corpus.tokens import Part, TokenBlock
from ravenry.io import files
from ravenry.io.blocks import BadInput, Records
from ravenry.io.streams import Damaged
from ravenry.runtime.filesystems.base import FileSystem

_BLOCK_TOKENS = 1 << 19
_MOST_DOCUMENT_TOKENS = 1 << 27
_SAMPLE_TOKENS = 1 << 14
_LEAST_SAMPLE_TOKENS = 200
_MOST_CHANGED_SHARE = 0.01
_Named = tuple[Documents, pa.Array | None]
"""Documents, and their ids if the index has them."""


def token_blocks(
    part: Part, stop: int, token_file: TokenFile, store: FileSystem, lines: LineTokens, width: int | None
) -> Iterator[TokenBlock | Records]:
    """The split's documents as tokens. Only to fold case or add --eos are they decoded, and read as text."""
    with _opening(token_file, store) as open:
        reader, row = _Reader(token_file, open, lines, width), 0
        for documents, ids in reader.documents(part.start, stop):
            rows = np.arange(row, row + len(documents.stops))
            row += len(rows)
            if lines.tokenizer.changes_text:
                yield Records(pa.array(lines.as_texts(documents), pa.string()), rows, ids, row_count=row)
            else:
                (tokens, stops), line_stops = lines.by_lines(documents)
                yield TokenBlock(part, lines.spellings, tokens, stops, rows, ids, line_stops=line_stops, row_count=row)


def doubt_about(token_file: TokenFile, store: FileSystem, lines: LineTokens, width: int | None) -> str | None:
    """Check the start of a file. Returns a warning if another tokenizer seems to have written it.

    Ids that a tokenizer wrote come back when it reads their text. Another tokenizer's ids, as text, are a jumble
    of word pieces that this one splits in other places.
    """
    with _opening(token_file, store) as open:
        sample, name = _Reader(token_file, open, lines, width).sample(), recorded_tokenizer(token_file, open)[0]
    again = {pair for ids in lines.subwords.encode(lines.as_texts(sample)) for pair in pairwise(ids)}
    pairs = [
        pair for ids in np.split(sample.ids, sample.stops) for pair in pairwise(ids[~lines.are_special(ids)].tolist())
    ]
    changed = sum(pair not in again for pair in pairs)
    if len(pairs) < _LEAST_SAMPLE_TOKENS or changed <= _MOST_CHANGED_SHARE * len(pairs):
        return None
    return (
        f"{token_file.name} does not seem to be in the tokens of {lines.tokenizer.name}: it starts "
        f"{lines.subwords.decode([sample.ids[:24].tolist()])[0]!r}. Then nothing matches. "
        f"Check --tokenizer{f'; its metadata names {name}' if name else ''}."
    )


@contextmanager
def _opening(token_file: TokenFile, store: FileSystem) -> Iterator[Open]:
    """Yields a function that opens each of the files once. A fault is never skipped: it would hide a wrong setting."""
    with ExitStack() as stack:
        try:
            yield cache(lambda file: stack.enter_context(files.opened(file.path, store)))
        except Damaged as damage:
            raise BadInput(str(damage), remedy=damage.remedy).explained(token_file.name) from None
        except BadInput as fault:
            raise fault.explained(token_file.name) from None


class _Reader:
    def __init__(self, token_file: TokenFile, open: Open, lines: LineTokens, width: int | None) -> None:
        self._file, self._open, self._lines = token_file, open, lines
        self._layout = read_layout(token_file, open, width, self._lines.size)
        self.tokens = (token_file.size - self._layout.header_bytes) // self._layout.type.itemsize
        if not self._layout.is_recorded and self._layout.type.itemsize == 2:
            self._check_not_wider(self.ids(0, min(self.tokens, _SAMPLE_TOKENS)))

    def documents(self, start: int, stop: int) -> Iterator[_Named]:
        """The documents of the split between two bytes. It has the same share of them as it has of the bytes."""
        index, size = self._layout.documents, max(self._file.size, 1)
        if index is None:
            return self._between_end_tokens(start * self.tokens // size, stop * self.tokens // size)
        return self._indexed(index, start * len(index) // size, stop * len(index) // size)

    def sample(self) -> Documents:
        """The first ids, cut wherever a document ends or a special token stands."""
        ids, index = self.ids(0, min(self.tokens, _SAMPLE_TOKENS)), self._layout.documents
        ends = index.bounds(0, min(len(index), len(ids))).offsets if index else np.zeros(0, np.int64)
        stops = np.union1d(ends.clip(0, len(ids)), np.flatnonzero(self._lines.are_special(ids)))
        return Documents(ids, np.append(stops, len(ids)))

    def ids(self, first: int, stop: int) -> NDArray:
        width, chunks = self._layout.type.itemsize, []
        start, end = (self._layout.header_bytes + token * width for token in (first, stop))
        for piece in self._file.pieces:
            if start < piece.size and end > 0:
                file = self._open(piece)
                file.seek(max(start, 0))
                chunks.append(file.read(min(end, piece.size) - max(start, 0)))
            start, end = start - piece.size, end - piece.size
        data = b"".join(chunks)
        if len(data) != (stop - first) * width:
            raise Damaged("it is shorter than it was when the run began", "Wait until it is complete, and run again.")
        ids = np.frombuffer(data, self._layout.type)
        if len(ids) and not 0 <= ids.min() <= ids.max() < self._lines.size:
            place = int(np.flatnonzero((ids < 0) | (ids >= self._lines.size))[0])
            cause = f"it has the id {ids[place]}, and {self._lines.tokenizer.name} has only {self._lines.size:,} tokens"
            flags = "--tokenizer" if self._layout.is_recorded else f"--tokenizer and {WIDTH_FLAG}"
            raise BadInput(cause, f"token {first + place:,}", f"Check {flags}.")
        return ids

    def _check_not_wider(self, ids: NDArray) -> None:
        """Ids of four bytes, read as two, have next to nothing in every second place."""
        highest = (self._lines.size - 1) >> 16
        if len(ids) >= 8 and ids[1::2].max() <= highest < ids[::2].max():
            raise BadInput("its ids seem to be 4 bytes wide, not 2", remedy=f"Give {WIDTH_FLAG} 4.")

    def _indexed(self, index: DocumentIndex, first: int, stop: int) -> Iterator[_Named]:
        if first == stop:
            return
        offsets, names = index.bounds(first, stop)
        sizes = np.diff(offsets)
        if offsets[0] < 0 or offsets[-1] > self.tokens or sizes.min() < 0:
            raise Damaged("its index lists documents out of order")
        _check_length(int(sizes.max()))
        firsts = np.unique(offsets[:-1] // _BLOCK_TOKENS, return_index=True)[1].tolist()
        for start, end in pairwise([*firsts, len(sizes)]):
            ids = self.ids(int(offsets[start]), int(offsets[end]))
            yield Documents(ids, offsets[start + 1 : end + 1] - offsets[start]), names and names[start:end]

    def _between_end_tokens(self, first: int, stop: int) -> Iterator[_Named]:
        """A split owns the documents from the first special token at or after its start to the first after its end."""
        pending: list[NDArray] = []
        has_begun, at = first == 0, first
        while first < stop and at < (self.tokens if has_begun else stop):
            step = min(stop - at, _BLOCK_TOKENS) if at < stop else _SAMPLE_TOKENS
            ids = self.ids(at, min(at + step, self.tokens))
            marks = np.flatnonzero(self._lines.are_special(ids))
            if len(marks) and at >= stop:
                pending.append(ids[: marks[0]])
                break
            if len(marks):
                yield from self._parted([*pending, ids[0 if has_begun else marks[0] : marks[-1]]])
                pending, has_begun = [ids[marks[-1] :]], True
            elif has_begun:
                pending.append(ids)
                _check_length(sum(map(len, pending)))
            at += len(ids)
        yield from self._parted(pending)

    def _parted(self, pieces: list[NDArray]) -> Iterator[_Named]:
        """A document ends wherever an ordinary token is followed by a special one, or by nothing."""
        ids = np.concatenate(pieces) if pieces else np.zeros(0, np.int32)
        special = np.append(self._lines.are_special(ids), True)
        stops = np.flatnonzero(special[1:] & ~special[:-1]) + 1
        if len(stops):
            yield Documents(ids[: stops[-1]], stops), None


def _check_length(tokens: int) -> None:
    if tokens > _MOST_DOCUMENT_TOKENS:
        cause = f"a document is longer than the limit of {_MOST_DOCUMENT_TOKENS:,} tokens"
        raise BadInput(cause, remedy="Check that --tokenizer has the special token that ends each document.")
