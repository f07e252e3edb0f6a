"""Subword tokens at the speed of compiled code: each distinct word is encoded once, and looked up after that."""

import threading
from array import array
from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.splitting import PADDING, Spans, decode_point, padded
from ravenry.corpus.subword_cuts import MAY_FOLLOW, MAY_PRECEDE
from ravenry.corpus.vocabulary import GrowingVocabulary
from ravenry.runtime.jit import bytes_between, inline, kernel, load_word, lowest_bit, store_word

_WORDS_AT_ONCE = 1 << 18
_MOST_WORDS = 1 << 20
_MOST_BYTES = 16 << 20
_TEXT_START = -1
_INNER_LINE_FEED = b"\xc0\x8a"
"""An overlong spelling of it, which no valid UTF-8 has."""


class WordCache:
    """A word is what lies between two cuts, with the space or the line feed before it."""

    def __init__(self, neighbours: NDArray[np.uint8], spaced: Callable[[list[str]], list[str]]) -> None:
        """`spaced` gives lines with spaces between their tokens."""
        self._neighbours, self._spaced, self._lock = neighbours, spaced, threading.Lock()
        # A word is encoded after some other one, since the start of a text may be treated specially.
        self._anchor = chr(np.flatnonzero(neighbours & MAY_PRECEDE)[0])
        self._anchor_length = len(spaced([self._anchor])[0])
        self._forget(0)

    def spaced(self, data: bytes) -> bytes:
        """The same of a text whose lines end in LF."""
        first, *rest = self._encoded_pieces(data)
        return b"".join([first[1:], *rest])

    def _encoded_pieces(self, data: bytes) -> list[memoryview]:
        text = padded(b"\n" + data)
        bounds, pieces = _cuts(text, len(data) + 1, self._neighbours), []
        with self._lock:
            for first in range(0, len(bounds) - 1, _WORDS_AT_ONCE):
                own = bounds[first : first + _WORDS_AT_ONCE + 1]
                numbers = self._numbers(Spans(text, own[:-1], own[1:]))
                pieces.append(_joined(np.frombuffer(self._spellings, np.uint8), self._bounds, numbers).data)
        return pieces

    def _numbers(self, words: Spans) -> NDArray[np.int32]:
        if not self._words.has_room_for(words):
            self._forget(int(words.ends[-1] - words.starts[0]))
        known = self._words.size
        numbers = self._words.numbers(words)
        try:
            spellings = self._encode(self._words.since(known))
        except BaseException:
            self._forget(0)
            raise
        self._bounds[known + 1 : self._words.size + 1] = self._bounds[known] + np.cumsum(list(map(len, spellings)))
        self._spellings[-PADDING:] = b"".join([*spellings, bytes(PADDING)])
        return numbers

    def _encode(self, words: list[bytes]) -> list[bytes]:
        texts = [word.decode(errors="surrogateescape") for word in words]
        encoded = self._spaced([text[1:] if text[0] == "\n" else self._anchor + text for text in texts])
        return [
            ("\n" + own if text[0] == "\n" else own[self._anchor_length :]).encode(errors="surrogateescape")
            for text, own in zip(texts, encoded, strict=True)
        ]

    def _forget(self, needed_bytes: int) -> None:
        """Start afresh, which bounds the memory. Common words are soon back."""
        self._words = GrowingVocabulary(_MOST_WORDS, _MOST_BYTES + needed_bytes)
        self._spellings, self._bounds = bytearray(PADDING), np.zeros(_MOST_WORDS + 1, np.int64)


class IdCache(WordCache):
    """The same for whole texts and their ids. Each text is given to the cache as one line."""

    def __init__(self, neighbours: NDArray[np.uint8], encode: Callable[[list[str]], list[list[int]]]) -> None:
        super().__init__(neighbours, encode)  # type: ignore[arg-type]
        self._ids = encode

    def ids(self, texts: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Those of some texts end to end, and how many there are up to the end of each."""
        data = b"\n".join(text.replace(b"\n", _INNER_LINE_FEED) for text in texts.cast(pa.binary()).to_pylist())
        marked = np.frombuffer(b"".join(self._encoded_pieces(data)), np.int32)
        starts = np.flatnonzero(marked == _TEXT_START)
        return marked[marked != _TEXT_START], np.append(starts[1:], len(marked)) - np.arange(1, len(starts) + 1)

    def _encode(self, words: list[bytes]) -> list[bytes]:
        opens = [word.startswith(b"\n") for word in words]
        texts = [word.replace(_INNER_LINE_FEED, b"\n").decode() for word in words]
        encoded = self._ids([text[1:] if own else self._anchor + text for text, own in zip(texts, opens, strict=True)])
        return [
            array("i", [_TEXT_START, *ids] if own else ids[self._anchor_length :]).tobytes()
            for ids, own in zip(encoded, opens, strict=True)
        ]


@inline
def _flags_at(data: NDArray[np.uint8], at: int, neighbours: NDArray[np.uint8]) -> int:
    """Those of the character that has a byte here."""
    if data[at] < 0x80:
        return neighbours[data[at]]
    if data[at] == 0xFF:  # the end-of-line token
        return 0
    while data[at] < 0xC0:
        at -= 1
    point, _ = decode_point(data, at)
    return neighbours[point] if point < len(neighbours) else 0


@kernel
def _cuts(data: NDArray[np.uint8], size: int, neighbours: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Where each word starts, and where the last one ends. The data starts with a line feed."""
    cuts, count = np.empty(size + 1, np.int32), 0
    for base in range(0, size, 64):
        candidates = bytes_between(data, base, 10, 10) | bytes_between(data, base, 32, 32)
        while candidates:
            at = base + lowest_bit(candidates)
            candidates &= candidates - np.uint64(1)
            if at < size and (
                data[at] == 10
                or (
                    _flags_at(data, at - 1, neighbours) & MAY_PRECEDE
                    and _flags_at(data, at + 1, neighbours) & MAY_FOLLOW
                )
            ):
                cuts[count] = at
                count += 1
    cuts[count] = size
    return cuts[: count + 1]


@kernel
def _joined(spellings: NDArray[np.uint8], bounds: NDArray[np.int64], numbers: NDArray[np.int32]) -> NDArray[np.uint8]:
    """Eight bytes are copied at a time, so `spellings` must be padded."""
    size = 0
    for number in numbers:
        size += bounds[np.uint64(number + 1)] - bounds[np.uint64(number)]
    out, length = np.empty(size + 16, np.uint8), 0
    for number in numbers:
        start, stop = bounds[np.uint64(number)], bounds[np.uint64(number + 1)]
        store_word(out, length, load_word(spellings, start))
        store_word(out, length + 8, load_word(spellings, start + 8))
        for offset in range(16, stop - start, 8):
            store_word(out, length + offset, load_word(spellings, start + offset))
        length += stop - start
    return out[:size]
