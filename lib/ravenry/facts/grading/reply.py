"""A model's reply as the graders read it: words in clauses, with what is denied and what only repeats the question."""

import re

from ravenry.facts.words import FUNCTION_WORDS, NEGATIONS, words_of

_UNSPOKEN = re.compile(r"<think>.*?(</think>|$)|</?(pad|s|unk|extra_id_\d+)>|<\|\w+\|>", re.DOTALL)
_BLANK = re.compile(r"\[mask\]", re.IGNORECASE)
_PAUSE = re.compile(r"[.,;:!?\n\r()\u2013\u2014\u2026]| -|- ")
_TURNS = frozenset({"but", "though", "although", "however", "because", "whereas", "while"})
_CONTRASTS = frozenset({"rather than", "instead of", "other than", "far from", "opposed to"})
_NOT_DENIALS = frozenset({"only", "just", "mistaken", "doubt"})
_REACH = 7
"""A negation reaches at most this many words."""


class Reply:
    def __init__(self, predicted: str, question: str = "") -> None:
        self.text = _BLANK.sub("___", _UNSPOKEN.sub(" ", predicted))
        self.words = words_of(self.text)
        self.terms = [word.text for word in self.words]
        stops = [0, *(word.stop for word in self.words)]
        self.gaps = [self.text[stop : word.start] for stop, word in zip(stops, self.words, strict=False)]
        """What stands before each word."""
        starts = [at for at, term in enumerate(self.terms) if not at or term in _TURNS or _PAUSE.search(self.gaps[at])]
        self.clauses = [range(*ends) for ends in zip(starts, [*starts[1:], len(self.terms)], strict=False)]
        self._clause_of = [clause for clause in self.clauses for _ in clause]
        asked = [word.text for word in words_of(question)]
        self.asked = frozenset(asked)
        self._question = f" {' '.join(asked)} "

    def clause(self, at: int) -> range:
        return self._clause_of[at]

    def following(self, at: int) -> list[str]:
        """The next few words of the clause."""
        return self.terms[at + 1 : min(self.clause(at).stop, at + 1 + _REACH)]

    def preceding(self, at: int) -> list[str]:
        """The last few words of the clause before this one."""
        return self.terms[max(self.clause(at).start, at - _REACH) : at]

    def is_copied(self, first: int, stop: int) -> bool:
        """Whether these words are part of a longer stretch of the question, as Yale is of Yale University."""
        for before, after in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2)):
            if first >= before and stop + after <= len(self.terms):
                beside = self.terms[first - before : first] + self.terms[stop : stop + after]
                telling = len(beside) > 1 or beside[0] not in FUNCTION_WORDS
                if telling and f" {' '.join(self.terms[first - before : stop + after])} " in self._question:
                    return True
        return False

    def is_negation(self, at: int) -> bool:
        if " ".join(self.terms[at : at + 2]) in _CONTRASTS or self.terms[at] == "except":
            return True
        is_word = self.terms[at] in NEGATIONS and _NOT_DENIALS.isdisjoint(self.following(at)[:1])
        return is_word and not self.is_copied(at, at + 1)

    def is_negated(self, at: int) -> bool:
        """Whether the clause denies this word. A new statement after `and` is out of a negation's reach."""
        for before in reversed(range(at - len(self.preceding(at)), at)):
            if self.terms[before] == "and" and before < at - 1:
                return False
            if self.is_negation(before):
                return True
        return False
