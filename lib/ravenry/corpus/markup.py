"""What the `prose` tokenizer takes out before it reads text as `plain` does: HTML, LaTeX commands and JSON escapes."""

import html
import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

_NAME = r"[A-Za-z][A-Za-z0-9:-]{0,30}"
# A value of many words may be text, so a tag that has one is left alone.
_VALUE = r"""\\?"[^"\s<>]*(?: [^"\s<>]*){0,5}"|'[^'\s<>]*(?: [^'\s<>]*){0,5}'|[^\s"'<>]+"""
_LIKE_ESCAPES = (
    "nabla ne neg neq newline ngeq ni nleq nmid noindent nolimits nonumber normalsize not notin nu "
    "rangle rbrace rceil ref rfloor rho right rightarrow rm rvert "
    "tag tan tanh tau text textbf textdollar textit textrm textsf textstyle texttt tfrac therefore theta tilde times "
    "tiny to top triangle tt"
).replace(" ", "|")
"""LaTeX's commands that start as the escapes of a line end and a tab do."""
_PATTERN = (
    rf"<\\?/?{_NAME}(?: +{_NAME}=(?:{_VALUE})){{0,12}} */?>"
    rf"|&(?:lt;/?{_NAME} ?/?&gt;|(?:amp;)?(?:#[0-9]{{1,7}}|#[xX][0-9A-Fa-f]{{1,6}}|[A-Za-z][A-Za-z0-9]{{1,30}});)"
    rf"|\\\\?(?:u[0-9A-Fa-f]{{4}}|(?:begin|end)\{{[A-Za-z*]+\}}|(?:{_LIKE_ESCAPES})(?![A-Za-z])|[nrt]|[A-Za-z]+|(?='))"
)
MARKUP = re.compile(_PATTERN, re.ASCII)
_MARKUP_BYTES = re.compile(_PATTERN.encode())
_ESCAPED_POINT = re.compile(r"\\+u([0-9A-Fa-f]{4})")
_UNSAFE = re.compile("[\n\r\ud800-\udfff\ufffd]")


def without_markup(data: bytes) -> bytes:
    """UTF-8 text with the same lines."""
    array, pieces, done = np.frombuffer(data, np.uint8), list[bytes](), 0
    # Finding the first characters at once is several times as quick as the pattern's own search.
    for at in np.flatnonzero((array == ord("<")) | (array == ord("&")) | (array == ord("\\"))).tolist():
        if at >= done and (found := _MARKUP_BYTES.match(data, at)):
            pieces += data[done:at], _meaning_in_bytes(found[0])
            done = found.end()
    return b"".join([*pieces, data[done:]])


def without_markup_with_origins(text: str) -> tuple[str, NDArray[np.int64], NDArray[np.int64]]:
    """The same text, and where what each of its characters came from starts and ends."""
    counts, widths = np.ones(len(text), np.int64), np.ones(len(text), np.int64)

    def replace(found: re.Match[str]) -> str:
        start, end = found.span()
        counts[start:end] = 0
        counts[start], widths[start] = len(own := meaning(found[0])), end - start
        return own

    unmarked, starts = MARKUP.sub(replace, text), np.repeat(np.arange(len(text)), counts)
    return unmarked, starts, starts + widths[starts]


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
