"""The shape of code, which a copy with other names keeps, as in Baker's (1993) parameterized match.

Code is read as symbols. All names are one symbol, and so are several in a row. Keywords, numbers, attributes and signs
stand for themselves. Comments, docstrings, brackets that only group, and trailing commas are left out. The shape is the
set of all runs of 4 symbols. Code with fewer than 16 of them has no shape, since other code has those by chance.

Nearly any code has the few keywords of a short function, so there are many stretches to compare. So a document is
read into symbols once, and all of its stretches are compared in compiled code.
"""

from __future__ import annotations

import keyword
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel
from ravenry.search.similar.comparing import densest

KEYWORDS = {*keyword.kwlist, "case", "catch", "const", "false", "let", "new", "null", "switch", "true", "var", "void"}
_LEAST_SHINGLES = 16
_SPACE, _SIGN, _DIGIT, _LETTER = range(4)
_LEFT_OUT, _NAME = np.uint64(0), np.uint64(1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FILTER_BITS = 12
_FEED, _RETURN, _TAB, _BLANK, _DOT, _COMMA, _HASH, _SLASH, _STAR, _RAW, _A, _Z = b"\n\r\t .,#/*rAZ"
_OPENING, _CLOSING, _SQUARE, _CURLY, _QUOTE, _APOSTROPHE, _DOLLAR = b"()]}\"'$"
_PADDING = "\0" * 4

Hashes = NDArray[np.uint64]
Points = NDArray[np.uint32]
Kinds = NDArray[np.uint8]


class Symbols(NamedTuple):
    """Those of some code. Remarks are read too, since a stretch may start within one."""

    hashes: Hashes
    starts: Ints
    ends: Ints
    remark_ends: Ints
    """Where the remark that a symbol opens ends, or 0. Negative for a line's end, which a stretch need not hold."""

    @classmethod
    def of(cls, code: str) -> Symbols:
        points = np.frombuffer((code + _PADDING).encode("utf-32-le", "surrogatepass"), np.uint32)
        kinds = _ascii_kinds().take(points, mode="clip")
        others = np.flatnonzero(points > 127)
        distinct, numbers = np.unique(points[others], return_inverse=True)
        kinds[others] = np.array([_kind(chr(point)) for point in distinct.tolist()], np.uint8)[numbers]
        return cls(*_read_symbols(points, kinds, len(code), _keywords()))


class Shapes(NamedTuple):
    """Those of some texts, end to end."""

    shingles: Hashes
    bounds: Longs

    @classmethod
    def of(cls, shapes: Mapping[int, Hashes], texts: int) -> Shapes:
        own = [shapes.get(text, np.zeros(0, np.uint64)) for text in range(texts)]
        return cls(np.concatenate(own), np.cumsum([0, *map(len, own)]))


def shape_of(code: str) -> Hashes:
    """Give its shingles in order, or none if they are too few."""
    symbols = Symbols.of(code)
    shingles, chosen = np.empty(len(symbols.hashes), np.uint64), np.empty(len(symbols.hashes), np.int32)
    shingles = np.unique(shingles[3 : _shingles(symbols, 0, len(code), shingles, chosen)])
    return shingles if len(shingles) >= _LEAST_SHINGLES else shingles[:0]


@kernel
def same_shapes(
    shapes: Shapes, symbols: Symbols, texts: Longs, starts: Longs, ends: Longs, least: float
) -> list[tuple[int, float, int, int]]:
    """Compare each range of characters with its text.

    For each that has at least the share `least` of the text's shingles close together, give its number, that share,
    and the characters that have them.
    """
    shingles, chosen = np.empty(len(symbols.hashes), np.uint64), np.empty(len(symbols.hashes), np.int32)
    entries, filter = np.empty(len(symbols.hashes), np.int64), np.zeros(1 << _FILTER_BITS, np.bool_)
    shift = np.uint64(64 - _FILTER_BITS)
    found: list[tuple[Any, ...]] = [(0, 0.0, 0, 0)]  # the first row only tells numba the type
    for number in range(len(texts)):
        shape = shapes.shingles[shapes.bounds[texts[number]] : shapes.bounds[texts[number] + 1]]
        count, hits = _shingles(symbols, starts[number], ends[number], shingles, chosen), 0
        for shingle in shape:
            filter[shingle >> shift] = True
        for at in range(3, count):
            hits += filter[shingles[np.uint64(at)] >> shift]
            filter[shingles[np.uint64(at)] >> shift] = False
        for shingle in shape:
            filter[shingle >> shift] = False
        if hits + _collisions(shape, shift) < least * len(shape):
            continue
        for at in range(3, count):
            entry = np.searchsorted(shape, shingles[at])
            entries[at - 3] = entry if entry < len(shape) and shape[entry] == shingles[at] else -1
        first, stop = densest(np.where(entries[: count - 3] >= 0, 1, -1), 0.3)
        is_held = np.zeros(len(shape) + 1, np.bool_)
        for entry in entries[first:stop]:
            is_held[entry] = True
        share = is_held[:-1].sum() / len(shape)
        if share >= least:
            start, end = symbols.starts[chosen[first]], symbols.ends[chosen[stop + 2]]
            found.append((number, share, np.int64(start), np.int64(end)))
    return found[1:]


@inline
def _collisions(shape: Hashes, shift: np.uint64) -> int:
    count = 0
    for at in range(1, len(shape)):
        count += shape[at] >> shift == shape[at - 1] >> shift
    return count


@kernel
def _shingles(symbols: Symbols, start: int, end: int, shingles: Hashes, chosen: Ints) -> int:
    """Write the symbols that count among these characters, and the shingle that ends with each. Gives their number."""
    hashes, remark_ends = symbols.hashes, symbols.remark_ends
    at, stop = np.searchsorted(symbols.starts, start), np.searchsorted(symbols.ends, end, side="right")
    count, one, two, three = 0, _LEFT_OUT, _LEFT_OUT, _LEFT_OUT
    while at < stop:
        symbol, remark_end = hashes[np.uint64(at)], remark_ends[np.uint64(at)]
        if remark_end and remark_end <= end:
            while at < stop and symbols.starts[at] < abs(remark_end):
                at += 1
            continue
        chosen[np.uint64(count)] = at
        shingles[np.uint64(count)] = (((one * _MIXER + two) * _MIXER + three) * _MIXER + symbol) * _MIXER
        counts = (symbol != _LEFT_OUT) & ((symbol != _NAME) | (three != _NAME))
        one, two, three = (two if counts else one), (three if counts else two), (symbol if counts else three)
        count, at = count + counts, at + 1
    return count


def _kind(character: str) -> int:
    if character.isalnum() or character == "_":
        return _DIGIT if character.isdecimal() else _LETTER
    return _SPACE if character.isspace() else _SIGN


@cache
def _ascii_kinds() -> Kinds:
    return np.array([_kind(chr(point)) for point in range(128)], np.uint8)


@cache
def _keywords() -> Hashes:
    """Their hashes, each at the place of its leading bits or at the next free one."""
    table = np.zeros(1 << _FILTER_BITS, np.uint64)
    for word in sorted(KEYWORDS):
        hashed = _hash(np.frombuffer(word.encode("utf-32-le"), np.uint32), 0, len(word))
        slot = int(hashed) >> 64 - _FILTER_BITS
        table[slot + np.flatnonzero(table[slot:] == 0)[0]] = hashed
    return table


@kernel
def _hash(points: Points, start: int, stop: int) -> np.uint64:
    hashed = np.uint64(0)
    for at in range(start, stop):
        hashed = (hashed + np.uint64(1 + (_QUOTE if points[at] == _APOSTROPHE else points[at]))) * _MIXER
        hashed ^= hashed >> np.uint64(29)
    return hashed


@kernel
def _read_symbols(points: Points, kinds: Kinds, size: int, keywords: Hashes) -> tuple[Hashes, Ints, Ints, Ints]:
    hashes, starts = np.empty(size, np.uint64), np.empty(size, np.int32)
    ends, remark_ends = np.empty(size, np.int32), np.zeros(size, np.int32)
    closers = np.zeros(4, np.int64)  # the end of the line, of a block comment, and of each kind of docstring
    count, at, starts_line = 0, 0, False
    while at < size:
        point, kind, start = points[at], kinds[at], at
        at += 1
        if kind == _SPACE:
            starts_line = point == _FEED or (starts_line and point in (_BLANK, _TAB))
            continue
        is_attribute = start > 0 and points[start - 1] == _DOT
        while kind != _SIGN and (kinds[at] == _DIGIT or (kinds[at] == _LETTER and (kind == _LETTER or is_attribute))):
            at += 1
        hashed = _hash(points, start, at)
        if kind == _LETTER and not is_attribute:
            slot = hashed >> np.uint64(64 - _FILTER_BITS)
            while keywords[slot] and keywords[slot] != hashed:
                slot += np.uint64(1)
            hashed = hashed if keywords[slot] else _NAME
        elif point == _DOLLAR:
            hashed = _NAME
        elif kind == _SIGN and _is_formatting(points, kinds, start):
            hashed = _LEFT_OUT
        if starts_line or point in (_HASH, _SLASH):
            remark_ends[count] = _remark_end(points, kinds, size, start, starts_line, closers)
        hashes[count], starts[count], ends[count] = hashed, start, at
        count, starts_line = count + 1, False
    return hashes[:count], starts[:count], ends[:count], remark_ends[:count]


@inline
def _is_formatting(points: Points, kinds: Kinds, at: int) -> bool:
    if points[at] == _OPENING:
        return at == 0 or not (kinds[at - 1] >= _DIGIT or points[at - 1] == _SQUARE or points[at - 1] == _CLOSING)
    if points[at] == _COMMA:
        at += 1
        while kinds[at] == _SPACE:
            at += 1
        return points[at] == _CLOSING or points[at] == _SQUARE or points[at] == _CURLY
    return points[at] == _CLOSING


@inline
def _remark_end(points: Points, kinds: Kinds, size: int, at: int, starts_line: bool, closers: Longs) -> int:
    """Give the symbol's entry of `remark_ends`. `closers` keeps what was found, so that no text is searched twice."""
    point, following = points[at], points[at + 1]
    stands_alone = points[at + 2] == _BLANK and (at == 0 or kinds[at - 1] == _SPACE)
    if point == _HASH or (point == _SLASH and following == _SLASH and stands_alone):
        closers[0] = max(closers[0], at)
        while closers[0] < size and points[closers[0]] != _FEED:
            closers[0] += 1
        return -closers[0]
    if point == _SLASH and following == _STAR:
        closers[1] = max(closers[1], at + 2)
        while closers[1] < size and not (points[closers[1]] == _STAR and points[closers[1] + 1] == _SLASH):
            closers[1] += 1
        return closers[1] + 2 if closers[1] < size else 0
    at += point == _RAW
    quote = points[at]
    if not (starts_line and quote in (_QUOTE, _APOSTROPHE) and _is_triple(points, at, quote)):
        return 0
    kind = 2 + (quote == _QUOTE)
    closers[kind] = max(closers[kind], at + 3)
    while closers[kind] < size and not _is_triple(points, closers[kind], quote):
        closers[kind] += 1
    return closers[kind] + 3 if closers[kind] < size and _opens_docstring(points, kinds, size, at + 3) else 0


@inline
def _is_triple(points: Points, at: int, quote: int) -> bool:
    return points[at] == quote and points[at + 1] == quote and points[at + 2] == quote


@inline
def _opens_docstring(points: Points, kinds: Kinds, size: int, at: int) -> bool:
    """Quotes that close one have no word after them on their line, and no capital at the start of the next."""
    at += points[at] == _RETURN
    if points[at] == _FEED:
        at += 1
        while points[at] == _BLANK or points[at] == _TAB:
            at += 1
        return _A <= points[at] <= _Z
    while at < size and points[at] != _FEED and kinds[at] < _DIGIT:
        at += 1
    return kinds[at] >= _DIGIT
