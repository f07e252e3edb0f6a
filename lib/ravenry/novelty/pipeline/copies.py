"""What the corpus holds for the passages: training scores, copied spans and 100-gram counts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.places import Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.written import Excerpt
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.method.loops import repeats_in_loops
from ravenry.novelty.method.matches import CopiedSpan, CorpusMatches
from ravenry.novelty.method.passages import Passages
from ravenry.novelty.method.scores import SUPERCOPY, context_scores, run_ends
from ravenry.novelty.pipeline.finished_batches import FinishedBatches
from ravenry.report.items import MOST_ITEMS, in_turn
from ravenry.runtime.spill import Spool, release, spilled_zeros
from ravenry.search.interface import LocatingSearch, LongestMatches, Search
from ravenry.search.questions import Limits

LONGEST_SHOWN = 10
EXCERPT_CONTEXT = 15
_RANDOM_NGRAMS = 1000
_SPANS_AT_ONCE = 1 << 15


def match_passages(
    search: Search, passages: Passages, options: NoveltyOptions, finished: FinishedBatches | None = None
) -> CorpusMatches:
    """The training scores and, if the search can locate them, the copied spans and the counts of 100-grams.

    The last batch is never taken from `finished`, since only a pass tells the search the corpus's size and parts.
    """
    sequences, size, done = passages.sequences, len(passages.sequences.ids), 0
    matches, in_prompt = CorpusMatches(spilled_zeros(size, np.int32)), None
    if isinstance(search, LocatingSearch):
        matches.spans, matches.supercopy_counts = Spool(), spilled_zeros(size, np.int64)
        in_prompt = _prompt_scores(passages)
    for start, own in sequences.batches(options.batch_tokens):
        stop = start + len(own.ids)
        if not finished or stop == size or not finished.restore(matches, slice(start, stop)):
            break
        done = stop
        release()
    rest = Sequences(sequences.ids[done:], sequences.stops[sequences.starts >= done] - done, sequences.words)
    limits = Limits(min(options.min_span, SUPERCOPY), options.max_sources, batch_tokens=options.batch_tokens)
    for batch in search.longest_matches(rest, limits):
        tokens = slice(done + batch.start, done + batch.start + len(batch.lengths))
        first_span = len(matches.spans or ())
        _take_in(matches, batch._replace(start=tokens.start), passages, in_prompt, options.min_span)
        del batch  # so that its automaton has gone before the next is built
        if finished and tokens.stop < size:
            finished.add(matches, tokens, first_span)
    return matches


def _take_in(
    matches: CorpusMatches, batch: LongestMatches, passages: Passages, in_prompt: Ints | None, min_span: int
) -> None:
    sequences, found, stop = passages.sequences, batch.occurrences, batch.start + len(batch.lengths)
    rows = slice(np.searchsorted(sequences.starts, batch.start), np.searchsorted(sequences.stops, stop, "right"))
    for _, tokens in sequences.pieces(rows):
        first = tokens.start - batch.start
        lengths = batch.lengths[first : tokens.stop - batch.start]
        matches.scores[tokens] = lengths + 1
        if found:
            assert matches.spans is not None and matches.supercopy_counts is not None
            long = np.flatnonzero(lengths >= SUPERCOPY)
            matches.supercopy_counts[tokens.start + long] = found.counts(first + long, np.full(len(long), SUPERCOPY))
            for own, ends, sizes in _runs(passages, lengths, tokens.start, min_span):
                places = found.counts(first + ends, sizes).tolist(), found.sources(first + ends, sizes)
                matches.spans.extend(_spans(own, tokens.start + ends, sizes, *places, in_prompt))


def spans_of_scores(passages: Passages, scores: Ints, min_span: int) -> Spool[CopiedSpan]:
    """The spans that training scores show, when there is no corpus to count them in."""
    spans, in_prompt = Spool[CopiedSpan](), _prompt_scores(passages)
    for rows, ends, lengths in _runs(passages, scores - 1, 0, min_span):
        spans.extend(_spans(rows, ends, lengths, [None] * len(rows), [[]] * len(rows), in_prompt))
    return spans


def _prompt_scores(passages: Passages) -> Ints | None:
    return context_scores(passages, "prompt") if passages.prompt_lengths.any() else None


def _spans(
    rows: Longs,
    ends: Longs,
    lengths: Longs,
    counts: Sequence[int | None],
    sources: Sequence[list[Source]],
    in_prompt: Ints | None,
) -> Iterator[CopiedSpan]:
    from_prompt = np.zeros(len(rows), np.bool_) if in_prompt is None else in_prompt[ends] > lengths
    starts = ends - lengths + 1
    return map(CopiedSpan, rows.tolist(), starts.tolist(), lengths.tolist(), counts, sources, from_prompt.tolist())


def _runs(passages: Passages, lengths: Ints, base: int, least: int) -> Iterator[tuple[Longs, Longs, Longs]]:
    """The passage, last position and length of each maximal run, some at a time, for the tokens from `base` on.

    Of the overlapping repeats in a loop, only the first is given.
    """
    positions = np.flatnonzero(lengths >= least)
    rows = np.searchsorted(passages.sequences.stops, base + positions, side="right")
    offsets = base + positions - passages.generation_starts[rows]
    cut = np.minimum(lengths[positions], offsets + 1)
    follows = np.diff(positions, prepend=-2) == 1
    ends = run_ends(cut, offsets * follows, least)
    ends = ends[~repeats_in_loops(passages.sequences.ids[base : base + len(lengths)], positions[ends], cut[ends])]
    for first in range(0, len(ends), _SPANS_AT_ONCE):
        own = ends[first : first + _SPANS_AT_ONCE]
        yield rows[own], positions[own], cut[own]


def span_outlines(spans: Iterable[CopiedSpan]) -> NDArray:
    """A small record for each span: its `row`, `start`, `length` and `from_prompt`."""
    fields = [("row", np.int64), ("start", np.int64), ("length", np.int32), ("from_prompt", np.bool_)]
    return np.fromiter(((span.row, span.start, span.length, span.from_prompt) for span in spans), fields)


def spans_in(outlines: NDArray, rows: slice) -> slice:
    """Where the spans of these passages are among all."""
    return slice(*np.searchsorted(outlines["row"], [rows.start, rows.stop]).tolist())


def longest_spans(passages: Passages, spans: Sequence[CopiedSpan], outlines: NDArray, rows: slice) -> list[CopiedSpan]:
    """A model's longest spans, leaving out those that repeat or mostly overlap a longer one. The prompts' come last."""
    chosen: list[CopiedSpan] = []
    texts, own = set(), spans_in(outlines, rows)
    for number in own.start + np.lexsort((-outlines["length"][own], outlines["from_prompt"][own])):
        _, start, length, _ = outlines[number].item()
        if any(2 * (min(start + length, s.start + s.length) - max(start, s.start)) > length for s in chosen):
            continue
        if (text := passages.sequences.ids[start : start + length].tobytes()) not in texts:
            texts.add(text)
            chosen.append(spans[number])
            if len(chosen) == LONGEST_SHOWN:
                break
    return chosen


def listed_spans(passages: Passages, spans: Sequence[CopiedSpan], outlines: NDArray) -> list[CopiedSpan]:
    """Those that the report lists, the longest first. Each model has an equal share of the list."""
    owns = [spans_in(outlines, model.rows) for model in passages.models]
    ranked = [(own.start + np.argsort(-outlines["length"][own], kind="stable")[:MOST_ITEMS]).tolist() for own in owns]
    chosen = [spans[number] for number in sorted(in_turn(ranked)[:MOST_ITEMS])]
    return sorted(chosen, key=lambda span: -span.length)


def source_excerpts(search: LocatingSearch, spans: list[CopiedSpan]) -> dict[int, Excerpt]:
    """The corpus around each span's first source, by the span's start."""
    excerpts = search.excerpts([(span.sources[0], span.length) for span in spans], EXCERPT_CONTEXT)
    return {span.start: excerpt for span, excerpt in zip(spans, excerpts, strict=True)}


def random_counts(search: LocatingSearch, seed: int) -> dict[str, Any]:
    """How often random 100-grams of the corpus occur in it: the baseline for the supercopies' counts."""
    ngrams = search.sample_ngrams(SUPERCOPY, _RANDOM_NGRAMS, seed)
    counts = [found.count for found in search.count(Sequences.of_tokens(ngrams), Limits(sources=0))] if ngrams else []
    return {"all": counts, "mean": sum(counts) / len(counts) if counts else None}
