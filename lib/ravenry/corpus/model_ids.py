"""Documents in the ids that a model reads: each tokenized whole, line ends and all, and not line by line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ravenry.corpus.stored_meta import packed
from ravenry.corpus.subwords import subwords_of
from ravenry.corpus.tokens import Ints, Longs, Origin, Part, Read, TokenBlock, with_file_meta
from ravenry.corpus.word_cache import IdCache
from ravenry.io.blocks import Records

_STRETCH_CHARACTERS = 1 << 20
_WORTH_A_CACHE = 1 << 15
_UNTIL_LAST_SPACE, _UNTIL_LAST_LINE = re.compile(r"(?s:.*)(\w)(?= \w)"), re.compile(r"(?s:.*)(\S\n)(?=\S)")
"""No token reaches across a space between words. In a script without spaces, a lone line end serves."""


class IdBlock(NamedTuple):
    """Whole documents; or, if it has no `records`, the next stretch of a file that is one document."""

    part: Part
    ids: Ints
    stops: Longs
    """The number of ids up to the end of each document."""
    records: Records | TokenBlock | None = None
    offset: int = 0
    """For a stretch: the document's ids before it."""
    goes_on: bool = False
    """Whether another stretch of the document follows."""

    def origin(self, document: int) -> Origin:
        if (records := self.records) is None or records.rows is None:
            return Origin(self.part)
        id = None if records.ids is None else records.ids[document].as_py()
        line = None if records.lines is None or records.lines[document] < 0 else int(records.lines[document])
        if isinstance(records, Records):
            meta = packed(records.meta_of(document))
        else:
            (meta,) = records.metas(np.array([document]))
        return Origin(self.part, int(records.rows[document]), id, line, meta)

    def extra(self, name: str | None, document: int) -> str | None:
        values = self.records.extras.get(name) if name and isinstance(self.records, Records) else None
        return values[document] if values else None


def id_blocks(reads: Iterable[Read], definition: str, overlap: int) -> Iterator[IdBlock]:
    """A stretch starts with the last `overlap` ids of the one before it. No document may be divided among parts."""
    for (part, is_text), own in groupby(with_file_meta(reads), key=lambda read: (read[0], isinstance(read[1], bytes))):
        blocks = (block for _, block in own)
        if is_text:
            pieces = (block.decode().replace("\r\n", "\n") for block in blocks if isinstance(block, bytes))
            yield from _stretches(part, _ids_of_long_text(pieces, definition), overlap)
            continue
        for block in blocks:
            if isinstance(block, Records):
                yield IdBlock(part, *encode_whole(block.texts, definition), block)
            elif isinstance(block, TokenBlock) and block.indices is not None:
                yield IdBlock(part, block.indices, block.stops, block)


def encode_whole(texts: pa.Array, definition: str) -> tuple[Ints, Longs]:
    """The ids of the texts end to end, and how many there are up to the end of each."""
    if texts.nbytes > _WORTH_A_CACHE and (words := _id_cache(definition)):
        return words.ids(texts)
    encoded = subwords_of(definition).encode(texts.to_pylist())
    return np.fromiter(chain.from_iterable(encoded), np.int32), np.cumsum(list(map(len, encoded)), dtype=np.int64)


@cache
def _id_cache(definition: str) -> IdCache | None:
    neighbours = subwords_of(definition).safe_neighbours()
    return None if neighbours is None else IdCache(neighbours, subwords_of(definition).encode)


def _stretches(part: Part, pieces: Iterable[Ints], overlap: int) -> Iterator[IdBlock]:
    kept, offset = np.zeros(0, np.int32), 0
    for piece, following in pairwise(chain(pieces, [None])):
        assert piece is not None
        ids = np.concatenate([kept, piece])
        yield IdBlock(part, ids, np.array([len(ids)]), offset=offset, goes_on=following is not None)
        kept = ids[max(len(ids) - overlap, 0) :]
        offset += len(ids) - len(kept)


def _ids_of_long_text(pieces: Iterable[str], definition: str) -> Iterator[Ints]:
    """What follows a cut is encoded after the characters before it, since a tokenizer may mark the start of a text."""

    def ids_after(anchor: str, text: str) -> Ints:
        ids, stops = encode_whole(pa.array([anchor, anchor + text]), definition)
        return ids[2 * stops[0] :]

    anchor = pending = ""
    for piece in pieces:
        for start in range(0, len(piece), _STRETCH_CHARACTERS):
            searched = len(pending)
            pending += piece[start : start + _STRETCH_CHARACTERS]
            if cut := _UNTIL_LAST_SPACE.match(pending, searched) or _UNTIL_LAST_LINE.match(pending, searched):
                yield ids_after(anchor, pending[: cut.end()])
                anchor, pending = cut[1], pending[cut.end() :]
    yield ids_after(anchor, pending)
