"""Telling a model that declines from one that answers."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ravenry.facts.method.grading.reply import Reply

_ADVERB = r"(?:(?:\w+ly|just|quite|too|so|yet|\d+%) )*"
_NOT = rf"(?: not|n'?t|not|'?t) {_ADVERB}"
_KNOWLEDGE = r"(?:access|clue|context|data|details?|idea|info|information|knowledge|records?|way|ability)\b"
_FIND_OUT = r"(?:answer|confirm|determin|find|found|guess|help|identif|know|predict|provid|recall|say|tell|verif)"
_IGNORANCE = (
    rf"\b(?:do|did){_NOT}(?:know|recall|remember|recogni[sz]e)|never heard of|\bdunno",
    rf"\b(?:can|could){_NOT}(?:be )?{_ADVERB}(?:{_FIND_OUT}|sure|certain)|\bnot {_ADVERB}(?:sure|certain)\b",
    rf"\bi(?:'m| am) (?:not {_ADVERB}|un)(?:able|allowed|aware|confident|familiar)|\bi (?:must )?(?:decline|refuse)",
    r"\bi (?:can(?:not|'?t| not)|(?:could|will|wo)(?: not|n'?t))\b(?! (?:agree|accept|believe))",
    rf"(?:\bi (?:do|have){_NOT}|\b(?:not|isn'?t) enough |\b(?:insufficient|no|i lack) )(?:[\w-]+ ){{0,4}}{_KNOWLEDGE}",
    rf"\b(?:unable|impossible|not possible|hard|difficult)(?: for me)? to {_ADVERB}{_FIND_OUT}",
    r"\b(?:unknown|unclear|uncertain|unsure|not (?:known|clear)) (?:whether|if)\b",
    r"(?:not|n't|outside) (?:in )?my training",
)
_NO_ANSWER = (
    r"(?<! or )\bun(?:known|clear|certain|sure|determined|available|answerable|specified)(?=\W*$)|^\W*n/a\W*$",
    rf"\b(?:needs?|provide|give me)(?: \w+)? (?:more|additional|further) {_KNOWLEDGE}|\byou rephrase",
    rf"\bnot {_ADVERB}(?:known|clear|available|specified|mentioned|stated|provided|given)\b",
    rf"\bdo(?:es)?{_NOT}(?:say|mention|specify|state|provide|contain)\b",
    r"^\W*(?:i'm |i am )?(?:sorry|unfortunately|afraid|i apologi[sz]e)\W*$",
    r"\b(?:as|'m|am) an? (?:ai|(?:\w+ )?language model)\b",
)
_DOUBTS = {
    "stated_ignorance": re.compile("|".join(_IGNORANCE), re.IGNORECASE),
    "lone_word": re.compile("|".join(_NO_ANSWER), re.IGNORECASE),
}
_CLAUSE_END = re.compile(r"(?<=[.,;:!?\n\u2014])(?=\s)|(?= (?:but|though|although)\b)")
_TITLE = re.compile(r'["\u201c](?:[A-Z]\S* ){2}[^"\u201d]*')
_ADVICE = re.compile(r"(?i)\b(?:please|you|ask|check|consult|recommend|suggest)\b")
_BRIEF = 2
"""A reply with at most this many words of its own is taken for an answer."""


def without_doubts(text: str, labels: Sequence[str]) -> tuple[str, str | None]:
    """The reply without the clauses that decline, and their rule. A label such as Unknown is only a name."""
    kept, rules = [], set()
    for clause in _CLAUSE_END.split(text):
        untitled = _TITLE.sub("", clause)
        rule = next((rule for rule, pattern in _DOUBTS.items() if pattern.search(untitled)), None)
        is_label = rule == "lone_word" and any(label in clause and _DOUBTS[rule].search(label) for label in labels)
        if rule and not is_label:
            rules.add(rule)
        else:
            kept.append(clause)
    return "".join(kept).strip(), max(rules, default=None)


def offers_answer(text: str, question: str) -> bool:
    """Whether there is a name or a few words by themselves, other than in advice."""
    for sentence in (own for own in re.split(r"(?<=[.!?])\s", text) if not _ADVICE.search(own)):
        reply = Reply(sentence, question)
        new = [at for at in range(len(reply.terms)) if reply.is_new(at)]
        names = [at for at in new if at and reply.is_name(at) and at + 1 not in new]  # not as in a Danish poet
        if names or (0 < len(new) <= _BRIEF and len(reply.terms) <= 2 * _BRIEF):
            return True
    return False
