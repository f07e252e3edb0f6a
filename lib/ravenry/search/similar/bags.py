"""The texts that are sought, each as a bag of stems that are weighed by their rarity.

A text's seeds are its 40 rarest pairs of stems that stand within 6 tokens of each other. Any table has every pair of
short numbers, and minified code every pair of letters. So two numbers or lone letters that are less rare than five
digits are a seed only if the text has at most 16 other seeds, as a formula has. Two entries of a list of 12 or more
are never one. A text that is only a table has no rewordings.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel
from ravenry.search.align.monotony import WORD_BITS, Bits

NO_STEM = -1
NAT = 64
"""Weights are whole numbers, so that a window's score is the same wherever a block starts. This is one nat."""
NEAR = 6
"""The two stems of a seed are at most so many tokens apart."""
_WINDOW_TOKENS = 60
_HEAVIEST = 5.5
"""In nats. A rewording replaces rare words as readily as others, so no one word may outweigh the rest."""
_REPEATED = 0.3
"""A word that a text has used is likely to come again, so it then weighs this share."""
_SEEDS_PER_TEXT = 40
_LEAST_SEED = 3 * NAT
_LONG_LIST, _FEW_SEEDS, _LEAST_BITS = 12, 16, 6
_DIGIT_BITS = 4
"""Only a single digit has fewer."""
_TELLING = 1 << 20
"""What puts the pairs that no table has by chance before all others."""
_MOST_IN_GROUP, _MOST_IN_ALL = 16, 256
_FILTER_BITS_PER_SEED = 32
_MIXER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Bags(NamedTuple):
    """Of texts that are laid end to end. Each has an entry for each token, in order of stem and then of weight."""

    stem_of: Ints
    """For each word of the vocabulary. One more serves the unknown words."""
    bounds: Longs
    """Where each text starts, and where the last one ends."""
    in_order: Ints
    """The stem of each token."""
    places: Ints
    """Each entry's token, counted from the start of its text."""
    stems: Ints
    weights: Ints
    """How well the entry tells its text from other text, that of its group included."""
    surprises: Ints
    """How unlikely its stem is in unrelated text."""

    @classmethod
    def of(cls, stem_of: Ints, ids: Ints, stops: Longs, is_own: NDArray, groups: Longs, frequencies: NDArray) -> Bags:
        """`is_own` marks the tokens that have weight. `frequencies` are those of the stems, or 0 if not known."""
        sizes, in_order = np.diff(stops, prepend=0), stem_of[ids]
        owners = np.repeat(np.arange(len(stops)), sizes)
        order = np.lexsort((~is_own, in_order, owners))
        stems, is_own = in_order[order], is_own[order]
        is_first = np.diff(owners << 32 | stems, prepend=-1) != 0
        _, sharing = np.unique(groups[owners] << 32 | stems, return_inverse=True)
        in_group = (np.bincount(sharing, is_first)[sharing] - 1) / np.bincount(groups, sizes)[groups[owners]]
        in_language = np.where(frequencies[stems] > 0, frequencies[stems], in_group)
        surprises = _surprise(in_language)
        weights = np.minimum([surprises, _surprise(np.maximum(in_language, in_group))], _HEAVIEST).mean(axis=0)
        weights *= np.where(is_first, 1, _REPEATED)
        places = (order - (stops - sizes)[owners]).astype(np.int32)
        rounded = (np.round(NAT * own * is_own).astype(np.int32) for own in (weights, surprises))
        return cls(stem_of, np.append(0, stops), in_order, places, stems, *rounded)

    def totals(self, values: NDArray) -> Longs:
        """The sum of each text's values, given one for each entry."""
        return np.diff(np.append(0, np.cumsum(values, dtype=np.int64))[self.bounds])


def _surprise(frequencies: NDArray) -> NDArray[np.float64]:
    """Of meeting a stem in a window. None counts as rarer than one in a million, since it comes with its subject."""
    return -np.log1p(-np.exp(-_WINDOW_TOKENS * np.maximum(frequencies, 1e-6)))


class Pairs(NamedTuple):
    """The seeds: each text's rarest pairs of stems that stand near each other, in either order."""

    is_member: NDArray[np.bool_]
    """Whether each stem is in one. One more entry serves `NO_STEM`."""
    is_digit: NDArray[np.bool_]
    filter: NDArray[np.uint8]
    directory: Ints
    """The first seed for each value of a hash's leading bits."""
    hashes: NDArray[np.uint64]
    texts: Ints

    @classmethod
    def of(cls, bags: Bags, groups: Longs, is_sought: NDArray[np.bool_], bits: Bits) -> Pairs:
        """A pair that many texts have is no seed. That bounds the work on text of their template.

        `bits` is the information in each stem.
        """
        hashes, texts, members = _rarest_pairs(bags, is_sought, bits)
        order = np.lexsort((groups[texts], hashes))
        is_new = np.diff(hashes[order], prepend=np.uint64(0)) != 0
        in_all, in_group = np.cumsum(is_new), np.cumsum(is_new | (np.diff(groups[texts[order]], prepend=0) != 0))
        order = order[
            (np.bincount(in_group)[in_group] <= _MOST_IN_GROUP) & (np.bincount(in_all)[in_all] <= _MOST_IN_ALL)
        ]
        hashes, buckets = hashes[order], 1 << max(len(order), 64).bit_length()
        is_member = np.zeros(bags.stem_of.max() + 2, np.bool_)
        is_member[members[order]] = True
        filter = np.zeros(buckets * _FILTER_BITS_PER_SEED, np.bool_)
        filter[scaled.py_func(hashes, len(filter))] = True  # type: ignore[attr-defined]
        leading = scaled.py_func(hashes, buckets)  # type: ignore[attr-defined]
        directory = np.searchsorted(leading, np.arange(buckets + 1, dtype=np.uint64)).astype(np.int32)
        return cls(
            is_member, bits < _DIGIT_BITS, np.packbits(filter, bitorder="little"), directory, hashes, texts[order]
        )


@inline
def hash_pair(one: int, other: int) -> np.uint64:
    """No two pairs have the same one."""
    return (np.uint64(min(one, other)) << _HALF | np.uint64(max(one, other))) * _MIXER


@inline
def scaled(hash: np.uint64, size: int) -> np.uint64:
    """A hash as a number below `size`, in the same order."""
    return (hash >> _HALF) * np.uint64(size) >> _HALF


@kernel
def _rarest_pairs(bags: Bags, is_sought: NDArray[np.bool_], bits: Bits) -> tuple[NDArray[np.uint64], Ints, Ints]:
    """Each seed's hash, its text and its two stems. Of pairs that are equally rare, the earlier ones are taken."""
    room, count = _SEEDS_PER_TEXT * is_sought.sum(), 0
    hashes, texts, members = np.empty(room, np.uint64), np.empty(room, np.int32), np.empty((room, 2), np.int32)
    for text in np.flatnonzero(is_sought):
        first, stop = bags.bounds[text], bags.bounds[text + 1]
        stems, surprises = bags.in_order[first:stop], np.empty(stop - first, np.int32)
        for entry in range(first, stop):
            surprises[bags.places[entry]] = bags.surprises[entry]
        merits, information = np.zeros(len(stems) * NEAR, np.int32), bits[stems]
        _clear_lists(information)
        for one in range(len(stems)):
            for other in range(one + 1, min(one + NEAR + 1, len(stems))):
                merit, together = surprises[one] + surprises[other], information[one] + information[other]
                is_rare = min(surprises[one], surprises[other]) >= NAT and merit >= _LEAST_SEED
                if stems[one] != stems[other] and is_rare and together >= _LEAST_BITS:
                    merits[one * NEAR + other - one - 1] = merit + _TELLING * (together >= WORD_BITS)
        start, least = count, 1
        for pair in np.argsort(-merits, kind="mergesort"):
            if merits[pair] > _TELLING and count - start >= _FEW_SEEDS:
                least = _TELLING
            if merits[pair] < least or count == start + _SEEDS_PER_TEXT:
                break
            one, other = stems[pair // NEAR], stems[pair // NEAR + pair % NEAR + 1]
            hashes[count], texts[count], members[count, 0], members[count, 1] = hash_pair(one, other), text, one, other
            count += not (hashes[start:count] == hashes[count]).any()
    return hashes[:count], texts[:count], members[:count]


@inline
def _clear_lists(bits: Bits) -> None:
    """Clear the information of the numbers and letters that stand in a long list of such."""
    start = 0
    for stop in range(len(bits) + 1):
        if stop == len(bits) or bits[stop] >= WORD_BITS:
            if stop - start >= _LONG_LIST:
                for at in range(start, stop):
                    bits[at] = 0
            start = stop + 1
