"""Telling a model that declines from one that answers."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ravenry.facts.method.grading.final_answer import TALK
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.words import FUNCTION_WORDS, NEGATIONS, Mention

_SPELLED_OUT = {
    **{word: f"{word.removesuffix('nt')} not" for word in NEGATIONS if word.endswith("nt")},
    "cant": "can not",
    "cannot": "can not",
    "wont": "will not",
    "im": "i am",
    "ive": "i have",
    "id": "i would",
    "its": "it is",
    "thats": "that is",
    "theres": "there is",
}
_ADVERB = r"(?:(?:\w+ly|just|still|quite|too|so|even|yet|at all|\d+(?: percent)?) )*"
_FIND_OUT = (
    r"(?:answer|ascertain|assess|confirm|decide|deduce|determin|establish|evaluat|find|found|give|guess|help$|identif|"
    r"infer|judg|know|predict|provid|recall|remember|sa[yi]|tell|verif|be (?:sure|certain))"
)
_KNOWLEDGE = r"(?:access|clue|context|data|details?|idea|info|information|knowledge|recollection|records?)\b"
_AFTER_I = (
    rf"(?:do|did|would|may|might) not {_ADVERB}(?:know|recall|remember|recogni[sz]e|understand)",
    rf"(?:am|are) {_ADVERB}(?:not {_ADVERB}|un)(?:able|allowed|aware|certain|confident|familiar|permitted|sure)\b",
    rf"(?:can|could|will) {_ADVERB}(?:not|neither)\b(?! (?:agree|accept|believe|deny|disagree))",
    rf"(?:(?:do|did) not {_ADVERB}(?:have|possess)|have (?:no|not got|little)|lack|(?:would )?need)"
    rf"(?: \w+){{0,4}} (?:{_KNOWLEDGE}|ability|answer|way)",
    r"(?:have |had )?(?:never|not) (?:heard|come across)",
    rf"(?:was|have) not (?:been )?able|was unable|(?:did|have) not {_ADVERB}(?:find|found)",
    r"(?:must |have to |will )?(?:decline|refuse|abstain|pass)\b|(?:would rather|prefer) not|forg[eo]t",
    r"have nothing (?:on|about|to)\b",
)
_IMPERSONAL = (
    rf"do not {_ADVERB}know|not {_ADVERB}(?:sure|certain)\b|no (?:idea|clue|comment)\b|dunno|idk\b|beats me",
    r"(?:nobody|no one|who) knows|never heard of|(?:beyond|outside)(?: \w+){0,3} m[ey]\b|not familiar",
    r"not (?:\w+ ){0,2}(?:in|within|of) my (?:training|knowledge|data|memory)",
    rf"(?:can|could) not {_ADVERB}(?:be )?{_ADVERB}{_FIND_OUT}",
    rf"(?:unable|not able|impossible|not possible|not in a position|no way|hard|difficult)"
    rf"(?: for me)? (?:to|of) {_ADVERB}{_FIND_OUT}",
    rf"(?:not (?:have )?(?:enough|sufficient)|insufficient|no|too little|lack of)(?: \w+){{0,3}} {_KNOWLEDGE}",
    rf"(?:more|additional|further) {_KNOWLEDGE} (?:is |are |would be )?(?:needed|required)",
    r"(?:unknown|unclear|uncertain|unsure|not (?:known|clear)) (?:to me )?(?:whether|if)\b",
)
_OWN_IGNORANCE = re.compile(rf"\b(?:i|we) {_ADVERB}(?:{'|'.join(_AFTER_I)})")
_IGNORANCE = re.compile(rf"\b(?:{'|'.join(_IMPERSONAL)})")
_NO_ANSWER = re.compile(
    r"\b(?:unknown|unclear|uncertain|unsure|undetermined|unavailable|unanswerable|unspecified|unverifiable|^n a$"
    rf"|(?:needs?|provide|give me)(?: \w+)? (?:more|additional|further) {_KNOWLEDGE}"
    r"|(?:question|sentence|statement) (?:is|seems) (?:ambiguous|incomplete|vague)"
    rf"|not {_ADVERB}(?:known|clear|available|specified|mentioned|stated|provided|given|documented|recorded|found)"
    r"|(?:does|do) not (?:\w+ly )?(?:say|mention|specify|state|provide|contain|give)|no answer)\b"
)
_APOLOGY = re.compile(
    r"\b(?:sorry|unfortunately|regrettably|apolog\w+|afraid|(?:as|am) an ai|(?:as|am) a (?:\w+ )?language model)\b"
)
_BRIEF = 2
"""A clause with at most this many words of its own is taken for an answer."""


class Hesitation(NamedTuple):
    own_ignorance: bool
    """The model says that it does not know or cannot answer."""
    ignorance: int | None
    """The first word of the clause that says so impersonally, as in `not enough context`."""
    lacks_answer: bool
    """There is a word such as unknown."""
    apologises: bool
    says_more: bool
    """Something that could be an answer stands beside such words."""

    @property
    def lone_word(self) -> bool:
        return self.lacks_answer or self.apologises


def hesitation(reply: Reply, mentions: Collection[Mention] = ()) -> Hesitation:
    """`mentions` are the right answers and choices in the reply. A refusal that is part of one is just a name."""
    own = [[at for at in clause if not reply.is_copied(at, at + 1)] for clause in reply.clauses]

    def saying(pattern: re.Pattern[str]) -> list[int]:
        titles = [one for one in mentions if pattern.search(_spelled(one.name.split()))]
        named = {at for one in titles for at in range(one.first, one.stop)}
        texts = (_spelled([reply.terms[at] for at in places if at not in named]) for places in own)
        return [clause.start for clause, text in zip(reply.clauses, texts, strict=True) if pattern.search(text)]

    return Hesitation(
        bool(saying(_OWN_IGNORANCE)),
        min(saying(_IGNORANCE), default=None),
        bool(saying(_NO_ANSWER)),
        bool(saying(_APOLOGY)),
        any(_could_answer(reply, clause) for clause in reply.clauses),
    )


def _spelled(terms: list[str]) -> str:
    return " ".join(_SPELLED_OUT.get(term, term) for term in terms)


def _could_answer(reply: Reply, clause: range) -> bool:
    said = _spelled(reply.terms[clause.start : clause.stop])
    own = [at for at in clause if not any(reply.terms[at] in known for known in (FUNCTION_WORDS, TALK, reply.asked))]
    if lacking := _NO_ANSWER.search(said):
        if " " in lacking[0] or re.search(rf"\b(?:is|are|was|remains) {_ADVERB}\w+$", said):
            return False
        own = [at for at in own if reply.terms[at] != lacking[0]]
    names = [at for at in own if at > clause.start and reply.is_capital(at)]
    return bool(names) or (not lacking and 0 < len(own) <= _BRIEF)
