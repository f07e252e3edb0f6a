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


_ENTITY_ID = Column(TEXT, help="The entity's id in the graph.")
_TRIPLE = {"relation": CATEGORY, "subject_id": _ENTITY_ID, "subject": NAME, "object_id": _ENTITY_ID, "object": NAME}
_ID = Column(TEXT, help="The question's id.")
_GENERATOR = CATEGORY._replace(help="What worded the question: a template, or a model by `masking` or `qa`.")
_ALIASES = Column(TEXTS, help="Other names that count as the right answer.")
_KIND = Column(TEXT, help="The question's form: `blank`, `wh_question` or `true_false`.")
_ASKED = {"generator": _GENERATOR._replace(kind=None), "relation": TEXT, "kind": _KIND}
_QUESTION = {
    "id": _ID,
    "generator": _GENERATOR,
    "relation": CATEGORY,
    "answer_type": Column(TEXT, "Type", "category"),
    "question": TEXT,
    "choices": Column(TEXTS, help="Those of a multiple-choice question, in the order in which they are offered."),
    "answers": Column(TEXTS, "Right answers"),
    "aliases": _ALIASES,
    "subject_id": _ENTITY_ID,
    "subject": TEXT,
    "object_ids": Column(TEXTS, help="The ids of `objects` in the graph."),
    "objects": Column(TEXTS, help="The true objects that it is about, also where it is a false statement."),
    "false_object": Column(TEXT, help="In a false statement, what stands in the place of the true object."),
    "statement": Column(TEXT, help="The fact as a sentence, with its true object."),
    "triple_ids": Column(TEXTS, help="The ids that the graph gave its triples.", added="0.2.0"),
}
_REPLY = "model relation answer_type context question answers predicted"
_KEY = ["id", "generator", "answer_type", "context", "question"]
_NOT_IN_VERDICTS = ("system", "prompt", "reasoning", "status", "detail")

RELATIONS = Table(
    "relations",
    {
        "relation": TEXT,
        "template": Column(TEXT, help="A sentence with `[X]` for the subject and `[Y]` for the object."),
        "label": Column(TEXT, help="The relation's name in words."),
        "type": Column(TEXT, help="How many subjects go with how many objects: `1-1`, `N-1` or `N-M`."),
    },
    about="A row per relation of the graph.",
)
TRIPLES = Table(
    "triples",
    {
        **_TRIPLE,
        "aliases": Column(TEXTS, help="The object's other names."),
        "evidence": Column(TEXT, help="A text that states the fact."),
        "position": Column(INTEGER, help="It gives the triples' order in the graph."),
        "id": OWN_ID,
    },
    about="A row per fact of the graph.",
    listed="relation subject object",
)
QUESTIONS = Table(
    "questions",
    {
        **_QUESTION,
        "relevance": Column(TEXT, help="A context: the triple's evidence."),
        "irrelevance": Column(TEXT, help="A context: the evidence for an unrelated triple."),
        "antifactual": Column(TEXT, help="A context: the triple's evidence, with a false object."),
        "antifactual_object": Column(TEXT, help="The false object in `antifactual`."),
    },
    about="A row per question.",
    listed="relation answer_type generator question answers choices",
)
REJECTED = Table(
    "rejected",
    {
        **_TRIPLE,
        "reason": CATEGORY._replace(help="Why it was left out."),
        "text": Column(TEXT, "The model wrote"),
        "id": OWN_ID,
    },
    about="A row per question that was left out.",
    listed="id relation subject object text reason",
)
ANSWERS = Table(
    "answers",
    {
        "model": CATEGORY,
        "context": CATEGORY._replace(help="What stood before the question."),
        **_QUESTION,
        "system": Column(TEXT, help="The system message."),
        "prompt": Column(TEXT, help="The question as the model got it, with any context."),
        "predicted": Column(TEXT, "Reply"),
        "reasoning": REASONING,
        "status": STATUS,
        "detail": Column(TEXT, "What went wrong"),
        "logprobs": Column(pa.list_(REAL), help="Under `--method likelihood`, the log-probability of each choice."),
        "position": Column(INTEGER, help="Sort by it to get the answers in their order."),
    },
    about="A row per model and question.",
    listed=f"{_REPLY} status",
    key=_KEY,
)
VERDICTS = Table(
    "verdicts",
    {
        **{name: column for name, column in ANSWERS.columns.items() if name not in _NOT_IN_VERDICTS},
        "verdict": CATEGORY._replace(help="`correct`, `incorrect` or `abstain`."),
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
        "size": Column(INTEGER, help="How many answers were graded."),
        **dict.fromkeys(COUNTS, Column(INTEGER, help="How many have this verdict.")),
        **dict.fromkeys(FLAGS, Column(INTEGER, help="How many are marked so in `verdicts`.")),
        "precision": Column(REAL, help="The percentage of the given answers that are correct."),
        "recall": Column(REAL, help="The percentage of all questions that were answered correctly."),
        "f1": Column(REAL, help="The harmonic mean of precision and recall."),
        "invalid_ratio": Column(REAL, help="The percentage of the replies that have the wrong form."),
        **dict.fromkeys((f"{rate}_interval" for rate in RATES), Column(pa.list_(REAL), help="Its two 95% bounds.")),
    },
    about="A row per model and grouping. A facet that is missing is pooled.",
)
DIVERSITY = Table(
    "diversity",
    {
        **_ASKED,
        "id": _ID,
        "question": TEXT,
        "self_bleu": Column(REAL, help="Its BLEU against the others of its generator, relation and kind."),
    },
    about="A row per question.",
)
SIMILARITY = Table(
    "similarity",
    {
        "id": _ID,
        **_ASKED,
        "question": TEXT,
        "template_question": TEXT,
        "bert_score": Column(REAL, help="How close the two are in meaning. 1 is the same."),
    },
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
