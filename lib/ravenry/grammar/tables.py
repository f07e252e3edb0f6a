"""The tables that the grammar jobs write."""

import pyarrow as pa

from ravenry.contract.tables import CATEGORY, FLAG, INTEGER, OWN_ID, REAL, TEXT, TEXTS, Column, Table
from ravenry.runtime.results import TABLES_FORMAT

FORMAT = 1
"""The tables that pass between its steps: `tables_format` in `summary.json`."""
VERSION = {TABLES_FORMAT: FORMAT}
"""Goes into every `summary.json`."""

_PAIR = {
    "paradigm": CATEGORY,
    "phenomenon": TEXT,
    "pair": Column(INTEGER, help="It counts from zero within a paradigm."),
    "sentence_good": Column(TEXT, "Grammatical"),
    "sentence_bad": Column(TEXT, "Ungrammatical"),
    "template": TEXT,
    "features": pa.map_(TEXT, TEXT),
}

SUITE = Table(
    "pairs",
    _PAIR,
    about="A row per minimal pair.",
    listed="paradigm sentence_good sentence_bad",
    traced="sentence_good",
)
PAIRS = Table(
    "pairs",
    {
        "model": CATEGORY,
        **_PAIR,
        "score_good": Column(REAL, "Score of the first"),
        "score_bad": Column(REAL, "Score of the second"),
        "won": Column(FLAG, help="Whether the model prefers the grammatical sentence. A tie is not won."),
        "tied": FLAG,
        "id": OWN_ID,
    },
    about="A row per model and minimal pair.",
    listed="model paradigm sentence_good sentence_bad score_good score_bad won",
    key=["paradigm", "sentence_good", "sentence_bad"],
    traced="sentence_good",
)
SENTENCES = Table(
    "sentences",
    {"model": CATEGORY, "sentence": TEXT, "score": REAL},
    about="A row per model and distinct sentence.",
    key=["sentence"],
    traced="sentence",
)
ACCURACY = Table(
    "accuracy",
    {
        "model": CATEGORY,
        **dict.fromkeys(("level", "paradigm", "name", "value"), TEXT),
        **dict.fromkeys(("pairs", "won", "ties"), INTEGER),
        **dict.fromkeys(("accuracy", "low", "high"), REAL),
    },
    about="Every figure of the report, in percent.",
)
DECISIONS = Table(
    "decisions",
    {"tag": TEXT, "word": TEXT, "is_legal": FLAG, "decided_by": TEXT},
    about="A row per tag and word of the vocabulary.",
)
CHOICES = Table(
    "choices",
    {"word_class": TEXT, "forms": TEXTS, "candidates": INTEGER, "words": TEXTS, "gap": INTEGER},
    about="A row per list of words that templates draw from. Only a counterbalanced list has a gap.",
)
