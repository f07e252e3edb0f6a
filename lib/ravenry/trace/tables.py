"""The tables: a row per alignment, per text, per document that a model's texts reproduce, and per group of those.

Offsets count Unicode code points from 0, in the text as it was given and the document as it is stored, without a
byte-order mark. Slicing by them gives `text` and `source_text`. A chat record's document is its turns as the reader
joins them. The report and the terminal count from 1.

`documents` and `groups` leave rewordings out. Where a source lacks the field that `--by` names, the text's own is used.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa

from ravenry.contract.alignments import ALIGNMENT_COLUMNS, REWORDING_COLUMNS, alignment_rows
from ravenry.contract.rewordings import pair_row, pairs_table
from ravenry.contract.tables import (
    ALIGNMENT,
    CATEGORY,
    GROUP,
    INTEGER,
    NAME,
    PASSAGE_KEY,
    REAL,
    SOURCE_META,
    TEXT,
    TEXT_META,
    Column,
    Row,
    Sources,
    Table,
)
from ravenry.corpus.stored_meta import group_of, meta_at
from ravenry.io.generations import Texts
from ravenry.io.metadata import field_of
from ravenry.runtime.intervals import wilson_interval
from ravenry.search.questions import CopiedDocument, CopyGroup, CopyPlace, Match
from ravenry.search.tracing import TracedText
from ravenry.trace.method.reviewing import Reviewed

_PLACE = {"file": NAME, "document": NAME, "line": INTEGER}
_LONGEST = Column(INTEGER, "Longest copy", help="The words that its longest copy has in common with the source.")
_QUOTING = Column(INTEGER, "Texts that quote it")
_SHARE_OF_TEXTS = {
    "share_of_texts": Column(REAL, help="The share of the model's texts that quote it."),
    **dict.fromkeys(("share_of_texts_low", "share_of_texts_high"), Column(REAL, help="A bound of its 95% interval.")),
}

ALIGNMENTS = Table(
    "alignments",
    PASSAGE_KEY | ALIGNMENT_COLUMNS | REWORDING_COLUMNS,
    "Copies",
    "A row per stretch of a text that copies or rewords a stretch of a document.",
    listed="model passage id text document meta kind words identity from_prompt",
    order="-words",
    sources=[ALIGNMENT],
    traced="text",
)
TRACED_TEXTS = Table(
    "texts",
    {
        **PASSAGE_KEY,
        "words": INTEGER,
        "copied_words": Column(INTEGER, help="Those that its copies have in common with their sources."),
        "share": Column(
            REAL, "Copied", "share", "The share of its words that its copies have in common with their sources."
        ),
        "prompt_words": Column(INTEGER, help="Those that repeat its own prompt."),
        "alignments": Column(INTEGER, help="How many copies count, one for each source."),
        "documents": Column(INTEGER, help="How many documents hold one of its copies."),
        "listed_documents": Column(INTEGER, help="How many of those the table of alignments lists."),
        "longest": _LONGEST,
        "identity": Column(REAL, help="That of its longest copy, whose source the next columns name."),
        **_PLACE,
        **dict.fromkeys(("prompt", "text", "reasoning"), TEXT),
        "meta": TEXT_META,
        "source_meta": SOURCE_META,
        "reworded_words": Column(INTEGER, "Words reworded", help="They are not among the copied ones.", added="0.2.0"),
    },
    about="A row per text that was traced.",
    listed="model passage id text words share longest documents reworded_words meta",
    key=["passage", "prompt"],
    details="prompt reasoning",
    order="-longest",
    parts=["alignments", "pairs"],
    traced="text",
)
DOCUMENTS = Table(
    "documents",
    {
        "model": CATEGORY,
        **_PLACE,
        "texts": _QUOTING,
        **_SHARE_OF_TEXTS,
        "alignments": Column(INTEGER, help="How many copies of it the texts hold."),
        "longest": _LONGEST,
        "words": Column(INTEGER, help="The document's length."),
        "recovered_words": Column(INTEGER, "Words recovered", help="Those that some text reproduces unchanged."),
        "share": Column(
            REAL, "Share recovered", "share", "The share of the document that all these texts give together."
        ),
        "passages": Column(pa.list_(INTEGER), help="The rows of the texts that copy it."),
        "meta": SOURCE_META,
    },
    about="A row per model and document that its texts reproduce.",
    listed="model file document meta texts longest recovered_words share",
    key=["file", "document"],
    order="-recovered_words",
    sources=[Sources()],
    parts=["alignments"],
)
PAIRS = pairs_table(PASSAGE_KEY)
GROUPS = Table(
    "groups",
    {
        "model": CATEGORY,
        "group": GROUP,
        "texts": _QUOTING,
        "documents": INTEGER,
        **_SHARE_OF_TEXTS,
        "copied_words": Column(INTEGER, "Words copied"),
    },
    about="A row per model and group of sources.",
    listed="model group texts documents copied_words",
    key=["group"],
    order="-texts",
)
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
    pairs: list[Row]

    @classmethod
    def of(cls, texts: Texts, reviewed: Reviewed, by: str | None) -> ModelRows:
        traced = reviewed.texts
        rows = cls([], [], _documents(texts.name, traced), _groups(texts, traced, by) if by else None, [])
        for passage, (id, prompt, text) in enumerate(zip(texts.ids, texts.prompts, traced, strict=True)):
            key = {"model": texts.name, "passage": passage, "id": id}
            rows.alignments += [key | row for row in alignment_rows(text)]
            rows.pairs += [key | row for row in reviewed.pairs[passage]]
            rows.pairs += [key | pair_row(pair, own.passage) for own in text.rewordings for pair in own.pairs]
            reasoning = texts.reasoning[passage] if texts.reasoning else None
            given = {"prompt": prompt, "text": text.text, "reasoning": reasoning, "meta": texts.meta_of(passage)}
            rows.texts.append(key | _totals_of_text(text) | given)
        return rows


def tables_of(models: Collection[ModelRows]) -> dict[Table, list[Row] | pa.Table]:
    tables = {
        ALIGNMENTS: [row for model in models for row in model.alignments],
        TRACED_TEXTS: [row for model in models for row in model.texts],
        DOCUMENTS: pa.concat_tables(model.documents for model in models),
    }
    if any(model.groups is not None for model in models):
        tables[GROUPS] = [row for model in models for row in model.groups or ()]
    return tables | {PAIRS: _in_review_order(models)}


def _in_review_order(models: Collection[ModelRows]) -> list[Row]:
    """The pairs of the texts that have the longest copies are first, as those texts are in the explorer."""
    pairs = [(model.texts[row["passage"]], row) for model in models for row in model.pairs]
    pairs.sort(key=lambda own: (-own[0]["longest"], not own[0]["reworded_words"] and not own[0]["longest"]))
    return [row for _, row in pairs]


def _totals_of_text(text: TracedText) -> Row:
    listed = [copy for copy in text.listed if not copy.match.from_prompt]
    totals = {
        "words": text.words,
        "copied_words": text.copied_words,
        "share": text.copied_words / text.words if text.words else None,
        "prompt_words": int(np.count_nonzero(text.echoed)),
        "alignments": text.count_alignments(),
        "documents": text.documents,
        "reworded_words": text.reworded_words,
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

    schema, rows = DOCUMENTS.schema, map(row_of, sorted(groups_of, key=lambda document: document.row or 0))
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
