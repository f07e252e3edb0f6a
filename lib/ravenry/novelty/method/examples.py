"""Novel bigrams and supercopies: seeded samples, and how often the supercopies occur in training."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ravenry.corpus.tokens import Longs, no_longs
from ravenry.novelty.method.passages import Generated, Scored
from ravenry.novelty.method.scores import SUPERCOPY, run_ends
from ravenry.runtime.jit import kernel
from ravenry.runtime.seeding import generator

_CONTEXT = 10
_BIGRAM_EXAMPLES, _SUPERCOPY_EXAMPLES = 100, 5


def novel_bigrams(scored: Scored, seed: int) -> dict[str, Any]:
    """Tokens with score 2 that have ten tokens on either side of their bigram."""

    def find(generated: Generated, lengths: Longs) -> Longs:
        offsets, sizes = generated.offsets, generated.sizes[generated.passages]
        return np.flatnonzero((lengths == 1) & (offsets > _CONTEXT) & (offsets < sizes - _CONTEXT))

    return _examples(scored, find, _BIGRAM_EXAMPLES, generator(seed, "novel bigrams"), 2)


def supercopies(scored: Scored, counts: Longs | None, seed: int) -> dict[str, Any]:
    """Maximal runs of at least 100 copied tokens. `counts` has, per token, how often its 100-gram is in training."""

    def find(generated: Generated, lengths: Longs) -> Longs:
        return run_ends(lengths, generated.offsets, SUPERCOPY)

    longest, text = SUPERCOPY - 1, None
    for generated, lengths in scored.pieces():
        if (length := int(lengths.max(initial=0))) > longest:
            longest, text = length, generated.text(int(lengths.argmax()), 1 - length, 1)
    return {
        **_examples(scored, find, _SUPERCOPY_EXAMPLES, generator(seed, "supercopies")),
        "longest_length": longest if text else 0,
        "longest": text,
        "training_counts": None if counts is None else _training_counts(scored, counts),
    }


def _training_counts(scored: Scored, counts: Longs) -> dict[str, Any]:
    every: list[int] = []
    maxima: list[int] = []
    most, most_frequent = 0, None
    for generated, lengths in scored.pieces():
        if not len(tokens := np.flatnonzero(lengths >= SUPERCOPY)):
            continue
        own, ends = counts[generated.positions], run_ends(lengths, generated.offsets, SUPERCOPY)
        every += own[tokens].tolist()
        maxima += _maxima(own, ends - lengths[ends] + SUPERCOPY, ends).tolist()
        if own[top := int(tokens[own[tokens].argmax()])] > most:
            most, most_frequent = int(own[top]), generated.text(top, 1 - SUPERCOPY, 1)
    return {
        "all": every,
        "mean": sum(every) / len(every) if every else None,
        "maxima": maxima,
        "mean_maximum": sum(maxima) / len(maxima) if maxima else None,
        "maximum": most,
        "most_frequent": most_frequent,
    }


@kernel
def _maxima(values: Longs, firsts: Longs, lasts: Longs) -> Longs:
    """The largest value from each first to its last. `lasts` rise, and the time does not grow with the overlaps."""
    maxima, peaks = np.empty(len(lasts), np.int64), np.empty(len(values), np.int64)
    count = position = 0
    for window in range(len(lasts)):
        while position <= lasts[window]:
            while count and values[peaks[count - 1]] <= values[position]:
                count -= 1
            peaks[count] = position
            count, position = count + 1, position + 1
        maxima[window] = values[peaks[np.searchsorted(peaks[:count], firsts[window])]]
    return maxima


def _examples(
    scored: Scored,
    find: Callable[[Generated, Longs], Longs],
    wanted: int,
    chance: np.random.Generator,
    length: int | None = None,
) -> dict[str, Any]:
    """How many tokens `find` finds, and a sample. Each is marked with its last `length` tokens, or its copy."""
    count = sum(len(find(*piece)) for piece in scored.pieces())
    chosen = np.sort(chance.choice(count, min(wanted, count), replace=False)) if count else no_longs()
    examples: list[str] = []
    for generated, lengths in scored.pieces() if count else ():
        found = find(generated, lengths)
        ends = found[chosen[chosen < len(found)]].tolist()
        examples += [_marked(generated, end, length or int(lengths[end])) for end in ends]
        chosen = chosen[len(ends) :] - len(found)
    return {"count": count, "examples": examples}


def _marked(generated: Generated, end: int, length: int) -> str:
    start = 1 - length
    before, after = generated.text(end, start - _CONTEXT, start), generated.text(end, 1, 1 + _CONTEXT)
    return f"{before} ***{generated.text(end, start, 1)}*** {after}"
