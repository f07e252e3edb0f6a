"""Runs through a text that repeats itself. Some of its turns have no seeds, so a run would stop short of them."""

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import kernel
from ravenry.search.align.chains import MARGIN
from ravenry.search.align.seeds import DOCUMENT, LENGTH, NO_SEED, SOURCE_START, TEXT, TEXT_START, Seeds


def whole_runs(seeds: Seeds, ids: Ints, stops: Longs, groups: Ints, runs: Ints) -> Ints:
    """The runs, each as long as both sides agree. They are in order of text, and then of their place in the block."""
    runs = _lengthen(seeds, ids, stops, groups, runs)
    runs = runs[np.lexsort((runs[:, TEXT_START], runs[:, SOURCE_START], runs[:, TEXT]))]
    return runs[np.diff(runs, axis=0, prepend=-1).any(axis=1)]


def streaks_of(hits: Ints, seed: int) -> Longs:
    """Where each streak of consecutive seeds in a block starts, and in a second row where it ends.

    Which runs `whole_runs` keeps depends on the whole of the streak that they lie in.
    """
    ends = np.flatnonzero(np.diff(hits) > 1)
    return np.array([np.append(hits[:1], hits[ends + 1]), np.append(hits[ends], hits[-1:]) + seed], np.int64)


def loops_at_ends(seeds: Seeds, streaks: Longs, size: int) -> tuple[int, int]:
    """Give the least head and tail of a block, since a run of the next block may go on through a loop in this one."""
    head_stop, tail_start = 0, size
    if streaks.size and streaks[0, 0] == 0:
        head_stop = min(streaks[1, 0], np.diff(seeds.bounds).max()) + MARGIN
    if streaks.size and streaks[1, -1] == size:
        tail_start = max(streaks[0, -1], size - np.diff(seeds.bounds).max()) - MARGIN
    return int(head_stop), int(tail_start)


@kernel
def _lengthen(seeds: Seeds, ids: Ints, stops: Longs, groups: Ints, runs: Ints) -> Ints:
    """A run that lies within a lengthened one on both sides is dropped, so two long loops take linear time."""
    words, count = seeds.ids, 0
    outer_start = outer_stop = outer_source_start = outer_source_stop = 0
    for run in runs:
        text, document = run[TEXT], run[DOCUMENT]
        start, source_start = int(run[TEXT_START]), int(run[SOURCE_START])
        stop, source_stop = start + run[LENGTH], source_start + run[LENGTH]
        in_outer_text = outer_start <= start and stop <= outer_stop
        if in_outer_text and outer_source_start <= source_start and source_stop <= outer_source_stop:
            continue
        room = min(start - seeds.bounds[text], source_start - (stops[document - 1] if document else 0))
        while room and words[start - 1] == ids[source_start - 1] and groups[source_start - 1] != NO_SEED:
            start, source_start, room = start - 1, source_start - 1, room - 1
        room = min(seeds.bounds[text + 1] - stop, stops[document] - source_stop)
        while room and words[stop] == ids[source_stop] and groups[source_stop + 1 - seeds.length] != NO_SEED:
            stop, source_stop, room = stop + 1, source_stop + 1, room - 1
        if stop - start > run[LENGTH] and (source_stop > outer_source_stop or outer_stop <= seeds.bounds[text]):
            outer_start, outer_stop, outer_source_start, outer_source_stop = start, stop, source_start, source_stop
        kept = runs[count]
        kept[TEXT], kept[DOCUMENT], kept[LENGTH] = text, document, stop - start
        kept[TEXT_START], kept[SOURCE_START] = start, source_start
        count += 1
    return runs[:count]
