"""What is known of a language's words: their stems, and how common each is. Frequencies are those of wordfreq."""

from __future__ import annotations

import gzip
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain, islice

import numpy as np

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER

ENGLISH = "en"
_LISTED_CENTIBELS, _COMMON_CENTIBELS = 770, 330
"""wordfreq files words by the logarithm of their frequency. These keep one in 50 million, and one in 2,000."""
_CLEARLY_ENGLISH, _LEAST_COMMON_SHARE, _LEAST_COMMON_WORDS = 0.4, 0.25, 4
_SYMBOL_FREQUENCY = 2e-3
"""Of a digit or a lone letter. Code and formulas have far more of them than wordfreq's prose."""
_NUMBER_LANGUAGES = ("de", "en", "es", "fr", "it", "nl", "pt")
_NUMBER_WORDS = {ENGLISH: {"twice": "2", "thrice": "3", "dozen": "12", "dozens": "12"}}


class Lexicon:
    """One language's. A number's stem is its digits, however it is written."""

    def __init__(self, language: str) -> None:
        import Stemmer

        try:
            self._stem_words = Stemmer.Stemmer({"nb": "no"}.get(language, language), 0).stemWords
        except KeyError:
            self._stem_words = list
        self._words = _frequencies(language, "best", _LISTED_CENTIBELS)
        self._numbers = _number_words(language)
        self._forms: dict[str, list[str]] = defaultdict(list)
        for word, stem in zip(self._words, self._stem_words(list(self._words)), strict=True):
            self._forms[self._numbers.get(word, stem)].append(word)

    def stems(self, words: Sequence[str]) -> list[str]:
        stems = zip(words, self._stem_words(words), strict=True)
        return [self._numbers.get(word) or in_digits(word) or stem for word, stem in stems]

    def forms(self, stem: str) -> list[str]:
        """The language's words that have this stem."""
        return [*self._forms.get(stem, ()), *[stem] * stem.isdecimal()]

    def frequency(self, stem: str) -> float:
        """The share of running text that has this stem, or 0 if that is not known."""
        listed = sum(self._words[word] for word in self._forms.get(stem, ()))
        if stem.isdecimal():
            return listed + _SYMBOL_FREQUENCY * 0.1 ** min(len(stem) - 1, 9)
        return max(listed, _SYMBOL_FREQUENCY) if len(stem) == 1 and stem.isascii() else listed


@cache
def lexicon_of(language: str) -> Lexicon:
    return Lexicon(language)


def language_of(tokens: Sequence[str]) -> str | None:
    """The language whose common words make up most of these tokens. None for code, formulas and unlisted languages."""

    def common_in(language: str) -> list[str]:
        return list(filter(common_words(language).__contains__, tokens))

    if len(common_in(ENGLISH)) > _CLEARLY_ENGLISH * len(tokens):  # this spares loading the other lists
        return ENGLISH
    language = max(_listed_languages(), key=lambda own: len(common_in(own)))
    common = common_in(language)
    is_known = len(common) >= _LEAST_COMMON_SHARE * len(tokens) and len(set(common)) >= _LEAST_COMMON_WORDS
    return language if is_known else None


@cache
def _listed_languages() -> list[str]:
    """English is first, so that it wins a tie."""
    from wordfreq import available_languages

    return sorted(available_languages("small"), key=lambda own: (own != ENGLISH, own))


@cache
def common_words(language: str) -> frozenset[str]:
    """Lone Latin letters are left out, since formulas and code are full of them."""
    words = _frequencies(language, "small", _COMMON_CENTIBELS)
    return frozenset(word for word in words if len(word) > 1 or not word.isascii())


def _frequencies(language: str, size: str, centibels: int) -> dict[str, float]:
    """Of tokens. A listed word that the tokenizer splits, as it does Chinese ones, adds to each of its parts."""
    bands = _bands(language, size, centibels)
    tokens = Sequences.of_texts([" ".join(band) for band in bands], STANDARD_TOKENIZER)
    totals = np.bincount(tokens.ids, np.repeat(10 ** (-np.arange(len(bands)) / 100), tokens.sizes))
    words = zip(tokens.words.to_pylist(), totals.tolist(), strict=True)
    return {word: total for word, total in words if not word[0].isdecimal()}


def _bands(language: str, size: str, count: int | None = None) -> list[list[str]]:
    """The words of the first bands of frequency, from wordfreq's file. Its own reader would keep every list whole."""
    import msgpack
    from wordfreq import available_languages

    with gzip.open(available_languages(size)[language]) as file:
        entries = msgpack.Unpacker(file)
        entries.read_array_header()
        entries.skip()  # the file's header
        return list(islice(entries, count))


def _number_words(language: str) -> dict[str, str]:
    from text_to_num import alpha2digit

    words = [word for word in chain.from_iterable(_bands(language, "small")) if word.isalpha()]
    numbers = {word: digits for word in words if (digits := in_digits(word))}
    if language in _NUMBER_LANGUAGES:
        converted = alpha2digit(" ; ".join(words), language, 0).split(" ; ")
        numbers |= {word: digits for word, digits in zip(words, converted, strict=True) if digits.isdecimal()}
    return numbers | _NUMBER_WORDS.get(language, {})


def in_digits(word: str) -> str | None:
    """For digits of any script, and for a numeral of one character."""
    if word.isdecimal():
        return word if word.isascii() else "".join(str(unicodedata.decimal(digit)) for digit in word)
    value = unicodedata.numeric(word, 0.5) if len(word) == 1 else 0.5
    return str(int(value)) if value.is_integer() else None
