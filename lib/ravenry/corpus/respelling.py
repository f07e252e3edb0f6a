"""Rewriting UTF-8 character by character in compiled code: folding case, and dropping punctuation."""

import string
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.splitting import decode_point, padded
from ravenry.runtime.jit import kernel

_TABLED_POINTS = 0x20000
"""Later planes have no case and no punctuation."""
_MOST_BYTES_PER_BYTE = 3


def respelled(data: bytes, *, casefold: bool, bare: bool) -> bytes:
    """As `str.casefold` would give it; if `bare`, without punctuation. The lines and the end-of-line token stay."""
    if bare:  # or else a line of punctuation between CR and LF would vanish with its line end
        data = with_line_feeds(data)
    return _respell(padded(data), len(data), *_table(casefold, bare)).tobytes()


def with_line_feeds(data: bytes) -> bytes:
    """The same lines, each ending in LF."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


@cache
def _table(casefold: bool, bare: bool) -> tuple[NDArray[np.int16], NDArray[np.int32], NDArray[np.uint8]]:
    """The byte that each ASCII character becomes, or -1; and where each code point's bytes are among all of them."""
    characters = list(map(chr, range(_TABLED_POINTS)))
    if casefold:
        characters = list(map(str.casefold, characters))
    if bare:
        dropped = {own for own in map(chr, range(_TABLED_POINTS)) if unicodedata.category(own)[0] == "P"}
        dropped |= set(string.punctuation)
        characters = ["" if own in dropped else own for own in characters]
    spelled = [own.encode(errors="ignore") for own in characters]
    ascii = np.array([own[0] if own else -1 for own in spelled[:128]], np.int16)
    return ascii, np.cumsum([0, *map(len, spelled)], dtype=np.int32), padded(b"".join(spelled))


@kernel
def _respell(
    data: NDArray[np.uint8], size: int, ascii: NDArray[np.int16], bounds: NDArray[np.int32], spelled: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    out = np.empty(size + (_MOST_BYTES_PER_BYTE - 1) * np.count_nonzero(data >= 0x80) + 1, np.uint8)
    at = length = 0
    while at < size:
        # The usual text. Unsigned indexes spare numba's check for negative ones.
        while at < size and data[np.uint64(at)] < 0x80:
            byte = ascii[data[np.uint64(at)]]
            out[np.uint64(length)] = byte
            length += byte >= 0
            at += 1
        if at == size:
            break
        point, width = decode_point(data, at) if data[at] < 0xFF else (_TABLED_POINTS, 1)
        if point < _TABLED_POINTS:
            for number in range(bounds[point], bounds[point + 1]):
                out[length] = spelled[number]
                length += 1
        else:
            for number in range(at, at + width):
                out[length] = data[number]
                length += 1
        at += width
    return out[:length]
