"""Drawing n-grams from a corpus uniformly, in a way that does not depend on how it is split.

Every n-gram gets a random arrival time, and the first to arrive are the sample. A document's earliest time follows
from its length and a seed of its own, so tasks need only report the documents that arrive first.
"""

from __future__ import annotations

import heapq
import math
import os
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from ravenry.corpus.excerpts import Window, read_windows
from ravenry.corpus.lookup.documents import Lookup
from ravenry.corpus.places import Extents
from ravenry.corpus.tokens import Corpus, Origin, TokenBlock, over_corpus
from ravenry.runtime.seeding import generator, stable_hash
from ravenry.runtime.session import Session


class _Document(NamedTuple):
    arrival: float
    key: tuple[str, str, int]
    ngrams: int
    origin: Origin


def sample_ngrams(session: Session, corpus: Corpus, extents: Extents, n: int, count: int, seed: int) -> list[list[str]]:
    """`count` n-grams from distinct places, in corpus order; all of them if the corpus has fewer."""
    documents, _ = over_corpus(session, corpus, partial(_earliest, extents, n, count, seed), partial(_merge, count))
    windows = [Window(origin, start, start + n) for origin, start in _draws(documents, count, seed)]
    return read_windows(session, corpus, extents, windows)


def look_up_sample(lookup: Lookup, n: int, count: int, seed: int) -> list[list[str]]:
    """Give the same sample from a lookup index, which knows the size of each document without reading it."""
    extents = Extents({})
    long = (_document(own.origin, extents, own.size - n + 1, seed) for own in lookup.documents_of_at_least(n))
    draws = _draws(heapq.nsmallest(count, long, key=_by_arrival), count, seed)
    return [lookup.document_from(origin).words(start, start + n) for origin, start in draws]


def _draws(documents: list[_Document], count: int, seed: int) -> list[tuple[Origin, int]]:
    arrivals = heapq.merge(*(_arrivals(document, seed) for document in documents), key=lambda draw: draw[0])
    return sorted((draw[1:] for draw in islice(arrivals, count)), key=lambda draw: (draw[0].order, draw[1]))


def _document(origin: Origin, extents: Extents, ngrams: int, seed: int) -> _Document:
    row = 0 if origin.row is None else origin.row + extents.before(origin.part).rows
    key = os.path.basename(origin.part.file), (origin.id or "") if origin.part.is_table else "", row
    uniform = (stable_hash(seed, "arrival", *key, ngrams) + 1) / 2**64
    return _Document(-math.log(uniform) / ngrams, key, ngrams, origin)


def _earliest(extents: Extents, n: int, count: int, seed: int, blocks: Iterator[TokenBlock]) -> list[_Document]:
    def documents() -> Iterator[_Document]:
        for part, own in groupby(blocks, key=lambda block: block.part):
            tokens = 0
            for block in own:
                sizes = np.diff(block.stops, prepend=0)
                long = np.flatnonzero(sizes >= n)
                for origin, size in zip(block.origins(long), sizes[long].tolist(), strict=True):
                    yield _document(origin, extents, size - n + 1, seed)
                if block.rows is None:
                    last = extents.parts[part.file][-1] if part.split else None
                    tokens = (
                        extents.before(last).tokens + extents.sizes[last].tokens if last else block.offset + len(block)
                    )
            if tokens >= n and part.start == 0:
                yield _document(Origin(part), extents, tokens - n + 1, seed)

    return heapq.nsmallest(count, documents(), key=_by_arrival)


def _by_arrival(document: _Document) -> tuple[object, ...]:
    return document.arrival, document.origin.order


def _merge(count: int, results: list[list[_Document]]) -> list[_Document]:
    return sorted((document for result in results for document in result), key=_by_arrival)[:count]


def _arrivals(document: _Document, seed: int) -> Iterator[tuple[float, Origin, int]]:
    """The document's n-grams in order of arrival: a Fisher-Yates shuffle that stores only what it has moved."""
    rng, time = generator(seed, "draws", *document.key, document.ngrams), document.arrival
    moved: dict[int, int] = {}
    for left in range(document.ngrams, 0, -1):
        chosen = int(rng.integers(left))
        yield time, document.origin, moved.get(chosen, chosen)
        moved[chosen] = moved.get(left - 1, left - 1)
        time += rng.exponential() / max(left - 1, 1)
