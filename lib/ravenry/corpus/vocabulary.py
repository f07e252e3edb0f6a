"""Turning tokens into ids. Bytes are always compared, so two words never share an id."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravenry.corpus.splitting import PADDING, Spans, padded
from ravenry.runtime.jit import inline, kernel, load_word, prefetch

UNKNOWN = -1
EOS_SPELLINGS = (b"\n", b"\xff")
"""How tokenized bytes hold the end-of-line token: as a line end, or as a byte that UTF-8 never uses."""

_MULTIPLIER, _ALL, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xFFFFFFFFFFFFFFFF), np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)
_AHEAD = 256


def spans_of(words: pa.Array) -> Spans:
    """Each string of an Arrow array as one token."""
    if len(words) == 0:
        return Spans(padded(b""), np.zeros(0, np.int32), np.zeros(0, np.int32))
    if words.type not in (pa.string(), pa.binary()):
        words = words.cast(pa.binary())
    _, offsets, data = words.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(words) + 1, words.offset * 4)
    text = memoryview(data or b"")[bounds[0] : bounds[-1]]
    return Spans(padded(text), bounds[:-1] - bounds[0], bounds[1:] - bounds[0])


def strings_of(spans: Spans, eos: str | None) -> pa.Array:
    """The tokens as an Arrow array of strings."""
    offsets, data = _gather(*spans)
    words = pa.Array.from_buffers(pa.binary(), len(spans.starts), [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    if eos is not None:
        words = pc.if_else(pc.is_in(words, pa.array(EOS_SPELLINGS)), pa.scalar(eos.encode()), words)
    return words.view(pa.string())


def encode(spans: Spans, eos: str | None) -> tuple[NDArray[np.int32], pa.Array]:
    """The id of each token, and the distinct words in order of first appearance."""
    ids, firsts = _intern(*spans)
    words = strings_of(Spans(spans.data, spans.starts[firsts], spans.ends[firsts]), eos)
    if eos is None:
        return ids, words
    merged = words.dictionary_encode()
    return merged.indices.to_numpy()[ids], merged.dictionary


@dataclass(frozen=True)
class Vocabulary:
    """A fixed set of distinct words, to look a corpus's tokens up in."""

    table: NDArray[np.uint64]
    words: Spans
    size: int
    eos_id: int

    @classmethod
    def of(cls, words: pa.Array, eos: str | None) -> Vocabulary:
        eos_id = UNKNOWN if eos is None else pc.index(words, eos).as_py()
        spellings = [pa.array(EOS_SPELLINGS, pa.binary())] if eos_id != UNKNOWN else []
        spans = spans_of(pa.concat_arrays([words.cast(pa.binary()), *spellings]))
        slots = 1 << (3 * len(spans.starts) + 16).bit_length()
        return cls(_table(*spans, np.arange(len(spans.starts), dtype=np.int32), slots), spans, len(words), eos_id)

    @classmethod
    def of_spans(cls, spans: Spans) -> Vocabulary:
        """Of very many ranges, none empty, which may repeat. Equal ones all get the number of the last."""
        count = len(spans.starts)
        slots = 1 << (3 * count // 2 + 16).bit_length()
        return cls(_table(*spans, np.arange(count, dtype=np.int32), slots), spans, count, UNKNOWN)

    def lookup(self, tokens: Spans) -> NDArray[np.int32]:
        """The id of each token, or `UNKNOWN`."""
        return _lookup(self.table, *self.words, *tokens, self.size, self.eos_id)


class GrowingVocabulary:
    """Numbers words in the order in which it first meets them. Its room is fixed, and must be a power of two."""

    def __init__(self, most_words: int, most_bytes: int) -> None:
        self.size = 0
        self._table, self._bounds = np.zeros(4 * most_words, np.uint64), np.zeros(most_words + 1, np.int32)
        self._data = np.empty(most_bytes + PADDING, np.uint8)

    def has_room_for(self, words: Spans) -> bool:
        """For words that are in order, even if all of them are new."""
        needed = int(self._bounds[self.size]) + int(words.ends[-1] - words.starts[0]) + PADDING
        return self.size + len(words.starts) < len(self._bounds) and needed <= len(self._data)

    def numbers(self, words: Spans) -> NDArray[np.int32]:
        numbers, self.size = _number(self._table, self._data, self._bounds, self.size, *words)
        return numbers

    def since(self, first: int) -> list[bytes]:
        """The words from this number on."""
        data = self._data.data
        return [bytes(data[start:stop]) for start, stop in pairwise(self._bounds[first : self.size + 1].tolist())]


# A table has two numbers per slot: a word's first eight bytes, then its length and its number. Length 0 is a free slot.


@inline
def _head(data: NDArray[np.uint8], start: int, size: int) -> np.uint64:
    return load_word(data, start) & (_ALL >> np.uint64(64 - 8 * min(size, 8)))


@inline
def _home(table: NDArray[np.uint64], data: NDArray[np.uint8], start: int, size: int) -> np.uint64:
    mixed = _head(data, start, size) * _MULTIPLIER
    for offset in range(8, size, 8):
        mixed = (mixed ^ mixed >> _HALF ^ _head(data, start + offset, size - offset)) * _MULTIPLIER
    return _slot(table, mixed)


@inline
def _slot(table: NDArray[np.uint64], mixed: np.uint64) -> np.uint64:
    return ((mixed ^ mixed >> _HALF) * _MULTIPLIER >> _HALF) & np.uint64(len(table) - 2)


@inline
def _find(
    table: NDArray[np.uint64],
    slot: np.uint64,
    known: NDArray[np.uint8],
    known_starts: NDArray[np.int32],
    data: NDArray[np.uint8],
    start: int,
    size: int,
) -> tuple[np.uint64, int]:
    """The slot that holds a word, or the free one where it belongs, and the word's number or `UNKNOWN`."""
    head = _head(data, start, size)
    while True:
        entry = table[slot + np.uint64(1)]
        if (table[slot] == head) & (entry >> _HALF == np.uint64(size)):
            offset = 8
            while offset < size and _head(data, start + offset, size - offset) == _head(
                known, known_starts[entry & _LOW] + offset, size - offset
            ):
                offset += 8
            if offset >= size:
                return slot, int(np.int64(entry & _LOW))
        elif entry == 0:
            return slot, UNKNOWN
        slot = (slot + np.uint64(2)) & np.uint64(len(table) - 1)


@inline
def _store(
    table: NDArray[np.uint64], slot: np.uint64, data: NDArray[np.uint8], start: int, size: int, number: int
) -> None:
    table[slot] = _head(data, start, size)
    table[slot + np.uint64(1)] = np.uint64(size) << _HALF | np.uint64(number)


@kernel
def _table(
    data: NDArray[np.uint8], starts: NDArray[np.int32], ends: NDArray[np.int32], chosen: NDArray[np.int32], slots: int
) -> NDArray[np.uint64]:
    table = np.zeros(2 * slots, np.uint64)
    for token in chosen:
        start, size = starts[token], ends[token] - starts[token]
        slot, _ = _find(table, _home(table, data, start, size), data, starts, data, start, size)
        _store(table, slot, data, start, size, token)
    return table


@kernel
def _intern(
    data: NDArray[np.uint8], starts: NDArray[np.int32], ends: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    ids, firsts = np.empty(len(starts), np.int32), np.empty(len(starts), np.int32)
    distinct = token = 0
    while token < len(starts):
        room = 1 << 13
        while room <= distinct:
            room *= 4
        table = _table(data, starts, ends, firsts[:distinct], 2 * room)
        while token < len(starts) and distinct < room:
            start, size = starts[token], ends[token] - starts[token]
            slot, first = _find(table, _home(table, data, start, size), data, starts, data, start, size)
            if first == UNKNOWN:
                _store(table, slot, data, start, size, token)
                firsts[distinct], ids[token] = token, distinct
                distinct += 1
            else:
                ids[token] = ids[first]
            token += 1
    return ids, firsts[:distinct].copy()


@kernel
def _lookup(
    table: NDArray[np.uint64],
    known: NDArray[np.uint8],
    known_starts: NDArray[np.int32],
    known_ends: NDArray[np.int32],
    data: NDArray[np.uint8],
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    size: int,
    eos_id: int,
) -> NDArray[np.int32]:
    """A short word is settled by its first slot, with no branch to mispredict. The few others are searched for."""
    ids = np.empty(len(starts), np.int32)
    heads, homes, others = np.empty(_AHEAD, np.uint64), np.empty(_AHEAD, np.uint64), np.empty(_AHEAD + 1, np.uint64)
    for first in range(0, len(starts), _AHEAD):
        own_starts, own_ends, own_ids = starts[first : first + _AHEAD], ends[first:], ids[first:]
        for token in range(len(own_starts)):
            heads[token] = _head(data, own_starts[token], own_ends[token] - own_starts[token])
            homes[token] = _slot(table, heads[token] * _MULTIPLIER)
            prefetch(table, homes[token])
        count = 0
        for token in range(len(own_starts)):
            length, entry = own_ends[token] - own_starts[token], table[homes[token] + np.uint64(1)]
            is_found = (table[homes[token]] == heads[token]) & (entry >> _HALF == np.uint64(length))
            number = np.int64(entry & _LOW) | np.int64(is_found) - 1
            own_ids[token] = number if number < size else eos_id
            others[np.uint64(count)] = token
            count += (length > 8) | (not is_found) & (entry != 0)
        for token in others[:count]:
            homes[token] = _home(table, data, own_starts[token], own_ends[token] - own_starts[token])
            prefetch(table, homes[token])
        for token in others[:count]:
            start, length = own_starts[token], own_ends[token] - own_starts[token]
            _, found = _find(table, homes[token], known, known_starts, data, start, length)
            own_ids[token] = found if found < size else eos_id
    return ids


@kernel
def _number(
    table: NDArray[np.uint64],
    known: NDArray[np.uint8],
    bounds: NDArray[np.int32],
    distinct: int,
    data: NDArray[np.uint8],
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
) -> tuple[NDArray[np.int32], int]:
    numbers = np.empty(len(starts), np.int32)
    homes = np.empty(_AHEAD, np.uint64)
    for first in range(0, len(starts), _AHEAD):
        count = min(_AHEAD, len(starts) - first)
        for offset in range(count):
            token = np.uint64(first + offset)
            homes[offset] = _home(table, data, starts[token], ends[token] - starts[token])
            prefetch(table, homes[offset])
        for offset in range(count):
            token = np.uint64(first + offset)
            start, size = starts[token], ends[token] - starts[token]
            slot, number = _find(table, homes[offset], known, bounds, data, start, size)
            if number == UNKNOWN:
                number, distinct = distinct, distinct + 1
                _store(table, slot, data, start, size, number)
                bounds[distinct] = bounds[number] + size
                for byte in range(size):
                    known[bounds[number] + byte] = data[start + byte]
            numbers[token] = number
    return numbers, distinct


@kernel
def _gather(
    data: NDArray[np.uint8], starts: NDArray[np.int32], ends: NDArray[np.int32]
) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    offsets = np.zeros(len(starts) + 1, np.int32)
    for token in range(len(starts)):
        offsets[token + 1] = offsets[token] + ends[token] - starts[token]
    out = np.empty(offsets[-1], np.uint8)
    for token in range(len(starts)):
        for offset in range(ends[token] - starts[token]):
            out[offsets[token] + offset] = data[starts[token] + offset]
    return offsets, out
