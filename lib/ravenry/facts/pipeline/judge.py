"""A model's second opinion on short answers."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ravenry.facts.config import SHORT_TYPES
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.grading.true_false import stance
from ravenry.facts.tables import MASK, VERDICTS
from ravenry.models.config import Decoding
from ravenry.models.interface import Answer, Request
from ravenry.models.model import Model
from ravenry.runtime.record import Run

OUTCOMES = ("yes", "no", "unparsed", "failed")
_DECODING = Decoding(max_new_tokens=16)
_PROMPT = (
    "Decide whether a reply to a question conveys a known fact. Another wording or name for the same thing counts. "
    "If several answers are true, one of them is enough.\n\n"
    "Question: {question}\nFact: {fact}\nTrue answers: {answers}\nReply: {reply}\n\n"
    "Does the reply convey the fact? Say Yes or No."
)


def add_judgements(model: Model, verdicts: pa.Table, run: Run) -> pa.Table:
    """Fill the column `judge` for each short answer that is not an abstention."""
    rows = verdicts.to_pylist()
    asked = {
        at: row for at, row in enumerate(rows) if row["answer_type"] in SHORT_TYPES and row["verdict"] != "abstain"
    }
    answers = model.generate([Request(_prompt(row), _DECODING) for row in asked.values()])
    outcomes = dict(zip(asked, map(_outcome, answers), strict=True))
    if unparsed := Counter(outcomes.values())["unparsed"]:
        run.skip({"unparsed_judgements": unparsed}, "The judge said neither Yes nor No", "Its accuracy omits these.")
    column = pa.array([outcomes.get(at) for at in range(len(rows))], pa.string())
    return verdicts.set_column(VERDICTS.get_field_index("judge"), "judge", column)


def _prompt(row: Mapping[str, Any]) -> str:
    question, answers = row["question"], row["answers"]
    filled = question.replace(MASK, answers[0]) if MASK in question else f"{question} {answers[0]}"
    reply = " ".join(row["predicted"].split())
    return _PROMPT.format(question=question, fact=row["statement"] or filled, answers="; ".join(answers), reply=reply)


def _outcome(answer: Answer) -> str:
    if answer.status == "failed":
        return "failed"
    said = stance(Reply(answer.text or ""))
    return "unparsed" if said is None or said.true is None else "yes" if said.true else "no"
