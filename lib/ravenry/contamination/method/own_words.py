"""How much each word of a text tells it from the other texts of its benchmark."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.weights import HALF_WORD, WHOLE_WORD, script_sixths

Floats = NDArray[np.float32]
PHRASE_WORDS = 5
"""Texts share a word if they share a phrase of about this many words around it."""
MOST_SHARED_WORDS = 7
"""All of a text's shared words together weigh no more, so that no instruction is long enough to flag it."""
_LEAST_CORE_WORDS = 12
_INSTRUCTION_RATIO = 10
_BASE = np.uint64(0x9E3779B97F4A7C15)


class OwnWords(NamedTuple):
    """An entry for each token."""

    weights: Floats
    sharers: Ints
    """The most texts that have one phrase around it."""


def word_sixths(words: pa.Array) -> Longs:
    """How much of a word each token is. A number or a lone letter or character is half of one, and Thai's a third."""
    is_half = pc.match_substring_regex(words, r"^(\p{N}+|.)$").to_numpy(zero_copy_only=False)
    return np.minimum(script_sixths(words), np.where(is_half, HALF_WORD, WHOLE_WORD))


def own_words(ids: Ints, stops: Longs, sixths: Longs, identities: Longs) -> OwnWords:
    """For texts that are laid end to end, with the `sixths` of each token. Texts with one identity count once."""
    owners = np.repeat(np.arange(len(stops)), np.diff(stops, prepend=0))
    firsts, lengths, hashes = _phrases(ids, stops[owners], sixths)
    order = np.lexsort((identities[owners[firsts]], hashes))
    firsts, lengths, hashes = firsts[order], lengths[order], hashes[order]
    is_new_phrase = np.append(True, hashes[1:] != hashes[:-1])[: len(hashes)]
    is_new_text = is_new_phrase | (np.diff(identities[owners[firsts]], prepend=-1) != 0)
    phrases = np.cumsum(is_new_phrase) - 1
    counts = np.bincount(phrases, is_new_text).astype(np.int32)[phrases]
    sharers, reaching = np.ones(len(ids), np.int32), np.flatnonzero(counts > 1)
    for offset in range(int(lengths.max(initial=0))):
        reaching = reaching[lengths[reaching] > offset]
        places = firsts[reaching] + offset
        sharers[places] = np.maximum(sharers[places], counts[reaching])
    weights = sixths / 6 / sharers
    shared = np.bincount(owners, weights * (sharers > 1), len(stops))
    scale = MOST_SHARED_WORDS / np.maximum(shared, MOST_SHARED_WORDS)
    return OwnWords(np.where(sharers > 1, weights * scale[owners], weights).astype(np.float32), sharers)


def core_of(sharers: Ints, sixths: Longs) -> tuple[int, int]:
    """One text's tokens without the instruction at either end, but still too many to occur by chance."""
    rare = np.flatnonzero(sharers < _INSTRUCTION_RATIO * sharers.min())
    start, stop = int(rare[0]), int(rare[-1]) + 1
    size = int(sixths[start:stop].sum())
    while size < 6 * _LEAST_CORE_WORDS and (start > 0 or stop < len(sixths)):
        start, stop = (start - 1, stop) if start > 0 else (start, stop + 1)
        size = int(sixths[start:stop].sum())
    return start, stop


def _phrases(ids: Ints, text_stops: Longs, sixths: Longs) -> tuple[Longs, Longs, NDArray[np.uint64]]:
    """The first token, the length and the hash of the phrase that starts at each token, where its text has room."""
    reached = np.append(0, np.cumsum(sixths))
    ends = np.searchsorted(reached, reached[:-1] + 6 * PHRASE_WORDS - 3)
    firsts = np.flatnonzero(ends <= text_stops)
    lengths, hashes, growing = ends[firsts] - firsts, np.zeros(len(firsts), np.uint64), np.arange(len(firsts))
    for offset in range(int(lengths.max(initial=0))):
        growing = growing[lengths[growing] > offset]
        mixed = (hashes[growing] + ids[firsts[growing] + offset].astype(np.uint64) + np.uint64(1)) * _BASE
        hashes[growing] = mixed ^ mixed >> np.uint64(29)
    return firsts, lengths, hashes
