"""The audit itself: from passages and a corpus to a result."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ravenry.corpus.automaton import Ints
from ravenry.corpus.census import mismatch
from ravenry.corpus.scan import Scanned
from ravenry.corpus.tokens import Corpus
from ravenry.novelty import evidence as corpus_evidence
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.evidence import Evidence, Span
from ravenry.novelty.examples import novel_bigrams, supercopies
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
        training = scores.get("training", np.ones(len(passages.sequences.ids), np.int32))
        evidence = Evidence(training, corpus_evidence.spans_of_scores(passages, training, options.min_span))
    else:
        run.inputs["corpus"] = corpus.fingerprint()
        evidence = corpus_evidence.scan_corpus(session, corpus, passages, options, run)
        if "training" in scores and not _agree(scores["training"], evidence.scores, options.max_n):
            run.warn(
                "The pointwise files' training scores are not those of this corpus. Check --corpus, --eos and --max-n."
            )
        scores.setdefault("training", evidence.scores)
    scores = capped(scores, options.max_n)
    longest = {m.name: corpus_evidence.longest_spans(passages, evidence.spans, m.rows) for m in passages.models}
    result = NoveltyResult(session, run, options, passages, scores, evidence.spans, longest)

    with run.step("Measuring"), ThreadPoolExecutor(1) as pool:
        measuring = pool.submit(
            lambda: {m.name: _summary(m, passages, scores, evidence, options) for m in passages.models}
        )
        if corpus is not None and (scanned := evidence.scanned):
            shown = [span for spans in longest.values() for span in spans]
            result.excerpts = corpus_evidence.source_excerpts(session, corpus, scanned, shown)
        result.summary = measuring.result()
    if corpus is not None and (scanned := evidence.scanned):
        _check_input(passages, scanned, run)
        result.corpus = {"name": corpus.name, "tokens": scanned.census.tokens, "documents": scanned.census.documents}
        if options.random_counts:
            with run.step("Counting random 100-grams", session.get()):
                result.corpus["random_counts"] = corpus_evidence.random_counts(session, corpus, scanned, options.seed)
    return result


def _agree(given: Ints, computed: Ints, max_n: int | None) -> bool:
    return np.array_equal(*(capped({"training": scores}, max_n)["training"] for scores in (given, computed)))


def _check_input(passages: Passages, scanned: Scanned, run: Run) -> None:
    run.skipped.update(scanned.skipped)
    if scanned.skipped:
        listed = ", ".join(f"{kind.replace('_', ' ')}: {count:,}" for kind, count in sorted(scanned.skipped.items()))
        run.warn(f"Part of the corpus was skipped ({listed}). Text copied from there counts as novel.")
    for model in passages.models:
        tokens = passages.token_range(model)
        if warning := mismatch(scanned.census, passages.sequences.census(tokens.start, tokens.stop), model.name):
            run.warn(warning)


def _summary(
    model: Model, passages: Passages, scores: dict[str, Ints], evidence: Evidence, options: NoveltyOptions
) -> dict[str, Any]:
    generated = passages.generated(model)
    counts = None if evidence.supercopy_counts is None else evidence.supercopy_counts[generated.positions]
    summary: dict[str, Any] = {
        "passages": len(generated.sizes),
        "tokens": len(generated.positions),
        "prompt_tokens": int(passages.prompt_lengths[model.rows].sum()),
        "spans": _span_summary(evidence.spans, model, options) if "training" in scores else None,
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
    }
