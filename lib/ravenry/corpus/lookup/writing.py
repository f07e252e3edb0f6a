"""Gathering a task's blocks of tokens into shards."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from ravenry.corpus.index.manifest import ShardFile
from ravenry.corpus.lookup.shard import CODEC, NONE, Arrays, ShardPart, id_width
from ravenry.corpus.lookup.shard_file import write_shard
from ravenry.corpus.lookup.sorting import SEPARATOR, Positions, sort_suffixes
from ravenry.corpus.places import Extent
from ravenry.corpus.splitting import Spans, split
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Ints, Longs, Part, Raw, TokenBlock
from ravenry.corpus.vocabulary import encode
from ravenry.io.cuts import may_cut

_CHUNK_BYTES = 32 << 10
_MOST_TEXT_BYTES = 1 << 31
_WIDE = ("piece_rows", "piece_file_lines")


def write_shards(
    blocks: Iterable[TokenBlock], tokenizer: Tokenizer, prefix: str, most_tokens: int
) -> Iterator[ShardFile]:
    """Write `PREFIX-N.arrow`. A shard ends with the block that fills it."""
    draft, number, part, characters = _Draft(tokenizer), 0, None, 0
    for block in blocks:
        goes_on = block.part == part
        if not goes_on:
            part, characters = block.part, 0
        if draft.positions >= most_tokens or draft.text_bytes >= _MOST_TEXT_BYTES:
            yield draft.write(f"{prefix}-{number}.arrow", shares_last=goes_on and block.rows is None)
            draft, number = _Draft(tokenizer), number + 1
        characters = draft.add(block, characters, goes_on)
    if draft.positions:
        yield draft.write(f"{prefix}-{number}.arrow", shares_last=False)


class _Draft:
    """A shard that is being filled."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.positions = self.text_bytes = self._characters = self._lines = self._pieces = 0
        self._tokens: list[tuple[Ints, pa.Array]] = []
        """For each block, numbers into its own words, from 1, with separators."""
        self._parts: list[ShardPart] = []
        self._files: list[str] = []
        self._names: list[pa.Array] = []
        self._metas: list[bytes] = []
        self._chunks: list[bytes] = []
        self._with_added_ends: list[int] = []
        """The pieces whose last line end the reader added."""
        self._columns: dict[str, list[NDArray]] = defaultdict(list)

    def add(self, block: TokenBlock, characters_before: int, goes_on: bool) -> int:
        """`goes_on` if the block before was of the same part. Gives that part's characters up to the block's end."""
        if is_new := not (goes_on and self._parts):
            self._start_part(block, characters_before, goes_on)
        # A stretch that goes on starts no piece.
        sizes = np.diff(block.stops, prepend=0) if block.rows is not None else np.full(int(is_new), len(block))
        firsts = np.cumsum(sizes) - sizes
        self._add_pieces(block, firsts)
        characters = self._add_text(block, block.raw, firsts) if block.raw else self._add_lines(block, firsts)
        ids, words = encode(_spans_of_tokens(block), self._tokenizer.eos)
        self._tokens.append((np.insert(ids + 1, firsts, SEPARATOR), words))
        self.positions, self._pieces = self.positions + len(block) + len(firsts), self._pieces + len(firsts)
        extent = Extent.until_end_of(block)._replace(characters=characters_before + characters)
        self._parts[-1] = self._parts[-1]._replace(**extent._asdict())
        return extent.characters

    def _start_part(self, block: TokenBlock, characters: int, goes_on: bool) -> None:
        part: Part = block.part
        flags = part.split, part.is_table, block.raw is not None, block.rows is None and (part.split or goes_on)
        before = block.offset, block.line_count - len(block.line_stops), characters
        self._parts.append(ShardPart(self._pieces, part.start, *flags, *before, *Extent()))
        self._files.append(part.file)

    def _add_pieces(self, block: TokenBlock, firsts: Longs) -> None:
        count = len(firsts)
        self._note(
            piece_positions=self.positions + firsts + np.arange(count) + 1,
            piece_parts=np.full(count, len(self._parts) - 1),
            piece_rows=np.full(count, NONE) if block.rows is None else block.rows,
            piece_file_lines=np.full(count, NONE) if block.lines is None else block.lines,
        )
        metas = [block.part.meta] * count if block.rows is None else block.metas(np.arange(count))
        self._metas += [meta.encode() for meta in metas]
        self._names.append(
            pa.nulls(count, pa.large_string()) if block.ids is None else block.ids.cast(pa.large_string())
        )

    def _add_lines(self, block: TokenBlock, firsts: Longs) -> int:
        """For a block that has no text, and so no characters."""
        line_stops = block.line_stops if block.rows is None else np.unique(block.line_stops[block.line_stops > 0])
        first_lines = np.searchsorted(line_stops, firsts, side="right") * (block.rows is not None)
        self._note_lines(block, line_stops, firsts, first_lines)
        nothing = np.zeros(len(firsts), np.int64)
        self._note(piece_bytes=nothing + self.text_bytes, piece_characters=nothing + self._characters)
        return 0

    def _add_text(self, block: TokenBlock, raw: Raw, firsts: Longs) -> int:
        line_ends, size = split(raw.data)[2], len(raw.data)
        later_bytes = np.flatnonzero(np.frombuffer(raw.data, np.int8) < -0x40)
        starts = np.append(0, raw.document_ends)[: len(firsts)]
        self._note(
            piece_bytes=self.text_bytes + starts,
            piece_characters=self._characters + starts - np.searchsorted(later_bytes, starts),
        )
        if raw.added_ends is not None:
            first_piece = self._pieces + len(firsts) - len(raw.added_ends)  # a stretch that goes on is in the last one
            self._with_added_ends += (first_piece + np.flatnonzero(raw.added_ends)).tolist()
        lines = np.unique(np.searchsorted(np.append(0, line_ends), np.arange(0, size, _CHUNK_BYTES)))
        lines = lines[np.append(0, np.append(line_ends, size))[lines] < size]
        cuts = np.append(0, line_ends)[lines]
        allowed = np.array([may_cut(raw.data, cut, self._tokenizer.unfinished) for cut in cuts.tolist()], np.bool_)
        lines, cuts = lines[allowed], cuts[allowed]
        separators = np.searchsorted(starts, cuts, side="right")
        self._note(
            chunk_positions=self.positions + np.append(0, block.line_stops)[lines] + separators,
            chunk_lines=self._lines + lines,
            chunk_bytes=self.text_bytes + cuts,
            chunk_characters=self._characters + cuts - np.searchsorted(later_bytes, cuts),
        )
        data = memoryview(raw.data)
        self._chunks += [
            CODEC.compress(data[start:stop], True) for start, stop in zip(cuts, [*cuts[1:], size], strict=False)
        ]
        self._note_lines(block, block.line_stops, firsts, np.searchsorted(line_ends, starts, side="right"))
        self.text_bytes, self._characters = self.text_bytes + size, self._characters + size - len(later_bytes)
        return size - len(later_bytes)

    def _note_lines(self, block: TokenBlock, line_stops: Longs, firsts: Longs, first_lines: Longs) -> None:
        if block.rows is None:
            in_piece = line_stops + block.offset - self._parts[-1].tokens_before
        else:
            in_piece = line_stops - np.repeat(firsts, np.diff(first_lines, append=len(line_stops)))
        self._note(line_stops=in_piece, piece_lines=self._lines + first_lines)
        self._lines += len(line_stops)

    def _note(self, **values: ArrayLike) -> None:
        for name, own in values.items():
            self._columns[name].append(np.asarray(own).astype(np.int64 if name in _WIDE else np.uint32))

    def write(self, path: str, shares_last: bool) -> ShardFile:
        if shares_last:
            self._parts[-1] = self._parts[-1]._replace(shared=True)
        ends = {
            "positions": self.positions + 1,
            "lines": self._lines,
            "bytes": self.text_bytes,
            "characters": self._characters,
        }
        self._note(**{f"{kind}_{name}": [end] for kind in ("piece", "chunk") for name, end in ends.items()})
        columns = {name: np.concatenate(own) for name, own in self._columns.items()}
        files, names = pa.array(self._files, pa.large_string()), pa.concat_arrays(self._names)
        words, ids = self._sorted_words_and_ids()
        packed = np.append(ids.view(np.uint8).reshape(-1, 4)[:, : id_width(len(words))], np.zeros(8, np.uint8))
        suffixes, word_suffixes = sort_suffixes(ids, len(words) + 1)
        _, word_starts, word_bytes = words.buffers()
        arrays = Arrays(
            ids=packed,
            suffixes=suffixes,
            word_suffixes=word_suffixes,
            word_starts=np.frombuffer(word_starts, np.int64, len(words) + 1),
            word_bytes=np.frombuffer(word_bytes or b"", np.uint8),
            parts=np.array(self._parts, np.int64).ravel(),
            piece_orders=self._orders(columns["piece_parts"], columns["piece_rows"], files, names),
            piece_added_ends=np.isin(np.arange(self._pieces), self._with_added_ends).astype(np.uint8),
            chunk_starts=np.cumsum([0, *map(len, self._chunks)], dtype=np.uint32),
            chunks=np.frombuffer(b"".join(self._chunks), np.uint8),
            **columns,
        )
        metas = {
            "meta_starts": np.cumsum([0, *map(len, self._metas)], dtype=np.int64),
            "meta_bytes": np.frombuffer(b"".join(self._metas), np.uint8),
        }
        values = {name: pa.array(array) for name, array in (arrays._asdict() | metas).items()}
        return write_shard(path, values | {"files": files, "names": names}, self.positions - self._pieces)

    def _sorted_words_and_ids(self) -> tuple[pa.Array, Positions]:
        encoded = pa.concat_arrays([words.cast(pa.large_string()) for _, words in self._tokens]).dictionary_encode()
        order = pc.sort_indices(encoded.dictionary).to_numpy()
        numbers = (np.argsort(order) + 1).astype(np.uint32)[encoded.indices.to_numpy()]
        ids, position, first = np.zeros(self.positions + 1, np.uint32), 0, 0
        self._tokens.reverse()
        while self._tokens:  # each block's memory is freed as it goes
            own, words = self._tokens.pop()
            np.take(
                np.append(np.uint32(SEPARATOR), numbers[first : first + len(words)]),
                own,
                out=ids[position : position + len(own)],
            )
            position, first = position + len(own), first + len(words)
        return encoded.dictionary.take(order), ids

    def _orders(self, parts: Positions, rows: Longs, files: pa.Array, names: pa.Array) -> Positions:
        """As `Origin.order` sorts them."""
        starts, is_table = np.array([(part.start, part.is_table) for part in self._parts], np.int64)[parts].T
        keys = {
            "file": pc.rank(files, tiebreaker="dense").take(parts),
            "start": starts,
            "name": pc.if_else(is_table > 0, names.fill_null(""), ""),
            "row": rows,
        }
        order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys])
        return np.argsort(order.to_numpy()).astype(np.uint32)


def _spans_of_tokens(block: TokenBlock) -> Spans:
    data, starts, ends = block.spans
    return block.spans if block.indices is None else Spans(data, starts[block.indices], ends[block.indices])
