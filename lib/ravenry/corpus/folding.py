"""Folding text to its words alone, however they were typeset or retyped."""

import re
import sys
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.splitting import decode_point, padded
from ravenry.io.row_text import GAP
from ravenry.runtime.jit import bytes_between, count_bits, kernel, lowest_bit

JOINED_LINE_END = b"\xfe"
"""Stands for a line end within a word, and is a byte that UTF-8 never uses. Folding moves it to the word's end."""
_REST_OF_JOINED_WORD = re.compile(JOINED_LINE_END + rb"[^ \n]*")
_ATTACHES, _STANDS_ALONE, _MAY_COMPOSE, _ENTERED = 1, 2, 4, 8
_APOSTROPHES = "'`\u00b4\u02b9\u02bb\u02bc\u02bd\u055a\u2018\u2019\u201b\u2032\u2035\ua78c\uff07"
_INVISIBLE = re.compile("[\u034f\u180b-\u180f\ufe00-\ufe0f]")
"""Marks that only choose a glyph. The other invisible characters are of the category Cf."""
_UNSPACED_SCRIPTS = re.compile(
    "[\u0e00-\u0eff"  # Thai and Lao
    "\u1000-\u109f"  # Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3005-\u30ff"  # kana
    "\u31f0-\u9fff\uf900-\ufaff\U00020000-\U000323af]"  # Han
)
_BARRIERS = "\ufffd" + GAP
"""They stand for text that is missing, so the words on their two sides must not become neighbours."""
_JAMO = range(0x1100, 0x1200)
_LAST_WORD_POINT = 0x323AF
_TAGS = range(0xE0000, 0xE1000)
_MOST_BYTES_PER_BYTE = 12
_MOST_SPELLED_BYTES = 4 << 20
_PAGE_BYTES = 1024


class _Table:
    """What each code point becomes. A point is entered when it is first met, since entering all is slow."""

    def __init__(self, apostrophe: bytes) -> None:
        self._apostrophe, self._lock, self._used = apostrophe, threading.Lock(), 0
        self._places = np.zeros((sys.maxunicode + 1, 2), np.int32)
        self._spelled = np.zeros(_MOST_SPELLED_BYTES, np.uint8)
        self._flags = np.zeros(sys.maxunicode + 1, np.uint8)
        self._ascii = np.array([(_entry(chr(point), apostrophe)[0] or b"\0")[0] for point in range(128)], np.uint8)
        self._ascii[ord("\n")] = ord("\n")
        self._enter(range(128))

    def fold(self, data: bytes, keep_origins: bool) -> tuple[NDArray[np.uint8], NDArray[np.int32], NDArray[np.bool_]]:
        """The folded bytes, their origins, and for each page of them whether it has a character that may compose."""
        text = padded(data)
        with self._lock:
            self._enter(set(_unmet_points(text, len(data), self._flags).tolist()))
        return _fold(text, len(data), self._places, self._spelled, self._flags, self._ascii, keep_origins)

    def _enter(self, points: Iterable[int]) -> None:
        for point in points:
            spelled, flags = _entry(chr(point), self._apostrophe)
            start, self._used = self._used, self._used + len(spelled)
            self._spelled.data[start : self._used] = spelled
            self._places[point] = start, self._used
            self._flags[point] = flags | _ENTERED


def fold(data: bytes, apostrophe: bytes = b" ") -> bytes:
    """The words of UTF-8 text in NFKC and folded case, with spaces between them. The lines stay as they are.

    `apostrophe` is what every kind of apostrophe becomes.
    """
    array, _, may_compose = _table(apostrophe).fold(data, False)
    folded, pieces, done = array.tobytes(), list[bytes](), 0
    if JOINED_LINE_END in folded:
        folded = _REST_OF_JOINED_WORD.sub(_with_line_ends_last, folded)
    if not may_compose.any():
        return folded
    edges = np.flatnonzero(np.diff(may_compose, prepend=False, append=False)) * _PAGE_BYTES
    for first, last in edges.reshape(-1, 2).tolist():  # composing is slow, and most text has few such characters
        start = max(folded.rfind(b" ", done, first), done)
        stop = folded.find(b" ", max(last, done)) % (len(folded) + 1)
        text = unicodedata.normalize("NFC", folded[start:stop].decode(errors="surrogateescape"))
        pieces += folded[done:start], text.encode(errors="surrogateescape")
        done = stop
    return b"".join([*pieces, folded[done:]])


def _with_line_ends_last(rest: re.Match[bytes]) -> bytes:
    return rest[0].replace(JOINED_LINE_END, b"").ljust(len(rest[0]), b"\n")


def fold_with_origins(data: bytes, apostrophe: bytes) -> tuple[bytes, NDArray[np.int32]]:
    """The same words, but not composed, and for each of their bytes the number of the character that it came from."""
    folded, origins, _ = _table(apostrophe).fold(data, True)
    return folded.tobytes(), origins


_table = cache(_Table)


def _entry(character: str, apostrophe: bytes) -> tuple[bytes, int]:
    category = unicodedata.category(character)
    if ord(character) in _TAGS:
        return b"", 0
    if category in ("Cn", "Co", "Cs") or ord(character) > _LAST_WORD_POINT:
        return b" ", 0
    if category == "Lo" and character > "\u3400" and not unicodedata.decomposition(character):  # most of the table
        return (
            (b" " + character.encode(), _STANDS_ALONE)
            if _UNSPACED_SCRIPTS.match(character)
            else (character.encode(), 0)
        )
    if character in _APOSTROPHES:
        return apostrophe, 0
    spelled, flags = "", 0
    for own in unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", character).casefold()):
        category = unicodedata.category(own)
        if category == "Cf" or (category == "Mn" and _INVISIBLE.match(own)):
            continue
        if own in _APOSTROPHES:
            spelled += apostrophe.decode()
        elif category[0] == "M":
            if not spelled.endswith(" "):
                flags |= _MAY_COMPOSE if spelled else _MAY_COMPOSE | _ATTACHES
                spelled += own
        elif own in _BARRIERS or (category[0] in "LN" and _UNSPACED_SCRIPTS.match(own)):
            spelled += f" {own}"
            flags |= _STANDS_ALONE
        else:
            spelled += " " * bool(flags & _STANDS_ALONE) + (own if category[0] in "LN" else " ")
            flags = flags & ~_STANDS_ALONE | _MAY_COMPOSE * (ord(own) in _JAMO)
    return spelled.encode(), flags


@kernel
def _unmet_points(data: NDArray[np.uint8], size: int, flags: NDArray[np.uint8]) -> NDArray[np.int32]:
    points, count = np.empty(size, np.int32), 0
    for at in range(0, size, 64):
        leads = bytes_between(data, at, 0xC0, 0xFD)
        while leads:
            point, _ = decode_point(data, at + lowest_bit(leads))
            leads &= leads - np.uint64(1)
            points[count] = point
            count += flags[point] == 0
    return points[:count]


@kernel
def _fold(
    data: NDArray[np.uint8],
    size: int,
    places: NDArray[np.int32],
    spelled: NDArray[np.uint8],
    flags: NDArray[np.uint8],
    ascii: NDArray[np.uint8],
    keep_origins: bool,
) -> tuple[NDArray[np.uint8], NDArray[np.int32], NDArray[np.bool_]]:
    room = size + 1
    for at in range(0, size, 64):
        room += _MOST_BYTES_PER_BYTE * count_bits(bytes_between(data, at, 0x80, 0xFF))
    out, origins = np.empty(room, np.uint8), np.empty(room if keep_origins else 0, np.int32)
    may_compose = np.zeros(room // _PAGE_BYTES + 1, np.bool_)
    at = length = character = 0
    after_lone_character = False
    while at < size:
        if not after_lone_character:
            # The usual text. Unsigned indexes spare numba's check for negative ones.
            while at < size and data[np.uint64(at)] < 0x80 and data[np.uint64(at)] != 13:
                out[np.uint64(length)] = byte = ascii[data[np.uint64(at)]]
                if keep_origins:
                    origins[np.uint64(length)] = character
                length += byte != 0
                at += 1
                character += 1
            if at == size:
                break
        first, lead = length, data[at]
        point, width = decode_point(data, at) if 0x80 <= lead < 0xFE else (int(lead), 1)
        own, start, stop = flags[point], places[point, 0], places[point, 1]
        if lead == 13 or lead == 10:  # a deleted character must not make one line end of two
            out[length] = 32 if lead == 13 and data[at + 1] == 10 else 10
            length += 1
            after_lone_character = False
        elif lead >= 0xFE:  # a joined line end; or the end-of-line token, which has spaces around it
            out[length] = lead
            length += 1
        elif start < stop and not (own & _ATTACHES and (length == 0 or out[length - 1] <= 32)):
            if after_lone_character and not own & _ATTACHES:
                out[length] = 32
                length += 1
                after_lone_character = False
            for byte_number in range(start, stop):
                out[length] = spelled[byte_number]
                length += 1
            after_lone_character |= own & _STANDS_ALONE != 0
            if own & _MAY_COMPOSE:
                may_compose[first // _PAGE_BYTES : (length - 1) // _PAGE_BYTES + 1] = True
        if keep_origins:
            origins[first:length] = character
        at += width
        character += 1
    return out[:length], origins[:length], may_compose
