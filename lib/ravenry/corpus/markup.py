"""What is taken out of text before it is folded: HTML, LaTeX commands, JSON escapes, markdown and line-end hyphens.

The patterns define two tokenizers, `standard` and `prose`. Stored indexes hold their tokens, so neither may change.

`a < b and c > d`, `<unk>` and `vector<int>` keep their words. A link's address is left out, and so are a tag's
attributes. A tag stays as text if it spans lines, is over 4 kB, or has a value of seven words or more other than a
class, style or title.

A word that is hyphenated at a line end, or by a soft hyphen, is one word. So is a compound that a line breaks at its
own hyphen, since nothing tells the two apart.
"""

from __future__ import annotations

import html
import re
import sys
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.folding import JOINED_LINE_END
from ravenry.corpus.splitting import padded
from ravenry.io.cuts import LONGEST_LOOK_BACK
from ravenry.runtime.jit import bytes_between, kernel, list_bits

_NAME = r"[A-Za-z][A-Za-z0-9:-]{0,30}"
_ENTITY = r"&(?:amp;)?(?:#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});"
_LIKE_ESCAPES = (
    "nabla ne neg neq newline ngeq ni nleq nmid noindent nolimits nonumber normalsize not notin nu "
    "rangle rbrace rceil ref rfloor rho right rightarrow rm rvert "
    "tag tan tanh tau text textbf textdollar textit textrm textsf textstyle texttt tfrac therefore theta tilde times "
    "tiny to top triangle tt"
).replace(" ", "|")
"""LaTeX's commands that start as the escapes of a line end and a tab do."""
_BACKSLASHED = (
    rf"\\\\?(?:u[0-9A-Fa-f]{{4}}|(?:begin|end)\{{[A-Za-z*]+\}}|(?:{_LIKE_ESCAPES})(?![A-Za-z])|[nrt]|[A-Za-z]+|(?='))"
)
_SHORT_VALUE = r"""\\?"[^"\s<>]*(?: [^"\s<>]*){0,5}"|'[^'\s<>]*(?: [^'\s<>]*){0,5}'|[^\s"'<>]+"""
_PROSE = rf"<\\?/?{_NAME}(?: +{_NAME}=(?:{_SHORT_VALUE})){{0,12}} */?>|&lt;/?{_NAME} ?/?&gt;|{_ENTITY}|{_BACKSLASHED}"
MARKUP = re.compile(_PROSE, re.ASCII)

_INLINE_ELEMENTS = frozenset(
    b"a abbr b bdi bdo big cite code del dfn em font i ins kbd mark nobr s samp small span strike strong sub sup tt u "
    b"var wbr".split()
)
"""A browser puts no space around these, so they may stand inside a word."""
_ELEMENTS = _INLINE_ELEMENTS | frozenset(
    b"address article aside audio blockquote body br button caption center col colgroup dd details div dl dt fieldset "
    b"figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input label legend li link main "
    b"meta nav noscript ol option p picture pre q rp rt ruby script section select style summary svg table tbody td "
    b"textarea tfoot th thead time title tr ul video "
    b"math mfrac mi mn mo mrow msqrt msub msubsup msup mtext semantics".split()
)
_OPENS, _CLOSES = r"(?:<|&lt;|\\u003[cC])", r"(?:>|&gt;|\\u003[eE])"
_ATTRIBUTE, _BARE_VALUE = r" +[\w:@.-]{1,40}", r"""=[^\s<>"']+?"""
_ATTRIBUTES = (
    rf"""(?:{_ATTRIBUTE}(?:{_BARE_VALUE})?)*?{_ATTRIBUTE}=\\?(?:["']|&quot;|&#)[^<>\r\n]*?"""
    rf"|(?:{_ATTRIBUTE}{_BARE_VALUE})+?"
)
"""Some value is in quotes, or else each attribute has one. So `a<b and c=d, so e>f` is no tag."""
_TAG = rf"{_OPENS}(?P<closing>\\?/)?(?P<name>{_NAME})(?P<attributes>{_ATTRIBUTES})? *\\?/?{_CLOSES}"
_TEXT_ATTRIBUTE = re.compile(
    rb""" (?!(?:class|d|points|sizes|srcset|style|title)=)[\w:-]+=\\?(?:"(?:[^" ]+ +){6}[^" ]|'(?:[^' ]+ +){6}[^' ])"""
)
"""A value of seven words or more may be text, as in `<row Body="...">`, so a tag that has one is left alone."""
_MARKDOWN = r"\]\((?:https?://|mailto:|\.{0,2}/|#)(?:[^\s()]|\([^\s()]*\))*\)|```[A-Za-z][\w+#-]{0,19}(?![^\r\n])"
"""The address of a link, and the language of a block of code."""
_HYPHEN = r"(?<=[A-Za-z\x80-\xbf])(?:-|\xe2\x80\x90|\xc2\xad)[ \t]*"
_HYPHENATION = rf"(?P<hyphenation>{_HYPHEN}(?:\r\n?|\n)[ \t\f]*)"
_STANDARD = rf"{_TAG}|{_ENTITY}|{_BACKSLASHED}|{_MARKDOWN}|{_HYPHENATION}"
UNFINISHED = re.compile(rf"(?:{_OPENS}[A-Za-z/\\](?:(?!{_CLOSES})[^<\r\n])*|{_HYPHEN}(?:\r\n?|\n)?[ \t\f]*)\Z".encode())
"""The end of a text that may stop within a tag or a hyphenated word."""

_NOTHING = "\N{SOFT HYPHEN}".encode()
"""Folding deletes it. With no bytes at all, a CR and an LF on its two sides would become one line end."""
_ESCAPED_POINT = re.compile(r"\\+u([0-9A-Fa-f]{4})")
_UNSAFE = re.compile("[\n\r\ud800-\udfff\ufffd]")
_CHARACTER_BYTES = 4
_LATER_BYTES = bytes(range(0x80, 0xC0))


class Edits(NamedTuple):
    """The characters of each piece of markup, and of what has taken its place. The first is empty."""

    old_starts: NDArray[np.int64]
    old_stops: NDArray[np.int64]
    new_starts: NDArray[np.int64]
    new_stops: NDArray[np.int64]

    def origins(self, characters: NDArray[np.int64], last: bool = False) -> NDArray[np.int64]:
        """Give the first old character, or the `last`, of what each of these new ones was made from."""
        if len(self.old_starts) == 1:
            return characters
        edits = np.searchsorted(self.new_starts, characters, side="right") - 1
        origins = characters + (self.old_stops - self.new_stops)[edits]
        replaced = np.flatnonzero(characters < self.new_stops[edits])
        origins[replaced] = (self.old_stops - 1 if last else self.old_starts)[edits[replaced]]
        return origins


class Markup(NamedTuple):
    """One tokenizer's idea of markup, in UTF-8."""

    pattern: re.Pattern[bytes]
    replacement: Callable[[re.Match[bytes]], bytes | None]
    """Gives None for a match that is text after all."""
    longest: int
    """In bytes."""

    def removed(self, data: bytes, document_ends: Sequence[int] | NDArray, joins_lines: bool) -> bytes:
        """The text without it. The line end of a hyphenated word becomes `JOINED_LINE_END`, so no line is lost."""
        pieces, done = list[bytes](), 0
        for start, stop, new in self._edits(data, document_ends, joins_lines):
            pieces += data[done:start], new
            done = stop
        return b"".join([*pieces, data[done:]])

    def removed_with_origins(self, data: bytes, joins_lines: bool) -> tuple[bytes, Edits]:
        """The same for one document, with the way back from the new characters to the old."""
        pieces, edits = list[bytes](), [(0, 0, 0, 0)]
        done = old = new = 0
        for start, stop, replacement in self._edits(data, (), joins_lines):
            pieces += data[done:start], _NOTHING if replacement == JOINED_LINE_END else replacement
            kept, removed, added = map(_count_characters, (pieces[-2], data[start:stop], pieces[-1]))
            edits.append((old + kept, old + kept + removed, new + kept, new + kept + added))
            done, old, new = stop, old + kept + removed, new + kept + added
        return b"".join([*pieces, data[done:]]), Edits(*np.array(edits, np.int64).T)

    def _edits(
        self, data: bytes, document_ends: Sequence[int] | NDArray, joins_lines: bool
    ) -> Iterator[tuple[int, int, bytes]]:
        match, replacement, longest, done = self.pattern.match, self.replacement, self.longest, 0
        for start in _possible_starts(padded(data), len(data)).tolist():
            found = match(data, start, start + longest) if start >= done else None
            new = replacement(found) if found else None
            if found is None or new is None:
                continue
            if new == JOINED_LINE_END:
                ends_document = bisect_right(document_ends, start) < bisect_right(document_ends, found.end())
                if ends_document or not joins_lines:
                    continue
            done = found.end()
            yield start, done, new


def meaning(markup: str) -> str:
    """The character that an entity or an escape stands for. Any other markup is a space."""
    if markup[0] == "&" and markup.count("&") == 1:
        return _UNSAFE.sub(" ", html.unescape(html.unescape(markup)))
    if point := _ESCAPED_POINT.fullmatch(markup):
        return _UNSAFE.sub(" ", chr(int(point[1], 16)))
    return " " if markup.strip("\\") else ""


@lru_cache(1 << 14)
def _meaning_in_bytes(markup: bytes) -> bytes:
    return meaning(markup.decode(errors="surrogateescape")).encode()


def _prose_replacement(found: re.Match[bytes]) -> bytes:
    return _meaning_in_bytes(found[0])


def _standard_replacement(found: re.Match[bytes]) -> bytes | None:
    if found.lastgroup is None:
        return _meaning_in_bytes(found[0]) or _NOTHING
    if found.lastgroup == "hyphenation":
        return JOINED_LINE_END if _stands_between_letters(found) else None
    name, attributes = found["name"].lower(), found["attributes"]
    if attributes and _TEXT_ATTRIBUTE.search(attributes):
        return None
    if name in _INLINE_ELEMENTS:
        return _NOTHING
    if name in _ELEMENTS or attributes or found["closing"] or b":" in name or b"-" in name:
        return b" "
    return b" %b " % name  # it is a word, as in `<unk>` or `vector<int>`


def _stands_between_letters(found: re.Match[bytes]) -> bool:
    start, stop = found.span()
    before = found.string[max(start - _CHARACTER_BYTES, 0) : start].decode(errors="ignore")[-1:]
    after = found.string[stop : stop + _CHARACTER_BYTES].decode(errors="ignore")[:1]
    return bool(before) and unicodedata.category(before)[0] in "LM" and after.isalpha()


def _count_characters(data: bytes) -> int:
    return len(data) if data.isascii() else len(data.translate(None, _LATER_BYTES))


@kernel
def _possible_starts(data: NDArray[np.uint8], size: int) -> NDArray[np.int32]:
    """Finding the first bytes of all markup at once is many times as quick as a pattern's own search."""
    starts, count = np.empty(size + 16, np.int32), 0
    for at in range(0, size, 64):
        space_follows = bytes_between(data, at + 1, 0, 32)
        bits = (bytes_between(data, at, 60, 60) | bytes_between(data, at, 38, 38)) & ~space_follows  # < and &
        bits |= bytes_between(data, at, 92, 92)  # a backslash
        bits |= bytes_between(data, at, 93, 93) & bytes_between(data, at + 1, 40, 40)  # ](
        bits |= bytes_between(data, at, 96, 96) & bytes_between(data, at + 2, 96, 96)  # a fence
        bits |= bytes_between(data, at, 45, 45) & space_follows  # a hyphen
        bits |= bytes_between(data, at, 0xC2, 0xC2) & bytes_between(data, at + 1, 0xAD, 0xAD)  # a soft hyphen
        bits |= bytes_between(data, at, 0xE2, 0xE2) & bytes_between(data, at + 2, 0x90, 0x90)  # U+2010
        count = list_bits(bits, at, starts, count)
    return starts[:count]


STANDARD_MARKUP = Markup(re.compile(_STANDARD.encode()), _standard_replacement, LONGEST_LOOK_BACK)
PROSE_MARKUP = Markup(re.compile(_PROSE.encode()), _prose_replacement, sys.maxsize >> 1)
