"""Longest matches up to K tokens, by a join with an index's n-gram table.

It is a broadcast hash join. Executors get the texts' tokens, make a hash table of their n-grams, and run their share
of the index's table past it.

A row of the join costs far more than a token of the scan, and a table up to n = 5 usually has more rows than the corpus
has tokens. So the join can win only on hundreds of millions of tokens, with n of 1 or 2 or a corpus that is mostly
duplicates. It runs only with `--method join`, gives scores up to the table's n, and finds no spans.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.splitting import Spans
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.vocabulary import Vocabulary, spans_of
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import Shipped, ship
from ravenry.runtime.tasks import over_feeds
from ravenry.search.interface import LongestMatches, Search
from ravenry.search.questions import Limits
from ravenry.search.scan.passes import WARM
from ravenry.search.touched import Touched

_BROADCAST_NGRAMS = 8_000_000


class JoinSearch(Search):
    """Lengths of up to `max_n`. The table of n-grams does not say where one occurs."""

    method = "join"

    def __init__(self, session: Session, index: IndexCorpus, run: Run, max_n: int) -> None:
        super().__init__(session, index, run)
        self._index, self._max_n, self.census = index, max_n, index.version.census

    def longest_matches(self, sequences: Sequences, limits: Limits) -> Iterator[LongestMatches]:
        self.session.start([WARM])
        spark = self.run.spark(self.session)
        for start, batch in sequences.batches(min(_BROADCAST_NGRAMS // self._max_n, limits.batch_tokens)):
            texts = _Texts(batch.ids, batch.stops, batch.words, self._max_n)
            with self.run.step("Joining the n-grams", spark), ship(self.session, texts) as shipped:
                feeds, merge = self._index.ngram_feeds(self._max_n), partial(Touched.merged, combine=np.maximum)
                lengths, _ = over_feeds(self.session, feeds, partial(_join_task, shipped), merge)
            yield LongestMatches(start, lengths.whole().astype(np.int32))


@dataclass
class _Texts:
    ids: Ints
    stops: Longs
    words: pa.Array
    max_n: int

    @cached_property
    def ngrams(self) -> tuple[Vocabulary, list[Ints], Ints]:
        """A table of the n-grams; for each n, the last positions of those that there are; and all their numbers.

        The tokens are spelled once, with a space after each, and an n-gram is a range of those bytes.
        """
        spaced = pc.binary_join_element_wise(self.words, "", " ").take(self.ids)
        data, starts, ends = spans_of(spaced)
        sizes = np.diff(self.stops, prepend=0)
        offsets = np.arange(len(self.ids)) - np.repeat(self.stops - sizes, sizes)
        lasts = [np.flatnonzero(offsets >= before).astype(np.int32) for before in range(self.max_n)]
        firsts = np.concatenate([own - before for before, own in enumerate(lasts)])
        spans = Spans(data, starts[firsts], ends[np.concatenate(lasts)] - np.int32(1))
        table = Vocabulary.of_spans(spans)
        return table, lasts, table.lookup(spans)


def _join_task(shipped: Shipped[_Texts], columns: Iterator[pa.Array]) -> Touched:
    """The length of the longest n-gram, among these, that ends at each position."""
    texts = shipped.get()
    table, lasts, numbers = texts.ngrams
    found = np.zeros(table.size + 1, np.bool_)  # the last takes those that are in no text
    for ngrams in columns:
        found[table.lookup(spans_of(ngrams))] = True
    lengths, start = np.zeros(len(texts.ids), np.uint8), 0
    for n, own in enumerate(lasts, 1):
        lengths[own[found[numbers[start : (start := start + len(own))]]]] = n
    return Touched.of(lengths)
