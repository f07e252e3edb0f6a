"""The later turns of a text that loops. They have no seeds, so they are aligned with the sources of the first turns."""

import numpy as np

from ravenry.corpus.tokenizers import LINE_BREAK
from ravenry.corpus.tokens import Ints
from ravenry.search.align.aligner import Aligner
from ravenry.search.questions import NearCopy, NearCopyRule


def add_repeats(ids: Ints, copies: list[NearCopy], rule: NearCopyRule) -> list[NearCopy]:
    """The copies, and then one for each other stretch of the text that repeats one of their sources."""
    sources = list({copy.source_ids.tobytes(): copy for copy in reversed(copies)}.values())[::-1]
    stops = np.cumsum([len(copy.source_ids) for copy in sources])
    # The roles are swapped: the sources are the side that has seeds.
    aligner = Aligner.of(np.concatenate([copy.source_ids for copy in sources]), stops, rule)
    found = aligner.align(ids, np.array([len(ids)]))
    found = found.take(np.lexsort((found.text, found.source_start, -found.words)))
    covered = np.zeros(len(ids), np.bool_)
    for copy in copies:
        covered[copy.start : copy.stop] = True
    columns = found.source_start, found.source_stop, found.text, found.start, found.stop
    candidates, repeats = list(zip(*(column.tolist() for column in columns), strict=True)), []
    for may_overlap in (False, True):
        for start, stop, source, source_start, source_stop in candidates:
            new = stop - start - np.count_nonzero(covered[start:stop])
            if new == stop - start or (may_overlap and new >= aligner.seeds.length):
                covered[start:stop] = True
                repeats.append(_narrow(sources[source], source_start, source_stop)._replace(start=start, stop=stop))
    return [*copies, *repeats]


def _narrow(copy: NearCopy, start: int, stop: int) -> NearCopy:
    """The copy with only these tokens of its source."""
    written, first, _ = copy.excerpt
    source = copy.source._replace(token_offset=copy.source.token_offset + start)
    if source.origin.row is None and source.line is not None:
        skipped = written.text[written.start_of(first) : written.start_of(first + start)]
        source = source._replace(line=source.line + len(LINE_BREAK.findall(skipped)))
    excerpt = copy.excerpt._replace(start=first + start, stop=first + stop)
    return copy._replace(source=source, excerpt=excerpt, source_ids=copy.source_ids[start:stop])
