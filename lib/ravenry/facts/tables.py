"""The tables that the steps hand to one another."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from ravenry.contract.result import Result
from ravenry.contract.tables import (
    CATEGORY,
    FLAG,
    INTEGER,
    NAME,
    OWN_ID,
    REAL,
    REASONING,
    STATUS,
    TEXT,
    TEXTS,
    Column,
    Table,
)
from ravenry.runtime.record import Run
from ravenry.runtime.results import TABLES_FORMAT

FORMAT = 1
"""The tables that pass between its steps: `tables_format` in `summary.json`."""
VERSION = {TABLES_FORMAT: FORMAT}
"""Goes into every `summary.json`."""
MASK = "[MASK]"
FACETS = ("context", "generator", "relation", "answer_type")
COUNTS, FLAGS, RATES = ["correct", "incorrect", "abstain"], ["invalid", "unsettled"], ("precision", "recall", "f1")


def _texts(names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names.split(), TEXT)


_TRIPLE = {"relation": CATEGORY, "subject_id": TEXT, "subject": NAME, "object_id": TEXT, "object": NAME}
_QUESTION = {
    "id": TEXT,
    **dict.fromkeys(("generator", "relation"), CATEGORY),
    "answer_type": Column(TEXT, "Type", "category"),
    "question": TEXT,
    "choices": TEXTS,
    "answers": Column(TEXTS, "Right answers"),
    "aliases": TEXTS,
    **_texts("subject_id subject"),
    "object_ids": TEXTS,
    "objects": Column(TEXTS, help="The true objects that it is about, also where it is a false statement."),
    **_texts("false_object statement"),
    "triple_ids": Column(TEXTS, help="The ids that the graph gave its triples.", added="0.2.0"),
}
_REPLY = "model relation answer_type context question answers predicted"
_KEY = ["id", "generator", "answer_type", "context", "question"]
_NOT_IN_VERDICTS = ("system", "prompt", "reasoning", "status", "detail")

RELATIONS = Table("relations", _texts("relation template label type"), about="A row per relation of the graph.")
TRIPLES = Table(
    "triples",
    {**_TRIPLE, "aliases": TEXTS, "evidence": TEXT, "position": INTEGER, "id": OWN_ID},
    about="A row per fact of the graph.",
    listed="relation subject object",
)
QUESTIONS = Table(
    "questions",
    {**_QUESTION, **_texts("relevance irrelevance antifactual antifactual_object")},
    about="A row per question.",
    listed="relation answer_type generator question answers choices",
)
REJECTED = Table(
    "rejected",
    {**_TRIPLE, "reason": CATEGORY, "text": Column(TEXT, "The model wrote"), "id": OWN_ID},
    about="A row per question that was left out.",
    listed="id relation subject object text reason",
)
ANSWERS = Table(
    "answers",
    {
        "model": CATEGORY,
        "context": CATEGORY._replace(help="What stood before the question."),
        **_QUESTION,
        **_texts("system prompt"),
        "predicted": Column(TEXT, "Reply"),
        "reasoning": REASONING,
        "status": STATUS,
        "detail": Column(TEXT, "What went wrong"),
        "logprobs": pa.list_(REAL),
        "position": INTEGER,
    },
    about="A row per model and question.",
    listed=f"{_REPLY} status",
    key=_KEY,
)
VERDICTS = Table(
    "verdicts",
    {
        **{name: column for name, column in ANSWERS.columns.items() if name not in _NOT_IN_VERDICTS},
        "verdict": CATEGORY,
        "invalid": Column(FLAG, help="Whether it is incorrect because the reply has the wrong form."),
        "rule": Column(TEXT, help="What decided the verdict. The report explains each rule."),
        "judge": Column(TEXT, help="What the judge said, if it was asked."),
        "unsettled": Column(FLAG, help="Whether the rules could only presume the verdict.", added="0.2.0"),
    },
    about="A row per answer that was graded.",
    listed=f"{_REPLY} verdict",
    key=_KEY,
)
FAILED = Table(
    "failed",
    ANSWERS.columns,
    "Failed requests",
    "A row per request that got no answer to grade.",
    listed="model relation question answers detail",
)
SCORES = Table(
    "scores",
    {
        **dict.fromkeys(("model", *FACETS), CATEGORY),
        **dict.fromkeys(("size", *COUNTS, *FLAGS), INTEGER),
        **dict.fromkeys((*RATES, "invalid_ratio"), REAL),
        **dict.fromkeys((f"{rate}_interval" for rate in RATES), pa.list_(REAL)),
    },
    about="A row per model and grouping. A facet that is missing is pooled.",
)
DIVERSITY = Table(
    "diversity", {**_texts("generator relation kind id question"), "self_bleu": REAL}, about="A row per question."
)
SIMILARITY = Table(
    "similarity",
    {**_texts("id generator relation kind question template_question"), "bert_score": REAL},
    about="A row per masking question, with the template question that it rewords.",
)
GRADED = pa.schema(
    [
        *ANSWERS.schema,
        *(field for field in VERDICTS.schema if field.name not in ANSWERS.columns),
        pa.field("pick", pa.int64()),
    ]
)
"""Every answer while it is graded. A failed request has no verdict."""


def with_column(table: pa.Table, name: str, values: Sequence[object]) -> pa.Table:
    """The table with other values in one of its columns."""
    field = table.schema.field(name)
    return table.set_column(table.schema.get_field_index(name), field, pa.array(values, field.type))


def note_step(step: Result, run: Run, warnings: bool = True) -> None:
    """Record an earlier step as an input, and repeat its `warnings` if they bear on the new result too."""
    run.inputs[step.folder] = {name: step.record.get(name) for name in ("job", "started", "seeds")}
    if warnings:
        run.carry_warnings(step.record)
