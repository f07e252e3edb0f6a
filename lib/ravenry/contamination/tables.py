"""The tables of a result.

In `items`, `longest`, `coverage` and `spans` are the exact overlaps of its `text`. `pairs` has each verbatim leak with
its best source, and up to three accepted and three doubtful wordings of each other item.

With `--clean-corpus`, `corpus_files` has a row per file, with its `copy` and what was `removed`, `kept` and
`unchecked`.

`clean/NAME/` has each of a benchmark's files without its flagged items, in its own format, as UTF-8 and not compressed.
A table becomes Parquet, and an Inspect log a data set in JSON Lines.
"""

from ravenry.contamination.method.findings import (
    CLEAN,
    PARTIAL,
    QUESTION,
    QUESTION_AND_ANSWER,
    REJECTED,
    REWORDED,
    SHARED,
)
from ravenry.contract.overlaps import OVERLAP_COLUMNS
from ravenry.contract.rewordings import pairs_table
from ravenry.contract.tables import (
    CATEGORY,
    FLAG,
    GROUP,
    INTEGER,
    NAME,
    OWN_ID,
    REAL,
    SOURCE_META,
    TEXT,
    TEXTS,
    Column,
    Sources,
    Table,
)
from ravenry.corpus.places import SOURCE_TYPE

_ITEM = {"benchmark": CATEGORY, "item": Column(INTEGER, kind="name", help="Its number, from 0."), "id": OWN_ID}
_MEANINGS = {
    QUESTION_AND_ANSWER: "Flagged: the corpus has the question, with its answer after it.",
    QUESTION: "Flagged: the corpus has the question.",
    REWORDED: "Flagged: the corpus has the question in other words or in another language.",
    REJECTED: "Kept: the corpus has its wording, and a reviewer rejected that flag.",
    PARTIAL: "Kept: the corpus has only a fragment of it, or only its passage or its answer.",
    SHARED: "Kept: the corpus has only wording that many items or many documents share.",
    CLEAN: "Kept: it was not found in the corpus.",
}
_VERDICT = CATEGORY._replace(labels={QUESTION_AND_ANSWER: "question and answer"}, meanings=_MEANINGS)
_GRADE = {"verdict": _VERDICT, "score": Column(REAL, help="How much of the item was found, from 0 to 1.")}

ITEMS = Table(
    "items",
    {
        **_ITEM,
        "file": TEXT,
        "line": INTEGER,
        "text": TEXT,
        "contaminated": Column(FLAG, "Flagged"),
        **OVERLAP_COLUMNS,
        **_GRADE,
        "part": Column(TEXT, "Part found", "name", "What was found of it: its question, passage, answer or text."),
        "source": Column(SOURCE_TYPE, help="The best place that holds that part."),
        "found_in": Column(INTEGER, "Documents", help="How many documents hold it."),
        "cause": Column(TEXT, "Shared cause", "name", "Items that were found for one reason have the same one."),
        **dict.fromkeys(("question", "passage"), TEXT),
        "choices": TEXTS,
        "answer": TEXT,
    },
    about="A row per item of a benchmark.",
    listed="benchmark item id text contaminated verdict score found_in",
    key=["benchmark", "item", "text"],
    details="choices answer part cause",
    order="-score",
    sources=[
        Sources("excerpt.match", "source", around="excerpt.text", label="verdict"),
        Sources("text", "sources", within="spans"),
    ],
    parts=["documents", "pairs"],
    traced="text",
)
DOCUMENTS = Table(
    "documents",
    {
        **_ITEM,
        **dict.fromkeys(("file", "document"), NAME),
        **dict.fromkeys(("row", "line"), INTEGER),
        **_GRADE,
        "meta": SOURCE_META,
        "group": GROUP,
    },
    about="A row per flagged item and document that holds it.",
    listed="benchmark item id file document meta verdict score",
    sources=[Sources(label="verdict")],
)
PAIRS = pairs_table(_ITEM)
GROUPS = Table(
    "groups",
    {"benchmark": CATEGORY, "group": GROUP, "items": Column(INTEGER, "Flagged items"), "documents": INTEGER},
    about="A row per benchmark and group of documents.",
    listed="benchmark group items documents",
    order="-items",
)
CORPUS_COUNTS = "documents", "removed", "kept", "unchecked", "removed_lines"
CORPUS_FILES = Table("corpus_files", {"file": TEXT, "copy": TEXT, **dict.fromkeys(CORPUS_COUNTS, INTEGER)})
