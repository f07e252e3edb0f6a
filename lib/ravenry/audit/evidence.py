"""The evidence step: every audit's items, a pass over the corpus for all, and a row per item.

One pass looks for the items of all audits, which the driver holds. A second finds the near copies in the novelty
audit's texts, under `standard` unless the corpus holds only tokens. `near_copy_words` is their least size, and 0 leaves
that pass out. In `tables/evidence`, a column that does not apply to an audit is null.

- `item` is the model and the item's key in that audit's tables, joined by slashes. `id` is your own id for it; for a
  fact, its triples' ids, or else the answer's.
- `group` is the book, relation, paradigm or group, and `unit` is what the intervals resample.
- `outcome` is the verdict, the label, or `won`, `lost` or `tied`.
- `count` and `documents` are the occurrences of the whole text. `longest` is its longest run in one document.
- `spans` are its maximal such runs of `min_span` tokens or more. A shorter text that occurs whole is one span, except
  in `novelty` and `bias`. `covered` and `coverage` are the number and the share of its tokens in them.
- `sources` are the first places of the longest span. Only the report's examples have an `excerpt` from there.
- `near_copied` counts the words in near copies. It is null for a text that is too short to hold one.
- For `novelty`, `prompt_count` is how often the prompt occurs. `from_prompt` counts the tokens of spans that only
  repeat the prompt, which the other columns leave out.

The rules for a fact and for a grammar pair are with those audits.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ravenry import registry
from ravenry.audit.config import EvidenceConfig
from ravenry.audit.tables import EVIDENCE_ROWS
from ravenry.contract.alignments import alignment_rows
from ravenry.contract.config import EvidenceOptions
from ravenry.contract.evidence import COMMON_COLUMNS, Asking, Tracer
from ravenry.contract.overlaps import QUOTE, Quote, add_excerpts, ask_corpus, limits_of
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.tables import Row, Table
from ravenry.corpus.census import mismatch
from ravenry.corpus.index.index_corpus import IndexCorpus, open_corpus
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER
from ravenry.corpus.tokens import Corpus
from ravenry.search.interface import LocatingSearch
from ravenry.search.methods import open_search, start_for_search
from ravenry.search.questions import NearCopyRule, Questions
from ravenry.search.tracing import trace_to_sources

UNCOUNTED_COLUMNS = ["sources", "excerpt", "near_copies"]
"""No figure needs them."""


def open_tracers(options: EvidenceOptions) -> dict[str, Tracer]:
    """Of each audit that has one."""
    return {name: resolve_name(audit.tracer)(options) for name, audit in registry.audits().items() if audit.tracer}


def evidence_schema(tracers: Mapping[str, Tracer]) -> pa.Schema:
    own = {name: kind for tracer in tracers.values() for name, kind in tracer.columns.items()}
    return Table(EVIDENCE_ROWS.name, {**COMMON_COLUMNS, **own}).schema


def evidence(job: Job, config: EvidenceConfig) -> Output:
    session, run = job.session, job.run
    corpus = open_corpus(session, config.corpus, config.index, config, run)
    start_for_search(session, corpus)
    tracers = open_tracers(config)
    items: dict[str, list[Row]] = defaultdict(list)
    with run.step("Reading the items"):
        for result in config.results:
            items[result.audit] += tracers[result.audit].read(session, result)
    return trace_items(open_search(session, corpus, run), items, config)


def trace_items(search: LocatingSearch, items: Mapping[str, Sequence[Row]], options: EvidenceOptions) -> Output:
    """The table of evidence for the items of each audit, and each model's figures by audit."""
    run, corpus, tracers = search.run, search.corpus, open_tracers(options)
    run.inputs["corpus"] = corpus.fingerprint()
    rows = _find_overlaps(search, tracers, items, options)
    if options.near_copy_words and (generated := [row for row in rows if tracers[row["audit"]].seeks_near_copies]):
        _add_near_copies(search, generated, options)
    with run.step("Measuring"):
        table = pa.Table.from_pylist(rows, evidence_schema(tracers))
        results = _summarise(table, tracers)
    return Output(results, {EVIDENCE_ROWS: table}, details={"corpus": search.census and search.corpus_size()})


def _find_overlaps(
    search: LocatingSearch, tracers: Mapping[str, Tracer], items: Mapping[str, Sequence[Row]], options: EvidenceOptions
) -> list[Row]:
    questions = Questions()
    askings = {audit: Asking(questions, search.corpus.tokenizer) for audit in items}
    with search.run.step("Tokenizing the items"):
        answering = {audit: tracers[audit].ask(own, askings[audit]) for audit, own in items.items()}
    answers = ask_corpus(search, questions, limits_of(options)._replace(window=options.window))
    rows = [
        {"audit": audit, "item": f"{item['model']}/{item['key']}", **item, **columns}
        for audit, own in items.items()
        for item, columns in zip(own, answering[audit](answers), strict=True)
    ]
    add_excerpts(search, _choose_examples(rows, tracers, options.examples))
    for audit, asking in askings.items():
        if search.census and (warning := mismatch(search.census, asking.census, f"the text of the {audit} audit")):
            search.run.warn(warning)
    return rows


def check_near_copies(corpus: Corpus, audits: Collection[str], options: EvidenceOptions) -> None:
    """Refuse an index in which the near copies of these audits' items would be missed."""
    tracers = open_tracers(options)
    if options.near_copy_words and any(tracers[audit].seeks_near_copies for audit in audits):
        _for_near_copies(corpus, options)


def _for_near_copies(corpus: Corpus, options: EvidenceOptions) -> Corpus:
    """The corpus as `ravenry trace` reads it, whatever the audit's tokenizer."""
    if isinstance(corpus, TextCorpus):
        return corpus.under(STANDARD_TOKENIZER)
    assert isinstance(corpus, IndexCorpus)
    must_use_tokens = "tokenizer" in options.model_fields_set and not corpus.has_text
    return corpus if must_use_tokens else corpus.for_copies(STANDARD_TOKENIZER)


def _add_near_copies(search: LocatingSearch, rows: Sequence[Row], options: EvidenceOptions) -> None:
    """This is a pass of its own, since it may need another tokenizer."""
    corpus = _for_near_copies(search.corpus, options)
    prompts, texts = [row.get("prompt") or "" for row in rows], [row["text"] for row in rows]
    rule = NearCopyRule(options.near_copy_words)
    traced = trace_to_sources(open_search(search.session, corpus, search.run), prompts, texts, rule, limits_of(options))
    for row, text in zip(rows, traced, strict=True):
        copied = text.copied_words if text.words >= rule.min_words else None  # a shorter text cannot hold one
        row |= {"words": text.words, "near_copied": copied, "near_copies": alignment_rows(text)}


def _choose_examples(rows: Sequence[Row], tracers: Mapping[str, Tracer], examples: int) -> list[Row]:
    """For each audit and model, the items with the strongest evidence, each from a different place."""
    candidates = defaultdict(list)
    for row in rows:
        if row.get(QUOTE):
            candidates[row["audit"], row["model"]].append(row)
    shown: list[Row] = []
    for (audit, _), own in candidates.items():
        distinct: dict[Quote, Row] = {}
        for row in sorted(own, key=tracers[audit].strength, reverse=True):
            if len(distinct) == examples:
                break
            distinct.setdefault(row[QUOTE], row)
        shown += distinct.values()
    return shown


def _summarise(table: pa.Table, tracers: Mapping[str, Tracer]) -> dict[str, dict[str, Any]]:
    results: dict[str, dict[str, Any]] = defaultdict(dict)
    for audit, tracer in tracers.items():
        own = table.filter(pc.field("audit") == audit).drop_columns(["prompt", "text", *UNCOUNTED_COLUMNS])
        for model, rows in own.to_pandas().groupby("model", sort=False):
            results[model][audit] = {"items": len(rows), **tracer.summarise(rows)}
    return results
