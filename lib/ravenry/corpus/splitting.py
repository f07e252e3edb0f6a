"""Finding the tokens in UTF-8 bytes, 64 bytes at a time and with no Python strings."""

import sys
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.runtime.jit import bytes_between, count_bits, inline, kernel, list_bits, lowest_bit

PADDING = 80
"""Spaces kept after the data, so that kernels may read whole words and vectors past its end."""

_JOINS, _SPACE, _ALONE = 0, 1, 2
_ONE, _TOP = np.uint64(1), np.uint64(63)
_IDEOGRAPHS = ((0x3040, 0x309F), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))
_LAST_SPACE = 0x3000


class Spans(NamedTuple):
    """Tokens as byte ranges of padded `data`."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]


def padded(data: bytes | memoryview | NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A writable copy of the bytes, followed by `PADDING` spaces."""
    copy = np.empty(len(data) + PADDING, np.uint8)
    copy[: len(data)] = np.frombuffer(data, np.uint8)
    copy[len(data) :] = ord(" ")
    return copy


def split(
    data: bytes | memoryview, *, words: bool = False, line_tokens: bool = False
) -> tuple[Spans, NDArray[np.int64], NDArray[np.int64]]:
    """The tokens of `data`, and for each line end the number of tokens and of bytes up to it.

    Tokens are separated as by `str.split()`. With `words`, every character that is not a letter, mark, digit or
    underscore is also a token by itself, as is each Han or Hiragana character. With `line_tokens`, each line end
    (LF, CRLF or CR) is the token "\\n".
    """
    buffer = padded(data)
    starts, ends, line_stops, line_ends = _split(buffer, len(data), _classes(words), words, line_tokens)
    return Spans(buffer, starts, ends), line_stops, line_ends


def line_ends_in(data: bytes) -> NDArray[np.int64]:
    """The number of bytes up to each line end, as `split` gives it."""
    return split(data)[2] if b"\r" in data else np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1


@cache
def _classes(words: bool) -> NDArray[np.uint8]:
    """What each code point does. Those past the end of the table join their neighbours."""
    if not words:
        return np.array([_SPACE * chr(point).isspace() for point in range(_LAST_SPACE + 1)], np.uint8)
    classes = np.full(sys.maxunicode + 1, _ALONE, np.uint8)
    for first, stop in ((0, 0x20000), (0xE0100, 0xE01F0)):  # the other planes hold no letters but ideographs
        joins = [unicodedata.category(chr(point))[0] in "LMN" for point in range(first, stop)]
        classes[first:stop][joins] = _JOINS
    classes[[0x200C, 0x200D]] = _JOINS  # joiners, which Persian and Indic words contain
    for first, last in _IDEOGRAPHS:
        classes[first : last + 1] = _ALONE
    classes[: _LAST_SPACE + 1][_classes(False) == _SPACE] = _SPACE
    return classes


@inline
def decode_point(data: NDArray[np.uint8], at: int) -> tuple[int, int]:
    """The code point of two or more bytes that starts at `data[at]`, and how many they are."""
    lead = int(data[at])
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead & (0x7F >> size)
    for offset in range(1, size):
        point = point << 6 | data[at + offset] & 0x3F
    return point, size


@inline
def _set(bits: NDArray[np.uint64], at: int) -> None:
    bits[at >> 6] |= _ONE << np.uint64(at & 63)


@kernel
def _split(
    data: NDArray[np.uint8], size: int, classes: NDArray[np.uint8], words: bool, line_tokens: bool
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]:
    groups = (size >> 6) + 1
    # One bit per byte. `firsts` marks spaces and `lasts` forced cuts, until their group has been read.
    firsts, lasts = np.zeros(groups + 1, np.uint64), np.zeros(groups + 1, np.uint64)
    breaks = np.empty(groups, np.uint64)
    tokens = lines = 0
    inside = np.uint64(0)
    for group in range(groups):
        at = group << 6
        line_ends = bytes_between(data, at, 10, 10)
        lone_returns = bytes_between(data, at, 13, 13) & ~bytes_between(data, at + 1, 10, 10)
        line_ends |= lone_returns
        while lone_returns:
            data[at + lowest_bit(lone_returns)] = 10
            lone_returns &= lone_returns - _ONE
        spaces = bytes_between(data, at, 9, 13) | bytes_between(data, at, 28, 32)
        alone = np.uint64(0)
        if words:
            leads = bytes_between(data, at, 0xC2, 0xF4)
            letters = bytes_between(data, at, 65, 90) | bytes_between(data, at, 97, 122)
            letters |= bytes_between(data, at, 48, 57) | bytes_between(data, at, 95, 95)
            alone = bytes_between(data, at, 0, 127) & ~letters & ~spaces
        else:
            leads = bytes_between(data, at, 0xC2, 0xC2) | bytes_between(data, at, 0xE1, 0xE3)
        while leads:
            lead = at + lowest_bit(leads)
            leads &= leads - _ONE
            point, width = decode_point(data, lead)
            kind = classes[point] if point < len(classes) else _JOINS
            if kind == _SPACE:
                for byte in range(lead, lead + width):
                    _set(firsts, byte)
            elif kind == _ALONE:
                _set(lasts, lead)
                _set(lasts, lead + width)
        if line_tokens:
            alone |= line_ends
        cuts = lasts[group] | alone | alone << _ONE
        lasts[group + 1] |= alone >> _TOP
        solid = ~(spaces | firsts[group]) | alone
        after_solid = solid << _ONE | inside
        inside = solid >> _TOP
        firsts[group], lasts[group] = solid & (~after_solid | cuts), after_solid & (~solid | cuts)
        breaks[group] = line_ends
        tokens += count_bits(firsts[group])
        lines += count_bits(line_ends)

    starts, ends = np.empty(tokens + 16, np.int32), np.empty(tokens + 16, np.int32)
    line_stops, line_bytes = np.empty(lines, np.int64), np.empty(lines, np.int64)
    started = ended = line = 0
    for group in range(groups):
        line_ends = breaks[group]
        while line_ends:
            line_stops[line] = started + count_bits(firsts[group] & (line_ends ^ (line_ends - _ONE)))
            line_bytes[line] = (group << 6) + lowest_bit(line_ends) + 1
            line_ends &= line_ends - _ONE
            line += 1
        started = list_bits(firsts[group], group << 6, starts, started)
        ended = list_bits(lasts[group], group << 6, ends, ended)
    return starts[:tokens], ends[:tokens], line_stops, line_bytes
