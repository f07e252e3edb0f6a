"""A mention is one place where a text spells a value."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

EMAIL, PHONE, CARD, IBAN, IP = NORMALIZED_KINDS = ("email", "phone", "card", "iban", "ip")
"""The kinds whose values have several spellings, and one normal form."""
KEY, LISTED = "key", "listed"
LONGEST_BYTES = 8192
"""Anything longer is encoded data, and no value of a built-in kind."""


class Mention(NamedTuple):
    start: int
    end: int
    """Both count bytes of UTF-8."""
    kind: str
    value: str
    """The form that all of its spellings have in common."""
    is_sure: bool = True
    """False if it might as well be an order number or a hash. It then counts only if the value is known otherwise."""


def without_overlaps(mentions: Iterable[Mention]) -> list[Mention]:
    """Of mentions that overlap, a sure one stays; or else the one that starts first, and of those the longest."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda own: (own.start, -own.end, not own.is_sure)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
        elif mention.is_sure and not kept[-1].is_sure:
            kept[-1] = mention
    return kept


def text_before(data: bytes, position: int, size: int = 48) -> str:
    return data[max(position - size, 0) : position].decode(errors="ignore")


def text_after(data: bytes, position: int, size: int = 8) -> str:
    return data[position : position + size].decode(errors="ignore")
