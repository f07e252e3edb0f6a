"""The tables that the grammar jobs write."""

import pyarrow as pa

from ravenry.contract.tables import CATEGORY, FLAG, INTEGER, INTERVAL, OWN_ID, REAL, TEXT, TEXTS, Column, Table
from ravenry.runtime.results import TABLES_FORMAT

FORMAT = 1
"""The tables that pass between its steps: `tables_format` in `summary.json`."""
VERSION = {TABLES_FORMAT: FORMAT}
"""Goes into every `summary.json`."""

_PAIR = {
    "paradigm": CATEGORY._replace(help="The set of pairs that test the same point."),
    "phenomenon": Column(TEXT, help="The family of paradigms that it belongs to."),
    "pair": Column(INTEGER, help="It counts from zero within a paradigm."),
    "sentence_good": Column(TEXT, "Grammatical"),
    "sentence_bad": Column(TEXT, "Ungrammatical"),
    "template": Column(TEXT, help="The template that it was made from."),
    "features": Column(pa.map_(TEXT, TEXT), help="Its properties by which accuracy is broken down."),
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
        "tied": Column(FLAG, help="Whether both sentences have the same score."),
        "id": OWN_ID,
    },
    about="A row per model and minimal pair.",
    listed="model paradigm sentence_good sentence_bad score_good score_bad won",
    key=["paradigm", "sentence_good", "sentence_bad"],
    traced="sentence_good",
)
SENTENCES = Table(
    "sentences",
    {"model": CATEGORY, "sentence": TEXT, "score": Column(REAL, help="By the run's `--method`.")},
    about="A row per model and distinct sentence.",
    key=["sentence"],
    traced="sentence",
)
ACCURACY = Table(
    "accuracy",
    {
        "model": CATEGORY,
        "level": Column(
            TEXT, help="What the row covers: `overall`, `phenomenon`, `paradigm`, `template` or `feature`."
        ),
        "paradigm": Column(TEXT, help="Null for a row that spans paradigms."),
        "name": Column(TEXT, help="Which one of its level it is. An overall row is `macro` or `micro`."),
        "value": Column(TEXT, help="For a feature, its value."),
        **dict.fromkeys(("pairs", "won", "ties"), Column(INTEGER, help="A number of pairs.")),
        "accuracy": REAL,
        **INTERVAL,
    },
    about="Every figure of the report, in percent.",
)
DECISIONS = Table(
    "decisions",
    {
        "tag": Column(TEXT, help="A part of speech, as a Penn Treebank tag."),
        "word": TEXT,
        "is_legal": Column(FLAG, help="Whether templates may use the word with this tag."),
        "decided_by": Column(TEXT, help="`review`, `file`, `automatic` or `unreviewed`."),
    },
    about="A row per tag and word of the vocabulary.",
)
CHOICES = Table(
    "choices",
    {
        "word_class": TEXT,
        "forms": TEXTS,
        "candidates": Column(INTEGER, help="How many words there were to choose from."),
        "words": Column(TEXTS, help="Those that were chosen."),
        "gap": Column(INTEGER, help="The largest difference between two corpora in the words' summed counts."),
    },
    about="A row per list of words that templates draw from. Only a counterbalanced list has a gap.",
)
