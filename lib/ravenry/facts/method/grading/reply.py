"""A text as the rules read it: its words and the marks between its clauses, with what it denies."""

from __future__ import annotations

import re
from functools import lru_cache

from ravenry.facts.method.words import FUNCTION_WORDS, NEGATIONS, WORD, folded, word_set

PAUSES = word_set(". , ; : ! ? ( ) \u2014") | {"\n"}
TALK = word_set(
    "absolutely actually afraid ai alright answer apologies apologise apologize based certainly conclusion context "
    "course definitely either explanation good great guess hello helps hmm hope however just language let lets likely "
    "luck mask maybe model okay perhaps please possibly probably question really regrettably sorry sure thanks think "
    "though unfortunately well"
)
"""Words that keep a conversation going, and are no answer."""

_TOKEN = re.compile(rf"{WORD.pattern} | [.,;:!?()\n\u2014]", re.VERBOSE)
_DOT_OF_INITIAL = re.compile(r"(?<=[a-z] [A-Z])\.(?= [A-Z][a-z])")
_CLAUSE_ENDS = PAUSES | word_set("but though although however because whereas while")
_DENIAL = re.compile(
    rf"\b(?:(?:{'|'.join(sorted(NEGATIONS))})(?! (?:only|just|mistaken|doubt|long|until|surprising\w*)\b)"
    r"|except|hardly|nothing(?! other)|no means|no longer|(?<!none )other than|rather than|instead of)(?= |$)"
    r"(?! .*\band \S)"
)
_DENIED_AFTER = re.compile(r"(?:is|was)(?: (?:wrong|incorrect|false)|(?: not|nt)(?:$| (?:the|it|correct|right)))")
_ENDING = re.compile(r"(?<=...)(?:(?<=...\w)(?:ies|y|e|es|ed|ings?)|(?<![isu])s)$")
_REACH = 7
_STEM_LETTERS = 9


@lru_cache(1 << 16)
def stem(word: str) -> str:
    """What a word shares with its plural and, if it is long, with its other endings."""
    term = word if word in PAUSES else folded(word)
    if len(term) <= 3 or not term.isalpha() or term in FUNCTION_WORDS:
        return term
    return _ENDING.sub("", term)[:_STEM_LETTERS]


class Reply:
    def __init__(self, text: str, question: str = "") -> None:
        self.text = text
        self.written: list[str] = _TOKEN.findall(_DOT_OF_INITIAL.sub("", text))
        self.terms = [word if word in PAUSES else folded(word) for word in self.written]
        self.stems = list(map(stem, self.written))
        self.question = _spaced_stems(question)

    def is_asked(self, first: int, stop: int) -> bool:
        """Whether the question has these words too."""
        return first >= 0 and stop <= len(self.stems) and f" {' '.join(self.stems[first:stop])} " in self.question

    def is_copied(self, first: int, stop: int) -> bool:
        """Whether these words are part of a longer stretch of the question, as Yale is of Yale University."""
        for start, end in ((first - 1, stop), (first, stop + 1), (first - 2, stop), (first, stop + 2)):
            beside = {*self.terms[start:first], *self.terms[stop:end]}
            if (len(beside) > 1 or not beside <= FUNCTION_WORDS) and self.is_asked(start, end):
                return True
        return False

    def is_new(self, at: int) -> bool:
        """Whether this word could be part of an answer."""
        term = self.terms[at]
        return not (term in PAUSES or term in FUNCTION_WORDS or term in TALK or self.is_asked(at, at + 1))

    def is_name(self, at: int) -> bool:
        """Whether it is a new number, or a new word with a capital."""
        return 0 <= at < len(self.terms) and not self.written[at][0].islower() and self.is_new(at)

    def preceding(self, at: int) -> list[str]:
        """The last few words of the clause before this one."""
        near = self.terms[max(at - _REACH, 0) : at]
        return near[max((place + 1 for place, term in enumerate(near) if term in _CLAUSE_ENDS), default=0) :]

    def following(self, at: int) -> list[str]:
        """The next few words of the clause."""
        near = self.terms[at + 1 : at + 1 + _REACH]
        return near[: next((place for place, term in enumerate(near) if term in _CLAUSE_ENDS), _REACH)]

    def is_negated(self, at: int) -> bool:
        """Whether the clause denies this word. A new statement after `and` is out of a negation's reach."""
        before = " ".join(self.preceding(at))
        places = (at - len(before[found.start() :].split()) for found in _DENIAL.finditer(before))
        return any(not (self.is_copied(place, place + 1) or self._is_in_title(place)) for place in places)

    def _is_in_title(self, at: int) -> bool:
        return bool(self.preceding(at)) and self.written[at][0].isupper() and not self.written[at].isupper()

    def is_denied(self, first: int, stop: int) -> bool:
        return self.is_negated(first) or bool(_DENIED_AFTER.match(" ".join(self.following(stop - 1))))


@lru_cache(1 << 10)
def _spaced_stems(question: str) -> str:
    return f" {' '.join(map(stem, WORD.findall(question)))} "
