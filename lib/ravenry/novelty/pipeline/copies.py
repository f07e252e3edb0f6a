"""What the corpus holds for the passages: training scores, copied spans and 100-gram counts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ravenry.corpus.places import Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.written import Excerpt
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.method.passages import Passages
from ravenry.novelty.method.scores import SUPERCOPY, context_scores, run_ends
from ravenry.search.interface import LocatingSearch, Search
from ravenry.search.questions import Limits

LONGEST_SHOWN = 10
EXCERPT_CONTEXT = 15
_RANDOM_NGRAMS = 1000


class CopiedSpan(NamedTuple):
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
class CorpusMatches:
    scores: Ints
    spans: list[CopiedSpan] | None = None
    """None if they were not looked for."""
    supercopy_counts: Longs | None = None
    """For each token, how often the 100-gram that ends there occurs."""


def match_passages(search: Search, passages: Passages, options: NoveltyOptions) -> CorpusMatches:
    """The training scores and, if the search can locate them, the copied spans and the counts of 100-grams."""
    size = len(passages.sequences.ids)
    scores, supercopy_counts = np.ones(size, np.int32), np.zeros(size, np.int64)
    spans: list[CopiedSpan] = []
    limits = Limits(min(options.min_span, SUPERCOPY), options.max_sources, batch_tokens=options.batch_tokens)
    for batch in search.longest_matches(passages.sequences, limits):
        scores[batch.start : batch.start + len(batch.lengths)] = batch.lengths + 1
        if batch.occurrences:
            long = np.flatnonzero(batch.lengths >= SUPERCOPY)
            supercopy_counts[batch.start + long] = batch.occurrences.counts(long, np.full(len(long), SUPERCOPY))
            rows, ends, lengths = _runs(passages, batch.lengths, batch.start, options.min_span)
            starts, counts = batch.start + ends - lengths + 1, batch.occurrences.counts(ends, lengths)
            columns = (column.tolist() for column in (rows, starts, lengths, counts))
            spans += map(CopiedSpan, *columns, batch.occurrences.sources(ends, lengths))
    return (
        CorpusMatches(scores, spans, supercopy_counts) if isinstance(search, LocatingSearch) else CorpusMatches(scores)
    )


def spans_of_scores(passages: Passages, scores: Ints, min_span: int) -> list[CopiedSpan]:
    """The spans that training scores show, when there is no corpus to count them in."""
    runs = zip(*(column.tolist() for column in _runs(passages, scores - 1, 0, min_span)), strict=True)
    return [CopiedSpan(row, end - length + 1, length, None, []) for row, end, length in runs]


def _runs(passages: Passages, lengths: Ints, base: int, least: int) -> tuple[Longs, Longs, Longs]:
    """The passage, last position and length of each maximal run, for the tokens from `base` on."""
    positions = np.flatnonzero(lengths >= least)
    rows = np.searchsorted(passages.sequences.stops, base + positions, side="right")
    offsets = base + positions - passages.generation_starts[rows]
    cut = np.minimum(lengths[positions], offsets + 1)
    follows = np.diff(positions, prepend=-2) == 1
    ends = run_ends(cut, offsets * follows, least)
    return rows[ends], positions[ends], cut[ends]


def with_prompts_marked(passages: Passages, spans: list[CopiedSpan]) -> list[CopiedSpan]:
    """The spans, with `from_prompt` set on those that only repeat their prompt."""
    if not spans or not passages.prompt_lengths.any():
        return spans
    scores = context_scores(passages, "prompt")
    return [
        span._replace(from_prompt=True) if scores[span.start + span.length - 1] > span.length else span
        for span in spans
    ]


def longest_spans(passages: Passages, spans: list[CopiedSpan], rows: slice) -> list[CopiedSpan]:
    """A model's longest spans, leaving out those that repeat or mostly overlap a longer one. The prompts' come last."""
    chosen: list[CopiedSpan] = []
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


def source_excerpts(search: LocatingSearch, spans: list[CopiedSpan]) -> dict[int, Excerpt]:
    """The corpus around each span's first source, by the span's start."""
    excerpts = search.excerpts([(span.sources[0], span.length) for span in spans], EXCERPT_CONTEXT)
    return {span.start: excerpt for span, excerpt in zip(spans, excerpts, strict=True)}


def random_counts(search: LocatingSearch, seed: int) -> dict[str, Any]:
    """How often random 100-grams of the corpus occur in it: the baseline for the supercopies' counts."""
    ngrams = search.sample_ngrams(SUPERCOPY, _RANDOM_NGRAMS, seed)
    counts = [found.count for found in search.count(Sequences.of_tokens(ngrams), Limits(sources=0))] if ngrams else []
    return {"all": counts, "mean": sum(counts) / len(counts) if counts else None}
