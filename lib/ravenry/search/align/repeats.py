"""The later turns of a text that loops. They have no seeds, so they are aligned with the sources of the first turns."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ravenry.corpus.tokenizers import LINE_BREAK
from ravenry.corpus.tokens import Ints
from ravenry.search.align.aligner import Aligner
from ravenry.search.align.monotony import Bits
from ravenry.search.questions import Match, NearCopy, NearCopyRule


class Repeat(NamedTuple):
    """Some tokens of the text, aligned with some of the source of a copy."""

    copy: NearCopy
    start: int
    stop: int
    source_start: int
    source_stop: int


def find_repeats(ids: Ints, copies: Sequence[NearCopy], rule: NearCopyRule, bits: Bits) -> Iterator[Repeat]:
    """Each stretch of the text that is in none of the copies, and repeats one of their sources."""
    covered = np.zeros(len(ids), np.bool_)
    for copy in copies:
        covered[copy.match.start : copy.match.stop] = True
    if covered.all():
        return
    sources = list({copy.match.source_bytes: copy for copy in reversed(copies)}.values())[::-1]
    source_ids = [copy.match.source_ids for copy in sources]
    # The roles are swapped: the sources are the side that has seeds.
    aligner = Aligner.of(np.concatenate(source_ids), np.cumsum(list(map(len, source_ids))), rule, bits)
    found = aligner.align(ids, np.array([len(ids)]))
    found = found.take(np.lexsort((found.text, found.source_start, -found.words)))
    columns = found.source_start, found.source_stop, found.text, found.start, found.stop
    candidates = list(zip(*(column.tolist() for column in columns), strict=True))
    for may_overlap in (False, True):
        for start, stop, source, source_start, source_stop in candidates:
            new = stop - start - np.count_nonzero(covered[start:stop])
            if new == stop - start or (may_overlap and new >= aligner.seeds.length):
                covered[start:stop] = True
                yield Repeat(sources[source], start, stop, source_start, source_stop)


def repeated(copy: NearCopy, match: Match, skipped: int) -> NearCopy:
    """Another match with the source of a copy, which starts so many tokens later."""
    written, first, _ = copy.excerpt
    source = copy.source._replace(token_offset=copy.source.token_offset + skipped)
    if source.origin.row is None and source.line is not None:
        between = written.text[written.start_of(first) : written.start_of(first + skipped)]
        source = source._replace(line=source.line + len(LINE_BREAK.findall(between)))
    excerpt = copy.excerpt._replace(start=first + skipped, stop=first + skipped + match.source_length)
    return copy._replace(match=match, source=source, excerpt=excerpt)
