"""The small side as token ids: passages or phrases, held by the driver, and on its disk if they are many."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.census import Census, style_flags
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs
from ravenry.corpus.vocabulary import encode, spans_of
from ravenry.runtime.errors import InputError
from ravenry.runtime.spill import release, spilled_zeros

_CHUNK_CHARACTERS = 1 << 25
PIECE_TOKENS = 1 << 20
"""How many tokens the driver works on at a time."""
_RETURN = re.compile(r"\r\n?")


@dataclass
class Sequences:
    """Token sequences laid end to end."""

    ids: NDArray[np.int32]
    stops: Longs
    words: pa.Array

    @classmethod
    def of_texts(cls, texts: Sequence[str], tokenizer: Tokenizer) -> Sequences:
        """Tokenize as the corpus is. A line break inside a text is the end-of-line token, if there is one."""
        if len(texts) == 1:
            return cls._of_chunk(texts, tokenizer)
        runs = _runs(np.cumsum([len(text) + 1 for text in texts], dtype=np.int64), _CHUNK_CHARACTERS)
        return cls._joined(cls._of_chunk(texts[run], tokenizer) for run in runs)

    @classmethod
    def _joined(cls, chunks: Iterable[Sequences]) -> Sequences:
        """Only one chunk's ids are in memory at a time."""
        nothing = cls.of_tokens([])
        words, sizes, parts = nothing.words, [nothing.sizes], []
        for chunk in chunks:
            numbers, words = encode(spans_of(pa.concat_arrays([words, chunk.words])), None)
            parts.append(spilled_zeros(len(chunk.ids), np.int32))
            parts[-1][:] = numbers[len(numbers) - len(chunk.words) :][chunk.ids]
            sizes.append(chunk.sizes)
            release()
        ids, start = spilled_zeros(sum(map(len, parts)), np.int32), 0
        for part in parts:
            ids[start : (start := start + len(part))] = part
            release()
        return cls(ids, np.cumsum(np.concatenate(sizes)), words)

    @classmethod
    def _of_chunk(cls, texts: Sequence[str], tokenizer: Tokenizer) -> Sequences:
        lines = [_line(text) for text in texts]
        spans, _, stops = tokenizer.tokenize(b"".join(lines), np.array(list(accumulate(map(len, lines)))))
        ids, words = encode(spans, tokenizer.eos)
        if tokenizer.eos is None:
            return cls(ids, stops, words)
        return cls(np.delete(ids, stops - 1), stops - np.arange(1, len(stops) + 1), words)

    @classmethod
    def of_tokens(cls, sequences: Sequence[Sequence[str]]) -> Sequences:
        numbers: dict[str, int] = {}
        ids = [numbers.setdefault(token, len(numbers)) for sequence in sequences for token in sequence]
        # `pa.array` would import pandas, which takes far longer than a lookup.
        words = [word.encode() for word in numbers]
        bounds = np.cumsum([0, *map(len, words)], dtype=np.int32)
        spelled = pa.StringArray.from_buffers(len(words), pa.py_buffer(bounds), pa.py_buffer(b"".join(words)))
        return cls(np.array(ids, np.int32), np.cumsum([len(own) for own in sequences], dtype=np.int64), spelled)

    def __len__(self) -> int:
        return len(self.stops)

    @cached_property
    def starts(self) -> Longs:
        return np.concatenate([[0], self.stops])[:-1]

    @cached_property
    def sizes(self) -> Longs:
        return self.stops - self.starts

    @cached_property
    def _spellings(self) -> NDArray[np.object_]:
        return np.array(self.words.to_pylist(), dtype=object)

    def tokens(self, start: int, stop: int) -> list[str]:
        """The tokens between two positions."""
        return self._spellings[self.ids[start:stop]].tolist()

    def as_tuples(self) -> list[tuple[str, ...]]:
        """The tokens of each sequence."""
        tokens = self.tokens(0, len(self.ids))
        return [
            tuple(tokens[start:stop]) for start, stop in zip(self.starts.tolist(), self.stops.tolist(), strict=True)
        ]

    def text(self, start: int, stop: int) -> str:
        return " ".join(self.tokens(start, stop))

    def ids_of(self, sequence: int) -> NDArray[np.int32]:
        return self.ids[self.starts[sequence] : self.stops[sequence]]

    def census(self, start: int, stop: int) -> Census:
        flags, census = style_flags(*spans_of(self.words)), Census()
        for first in range(start, stop, PIECE_TOKENS):
            census += Census.of(flags[self.ids[first : min(first + PIECE_TOKENS, stop)]])
            release()
        return census

    def pieces(self, rows: slice = slice(None)) -> Iterator[tuple[slice, slice]]:
        """Short runs of these sequences, each with its tokens. Spilled arrays leave memory after each."""
        first, stop, _ = rows.indices(len(self))
        for run in _runs(self.stops[first:stop] - self.starts[first : first + 1], PIECE_TOKENS):
            own = slice(first + run.start, first + run.stop)
            yield own, slice(int(self.starts[own.start]), int(self.stops[own.stop - 1]))
            release()

    def batches(self, tokens: int) -> Iterator[tuple[int, Sequences]]:
        """Runs of whole sequences with at most `tokens` in each, unless one is longer, and where each run starts."""
        for run in _runs(self.stops, tokens):
            start = int(self.starts[run.start])
            yield start, Sequences(self.ids[start : self.stops[run.stop - 1]], self.stops[run] - start, self.words)


def _line(text: str) -> bytes:
    try:
        return (_RETURN.sub("\n", text) if "\r" in text else text).encode() + b"\n"
    except UnicodeEncodeError:
        raise InputError(f"The text {text[:60]!a} is not valid Unicode. Give it as UTF-8.") from None


def _runs(stops: Longs, limit: int) -> Iterator[slice]:
    first = 0
    while first < len(stops):
        stop = max(first + 1, int(np.searchsorted(stops, (stops[first - 1] if first else 0) + limit, side="right")))
        yield slice(first, stop)
        first = stop
