"""What the corpus holds for the passages: training scores, copied spans and 100-gram counts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ravenry.corpus.automaton import Ints
from ravenry.corpus.census import Census
from ravenry.corpus.copies import Copies, CopyFinder
from ravenry.corpus.excerpts import Excerpt, read_excerpts
from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.index.join import joined_lengths
from ravenry.corpus.phrases import count_phrases
from ravenry.corpus.places import Source
from ravenry.corpus.sampling import sample_ngrams
from ravenry.corpus.scan import Scanned
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Corpus, Longs
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.passages import Passages
from ravenry.novelty.scores import SUPERCOPY, context_scores, run_ends
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

LONGEST_SHOWN = 10
EXCERPT_CONTEXT = 15
_RANDOM_NGRAMS = 1000


class Span(NamedTuple):
    """A maximal run of generated tokens that occurs in one training document."""

    row: int
    """Its passage among those of all models."""
    start: int
    """Where it starts among the tokens of all passages."""
    length: int
    count: int | None  # type: ignore[assignment]
    sources: list[Source]
    from_prompt: bool = False
    """Whether all of it is also in its passage's prompt."""


@dataclass
class Evidence:
    scores: Ints
    spans: list[Span] | None = None
    """None if they were not looked for."""
    supercopy_counts: Longs | None = None
    """For each token, how often the 100-gram that ends there occurs."""
    census: Census | None = None
    scanned: Scanned | None = None


def scan_corpus(session: Session, corpus: Corpus, passages: Passages, options: NoveltyOptions, run: Run) -> Evidence:
    """One pass over the corpus for all passages, or one for each batch if they are very many."""
    sequences = passages.sequences
    evidence = Evidence(np.ones(len(sequences.ids), np.int32), [], np.zeros(len(sequences.ids), np.int64))
    batches = list(sequences.batches(options.batch_tokens))
    for number, (base, batch) in enumerate(batches, 1):
        which = f", batch {number} of {len(batches)}" if len(batches) > 1 else ""
        with run.step(f"Indexing the passages{which}"):
            finder = CopyFinder(batch, corpus.tokenizer.eos, min(options.min_span, SUPERCOPY), options.max_sources)
        spark = run.spark(session)
        with run.step(f"Scanning the corpus{which}", spark):
            _collect(evidence, finder.find(session, corpus), base, passages, options.min_span)
    return evidence


def join_index(session: Session, index: IndexCorpus, passages: Passages, max_n: int, run: Run) -> Evidence:
    """Scores up to `max_n` + 1 from the index's n-gram table, which does not say where an n-gram occurs."""
    spark = run.spark(session)
    with run.step("Joining the n-grams", spark):
        return Evidence(joined_lengths(spark, index, passages.sequences, max_n) + 1, census=index.version.census)


def _collect(evidence: Evidence, copies: Copies, base: int, passages: Passages, min_span: int) -> None:
    assert evidence.supercopy_counts is not None and evidence.spans is not None
    evidence.scanned, evidence.census = copies.scanned, copies.scanned.census
    evidence.scores[base : base + len(copies.lengths)] = copies.lengths + 1
    long = np.flatnonzero(copies.lengths >= SUPERCOPY)
    evidence.supercopy_counts[base + long] = copies.counts(long, np.full(len(long), SUPERCOPY))
    rows, ends, lengths = _runs(passages, copies.lengths, base, min_span)
    columns = (
        rows.tolist(),
        (base + ends - lengths + 1).tolist(),
        lengths.tolist(),
        copies.counts(ends, lengths).tolist(),
    )
    evidence.spans += map(Span, *columns, copies.sources(ends, lengths))


def spans_of_scores(passages: Passages, scores: Ints, min_span: int) -> list[Span]:
    """The spans that training scores show, when there is no corpus to count them in."""
    runs = zip(*(column.tolist() for column in _runs(passages, scores - 1, 0, min_span)), strict=True)
    return [Span(row, end - length + 1, length, None, []) for row, end, length in runs]


def _runs(passages: Passages, lengths: Ints, base: int, least: int) -> tuple[Longs, Longs, Longs]:
    """The passage, last position and length of each maximal run, for the tokens from `base` on."""
    positions = np.flatnonzero(lengths >= least)
    rows = np.searchsorted(passages.sequences.stops, base + positions, side="right")
    offsets = base + positions - passages.generation_starts[rows]
    cut = np.minimum(lengths[positions], offsets + 1)
    follows = np.diff(positions, prepend=-2) == 1
    ends = run_ends(cut, offsets * follows, least)
    return rows[ends], positions[ends], cut[ends]


def with_prompts_marked(passages: Passages, spans: list[Span]) -> list[Span]:
    """The spans, with `from_prompt` set on those that only repeat their prompt."""
    if not spans or not passages.prompt_lengths.any():
        return spans
    scores = context_scores(passages, "prompt")
    return [
        span._replace(from_prompt=True) if scores[span.start + span.length - 1] > span.length else span
        for span in spans
    ]


def longest_spans(passages: Passages, spans: list[Span], rows: slice) -> list[Span]:
    """A model's longest spans, leaving out those that repeat or mostly overlap a longer one. The prompts' come last."""
    chosen: list[Span] = []
    texts = set()
    own = (span for span in spans if rows.start <= span.row < rows.stop)
    for span in sorted(own, key=lambda span: (span.from_prompt, -span.length)):
        stop = span.start + span.length
        if any(2 * (min(stop, s.start + s.length) - max(span.start, s.start)) > span.length for s in chosen):
            continue
        if (text := passages.sequences.ids[span.start : stop].tobytes()) not in texts:
            texts.add(text)
            chosen.append(span)
            if len(chosen) == LONGEST_SHOWN:
                break
    return chosen


def source_excerpts(session: Session, corpus: Corpus, scanned: Scanned, spans: list[Span]) -> dict[int, Excerpt]:
    """The corpus around each span's first source, by the span's start."""
    matches = [(span.sources[0], span.length) for span in spans]
    excerpts = read_excerpts(session.get(), corpus, scanned.extents, matches, EXCERPT_CONTEXT)
    return {span.start: excerpt for span, excerpt in zip(spans, excerpts, strict=True)}


def random_counts(session: Session, corpus: Corpus, scanned: Scanned, seed: int) -> dict[str, Any]:
    """How often random 100-grams of the corpus occur in it: the baseline for the supercopies' counts."""
    ngrams = sample_ngrams(session.get(), corpus, scanned.extents, SUPERCOPY, _RANDOM_NGRAMS, seed)
    counts = [found.count for found in count_phrases(session, corpus, Sequences.of_tokens(ngrams))[0]] if ngrams else []
    return {"all": counts, "mean": sum(counts) / len(counts) if counts else None}
