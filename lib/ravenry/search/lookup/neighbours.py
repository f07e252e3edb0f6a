"""What lies around the occurrences of phrases: the other phrases of their documents, and the next word."""

from collections import Counter
from functools import reduce

import numpy as np

from ravenry.corpus.lookup.documents import Document
from ravenry.corpus.lookup.sorting import SEPARATOR
from ravenry.search.lookup.query import Query


def documents_with_all(query: Query, limit: int) -> tuple[int, list[Document]]:
    """How many documents hold every sequence of the query, and the first `limit` of them."""
    lookup, starts, sizes = query.lookup, query.sequences.starts, query.sequences.sizes
    count, firsts = 0, []
    files: list[set[str]] = [set() for _ in starts]
    for shard in lookup.shards:
        lows, highs = query.ranges_in(shard, starts, sizes)
        suffixes = shard.suffixes_between(lows, highs)
        holders = [np.unique(shard.piece_at(suffixes[low:high])) for low, high in zip(lows, highs, strict=True)]
        for own, pieces in zip(files, holders, strict=True):
            own.update(
                lookup.document_of(shard, piece).origin.part.file
                for piece in pieces[shard.shared_pieces[pieces]].tolist()
            )
        pieces = reduce(np.intersect1d, holders)
        pieces = pieces[~shard.shared_pieces[pieces]]
        count += len(pieces)
        firsts += [
            lookup.document_of(shard, piece)
            for piece in pieces[np.argsort(shard.arrays.piece_orders[pieces])[:limit]].tolist()
        ]
    for number, document, _ in query.across_seams(starts, sizes):
        files[number].add(document.origin.part.file)
    long_documents = [lookup.long_documents[file] for file in set.intersection(*files)]
    return count + len(long_documents), sorted([*firsts, *long_documents], key=lambda own: own.origin.order)[:limit]


def following_words(query: Query) -> Counter[str]:
    """How often each word follows the query's one sequence."""
    sequences, counts = query.sequences, Counter[str]()
    (phrase,), size = sequences.as_tuples(), len(sequences.ids)
    for shard in query.lookup.shards:
        lows, highs = query.ranges_in(shard, sequences.starts, sequences.sizes)
        after = shard.suffixes_between(lows, highs)[lows[0] : highs[0]].astype(np.int64) + size
        ids, times = np.unique(shard.ids_between(after, after + 1), return_counts=True)
        counts.update(dict(zip(shard.words(ids[ids != SEPARATOR]), times[ids != SEPARATOR].tolist(), strict=True)))
    for _, document, token in query.across_seams(sequences.starts, sequences.sizes):
        counts.update(document.words(token + size, token + size + 1))
    for seam in query.lookup.seams:  # the phrase may end just where its piece does
        if seam.word_before == phrase[-1] and size <= seam.reach:
            counts.update([seam.word_after] * (tuple(seam.document.words(seam.token - size, seam.token)) == phrase))
    return counts
