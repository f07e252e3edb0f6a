"""Scores, and the runs of copied tokens that they show. None of this needs Spark.

A token's score is 1 plus the length of the longest n-gram that ends at it and occurs in the source.

For `training`, it must occur within one document. For `context`, it must occur earlier in the same prompt and
generation, and may overlap itself. `both` is the larger of the two scores. `--max-n` caps the scores but not the spans,
and the figures that the cap would distort are null.
"""

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.novelty.config import Context
from ravenry.novelty.method.passages import Passages
from ravenry.runtime.jit import kernel
from ravenry.runtime.spill import spilled_zeros
from ravenry.search.scan.automaton import repeats

SUPERCOPY = 100


def context_scores(passages: Passages, context: Context) -> Ints:
    """Scores against the passage's own earlier text. A prompt token at position i gets i + 2."""
    sequences = passages.sequences
    scores = spilled_zeros(len(sequences.ids), np.int32)
    for rows, tokens in sequences.pieces():
        bounds = sequences.starts, passages.generation_starts, sequences.stops
        starts, middles, stops = (own[rows] - tokens.start for own in bounds)
        firsts = middles if context == "previous_generation" else starts
        lengths = repeats(sequences.ids[tokens], firsts, middles if context == "prompt" else stops, stops)
        offsets = np.arange(len(lengths)) - np.repeat(starts, stops - starts)
        in_prompt = offsets < np.repeat(middles - starts, stops - starts)
        scores[tokens] = np.where(in_prompt, offsets + 2, lengths + 1)
    return scores


def cap_scores(passages: Passages, scores: dict[str, Ints], max_n: int | None) -> dict[str, Ints]:
    """The scores with `both` added where it can be. They are changed so that none is above `max_n` + 1."""
    adds_both = "both" not in scores and "training" in scores and "context" in scores
    scores = {**scores, "both": spilled_zeros(len(passages.sequences.ids), np.int32)} if adds_both else scores
    for _, tokens in passages.sequences.pieces():
        if adds_both:
            scores["both"][tokens] = np.maximum(scores["training"][tokens], scores["context"][tokens])
        if max_n is not None:
            for values in scores.values():
                values[tokens] = np.minimum(values[tokens], min(max_n, 1 << 30) + 1)
    return scores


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
