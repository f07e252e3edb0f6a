"""The phrases that are counted."""

from collections.abc import Sequence
from typing import Any

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.written import Written
from ravenry.runtime.errors import InputError


def tokenize_phrases(phrases: Sequence[str], tokenizer: Tokenizer) -> Sequences:
    if not phrases:
        raise InputError("There are no phrases to count.")
    sequences = Sequences.of_texts(phrases, tokenizer)
    if not sequences.sizes.all():
        number = int(sequences.sizes.argmin())
        remedy = " Punctuation and symbols are tokens only under --tokenizer word." if tokenizer.folds else ""
        raise InputError(f"Phrase {number + 1}, {phrases[number]!r}, has no tokens, so it cannot be counted.{remedy}")
    return sequences


def longest_part(phrase: str, tokenizer: Tokenizer, start: int, length: int) -> dict[str, Any]:
    """Describes the longest run of a phrase's tokens that occurs."""
    written = Written.of_text(phrase, tokenizer)
    return {"text": written.cut(start, start + length).text if length else "", "tokens": length, "of": len(written)}
