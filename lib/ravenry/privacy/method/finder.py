"""Finding values in text. RE2 picks out candidates, and a library or a check digit confirms each.

| Kind | Is found | Spellings that are one value |
|---|---|---|
| `email` | If it ends in a top-level domain that exists or is reserved | Any letter case, `[at]` and `(dot)` |
| `iban` | With its country's layout and the right check digits | Any letter case, whole or in groups of four |
| `ip` | An IPv6 address in the global range | Any letter case, with or without its zeros |

A `--pattern` is a Python regular expression. Its value is the whole match, or the group `value` if it has one. Where
the built-in kinds overlap, the value that starts first is taken, and one that lies within a pattern's is left out.
"""

from __future__ import annotations

import ipaddress
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache

import re2
from publicsuffixlist import PublicSuffixList
from stdnum import iban

from ravenry.io.row_text import GAP
from ravenry.privacy.method.escapes import unescaped
from ravenry.privacy.method.keys import find_keys
from ravenry.privacy.method.mentions import EMAIL, IBAN, IP, LONGEST_BYTES, Mention, text_before, without_overlaps
from ravenry.privacy.method.numbers import find_numbers

BETWEEN_TEXTS = f"\n{GAP}\n"
"""No value reaches across this. It parts the fields of a record, and the records of a block."""
_LETTER = "[A-Za-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f]"
_AT = r"(?:@| ?[\[({](?:at|AT)[\])}] ?)"
_DOT = r"(?:\.| ?[\[({](?:dot|DOT)[\])}] ?)"
_NAME = rf"(?:[oOdD]')?{_LETTER}+"
_LABEL = rf"{_LETTER}+(?:-+{_LETTER}+)*"
_EMAIL = re2.compile(rf"{_NAME}(?:(?:{_DOT}|_+|[+-]){_NAME})*[_-]?{_AT}{_LABEL}(?:{_DOT}{_LABEL})+".encode())
_RESERVED_DOMAINS = ("example", "test", "invalid", "local", "internal", "corp", "lan")
_IBAN = re2.compile(
    rb"\b[A-Za-z]{2}\d\d(?:[A-Za-z0-9]{11,30}|(?:[ +-][A-Za-z0-9]{4}){2,7}(?:[ +-][A-Za-z0-9]{1,3})?)\b"
)
_IPV6 = re2.compile(rb"\b[23][0-9A-Fa-f]{3}:[0-9A-Fa-f]{1,4}(?::[0-9A-Fa-f]{0,4})*:[0-9A-Fa-f]{1,4}\b")


class Finder:
    """Finds the built-in kinds, and those of the user's `patterns`, which are regular expressions by kind."""

    def __init__(self, patterns: Sequence[tuple[str, str]] = ()) -> None:
        self._patterns = [(kind, re.compile(pattern, re.MULTILINE)) for kind, pattern in patterns]

    def find(self, data: bytes) -> list[Mention]:
        """The mentions in UTF-8 text, in order."""
        finders = _find_emails, _find_ibans, _find_ipv6, find_keys, find_numbers
        plain = unescaped(data)
        found = (own for find in finders for own in find(plain.data) if own.end - own.start <= LONGEST_BYTES)
        built_in = plain.as_written(without_overlaps(found))
        if not self._patterns:
            return built_in
        own = without_overlaps(self._find_patterns(data))
        return sorted([*own, *(mention for mention in built_in if not enclosing(own, mention))])

    def _find_patterns(self, data: bytes) -> Iterator[Mention]:
        offset = 0
        for text in data.decode(errors="surrogateescape").split(BETWEEN_TEXTS):
            for kind, pattern in self._patterns:
                yield from _matches(kind, pattern, text, offset)
            offset += _size(text + BETWEEN_TEXTS)


def enclosing(mentions: Sequence[Mention], inner: Mention) -> Mention | None:
    """The one of some mentions, which are in order, that covers all of another."""
    number = bisect_right(mentions, inner.start, key=lambda own: own.start)
    return mentions[number - 1] if number and mentions[number - 1].end >= inner.end else None


def _matches(kind: str, pattern: re.Pattern[str], text: str, offset: int) -> Iterator[Mention]:
    group, position = "value" if "value" in pattern.groupindex else 0, 0
    for match in pattern.finditer(text):
        if value := (match[group] or "").strip():
            start = text.index(value, match.start(group))
            offset += _size(text[position:start])
            position = start
            yield Mention(offset, offset + _size(value), kind, value)


def _size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))


def _find_emails(data: bytes) -> Iterator[Mention]:
    for found in _EMAIL.finditer(data):
        start, end = found.span()
        written = data[start:end].decode()
        while not _is_top_level_domain(re.split(_DOT, written)[-1]) and len(re.findall(_DOT, _domain_of(written))) > 1:
            written = written[: list(re.finditer(_DOT, written))[-1].start()]
        value = re.sub(_DOT, ".", re.sub(_AT, "@", written)).lower()
        is_login = value.startswith(("@", "git@")) or re.search(r"://[^\s/?]*\Z", text_before(data, start))
        is_code = re.search(r"@(?:self|\dx)\.", value) or data.startswith(b"(", end)
        if _is_top_level_domain(value.rpartition(".")[2]) and not is_login and not is_code:
            yield Mention(start, start + _size(written), EMAIL, value)


def _domain_of(written: str) -> str:
    return re.split(_AT, written)[-1]


def _is_top_level_domain(label: str) -> bool:
    return label.lower() in _RESERVED_DOMAINS or _suffixes().publicsuffix(label.lower()) is not None


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=True)


def _find_ibans(data: bytes) -> Iterator[Mention]:
    """A candidate in groups may run on into short words, so each of its starts is tried."""
    position = 0
    while found := _IBAN.search(data, position):
        start, end = found.span()
        groups, position = re.findall(rb"\W*\w+", data[start:end]), start + 4
        for count in range(len(groups), 0, -1):
            written = b"".join(groups[:count])
            value = re.sub(rb"\W", b"", written).decode().upper()
            if len(value) >= 15 and iban.is_valid(value, check_country=False):
                position = start + len(written)
                yield Mention(start, position, IBAN, value)
                break


def _find_ipv6(data: bytes) -> Iterator[Mention]:
    for found in _IPV6.finditer(data):
        start, end = found.span()
        try:
            address = ipaddress.IPv6Address(data[start:end].decode())
        except ValueError:
            continue
        if not re.search(r"\b[0-9A-Fa-f]{1,4}::?\Z", text_before(data, start, 8)):
            yield Mention(start, end, IP, str(address))
