"""The rows of the tokens table: writing them from blocks, and reading them back as blocks.

A row is a whole record, or a piece of a text file that is one document. Pieces have no `row`.

- `file`, `document`, `line` and `meta` are those of a source, with `meta` as JSON.
- `tokens` is an array of strings. A piece has about 2 MB of its file. `token_offset` counts the document's tokens
  before.
- `next_tokens` are the 31 tokens after a piece, and `line_ends` its number of tokens up to each line end. Under an
  `hf:` tokenizer, a record has `line_ends` too.
- `row` is the record's number in its file. With `from_table`, it is a hash of the row's text.
- `batch` is the version that added the row.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.corpus.index.config import MAX_NGRAMS
from ravenry.corpus.places import Extents
from ravenry.corpus.stored_meta import stored_describer
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Part, TokenBlock
from ravenry.corpus.vocabulary import spans_of

LOOKAHEAD = MAX_NGRAMS - 1
_FIELDS = {
    "file": (pa.string(), "string"),
    "document": (pa.string(), "string"),
    "line": (pa.int64(), "long"),
    "token_offset": (pa.int64(), "long"),
    "tokens": (pa.list_(pa.string()), "array<string>"),
    "next_tokens": (pa.list_(pa.string()), "array<string>"),
    "line_ends": (pa.list_(pa.int32()), "array<int>"),
    "row": (pa.int64(), "long"),
    "from_table": (pa.bool_(), "boolean"),
    "meta": (pa.string(), "string"),
}
COLUMNS = list(_FIELDS)
SPARK_SCHEMA = ", ".join(f"`{name}` {kind}" for name, (_, kind) in _FIELDS.items())
_SCHEMA = pa.schema({name: kind for name, (kind, _) in _FIELDS.items()})
_BLOCK_TOKENS = 1 << 19


def token_rows(
    blocks: Iterable[TokenBlock], extents: Extents, following: dict[Part, list[str]], tokenizer: Tokenizer
) -> Iterator[pa.RecordBatch]:
    """Rows with positions counted from the start of each file. `following` has the tokens after each split."""
    for part, own in groupby(blocks, key=lambda block: block.part):
        waiting: deque[dict[str, Any]] = deque()  # pieces that do not yet know all their next tokens
        for block in own:
            tokens = block.every_string(tokenizer.eos)
            if block.rows is not None:
                yield _records(block, tokens, extents, tokenizer.hides_line_ends)
            elif len(block) or len(block.line_stops):
                yield from _completed(waiting, tokens[:LOOKAHEAD].to_pylist())
                waiting.append(_piece(block, tokens, extents))
        yield from _completed(waiting, following.get(part, []))
        yield from map(_batch, waiting)


def _records(block: TokenBlock, tokens: pa.Array, extents: Extents, keep_line_ends: bool) -> pa.RecordBatch:
    assert block.rows is not None
    before, count = extents.before(block.part), len(block.rows)
    rows = pa.array(block.rows + before.rows)
    columns = {
        "file": pa.repeat(block.part.file, count),
        "document": rows.cast(pa.string()) if block.ids is None else pc.coalesce(block.ids, rows.cast(pa.string())),
        "line": None if block.lines is None else pa.array(block.lines + before.lines + 1),
        "token_offset": pa.repeat(0, count),
        "tokens": pa.ListArray.from_arrays(np.append(0, block.stops).astype(np.int32), tokens),
        "line_ends": _line_ends(block) if keep_line_ends else None,
        "row": rows,
        "from_table": pa.repeat(block.part.is_table, count),
        "meta": pa.array([meta or None for meta in block.metas(np.arange(count))], pa.string()),
    }
    return _batch(columns)


def _line_ends(block: TokenBlock) -> pa.Array:
    """For each record, the number of its tokens up to each of its line ends."""
    ends = np.unique(block.line_stops[block.line_stops > 0])
    records, offsets = block.locate(ends - 1)
    bounds = np.searchsorted(records, np.arange(len(block.stops) + 1))
    return pa.ListArray.from_arrays(bounds.astype(np.int32), (offsets + 1).astype(np.int32))


def _piece(block: TokenBlock, tokens: pa.Array, extents: Extents) -> dict[str, Any]:
    before = extents.before(block.part)
    return {
        "file": [block.part.file],
        "document": [os.path.basename(block.part.file)],
        "line": [before.lines + block.line_count - len(block.line_stops) + 1],
        "token_offset": [before.tokens + block.offset],
        "tokens": pa.ListArray.from_arrays([0, len(tokens)], tokens),
        "next_tokens": [[]],
        "line_ends": [block.line_stops.astype(np.int32)],
        "from_table": [False],
        "meta": [block.part.meta or None],
    }


def _completed(waiting: deque[dict[str, Any]], tokens: list[str]) -> Iterator[pa.RecordBatch]:
    for piece in waiting:
        piece["next_tokens"][0] = (piece["next_tokens"][0] + tokens)[:LOOKAHEAD]
    while waiting and len(waiting[0]["next_tokens"][0]) == LOOKAHEAD:
        yield _batch(waiting.popleft())


def _batch(columns: dict[str, Any]) -> pa.RecordBatch:
    count = len(columns["file"])
    filled = {
        field.name: pa.nulls(count, field.type) if columns.get(field.name) is None else columns[field.name]
        for field in _SCHEMA
    }
    return pa.RecordBatch.from_pydict(filled, _SCHEMA)


def token_blocks(batch: pa.RecordBatch, unit: int) -> Iterator[TokenBlock]:
    """The blocks of some rows. If their tokens are dictionary-encoded, the blocks share the dictionary."""
    if len(batch) == 0:
        return
    lists = batch["tokens"]
    values, bounds = lists.values, lists.offsets.to_numpy().astype(np.int64)
    shared = spans_of(values.dictionary) if pa.types.is_dictionary(values.type) else None
    indices, memo = None if shared is None else values.indices.to_numpy(), {}  # type: ignore[var-annotated]
    rows, lines = (batch[name].fill_null(0).to_numpy() for name in ("row", "line"))
    firsts = _block_starts(batch, rows, bounds)
    metas = batch["meta"] if "meta" in batch.schema.names else pa.nulls(len(batch), pa.string())
    for first, stop in zip(firsts, [*firsts[1:], len(batch)], strict=True):
        start, end = int(bounds[first]), int(bounds[stop])
        file = batch["file"][first].as_py()
        if shared is None or indices is None:
            block = TokenBlock(Part(file), spans_of(values[start:end]))
        else:
            block = TokenBlock(Part(file), shared, indices[start:end], memo=memo)
        if batch["row"][first].is_valid:
            block.part = Part(file, 0, False, unit, batch["from_table"][first].as_py())
            block.stops, block.rows = bounds[first + 1 : stop + 1] - start, rows[first:stop]
            block.ids, block.lines = batch["document"][first:stop], lines[first:stop] - 1
            block.describer = stored_describer(metas[first:stop])
            if len(ends := pc.list_flatten(own := batch["line_ends"][first:stop])):
                counts = pc.list_value_length(own).fill_null(0).to_numpy()
                block.line_stops = ends.to_numpy() + np.repeat(bounds[first:stop] - start, counts)
        else:
            # Every piece has a token or a line end, so this sum orders a file's pieces, and is 0 for the first.
            order = batch["token_offset"][first].as_py() + int(lines[first]) - 1
            is_split = order > 0 or len(batch["next_tokens"][first]) > 0
            block.part = Part(file, order, is_split, unit, meta=metas[first].as_py() or "")
            block.line_stops = batch["line_ends"][first].values.to_numpy().astype(np.int64)
            block.line_count = len(block.line_stops)
        yield block


def _block_starts(batch: pa.RecordBatch, rows: np.ndarray, bounds: np.ndarray) -> list[int]:
    """A block holds one piece, or records of one file that are in corpus order."""

    def flags(values: pa.Array) -> np.ndarray:
        return values.to_numpy(zero_copy_only=False)

    pieces, files, names = flags(batch["row"].is_null()), batch["file"], batch["document"]
    by_name = flags(batch["from_table"][1:]) & flags(pc.not_equal(names[1:], names[:-1]))
    backwards = np.where(by_name, flags(pc.less(names[1:], names[:-1])), rows[1:] < rows[:-1])
    full = np.diff(bounds[:-1] // _BLOCK_TOKENS) > 0
    breaks = pieces[1:] | pieces[:-1] | flags(pc.not_equal(files[1:], files[:-1])) | backwards | full
    return [0, *(np.flatnonzero(breaks) + 1).tolist()]
