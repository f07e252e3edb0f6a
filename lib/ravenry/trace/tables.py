"""The tables: a row per alignment, per text, per document that a model's texts reproduce, and per group of those."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa

from ravenry.contract.alignments import ALIGNMENT_COLUMNS, alignment_rows
from ravenry.contract.overlaps import Row
from ravenry.corpus.stored_meta import META_TYPE, group_of, meta_at
from ravenry.io.generations import Texts
from ravenry.io.metadata import field_of
from ravenry.runtime.intervals import wilson_interval
from ravenry.search.questions import CopiedDocument, CopyGroup, CopyPlace, Match
from ravenry.search.tracing import TracedText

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
            "meta": META_TYPE,
            "source_meta": META_TYPE,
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
            "meta": META_TYPE,
        }
    ),
    "groups": pa.schema(
        {
            **dict.fromkeys(("model", "group"), pa.string()),
            **dict.fromkeys(("texts", "documents"), pa.int64()),
            **dict.fromkeys(("share_of_texts", "share_of_texts_low", "share_of_texts_high"), pa.float64()),
            "copied_words": pa.int64(),
        }
    ),
}
_ROWS_AT_ONCE = 10_000
_DOCUMENT_ORDER = [("recovered_words", "descending"), *((name, "ascending") for name in ("file", "line", "document"))]


@dataclass
class ModelRows:
    """One model's rows of each table."""

    alignments: list[Row]
    """Those that are shown: by text, and then the longest first."""
    texts: list[Row]
    documents: pa.Table
    """Those with the most recovered words are first."""
    groups: list[Row] | None
    """None unless they were asked for. Those with the most texts are first."""

    @classmethod
    def of(cls, texts: Texts, traced: Sequence[TracedText], by: str | None) -> ModelRows:
        rows = cls([], [], _documents(texts.name, traced), _groups(texts, traced, by) if by else None)
        for passage, (id, prompt, text) in enumerate(zip(texts.ids, texts.prompts, traced, strict=True)):
            key = {"model": texts.name, "passage": passage, "id": id}
            rows.alignments += [key | row for row in alignment_rows(text)]
            reasoning = texts.reasoning[passage] if texts.reasoning else None
            given = {"prompt": prompt, "text": text.text, "reasoning": reasoning, "meta": texts.meta_of(passage)}
            rows.texts.append(key | _totals_of_text(text) | given)
        return rows

    def tables(self) -> dict[str, pa.Table]:
        tables = {name: pa.Table.from_pylist(getattr(self, name), SCHEMAS[name]) for name in ("alignments", "texts")}
        tables["documents"] = self.documents
        if self.groups is not None:
            tables["groups"] = pa.Table.from_pylist(self.groups, SCHEMAS["groups"])
        return tables


def _totals_of_text(text: TracedText) -> Row:
    listed = [copy for copy in text.listed if not copy.match.from_prompt]
    totals = {
        "words": text.words,
        "copied_words": text.copied_words,
        "share": text.copied_words / text.words if text.words else None,
        "prompt_words": int(np.count_nonzero(text.echoed)),
        "alignments": text.count_alignments(),
        "documents": text.documents,
        "listed_documents": len({copy.document for copy in listed}),
    }
    if not listed:
        return totals | {"longest": 0} | dict.fromkeys(("identity", "source_meta", *_PLACE))
    match, source, _, _ = listed[0]
    place = {name: getattr(source, name) for name in _PLACE}
    return totals | {"longest": match.words, "identity": match.identity, "source_meta": source.meta} | place


def _documents(model: str, traced: Sequence[TracedText]) -> pa.Table:
    groups = [(passage, group) for passage, text in enumerate(traced) for group in text.copies]
    groups_of: dict[CopiedDocument, list[int]] = defaultdict(list)
    for number, (_, group) in enumerate(groups):
        for document in group.documents:
            groups_of[document].append(number)

    @lru_cache(_ROWS_AT_ONCE)
    def totals_of(numbers: tuple[int, ...]) -> Row:
        """Duplicated documents are in the same groups."""
        return _totals_of_groups([groups[number] for number in numbers], len(traced))

    def row_of(document: CopiedDocument) -> Row:
        totals = totals_of(tuple(groups_of[document]))
        place = {"model": model, "file": document.file, "document": document.document, "line": document.line}
        size = {"words": document.tokens, "share": totals["recovered_words"] / document.tokens}
        return place | totals | size | {"meta": meta_at(document.meta, None)}

    schema, rows = SCHEMAS["documents"], map(row_of, sorted(groups_of, key=lambda document: document.row or 0))
    batches = [pa.RecordBatch.from_pylist(own, schema) for own in iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])]
    return pa.Table.from_batches(batches, schema).sort_by(_DOCUMENT_ORDER)


def _totals_of_groups(groups: Sequence[tuple[int, CopyGroup]], texts: int) -> Row:
    """For a document that is in these groups, each with its passage, of so many texts in all."""
    passages = sorted({passage for passage, _ in groups})
    places = [place for _, group in groups for place in group.places]
    return _share_of_texts(len(passages), texts) | {
        "alignments": len(places),
        "longest": max(place.match.words for place in places),
        "recovered_words": _recovered_words(places),
        "passages": passages,
    }


def _share_of_texts(count: int, total: int) -> Row:
    low, high = wilson_interval(count, total)
    return {"texts": count, "share_of_texts": count / total, "share_of_texts_low": low, "share_of_texts_high": high}


def _groups(texts: Texts, traced: Sequence[TracedText], by: str) -> list[Row]:
    """A copy is in the group of its source or, if that lacks the field, of its text."""
    documents: dict[str | None, set[CopiedDocument]] = defaultdict(set)
    matches: dict[str | None, dict[int, set[Match]]] = defaultdict(lambda: defaultdict(set))
    for passage, text in enumerate(traced):
        of_text = field_of(texts.meta_of(passage), by)
        for places, holders in text.copies:
            groups = [group_of(document.file, document.meta, by) or of_text for document in holders]
            for group, document in zip(groups, holders, strict=True):
                documents[group].add(document)
            for group in set(groups):
                matches[group][passage].update(place.match for place in places)
    rows = [
        {"model": texts.name, "group": group, "documents": len(documents[group])}
        | _share_of_texts(len(own), len(traced))
        | {"copied_words": sum(traced[passage].words_copied_by(found) for passage, found in own.items())}
        for group, own in matches.items()
    ]
    return sorted(rows, key=lambda row: (-row["texts"], -row["copied_words"], row["group"] or ""))


def _recovered_words(places: Sequence[CopyPlace]) -> int:
    """The tokens of one document that these copies reproduce, each counted once."""
    ranges = {
        (place.start + run.other_start, place.start + run.other_stop) for place in places for run in place.match.copied
    }
    recovered = reached = 0
    for start, stop in sorted(ranges):
        recovered += max(stop - max(start, reached), 0)
        reached = max(reached, stop)
    return recovered
