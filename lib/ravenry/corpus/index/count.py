"""`ravenry count`: how often phrases occur, in how many documents, and where."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.corpus.census import mismatch
from ravenry.corpus.excerpts import read_excerpts
from ravenry.corpus.index.config import CountConfig, CountOptions
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.phrases import count_phrases
from ravenry.corpus.places import SOURCE_TYPE
from ravenry.corpus.scan import WARM
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Corpus
from ravenry.io.columns import TEXT_NAMES, Wanted
from ravenry.io.passages import read_rows
from ravenry.io.sources import tell_counts
from ravenry.report.page import render_page
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_SAMPLE = pa.struct([*SOURCE_TYPE, *(pa.field(name, pa.string()) for name in ("before", "match", "after"))])
SCHEMA = pa.schema({"query": pa.string(), "count": pa.int64(), "documents": pa.int64(), "samples": pa.list_(_SAMPLE)})
_PHRASES = Wanted(usual=(("phrase", "phrases", "query", "queries"), TEXT_NAMES), text_flag="a header that says phrase")
_REPORTED = 500


def run_count(config: CountConfig, spark: SparkSession | None = None) -> list[dict[str, Any]]:
    """Run the job. Returns an item per phrase, in order: `query`, `count`, `documents` and `samples`."""
    run, session = Run("count", config), Session(spark, config.spark_conf, brief=True)
    inputs = [*config.corpus, *filter(None, (config.index, config.phrase_file))]
    folder = ResultFolder(session, config.out, run.job, config.format, inputs) if config.out else None
    corpus = open_corpus(session, config.corpus, config.index, config, run)
    phrases = list(config.phrases)
    ids: list[str | None] = [None] * len(phrases)
    if config.phrase_file:
        encoding = config.encoding_of_passages
        rows = read_rows(session, config.phrase_file, "phrase file", _PHRASES, None, "a suffix such as", encoding)
        tell_counts(rows, config.phrase_file, run)
        run.inputs["phrases"] = {"location": config.phrase_file, **rows.fingerprint()}
        filled = [row for row, text in enumerate(rows.texts) if text.strip()]
        phrases += [rows.texts[row] for row in filled]
        ids += [rows.ids[row] if rows.ids else None for row in filled]
    counts = counted(session, corpus, phrases, config, run)
    if any(ids):
        counts = [{**item, "id": id} for item, id in zip(counts, ids, strict=True)]
    if folder:
        with folder.writing(run) as draft:
            draft.write_table("counts", pa.Table.from_pylist(counts, SCHEMA.append(pa.field("id", pa.string()))))
            draft.write_summary(
                {corpus.name: {"phrases": len(counts), "found": sum(item["count"] > 0 for item in counts)}}
            )
            page = render_page(
                "ravenry.corpus.index", "counts.html", run, counts=counts, corpus=corpus.name, shown=_REPORTED
            )
            draft.write_text("report.html", page)
    return counts


def counted(
    session: Session, corpus: Corpus, phrases: Sequence[str], options: CountOptions, run: Run
) -> list[dict[str, Any]]:
    """All the phrases are counted in one pass. The samples' contexts are then read from where they lie."""
    sequences = _tokenized(phrases, corpus)
    run.inputs["corpus"] = corpus.fingerprint()
    session.start([WARM])
    spark = run.spark(session)
    with run.step("Counting", spark):
        found, scanned = count_phrases(session, corpus, sequences, options.samples)
        matches = [
            (source, size)
            for item, size in zip(found, sequences.sizes.tolist(), strict=True)
            for source in item.sources
        ]
        excerpts = iter(read_excerpts(spark, corpus, scanned.extents, matches, options.window))
    run.skip(scanned.skipped, "Part of the corpus was skipped", "Occurrences there are not counted.")
    if not all(item.count for item in found):
        unfound = Sequences.of_texts(
            [p for p, item in zip(phrases, found, strict=True) if not item.count], corpus.tokenizer
        )
        if warning := mismatch(scanned.census, unfound.census(0, len(unfound.ids)), "the query"):
            run.warn(warning)
    return [
        {
            "query": phrase,
            "count": item.count,
            "documents": item.documents,
            "samples": [source.as_json() | next(excerpts).shown(corpus.tokenizer) for source in item.sources],
        }
        for phrase, item in zip(phrases, found, strict=True)
    ]


def _tokenized(phrases: Sequence[str], corpus: Corpus) -> Sequences:
    if not phrases:
        raise InputError("There are no phrases to count.")
    sequences = Sequences.of_texts(phrases, corpus.tokenizer)
    if not sequences.sizes.all():
        number = int(sequences.sizes.argmin())
        raise InputError(f"Phrase {number + 1}, {phrases[number]!r}, has no tokens, so it cannot be counted.")
    return sequences
