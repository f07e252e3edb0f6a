"""The tables of a result."""

import pyarrow as pa

from ravenry.contract.overlaps import OVERLAP_COLUMNS
from ravenry.corpus.places import SOURCE_TYPE
from ravenry.corpus.stored_meta import META_TYPE

ITEMS = pa.schema(
    {
        "benchmark": pa.string(),
        "item": pa.int64(),
        **dict.fromkeys(("id", "file"), pa.string()),
        "line": pa.int64(),
        "text": pa.string(),
        "contaminated": pa.bool_(),
        **OVERLAP_COLUMNS,
        "verdict": pa.string(),
        "score": pa.float64(),
        "part": pa.string(),
        "source": SOURCE_TYPE,
        "found_in": pa.int64(),
        "cause": pa.string(),
        **dict.fromkeys(("question", "passage"), pa.string()),
        "choices": pa.list_(pa.string()),
        "answer": pa.string(),
    }
)
DOCUMENTS = pa.schema(
    {
        "benchmark": pa.string(),
        "item": pa.int64(),
        **dict.fromkeys(("id", "file", "document"), pa.string()),
        **dict.fromkeys(("row", "line"), pa.int64()),
        "verdict": pa.string(),
        "score": pa.float64(),
        "meta": META_TYPE,
        "group": pa.string(),
    }
)
GROUPS = pa.schema({"benchmark": pa.string(), "group": pa.string(), "items": pa.int64(), "documents": pa.int64()})
CORPUS_COUNTS = "documents", "removed", "kept", "unchecked", "removed_lines"
CORPUS_FILES = pa.schema(
    {
        **dict.fromkeys(("file", "copy"), pa.string()),
        **dict.fromkeys(CORPUS_COUNTS, pa.int64()),
    }
)
