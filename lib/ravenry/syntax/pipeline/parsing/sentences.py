"""Splitting a corpus into sentences on the executors."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from itertools import islice
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokens import texts_in
from ravenry.runtime.errors import on_executor
from ravenry.runtime.session import Session
from ravenry.syntax.config import SplitSettings
from ravenry.syntax.pipeline.parsing.limits import SentenceLimits
from ravenry.syntax.pipeline.parsing.splitters import Splitter, paragraphs, with_sentences

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

CUT = "sentences_cut"
_SCHEMA = "text string, note string, count long"
_BATCH_ROWS = 10_000
Step = Callable[[str, Counter[str]], list[str]]


def corpus_sentences(
    session: Session, corpus: TextCorpus, splitter: Splitter, limits: SentenceLimits, settings: SplitSettings
) -> DataFrame:
    """A row per sentence, with `text` and a `count` of 1. A row with a `note` counts what was cut or skipped."""
    from pyspark.sql import functions as F

    step = partial(_split_and_cut, splitter.split, limits) if splitter.split else _unchanged
    feeds = [feed.as_frame(session.get()) for feed in corpus.text_feeds(session)]
    frames = [feed.frame.mapInArrow(partial(_reading_task, feed.blocks, settings, step), _SCHEMA) for feed in feeds]
    rows = reduce(lambda left, right: left.unionAll(right), frames)
    if splitter.split:
        return rows
    sentences = with_sentences(rows).select(F.explode_outer("sentences").alias("text"), "note", "count")
    return sentences.mapInArrow(partial(_cutting_task, limits), _SCHEMA)


def _reading_task(
    read: Callable[..., Iterator[Any]], settings: SplitSettings, step: Step, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    notes: Counter[str] = Counter()
    with on_executor():
        blocks = (block for _, block in read(iter(batches), notes))
        texts = (text for own in blocks for text in texts_in(own))
        lines = (line for text in texts for line in paragraphs(text, settings) if line)
        yield from _rows((piece for line in lines for piece in step(line, notes)), notes)


def _cutting_task(limits: SentenceLimits, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    notes: Counter[str] = Counter()

    def pieces() -> Iterator[str]:
        for batch in batches:
            for text, note, count in zip(*batch.to_pydict().values(), strict=True):
                if note:
                    notes[note] += count
                elif text:
                    yield from _cut(limits, text, notes)

    return _rows(pieces(), notes)


def _unchanged(paragraph: str, notes: Counter[str]) -> list[str]:
    return [paragraph]


def _split_and_cut(
    split: Callable[[str], list[str]], limits: SentenceLimits, paragraph: str, notes: Counter[str]
) -> list[str]:
    return [piece for sentence in split(paragraph) for piece in _cut(limits, sentence, notes)]


def _cut(limits: SentenceLimits, sentence: str, notes: Counter[str]) -> list[str]:
    pieces = limits.cut(sentence)
    notes[CUT] += len(pieces) > 1
    return list(filter(None, pieces))


def _rows(texts: Iterator[str], notes: Counter[str]) -> Iterator[pa.RecordBatch]:
    """The texts, and then the notes that were taken while they were made."""
    schema = pa.schema({"text": pa.string(), "note": pa.string(), "count": pa.int64()})
    while batch := list(islice(texts, _BATCH_ROWS)):
        yield pa.record_batch([batch, [None] * len(batch), [1] * len(batch)], schema)
    yield pa.record_batch([[""] * len(notes), list(notes), list(notes.values())], schema)
