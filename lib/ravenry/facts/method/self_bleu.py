"""Self-BLEU in linear time.

BLEU clips a count by the highest count in any one reference. With all other questions as references, that is the
highest count overall, or the second highest for the question that holds the highest. So no pair is ever compared.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

ORDERS = (1, 2, 3)
_SMOOTHING = 0.1


def self_bleu(questions: Sequence[str]) -> list[float]:
    """Each question's BLEU against all the others, as NLTK's `sentence_bleu` gives it. It takes at least two."""
    from nltk.tokenize import NLTKWordTokenizer

    texts = list(map(NLTKWordTokenizer().tokenize, questions))
    lengths = Counter(map(len, texts))
    ordered = sorted(lengths)
    penalties = {length: _brevity_penalty(length, lengths[length] > 1, ordered) for length in ordered}
    scores = []
    for text, matches in zip(texts, zip(*(_matches(texts, n) for n in ORDERS), strict=True), strict=True):
        precisions = [
            (found or _SMOOTHING) / max(1, len(text) - n + 1) for n, found in zip(ORDERS, matches, strict=True)
        ]
        scores.append(penalties[len(text)] * math.prod(precisions) ** (1 / len(ORDERS)) if matches[0] else 0.0)
    return scores


def _matches(texts: Sequence[list[str]], n: int) -> list[int]:
    """How many of each text's n-grams another text has."""
    counts = [Counter(zip(*(text[start:] for start in range(n)), strict=False)) for text in texts]
    highest: dict[tuple[str, ...], tuple[int, int]] = {}
    for own in counts:
        for gram, count in own.items():
            first, second = highest.get(gram, (0, 0))
            if count > second:
                highest[gram] = max(first, count), min(first, count)
    # A count below the highest is at most the second highest, so the second highest clips every count rightly.
    return [sum(min(count, highest[gram][1]) for gram, count in own.items()) for own in counts]


def _brevity_penalty(length: int, shared: bool, ordered: Sequence[int]) -> float:
    at = bisect_left(ordered, length)
    others = [length] if shared else [*ordered[max(at - 1, 0) : at], *ordered[at + 1 : at + 2]]
    closest = min(others, key=lambda other: (abs(other - length), other))
    return math.exp(min(0, 1 - closest / length)) if length else 0.0
