"""A model's reply as the graders read it: words in clauses, with what is denied and what only repeats the question."""

import re

from ravenry.facts.method.words import FUNCTION_WORDS, NEGATIONS, words_of

_BLANK = re.compile(r"\[mask\]", re.IGNORECASE)
_LONG_DENIAL = re.compile(
    r"(?:\bnot|n['\u2019]t|\bneither)(?:, (?:in fact|actually|however|strictly speaking|technically),"
    r"|(?: \w+){1,3}(?:,(?: \w+){1,2}){1,3},? n?or\b)",
    re.IGNORECASE,
)
"""The commas of `not, in fact, true` and `not Rome, Oslo or Lima` end no clause."""
_PAUSE = re.compile(r"[.,;:!?\n\r()\u2013\u2014\u2026]| -|- ")
_TURNS = frozenset({"but", "though", "although", "however", "because", "whereas", "while"})
_DENIAL = re.compile(
    rf"(?:(?:{'|'.join(sorted(NEGATIONS))})(?! (?:only|just|mistaken|doubt|long|surprising(?:ly)?)\b)"
    r"|except|hardly|scarcely|nothing(?! (?:other|else|less))|no means|no longer"
    r"|(?<!none )(?<!no )(?<!nothing )other than|rather than|instead of|far from|opposed to)\b"
)
"""It is matched at one word, and sees that word's neighbours."""
_REACH = 7
"""A negation reaches at most this many words."""


class Reply:
    def __init__(self, predicted: str, question: str = "") -> None:
        spoken = _BLANK.sub("___", predicted)
        self.text = _LONG_DENIAL.sub(lambda denial: denial[0].replace(",", ""), spoken)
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

    def is_capital(self, at: int) -> bool:
        return self.text[self.words[at].start].isupper()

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
        before = "".join(f"{term} " for term in self.preceding(at)[-1:])
        onward = " ".join([self.terms[at], *self.following(at)[:1]])
        return bool(_DENIAL.match(before + onward, len(before))) and not self.is_copied(at, at + 1)

    def is_negated(self, at: int) -> bool:
        """Whether the clause denies this word. A new statement after `and` is out of a negation's reach."""
        for before in reversed(range(at - len(self.preceding(at)), at)):
            if self.terms[before] == "and" and before < at - 1:
                return False
            if self.is_negation(before):
                return True
        return False
