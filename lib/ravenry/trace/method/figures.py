"""A model's figures in `summary.json`.

`copying` is the share of texts with a copy, with Wilson's interval. `copied` is the share of copied words, with an
interval from resampling the texts. `rewording` and `reworded` are the same for reworded passages.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ravenry.contract.estimates import ratio
from ravenry.contract.headlines import Estimate
from ravenry.runtime.intervals import wilson_interval
from ravenry.search.questions import NearCopyRule
from ravenry.search.tracing import TracedText
from ravenry.trace.config import TraceOptions
from ravenry.trace.tables import ModelRows

_OF_LONGEST = ("passage", "id", "identity", "file", "document", "line")


class Traced(NamedTuple):
    """All that a trace found, by model."""

    rule: NearCopyRule
    rows: dict[str, ModelRows]
    summary: dict[str, dict[str, Any]]
    corpus: dict[str, Any]
    """Its name and size."""
    root: str | None
    """The folder that the corpus's files are named from."""
    search: dict[str, Any]
    """What `summary.json` says of the search for rewordings."""
    not_sought: str


def summarise(traced: Sequence[TracedText], rows: ModelRows, options: TraceOptions) -> dict[str, Any]:
    words, copied_words = (np.array([row[name] for row in rows.texts]) for name in ("words", "copied_words"))
    texts, copying = len(words), int(np.count_nonzero(copied_words))
    copied = ratio(copied_words, words, np.arange(texts), options)
    row = max(rows.texts, key=lambda row: row["longest"])
    longest = {"words": row["longest"], "meta": row["source_meta"]} | {name: row[name] for name in _OF_LONGEST}
    return {
        "texts": texts,
        "short_texts": sum(text.is_short for text in traced),
        "copying_texts": copying,
        "copying": Estimate(copying / texts, wilson_interval(copying, texts)).as_entry(items=texts),
        "words": int(words.sum()),
        "copied_words": int(copied_words.sum()),
        "copied": copied,
        "alignments": sum(text.count_alignments() for text in traced),
        "from_prompt": sum(text.count_alignments(from_prompt=True) for text in traced),
        "documents": len(rows.documents),
        "texts_with_unlisted_documents": sum(row["documents"] > row["listed_documents"] for row in rows.texts),
        "longest": longest if copying else None,
    }


def summarise_rewordings(traced: Sequence[TracedText], rows: ModelRows, options: TraceOptions) -> dict[str, Any]:
    words, reworded = (np.array([row[name] for row in rows.texts]) for name in ("words", "reworded_words"))
    texts, rewording = len(words), int(np.count_nonzero(reworded))
    best = [own.pairs[0].source for text in traced for own in text.rewordings if own.counts]
    return {
        "rewording_texts": rewording,
        "rewording": Estimate(rewording / texts, wilson_interval(rewording, texts)).as_entry(items=texts),
        "reworded_words": int(reworded.sum()),
        "reworded": ratio(reworded, words, np.arange(texts), options),
        "reworded_documents": len({(source.file, source.document) for source in best if source}),
    }
