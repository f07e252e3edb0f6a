"""Checksums of a mapped file's blocks. Each block is checked when it is first read, also from compiled code.

Compiled code cannot call a library's checksum, so this one is our own. Each of its steps is one-to-one, so a change
within any eight aligned bytes always shows, and any other change all but always.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Longs
from ravenry.runtime.jit import inline, kernel, load_word

Bytes = NDArray[np.uint8]
_BLOCK_BITS = 14
_OVERLAP = 8
"""A checksum also covers so many bytes of the next block, since ids are read eight bytes at a time."""
_MULTIPLIER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class DamagedBlock(Exception):
    """A block does not have its checksum."""


class Blocks(NamedTuple):
    """A file, with an entry of the other arrays for each of its blocks."""

    data: Bytes
    checksums: NDArray[np.uint64]
    checked: NDArray[np.bool_]

    @classmethod
    def of(cls, data: Bytes, checksums: bytes | None) -> "Blocks":
        """Without checksums, every block counts as checked."""
        count = (len(data) >> _BLOCK_BITS) + 1
        return cls(data, np.frombuffer(checksums or b"", np.uint64), np.full(count, checksums is None))


@inline
def _mixed(checksum: np.uint64, word: np.uint64) -> np.uint64:
    product = (checksum ^ word) * _MULTIPLIER
    return product ^ product >> _HALF


@inline
def _checksum(data: Bytes, block: int) -> np.uint64:
    start = block << _BLOCK_BITS
    stop = min(start + (1 << _BLOCK_BITS) + _OVERLAP, len(data))
    checksum, odd_bytes = np.uint64(block + 1), (stop - start) & 7
    for at in range(start, stop - odd_bytes, 8):
        checksum = _mixed(checksum, load_word(data, at))
    for at in range(stop - odd_bytes, stop):
        checksum = _mixed(checksum, np.uint64(data[at]))
    return checksum


@kernel
def checksums_of(data: Bytes) -> NDArray[np.uint64]:
    checksums = np.empty((len(data) >> _BLOCK_BITS) + 1, np.uint64)
    for block in range(len(checksums)):
        checksums[block] = _checksum(data, block)
    return checksums


@inline
def _block_of(blocks: Blocks, array: NDArray, index: int) -> int:
    offset = np.int64(array.ctypes.data) - np.int64(blocks.data.ctypes.data)
    return (offset + np.int64(index) * array.itemsize) >> _BLOCK_BITS  # type: ignore[return-value]


@inline
def _check_block(blocks: Blocks, block: int) -> None:
    if not blocks.checked[np.uint64(block)]:
        if _checksum(blocks.data, block) != blocks.checksums[block]:
            raise DamagedBlock
        blocks.checked[block] = True


@inline
def check_item(blocks: Blocks, array: NDArray, index: int) -> None:
    """Check the eight bytes that start at an item of an array that lies in the file."""
    _check_block(blocks, _block_of(blocks, array, index))


@inline
def checked_item(blocks: Blocks, array: NDArray, index: int) -> int:
    check_item(blocks, array, index)
    return np.int64(array[np.uint64(index)])  # type: ignore[return-value]


@inline
def check_items(blocks: Blocks, array: NDArray, start: int, stop: int) -> None:
    if start < stop:
        for block in range(_block_of(blocks, array, start), _block_of(blocks, array, stop - 1) + 1):
            _check_block(blocks, block)


@kernel
def check_ranges(blocks: Blocks, array: Bytes, starts: Longs, stops: Longs) -> None:
    for number in range(len(starts)):
        check_items(blocks, array, starts[number], stops[number])
