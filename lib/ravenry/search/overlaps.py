"""From each token's longest match to each text's overlap with the corpus."""

from collections.abc import Iterator, Sequence

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.search.interface import Occurrences
from ravenry.search.questions import Overlap, PhraseCount, Span


def overlaps_of(
    stops: Longs, lengths: Ints, occurrences: Occurrences, wholes: Sequence[PhraseCount], min_span: int
) -> Iterator[Overlap]:
    """For texts that are laid end to end, none of them empty. `wholes` are their own occurrences."""
    starts, matched = np.append(0, stops[:-1]), lengths[: stops[-1]].astype(np.int64)
    ends = np.flatnonzero((matched >= min_span) & (np.diff(matched, append=0) <= 0))
    sizes, rows = matched[ends], np.searchsorted(stops, ends, side="right")
    covered = np.bincount(rows, np.minimum(sizes, np.diff(ends, prepend=-1)), len(wholes)).astype(np.int64)
    offsets, counts = ends - sizes + 1 - starts[rows], occurrences.counts(ends, sizes)
    spans = list(map(Span, offsets.tolist(), sizes.tolist(), counts.tolist(), occurrences.sources(ends, sizes)))
    bounds = np.searchsorted(rows, np.arange(len(wholes) + 1)).tolist()
    longest = np.maximum.reduceat(matched, starts)
    longest_ends = np.flatnonzero(matched == np.repeat(longest, stops - starts))
    longest_starts = longest_ends[np.searchsorted(longest_ends, starts)] + 1 - longest - starts
    columns = zip(wholes, longest.tolist(), covered.tolist(), longest_starts.tolist(), strict=True)
    for row, (whole, length, tokens, start) in enumerate(columns):
        if whole.count and length < min_span:
            yield Overlap(whole, length, length, [Span(0, length, whole.count, whole.sources)])
        else:
            yield Overlap(whole, length, tokens, spans[bounds[row] : bounds[row + 1]], start if length else 0)
