"""Grading a short answer as people do: by the share of a true answer's words that the reply has.

A reply is correct if it has a true label or alias, or a third of those of its words that the question lacks. Whatever
words it shares, it is incorrect in these cases:

- It denies the true answer, or only repeats the question.
- It has another number, month or day. The year alone is presumed right for a date, as people mostly judge it.
- It has a name that differs in its telling part, such as *South Korea* for North Korea.
- For a single answer, it offers another name with *or*, is nothing but a list, opens with another name by itself, or
  puts one in the question's blank.
"""

from __future__ import annotations

import re

from ravenry.facts.method.grading.final_answer import statements
from ravenry.facts.method.grading.guesses import is_list_of_guesses
from ravenry.facts.method.grading.labels import (
    REGIONS,
    appears,
    is_other_name,
    overlap,
    spellings,
    stems_of,
    whole_mentions,
)
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.grading.verdicts import Asked, Verdict

_CREDITED = "mostly_named", "middle_name", "partly_named"
_BEST_FIRST = *_CREDITED, "answer_negated", "other_name", "other_value", "barely_named"
_YEAR = re.compile(r"(?<!\d)\d{4}(?![\ds])")
_BARE_NAME = re.compile(r"(?:It (?:is|was) )?(\w+(?: \w+)?)\W*")
_PHRASE_WORDS = 2


def grade_short(text: str, asked: Asked) -> Verdict:
    reply = Reply(text, asked.question)
    labels = [spelling for label in (*asked.answers, *asked.aliases) for spelling in spellings(label)]
    rule = _rule(reply, labels, asked)
    if rule in ("answer_named", "alias_named", *_CREDITED):
        if asked.answer_type == "single_answer" and is_list_of_guesses(reply, labels):
            return Verdict.of(False, "list_of_guesses")
        if asked.answer_type == "single_answer" and _opens_with_another(text, labels, asked.question):
            return Verdict.of(False, "mentioned_beside")
        return Verdict.of(True, rule)
    if all(map(_YEAR.fullmatch, asked.answers)) and not _YEAR.search(text):
        return Verdict.malformed("no_year")
    return Verdict.of(False, rule)


def _rule(reply: Reply, labels: list[str], asked: Asked) -> str:
    rules = set()
    for label in labels:
        mentions = list(whole_mentions(reply, label))
        own = [one for one in mentions if not is_other_name(reply, one)]
        if any(not reply.is_denied(*one) for one in own):
            return "answer_named" if label in asked.answers else "alias_named"
        rules.add("answer_negated" if own else "other_name" if mentions else None)
    if not any(rules):
        rules = {_rule_of_share(reply, label) for label in labels}
    is_phrase = any(label.islower() and len(stems_of(label)) > _PHRASE_WORDS for label in labels)
    absent = "other_words" if is_phrase and len(reply.terms) > _PHRASE_WORDS else "answer_absent"
    return next((rule for rule in _BEST_FIRST if rule in rules), absent)


def _rule_of_share(reply: Reply, label: str) -> str | None:
    share, against, places = overlap(reply, label)
    if against or not share:
        return against
    if all(map(reply.is_negated, places)):
        return "answer_negated"
    before_gaps = (at for at in places if at + 1 not in places)
    if share == 1 and label.istitle() and any(at + 2 in places and reply.is_name(at + 1) for at in before_gaps):
        return "middle_name"
    return "mostly_named" if share > 0.5 else "partly_named" if share > 0.3 else "barely_named"


def _opens_with_another(text: str, labels: list[str], question: str) -> bool:
    """Whether the reply starts with another name by itself, or puts one in the question's blank."""
    if len(pieces := statements(text)) < 2 or labels[0][0].islower():
        return False
    lead = re.search(r"(\w+(?: [a-z]{1,3})?) \[MASK\]", question)
    for number, piece in enumerate(pieces):
        statement = Reply(piece, question)
        if any(appears(statement, label) for label in labels):
            return False
        slot = re.search(rf"{lead[1]}(?: in)? \W*(\w+(?: [A-Z]\w+)*)", piece) if lead else None
        if filled := slot or (None if number else _BARE_NAME.fullmatch(piece)):
            rival = Reply(filled[1], question)
            is_wider = stems_of(filled[1]) in REGIONS and stems_of(labels[0]) not in REGIONS
            is_alike = filled[1][0].isdigit() == labels[0][0].isdigit()
            if all(map(rival.is_name, range(len(rival.terms)))) and is_alike and not is_wider:
                return not any(map(statement.is_negated, range(len(statement.terms))))
    return False
