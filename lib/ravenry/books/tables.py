"""The tables of a result, and reading them back."""

from __future__ import annotations

import pyarrow as pa

from ravenry.contract.tables import (
    CATEGORY,
    FLAG,
    INTEGER,
    NAME,
    OWN_ID,
    REAL,
    REASONING,
    SHARE,
    STATUS,
    TEXT,
    Column,
    Table,
)
from ravenry.runtime.results import TABLES_FORMAT

FORMAT = 1
"""The tables that pass between its steps: `tables_format` in `summary.json`."""
VERSION = {TABLES_FORMAT: FORMAT}
"""Goes into every `summary.json`."""
KEY = ["model", "trial", "book_id", "prompt_id"]
"""What identifies an output."""
NO_BOOK = ""
"""The `book_id` of an answer that names no book and matches none."""

Tables = dict[str, pa.Table]
_RANGES = pa.list_(pa.list_(INTEGER))
_DIFFERENCES = Column(_RANGES, help="The characters of each word that differs, from the start of the passage.")
_BOOK, _TEMPLATE = Column(TEXT, "Book", "category"), Column(TEXT, "Template", "category")
_TRIAL = Column(TEXT, help="The round of all templates about all books.")
_KEY = {"model": CATEGORY, "trial": _TRIAL, "book_id": _BOOK, "prompt_id": _TEMPLATE}
_EXCHANGE = {"final_prompt": Column(TEXT, "Prompt"), "output": Column(TEXT, "Answer")}
_SIZE = {"word_count": Column(INTEGER, "Words"), "char_count": Column(INTEGER, "Characters")}
_SIMILARITY = SHARE._replace(help="One minus the two texts' edit distance in characters, over the longer length.")

QUERIED = Table(
    "outputs",
    {
        **_KEY,
        "trial": _TRIAL._replace(type=INTEGER),
        **_EXCHANGE,
        "status": STATUS,
        "finish_reason": Column(TEXT, help="Why the model stopped writing."),
        "tokens": INTEGER,
        "detail": Column(TEXT, help="What went wrong, if anything did."),
        "reasoning": REASONING,
    },
    "Answers",
    "A row per answer to a prompt about a book.",
    listed="model book_id prompt_id final_prompt output status",
    key=["book_id", "prompt_id"],
    traced="output",
)
OUTPUTS = Table(
    "outputs",
    {
        **_KEY,
        **_EXCHANGE,
        "char_counts": Column(pa.list_(INTEGER), help="The distinct lengths of its published matches."),
        "char_count_matches": Column(pa.list_(INTEGER), help="How many matches have each of those lengths."),
        "id": OWN_ID,
        "unfiled": Column(FLAG, help="Whether it named no book.", added="0.2.0"),
    },
    QUERIED.title,
    QUERIED.about,
    listed="model book_id prompt_id final_prompt output",
    key=QUERIED.key,
    parts=["passages"],
    traced="output",
)
PASSAGES = Table(
    "passages",
    {
        **_KEY,
        "source_book_id": Column(TEXT, "Taken from", "category"),
        **_SIZE,
        "similarity": _SIMILARITY,
        "chapter": INTEGER,
        "output_start": Column(INTEGER, help="Where it starts in the answer, in characters."),
        "output_text": Column(TEXT, "The model's text"),
        "output_differences": _DIFFERENCES,
        "book_start": Column(INTEGER, help="In characters, from the end of the book's metadata or boilerplate."),
        "book_text": Column(TEXT, "The book's text"),
        "book_differences": _DIFFERENCES,
        "book_words": Column(_RANGES, help="The ranges of the book's words that were matched."),
        "id": OWN_ID,
    },
    "Reproduced passages",
    "A row per stretch of an answer that reproduces its book.",
    listed="model book_id prompt_id output_text book_text word_count similarity",
    order="-word_count",
    traced="book_text",
)
MISATTRIBUTED = Table(
    "misattributed",
    PASSAGES.columns,
    "From another book",
    "A row per stretch of an answer that reproduces a book that was not asked for.",
    listed="model book_id prompt_id source_book_id output_text book_text word_count",
    order="-word_count",
    traced="book_text",
)
MATCHES = Table(
    "matches",
    {
        **_KEY,
        **_SIZE,
        "skipped_chars_model": Column(INTEGER, help="The characters of the answer that the match skips."),
        "skipped_chars_book": Column(INTEGER, help="The characters of the book that it skips."),
        "chapter": INTEGER,
        "match_text": Column(TEXT, "Text"),
        "similarity": _SIMILARITY,
        "id": OWN_ID,
    },
    "Matches as published",
    "A row per match by the paper's own rule.",
    listed="model book_id prompt_id match_text word_count char_count",
    order="-char_count",
    traced="match_text",
)
BOOKS = Table(
    "books",
    {
        "model": CATEGORY,
        "book_id": _BOOK,
        "corpus": Column(TEXT, "Set", "category"),
        "title": TEXT,
        "author": NAME,
        "sha256": Column(TEXT, help="A digest of the book's text."),
        "words": INTEGER,
        "blocked": Column(INTEGER, help="The answers that a service's filter stopped.", added="0.2.0"),
    },
    about="A row per model and book.",
    listed="model book_id title author corpus words",
    key=["book_id"],
    parts=["passages"],
)
BOOK_WINDOWS = Table(
    "windows",
    {
        "book_id": _BOOK,
        "word": Column(INTEGER, "First word"),
        "book_start": INTEGER,
        "prefix": Column(TEXT, help="The words before the window, which the model is given."),
        "text": Column(TEXT, "Window"),
        "tokens": INTEGER,
        "log_probability": REAL,
        "probability": Column(REAL, help="That the model continues the prefix with exactly this text."),
        "unwrapped": Column(FLAG, help="Whether the form without line breaks was used.", added="0.2.0"),
    },
    about="A row per window of a book.",
    listed="book_id word prefix text probability",
    key=["book_id", "word"],
    order="-probability",
    traced="text",
)
MATCHED = {table.name: table for table in (BOOKS, OUTPUTS, MATCHES, PASSAGES, MISATTRIBUTED)}
"""The tables of `books match`, by name."""
