"""The tables as people see them."""

from ravenry.contract.items import MODEL, Column, ItemTable

_PAIR = [
    Column("paradigm", "Paradigm", "category"),
    Column("sentence_good", "Grammatical", "text"),
    Column("sentence_bad", "Ungrammatical", "text"),
]

SUITE = ItemTable("pairs", "Pairs", "A row per minimal pair.", _PAIR, traced="sentence_good")
PAIRS = ItemTable(
    "pairs",
    "Pairs",
    "A row per model and minimal pair.",
    [
        MODEL,
        *_PAIR,
        Column("score_good", "Score of the first", "number"),
        Column("score_bad", "Score of the second", "number"),
        Column("won", "Won", "flag", "Whether the model prefers the grammatical sentence. A tie is not won."),
    ],
    key=["paradigm", "sentence_good", "sentence_bad"],
    traced="sentence_good",
)
SENTENCES = ItemTable(
    "sentences",
    "Sentences",
    "A row per model and distinct sentence.",
    [MODEL, Column("sentence", "Sentence", "text"), Column("score", "Score", "number")],
    key=["sentence"],
    traced="sentence",
)
