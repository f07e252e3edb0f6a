"""The tables that the grammar jobs write."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from ravenry.runtime.stored_tables import TABLES_FORMAT

FORMAT = 1
VERSION = {TABLES_FORMAT: FORMAT}
"""Goes into every `summary.json`."""

_TEXT, _COUNT, _REAL, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_PAIR = {
    "paradigm": _TEXT,
    "phenomenon": _TEXT,
    "pair": _COUNT,
    "sentence_good": _TEXT,
    "sentence_bad": _TEXT,
    "template": _TEXT,
    "features": pa.map_(_TEXT, _TEXT),
}

SUITE = pa.schema(_PAIR)
"""`tables/pairs` of `grammar make`. `pair` counts from zero within a paradigm."""

PAIRS = pa.schema(
    {"model": _TEXT, **_PAIR, "score_good": _REAL, "score_bad": _REAL, "won": _FLAG, "tied": _FLAG, "id": _TEXT}
)
"""`tables/pairs` of `grammar score`: a row per model and pair. A tied pair is not won. `id` is the user's own."""

SENTENCES = pa.schema({"model": _TEXT, "sentence": _TEXT, "score": _REAL})
"""A row per model and distinct sentence."""

ACCURACY = pa.schema(
    {
        **dict.fromkeys(("model", "level", "paradigm", "name", "value"), _TEXT),
        **dict.fromkeys(("pairs", "won", "ties"), _COUNT),
        **dict.fromkeys(("accuracy", "low", "high"), _REAL),
    }
)
"""Every figure of the report, in percent."""

DECISIONS = pa.schema({"tag": _TEXT, "word": _TEXT, "is_legal": _FLAG, "decided_by": _TEXT})
CHOICES = pa.schema(
    {"word_class": _TEXT, "forms": pa.list_(_TEXT), "candidates": _COUNT, "words": pa.list_(_TEXT), "gap": _COUNT}
)
"""A row per list of words that templates draw from. `gap` is null unless the list is counterbalanced."""


def table_of(rows: Iterable[Mapping[str, Any]], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist(list(rows), schema)
