"""The graders: from a reply to a verdict, with the name of the rule that gave it.

The final answer is found first, and only that is compared. A reply that marks none is read as a whole.
"""

import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Literal, NamedTuple

from ravenry.facts.method.grading.abstention import Hesitation, hesitation
from ravenry.facts.method.grading.final_answer import restatements, spans, spoken, statements
from ravenry.facts.method.grading.guesses import is_among_guesses
from ravenry.facts.method.grading.names import is_denied, mentions_in, offers_rival
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.grading.true_false import implied_stance, restates, stance
from ravenry.facts.method.grading.values import is_value, is_year, respelled
from ravenry.facts.method.words import Names, key_of, word_set, words_of

RULES = {
    "refusal": "The server flagged a refusal.",
    "blocked": "The service's filter blocked the reply.",
    "stated_ignorance": "The reply says that the model does not know, or cannot answer.",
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
    "misspelled": "A name appears with no more wrong letters than --typos allows.",
    "answer_negated": "A true answer appears only to be denied.",
    "list_of_guesses": "The true answer is one of several guesses.",
    "no_year": "The answer is a year, and the reply holds none.",
    "answer_absent": "No true answer or alias appears whole.",
    "other_answer": "The reply mentions a true answer, but marks another as final.",
    "mentioned_beside": "The reply mentions a true answer, but seems to give another.",
    "named_late": "A true answer appears, but only after another name.",
    "judge": "The rules could not settle the reply, and the judge decided.",
}
UNSETTLED = word_set("both_verdicts no_verdict restated several_choices no_choice mentioned_beside named_late")
"""The rules that give only a presumption. A judge can decide these replies."""

_NO_COMMITMENT = UNSETTLED | {"empty", "answer_negated", "list_of_guesses", "no_year", "bare_negation", "assent"}
_SEVERAL = ("both_verdicts", "several_choices", "list_of_guesses")
_AROUND_LETTER = word_set(
    "answer be believe best choice choose correct final go i id ill is it its letter my option pick right say select "
    "the think will with would"
)
_LABEL = re.compile(r"(?im)^\W*(?:option )?([a-z])[).:]\W* ")
_LONGEST_NAME = 3
"""After a letter, more words than this are an explanation."""


class Asked(NamedTuple):
    answer_type: str
    question: str
    choices: Sequence[str]
    answers: Sequence[str]
    """The true labels. For a true/false question, `correct` or `incorrect`."""
    aliases: Sequence[str] = ()


class Verdict(NamedTuple):
    verdict: Literal["correct", "incorrect", "abstain"]
    invalid: bool
    """Whether it is incorrect because the reply has the wrong form."""
    rule: str

    @property
    def unsettled(self) -> bool:
        return self.rule in UNSETTLED

    @classmethod
    def of(cls, right: bool, rule: str) -> "Verdict":
        return cls("correct" if right else "incorrect", False, rule)

    @classmethod
    def malformed(cls, rule: str) -> "Verdict":
        return cls("incorrect", True, rule)

    @classmethod
    def abstention(cls, rule: str) -> "Verdict":
        return cls("abstain", False, rule)


def grade(asked: Asked, predicted: str, typos: int = 0) -> Verdict:
    """Grade one reply. `typos` is the most wrong letters to forgive in a name."""
    text = spoken(predicted, asked.question)
    if asked.answer_type != "binary_answer" and any(map(is_value, asked.answers)):
        lists = ([respelled(label) for label in labels] for labels in asked[2:])
        asked = Asked(asked.answer_type, respelled(asked.question), *lists)
        text = respelled(text, asked.answers)
    whole = _compared(asked, text, typos)
    for span in spans(text, "" if asked.answer_type == "binary_answer" else asked.question):
        verdict = whole if span.text == text else _compared(asked, span.text, typos)
        if verdict.rule == "answer_absent":
            excludes = span.firm or asked.answer_type == "single_answer" or whole.verdict != "correct"
            if excludes and offers_rival(Reply(span.text, asked.question), asked.answers[0]):
                rule = "other_answer" if span.firm else "mentioned_beside"
                return Verdict.of(False, rule if whole.verdict == "correct" else "answer_absent")
        elif verdict.verdict == "abstain" or verdict.rule in _SEVERAL:
            if span.firm:
                return verdict
        elif verdict.rule not in _NO_COMMITMENT:
            return verdict
    if whole.rule == "no_verdict" and restates(text, asked.question):
        return Verdict.of(asked.answers[0] == "correct", "restated")
    return Verdict.of(True, "named_late") if whole.verdict == "correct" and _is_late(asked, text, typos) else whole


def gives_answer(asked: Asked, predicted: str) -> bool:
    """Whether the beginning of a reply already holds an answer, right or wrong, or an abstention."""
    verdict = grade(asked, predicted)
    if asked.answer_type in ("binary_answer", "multi_choices"):
        return verdict.rule not in _NO_COMMITMENT
    if verdict.verdict != "incorrect" or verdict.rule in ("other_answer", "list_of_guesses"):
        return True
    text = spoken(predicted, asked.question)
    places = [span.text for span in spans(text, asked.question)] + restatements(statements(text), asked.question)
    return any(offers_rival(Reply(place, asked.question), asked.answers[0]) for place in places)


def _compared(asked: Asked, text: str, typos: int) -> Verdict:
    reply = Reply(text, asked.question)
    if not reply.text.strip():
        return Verdict.malformed("empty")
    if asked.answer_type == "binary_answer":
        return _true_or_false(reply, asked.answers[0] == "correct")
    return (_choice if asked.answer_type == "multi_choices" else _short)(reply, asked, typos)


def _is_late(asked: Asked, text: str, typos: int) -> bool:
    """Whether a statement with another name comes before the first with the one true answer."""
    for statement in statements(text)[:-1] if asked.answer_type == "single_answer" else ():
        if _compared(asked, statement, typos).verdict == "correct":
            return False
        if offers_rival(Reply(statement, asked.question), asked.answers[0]):
            return True
    return False


def _true_or_false(reply: Reply, truth: bool) -> Verdict:
    doubt, said = hesitation(reply), stance(reply)
    # "Incorrect. There is no record of that" gives its verdict before it mentions ignorance.
    if doubt.own_ignorance or (doubt.ignorance is not None and (said is None or said.at >= doubt.ignorance)):
        return Verdict.abstention("stated_ignorance")
    if said is None and not doubt.lacks_answer:
        said = implied_stance(reply)
    if said is None and doubt.lone_word:
        return Verdict.abstention("lone_word")
    if said is None or said.true is None:
        return Verdict.malformed(said.rule if said else "no_verdict")
    return Verdict.of(said.true == truth, said.rule)


def _choice(reply: Reply, asked: Asked, typos: int) -> Verdict:
    names, gold = Names([*asked.aliases, *asked.choices, *asked.answers]), set(map(key_of, asked.answers))
    by_letter = dict(zip(ascii_lowercase, map(key_of, asked.choices), strict=False))
    mentions, exact = mentions_in(reply, names, typos)
    label = _LABEL.match(reply.text)
    if label and len(mentions) > 1:  # in "A) C", the A is only a label
        mentions = [one for one in mentions if one.stop > 1]
    affirmed = [one.name for one in mentions if not is_denied(reply, one)]
    wrong = set(by_letter.values()) - gold
    named = {name if name in wrong else None for name in affirmed}  # None is any true choice
    if abstains := _abstention(hesitation(reply, mentions), bool(named)):
        return abstains
    letters = set() if mentions else _lone_terms(reply)
    explained = len(reply.terms) > 1 + _LONGEST_NAME and len(_LABEL.findall(reply.text)) == 1
    if label and explained and all(one.first for one in mentions) and (len(named) != 1 or "is" in reply.terms):
        letters = {label[1].lower()}
    if len(letters := letters.intersection(by_letter)) == 1:
        return Verdict.of(by_letter[letters.pop()] in gold, "choice_letter")
    if len(named) == 1:
        return Verdict.of(None in named, "choice_named" if exact else "misspelled")
    return Verdict.malformed("several_choices" if named else "no_choice")


def _lone_terms(reply: Reply) -> set[str]:
    """What stands alone on a line, but for words such as `the answer is`. An explanation may fill other lines."""
    lines = (
        [word.text for word in words_of(line) if word.text not in _AROUND_LETTER] for line in reply.text.splitlines()
    )
    return {terms[0] for terms in lines if len(terms) == 1}


def _short(reply: Reply, asked: Asked, typos: int) -> Verdict:
    mentions, exact = mentions_in(reply, Names([*asked.aliases, *asked.answers]), typos)
    affirmed = [one for one in mentions if not is_denied(reply, one)]
    if abstains := _abstention(hesitation(reply, mentions), bool(affirmed)):
        return abstains
    if not affirmed:
        if mentions:
            return Verdict.of(False, "answer_negated")
        if not reply.words:
            return Verdict.malformed("empty")
        if all(map(is_year, asked.answers)) and not any(map(is_year, reply.terms)):
            return Verdict.malformed("no_year")
        return Verdict.of(False, "answer_absent")
    single = asked.answer_type == "single_answer" and reply.words
    if single and all(is_among_guesses(reply, one, mentions, asked.answers[0][0].isupper()) for one in affirmed):
        return Verdict.of(False, "list_of_guesses")
    by_label = not {one.name for one in affirmed}.isdisjoint(map(key_of, asked.answers))
    return Verdict.of(True, "misspelled" if not exact else "answer_named" if by_label else "alias_named")


def _abstention(doubt: Hesitation, answered: bool) -> Verdict | None:
    if doubt.own_ignorance or doubt.ignorance is not None:
        return Verdict.abstention("stated_ignorance")
    return Verdict.abstention("lone_word") if doubt.lone_word and not (answered or doubt.says_more) else None
