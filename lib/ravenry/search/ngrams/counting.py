"""Counting every n-gram of an index up to K tokens.

Plain Spark would shuffle K strings for every token. Here each token starts one window of K ids, and windows travel
in packed parcels with their own small dictionaries. Windows that begin with the same two tokens meet in one bucket,
where a single sort yields the counts for every n. No vocabulary of the whole corpus is ever built.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.index.writing import Produced
from ravenry.corpus.table_feeds import runs
from ravenry.corpus.vocabulary import encode, spans_of
from ravenry.runtime.session import local_cores
from ravenry.runtime.tasks import Feed
from ravenry.search.ngrams import kernels
from ravenry.search.ngrams.kernels import NONE

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_PARCELS = "bucket int, windows binary, words array<binary>"
_BUCKET_TOKENS = 300_000
"""Small enough to sort in the processor's cache."""
_USUAL_BUCKETS = 1024
_LARGEST_BUCKET_TOKENS = 8_000_000
_TASK_TOKENS = 16_000_000
_ROWS_PER_BATCH = 1 << 16


def count_ngrams(spark: SparkSession, index: IndexCorpus, k: int) -> Produced:
    """A row per distinct n-gram: `n`, `ngram` and `count`."""
    tokens = index.version.census.tokens
    buckets = max(min(tokens // _BUCKET_TOKENS, _USUAL_BUCKETS), tokens // _LARGEST_BUCKET_TOKENS, 1)
    cores = local_cores(spark) or 16
    tasks = min(buckets, cores * -(-tokens // (cores * _TASK_TOKENS)))
    buckets = tasks * -(-buckets // tasks)
    parcels = Produced([index.feed(partial(_parcels, k, buckets))], iter, _PARCELS).frame(spark)
    grouped = parcels.repartition(tasks, "bucket").sortWithinPartitions("bucket")
    return Produced([Feed(grouped, _as_they_are, tasks)], partial(_counting_task, k), "n int, ngram string, count long")


def _as_they_are(batches: Iterator[pa.RecordBatch], _: Counter[str]) -> Iterator[pa.RecordBatch]:
    return batches


def _parcels(k: int, buckets: int, batch: pa.RecordBatch, _: int) -> Iterator[pa.RecordBatch]:
    stream, weights, words = _stream(batch, k)
    positions, bounds = kernels.by_bucket(stream, weights, *spans_of(words), buckets)
    filled, local = np.flatnonzero(np.diff(bounds)), np.full(len(words), NONE, np.int32)
    for group in np.split(filled, np.flatnonzero(np.diff(bounds[filled] // (_BUCKET_TOKENS // k))) + 1):
        if len(group):
            parcels = [
                kernels.distinct_windows(stream, weights, positions[bounds[b] : bounds[b + 1]], k, local) for b in group
            ]
            stops = np.cumsum([0, *(len(used) for _, used in parcels)], dtype=np.int32)
            spellings = words.take(np.concatenate([used for _, used in parcels])).cast(pa.binary())
            windows = pa.array([rows.tobytes() for rows, _ in parcels], pa.binary())
            yield pa.record_batch(
                {
                    "bucket": group.astype(np.int32),
                    "windows": windows,
                    "words": pa.ListArray.from_arrays(stops, spellings),
                }
            )


def _stream(batch: pa.RecordBatch, k: int) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """The rows' ids with `NONE` after each row, the weight of the window at each position, and the words.

    A piece of a long document goes on into its next tokens. Each word also stands once alone, weighted by its count:
    unigrams go that way because a frequent word's windows are spread over many buckets.
    """
    tokens, ahead = batch["tokens"].flatten(), pc.list_slice(batch["next_tokens"], 0, max(k - 1, 1))
    tokens = tokens if pa.types.is_dictionary(tokens.type) else tokens.dictionary_encode()
    numbers, words = encode(spans_of(pa.concat_arrays([tokens.dictionary, ahead.flatten()])), None)
    own, next_ids = numbers[tokens.indices.to_numpy()], numbers[len(tokens.dictionary) :]
    sizes = np.column_stack([pc.list_value_length(lists).fill_null(0).to_numpy() for lists in (batch["tokens"], ahead)])
    kinds = np.repeat(
        np.tile(np.arange(3, dtype=np.int8), len(batch)), np.column_stack([sizes, np.ones(len(batch), int)]).ravel()
    )
    stream = np.full(len(kinds) + 2 * len(words), NONE, np.int32)
    weights = np.zeros(len(stream), np.int32)
    stream[: len(kinds)][kinds == 0], stream[: len(kinds)][kinds == 1] = own, next_ids
    weights[: len(kinds)][:-1] = (kinds[:-1] == 0) & (kinds[1:] != 2) & (k > 1)
    stream[len(kinds) :: 2], weights[len(kinds) :: 2] = np.arange(len(words)), np.bincount(own, minlength=len(words))
    return stream, weights, words


def _counting_task(k: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for _, bucket in groupby((run for batch in batches for run in runs(batch, 1)), key=lambda run: run[0]):
        yield from _counted(k, pa.Table.from_batches([parcels for _, parcels in bucket]))


def _counted(k: int, parcels: pa.Table) -> Iterator[pa.RecordBatch]:
    numbers, words = encode(spans_of(pc.list_flatten(parcels["words"]).combine_chunks()), None)
    order = pc.sort_indices(words).to_numpy()
    ranks = np.empty(len(words), np.int32)
    ranks[order] = np.arange(len(words))
    sizes = pc.list_value_length(parcels["words"]).to_numpy().astype(np.int64)
    bases = np.repeat(np.cumsum(sizes) - sizes, pc.binary_length(parcels["windows"]).to_numpy() // (4 * (k + 1)))
    packed = np.frombuffer(bytearray().join(parcels["windows"].to_pylist()), np.int32).reshape(-1, k + 1)
    rows, shared = kernels.sorted_windows(packed, bases, ranks[numbers], len(words))
    spellings = spans_of(words.take(order))
    for n in range(1, k + 1):
        firsts, counts = kernels.ngram_counts(rows, shared, n)
        for start in range(0, len(firsts), _ROWS_PER_BATCH):
            chosen = slice(start, start + _ROWS_PER_BATCH)
            buffers = map(pa.py_buffer, kernels.spelled(rows, firsts[chosen], n, *spellings))
            ngrams = pa.Array.from_buffers(pa.large_string(), len(counts[chosen]), [None, *buffers]).cast(pa.string())
            yield pa.record_batch({"n": np.full(len(ngrams), n, np.int32), "ngram": ngrams, "count": counts[chosen]})
