"""Where running text may be cut into pieces that are tokenized one by one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ravenry.io.blocks import DescribedText

LONGEST_LOOK_BACK = 4096
"""In bytes. No tag is longer, and nor is the gap in a hyphenated word."""
_RETRY_BYTES = 256
Unfinished = re.Pattern[bytes]
"""Finds the end of a text that must not be parted from what follows it. It has one line end at most."""


class WithAddedLineEnd(DescribedText):
    """The last piece of a file, whose line end the reader added."""


def may_cut(data: bytes, position: int, unfinished: Unfinished | None) -> bool:
    """Whether the tokens on both sides of a position after white space are the same without each other."""
    return unfinished is None or not _unfinished_end(data, position, unfinished)


def spaces_to_cut_at(data: bytes, start: int, stop: int, step: int, unfinished: Unfinished | None) -> Iterator[int]:
    """Give positions after spaces, about `step` bytes apart or more, at which these bytes may be cut."""
    while cut := data.find(b" ", start + step, stop) + 1:
        if may_cut(data, cut, unfinished):
            yield cut
            start = cut
        else:
            start = cut - step + _RETRY_BYTES


def finished_pieces(pieces: Iterable[bytes], unfinished: Unfinished) -> Iterator[bytes]:
    """The same text, whose pieces end in white space, with the unfinished end of each moved to the next."""
    held = b""
    for piece in pieces:
        text = held + piece
        stop = len(text)
        while stop > len(held) and (found := _unfinished_end(text, stop, unfinished)):
            stop = 1 + max(text.rfind(space, len(held), found.start()) for space in b" \t\n")
        if isinstance(piece, WithAddedLineEnd):
            yield WithAddedLineEnd(text)
            return
        if stop:
            yield text[:stop]
        held = text[stop:]
    if held:
        yield held


def _unfinished_end(data: bytes, stop: int, unfinished: Unfinished) -> re.Match[bytes] | None:
    start = max(stop - LONGEST_LOOK_BACK, 0)
    last_line_end = max(data.rfind(b"\n", start, stop), start)
    return unfinished.search(data, max(data.rfind(b"\n", start, last_line_end), start), stop)
