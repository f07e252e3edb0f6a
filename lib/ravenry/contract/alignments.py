"""A text's alignments as rows of a table."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from ravenry.contract.tables import CATEGORY, FLAG, INTEGER, NAME, SHARE, SOURCE_META, TEXT, Column, Row
from ravenry.corpus.written import Excerpt
from ravenry.search.align.differences import Run
from ravenry.search.questions import NearCopy
from ravenry.search.tracing import TracedText

_CONTEXT = 12
_BOUNDS = dict.fromkeys(("start", "end", "source_start", "source_end"), pa.int64())
ALIGNMENT_COLUMNS = {
    "start": pa.int64(),
    "end": pa.int64(),
    "text": Column(TEXT, "Copy"),
    "file": NAME,
    "document": NAME,
    "line": pa.int64(),
    "source_start": pa.int64(),
    "source_end": pa.int64(),
    "source_text": pa.string(),
    "words": Column(INTEGER, "Words in common"),
    "identity": SHARE._replace(help="The words in common, over those of the longer stretch."),
    "kind": CATEGORY._replace(help="An exact copy has the same words in the same order as its source."),
    "from_prompt": Column(FLAG, "From the prompt", help="Such a copy is left out of the totals."),
    "prompt_words": pa.int64(),
    **dict.fromkeys(("before", "after", "source_before", "source_after"), pa.string()),
    "differences": pa.list_(pa.struct(_BOUNDS)),
    "meta": SOURCE_META,
}
"""The bounds of a difference are counted in `text` and `source_text`. One side may be empty."""


def alignment_rows(text: TracedText) -> list[Row]:
    """The longest are first."""
    return [_row(text, copy) for copy in text.listed]


def _row(text: TracedText, copy: NearCopy) -> Row:
    match = copy.match
    own = Excerpt.around(text.written, match.start, match.stop, _CONTEXT)
    return {
        **_side(own),
        **{f"source_{name}": value for name, value in _side(copy.excerpt).items()},
        "file": copy.source.file,
        "document": copy.source.document,
        "line": copy.source.line,
        "words": match.words,
        "identity": match.identity,
        "kind": match.kind,
        "from_prompt": match.from_prompt,
        "prompt_words": int(np.count_nonzero(text.echoed[match.start : match.stop])),
        "differences": _differences(own, copy.excerpt, match.runs),
        "meta": copy.source.meta,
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
