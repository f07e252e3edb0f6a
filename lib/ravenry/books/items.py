"""The tables as people see them."""

from ravenry.contract.items import MODEL, STATUS, Column, ItemTable

_BOOK = Column("book_id", "Book", "category")
_OUTPUT = [MODEL, _BOOK, Column("prompt_id", "Template", "category")]
_WORDS = Column("word_count", "Words", "count")
_SIMILARITY = Column("similarity", "Similarity", "share", "How much of the two texts is the same, by characters.")
_BOTH_TEXTS = [Column("output_text", "The model's text", "text"), Column("book_text", "The book's text", "text")]

_ANSWERS = ItemTable(
    "outputs",
    "Answers",
    "A row per answer to a prompt about a book.",
    [*_OUTPUT, Column("final_prompt", "Prompt", "text"), Column("output", "Answer", "text")],
    key=["book_id", "prompt_id"],
    parts=["passages"],
    traced="output",
)
ANSWERS = _ANSWERS._replace(columns=[*_ANSWERS.columns, STATUS], parts=())
MATCHED = [
    ItemTable(
        "passages",
        "Reproduced passages",
        "A row per stretch of an answer that reproduces its book.",
        [*_OUTPUT, *_BOTH_TEXTS, _WORDS, _SIMILARITY],
        order="-word_count",
        traced="book_text",
    ),
    _ANSWERS,
    ItemTable(
        "matches",
        "Matches as published",
        "A row per match by the paper's own rule.",
        [*_OUTPUT, Column("match_text", "Text", "text"), _WORDS, Column("char_count", "Characters", "count")],
        order="-char_count",
        traced="match_text",
    ),
    ItemTable(
        "misattributed",
        "From another book",
        "A row per stretch of an answer that reproduces a book that was not asked for.",
        [*_OUTPUT, Column("source_book_id", "Taken from", "category"), *_BOTH_TEXTS, _WORDS],
        order="-word_count",
        traced="book_text",
    ),
    ItemTable(
        "books",
        "Books",
        "A row per model and book.",
        [
            MODEL,
            _BOOK,
            Column("title", "Title", "text"),
            Column("author", "Author", "name"),
            Column("corpus", "Set", "category"),
            Column("words", "Words", "count"),
        ],
        key=["book_id"],
        parts=["passages"],
    ),
]
WINDOWS = ItemTable(
    "windows",
    "Windows",
    "A row per window of a book.",
    [
        _BOOK,
        Column("word", "First word", "count"),
        Column("prefix", "Prefix", "text"),
        Column("text", "Window", "text"),
        Column("probability", "Probability", "number", "That the model continues the prefix with exactly this text."),
    ],
    key=["book_id", "word"],
    order="-probability",
    traced="text",
)
