"""Reading the documents of a lookup index as they were written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ravenry.corpus.lookup.documents import Lookup
from ravenry.corpus.lookup.shard import NONE, Shard
from ravenry.corpus.stored_meta import unpacked
from ravenry.corpus.tokens import Origin, Part, Read
from ravenry.io.blocks import Records
from ravenry.runtime.tasks import Feed, unit_feed

_UNIT_BYTES = 2 << 20
_BYTES_PER_TOKEN = 5


class _Documents(NamedTuple):
    """Some pieces of a shard that are whole documents."""

    shard: int
    pieces: range


class _LongDocument(NamedTuple):
    """Some of the pieces of a document that has several."""

    file: str
    pieces: range


def text_feed(
    lookup: Lookup,
    only: Collection[Origin] | None = None,
    *,
    as_written: bool = True,
    splits_documents: bool = False,
) -> Feed:
    """A feed of `Read` items, or of enough of them to hold the origins in `only`.

    Unless a file is read `as_written`, its last line has an end. Only the index's own tokenizer may be given the
    splits of a long document, since they end where that one can stop.
    """
    units = list(enumerate(_units(lookup, splits_documents)))
    if only is not None:
        units = [units[number] for number in sorted({origin.part.unit for origin in only})]
    weights = [_BYTES_PER_TOKEN * tokens + 1 for _, (_, tokens) in units]
    return unit_feed([(number, unit) for number, (unit, _) in units], weights, partial(_read, lookup, as_written))


def read_text(lookup: Lookup) -> Iterator[Read]:
    """The same items in this process, with every document whole."""
    for number, (unit, _) in enumerate(_units(lookup, splits_documents=False)):
        yield from _read(lookup, False, (number, unit), Counter())


def _units(lookup: Lookup, splits_documents: bool) -> Iterator[tuple[_Documents | _LongDocument, int]]:
    """Each with its number of tokens."""
    for file, document in lookup.long_documents.items():
        if splits_documents:
            for number, piece in enumerate(document.pieces):
                yield _LongDocument(file, range(number, number + 1)), piece.size
        else:
            yield _LongDocument(file, range(len(document.pieces))), document.size
    for number, shard in enumerate(lookup.shards):
        firsts = np.unique(shard.arrays.piece_bytes[:-1] // _UNIT_BYTES, return_index=True)[1].tolist()
        edges = (np.flatnonzero(np.diff(shard.shared_pieces)) + 1).tolist()
        for first, stop in pairwise(sorted({*firsts, *edges, shard.piece_count})):
            if not shard.shared_pieces[first]:
                positions = shard.arrays.piece_positions
                yield _Documents(number, range(first, stop)), int(positions[stop] - positions[first])


def _read(
    lookup: Lookup, as_written: bool, numbered: tuple[int, _Documents | _LongDocument], _: Counter[str]
) -> Iterator[Read]:
    number, unit = numbered
    if isinstance(unit, _LongDocument):
        document = lookup.long_documents[unit.file]
        pieces, meta = document.pieces, document.origin.meta
        part = Part(unit.file, unit.pieces.start, len(unit.pieces) < len(pieces), number, meta=meta)
        for piece in pieces[unit.pieces.start : unit.pieces.stop]:
            yield from ((part, text) for text in piece.shard.stretches(piece.number, as_written))
            piece.shard.unmap_pages()
        return
    shard = lookup.shards[unit.shard]
    for block in _blocks(shard, unit.pieces):
        origin = lookup.document_of(shard, block.start).origin
        part = origin.part._replace(split=False, unit=number)
        if origin.row is None:
            yield from ((part, text) for text in shard.stretches(block.start, as_written))
        else:
            yield part, _records(shard, block, origin)
    shard.unmap_pages()


def _blocks(shard: Shard, pieces: range) -> Iterator[range]:
    """A block holds a file that is one document, or records of one part that are in corpus order."""
    parts, orders = (own[pieces.start : pieces.stop] for own in (shard.arrays.piece_parts, shard.arrays.piece_orders))
    breaks = np.flatnonzero((parts[1:] != parts[:-1]) | (orders[1:] < orders[:-1])) + pieces.start + 1
    return (range(*bounds) for bounds in pairwise([pieces.start, *breaks.tolist(), pieces.stop]))


def _records(shard: Shard, block: range, first: Origin) -> Records:
    """Their rows and lines are counted from the start of the file, as those of the `first` are."""
    assert first.row is not None
    rows, lines = (own[block.start : block.stop] for own in (shard.arrays.piece_rows, shard.arrays.piece_file_lines))
    return Records(
        pa.array(shard.texts(block), pa.string()),
        rows + (first.row - int(rows[0])),
        shard.names[block.start : block.stop].cast(pa.string()),
        None if first.line is None else np.where(lines == NONE, NONE, lines + (first.line - int(lines[0]))),
        meta=lambda numbers: [unpacked(shard.meta(block[number])) for number in numbers],
    )
