"""The first few places in the corpus where each key was seen, and turning them into sources.

A source has these fields. Sources are listed by file and position, and a table's rows by id, as text.

- `file` is the file's absolute path or URI, or the table's name.
- `document` is the record's id. Without one, it is the record's number in the file from 0, a hash of its text in a
  table, or the name of a file that is one document.
- `line` is where the match starts, from 1; in JSON Lines and CSV, where its record starts. It is null for Parquet,
  tables, crawls, HTML, EPUB, PDF and notebooks.
- `token_offset` counts the document's tokens before the match, those of `--eos` included.
- `meta` maps the document's metadata to strings. In a PDF it has the match's `page`. A CSV file has a column for each,
  such as `meta.license`.
"""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ravenry.corpus.stored_meta import META_TYPE, meta_at
from ravenry.corpus.tokens import Longs, Origin, Part, TokenBlock, no_longs
from ravenry.io.metadata import Meta

Marks = Longs
"""Two rows: token offsets in a part, and the line of the part that each of those tokens is on.

Marks are kept only for the lines that a match touches. A token there is on the line of the nearest mark before it.
"""


def no_marks() -> Marks:
    return np.zeros((2, 0), np.int64)


def covering(marks: Marks, starts: Longs, stops: Longs) -> Marks:
    """The marks that tell the lines of the tokens in these ranges."""
    firsts = np.maximum(np.searchsorted(marks[0], starts, side="right") - 1, 0)
    depth = np.bincount(firsts, minlength=marks.shape[1] + 1)
    depth -= np.bincount(np.searchsorted(marks[0], stops), minlength=marks.shape[1] + 1)
    return marks[:, np.cumsum(depth)[:-1] > 0]


def first_of_each(keys: Longs, limit: int) -> Longs:
    """The indexes of the first `limit` of each key, by key and then in order."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    return order[np.arange(len(keys)) - np.searchsorted(ordered, ordered) < limit]


@dataclass
class Places:
    """Each place is a key, the index of an origin, and the offset in that origin of the match's last token."""

    keys: Longs = field(default_factory=no_longs)
    indexes: Longs = field(default_factory=no_longs)
    ends: Longs = field(default_factory=no_longs)
    origins: list[Origin] = field(default_factory=list)
    marks: list[Marks | None] = field(default_factory=list)

    @classmethod
    def of(cls, block: TokenBlock, marks: Marks, keys: Longs, positions: Longs, lengths: Longs) -> Places:
        documents, ends = block.locate(positions)
        distinct, indexes = np.unique(documents, return_inverse=True)
        kept = covering(marks, ends - lengths + 1, ends + 1) if block.rows is None else None
        return cls(keys, indexes, ends, block.origins(distinct), [kept] * len(distinct))

    @classmethod
    def merged(cls, parts: list[Places], limit: int) -> Places:
        """The first `limit` places of each key, listed in corpus order."""
        origins = [origin for part in parts for origin in part.origins]
        marks = [marks for part in parts for marks in part.marks]
        bases = np.cumsum([0, *(len(part.origins) for part in parts)])
        indexes = np.concatenate([no_longs(), *(part.indexes + base for part, base in zip(parts, bases, strict=False))])
        keys = np.concatenate([no_longs(), *(part.keys for part in parts)])
        ends = np.concatenate([no_longs(), *(part.ends for part in parts)])
        orders = [origin.order for origin in origins]
        rank = {order: number for number, order in enumerate(sorted(set(orders)))}
        order = np.lexsort((ends, np.array([rank[order] for order in orders], np.int64)[indexes]))
        kept = order[np.sort(first_of_each(keys[order], limit))]
        used, indexes = np.unique(indexes[kept], return_inverse=True)
        return cls(keys[kept], indexes, ends[kept], [origins[i] for i in used], [marks[i] for i in used])


class PlaceKeeper:
    """Gathers places block by block in bounded memory."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._parts: list[Places] = []
        self._held = self._kept = 0

    def add(self, places: Places) -> None:
        self._parts.append(places)
        self._held += len(places.keys) + 16 * len(places.origins) + sum(m.size for m in places.marks if m is not None)
        if self._held > 4 * self._kept + 1_000_000:
            self._parts = [self.result()]
            self._held, self._kept = 0, len(self._parts[0].keys) + len(self._parts[0].origins)

    def result(self) -> Places:
        return Places.merged(self._parts, self.limit)


class Source(NamedTuple):
    """Where some tokens occur in the corpus."""

    file: str
    document: str
    """The record's id; without one, its zero-based number in the file; for a whole file, its name."""
    line: int | None
    """The line of the file, from 1, on which the tokens or their record start. Tables have no lines."""
    token_offset: int
    """Tokens of the document before them, end-of-line tokens included."""
    origin: Origin

    @classmethod
    def in_whole_file(cls, origin: Origin, lines_before: int, token_offset: int) -> Source:
        return cls(origin.part.file, os.path.basename(origin.part.file), lines_before + 1, token_offset, origin)

    @property
    def meta(self) -> Meta:
        """Its document's short fields, and in a PDF its `page`."""
        return meta_at(self.origin.meta, self.token_offset)

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SOURCE_TYPE.names}


SOURCE_TYPE = pa.struct(
    {"file": pa.string(), "document": pa.string(), "line": pa.int64(), "token_offset": pa.int64(), "meta": META_TYPE}
)


class Extent(NamedTuple):
    tokens: int = 0
    lines: int = 0
    rows: int = 0
    characters: int = 0
    """Only a pass that gives character offsets counts them."""

    @classmethod
    def until_end_of(cls, block: TokenBlock) -> Extent:
        return cls(block.offset + len(block), block.line_count, block.row_count)


_NOTHING = Extent()


class Extents:
    """The size of each split, which turns positions in a part into positions in its file."""

    def __init__(self, sizes: dict[Part, Extent]) -> None:
        self.sizes = sizes
        self.parts: dict[str, list[Part]] = defaultdict(list)
        self._before: dict[Part, Extent] = {}
        for part in sorted(sizes):
            earlier = self.parts[part.file]
            sums = map(sum, zip(self._before[earlier[-1]], sizes[earlier[-1]], strict=True)) if earlier else ()
            self._before[part] = Extent(*sums)
            earlier.append(part)

    def before(self, part: Part) -> Extent:
        return self._before.get(part, _NOTHING)

    def source_in_record(self, origin: Origin, token_offset: int) -> Source:
        assert origin.row is not None
        before = self.before(origin.part)
        document = str(before.rows + origin.row) if origin.id is None else origin.id
        line = None if origin.line is None else before.lines + origin.line + 1
        return Source(origin.part.file, document, line, token_offset, origin)


class Locator:
    """Turns places into sources."""

    def __init__(self, places: Places, extents: Extents, seam_marks: list[tuple[Part, Marks]]) -> None:
        self._places, self._extents = places, extents
        own = [
            (origin.part, marks)
            for origin, marks in zip(places.origins, places.marks, strict=True)
            if marks is not None
        ]
        by_file = defaultdict(list)
        for part, marks in (*own, *seam_marks):
            by_file[part.file].append(marks + np.array(extents.before(part)[:2])[:, None])
        joined = {file: np.concatenate(marks, axis=1) for file, marks in by_file.items()}
        self._marks = {file: marks[:, np.argsort(marks[0])] for file, marks in joined.items()}

    def source(self, place: int, length: int) -> Source:
        """The source of the `length` tokens that end at a place."""
        origin = self._places.origins[self._places.indexes[place]]
        offset = int(self._places.ends[place]) - length + 1
        if origin.row is not None:
            return self._extents.source_in_record(origin, offset)
        offset += self._extents.before(origin.part).tokens
        tokens, lines = self._marks[origin.part.file]
        return Source.in_whole_file(origin, int(lines[np.searchsorted(tokens, offset, side="right") - 1]), offset)
