"""A tokenizer's entries as words, whichever way it marks where words start.

An entry is kept out of test sentences if it has no word-initial form, is unseen, is a stop word or one character, has
digits, or is no dictionary word: it is on that list, or is not made of letters.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from ravenry.corpus.config import TokenizerSettings
from ravenry.corpus.tokenizers import Tokenizer

_SENTENCE_PIECE_MARK = "\N{LOWER ONE EIGHTH BLOCK}"
_BYTE_LEVEL_MARK = "\N{LATIN CAPITAL LETTER G WITH DOT ABOVE}"


class Entries(NamedTuple):
    words: dict[str, bool]
    """Each entry without its marker, and whether it has a form that is a whole word."""
    lower_cases: bool
    sha256: str


def read_entries(name: str) -> Entries:
    loaded = Tokenizer.load(TokenizerSettings(tokenizer=name))
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_str(loaded.definition)
    special = {token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special}
    tokens = sorted(set(tokenizer.get_vocab()) - special)
    probe = "".join(tokenizer.encode("a a", add_special_tokens=False).tokens)
    inner = getattr(tokenizer.model, "continuing_subword_prefix", None) or ""
    ending = getattr(tokenizer.model, "end_of_word_suffix", None) or ""
    words: dict[str, bool] = {}
    for token in tokens:
        if ending:
            word, whole = token.removesuffix(ending), token.endswith(ending)
        elif _BYTE_LEVEL_MARK in probe:
            text = tokenizers.decoders.ByteLevel().decode([token])
            word, whole = text.removeprefix(" "), text.startswith(" ")
        elif _SENTENCE_PIECE_MARK in probe:
            word, whole = token.removeprefix(_SENTENCE_PIECE_MARK), token.startswith(_SENTENCE_PIECE_MARK)
        else:
            word, whole = token.removeprefix(inner), not (inner and token.startswith(inner))
        if word.isprintable() and word.split() == [word] and "\N{REPLACEMENT CHARACTER}" not in word:
            words[word] = words.get(word, False) or whole
    lower_cases = bool(tokenizer.normalizer) and tokenizer.normalizer.normalize_str("A").endswith("a")
    return Entries(words, lower_cases, loaded.describe()["sha256"])


def exclusion(
    word: str, whole: bool, seen: bool, stop_words: Collection[str], non_dictionary: Collection[str]
) -> str | None:
    """The first reason that keeps an entry out of test sentences."""
    reasons = {
        "no word-initial form": not whole,
        "unseen": not seen,
        "stop word": word.lower() in stop_words,
        "single character": len(word) == 1,
        "digits": any(map(str.isdigit, word)),
        "not a dictionary word": word.lower() in non_dictionary or not word.replace("-", "").isalpha(),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)
