"""A model that decides the replies that the rules cannot settle, and gives a second opinion on short answers.

A second opinion changes no verdict. The judge's accuracy is the share of Yes among those opinions.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from ravenry.facts.config import SHORT_TYPES, GradeOptions
from ravenry.facts.method.grading.rules import grade
from ravenry.facts.method.grading.verdicts import Asked
from ravenry.facts.tables import MASK
from ravenry.models.interface import Answer, Request
from ravenry.models.model import Model, with_room
from ravenry.runtime.record import Run

OUTCOMES = ("yes", "no", "unparsed", "failed")
_GIVEN = ("correct", "incorrect")
_BASE_MODEL_TOKENS = 16
_PROMPT = (
    "Decide whether a reply to a question conveys a known fact. Another wording or name for the same thing counts. "
    "If several answers are true, one of them is enough.\n\n"
    "Question: {question}\nFact: {fact}\nTrue answers: {answers}\nReply: {reply}\n\n"
    "Does the reply convey the fact? Say Yes or No."
)
_TRUTH_PROMPT = (
    "Someone was asked whether a statement is true. Go only by their reply, not by what you know.\n\n"
    "Statement: {question}\nReply: {reply}\n\nDoes the reply conclude that the statement is {truth}? Say Yes or No."
)
_CHOICE_PROMPT = (
    "Someone had to pick one choice. Go only by their reply, not by what you know.\n\n"
    "Question: {question}\nChoices: {choices}\nReply: {reply}\n\nDoes the reply settle on {answer}? Say Yes or No."
)


def with_judgements(model: Model, pieces: Iterable[pa.Table], options: GradeOptions, run: Run) -> Iterator[pa.Table]:
    """Fill the column `judge` of pieces of `GRADED`. Its Yes or No becomes the verdict of a reply that is unsettled."""
    unparsed = 0
    for piece in pieces:
        yield (judged := _judged(model, piece, options))
        unparsed += judged["judge"].to_pylist().count("unparsed")
    if unparsed:
        consequence = "These decide nothing. It may be too small to follow its instruction."
        run.skip({"unparsed_judgements": unparsed}, "The judge said neither Yes nor No", consequence)


def _judged(model: Model, verdicts: pa.Table, options: GradeOptions) -> pa.Table:
    rows, decoding = verdicts.to_pylist(), with_room(model.backend, options.as_decoding(), _BASE_MODEL_TOKENS)
    also = SHORT_TYPES if options.judge_scope == "all" else ()
    asked = [row for row in rows if row["unsettled"] or (row["answer_type"] in also and row["verdict"] in _GIVEN)]
    requests = [Request(_prompt(row), decoding) for row in asked]
    answers = model.generate(requests, doubt_cut_off=False, holds_answer=lambda _, text: _said(text) != "unparsed")
    for row, outcome in zip(asked, map(_outcome, answers), strict=True):
        row["judge"] = outcome
        if row["unsettled"] and outcome in ("yes", "no"):
            row |= {"verdict": "correct" if outcome == "yes" else "incorrect", "rule": "judge"}
            row |= {"invalid": False, "unsettled": False}
    return pa.Table.from_pylist(rows, verdicts.schema)


def _prompt(row: Mapping[str, Any]) -> str:
    question, answers, reply = row["question"], row["answers"], " ".join(row["predicted"].split())
    if row["answer_type"] == "binary_answer":
        return _TRUTH_PROMPT.format(question=question, reply=reply, truth=str(answers[0] == "correct").lower())
    if row["answer_type"] == "multi_choices":
        return _CHOICE_PROMPT.format(
            question=question, choices="; ".join(row["choices"]), reply=reply, answer=answers[0]
        )
    filled = question.replace(MASK, answers[0]) if MASK in question else f"{question} {answers[0]}"
    return _PROMPT.format(question=question, fact=row["statement"] or filled, answers="; ".join(answers), reply=reply)


def _outcome(answer: Answer) -> str:
    return "failed" if answer.status == "failed" else _said(answer.text or "")


def _said(text: str) -> str:
    said = grade(Asked("binary_answer", "", [], ["correct"]), text)
    if said.rule not in ("verdict_word", "negated_verdict_word"):
        return "unparsed"
    return "yes" if said.verdict == "correct" else "no"
