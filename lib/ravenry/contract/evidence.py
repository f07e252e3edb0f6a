"""How an audit's items are traced to the corpus, and shown in the joint report."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import pandas as pd
import pyarrow as pa

from ravenry.contract.alignments import ALIGNMENT_COLUMNS
from ravenry.contract.config import EvidenceOptions
from ravenry.contract.overlaps import OVERLAP_COLUMNS, overlap_columns
from ravenry.contract.step import TracedResult
from ravenry.contract.tables import CATEGORY, INTEGER, TEXT, Column, Row, struct_of
from ravenry.contract.units import Units
from ravenry.corpus.census import Census
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.runtime.session import Session
from ravenry.search.questions import Answers, Name, Overlap, Phrase, Questions

COMMON_COLUMNS = {
    "audit": CATEGORY,
    "item": Column(TEXT, help="The model and the item's key in that audit's tables."),
    "model": CATEGORY,
    "group": CATEGORY._replace(help="The book, relation, paradigm or group."),
    "unit": Column(TEXT, help="What the intervals resample."),
    **dict.fromkeys(("prompt", "text"), TEXT),
    "outcome": CATEGORY._replace(help="The verdict, the label, or `won`, `lost` or `tied`."),
    **OVERLAP_COLUMNS,
    "id": Column(TEXT, help="The id that the input gave it."),
    "words": INTEGER,
    "near_copied": Column(INTEGER, help="How many of its words are in exact or edited copies."),
    "near_copies": Column(pa.list_(struct_of(ALIGNMENT_COLUMNS)), help="Those copies, as `trace` lists them."),
}
"""Those of the evidence table that any audit may fill."""


class Screen(Protocol):
    """What keeps personal data out of the joint report, whichever audit's items hold it."""

    def holds_values(self, row: Row) -> bool: ...
    def name(self, name: Any) -> Any: ...


class Asking:
    """Where one audit's tracer puts its questions."""

    def __init__(self, questions: Questions, tokenizer: Tokenizer) -> None:
        self.questions, self._tokenizer = questions, tokenizer
        self.census = Census()
        """The style of all the text that was tokenized."""

    def tokens(self, texts: Iterable[str]) -> dict[str, Phrase]:
        """The tokens of each distinct text."""
        distinct = list(dict.fromkeys(texts))
        sequences = Sequences.of_texts(distinct, self._tokenizer)
        self.census += sequences.census(0, len(sequences.ids))
        return dict(zip(distinct, sequences.as_tuples(), strict=True))

    def spellings(self, texts: Iterable[str], *forms: Callable[[str], str]) -> dict[str, Name]:
        """The distinct ways to tokenize each text, as it is and in other `forms`. Subwords differ after a space."""
        leads = ("", " ") if self._tokenizer.definition else ("",)
        written = {
            text: [lead + form(text) for form in (str, *forms) for lead in leads] for text in dict.fromkeys(texts)
        }
        tokens = self.tokens(way for ways in written.values() for way in ways)
        return {
            text: tuple(filter(None, dict.fromkeys(tokens[way] for way in ways))) if text.strip() else ()
            for text, ways in written.items()
        }


Answering = Callable[[Answers], Iterator[Row]]
"""Yields the evidence columns of each item, in order."""


class Breakdown(NamedTuple):
    """A table of the joint report, with a row for each estimate under `key` in a tracer's summary."""

    key: str
    what: str
    by: str
    noun: str
    """What one item is called."""
    digits: int | None = None
    """None for shares."""
    charted: bool = False
    labels: Mapping[str, str] = {}
    """What to call a row, if not by its key."""


class ShownItem(NamedTuple):
    """The words around one row of evidence in the joint report."""

    title: str
    label: str = "The end of the prompt, and the model's text"
    finding: str | None = None
    """What the corpus holds for it. By default, its longest overlap."""
    second_text: str | None = None
    footnote: str | None = None


class DocumentList(NamedTuple):
    title: str
    noun: str
    """The heading of the column that counts items."""
    documents: Sequence[Row]
    """As `top_documents` gives them."""


class Tracer(ABC):
    """An audit's part of the evidence. By default, each item's `text` is looked up."""

    columns: ClassVar[Mapping[str, pa.DataType]] = {}
    """Its own columns of the evidence table."""
    breakdowns: ClassVar[Sequence[Breakdown]] = ()
    seeks_near_copies: ClassVar[bool] = False
    """Whether each item's `text` is a model's own, and is traced as `ravenry trace` would trace it."""
    counts_short_texts: ClassVar[bool] = True
    """Whether a text of under `min_span` tokens is a span if it occurs whole. A model's "Yes." is no copy."""
    without_items: ClassVar[str] = "No items were traced to the corpus."

    def __init__(self, options: EvidenceOptions) -> None:
        self.options = options

    @abstractmethod
    def read(self, session: Session, result: TracedResult) -> list[Row]:
        """The items of a result, with some of the table's columns, among them `model` and `unit`.

        Each also has a `key`, which is unique among its model's items. `id` is the user's own.
        """

    def ask(self, items: Sequence[Row], asking: Asking) -> Answering:
        """Add the items' questions to those of the other audits."""
        tokens = asking.tokens(item["text"] for item in items)
        asking.questions.texts += tokens.values()
        texts = [tokens[item["text"]] for item in items]
        return lambda answers: (overlap_columns(text, self.overlap_of(text, answers)) for text in texts)

    def overlap_of(self, text: Phrase, answers: Answers) -> Overlap:
        """What the corpus has of a text, with only the spans that count for this audit."""
        overlap = answers.overlaps[text]
        if self.counts_short_texts or len(text) >= self.options.min_span:
            return overlap
        return overlap._replace(covered=0, spans=())

    @abstractmethod
    def summarise(self, rows: pd.DataFrame) -> dict[str, Any]:
        """One model's figures, from its rows of the table."""

    @staticmethod
    def units(rows: pd.DataFrame) -> dict[str, Units]:
        """From the same rows, the items behind each traced headline figure."""
        return {}

    def strength(self, row: Row) -> Any:
        """The report shows the items for which this is greatest."""
        return row["longest"]

    def show(self, row: Row) -> ShownItem:
        return ShownItem(row["group"] or f"Item {row['unit']}")

    def remark(self, figures: Mapping[str, Any]) -> str | None:
        """What a reader of one model's items should know."""
        return None

    def document_lists(self, figures: Mapping[str, Any]) -> list[DocumentList]:
        return [DocumentList("Documents that hold most of the copied text", "Items", figures.get("documents", ()))]

    def method(self) -> str:
        """Sentences that explain its terms, at the head of its part of the report."""
        return ""
