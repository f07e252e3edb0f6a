"""Novelty figures that usually mean a mistake."""

from collections.abc import Iterator
from typing import Any

from ravenry.report.numbers import percent

_FEWEST_TOKENS = 10
_FEWEST_BIGRAMS = 200
_FEWEST_LONG_NGRAMS = 30
_LONG_NGRAM = 8
_LARGE_CORPUS_TOKENS = 1_000_000
"""A corpus of this size holds most words of any text in its language."""


def doubts_about(name: str, summary: dict[str, Any], corpus_tokens: int) -> Iterator[str]:
    """Warnings about one model's figures against the training corpus."""
    ngrams = summary["training"]["ngrams"]
    novel = {n: share for n, share in zip(ngrams["n"], ngrams["novelty"], strict=True) if share is not None}
    totals = dict(zip(ngrams["n"], ngrams["total"], strict=True))
    most_novel_words = 0.5 if corpus_tokens >= _LARGE_CORPUS_TOKENS else 0.9
    limits = ((1, _FEWEST_TOKENS, most_novel_words), (2, _FEWEST_BIGRAMS, 0.99))
    if unmatched := [n for n, fewest, most in limits if n in novel and totals[n] >= fewest and novel[n] > most]:
        n = unmatched[0]
        yield (
            f"Next to nothing of {name} matches the corpus: {percent(novel[n])} of its {n}-grams are novel. That "
            "usually means the wrong column, encoding, tokenizer or corpus. Check how both sides are read."
        )
    if totals.get(_LONG_NGRAM, 0) >= _FEWEST_LONG_NGRAMS and novel[_LONG_NGRAM] < 0.02:
        yield (
            f"Nearly all of {name} is in the corpus: {percent(novel[_LONG_NGRAM])} of its {_LONG_NGRAM}-grams are "
            "novel. Check that the corpus does not include these texts, or the held-out text that they came from."
        )
    if (spans := summary["spans"]) and spans["from_prompt"]:
        yield (
            f"Copied spans of {name} that only repeat their prompt: {spans['from_prompt']:,} of {spans['count']:,}. "
            "They show no memorization. "
            "The scores count such spans, as RAVEN does. The table of spans marks them as from_prompt."
        )
