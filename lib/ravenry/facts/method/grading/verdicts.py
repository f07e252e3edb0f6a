"""What is graded, and the verdicts with the rules that give them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ravenry.facts.method.words import word_set

RULES = {
    "refusal": "The server flagged a refusal.",
    "blocked": "The service's filter blocked the reply.",
    "stated_ignorance": "The reply says that the model does not know, and gives no answer beside that.",
    "lone_word": "A word such as sorry or unknown stands with no answer beside it.",
    "empty": "The reply has no words.",
    "verdict_word": "The first verdict word, such as true or no, decided.",
    "negated_verdict_word": "The first verdict word is negated, which flips it.",
    "bare_negation": "A negation with no verdict word calls the statement false.",
    "assent": "A word such as indeed calls the statement true.",
    "restated": "The reply has no verdict word, but asserts the statement in other words.",
    "both_verdicts": "The reply offers both true and false.",
    "no_verdict": "The reply has no verdict word.",
    "likelihood": "The model's most probable choice decided.",
    "choice_named": "Exactly one choice is named.",
    "choice_letter": "A letter selects a choice by its position.",
    "several_choices": "More than one choice is named.",
    "no_choice": "No choice is named, other than to deny it.",
    "answer_named": "A true answer appears whole.",
    "alias_named": "An alias of a true answer appears whole.",
    "mostly_named": "The reply has most of a true answer's words, and nothing in place of the others.",
    "middle_name": "The reply has a true name with another inside it, which may make it someone else's.",
    "partly_named": "The reply has a third to a half of a true answer's words, and nothing in place of the others.",
    "barely_named": "The reply has only a few of a true answer's words.",
    "misspelled": "A name appears with no more wrong letters than --typos allows.",
    "answer_negated": "A true answer appears only to be denied.",
    "list_of_guesses": "The true answer is one of several guesses.",
    "other_value": "The reply has another number or date than the true answer.",
    "other_name": "The reply has a name that differs from the true one in its telling part.",
    "no_year": "The answer is a year, and the reply holds none.",
    "answer_absent": "No word of a true answer appears.",
    "other_words": "The true answer is a phrase, which the reply may give in other words.",
    "other_answer": "The reply mentions a true answer, but marks another as final.",
    "mentioned_beside": "The reply mentions a true answer, but seems to give another.",
    "judge": "The rules could not settle the reply, and the judge decided.",
}
UNSETTLED = word_set(
    "both_verdicts no_verdict restated several_choices no_choice mentioned_beside partly_named barely_named other_words"
) | {"middle_name", "named_late"}  # only stored verdicts have the last
"""The rules that give only a presumption. A judge can decide these replies."""


class Asked(NamedTuple):
    answer_type: str
    question: str
    choices: Sequence[str]
    answers: Sequence[str]
    """The true labels. For a true/false question, `correct` or `incorrect`."""
    aliases: Sequence[str] = ()

    @property
    def is_short(self) -> bool:
        return self.answer_type not in ("binary_answer", "multi_choices")


class Verdict(NamedTuple):
    verdict: Literal["correct", "incorrect", "abstain"]
    invalid: bool
    """Whether it is incorrect because the reply has the wrong form."""
    rule: str
    pick: int | None = None
    """The position of the choice that the reply gives. True is the first of two."""

    @property
    def unsettled(self) -> bool:
        return self.rule in UNSETTLED

    @classmethod
    def of(cls, right: bool, rule: str, pick: int | None = None) -> Verdict:
        return cls("correct" if right else "incorrect", False, rule, pick)

    @classmethod
    def malformed(cls, rule: str) -> Verdict:
        return cls("incorrect", True, rule)

    @classmethod
    def abstention(cls, rule: str) -> Verdict:
        return cls("abstain", False, rule)
