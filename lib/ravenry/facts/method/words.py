"""Words and names as every step compares them: whole, and without case, accents or articles."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = frozenset({"a", "an", "the"})
FUNCTION_WORDS = ARTICLES | word_set(
    "about also am and any are as at be been being but by can could did do does for from had has have he her here "
    "hers him his how i if im in into is it its may me might must my no nor not of oh ok on or our she should so "
    "some than that thats their them then there theres these they this those to us very was we were what when "
    "where which who whom whose why will with would yes you your"
)
NEGATIONS = word_set(
    "not never neither nor cannot cant couldnt didnt doesnt dont hadnt hasnt havent isnt arent wasnt werent wont "
    "wouldnt shouldnt aint"
)

_LETTER = r"[^\W\d_]"
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e3a\u0e47-\u0e4e\u3099\u309a"
APOSTROPHES = "'\u2018\u2019\u02bb\u02bc`\u00b4"
_PART = rf"[^\W_{_IDEOGRAPHS}](?:[^\W_{_IDEOGRAPHS}]|[{_MARKS}])*"
WORD = re.compile(
    rf"""[{_IDEOGRAPHS}][\u3099\u309a]? | &
    | {_LETTER}\.(?:\ ?{_LETTER}\.)+(?:{_LETTER}(?!\w))? | {_LETTER}\.{_LETTER}(?!\w)  # U.S.A., J. R. R., D.C
    | (?<![\d.,])(?:\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)? | \d+\.\d+)(?![.,]?\d)           # 1,000 and 3.14
    | {_PART}(?:[{APOSTROPHES}]{_PART})*(?:[+\#\u266f]+(?!\w))?                       # O'Brien, C++, C#
    """,
    re.VERBOSE,
)
_PLAIN_LETTERS: dict[str, str | int | None] = {
    **dict(zip("øłđð\u0131ħ", "olddih", strict=True)),
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "&": "and",
    "\N{MUSIC SHARP SIGN}": "#",
    **dict.fromkeys([*APOSTROPHES, *", ", *map(chr, range(0x300, 0x370))]),
}
_FOLDING = str.maketrans(_PLAIN_LETTERS)


@lru_cache(1 << 16)
def folded(word: str) -> str:
    plain = unicodedata.normalize("NFKD", word).casefold().translate(_FOLDING)
    return plain.removesuffix(".0") if plain[:1].isdigit() else plain.replace(".", "")


def key_of(label: str) -> str:
    """What two spellings of one name share. An `a` counts as an article only at the start: vitamin A keeps it."""
    words = [folded(word) for word in WORD.findall(label)]
    kept = [word for at, word in enumerate(words) if word != "the" and (at or word not in ARTICLES)]
    return " ".join(kept or words) or label.strip()
