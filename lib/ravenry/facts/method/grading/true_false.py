"""Reading whether a reply calls a statement true or false."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ravenry.facts.method.grading.final_answer import HEARSAY, statements
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.words import FUNCTION_WORDS, NEGATIONS, word_set

VERDICT_WORDS = {
    **dict.fromkeys(
        word_set("correct true yes right accurate valid factual yep yeah yup affirmative agree agreed"),
        True,
    ),
    **dict.fromkeys(
        word_set("incorrect false no wrong inaccurate invalid untrue nope nah negative erroneous disagree"),
        False,
    ),
}
_ASSENT = frozenset({"indeed", "absolutely", "certainly", "definitely", "exactly", "sure"})
_CONDITIONS = frozenset({"whether", "if"})
_CLAIMS = frozenset({"statement", "claim", "fact", "sentence"})


class Stance(NamedTuple):
    true: bool | None
    """None if the reply offers both verdicts."""
    rule: str
    at: int


def stance(reply: Reply) -> Stance | None:
    """What the first verdict word says."""
    verdicts = list(_verdicts(reply))
    while len(verdicts) > 1 and _are_alternatives(reply, *verdicts[:2]):
        after = verdicts[1].at + 1
        if len(verdicts) == 2 or not re.search(r"[?:]", reply.gaps[after]):
            return Stance(None, "both_verdicts", verdicts[0].at)
        del verdicts[:2]  # "True or false? False" only repeats the task
    if len(verdicts) > 1 and reply.gaps[verdicts[0].at + 1].startswith("?"):
        del verdicts[0]  # and so does "Is it true? No"
    if verdicts and reply.terms[verdicts[0].at + 1 : verdicts[0].at + 3] == ["or", "not"]:
        return Stance(None, "both_verdicts", verdicts[0].at)
    return verdicts[0] if verdicts else None


def implied_stance(reply: Reply) -> Stance | None:
    """What a reply without a verdict word says: a bare `not` denies, and `indeed` agrees."""
    for at, term in enumerate(reply.terms):
        if term in NEGATIONS and term != "neither" and reply.is_negation(at):
            return Stance(False, "bare_negation", at)
    return Stance(True, "assent", 0) if _ASSENT.intersection(reply.terms[:1]) else None


def restates(text: str, statement: str) -> bool:
    """Whether the reply opens by asserting the statement in other words: with its names and numbers, and no others."""
    opening = Reply(next(iter(statements(text)), ""), statement)
    claim = Reply(statement)
    wanted, given = (
        {term for at, term in enumerate(own.terms) if term not in FUNCTION_WORDS and _is_name(own, at)}
        for own in (claim, opening)
    )
    is_doubted = HEARSAY.search(opening.text) or '"' in opening.text or not _CLAIMS.isdisjoint(opening.terms)
    only_repeats = opening.terms[: len(claim.terms)] == claim.terms and len(statements(text)) == 1
    has_same_names = len(wanted) > 1 and wanted <= set(opening.terms) and given <= opening.asked
    return has_same_names and not (is_doubted or only_repeats)


def _is_name(reply: Reply, at: int) -> bool:
    return reply.is_capital(at) or reply.terms[at][0].isdigit()


def _verdicts(reply: Reply) -> Iterator[Stance]:
    for at, term in enumerate(reply.terms):
        if term in VERDICT_WORDS and _is_verdict(reply, at):
            negated = term not in ("yes", "no") and reply.is_negated(at)
            yield Stance(VERDICT_WORDS[term] != negated, "negated_verdict_word" if negated else "verdict_word", at)
        elif term == "not" and len(reply.clause(at)) == 1:
            yield Stance(False, "bare_negation", at)


def _is_verdict(reply: Reply, at: int) -> bool:
    before, after = reply.preceding(at), reply.following(at)
    if reply.is_copied(at, at + 1) or _CONDITIONS.intersection(before):
        return False
    if after[:1] == ["answer"] and len(reply.clause(at)) == 2:  # "Correct answer:" is a heading
        return False
    if reply.terms[at] in ("negative", "affirmative"):  # not as in "a negative charge"
        return len(reply.clause(at)) == 1 or (not after and before[-1:] == ["the"])
    if reply.terms[at] in ("no", "right"):  # not as in "no doubt" or "right winger"
        return not after or any(after[0] in known for known in (FUNCTION_WORDS, VERDICT_WORDS, reply.asked, {"way"}))
    describes = before[-1:] == ["the"] and bool(after) and after[0] not in _CLAIMS  # as in "the correct answer is"
    return not describes


def _are_alternatives(reply: Reply, first: Stance, second: Stance) -> bool:
    between = reply.terms[first.at + 1 : second.at]
    if first.true == second.true:
        return False
    if between in ([], ["and"], ["not"]):
        # "Yes/no" and "true, false" are pairs of labels. "Yes, incorrect" is not, so its first word decides.
        return (reply.terms[first.at] in ("yes", "no")) == (reply.terms[second.at] in ("yes", "no"))
    one_sentence = not re.search(r"[.!?\n]", "".join(reply.gaps[first.at + 1 : second.at + 1]))
    hedged = {"maybe", "perhaps", "partly", "partially", "possibly"}.intersection(between[-1:])
    return bool(hedged) or "or" in between[:1] or (one_sentence and bool({"or", "nor"}.intersection(between[:3])))
