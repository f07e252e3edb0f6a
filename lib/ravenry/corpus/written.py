"""Text as it was written, with the place of each of its tokens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ravenry.corpus.offsets import token_offsets
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs


@dataclass(frozen=True)
class Written:
    text: str
    starts: Longs
    ends: Longs
    character: int | None = 0
    """Where the text starts in what it was cut from. None if that is not known, as when only tokens were kept."""

    @classmethod
    def of_text(cls, text: str, tokenizer: Tokenizer) -> Written:
        return cls(text, *token_offsets(text, tokenizer))

    @classmethod
    def of_tokens(cls, tokens: Sequence[str], tokenizer: Tokenizer) -> Written:
        """The nearest that tokens alone come to their text. One that ends a line may come with a line feed after it."""
        if tokenizer.definition:
            pieces = tokenizer.shown(*([token] for token in tokens))
        else:
            pieces = ["\n" if token.rstrip("\n") == tokenizer.eos else token for token in tokens]
            pieces = [
                piece if piece.endswith("\n") or following == "\n" else f"{piece} "
                for piece, following in pairwise([*pieces, ""])
            ]
        sizes = np.array([len(piece) for piece in pieces], np.int64)
        starts = np.cumsum(sizes) - sizes
        return cls("".join(pieces), starts, starts + np.array([len(own.rstrip()) for own in pieces], np.int64), None)

    @classmethod
    def joined(cls, pieces: Sequence[Written]) -> Written:
        """Consecutive pieces as one. There must be a piece."""
        bases = np.cumsum([0, *(len(piece.text) for piece in pieces[:-1])])
        starts = np.concatenate([piece.starts + base for piece, base in zip(pieces, bases, strict=True)])
        ends = np.concatenate([piece.ends + base for piece, base in zip(pieces, bases, strict=True)])
        return cls("".join(piece.text for piece in pieces), starts, ends, pieces[0].character)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Written):
            return NotImplemented
        same_places = np.array_equal(self.starts, other.starts) and np.array_equal(self.ends, other.ends)
        return same_places and (self.text, self.character) == (other.text, other.character)

    def __len__(self) -> int:
        return len(self.starts)

    def cut(self, start: int, stop: int) -> Written:
        """These tokens. A bound that lies outside the tokens takes the text up to that end."""
        first, last = self.start_of(start), self.end_of(stop)
        tokens = slice(max(start, 0), max(stop, 0))
        cut = Written(self.text[first:last], self.starts[tokens] - first, self.ends[tokens] - first, self.character)
        return cut.moved(first)

    def moved(self, characters: int) -> Written:
        """The same text, counted from a place that is so many characters earlier."""
        return self if self.character is None else replace(self, character=self.character + characters)

    def start_of(self, token: int) -> int:
        return 0 if token < 0 else int(self.starts[token]) if token < len(self) else len(self.text)

    def end_of(self, stop: int) -> int:
        """Where the tokens before `stop` end."""
        return len(self.text) if stop > len(self) else int(self.ends[stop - 1]) if stop > 0 else 0

    def pieces(self, ranges: Sequence[tuple[int, int]]) -> list[str]:
        """The text before the first of these ranges of tokens, in it, between it and the next, and so on to the end."""
        cuts = [cut for start, stop in ranges for cut in (self.start_of(start), self.end_of(stop))]
        bounds = np.maximum.accumulate([0, *cuts, len(self.text)]).tolist()  # two tokens may share a character
        return [self.text[start:end] for start, end in pairwise(bounds)]


class Excerpt(NamedTuple):
    """Some tokens that matched, in their surroundings."""

    written: Written
    start: int
    stop: int

    @classmethod
    def around(cls, written: Written, start: int, stop: int, context: int) -> Excerpt:
        """With up to `context` tokens on each side."""
        before = min(start, context)
        return cls(written.cut(start - context, stop + context), before, before + stop - start)

    @property
    def length(self) -> int:
        return self.stop - self.start

    def bounds(self) -> dict[str, int | None]:
        """The characters at which the match starts and ends, if they are known."""
        if (base := self.written.character) is None:
            return {"start": None, "end": None}
        return {"start": base + self.written.start_of(self.start), "end": base + self.written.end_of(self.stop)}

    def shown(self) -> dict[str, str]:
        """The whole text, and its three parts without the white space between them."""
        parts = map(str.strip, self.written.pieces([(self.start, self.stop)]))
        return dict(zip(("before", "match", "after"), parts, strict=True)) | {"text": self.written.text.strip()}
