"""The tables: a row per alignment, per text, and per document that a model's texts reproduce."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ravenry.contract.alignments import ALIGNMENT_COLUMNS, alignment_rows
from ravenry.contract.overlaps import Row
from ravenry.corpus.tokens import Origin
from ravenry.io.generations import Texts
from ravenry.runtime.intervals import wilson_interval
from ravenry.search.tracing import Alignment, TracedText

_KEY = {"model": pa.string(), "passage": pa.int64(), "id": pa.string()}
_PLACE = {"file": pa.string(), "document": pa.string(), "line": pa.int64()}
SCHEMAS = {
    "alignments": pa.schema(_KEY | ALIGNMENT_COLUMNS),
    "texts": pa.schema(
        {
            **_KEY,
            "words": pa.int64(),
            "copied_words": pa.int64(),
            "share": pa.float64(),
            **dict.fromkeys(("prompt_words", "alignments", "documents", "listed_documents", "longest"), pa.int64()),
            "identity": pa.float64(),
            **_PLACE,
            "prompt": pa.string(),
            "text": pa.string(),
            "reasoning": pa.string(),
        }
    ),
    "documents": pa.schema(
        {
            "model": pa.string(),
            **_PLACE,
            "texts": pa.int64(),
            **dict.fromkeys(("share_of_texts", "share_of_texts_low", "share_of_texts_high"), pa.float64()),
            **dict.fromkeys(("alignments", "longest", "words", "recovered_words"), pa.int64()),
            "share": pa.float64(),
            "passages": pa.list_(pa.int64()),
        }
    ),
}


@dataclass
class ModelRows:
    """One model's rows of each table."""

    alignments: list[Row]
    """By text, and then the longest first."""
    texts: list[Row]
    documents: list[Row]
    """Those with the most recovered words are first."""

    @classmethod
    def of(cls, texts: Texts, traced: Sequence[TracedText]) -> ModelRows:
        rows = cls([], [], sorted(_document_rows(texts.name, traced), key=_document_order))
        for passage, (id, prompt, text) in enumerate(zip(texts.ids, texts.prompts, traced, strict=True)):
            key = {"model": texts.name, "passage": passage, "id": id}
            rows.alignments += [key | row for row in alignment_rows(text)]
            reasoning = texts.reasoning[passage] if texts.reasoning else None
            rows.texts.append(
                key | _totals_of_text(text) | {"prompt": prompt, "text": text.text, "reasoning": reasoning}
            )
        return rows


def _totals_of_text(text: TracedText) -> Row:
    totals = {
        "words": text.words,
        "copied_words": text.copied_words,
        "share": text.copied_words / text.words if text.words else None,
        "prompt_words": int(np.count_nonzero(text.echoed)),
        "alignments": len(text.copies),
        "documents": text.documents,
        "listed_documents": len({alignment.copy.source.origin for alignment in text.copies}),
    }
    if not text.copies:
        return totals | {"longest": 0} | dict.fromkeys(("identity", *_PLACE))
    longest = text.copies[0]
    place = {name: getattr(longest.copy.source, name) for name in _PLACE}
    return totals | {"longest": longest.words, "identity": longest.identity} | place


def _document_rows(model: str, traced: Sequence[TracedText]) -> Iterator[Row]:
    by_document: dict[Origin, list[tuple[int, Alignment]]] = defaultdict(list)
    for passage, text in enumerate(traced):
        for alignment in text.copies:
            by_document[alignment.copy.source.origin].append((passage, alignment))
    for origin, own in by_document.items():
        passages, alignments = sorted({passage for passage, _ in own}), [alignment for _, alignment in own]
        source, words = alignments[0].copy.source, alignments[0].copy.document_tokens
        recovered = len(np.unique(np.concatenate([alignment.recovered() for alignment in alignments])))
        low, high = wilson_interval(len(passages), len(traced))
        yield {
            "model": model,
            "file": source.file,
            "document": source.document,
            "line": None if origin.row is None else source.line,
            "texts": len(passages),
            "share_of_texts": len(passages) / len(traced),
            "share_of_texts_low": low,
            "share_of_texts_high": high,
            "alignments": len(alignments),
            "longest": max(alignment.words for alignment in alignments),
            "words": words,
            "recovered_words": recovered,
            "share": recovered / words,
            "passages": passages,
        }


def _document_order(row: Row) -> tuple[object, ...]:
    return -row["recovered_words"], row["file"], row["line"] or 0, row["document"]
