"""Whether two texts with the same words also have the same signs between them, where signs change the meaning."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from ravenry.corpus.markup import MARKUP, meaning
from ravenry.corpus.written import Written

_COMMANDS = {
    **dict.fromkeys(("times", "cdot"), "*"),
    **dict.fromkeys(("le", "leq"), "<="),
    **dict.fromkeys(("ge", "geq"), ">="),
    **dict.fromkeys(("ne", "neq"), "!="),
    "div": "/",
    "lt": "<",
    "gt": ">",
    **dict.fromkeys(("frac", "dfrac", "tfrac"), "F"),
    **{name: name.upper() for name in ("sqrt", "sin", "cos", "tan", "log", "ln", "exp", "pi", "pm", "binom")},
    **{name: name.upper() for name in ("sum", "prod", "int", "lim", "min", "max", "cup", "cap")},
}
_SPELLINGS = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u00d7": "*", "\u00b7": "*", "\u22c5": "*", "\u00f7": "/", "\u2044": "/"}
    | {"\u2264": "<=", "\u2265": ">=", "\u2260": "!=", "\u221a": "SQRT"}
)
_MARKDOWN = re.compile(r"\n\s*(?:>+|[-*#]+ )|\*\*(?!\d)|(?<!\d)\*\*")
_NO_OPERATOR = re.compile(r"[^-+*/=<>()\[\]%&|A-Z!]|!(?!=)")
_BRACKETS = re.compile(r"[()\[\]<>{}]")
_CONTINUES_NUMBER = re.compile(r"[.,]\d| ?[-+*/^] ?\d")


def has_same_operators(item: Written, start: int, stop: int, source: Written, source_start: int) -> bool:
    """For these tokens of an item, and as many of a source."""
    ours, theirs = _gaps(item, start, stop), _gaps(source, source_start, source_start + stop - start)
    words = [item.text[first:last] for first, last in zip(item.starts[start:stop], item.ends[start:stop], strict=True)]
    for before, after, our, their in zip(words, words[1:], ours[1:-1], theirs[1:-1], strict=False):
        if our != their and _is_operand(before) and _is_operand(after) and not _agree(before, after, our, their):
            return False
    return _have_same_ends(words, ours, theirs, source.text[source.end_of(source_start + stop - start) :])


def _gaps(written: Written, start: int, stop: int) -> list[str]:
    """What stands before each of these tokens, and after the last."""
    return [written.text[written.end_of(token) : written.start_of(token)] for token in range(start, stop + 1)]


def _is_operand(word: str) -> bool:
    return word[-1:].isdigit() or word[:1].isdigit() or (len(word) == 1 and word.isascii()) or word in ("True", "False")


def _agree(before: str, after: str, our: str, their: str) -> bool:
    if before[-1].isdigit() and after[0].isdigit() and (our == ".") != (their == "."):
        return False
    return _operators(our) == _operators(their)


def _have_same_ends(words: Sequence[str], ours: Sequence[str], theirs: Sequence[str], rest: str) -> bool:
    if _is_operand(words[0]) and not _operators(theirs[0]).endswith(_operators(ours[0])):
        return False
    if words[-1][-1:].isdigit() and ours[-1][:1] != rest[:1] and _CONTINUES_NUMBER.match(rest):
        return False
    if len(brackets := _BRACKETS.findall(_unmarked(ours[-1]))) > 1 and not _is_operand(words[-1]):
        return brackets == _BRACKETS.findall(_unmarked(theirs[-1]))  # they are what is asked about
    return not _is_operand(words[-1]) or _operators(theirs[-1]).startswith(_operators(ours[-1]))


def _operators(gap: str) -> str:
    return _NO_OPERATOR.sub("", _unmarked(gap))


def _unmarked(gap: str) -> str:
    unmarked = MARKUP.sub(lambda found: _COMMANDS.get(found[0].lstrip("\\")) or meaning(found[0]), gap)
    return _MARKDOWN.sub("", unicodedata.normalize("NFKC", unmarked).translate(_SPELLINGS))
