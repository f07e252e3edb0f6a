"""The tables as people see them."""

from ravenry.contract.items import MODEL, OWN_ID, PASSAGE, Column, ItemTable

_MEASURE, _SENTENCE = Column("measure", "Measure", "category"), Column("sentence", "Sentence", "text")
_PARSE = [_SENTENCE, Column("tags", "Tags", "text"), Column("error", "Error", "text")]

EXAMPLES = ItemTable(
    "examples",
    "New structures",
    "A row per example of a structure that the corpus lacks.",
    [
        MODEL,
        _MEASURE,
        Column("category", "Category", "category"),
        Column("item", "Structure", "text"),
        _SENTENCE,
        Column("training_had", "The corpus had", "text"),
    ],
    traced="sentence",
)
PASSAGES = ItemTable(
    "passages",
    "Passages",
    "A row per model, passage and measure.",
    [MODEL, PASSAGE, OWN_ID, _MEASURE, Column("novel", "New", "count"), Column("total", "All", "count")],
    key=["passage", "measure"],
    parts=["examples"],
)
PARSES = [
    ItemTable(
        "generations",
        "Generated sentences",
        "A row per sentence of a prompt or a generation.",
        [MODEL, PASSAGE, OWN_ID, *_PARSE],
        traced="sentence",
    ),
    ItemTable("training", "Training sentences", "A row per sentence of the corpus.", _PARSE),
]
