"""A digest that identifies a corpus by its content, taken during the first pass over it.

It is the sum, over all documents, of a 64-bit hash of the document's text as it was read, or of a token file's ids. So
it does not depend on names, folders, file times, formats, compression, metadata, order, splits or the tokenizer. An
index keeps the digest of all that was added to it. It tells versions of a corpus apart, and is no proof against
forgery.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ravenry.runtime.jit import kernel
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed, over_feeds

T = TypeVar("T")
_MODULUS = 1 << 64
_BASE = 0x9E3779B97F4A7C15
"""A text's hash is a polynomial in this, with its bytes as coefficients. So its pieces' hashes can be joined."""
_CHUNK = 1024
POWERS = np.array([pow(_BASE, exponent, _MODULUS) for exponent in range(_CHUNK + 1)], np.uint64)


class _Part(Protocol):
    """A file, or one of its splits."""

    @property
    def file(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def split(self) -> bool: ...


class Content(NamedTuple):
    """A block's bytes: whole documents with the end of each, or with no `ends` the next piece of a long one."""

    part: _Part
    data: bytes | NDArray
    ends: NDArray | None


@dataclass
class Digest:
    """What a corpus knows of its digest. An old index has none, and no pass can give it one."""

    value: str | None = None
    is_settled: bool = False


class _Piece(NamedTuple):
    hash: int = 0
    size: int = 0

    def followed_by(self, other: _Piece) -> _Piece:
        return _Piece((self.hash + pow(_BASE, self.size, _MODULUS) * other.hash) % _MODULUS, self.size + other.size)

    def as_document(self) -> int:
        return _sum_of(np.array([self.hash], np.uint64), np.array([self.size])) if self.size else 0


@dataclass
class Sum:
    """The hashes of whole documents, and the pieces of those that several tasks share, by their file and start."""

    whole: int = 0
    pieces: dict[tuple[str, int], _Piece] = field(default_factory=dict)

    def add(self, content: Content) -> None:
        data = np.frombuffer(content.data, np.uint8)
        ends = np.array([len(data)] if content.ends is None else content.ends, np.int64)
        hashes = polynomials(data, ends, POWERS)
        if content.ends is not None:
            self.whole += _sum_of(hashes, np.diff(ends, prepend=0))
            return
        key, piece = (content.part.file, content.part.start), _Piece(int(hashes[0]), len(data))
        self.pieces[key] = self.pieces.get(key, _Piece()).followed_by(piece)

    def end(self, part: _Part) -> None:
        if not part.split:
            self.whole += self.pieces.pop((part.file, part.start), _Piece()).as_document()

    def as_digest(self) -> str:
        total = self.whole
        for _, pieces in groupby(sorted(self.pieces.items()), key=lambda item: item[0][0]):
            document = _Piece()
            for _, piece in pieces:
                document = document.followed_by(piece)
            total += document.as_document()
        return f"{total % _MODULUS:016x}"


def combined(first: str | None, second: str | None) -> str | None:
    """The digest of two corpora together, if both have one."""
    return first and second and f"{(int(first, 16) + int(second, 16)) % _MODULUS:016x}"


def over_feeds_with_digest(
    session: Session,
    feeds: Sequence[Feed],
    work: Callable[[Iterator[Any]], T],
    merge: Callable[[list[T]], T],
    content_of: Callable[[Any], Content],
    digest: Digest,
) -> tuple[T, Counter[str]]:
    """`over_feeds` for the whole of a corpus. The pass also settles its `digest`, unless that is settled already."""
    if digest.is_settled:
        return over_feeds(session, feeds, work, merge)
    (result, total), skipped = over_feeds(session, feeds, partial(_task, work, content_of), partial(_merge, merge))
    digest.value, digest.is_settled = total.as_digest(), True
    return result, skipped


def _task(
    work: Callable[[Iterator[Any]], T], content_of: Callable[[Any], Content], blocks: Iterator[Any]
) -> tuple[T, Sum]:
    """A task's work, with the sum of the blocks that went through it."""
    total = Sum()

    def passing() -> Iterator[Any]:
        part = None
        for block in blocks:
            content = content_of(block)
            if part is not None and part != content.part:
                total.end(part)
            part = content.part
            total.add(content)
            yield block
        if part is not None:
            total.end(part)

    passed = passing()
    result = work(passed)
    deque(passed, maxlen=0)  # the work may not have read them all
    return result, total


def _merge(merge: Callable[[list[T]], T], results: list[tuple[T, Sum]]) -> tuple[T, Sum]:
    pieces = {key: piece for _, total in results for key, piece in total.pieces.items()}
    return merge([result for result, _ in results]), Sum(sum(total.whole for _, total in results), pieces)


def _sum_of(hashes: NDArray[np.uint64], sizes: NDArray[np.int64]) -> int:
    """Each hash is first mixed as in SplitMix64, so that text which moves between documents changes the sum."""
    mixed = hashes + sizes.astype(np.uint64) * np.uint64(0xD1342543DE82EF95)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int((mixed ^ (mixed >> np.uint64(31))).sum())


@kernel
def polynomials(data: NDArray[np.uint8], ends: NDArray[np.int64], powers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The hash of each text. A table of powers lets the inner loop run on vectors."""
    hashes, start = np.zeros(len(ends), np.uint64), 0
    for number, end in enumerate(ends):
        scale = np.uint64(1)
        for first in range(start, end, _CHUNK):
            own, base = np.uint64(0), np.uint64(first)
            for place in range(np.uint64(min(_CHUNK, end - first))):
                own += np.uint64(data[base + place]) * powers[place]
            hashes[number] += own * scale
            scale *= powers[_CHUNK]
        start = end
    return hashes
