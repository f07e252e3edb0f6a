"""What the audits' tracers share: the evidence table, and tokenizing items as the corpus is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from ravenry.audit.config import EvidenceOptions
from ravenry.audit.overlaps import OVERLAP_COLUMNS, Row, overlap_columns
from ravenry.corpus.census import Census
from ravenry.corpus.cooccurrence import Name, Phrase
from ravenry.corpus.inquiry import Answers, Questions
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.runtime.session import Session

SCHEMA = pa.schema(
    {
        **dict.fromkeys(("audit", "item", "model", "group", "unit", "prompt", "text", "outcome"), pa.string()),
        **OVERLAP_COLUMNS,
        "prompt_count": pa.int64(),
        **dict.fromkeys(("context", "subject"), pa.string()),
        "objects": pa.list_(pa.string()),
        "windows": pa.int64(),
        "rival": pa.string(),
        "rival_count": pa.int64(),
        "favours": pa.string(),
        "id": pa.string(),
        "from_prompt": pa.int64(),
    }
)


class Asking:
    """Where one audit's tracer puts its questions."""

    def __init__(self, questions: Questions, tokenizer: Tokenizer, options: EvidenceOptions) -> None:
        self.questions, self.options, self._tokenizer = questions, options, tokenizer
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


def ask_overlaps(items: Sequence[Row], asking: Asking) -> Answering:
    """Look up each item's `text`."""
    tokens = asking.tokens(item["text"] for item in items)
    asking.questions.texts += tokens.values()
    return lambda answers: (overlap_columns(t, answers.overlaps[t]) for t in (tokens[item["text"]] for item in items))


class Tracer(NamedTuple):
    read: Callable[[Session, Sequence[str]], list[Row]]
    """The items in some result folders. Each has `model`, `id` and `unit`, and some of the table's columns.

    `id` is unique among a model's items. The table's column of that name has `own_id`, the id that the user gave.
    """
    ask: Callable[[Sequence[Row], Asking], Answering]
    summarise: Callable[[pd.DataFrame, EvidenceOptions], dict[str, Any]]
    """One model's figures, from its rows of the table."""
    strength: Callable[[Row], Any]
    """The report shows the items for which this is greatest."""
