"""The evidence step: every audit's items, one pass over the corpus, and a row per item."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry.audit.config import EvidenceConfig, EvidenceOptions
from ravenry.audit.evidence import bias, books, facts, grammar, novelty
from ravenry.audit.evidence.tracing import SCHEMA, Asking, Tracer
from ravenry.audit.overlaps import LOOK, Row, add_excerpts, limits_of
from ravenry.corpus.census import mismatch
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.inquiry import WARM, Questions, inquire
from ravenry.corpus.tokens import Corpus
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

TRACERS: dict[str, Tracer] = {
    "novelty": novelty.TRACER,
    "books": books.TRACER,
    "facts": facts.TRACER,
    "grammar": grammar.TRACER,
    "bias": bias.TRACER,
}


def run_evidence(config: EvidenceConfig, spark: SparkSession | None = None) -> None:
    """Write `tables/evidence`, and each model's figures by audit."""
    run, session = Run("audit evidence", config), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, config.corpus)
    corpus = open_corpus(session, config.corpus, config.index, config, run)
    session.start([WARM])  # the JVM comes up while the driver prepares the items
    with run.step("Reading the items"):
        items = {audit: tracer.read(session, getattr(config, audit)) for audit, tracer in TRACERS.items()}
    write_evidence(session, corpus, items, config, folder, run)


def write_evidence(
    session: Session,
    corpus: Corpus,
    items: Mapping[str, Sequence[Row]],
    options: EvidenceOptions,
    folder: ResultFolder,
    run: Run,
) -> None:
    """Trace the items of each audit."""
    run.inputs["corpus"] = corpus.fingerprint()
    questions = Questions()
    askings = {audit: Asking(questions, corpus.tokenizer, options) for audit in items}
    with run.step("Tokenizing the items"):
        answering = {audit: TRACERS[audit].ask(own, askings[audit]) for audit, own in items.items()}
    answers = inquire(session, corpus, questions, limits_of(options)._replace(window=options.window), run)
    rows = [
        {"audit": audit, "item": f"{item['model']}/{item['id']}", **item, "id": item.get("own_id"), **columns}
        for audit, own in items.items()
        for item, columns in zip(own, answering[audit](answers), strict=True)
    ]
    add_excerpts(session, corpus, answers, _shown(rows, options.examples), run)
    census = answers.scanned.census if answers.scanned else None
    for audit, asking in askings.items():
        if census and (warning := mismatch(census, asking.census, f"the text of the {audit} audit")):
            run.warn(warning)
    with run.step("Measuring"):
        table = pa.Table.from_pylist(rows, SCHEMA)
        results = _summarised(table, options)
    with folder.writing(run) as draft:
        draft.write_table("evidence", table)
        size = census and {"name": corpus.name, "tokens": census.tokens, "documents": census.documents}
        draft.write_summary(results, corpus=size)


def _shown(rows: Sequence[Row], examples: int) -> list[Row]:
    """For each audit and model, the items with the strongest evidence, each from a different place."""
    candidates = defaultdict(list)
    for row in rows:
        if row.get(LOOK):
            candidates[row["audit"], row["model"]].append(row)
    shown: list[Row] = []
    for (audit, _), own in candidates.items():
        distinct: dict[Any, Row] = {}
        for row in sorted(own, key=TRACERS[audit].strength, reverse=True):
            if len(distinct) == examples:
                break
            distinct.setdefault(row[LOOK], row)
        shown += distinct.values()
    return shown


def _summarised(table: pa.Table, options: EvidenceOptions) -> dict[str, dict[str, Any]]:
    results: dict[str, dict[str, Any]] = defaultdict(dict)
    for audit, tracer in TRACERS.items():
        own = table.filter(pc.field("audit") == audit).drop_columns(["prompt", "text", "sources", "excerpt"])
        for model, rows in own.to_pandas().groupby("model", sort=False):
            results[model][audit] = {"items": len(rows), **tracer.summarise(rows, options)}
    return results
