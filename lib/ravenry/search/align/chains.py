"""From runs to alignments: link the runs into chains, cut each where it stops being a copy, and extend the ends.

Every choice looks at most `MARGIN` tokens beyond a chain, so a chain is the same in any block that holds that much.
"""

import numpy as np

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel
from ravenry.search.align.gaps import (
    LONGEST_ASIDE,
    LONGEST_EXTENSION,
    LONGEST_GAP,
    SCRATCH,
    count_common,
    extend,
    gap_score,
    skew_cost,
)
from ravenry.search.align.seeds import DOCUMENT, LENGTH, SOURCE_START, TEXT, TEXT_START, Seeds

MARGIN = LONGEST_GAP + 40
LONGEST_SEED = 16
"""With a longer one, the margin would not hold a streak of seeds."""
ALIGNMENT_COLUMNS = 9
_GIVE_UP = 30
"""A chain is cut where its score falls this far below its best."""
_UNLINKED = -1
_START, _SOURCE, _LENGTH, _GAP_WORDS, _GAP_SCORE = range(5)
"""The columns of a chain. The gap is the one before the run."""


@kernel
def link_runs(runs: Ints, seed: int) -> Ints:
    """The run that follows each in its chain. Two are linked if each is the other's nearest.

    The runs are in order of text, and then of their place in the block.
    """
    following, preceding = np.full(len(runs), _UNLINKED, np.int32), np.full(len(runs), _UNLINKED, np.int32)
    cheapest_before = np.full(len(runs), np.iinfo(np.int64).max)
    for one in range(len(runs)):
        text_stop, source_stop = runs[one, TEXT_START] + runs[one, LENGTH], runs[one, SOURCE_START] + runs[one, LENGTH]
        cheapest = np.iinfo(np.int64).max
        for other in range(one + 1, len(runs)):
            text_gap, source_gap = runs[other, TEXT_START] - text_stop, runs[other, SOURCE_START] - source_stop
            if runs[other, TEXT] != runs[one, TEXT] or runs[other, DOCUMENT] != runs[one, DOCUMENT]:
                break
            if source_gap > LONGEST_GAP:
                break
            shorter = min(text_gap, source_gap)
            if shorter <= -seed or text_gap > min(LONGEST_GAP, source_gap + LONGEST_ASIDE):
                continue
            cost = 2 * max(shorter, 0) + skew_cost(text_gap, source_gap)
            cost = cost << 20 | (source_gap + seed) << 10 | (text_gap + seed)
            if cost < cheapest:
                cheapest, following[one] = cost, other
            if cost < cheapest_before[other]:
                cheapest_before[other], preceding[other] = cost, one
    for one in range(len(runs)):
        if following[one] != _UNLINKED and preceding[following[one]] != one:
            following[one] = _UNLINKED
    return following


@kernel
def align_chains(
    seeds: Seeds,
    ids: Ints,
    stops: Longs,
    runs: Ints,
    following: Ints,
    streaks: Longs,
    min_words: int,
    min_identity: float,
    least_different: int,
) -> tuple[Longs, int, int]:
    """The fields of `Alignments`, a row for each; and the `head_stop` and `tail_start` of `BlockAlignments`.

    A chain also depends on the whole of each of the `streaks` that comes within its margin.
    """
    found, count = np.empty((len(runs), ALIGNMENT_COLUMNS), np.int64), 0
    chain, pending = np.empty((len(runs), 5), np.int64), np.empty((len(runs) + 1, 2), np.int64)
    scratch, taken = np.empty(SCRATCH, np.int32), np.zeros(len(runs), np.bool_)
    head_stop, tail_start = 2 * MARGIN, len(ids) - 2 * MARGIN
    for head in range(len(runs)):
        if taken[head]:
            continue
        text, document = runs[head, TEXT], runs[head, DOCUMENT]
        text_base, source_base = seeds.bounds[text], stops[document - 1] if document else 0
        words, source = seeds.ids[text_base : seeds.bounds[text + 1]], ids[source_base : stops[document]]
        size = _follow(runs, following, head, taken, text_base, source_base, chain)
        chain_start, chain_stop = chain[0, _SOURCE], chain[size - 1, _SOURCE] + chain[size - 1, _LENGTH]
        first_streak = np.searchsorted(streaks[1], source_base + chain_start - MARGIN)
        last_streak = np.searchsorted(streaks[0], source_base + chain_stop + MARGIN) - 1
        if first_streak <= last_streak:
            chain_start = min(chain_start, streaks[0, first_streak] - source_base)
            chain_stop = max(chain_stop, streaks[1, last_streak] - source_base)
        if chain_start < MARGIN:
            head_stop = max(head_stop, chain_stop + MARGIN)
        if chain_stop + MARGIN > len(ids):
            tail_start = min(tail_start, chain_start - MARGIN)
        last = chain[size - 1]
        reach = max(chain[0, _SOURCE] - LONGEST_EXTENSION, 0), last[_SOURCE] + last[_LENGTH] + LONGEST_EXTENSION
        if not _is_varied(source[reach[0] : reach[1]], least_different, scratch):
            continue
        _score_gaps(chain[:size], words, source, scratch)
        waiting = _cut(chain[:size], pending)
        while waiting:
            waiting -= 1
            first, stop = pending[waiting, 0], pending[waiting, 1]
            row = found[count]
            identity = _measure(chain[first:stop], words, source, scratch, row[2:7], True)
            if identity < min_identity and stop - first > 1:
                middle = first + _worst_gap(chain[first:stop])
                pending[waiting, 1], pending[waiting + 1, 0], pending[waiting + 1, 1] = middle, middle, stop
                waiting += 2
                continue
            if identity < min_identity:
                _measure(chain[first:stop], words, source, scratch, row[2:7], False)
            row[0], row[1], row[7], row[8] = text, document, chain_start, chain_stop
            count += row[6] >= min_words and _is_varied(words[row[2] : row[3]], least_different, scratch)
    return found[:count].copy(), head_stop, tail_start


@inline
def _is_varied(ids: Ints, least: int, seen: Ints) -> bool:
    """Whether these tokens have at least so many different words."""
    count = 0
    for id in ids:
        if count >= least:
            break
        is_new = True
        for number in range(count):
            is_new &= seen[number] != id
        seen[count] = id
        count += is_new
    return count >= least


@inline
def _follow(
    runs: Ints, following: Ints, run: int, taken: np.ndarray, text_base: int, source_base: int, chain: Longs
) -> int:
    """Fill in the chain that starts with a run, and give its size. A run loses what it shares with the one before."""
    size = text_stop = source_stop = 0
    while run != _UNLINKED:
        start, source_start = runs[run, TEXT_START] - text_base, runs[run, SOURCE_START] - source_base
        shared = max(0, text_stop - start, source_stop - source_start)
        chain[size, _START], chain[size, _SOURCE] = start + shared, source_start + shared
        chain[size, _LENGTH] = runs[run, LENGTH] - shared
        text_stop, source_stop = start + runs[run, LENGTH], source_start + runs[run, LENGTH]
        taken[run] = True
        size, run = size + 1, following[run]
    return size


@inline
def _score_gaps(chain: Longs, words: Ints, source: Ints, scratch: Ints) -> None:
    for run in range(1, len(chain)):
        length = chain[run - 1, _LENGTH]
        one = words[chain[run - 1, _START] + length : chain[run, _START]]
        other = source[chain[run - 1, _SOURCE] + length : chain[run, _SOURCE]]
        chain[run, _GAP_WORDS] = count_common(one, other, scratch)
        chain[run, _GAP_SCORE] = gap_score(len(one), len(other), chain[run, _GAP_WORDS])


@inline
def _cut(chain: Longs, pieces: Longs) -> int:
    """Cut a chain into pieces that each end at their best score. Gives how many they are."""
    count = first = 0
    while first < len(chain):
        score = best = 2 * chain[first, _LENGTH]
        stop = first + 1
        for run in range(first + 1, len(chain)):
            score += chain[run, _GAP_SCORE]
            if score <= 0 or score < best - _GIVE_UP:
                break
            score += 2 * chain[run, _LENGTH]
            if score > best:
                best, stop = score, run + 1
        pieces[count, 0], pieces[count, 1] = first, stop
        count, first = count + 1, stop
    return count


@inline
def _worst_gap(piece: Longs) -> int:
    worst = 1
    for run in range(2, len(piece)):
        if piece[run, _GAP_SCORE] < piece[worst, _GAP_SCORE]:
            worst = run
    return worst


@inline
def _measure(piece: Longs, words: Ints, source: Ints, scratch: Ints, out: Longs, extended: bool) -> float:
    """Write a piece's bounds on both sides and its matched words to `out`, and give its identity."""
    start, source_start, last = piece[0, _START], piece[0, _SOURCE], piece[len(piece) - 1]
    stop, source_stop = last[_START] + last[_LENGTH], last[_SOURCE] + last[_LENGTH]
    matched = piece[0, _LENGTH]
    for run in range(1, len(piece)):
        matched += piece[run, _GAP_WORDS] + piece[run, _LENGTH]
    if extended:
        more, source_more = extend(words[:start][::-1], source[:source_start][::-1], scratch)
        matched += count_common(words[start - more : start], source[source_start - source_more : source_start], scratch)
        start, source_start = start - more, source_start - source_more
        more, source_more = extend(words[stop:], source[source_stop:], scratch)
        matched += count_common(words[stop : stop + more], source[source_stop : source_stop + source_more], scratch)
        stop, source_stop = stop + more, source_stop + source_more
    out[0], out[1], out[2], out[3], out[4] = start, stop, source_start, source_stop, matched
    return matched / max(stop - start, source_stop - source_start)
