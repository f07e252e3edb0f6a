r"""Values are sought in text whose escapes are undone, so that each of these is one more spelling.

- Percent-encoding (`%40`), HTML entities (`&#64;`, `&nbsp;`), and the backslashes of JSON, code and Markdown.
- Full-width letters, digits and signs, non-breaking and thin spaces, and characters of no width.
"""

from __future__ import annotations

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

import re2

from ravenry.privacy.method.mentions import Mention

_UNSEEN = "\u00ad\u200b\u200e\u200f\u202a\u202c\u202d\u2060"
_WIDE = "\u00a0\u2007\u2009\u202f\u3000\uff08\uff09\uff0b\uff0d-\uff19\uff20-\uff3a\uff3f\uff41-\uff5a"
_ESCAPE = re2.compile(
    "|".join(
        (
            r"%(?:25)?(?i:0[9ad]|[2-7][0-9a-f])|%(?i:(?:c[23]|e2%80)%[89ab][0-9a-f])",
            r"&(?:amp;)?(?:#\d{1,5}|#[xX][0-9A-Fa-f]{1,4}|[A-Za-z]{2,8});",
            r"\\{1,3}(?:[nrt\x22'/_@]|x40|xa0|u00[0-9A-Fa-f]{2})|(?:\\u(?i:[1-9a-f][0-9a-f]|0[1-9a-f])[0-9A-Fa-f]{2})+",
            f"[{_UNSEEN}{_WIDE}]",
        )
    ).encode()
)
_BY_LETTER = {"n": "\n", "r": "\r", "t": "\t"}
_CODE = re.compile(r"\\+(?:[ux]([0-9A-Fa-f]+)|(.))")


class Unescaped:
    """Some UTF-8 with its escapes undone, and the way back to it as it was written."""

    def __init__(self, written: bytes) -> None:
        pieces: list[bytes] = []
        self._ends, self._written_ends = [0], [0]
        for escape in _ESCAPE.finditer(written):
            start, end = escape.span()
            pieces.append(written[self._written_ends[-1] : start] + _meaning(written[start:end]))
            self._ends.append(self._ends[-1] + len(pieces[-1]))
            self._written_ends.append(end)
        self.data = b"".join([*pieces, written[self._written_ends[-1] :]]) if pieces else written

    def as_written(self, mentions: Iterable[Mention]) -> list[Mention]:
        """Mentions in `data`, with their places in the written text."""
        if len(self._ends) == 1:
            return list(mentions)
        return [own._replace(start=self._place(own.start), end=self._place(own.end)) for own in mentions]

    def _place(self, position: int) -> int:
        number = bisect_right(self._ends, position) - 1
        return self._written_ends[number] + position - self._ends[number]


@lru_cache(1)
def unescaped(written: bytes) -> Unescaped:
    """The same text is searched twice in a row, for any value and for the known ones."""
    return Unescaped(written)


@lru_cache(4096)
def _meaning(escape: bytes) -> bytes:
    text = escape.decode()
    if text.startswith("%"):
        text = unquote(unquote(text))
    elif text.startswith("&"):
        text = html.unescape(html.unescape(text))
    else:
        text = _CODE.sub(lambda code: chr(int(code[1], 16)) if code[1] else _BY_LETTER.get(code[2], code[2]), text)
    return unicodedata.normalize("NFKC", text).strip(_UNSEEN).encode(errors="replace")
