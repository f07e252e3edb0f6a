"""The shards of a lookup index together, as documents. A long one has pieces in several shards."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ravenry.corpus.index.manifest import LOOKUP_FOLDER, LookupSegment
from ravenry.corpus.lookup.shard import NONE, Shard, ShardPart
from ravenry.corpus.lookup.shard_file import FORMAT, FORMAT_WITHOUT_CHECKSUMS
from ravenry.corpus.places import Extent, Extents, Source
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Origin, Part
from ravenry.corpus.written import Excerpt, Written
from ravenry.runtime.errors import check_format
from ravenry.runtime.paths import local_path

_ROW_DIGITS = 19


class Piece(NamedTuple):
    shard: Shard
    number: int
    size: int
    before: Extent = Extent()
    """What its document has before it."""


@dataclass
class Document:
    origin: Origin
    """It is counted from the start of the file. A file that is one document counts as split."""
    pieces: list[Piece]

    @property
    def size(self) -> int:
        return self.pieces[-1].before.tokens + self.pieces[-1].size

    @property
    def name(self) -> str:
        return self.source(0).document

    def source(self, token: int) -> Source:
        if self.origin.row is not None:
            return Extents({}).source_in_record(self.origin, token)
        return Source.in_whole_file(self.origin, self.line_of(token), token)

    def line_of(self, token: int) -> int:
        """From 0."""
        shard, number, _, before = self.pieces[bisect_right(self.pieces, token, key=lambda own: own.before.tokens) - 1]
        return before.lines + int(np.searchsorted(shard.line_stops(number), np.uint32(token - before.tokens), "right"))

    def shares(self, start: int, stop: int) -> Iterator[tuple[Piece, int, int]]:
        """Each piece that has some of these tokens, with the same bounds counted from its start."""
        first = max(bisect_right(self.pieces, start, key=lambda own: own.before.tokens) - 1, 0) if start >= 0 else 0
        for piece in self.pieces[first:]:
            if piece.before.tokens >= stop:
                break
            if start < piece.before.tokens + piece.size:
                yield piece, start - piece.before.tokens, stop - piece.before.tokens

    def words(self, start: int, stop: int) -> list[str]:
        shares = self.shares(start, stop)
        return [word for own, *bounds in shares for word in own.shard.words(own.shard.ids_of(own.number, *bounds))]

    def excerpt(self, start: int, stop: int, context: int) -> Excerpt:
        pieces = [
            piece.shard.written(piece.number, first, last).moved(piece.before.characters)
            for piece, first, last in self.shares(start - context, stop + context)
        ]
        before = min(start, context)
        return Excerpt(Written.joined(pieces), before, before + stop - start)

    def text(self) -> str:
        return "".join(piece.shard.text(piece.number) for piece in self.pieces)


class Seam(NamedTuple):
    """Where a document goes on in another piece. No suffix array has the n-grams that cross it."""

    document: Document
    token: int
    """The first after it."""
    reach: int
    """The tokens since the seam before. An n-gram belongs to the first seam that it crosses."""
    word_before: str
    word_after: str


class Lookup:
    """Opening it checks that every shard is there and whole. A task that receives it opens the same files."""

    def __init__(self, folder: str, segments: Sequence[LookupSegment], tokenizer: Tokenizer) -> None:
        self._arguments = folder, segments, tokenizer
        self.shards: list[Shard] = []
        for segment in segments:
            if segment.format != FORMAT_WITHOUT_CHECKSUMS:
                check_format(f"The lookup index of {folder}", segment.format, FORMAT)
            own = f"{local_path(folder)}/{LOOKUP_FOLDER}/{segment.name}"
            self.shards += [Shard(own, file, segment.format, tokenizer) for file in segment.shards]

    def __reduce__(self) -> tuple[object, ...]:
        return Lookup, self._arguments

    @cached_property
    def has_text(self) -> bool:
        return all(shard.parts_where("has_text").all() for shard in self.shards)

    def document_of(self, shard: Shard, piece: int) -> Document:
        arrays = shard.arrays
        part, file = shard.part(number := int(arrays.piece_parts[piece])), shard.files[number].as_py()
        if part.shared:
            return self.long_documents[file]
        row, line = int(arrays.piece_rows[piece]), int(arrays.piece_file_lines[piece])
        pieces = [Piece(shard, piece, shard.size(piece))]
        if not part.is_table and row == NONE:
            return _whole_file(file, pieces)
        before = self._before(file, part)
        origin = Origin(
            Part(file, is_table=bool(part.is_table)),
            before.rows + row,
            shard.names[piece].as_py(),
            None if line == NONE else before.lines + line,
            shard.meta(piece),
        )
        return Document(origin, pieces)

    def place_of(self, shard: Shard, position: int) -> tuple[Document, int]:
        """The document, and the token in it."""
        number = int(shard.piece_at(np.array(position)))
        document, token = self.document_of(shard, number), position - int(shard.arrays.piece_positions[number])
        if len(document.pieces) > 1:
            token += self._tokens_before[shard, number]
        return document, token

    def document_from(self, origin: Origin) -> Document:
        """For an origin that this index gave, by lookup or by a scan of its tokens."""
        if (file := origin.part.file) in self.long_documents:
            return self.long_documents[file]
        return next(
            document
            for document in self._in_row(file, NONE if origin.row is None else origin.row)
            if not origin.part.is_table or document.origin.id == origin.id
        )

    def documents_of_at_least(self, tokens: int) -> Iterator[Document]:
        yield from (document for document in self.long_documents.values() if document.size >= tokens)
        for shard in self.shards:
            is_long = np.diff(shard.arrays.piece_positions) > tokens  # a separator comes before each piece
            for piece in np.flatnonzero(is_long & ~shard.shared_pieces).tolist():
                yield self.document_of(shard, piece)

    def documents_named(self, name: str) -> list[Document]:
        """Those whose `Source.document` is this."""
        found: list[Document] = []
        for shard in self.shards:
            named = pc.indices_nonzero(pc.equal(shard.names, name).fill_null(False)).to_pylist()
            found += [self.document_of(shard, piece) for piece in named]
        for file in self._parts_by_file:
            if os.path.basename(file) == name:
                found += self._in_row(file, NONE)
            if name.isdecimal() and len(name) < _ROW_DIGITS:
                found += self._in_row(file, int(name))
        return list({document.origin: document for document in found if document.name == name}.values())

    @cached_property
    def long_documents(self) -> dict[str, Document]:
        """Those that are in several pieces, by file."""
        pieces: dict[str, list[Piece]] = defaultdict(list)
        for shard, file, part in sorted(
            self._parts_where("shared"), key=lambda own: (own[2].start, own[2].tokens_before, own[2].lines_before)
        ):
            tokens, lines, _, characters = self._before(file, part)
            before = Extent(
                tokens + part.tokens_before, lines + part.lines_before, 0, characters + part.characters_before
            )
            pieces[file].append(Piece(shard, part.first_piece, shard.size(part.first_piece), before))
        return {file: _whole_file(file, own) for file, own in pieces.items()}

    @cached_property
    def seams(self) -> list[Seam]:
        seams = []
        for document in self.long_documents.values():
            for earlier, later in pairwise(piece for piece in document.pieces if piece.size):
                token = later.before.tokens
                seams.append(Seam(document, token, earlier.size, *document.words(token - 1, token + 1)))
        return seams

    def _in_row(self, file: str, row: int) -> Iterator[Document]:
        for shard, number in self._parts_by_file[file]:
            pieces, before = shard.pieces_of(number), 0 if row == NONE else self._before(file, shard.part(number)).rows
            for piece in np.flatnonzero(shard.arrays.piece_rows[pieces.start : pieces.stop] == row - before).tolist():
                yield self.document_of(shard, pieces.start + piece)

    def _before(self, file: str, part: ShardPart) -> Extent:
        return self._extents.before(Part(file, part.start)) if part.split else Extent()

    @cached_property
    def _tokens_before(self) -> dict[tuple[Shard, int], int]:
        pieces = (piece for document in self.long_documents.values() for piece in document.pieces)
        return {(piece.shard, piece.number): piece.before.tokens for piece in pieces}

    @cached_property
    def _extents(self) -> Extents:
        sizes: dict[Part, Extent] = {}
        for _, file, part in self._parts_where("split"):
            key = Part(file, part.start)
            sizes[key] = Extent(*map(max, sizes.get(key, Extent()), part[-len(Extent._fields) :]))
        return Extents(sizes)

    @cached_property
    def _parts_by_file(self) -> dict[str, list[tuple[Shard, int]]]:
        parts = defaultdict(list)
        for shard in self.shards:
            for number, file in enumerate(shard.files.to_pylist()):
                parts[file].append((shard, number))
        return parts

    def _parts_where(self, field: str) -> Iterator[tuple[Shard, str, ShardPart]]:
        for shard in self.shards:
            for number in np.flatnonzero(shard.parts_where(field)).tolist():
                yield shard, shard.files[number].as_py(), shard.part(number)


def _whole_file(file: str, pieces: list[Piece]) -> Document:
    return Document(Origin(Part(file, 0, True, meta=pieces[0].shard.meta(pieces[0].number))), pieces)
