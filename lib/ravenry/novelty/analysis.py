"""The audit itself: from passages and a corpus to a result."""

from __future__ import annotations

import unicodedata
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ravenry.corpus.automaton import Ints
from ravenry.corpus.census import mismatch
from ravenry.corpus.tokens import Corpus
from ravenry.novelty import evidence as corpus_evidence
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.doubts import doubts_about
from ravenry.novelty.evidence import Evidence, Span
from ravenry.novelty.examples import novel_bigrams, supercopies
from ravenry.novelty.method import index_to_join
from ravenry.novelty.passages import SOURCES, Model, Passages
from ravenry.novelty.result import NoveltyResult
from ravenry.novelty.scores import capped, context_scores
from ravenry.novelty.statistics import figures
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


def analyse(
    session: Session,
    corpus: Corpus | None,
    passages: Passages,
    options: NoveltyOptions,
    run: Run,
    given: dict[str, Ints] | None = None,
) -> NoveltyResult:
    """Score and measure the passages. Scores that are `given` are used as they are, and then the corpus is optional."""
    scores = dict(given or {})
    if given is None:
        scores["context"] = context_scores(passages, options.context)
    if corpus is None:
        evidence = Evidence(scores.get("training", np.zeros(0, np.int32)))
        if "training" in scores:
            evidence.spans = corpus_evidence.spans_of_scores(passages, scores["training"], options.min_span)
    else:
        evidence = _search(session, corpus, passages, options, run)
        if "training" in scores and not _agree(scores["training"], evidence.scores, options.max_n):
            run.warn("The pointwise files' training scores are not this corpus's. Check --corpus, --eos and --max-n.")
        scores.setdefault("training", evidence.scores)
    evidence.spans = evidence.spans and corpus_evidence.with_prompts_marked(passages, evidence.spans)
    scores, spans = capped(scores, options.max_n), evidence.spans or []
    longest = {model.name: corpus_evidence.longest_spans(passages, spans, model.rows) for model in passages.models}
    result = NoveltyResult(session, run, options, passages, scores, spans, longest)
    if corpus is not None and (census := evidence.census):
        result.corpus = {"name": corpus.name, "tokens": census.tokens, "documents": census.documents}

    with run.step("Measuring"), ThreadPoolExecutor(1) as pool:
        measuring = pool.submit(
            lambda: {m.name: _summary(m, passages, scores, evidence, options) for m in passages.models}
        )
        if corpus is not None and evidence.scanned:
            shown = [span for own in longest.values() for span in own]
            result.excerpts = corpus_evidence.source_excerpts(session, corpus, evidence.scanned, shown)
        result.summary = measuring.result()
    for name, summary in result.summary.items() if "training" in scores else ():
        for doubt in doubts_about(name, summary, result.corpus.get("tokens", 0)):
            run.warn(doubt)
    if corpus is not None and evidence.scanned and options.random_counts:
        with run.step("Counting random 100-grams", session.get()):
            result.corpus["random_counts"] = corpus_evidence.random_counts(
                session, corpus, evidence.scanned, options.seed
            )
    return result


def _search(session: Session, corpus: Corpus, passages: Passages, options: NoveltyOptions, run: Run) -> Evidence:
    index = index_to_join(corpus, passages, options)
    run.inputs["corpus"] = {**corpus.fingerprint(), "method": "join" if index else "scan"}
    if index and options.max_n:
        if options.method == "auto":
            run.warn("Joining the index's n-grams is quicker here, but finds no spans. For spans, use --method scan.")
        evidence = corpus_evidence.join_index(session, index, passages, options.max_n, run)
    else:
        evidence = corpus_evidence.scan_corpus(session, corpus, passages, options, run)
    if evidence.scanned:
        run.skip(evidence.scanned.skipped, "Part of the corpus was skipped", "Text copied from there counts as novel.")
    for model in passages.models:
        tokens = passages.token_range(model)
        own = passages.sequences.census(tokens.start, tokens.stop)
        if evidence.census and (warning := mismatch(evidence.census, own, model.name)):
            run.warn(warning)
    unseen = passages.sequences.words.take(np.unique(passages.sequences.ids[evidence.scores == 1])).to_pylist()
    if decomposed := [word for word in unseen if not unicodedata.is_normalized("NFC", word)]:
        run.warn(
            f"Some novel words, such as {decomposed[0][:40]!r}, are not in Unicode's composed form (NFC). "
            "They do not match the same words in that form. If the corpus is in NFC, convert the passages to it."
        )
    return evidence


def _agree(given: Ints, computed: Ints, max_n: int | None) -> bool:
    scores = capped({"given": given, "computed": computed}, max_n)
    return np.array_equal(scores["given"], scores["computed"])


def _summary(
    model: Model, passages: Passages, scores: dict[str, Ints], evidence: Evidence, options: NoveltyOptions
) -> dict[str, Any]:
    generated = passages.generated(model)
    counts = None if evidence.supercopy_counts is None else evidence.supercopy_counts[generated.positions]
    summary: dict[str, Any] = {
        "passages": len(generated.sizes),
        "tokens": len(generated.positions),
        "prompt_tokens": int(passages.prompt_lengths[model.rows].sum()),
        "perplexity": None,
        "spans": None if evidence.spans is None else _span_summary(evidence.spans, model, options),
    }
    for source in SOURCES:
        summary[source] = None
        if source in scores:
            lengths = generated.copied_lengths(scores[source])
            cut_short = options.max_n is not None and lengths.max(initial=0) >= options.max_n
            summary[source] = {
                **figures(generated, lengths, options.max_n, options.resamples, options.seed),
                "novel_bigrams": None if options.max_n == 1 else novel_bigrams(generated, lengths, options.seed),
                "supercopies": None if cut_short else supercopies(generated, lengths, counts, options.seed),
            }
    return summary


def _span_summary(spans: list[Span], model: Model, options: NoveltyOptions) -> dict[str, int]:
    own = [span for span in spans if model.rows.start <= span.row < model.rows.stop]
    return {
        "min_length": options.min_span,
        "count": len(own),
        "passages": len({span.row for span in own}),
        "longest": max((span.length for span in own), default=0),
        "from_prompt": sum(span.from_prompt for span in own),
    }
