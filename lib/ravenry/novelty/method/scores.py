"""Scores, and the runs of copied tokens that they show. None of this needs Spark.

A token's score is 1 plus the length of the longest n-gram that ends at it and occurs in the source.
"""

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.novelty.config import Context
from ravenry.novelty.method.passages import Passages
from ravenry.runtime.jit import kernel
from ravenry.search.scan.automaton import repeats

SUPERCOPY = 100


def context_scores(passages: Passages, context: Context) -> Ints:
    """Scores against the passage's own earlier text. A prompt token at position i gets i + 2."""
    sequences, middles = passages.sequences, passages.generation_starts
    starts = middles if context == "previous_generation" else sequences.starts
    lengths = repeats(sequences.ids, starts, middles if context == "prompt" else sequences.stops, sequences.stops)
    offsets = np.arange(len(lengths)) - np.repeat(sequences.starts, sequences.sizes)
    in_prompt = offsets < np.repeat(passages.prompt_lengths, sequences.sizes)
    return np.where(in_prompt, offsets + 2, lengths + 1).astype(np.int32)


def cap_scores(scores: dict[str, Ints], max_n: int | None) -> dict[str, Ints]:
    """The scores with `both` added where it can be, and none above `max_n` + 1."""
    if "both" not in scores and "training" in scores and "context" in scores:
        scores = {**scores, "both": np.maximum(scores["training"], scores["context"])}
    return {
        source: values if max_n is None else np.minimum(values, min(max_n, 1 << 30) + 1)
        for source, values in scores.items()
    }


def run_ends(lengths: Longs, offsets: Longs, least: int) -> Longs:
    """The tokens that end a maximal copied run of at least `least` tokens: the next score does not grow."""
    grows = np.append((lengths[1:] > lengths[:-1]) & (offsets[1:] > 0), False)[: len(lengths)]
    return np.flatnonzero((lengths >= least) & ~grows)


def covering_lengths(lengths: Longs, offsets: Longs) -> Longs:
    """For each token, the length of the longest copied n-gram that contains it."""
    return _paint(lengths, run_ends(lengths, offsets, 1))


@kernel
def _paint(lengths: Longs, ends: Longs) -> Longs:
    covering = lengths.copy()
    last_end = last_length = -1
    for end in ends:
        length = lengths[end]
        start = end - length + 1
        if last_length >= length and last_end - last_length < start:  # the overlap is painted already
            start = max(start, last_end + 1)
        for token in range(start, end):
            covering[token] = max(covering[token], length)
        last_end, last_length = end, length
    return covering
