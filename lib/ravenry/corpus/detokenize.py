"""Turning WikiText's spaced-out tokens back into ordinary text, as parsers and most models expect it.

It joins ` @-@ `, ` @.@ ` and ` @,@ `, and then applies the Moses detokenizer. With `--eos`, the text between two such
tokens is a line of its own.
"""

import re
from functools import cache
from typing import Any

from ravenry.runtime.errors import require

_JOINER = re.compile(r" ?(?<!\S)@([-.,])@(?!\S) ?")
_LINE_END = re.compile(r"\r\n|\r|\n")


def check_detokenizer() -> None:
    """Refuse early when the Moses rules are not installed."""
    require("sacremoses", "tokenizers", "Detokenizing")


def detokenize(text: str, newline_token: str | None = None) -> str:
    """Join ` @-@ `, ` @.@ ` and ` @,@ `, then apply the Moses rules line by line.

    Line breaks stay, and `newline_token` becomes one. Quotes therefore never pair up across lines.
    """
    lines = _LINE_END.split(with_line_breaks(text, newline_token))
    return "\n".join(_moses().detokenize(_JOINER.sub(r"\1", line).split(), unescape=False) for line in lines)


def with_line_breaks(text: str, newline_token: str | None) -> str:
    """The text with a line break in place of each `newline_token` and of one space on either side of it."""
    return re.sub(rf" ?(?<!\S){re.escape(newline_token)}(?!\S) ?", "\n", text) if newline_token else text


@cache
def _moses() -> Any:
    check_detokenizer()
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(lang="en")
