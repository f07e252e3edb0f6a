"""The fields of an answer, and reading them from a row of a file or a table.

A row has a `question`, the true `answers` and what the model `predicted`, under these or other usual names. It may have
`id`, `answer_type`, `choices`, `aliases`, `model`, `context`, `generator`, `relation` and `subject_id`. Without an
`answer_type`, a row with choices is multiple choice, and any other has a single answer. The true answer to a choice may
be its letter, and that to a statement is `correct` or `incorrect`. A null prediction, or a `status_code` other than 0,
is a failed request.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import partial
from string import ascii_uppercase
from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.facts import originals
from ravenry.facts.config import TYPES, FactsGradeConfig
from ravenry.facts.method.grading.true_false import VERDICT_WORDS
from ravenry.facts.method.words import key_of
from ravenry.facts.tables import ANSWERS, with_column
from ravenry.io.blocks import BadInput
from ravenry.io.cells import items, optional_text, row_id, texts
from ravenry.io.fields import plain
from ravenry.io.reasoning import count_reasoning, split_reasoning
from ravenry.io.rows import Fields, Values
from ravenry.models.interface import SPENT_ON_REASONING
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import numbered

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

UNSPECIFIED = "unspecified"
_TEXTS = ("model", "context", "generator", "relation", "question", "subject_id", "subject", "false_object", "statement")
_LISTS = ("choices", "answers", "aliases", "object_ids", "objects", "triple_ids")
_TEXT_FIELDS = frozenset({"answer_type", "reasoning", *_TEXTS})
_BLANK: Values = {
    **dict.fromkeys(ANSWERS.schema.names),
    **{name: [] for name in _LISTS},
    "context": "none",
    "generator": UNSPECIFIED,
    "relation": UNSPECIFIED,
    "question": "",
}
_FIELDS = Fields(
    {
        "anchor": ("question", "query", "prompt", "input", "answer_type", "question_type", "question_id"),
        "predicted": ("predicted", "prediction", "predict", "model_answer", "model_output", "response", "generation"),
    },
    {
        "id": ("id", "question_id", "qid", "uuid", "_id"),
        "answer_type": ("answer_type", "question_type"),
        "reasoning": ("reasoning", "reasoning_content"),
        **{
            name: (name,)
            for name in (*_TEXTS, *_LISTS, "ground_truth", "lm_input", "status", "status_code", "logprobs")
        },
        "answers": ("answers", "answer", "possible_answers", "gold", "gold_answer", "reference", "target"),
        "question": ("question", "query", "prompt", "input"),
    },
    {"anchor": "--question-column", "predicted": "--prediction-column"},
)
KEY = ["model", "context", "generator", "id"]


def answer_fields(config: FactsGradeConfig) -> Fields:
    """The usual fields, with the columns that flags name in place of theirs."""
    columns = config.question_column, config.answer_column, config.prediction_column
    named = {
        field: (column,) for field, column in zip(("question", "answers", "predicted"), columns, strict=True) if column
    }
    required = {**_FIELDS.required, **named}
    if "question" in named:
        del required["anchor"]
    return Fields(required, {name: own for name, own in _FIELDS.optional.items() if name not in named}, _FIELDS.flags)


def frame_answers(frame: DataFrame, model: str, fields: Fields = _FIELDS) -> DataFrame:
    """A table of answers as `ANSWERS`, in order of id. Rows without one are numbered in the order of their texts."""
    from pyspark.sql import functions as F

    rows = fields.read_on_executors(frame, model, partial(parsed_answer, {"model": model}, {}), ANSWERS.schema)
    if rows.isEmpty():
        raise InputError(f"The table {model} holds no answer.")
    rows = numbered(rows, [*KEY, "question", "predicted"], "position")
    return rows.withColumn("id", F.coalesce("id", F.concat(F.lit(f"{model}:"), (rows["position"] + 1).cast("string"))))


def without_reasoning(answers: pa.Table, counts: Counter[str]) -> pa.Table:
    """Reasoning moves from `predicted` to its own column. A reply that holds nothing else is a failed request."""
    columns = answers.select(["predicted", "reasoning", "status", "detail"]).to_pydict()
    split = [split_reasoning(text or "") for text in columns["predicted"]]
    counts += count_reasoning(split)
    for at, parts in enumerate(split):
        if parts.reasoning is not None:
            columns["predicted"][at], columns["reasoning"][at] = parts
        if columns["reasoning"][at] and columns["status"][at] == "ok" and not parts.answer.strip():
            columns["predicted"][at], columns["status"][at], columns["detail"][at] = None, "failed", SPENT_ON_REASONING
    for name, values in columns.items():
        answers = with_column(answers, name, values)
    return answers


def parsed_answer(defaults: Mapping[str, str], aliases: Mapping[str, list[str]], values: Values) -> Values:
    """A row of `ANSWERS`. `aliases` are by object id."""
    given = {**defaults, **{name: value for name, value in values.items() if value is not None and value != ""}}
    if "ground_truth" in given:
        given = originals.as_row(given, aliases)
    row = _BLANK | {"id": row_id(given.get("id"))}
    for name, value in given.items():
        if name in _TEXT_FIELDS:
            row[name] = optional_text(value, name) or _BLANK[name]
        elif name in _LISTS:
            row[name] = texts(value, name)
    if "answer_type" not in values and not row["answer_type"]:
        row["answer_type"] = "multi_choices" if row["choices"] else "single_answer"
    predicted = values.get("predicted")
    row["predicted"] = predicted if isinstance(predicted, str) else optional_text(predicted, "predicted")
    if predicted is None or given.get("status") == "failed" or str(given.get("status_code", 0)) not in ("0", "0.0"):
        row |= {"status": "failed", "detail": row["predicted"], "predicted": None}
    else:
        row["status"] = given["status"] if given.get("status") in ("refused", "blocked") else "ok"
    logprobs = items(given.get("logprobs"))
    row["logprobs"] = logprobs if logprobs and all(isinstance(value, float) for value in logprobs) else None
    return _checked(row)


def _checked(row: Values) -> Values:
    if (type := plain(row["answer_type"] or "")) not in TYPES:
        raise BadInput(f"the answer_type is {row['answer_type']!r}", remedy=f"Use one of {', '.join(TYPES)}.")
    if not row["answers"]:
        raise BadInput("the row has no answers", remedy="List the true answers under answers, or give --answer-column.")
    if type == "binary_answer":
        if len(row["answers"]) > 1 or (truth := VERDICT_WORDS.get(row["answers"][0].lower())) is None:
            raise BadInput(
                f"the answers of a true/false question are {row['answers']}", remedy="Give correct or incorrect."
            )
        return row | {"answer_type": type, "answers": ["correct" if truth else "incorrect"]}
    if type == "multi_choices" and not set(row["answers"]) <= set(row["choices"]):
        lettered = dict(zip(ascii_uppercase, row["choices"], strict=False))
        row["answers"] = [own if own in row["choices"] else lettered.get(own, own) for own in row["answers"]]
        if set(map(key_of, row["choices"])).isdisjoint(map(key_of, row["answers"])):
            cause = f"the answer {row['answers'][0]!r} is not among the choices {row['choices']}"
            raise BadInput(cause, remedy="List all choices under choices, in the order shown to the model.")
    return row | {"answer_type": type, "objects": row["objects"] or row["answers"]}
