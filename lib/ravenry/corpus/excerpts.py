"""Reading stretches of the corpus back, to show a copy beside its source."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ravenry.corpus.places import Extents, Source
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Corpus, Origin, Part, TokenBlock, over_corpus, with_line_ends
from ravenry.io.listing import changed_during_run

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_Pieces = dict[tuple[int, int, int], list[str]]
"""Tokens by the number of the window, the start of the part and the offset in it."""


class Window(NamedTuple):
    """Token offsets in a whole document. What lies outside the document is left out."""

    origin: Origin
    start: int
    stop: int


class Excerpt(NamedTuple):
    before: list[str]
    match: list[str]
    after: list[str]

    def shown(self, tokenizer: Tokenizer) -> dict[str, str]:
        """Each side as text to read."""
        return dict(zip(self._fields, map(str.strip, tokenizer.shown(*self)), strict=True))


def read_excerpts(
    spark: SparkSession, corpus: Corpus, extents: Extents, matches: Sequence[tuple[Source, int]], context: int
) -> list[Excerpt]:
    """Each source's tokens, given how many they are, with up to `context` tokens on each side."""
    windows = [
        Window(source.origin, max(source.token_offset - context, 0), source.token_offset + length + context)
        for source, length in matches
    ]
    excerpts = []
    read = read_windows(spark, corpus, extents, windows, line_ends=corpus.tokenizer.hides_line_ends)
    for (source, length), window, tokens in zip(matches, windows, read, strict=True):
        start = source.token_offset - window.start
        if len(tokens) < start + length:
            raise changed_during_run(source.file)
        excerpts.append(Excerpt(tokens[:start], tokens[start : start + length], tokens[start + length :]))
    return excerpts


def read_windows(
    spark: SparkSession, corpus: Corpus, extents: Extents, windows: Sequence[Window], *, line_ends: bool = False
) -> list[list[str]]:
    """The tokens of each window, with their `line_ends` on request. Only the parts that hold them are read."""
    wanted: dict[Part, list[tuple[int, Window]]] = defaultdict(list)
    for number, window in enumerate(windows):
        for piece in _by_part(window, extents):
            wanted[piece.origin.part].append((number, piece))
    tokens: list[list[str]] = [[] for _ in windows]
    if wanted:
        origins = {piece.origin for pieces in wanted.values() for _, piece in pieces}
        pieces, _ = over_corpus(
            spark, corpus, partial(_read, dict(wanted), corpus.tokenizer.eos, line_ends), _merge, origins
        )
        for key in sorted(pieces):
            tokens[key[0]] += pieces[key]
    return tokens


def _by_part(window: Window, extents: Extents) -> Iterator[Window]:
    """The window cut at the splits of its file, with offsets counted from each split."""
    if window.origin.row is not None or not window.origin.part.split:
        yield window
        return
    parts = extents.parts[window.origin.part.file]
    for number in range(
        bisect_right(parts, window.start, key=lambda part: extents.before(part).tokens) - 1, len(parts)
    ):
        base = extents.before(parts[number]).tokens
        if base >= window.stop:
            break
        yield Window(Origin(parts[number]), window.start - base, window.stop - base)


def _read(
    wanted: dict[Part, list[tuple[int, Window]]], eos: str | None, line_ends: bool, blocks: Iterator[TokenBlock]
) -> _Pieces:
    pieces: _Pieces = {}
    for block in blocks:
        for number, window in wanted.get(block.part, ()):
            if block.rows is None:
                bounds = [(-block.offset, len(block))]
            else:
                documents = np.flatnonzero(block.rows == window.origin.row)
                own = [
                    d for d, origin in zip(documents, block.origins(documents), strict=True) if origin == window.origin
                ]
                bounds = [(int(block.stops[d - 1]) if d else 0, int(block.stops[d])) for d in own]
            for base, end in bounds:
                start, stop = max(base + window.start, base, 0), min(base + window.stop, end)
                if start < stop:
                    tokens = block.strings(start, stop, eos)
                    key = number, block.part.start, start - base
                    pieces[key] = with_line_ends(tokens, start, block.line_stops) if line_ends else tokens
    return pieces


def _merge(results: list[_Pieces]) -> _Pieces:
    return {key: tokens for pieces in results for key, tokens in pieces.items()}
