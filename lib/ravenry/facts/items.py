"""The tables as people see them."""

from ravenry.contract.items import MODEL, STATUS, Column, ItemTable

_RELATION = Column("relation", "Relation", "category")
_TYPE = Column("answer_type", "Type", "category")
_CONTEXT = Column("context", "Context", "category", "What stood before the question.")
_ASKED = [Column("question", "Question", "text"), Column("answers", "Right answers", "text")]
_REPLY = [MODEL, _RELATION, _TYPE, _CONTEXT, *_ASKED, Column("predicted", "Reply", "text")]
_TRIPLE = [_RELATION, Column("subject", "Subject", "name"), Column("object", "Object", "name")]
_KEY = ["id", "generator", "answer_type", "context", "question"]

TRIPLES = ItemTable("triples", "Triples", "A row per fact of the graph.", _TRIPLE)
QUESTIONS = ItemTable(
    "questions",
    "Questions",
    "A row per question.",
    [_RELATION, _TYPE, Column("generator", "Generator", "category"), *_ASKED, Column("choices", "Choices", "text")],
)
REJECTED = ItemTable(
    "rejected",
    "Rejected",
    "A row per question that was left out.",
    [*_TRIPLE, Column("reason", "Reason", "category"), Column("text", "Text", "text")],
)
ANSWERS = ItemTable("answers", "Answers", "A row per model and question.", [*_REPLY, STATUS], key=_KEY)
VERDICTS = ItemTable(
    "verdicts",
    "Verdicts",
    "A row per answer that was graded.",
    [*_REPLY, Column("verdict", "Verdict", "category")],
    key=_KEY,
)
FAILED = ItemTable(
    "failed",
    "Failed requests",
    "A row per request that got no answer to grade.",
    [MODEL, _RELATION, *_ASKED, Column("detail", "What went wrong", "text")],
)
