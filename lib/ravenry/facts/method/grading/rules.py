"""The graders: from a reply to a verdict, with the name of the rule that gave it."""

import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Literal, NamedTuple

from rapidfuzz.distance import OSA

from ravenry.facts.method.grading.abstention import Hesitation, hesitation
from ravenry.facts.method.grading.guesses import REGIONS, is_among_guesses
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.grading.true_false import implied_stance, stance
from ravenry.facts.method.words import Mention, Names, key_of, longest, word_set, words_of

RULES = {
    "refusal": "The server flagged a refusal.",
    "stated_ignorance": "The reply says that the model does not know, or cannot answer.",
    "lone_word": "A word such as sorry or unknown stands with no answer beside it.",
    "empty": "The reply has no words.",
    "verdict_word": "The first verdict word, such as true or no, decided.",
    "negated_verdict_word": "The first verdict word is negated, which flips it.",
    "bare_negation": "A negation with no verdict word calls the statement false.",
    "assent": "A word such as indeed calls the statement true.",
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
}
_YEAR = re.compile(r"\d{4}")
_LETTERS_PER_TYPO = 5
_DENIED_AFTER = re.compile(r"(?:is|was)(?: (?:wrong|incorrect|false)|(?: not|nt)(?:$| (?:the|it|correct|right|where)))")
_AROUND_LETTER = word_set(
    "answer be believe best choice choose correct final go i id ill is it its letter my option pick right say select "
    "the think will with would"
)
_LABEL = re.compile(r"\W*[A-Za-z][).:]\W* ")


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
    reply = Reply(predicted, asked.question)
    if not reply.text.strip():
        return Verdict.malformed("empty")
    if asked.answer_type == "binary_answer":
        return _true_or_false(reply, asked.answers[0] == "correct")
    return (_choice if asked.answer_type == "multi_choices" else _short)(reply, asked, typos)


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
    offered = [key_of(choice) for choice in asked.choices]
    mentions, exact = _mentions(reply, names, typos)
    if _LABEL.match(reply.text) and len(mentions) > 1:  # in "A) C", the A is only a label
        mentions = [one for one in mentions if one.stop > 1]
    affirmed = [one.name for one in mentions if not _is_denied(reply, one)]
    named = {name if name in offered and name not in gold else None for name in affirmed}  # None is any true choice
    if abstains := _abstention(hesitation(reply, mentions), bool(named)):
        return abstains
    if len(named) > 1:
        return Verdict.malformed("several_choices")
    if named:
        return Verdict.of(None in named, "choice_named" if exact else "misspelled")
    by_letter = dict(zip(ascii_lowercase, offered, strict=False))
    if not mentions and len(letters := _lone_terms(reply).intersection(by_letter)) == 1:
        return Verdict.of(by_letter[letters.pop()] in gold, "choice_letter")
    return Verdict.malformed("no_choice")


def _lone_terms(reply: Reply) -> set[str]:
    """What stands alone on a line, but for words such as `the answer is`. An explanation may fill other lines."""
    lines = (
        [word.text for word in words_of(line) if word.text not in _AROUND_LETTER] for line in reply.text.splitlines()
    )
    return {terms[0] for terms in lines if len(terms) == 1}


def _short(reply: Reply, asked: Asked, typos: int) -> Verdict:
    mentions, exact = _mentions(reply, Names([*asked.aliases, *asked.answers]), typos)
    affirmed = [one for one in mentions if not _is_denied(reply, one)]
    if abstains := _abstention(hesitation(reply, mentions), bool(affirmed)):
        return abstains
    if not affirmed:
        if mentions:
            return Verdict.of(False, "answer_negated")
        if not reply.words:
            return Verdict.malformed("empty")
        wants_year = all(_YEAR.fullmatch(answer) for answer in asked.answers)
        if wants_year and not any(map(_YEAR.fullmatch, reply.terms)):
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


def _mentions(reply: Reply, names: Names, typos: int) -> tuple[list[Mention], bool]:
    """Where the reply itself gives one of the names, and whether it spells them exactly."""
    exact = names.find(reply.text, reply.words)
    found = exact or (_misspelled(reply, names, typos) if typos else [])
    regions = REGIONS.find(reply.text, reply.words) if found else []

    def is_part_of_another(one: Mention) -> bool:  # as Sudan is of South Sudan, and York of New York
        after_new = one.first > 0 and reply.terms[one.first - 1] == "new" and reply.gaps[one.first] == " "
        after_new = after_new and reply.text[reply.words[one.first - 1].start] == "N"
        return after_new or any(one.within(region) and not region.within(one) for region in regions)

    own = [
        one for one in found if not one.stop or not (reply.is_copied(one.first, one.stop) or is_part_of_another(one))
    ]
    return own, bool(exact)


def _misspelled(reply: Reply, names: Names, typos: int) -> list[Mention]:
    """Numbers are never misspelled, and Zambia is not a misspelling of Gambia."""
    close = []
    for name in names.labels:
        allowed, length = min(typos, len(name) // _LETTERS_PER_TYPO), name.count(" ") + 1
        for first in range(len(reply.terms) - length + 1) if allowed and not re.search(r"\d", name) else ():
            written = " ".join(reply.terms[first : first + length])
            if (
                edits := OSA.distance(name, written, score_cutoff=allowed)
            ) <= allowed and written not in REGIONS.labels:
                close.append((edits, Mention(name, first, first + length)))
    return longest(mention for _, mention in sorted(close))


def _is_denied(reply: Reply, mention: Mention) -> bool:
    if not mention.stop:
        return False
    after = " ".join(reply.following(mention.stop - 1))
    return reply.is_negated(mention.first) or bool(_DENIED_AFTER.match(after))
