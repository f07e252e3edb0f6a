"""A text's alignments as rows of a table."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from ravenry.contract.tables import CATEGORY, FLAG, INTEGER, NAME, REAL, SHARE, SOURCE_META, TEXT, Column, Row
from ravenry.corpus.places import Source
from ravenry.corpus.written import Excerpt
from ravenry.search.align.differences import Run, common_runs
from ravenry.search.similar.passages import Shared
from ravenry.search.similar.rewordings import matched_text
from ravenry.search.similar.shortlist import ACCEPTED, Pair
from ravenry.search.tracing import Rewording, TracedText

_CONTEXT = 12
_BOUNDS = dict.fromkeys(("start", "end", "source_start", "source_end"), pa.int64())
_BESIDE = Column(TEXT, help=f"Up to {_CONTEXT} words of context.")
ALIGNMENT_COLUMNS = {
    **dict.fromkeys(("start", "end"), Column(INTEGER, help="A bound of the copy, in characters of its text.")),
    "text": Column(TEXT, "Copy"),
    "file": NAME,
    "document": NAME,
    "line": pa.int64(),
    **dict.fromkeys(("source_start", "source_end"), Column(INTEGER, help="A bound in characters of the document.")),
    "source_text": Column(TEXT, help="The stretch of the document that it copies."),
    "words": Column(INTEGER, "Words in common"),
    "identity": SHARE._replace(help="The words in common, over those of the longer stretch."),
    "kind": CATEGORY._replace(
        help="An exact copy has its source's words in their order, and a reworded one has others."
    ),
    "from_prompt": Column(FLAG, "From the prompt", help="Such a copy is left out of the totals."),
    "prompt_words": Column(INTEGER, help="How many of its words repeat the prompt."),
    **dict.fromkeys(("before", "after", "source_before", "source_after"), _BESIDE),
    "differences": Column(
        pa.list_(pa.struct(_BOUNDS)), help="Each edit's bounds within `text` and `source_text`. One side may be empty."
    ),
    "meta": SOURCE_META,
}
_RANGES = Column(
    pa.list_(pa.struct({"start": pa.int64(), "end": pa.int64()})),
    help="For a rewording, the bounds of the words that both sides have.",
    added="0.2.0",
)
REWORDING_COLUMNS = {
    "score": Column(REAL, help="For a rewording, how alike the sides are.", added="0.2.0"),
    "shared": _RANGES,
    "source_shared": _RANGES,
}
"""Only a reworded alignment has them. The ranges are the words that both sides have, in any order."""


def alignment_rows(text: TracedText) -> list[Row]:
    """The longest copies are first, and rewordings are last."""
    rows = []
    for match, source, excerpt, _ in text.listed:
        row = _row(text, match.start, match.stop, source, excerpt, match.runs)
        rows.append(row | {"kind": match.kind, "from_prompt": match.from_prompt} | dict.fromkeys(REWORDING_COLUMNS))
    for own in text.rewordings:
        rows += [_reworded_row(text, own, pair) for pair in own.pairs if pair.decision == ACCEPTED]
    return rows


def _reworded_row(text: TracedText, rewording: Rewording, pair: Pair) -> Row:
    start, stop, _, from_prompt, _ = rewording
    own, excerpt = Excerpt(text.written, start, stop), pair.quotation.excerpt
    shared = Shared.of(matched_text(own), pair.source_text, text.tokenizer)
    assert pair.source is not None
    row = _row(text, start, stop, pair.source, excerpt, common_runs(*shared.ids))
    for side, (name, whole) in enumerate({"shared": own, "source_shared": excerpt}.items()):
        bounds = (_characters(whole, *tokens) for tokens in shared.ranges(side))
        row[name] = [{"start": first, "end": end} for first, end in bounds]
    return row | {"kind": "reworded", "from_prompt": from_prompt, "score": pair.score}


def _row(text: TracedText, start: int, stop: int, source: Source, excerpt: Excerpt, runs: Sequence[Run]) -> Row:
    own, words = Excerpt.around(text.written, start, stop, _CONTEXT), sum(run.length for run in runs)
    return {
        **_side(own),
        **{f"source_{name}": value for name, value in _side(excerpt).items()},
        "file": source.file,
        "document": source.document,
        "line": source.line,
        "words": words,
        "identity": words / max(own.length, excerpt.length),
        "prompt_words": int(np.count_nonzero(text.echoed[start:stop])),
        "differences": _differences(own, excerpt, runs),
        "meta": source.meta,
    }


def _side(excerpt: Excerpt) -> Row:
    before, text, after = excerpt.written.pieces([(excerpt.start, excerpt.stop)])
    return {**excerpt.bounds(), "text": text, "before": before, "after": after}


def _differences(own: Excerpt, source: Excerpt, runs: Sequence[Run]) -> list[Row]:
    differences = []
    for run, following in pairwise([Run(0, 0, 0), *runs, Run(own.length, source.length, 0)]):
        if (run.stop, run.other_stop) != (following.start, following.other_start):
            bounds = (
                *_characters(own, run.stop, following.start),
                *_characters(source, run.other_stop, following.other_start),
            )
            differences.append(dict(zip(_BOUNDS, bounds, strict=True)))
    return differences


def _characters(excerpt: Excerpt, start: int, stop: int) -> tuple[int, int]:
    """Of some tokens of the match, counted from its start. If there are none, the place after the token before."""
    written, base = excerpt.written, excerpt.written.start_of(excerpt.start)
    end = max(written.end_of(excerpt.start + stop) - base, 0) if stop else 0
    return min(written.start_of(excerpt.start + start) - base, end) if start < stop else end, end
