"""Longest matches up to K tokens, by a Spark join with an index's n-gram table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints
from ravenry.corpus.vocabulary import spans_of
from ravenry.runtime.frames import as_frame, collected
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.interface import LongestMatches, Search
from ravenry.search.ngrams.kernels import spelled
from ravenry.search.questions import Limits

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_BROADCAST_NGRAMS = 8_000_000
# Processor seconds per item, from the `index` benchmark. Only their ratios matter.
_SCAN_PER_CORPUS_TOKEN = 0.06e-6
_JOIN_PER_TABLE_ROW = 0.5e-6
_JOIN_PER_GENERATED_NGRAM = 4e-6
_JOIN_SET_UP = 5.0


def join_is_quicker(index: IndexCorpus, sequences: Sequences, max_n: int | None) -> bool:
    """Whether the join can give scores up to `max_n`, and should do so sooner than a scan."""
    if max_n is None or not index.has_ngrams or max_n > index.manifest.settings["ngrams"]:
        return False
    rows = sum(count for n, count in index.version.ngram_rows.items() if n <= max_n)
    generated = max_n * len(sequences.ids)
    passes = -(-generated // _BROADCAST_NGRAMS)
    join = _JOIN_SET_UP + passes * rows * _JOIN_PER_TABLE_ROW + generated * _JOIN_PER_GENERATED_NGRAM
    return join < index.version.census.tokens * _SCAN_PER_CORPUS_TOKEN


class JoinSearch(Search):
    """Lengths of up to `max_n`. The table of n-grams does not say where one occurs."""

    method = "join"

    def __init__(self, session: Session, index: IndexCorpus, run: Run, max_n: int) -> None:
        super().__init__(session, index, run)
        self._index, self._max_n, self.census = index, max_n, index.version.census

    def longest_matches(self, sequences: Sequences, limits: Limits) -> Iterator[LongestMatches]:
        spark = self.run.spark(self.session)
        with self.run.step("Joining the n-grams", spark):
            lengths = _join_lengths(spark, self._index, sequences, self._max_n)
        yield LongestMatches(0, lengths)


def _join_lengths(spark: SparkSession, index: IndexCorpus, sequences: Sequences, max_n: int) -> Ints:
    """The length of the longest n-gram in the index, up to `max_n`, that ends at each position."""
    from pyspark.sql import functions as F

    table = index.ngrams().where(F.col("n") <= max_n).select("ngram")
    lengths, words = np.zeros(len(sequences.ids), np.int32), spans_of(sequences.words)
    for base, batch in sequences.batches(_BROADCAST_NGRAMS // max_n):
        offsets = np.arange(len(batch.ids)) - np.repeat(batch.starts, batch.sizes)
        padded = np.append(batch.ids, np.zeros(max_n, np.int32))
        windows = np.ascontiguousarray(np.lib.stride_tricks.sliding_window_view(padded, max_n)).copy()
        ends = [np.flatnonzero(offsets >= n - 1) for n in range(1, max_n + 1)]
        texts = [
            pa.Array.from_buffers(
                pa.large_string(), len(own), [None, *map(pa.py_buffer, spelled(windows, own - n + 1, n, *words))]
            )
            for n, own in enumerate(ends, 1)
        ]
        ngrams = pa.concat_arrays(texts).dictionary_encode()
        if not len(ngrams):
            continue
        wanted = pa.table(
            {"ngram": ngrams.dictionary.cast(pa.string()), "id": np.arange(len(ngrams.dictionary), dtype=np.int32)}
        )
        ids = collected(table.join(F.broadcast(as_frame(spark, wanted)), "ngram").select("id"))["id"]
        found = np.zeros(len(wanted), np.int32)
        found[ids.to_numpy()] = 1
        # Every suffix of an n-gram that occurs also occurs, so the number found at a position is the longest.
        np.add.at(lengths, base + np.concatenate(ends), found[ngrams.indices.to_numpy()])
    return lengths
