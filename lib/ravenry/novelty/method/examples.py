"""Novel bigrams and supercopies: seeded samples, and how often the supercopies occur in training."""

from __future__ import annotations

from typing import Any

import numpy as np

from ravenry.corpus.tokens import Longs
from ravenry.novelty.method.passages import Generated
from ravenry.novelty.method.scores import SUPERCOPY, run_ends
from ravenry.runtime.seeding import generator

_CONTEXT = 10
_BIGRAM_EXAMPLES, _SUPERCOPY_EXAMPLES = 100, 5


def novel_bigrams(generated: Generated, lengths: Longs, seed: int) -> dict[str, Any]:
    """Tokens with score 2 that have ten tokens on either side of their bigram."""
    offsets = generated.offsets
    found = np.flatnonzero(
        (lengths == 1) & (offsets > _CONTEXT) & (offsets < generated.sizes[generated.passages] - _CONTEXT)
    )
    sample = _sample(found, _BIGRAM_EXAMPLES, seed, "novel bigrams")
    return {"count": len(found), "examples": [_marked(generated, end, 2) for end in sample]}


def supercopies(generated: Generated, lengths: Longs, counts: Longs | None, seed: int) -> dict[str, Any]:
    """Maximal runs of at least 100 copied tokens. `counts` has, per token, how often its 100-gram is in training."""
    ends = run_ends(lengths, generated.offsets, SUPERCOPY)
    longest = int(ends[lengths[ends].argmax()]) if len(ends) else None
    sample = _sample(ends, _SUPERCOPY_EXAMPLES, seed, "supercopies")
    return {
        "count": len(ends),
        "examples": [_marked(generated, end, int(lengths[end])) for end in sample],
        "longest_length": 0 if longest is None else int(lengths[longest]),
        "longest": None if longest is None else generated.text(longest, 1 - int(lengths[longest]), 1),
        "training_counts": None if counts is None else _training_counts(generated, lengths, ends, counts),
    }


def _training_counts(generated: Generated, lengths: Longs, ends: Longs, counts: Longs) -> dict[str, Any]:
    tokens = np.flatnonzero(lengths >= SUPERCOPY)
    every = counts[tokens].tolist()
    maxima = [int(counts[end - lengths[end] + SUPERCOPY : end + 1].max()) for end in ends.tolist()]
    most = max(every, default=0)
    return {
        "all": every,
        "mean": sum(every) / len(every) if every else None,
        "maxima": maxima,
        "mean_maximum": sum(maxima) / len(maxima) if maxima else None,
        "maximum": most,
        "most_frequent": generated.text(int(tokens[every.index(most)]), 1 - SUPERCOPY, 1) if most else None,
    }


def _sample(items: Longs, count: int, seed: int, purpose: str) -> list[int]:
    return sorted(generator(seed, purpose).choice(items, min(count, len(items)), replace=False).tolist())


def _marked(generated: Generated, end: int, length: int) -> str:
    start = 1 - length
    before, after = generated.text(end, start - _CONTEXT, start), generated.text(end, 1, 1 + _CONTEXT)
    return f"{before} ***{generated.text(end, start, 1)}*** {after}"
