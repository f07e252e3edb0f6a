"""The audit itself: from passages and a corpus to a result."""

from __future__ import annotations

import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.corpus.census import mismatch
from ravenry.corpus.tokens import Corpus, Ints
from ravenry.novelty import originals as raven
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.doubts import doubts_about
from ravenry.novelty.method.examples import novel_bigrams, supercopies
from ravenry.novelty.method.matches import CorpusMatches
from ravenry.novelty.method.passages import SOURCES, ModelPassages, Passages, Scored
from ravenry.novelty.method.scores import cap_scores, context_scores
from ravenry.novelty.method.statistics import abridged, figures
from ravenry.novelty.pipeline.copies import (
    listed_spans,
    longest_spans,
    match_passages,
    random_counts,
    source_excerpts,
    span_outlines,
    spans_in,
    spans_of_scores,
)
from ravenry.novelty.pipeline.finished_batches import FinishedBatches
from ravenry.novelty.pipeline.searching import choose_search
from ravenry.novelty.report import print_summary, render
from ravenry.novelty.tables import PASSAGES, SPANS, passage_pieces, span_pieces
from ravenry.runtime.frames import Pieces
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.spill import Spool
from ravenry.search.interface import LocatingSearch, Search


def analyse(
    job: Job, corpus: Corpus | None, passages: Passages, options: NoveltyOptions, given: dict[str, Ints] | None = None
) -> Output:
    """Score and measure the passages. Scores that are `given` are used as they are, and then the corpus is optional."""
    session, run = job.session, job.run
    scores = dict(given or {})
    if given is None:
        scores["context"] = context_scores(passages, options.context)
    search = None if corpus is None else choose_search(session, corpus, options, run)
    if search is None:
        matches = CorpusMatches(scores.get("training", np.zeros(0, np.int32)))
        if "training" in scores:
            matches.spans = spans_of_scores(passages, scores["training"], options.min_span)
    else:
        finished = FinishedBatches.of(job, search, passages, options)
        matches = match_passages(search, passages, options, finished)
        _record_and_doubt(search, passages, matches, run)
        if "training" in scores and not _agree(scores["training"], matches.scores, options.max_n):
            run.warn("The pointwise files' training scores are not this corpus's. Check --corpus, --eos and --max-n.")
        scores.setdefault("training", matches.scores)
    scores, spans = cap_scores(passages, scores, options.max_n), matches.spans or Spool()
    outlines = span_outlines(spans)
    longest = {model.name: longest_spans(passages, spans, outlines, model.rows) for model in passages.models}
    size: dict[str, Any] = search.corpus_size() if search and search.census else {}
    excerpts = {}
    with run.step("Measuring"), ThreadPoolExecutor(1) as pool:
        measuring = pool.submit(
            lambda: {m.name: _summary(m, passages, scores, matches, outlines, options) for m in passages.models}
        )
        if isinstance(search, LocatingSearch):
            excerpts = source_excerpts(search, [span for own in longest.values() for span in own])
        whole = measuring.result()
    summary = {name: _abridged(figures) for name, figures in whole.items()}
    if "training" in scores:
        for name, entry in summary.items():
            run.warn_of(doubts_about(name, entry, size.get("tokens", 0)))
    if isinstance(search, LocatingSearch) and options.random_counts:
        with run.step("Counting random 100-grams", run.spark_if_used(session)):
            size["random_counts"] = random_counts(search, options.seed)

    def write_raven_files(draft: Draft) -> None:
        for model in passages.models:
            perplexity = (summary[model.name]["perplexity"] or {}).get("value")
            for source, own in scores.items():
                name = raven.pointwise_name(passages, model, source, options.context)
                draft.write_text(name, raven.pointwise_lines(passages, model, source, own))
                report = raven.ngram_report(model.file_name, whole[model.name][source], size, perplexity)
                draft.write_text(f"{name}.ngram_report", report)

    tables = {
        PASSAGES: Pieces(partial(passage_pieces, passages, scores)),
        SPANS: Pieces(partial(span_pieces, passages, spans)),
    }
    copies: dict[str, Any] = {"listed": listed_spans(passages, spans, outlines), "copy_count": len(spans)}
    return Output(
        summary,
        tables,
        partial(
            render, passages, scores, longest, excerpts, run, summary=summary, corpus=size, options=options, **copies
        ),
        partial(print_summary, summary),
        details={"corpus": size or None},
        raven_files=write_raven_files,
        attributes={"corpus": size},
    )


def _abridged(figures: dict[str, Any]) -> dict[str, Any]:
    """The summary has a model's figures abridged. RAVEN's files have them whole."""
    return figures | {source: abridged(figures[source]) for source in SOURCES if figures[source]}


def _record_and_doubt(search: Search, passages: Passages, matches: CorpusMatches, run: Run) -> None:
    run.inputs["corpus"] = {**search.corpus.fingerprint(), "method": search.method}
    run.skip(search.skipped, "Part of the corpus was skipped", "Text copied from there counts as novel.")
    for model in passages.models:
        tokens = passages.token_range(model)
        own = passages.sequences.census(tokens.start, tokens.stop)
        if search.census and (warning := mismatch(search.census, own, model.name)):
            run.warn(warning)
    is_unseen = np.zeros(len(passages.sequences.words), np.bool_)
    for _, tokens in passages.sequences.pieces():
        is_unseen[passages.sequences.ids[tokens][matches.scores[tokens] == 1]] = True
    unseen = passages.sequences.words.filter(is_unseen).to_pylist()
    if decomposed := [word for word in unseen if not unicodedata.is_normalized("NFC", word)]:
        run.warn(
            f"Some novel words, such as {decomposed[0][:40]!r}, are not in Unicode's composed form (NFC). "
            "They do not match the same words in that form. If the corpus is in NFC, convert the passages to it."
        )


def _agree(given: Ints, computed: Ints, max_n: int | None) -> bool:
    most = min(max_n or 1 << 30, 1 << 30) + 1
    return np.array_equal(np.minimum(given, most), np.minimum(computed, most))


def _summary(
    model: ModelPassages,
    passages: Passages,
    scores: dict[str, Ints],
    matches: CorpusMatches,
    outlines: NDArray,
    options: NoveltyOptions,
) -> dict[str, Any]:
    sizes = passages.generation_sizes(model.rows)
    summary: dict[str, Any] = {
        "passages": len(sizes),
        "tokens": int(sizes.sum()),
        "prompt_tokens": int(passages.prompt_lengths[model.rows].sum()),
        "perplexity": None,
        "spans": None if matches.spans is None else _span_summary(outlines[spans_in(outlines, model.rows)], options),
    }
    for source in SOURCES:
        summary[source] = None
        if source in scores:
            scored = Scored(passages, model.rows, scores[source])
            own = figures(scored, options.max_n, options.resamples, options.seed)
            cut_short = own["ngrams"]["n"][-1] == options.max_n and own["ngrams"]["copied"][-1] > 0
            summary[source] = {
                **own,
                "novel_bigrams": None if options.max_n == 1 else novel_bigrams(scored, options.seed),
                "supercopies": None if cut_short else supercopies(scored, matches.supercopy_counts, options.seed),
            }
    return summary


def _span_summary(outlines: NDArray, options: NoveltyOptions) -> dict[str, int]:
    return {
        "min_length": options.min_span,
        "count": len(outlines),
        "passages": len(np.unique(outlines["row"])),
        "longest": int(outlines["length"].max(initial=0)),
        "from_prompt": int(outlines["from_prompt"].sum()),
    }
