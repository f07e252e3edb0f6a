"""From a reply to a verdict, with the name of the rule that gave it.

The rules leave out a reply's reasoning, its footnotes, and whatever it strikes out or takes back. If it marks an
answer, with a box, a JSON field or words such as *Final answer:*, the last such answer is graded. Otherwise a short
answer is sought in the whole reply, and a choice or a truth value in a bare opening, bold text, what follows *it is* or
*I think*, or else the first statements.

Words match whole, without case, accents, articles or plural endings. `L.A.` is `LA`, and `C++` is not `C`. Dates and
numbers match by value, and a date such as 3/4/1879 may be read either way.

- A reply abstains if it states ignorance, or has *sorry*, *unknown* or the like, with no answer beside it. So does one
  that the server refused or blocked.
- For a statement, the first verdict word decides, and a negation flips it. A bare *not* means false.
- For a choice, a stated letter selects by position. Otherwise exactly one choice must be named and not denied.
- A reply is *invalid*, which is a kind of incorrect, if it is empty, has both truth values or neither, picks no one
  choice, or has no year where the answer is one. A statement that is asserted in other words is called true.

A reply is *unsettled* if it has no verdict word or both, names no choice or several, has at most half of a true
answer's words, gives it only beside another name, has a name inside it (*John Quincy Adams* for John Adams), or may
paraphrase a true answer that is a phrase. It is presumed incorrect, unless its rule is `partly_named`, `middle_name` or
`restated`.
"""

from __future__ import annotations

import re

from ravenry.facts.method.grading.abstention import offers_answer, without_doubts
from ravenry.facts.method.grading.choices import grade_choice, letter_in, picked
from ravenry.facts.method.grading.final_answer import likely_answers, marked_answers, spoken, statements
from ravenry.facts.method.grading.labels import corrected
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.grading.short import grade_short
from ravenry.facts.method.grading.true_false import VERDICT_WORDS, grade_true_false, said
from ravenry.facts.method.grading.values import has_value, respelled
from ravenry.facts.method.grading.verdicts import Asked, Verdict

_SEVERAL = ("both_verdicts", "several_choices", "list_of_guesses")
_PLAIN_PICKS = ("verdict_word", "negated_verdict_word", "choice_named", "choice_letter")
_ONLY_ECHOES = re.compile(r"(?i)(?:no|sorry),|.*\bcould be\b.*\bcould be\b.*")
"""Beside a statement of ignorance, these give no answer."""
_GLUED = re.compile(r"\b(?:[a-z]{2,}|The)(?=[A-Z][A-Za-z]|\d\d|\d [a-z])|\d{4}(?=[a-z]{2})")
_GLUED_FOOTNOTE = re.compile(r"(?:(?<=[A-Za-z]{3})|(?<=\b(?:1\d|20)\d\d))[1-9]{1,2}(?=\.(?!\d))")
"""Pasted replies lose the spaces around bold text, and their footnotes become digits: `in19971.`"""


def grade(asked: Asked, predicted: str, typos: int = 0) -> Verdict:
    """Grade one reply. `typos` is the most wrong letters to forgive in a name."""
    if verdict := _verbatim(asked, predicted):
        return verdict
    text = spoken(predicted, asked.question)
    if verdict := _verbatim(asked, text):
        return verdict
    if not any(map(str.isalnum, text)):
        return Verdict.malformed("empty")
    verdict = _graded(asked, text)
    for label in (*asked.answers, *asked.choices) if typos and verdict.rule in ("answer_absent", "no_choice") else ():
        if (mended := corrected(Reply(text), label, typos)) and not (again := _graded(asked, mended)).invalid:
            return again._replace(rule="misspelled") if again.verdict == "correct" else again
    return verdict


def gives_answer(asked: Asked, predicted: str) -> bool:
    """Whether the beginning of a reply already holds an answer, right or wrong, or an abstention."""
    verdict = grade(asked, predicted)
    if verdict.verdict != "incorrect" or verdict.rule in (*_PLAIN_PICKS, "other_answer", "list_of_guesses"):
        return True
    return asked.is_short and any(
        offers_answer(own, asked.question) for own in statements(spoken(predicted, asked.question))
    )


def _verbatim(asked: Asked, text: str) -> Verdict | None:
    """The verdict of a reply that is nothing but a true answer, a choice or a verdict word."""
    if asked.answer_type == "binary_answer":
        true = VERDICT_WORDS.get(text.removesuffix(".").lower())
        return None if true is None else said(asked, true, "verdict_word")
    if asked.answer_type == "multi_choices":
        return picked(asked, asked.choices.index(text), "choice_named") if text in asked.choices else None
    return Verdict.of(True, "answer_named") if text.casefold() in map(str.casefold, asked.answers) else None


def _graded(asked: Asked, text: str) -> Verdict:
    """What the reply marks as its answer decides. Otherwise it is read without its doubts."""
    for marked in marked_answers(text):
        verdict = _beside_doubts(asked, marked, firm=True)
        if verdict.verdict != "incorrect" or verdict.rule in (*_PLAIN_PICKS, *_SEVERAL):
            return verdict
        if asked.answer_type == "single_answer" and offers_answer(marked, asked.question):
            is_mentioned = _compared(asked, text).verdict == "correct"
            return Verdict.of(False, "other_answer") if is_mentioned else verdict
    return _beside_doubts(asked, text, firm=False)


def _beside_doubts(asked: Asked, text: str, *, firm: bool) -> Verdict:
    rest, doubt = without_doubts(text, asked.answers)
    if doubt and not rest:
        return Verdict.abstention(doubt)
    if asked.answer_type == "multi_choices" and isinstance(listed := letter_in(rest, asked.choices), Verdict):
        return listed
    places = [] if asked.is_short else [rest, *likely_answers(rest)] if firm else list(likely_answers(rest))
    verdicts = (_compared(asked, place) for place in places)
    if firm and asked.is_short:
        rest = next(iter(statements(rest)), "")
    verdict = next((own for own in verdicts if own.rule in _PLAIN_PICKS), None) or _compared(asked, rest)
    if doubt == "stated_ignorance" and _ONLY_ECHOES.fullmatch(rest):
        return Verdict.abstention(doubt)
    if not doubt or verdict.rule in _PLAIN_PICKS or (asked.is_short and verdict.verdict == "correct"):
        return verdict
    is_answer = asked.is_short and verdict.rule not in _SEVERAL and offers_answer(rest, asked.question)
    return verdict if is_answer or (verdict.rule == "bare_negation" and len(rest) < 5) else Verdict.abstention(doubt)


def _compared(asked: Asked, text: str) -> Verdict:
    if asked.answer_type == "binary_answer":
        return grade_true_false(text, asked)
    if asked.answer_type == "multi_choices":
        if (letter := letter_in(text, asked.choices)) is not None:
            return letter if isinstance(letter, Verdict) else picked(asked, letter, "choice_letter")
    elif text.count(" ") > 3 and not any(map(_looks_glued, (*asked.answers, *asked.aliases))):
        text = _unglued(text)
    if any(map(has_value, (*asked.answers, *asked.aliases))):
        lists = ([respelled(label) for label in labels] for labels in asked[2:])
        asked = Asked(asked.answer_type, respelled(asked.question), *lists)
        text = respelled(text, " ".join(asked.answers))
    return grade_choice(text, asked) if asked.answer_type == "multi_choices" else grade_short(text, asked)


def _unglued(text: str) -> str:
    return _GLUED_FOOTNOTE.sub("", _GLUED.sub(r"\g<0> ", text))


def _looks_glued(label: str) -> bool:
    """Whether mending a reply would break this label, as it would BRCA1, inside a sentence or at its end."""
    sentence = f"{label} and {label}."
    return _unglued(sentence) != sentence
