"""Reading stretches of the corpus back, to show a copy beside its source."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from ravenry.corpus.block_text import BlockText
from ravenry.corpus.places import Extents, Source
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Corpus, Origin, Part, TokenBlock, over_corpus
from ravenry.corpus.written import Excerpt, Written
from ravenry.io.listing import changed_during_run
from ravenry.runtime.session import Session

T = TypeVar("T")
_Take = Callable[[BlockText, int, int, int], T]
_Pieces = dict[tuple[int, int, int], T]
"""By the number of the window, the start of the part and the order in it."""


class Window(NamedTuple):
    """Token offsets in a whole document. What lies outside the document is left out."""

    origin: Origin
    start: int
    stop: int


def read_excerpts(
    session: Session, corpus: Corpus, extents: Extents, matches: Sequence[tuple[Source, int]], context: int
) -> list[Excerpt]:
    """The text at each source, given its number of tokens, with up to `context` tokens on each side."""
    windows = [
        Window(source.origin, source.token_offset - context, source.token_offset + length + context)
        for source, length in matches
    ]
    excerpts = []
    read = _read_pieces(session, corpus, extents, windows, BlockText.written)
    for (source, length), pieces in zip(matches, read, strict=True):
        start = min(source.token_offset, context)
        if sum(map(len, pieces)) < start + length:
            raise changed_during_run(source.file)
        # Only the parts that hold it were read, so the characters before it are not known.
        excerpts.append(Excerpt(replace(Written.joined(pieces), character=None), start, start + length))
    return excerpts


def read_windows(session: Session, corpus: Corpus, extents: Extents, windows: Sequence[Window]) -> list[list[str]]:
    """The tokens of each window."""
    read = _read_pieces(session, corpus, extents, windows, BlockText.tokens)
    return [[token for piece in pieces for token in piece] for pieces in read]


def _read_pieces(
    session: Session, corpus: Corpus, extents: Extents, windows: Sequence[Window], take: _Take[T]
) -> list[list[T]]:
    """What `take` makes of each block's share of each window. Only the parts that hold them are read."""
    wanted: dict[Part, list[tuple[int, Window]]] = defaultdict(list)
    for number, window in enumerate(windows):
        for share in _by_part(window, extents):
            wanted[share.origin.part].append((number, share))
    by_window: list[list[T]] = [[] for _ in windows]
    if wanted:
        origins = {share.origin for shares in wanted.values() for _, share in shares}
        pieces, _ = over_corpus(session, corpus, partial(_read, dict(wanted), corpus.tokenizer, take), _merge, origins)
        for key in sorted(pieces):
            by_window[key[0]].append(pieces[key])
    return by_window


def _by_part(window: Window, extents: Extents) -> Iterator[Window]:
    """The window cut at the splits of its file, with offsets counted from each split."""
    if window.origin.row is not None or not window.origin.part.split:
        yield window
        return
    parts = extents.parts[window.origin.part.file]
    first = bisect_right(parts, window.start, key=lambda part: extents.before(part).tokens) - 1
    for number in range(max(first, 0), len(parts)):
        base = extents.before(parts[number]).tokens
        if base >= window.stop:
            break
        yield Window(Origin(parts[number]), window.start - base, window.stop - base)


def _read(
    wanted: dict[Part, list[tuple[int, Window]]], tokenizer: Tokenizer, take: _Take[T], blocks: Iterator[TokenBlock]
) -> _Pieces[T]:
    pieces: _Pieces[T] = {}
    for block in blocks:
        text = BlockText(block, tokenizer)
        for number, window in wanted.get(block.part, ()):
            start, stop = window.start - block.offset, window.stop - block.offset
            if block.rows is None:
                if start < len(block) and stop > 0:
                    pieces[number, block.part.start, len(pieces)] = take(text, 0, start, stop)
                continue
            documents = np.flatnonzero(block.rows == window.origin.row)
            for document, origin in zip(documents.tolist(), block.origins(documents), strict=True):
                if origin == window.origin:  # equal rows of a table share an origin, and give the same piece
                    pieces[number, block.part.start, 0] = take(text, document, start, stop)
    return pieces


def _merge(results: list[_Pieces[T]]) -> _Pieces[T]:
    return {key: piece for pieces in results for key, piece in pieces.items()}
