"""Reading whether a reply calls a statement true or false."""

from __future__ import annotations

import re

from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.grading.verdicts import Asked, Verdict
from ravenry.facts.method.words import FUNCTION_WORDS, NEGATIONS, word_set

_TRUE = word_set("correct true yes right accurate valid factual yep yeah yup affirmative agree agreed")
_FALSE = word_set("incorrect false no wrong inaccurate invalid untrue nope nah negative erroneous disagree")
VERDICT_WORDS = {word: word in _TRUE for word in _TRUE | _FALSE}

_ASSENT = word_set("indeed absolutely certainly definitely exactly sure")
_CLAIMS = word_set("statement claim fact sentence")
_HEARSAY = _CLAIMS | word_set("some many often if whether thought ?")
_OFFERED = re.compile(r"(?:and|not|,|, not|(?:\w+ )?n?or\b.*|.*\b(?:maybe|perhaps|partly|could be))?")
"""What stands between two verdicts that are both offered."""


def grade_true_false(text: str, asked: Asked) -> Verdict:
    reply = Reply(text, asked.question)
    places = [at for at, term in enumerate(reply.terms) if term in VERDICT_WORDS and _is_verdict(reply, at)]
    if places and _offers_both(reply, places):
        return Verdict.malformed("both_verdicts")
    if places:
        negated = reply.terms[places[0]] not in ("yes", "no") and reply.is_negated(places[0])
        true = VERDICT_WORDS[reply.terms[places[0]]] != negated
        return said(asked, true, "negated_verdict_word" if negated else "verdict_word")
    if any(
        term in NEGATIONS and term != "neither" and not reply.is_copied(at, at + 1)
        for at, term in enumerate(reply.terms)
    ):
        return said(asked, False, "bare_negation")
    if _ASSENT.intersection(reply.terms[:1]):
        return said(asked, True, "assent")
    return said(asked, True, "restated") if _restates(reply, asked.question) else Verdict.malformed("no_verdict")


def said(asked: Asked, true: bool, rule: str) -> Verdict:
    return Verdict.of(true == (asked.answers[0] == "correct"), rule, int(not true))


def _is_verdict(reply: Reply, at: int) -> bool:
    before, after = reply.preceding(at), reply.following(at)
    if reply.is_copied(at, at + 1) or {"whether", "if"}.intersection(before) or (not before and after == ["answer"]):
        return False
    if reply.terms[at] in ("negative", "affirmative"):  # not as in "a negative charge"
        return not after and before[-1:] in ([], ["the"])
    if reply.terms[at] in ("no", "right") and after:  # not as in "no doubt" or "right winger"
        return after[0] in FUNCTION_WORDS or after[0] in VERDICT_WORDS or reply.is_asked(at + 1, at + 2)
    return not (before[-1:] == ["the"] and after and after[0] not in _CLAIMS)  # not as in "the correct answer is"


def _offers_both(reply: Reply, places: list[int]) -> bool:
    """`Yes/no` and `true, false` are pairs of labels. `Yes, incorrect` and `Correct, not incorrect` are not."""
    if reply.terms[places[0] + 1 : places[0] + 3] == ["or", "not"]:
        return True
    one, other = (reply.terms[at] for at in (places * 2)[:2])
    between = " ".join(reply.terms[places[0] + 1 : (places * 2)[1]])
    if VERDICT_WORDS[one] == VERDICT_WORDS[other] or (one in ("yes", "no")) != (other in ("yes", "no")):
        return False
    return bool(_OFFERED.fullmatch(between)) and (between != ", not" or reply.is_negated(places[0]))


def _restates(reply: Reply, statement: str) -> bool:
    """Whether the reply asserts the statement in other words: with its names and numbers, and no others."""
    claim = Reply(statement)
    names = {claim.stems[at] for at in range(len(claim.terms)) if claim.is_name(at)}
    end = reply.terms.index(".") if "." in reply.terms else len(reply.terms)
    is_echo = reply.terms[: len(claim.terms)] == claim.terms and len(reply.terms) <= len(claim.terms)
    has_same_names = len(names) > 1 and names <= set(reply.stems[:end]) and not any(map(reply.is_name, range(end)))
    return has_same_names and not is_echo and '"' not in reply.text and _HEARSAY.isdisjoint(reply.terms[: end + 1])
