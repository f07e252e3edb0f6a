"""Cutting sentences that are too long for a parser."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ravenry.corpus.config import TokenizerSettings
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.syntax.config import SplitSettings

_T5 = "hf:google-t5/t5-small"
_SLACK = 10


@dataclass(frozen=True)
class SentenceLimits:
    words: int = 1000
    characters: int = 5000
    non_letters: int = 100
    subwords: int | None = None
    t5: str = field(default="", repr=False)
    """The subword tokenizer as JSON. It travels with the job, so executors download nothing."""

    @classmethod
    def of(cls, settings: SplitSettings) -> SentenceLimits:
        t5 = Tokenizer.load(TokenizerSettings(tokenizer=_T5)).definition if settings.max_subwords else ""
        return cls(settings.max_words, settings.max_chars, settings.max_non_letters, settings.max_subwords, t5)

    def cut(self, sentence: str) -> list[str]:
        """The sentence, or its pieces: cut at spaces, else at word tokens, else anywhere. The last may be empty."""
        if not self._reached(sentence, 1):
            return [sentence]
        splits: tuple[Callable[[str], list[str]], ...] = (str.split, _word_tokenizer().tokenize)
        for split in splits:
            pieces = self._greedy(split(sentence), " ")
            if not any(self._reached(piece, _SLACK + 1) for piece in pieces):
                return pieces
        return [piece.strip() for piece in self._greedy(sentence, "")]

    def _greedy(self, units: Sequence[str], joiner: str) -> list[str]:
        """Each piece is the shortest that reaches a limit. Doubling, then halving, finds it in few measurements."""
        pieces: list[str] = []
        start = 0

        def reached(size: int) -> bool:
            return self._reached(joiner.join(units[start : start + size]), 0)

        while True:
            size, left = 1, len(units) - start
            while size < left and not reached(size):
                size *= 2
            if not left or not reached(size):
                return [*pieces, joiner.join(units[start:])]
            size = bisect_left(range(size), True, lo=size // 2 + 1, key=reached)
            pieces.append(joiner.join(units[start : start + size]))
            start += size

    def _reached(self, text: str, beyond: int) -> bool:
        """Whether the text is at least `beyond` past a limit. A short text needs no counting."""
        size = len(text) - beyond
        return (
            size >= self.characters
            or (size >= self.non_letters and size - text.count(" ") - sum(map(str.isalpha, text)) >= self.non_letters)
            or (size >= self.words and len(_word_tokenizer().tokenize(text)) - beyond >= self.words)
            or (self.subwords is not None and len(_subword_tokenizer(self.t5).encode(text)) - beyond >= self.subwords)
        )


@cache
def _word_tokenizer() -> Any:
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer()


@cache
def _subword_tokenizer(definition: str) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_str(definition)
