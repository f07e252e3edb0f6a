"""Reading the documents of a lookup index as they were written, on executors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ravenry.corpus.lookup.documents import Lookup
from ravenry.corpus.tokens import Part, Read
from ravenry.io.blocks import Record, gathered
from ravenry.runtime.tasks import Feed, unit_feed

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_UNIT_BYTES = 4 << 20


class _Pieces(NamedTuple):
    shard: int
    numbers: range


def text_feed(spark: SparkSession, lookup: Lookup) -> Feed:
    """A feed of `Read` items. A document that has pieces in several shards is a unit by itself, known by its file."""
    units: dict[_Pieces | str, int] = {file: own.size for file, own in lookup.long_documents.items()}
    for number, shard in enumerate(lookup.shards):
        firsts = np.unique(shard.arrays.piece_bytes[:-1] // _UNIT_BYTES, return_index=True)[1].tolist()
        edges = (np.flatnonzero(np.diff(shard.shared_pieces)) + 1).tolist()
        for first, stop in pairwise(sorted({*firsts, *edges, len(shard.names)})):
            if not shard.shared_pieces[first]:
                positions = shard.arrays.piece_positions
                units[_Pieces(number, range(first, stop))] = int(positions[stop] - positions[first])
    return unit_feed(spark, list(units), [5 * tokens + 1 for tokens in units.values()], partial(_read, lookup))


def _read(lookup: Lookup, unit: _Pieces | str, _: Counter[str]) -> Iterator[Read]:
    if isinstance(unit, str):
        yield from ((Part(unit), own.shard.text(own.number).encode()) for own in lookup.long_documents[unit].pieces)
        return
    shard = lookup.shards[unit.shard]
    origins = (lookup.document_of(shard, piece).origin for piece in unit.numbers)
    for part, own in groupby(zip(origins, shard.texts(unit.numbers), strict=True), key=lambda pair: pair[0].part):
        records = []
        for origin, text in own:
            if origin.row is None:
                yield Part(part.file), text.encode()
            else:
                records.append(Record(text, origin.id, origin.row, origin.line))
        yield from ((part, block) for block in gathered(records))
    shard.unmap_pages()
