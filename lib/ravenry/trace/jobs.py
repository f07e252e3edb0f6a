"""`ravenry trace`: read the texts, and trace them to their sources."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice

import pyarrow as pa

from ravenry.contract.groups import doubt_field
from ravenry.contract.overlaps import tell_skipped
from ravenry.contract.result import Output
from ravenry.contract.rewordings import open_deciders, search_figures, what_was_not_sought
from ravenry.contract.runner import Job, run_command
from ravenry.contract.tables import Row, Table
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokens import Corpus
from ravenry.io.generations import Texts, read_texts
from ravenry.io.passages import Rows
from ravenry.io.whole_files import text_of
from ravenry.report.spreadsheets import flat_csv
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.sample import FOLDER
from ravenry.search.methods import ALIGNMENT_KERNELS, open_search, start_for_search
from ravenry.search.questions import Limits, NearCopyRule
from ravenry.search.tracing import trace_to_sources
from ravenry.trace import TRACE
from ravenry.trace.config import TraceConfig, TraceOptions
from ravenry.trace.doubts import doubts_about, doubts_about_corpus
from ravenry.trace.method.figures import Traced, summarise, summarise_rewordings
from ravenry.trace.method.reviewing import Reviewed
from ravenry.trace.report import render
from ravenry.trace.tables import ModelRows, tables_of
from ravenry.trace.terminal import print_summary


def trace(job: Job, config: TraceConfig) -> Output:
    corpus = open_corpus(job.session, config.corpus, config.index, config, job.run)
    if config.text is None:
        models = read_texts(job.session, config.generations, config.prompts, config, job.run)
    else:
        models = [_read_one_text(config.text, config, job.run)]
    traced = trace_models(job, corpus, models, config)
    return replace(output_of(job, traced), terminal=partial(print_summary, traced, config))


def trace_models(job: Job, corpus: Corpus, models: Sequence[Texts], options: TraceOptions) -> Traced:
    """The texts of all models share one pass over the corpus."""
    session, run = job.session, job.run
    if isinstance(corpus, TextCorpus):
        corpus.leave_out_generations(run)
    deciders = open_deciders(job, corpus, options)
    start_for_search(session, corpus, ALIGNMENT_KERNELS)
    run.inputs["corpus"] = corpus.fingerprint()
    search = open_search(session, corpus, run)
    rule = NearCopyRule(options.min_words, min_identity=options.min_identity)
    limits = Limits(sources=options.max_sources, batch_tokens=options.batch_tokens)
    answering = {model.name for model in models}
    models = [*models, *(_reasoning_of(model) for model in models if model.reasoning)]
    prompts = [prompt for model in models for prompt in model.supplied or model.prompts]
    texts = [text for model in models for text in model.generations]
    traced = iter(trace_to_sources(search, prompts, texts, rule, limits, deciders if options.reworded else None))
    tell_skipped(search)
    size = search.corpus_size()
    sought = search_figures(options, corpus, deciders, size["tokens"])
    with run.step("Measuring"):
        rows, summary = {}, {}
        for model in models:
            reviewed = Reviewed.of(islice(traced, len(model.generations)), model.prompts, deciders)
            rows[model.name] = ModelRows.of(model, reviewed, options.by)
            summary[model.name] = summarise(reviewed.texts, rows[model.name], options)
            if sought["sought"]:
                summary[model.name] |= summarise_rewordings(reviewed.texts, rows[model.name], options)
            if options.verdicts:
                summary[model.name]["overruled"] = asdict(reviewed.overruled)
    if options.by:
        doubt_field(options.by, (row["group"] for own in rows.values() for row in own.groups or ()), run)
    run.warn_of([*doubts_about_corpus(corpus), *deciders.doubts()])
    for name, figures in summary.items():
        if name in answering:
            run.warn_of(doubts_about(name, figures, options))
    without = f"the tokenizer is {corpus.tokenizer.name}" if options.reworded else "--no-reworded"
    return Traced(rule, rows, summary, size, run.inputs["corpus"]["root"], sought, what_was_not_sought(sought, without))


def output_of(job: Job, traced: Traced) -> Output:
    tables, corpus = tables_of(traced.rows.values()), {"corpus": traced.corpus}
    page = partial(render, job.run, traced.rule, traced.rows, traced.summary, traced.corpus, traced.not_sought)
    details = corpus | {"rewordings": traced.search}
    return Output(traced.summary, tables, page, details=details, files=partial(_write_csv, tables), attributes=corpus)


def _write_csv(tables: Mapping[Table, list[Row] | pa.Table], draft: Draft) -> None:
    for table, rows in tables.items():
        draft.write_text(f"{table.name}.csv", flat_csv(table.of(rows) if isinstance(rows, list) else rows))


def _read_one_text(given: str, config: TraceConfig, run: Run) -> Texts:
    location, text = "the argument", given
    if given == "-":
        location = "standard input"
        text = text_of(location, sys.stdin.buffer.read(), config.encoding_of_passages)
    if not text.strip():
        raise InputError(f"There is nothing to trace: {location} is empty.")
    run.inputs["generations"] = {"text": {"location": location, **Rows([text]).fingerprint()}}
    return Texts("text", location, [""], [text], [None])


def _reasoning_of(model: Texts) -> Texts:
    """What a model wrote before its answers is traced as the texts of another model, row for row."""
    return model._replace(
        name=f"{model.name} (reasoning)", generations=[own or "" for own in model.reasoning], reasoning=()
    )


def warm_up(folder: str) -> None:
    corpus = FOLDER / "corpus.jsonl"
    run_command(TRACE, TraceConfig(corpus=[str(corpus)], text=corpus.read_text("utf-8")[:1000], out=folder), None)
