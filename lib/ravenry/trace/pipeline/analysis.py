"""From texts and a corpus to the result."""

from collections.abc import Sequence
from itertools import islice

from ravenry.contract.groups import doubt_field
from ravenry.contract.overlaps import tell_skipped
from ravenry.corpus.tokens import Corpus
from ravenry.io.generations import Texts
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.methods import ALIGNMENT_KERNELS, open_search, start_for_search
from ravenry.search.questions import Limits, NearCopyRule
from ravenry.search.tracing import trace_to_sources
from ravenry.trace.config import TraceOptions
from ravenry.trace.doubts import doubts_about, doubts_about_corpus
from ravenry.trace.method.summary import summarise
from ravenry.trace.result import TraceResult
from ravenry.trace.tables import ModelRows


def analyse(session: Session, corpus: Corpus, models: Sequence[Texts], options: TraceOptions, run: Run) -> TraceResult:
    """The texts of all models share one pass over the corpus."""
    start_for_search(session, corpus, ALIGNMENT_KERNELS)
    run.inputs["corpus"] = corpus.fingerprint()
    search = open_search(session, corpus, run)
    rule = NearCopyRule(options.min_words, min_identity=options.min_identity)
    limits = Limits(sources=options.max_sources, batch_tokens=options.batch_tokens)
    answering = {model.name for model in models}
    models = [*models, *(_reasoning_of(model) for model in models if model.reasoning)]
    prompts = [prompt for model in models for prompt in model.supplied or model.prompts]
    texts = [text for model in models for text in model.generations]
    traced = iter(trace_to_sources(search, prompts, texts, rule, limits))
    tell_skipped(search)
    with run.step("Measuring"):
        rows, summary = {}, {}
        for model in models:
            texts_of_model = list(islice(traced, len(model.generations)))
            rows[model.name] = ModelRows.of(model, texts_of_model, options.by)
            summary[model.name] = summarise(texts_of_model, rows[model.name], options)
    if options.by:
        doubt_field(options.by, (row["group"] for own in rows.values() for row in own.groups or ()), run)
    for doubt in doubts_about_corpus(corpus):
        run.warn(doubt)
    for name, own in summary.items():
        for doubt in doubts_about(name, own, options) if name in answering else ():
            run.warn(doubt)
    assert search.census is not None
    size = {"name": corpus.name, "tokens": search.census.tokens, "documents": search.census.documents}
    return TraceResult(session, run, rule, rows, summary, size)


def _reasoning_of(model: Texts) -> Texts:
    """What a model wrote before its answers is traced as the texts of another model, row for row."""
    return model._replace(
        name=f"{model.name} (reasoning)", generations=[own or "" for own in model.reasoning], reasoning=()
    )
