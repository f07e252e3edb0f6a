"""The audit itself: from passages and a corpus to a result."""

from __future__ import annotations

import unicodedata
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ravenry.corpus.census import mismatch
from ravenry.corpus.tokens import Corpus, Ints
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.doubts import doubts_about
from ravenry.novelty.method.examples import novel_bigrams, supercopies
from ravenry.novelty.method.passages import SOURCES, ModelPassages, Passages
from ravenry.novelty.method.scores import cap_scores, context_scores
from ravenry.novelty.method.statistics import figures
from ravenry.novelty.pipeline.copies import (
    CopiedSpan,
    CorpusMatches,
    longest_spans,
    match_passages,
    random_counts,
    source_excerpts,
    spans_of_scores,
    with_prompts_marked,
)
from ravenry.novelty.pipeline.searching import choose_search
from ravenry.novelty.result import NoveltyResult
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.interface import LocatingSearch, Search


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
    search = None if corpus is None else choose_search(session, corpus, passages, options, run)
    if search is None:
        matches = CorpusMatches(scores.get("training", np.zeros(0, np.int32)))
        if "training" in scores:
            matches.spans = spans_of_scores(passages, scores["training"], options.min_span)
    else:
        matches = _match_and_doubt(search, passages, options, run)
        if "training" in scores and not _agree(scores["training"], matches.scores, options.max_n):
            run.warn("The pointwise files' training scores are not this corpus's. Check --corpus, --eos and --max-n.")
        scores.setdefault("training", matches.scores)
    matches.spans = matches.spans and with_prompts_marked(passages, matches.spans)
    scores, spans = cap_scores(scores, options.max_n), matches.spans or []
    longest = {model.name: longest_spans(passages, spans, model.rows) for model in passages.models}
    result = NoveltyResult(session, run, options, passages, scores, spans, longest)
    if search and (census := search.census):
        result.corpus = {"name": search.corpus.name, "tokens": census.tokens, "documents": census.documents}

    with run.step("Measuring"), ThreadPoolExecutor(1) as pool:
        measuring = pool.submit(
            lambda: {m.name: _summary(m, passages, scores, matches, options) for m in passages.models}
        )
        if isinstance(search, LocatingSearch):
            shown = [span for own in longest.values() for span in own]
            result.excerpts = source_excerpts(search, shown)
        result.summary = measuring.result()
    for name, summary in result.summary.items() if "training" in scores else ():
        for doubt in doubts_about(name, summary, result.corpus.get("tokens", 0)):
            run.warn(doubt)
    if isinstance(search, LocatingSearch) and options.random_counts:
        with run.step("Counting random 100-grams", session.get()):
            result.corpus["random_counts"] = random_counts(search, options.seed)
    return result


def _match_and_doubt(search: Search, passages: Passages, options: NoveltyOptions, run: Run) -> CorpusMatches:
    matches = match_passages(search, passages, options)
    run.inputs["corpus"] = {**search.corpus.fingerprint(), "method": search.method}
    run.skip(search.skipped, "Part of the corpus was skipped", "Text copied from there counts as novel.")
    for model in passages.models:
        tokens = passages.token_range(model)
        own = passages.sequences.census(tokens.start, tokens.stop)
        if search.census and (warning := mismatch(search.census, own, model.name)):
            run.warn(warning)
    unseen = passages.sequences.words.take(np.unique(passages.sequences.ids[matches.scores == 1])).to_pylist()
    if decomposed := [word for word in unseen if not unicodedata.is_normalized("NFC", word)]:
        run.warn(
            f"Some novel words, such as {decomposed[0][:40]!r}, are not in Unicode's composed form (NFC). "
            "They do not match the same words in that form. If the corpus is in NFC, convert the passages to it."
        )
    return matches


def _agree(given: Ints, computed: Ints, max_n: int | None) -> bool:
    scores = cap_scores({"given": given, "computed": computed}, max_n)
    return np.array_equal(scores["given"], scores["computed"])


def _summary(
    model: ModelPassages, passages: Passages, scores: dict[str, Ints], matches: CorpusMatches, options: NoveltyOptions
) -> dict[str, Any]:
    generated = passages.generated(model)
    counts = None if matches.supercopy_counts is None else matches.supercopy_counts[generated.positions]
    summary: dict[str, Any] = {
        "passages": len(generated.sizes),
        "tokens": len(generated.positions),
        "prompt_tokens": int(passages.prompt_lengths[model.rows].sum()),
        "perplexity": None,
        "spans": None if matches.spans is None else _span_summary(matches.spans, model, options),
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


def _span_summary(spans: list[CopiedSpan], model: ModelPassages, options: NoveltyOptions) -> dict[str, int]:
    own = [span for span in spans if model.rows.start <= span.row < model.rows.stop]
    return {
        "min_length": options.min_span,
        "count": len(own),
        "passages": len({span.row for span in own}),
        "longest": max((span.length for span in own), default=0),
        "from_prompt": sum(span.from_prompt for span in own),
    }
