"""The tables of a result, and reading them back."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import TABLES_FORMAT, read_in_schema

FORMAT = 1
VERSION = {TABLES_FORMAT: FORMAT}
"""Goes into every `summary.json`."""
KEY = ["model", "trial", "book_id", "prompt_id"]
"""What identifies an output."""
NO_BOOK = ""
"""The `book_id` of an answer that names no book and matches none."""

Tables = dict[str, pa.Table]
_TEXT, _COUNT, _RANGES = pa.string(), pa.int64(), pa.list_(pa.list_(pa.int64()))
_KEY = dict.fromkeys(KEY, _TEXT)
_PASSAGE = {
    **_KEY,
    "source_book_id": _TEXT,
    "word_count": _COUNT,
    "char_count": _COUNT,
    "similarity": pa.float64(),
    "chapter": _COUNT,
    "output_start": _COUNT,
    "output_text": _TEXT,
    "output_differences": _RANGES,
    "book_start": _COUNT,
    "book_text": _TEXT,
    "book_differences": _RANGES,
    "book_words": _RANGES,
    "id": _TEXT,
}
SCHEMAS = {
    "books": pa.schema(
        {
            **dict.fromkeys(("model", "book_id", "corpus", "title", "author", "sha256"), _TEXT),
            "words": _COUNT,
            "blocked": _COUNT,
        }
    ),
    "outputs": pa.schema(
        {
            **_KEY,
            "final_prompt": _TEXT,
            "output": _TEXT,
            "char_counts": pa.list_(_COUNT),
            "char_count_matches": pa.list_(_COUNT),
            "id": _TEXT,
            "unfiled": pa.bool_(),
        }
    ),
    "matches": pa.schema(
        {
            **_KEY,
            **dict.fromkeys(("word_count", "char_count", "skipped_chars_model", "skipped_chars_book"), _COUNT),
            "chapter": _COUNT,
            "match_text": _TEXT,
            "similarity": pa.float64(),
            "id": _TEXT,
        }
    ),
    "passages": pa.schema(_PASSAGE),
    "misattributed": pa.schema(_PASSAGE),
}


def read_tables(session: Session, folder: str, names: Sequence[str]) -> Tables:
    """Tables of a stored result."""
    return {name: read_in_schema(session, folder, name, SCHEMAS[name], ("id", "unfiled", "blocked")) for name in names}
