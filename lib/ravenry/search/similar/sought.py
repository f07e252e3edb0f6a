"""The texts whose rewordings are sought: their languages, their own words, and their bags of stems."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Longs
from ravenry.corpus.weights import HALF_WORD, script_sixths
from ravenry.search.align.monotony import Bits, word_bits
from ravenry.search.similar.bags import NO_STEM, Bags
from ravenry.search.similar.lexicon import Lexicon, language_of
from ravenry.search.similar.shapes import Hashes

_TOKENS_FOR_FREQUENCIES = 5000
"""A group of this size shows by itself which words are common."""


class Sought(NamedTuple):
    """What a job asks for. Its sequences are the texts, and then any companions."""

    sequences: Sequences
    written: Sequence[str]
    """Each text as it was written."""
    groups: Longs
    """Of each sequence. The texts of one group have one language, and are told apart from each other."""
    is_own: NDArray[np.bool_]
    """Which tokens count. Those of an instruction that many texts share do not."""
    is_wanted: NDArray[np.bool_]
    """Of each text."""
    companions: Longs
    """For each text, a row of the sequences that may stand beside it: its passage, and then any answers."""
    shapes: Mapping[int, Hashes] = {}
    """Of the texts that are sought as code whose names were changed."""
    allowance: float = 0.0
    """How much less similarity will do."""


def languages_of(sought: Sought) -> list[str | None]:
    """That of each text's group, judged by a sample of its tokens."""
    sequences, groups = sought.sequences, sought.groups[: len(sought.written)].tolist()
    samples: dict[int, list[str]] = {group: [] for group in groups}
    for text, group in enumerate(groups):
        if len(samples[group]) < _TOKENS_FOR_FREQUENCIES:
            samples[group] += sequences.tokens(sequences.starts[text], sequences.stops[text])
    of_groups = {group: language_of(tokens) for group, tokens in samples.items()}
    return [of_groups[group] for group in groups]


def cores_of(sought: Sought) -> Longs:
    """For each text, the range of its tokens from its first own one to its last."""
    count, own = len(sought.written), np.flatnonzero(sought.is_own)
    firsts, stops = (np.searchsorted(own, bound[:count]) for bound in (sought.sequences.starts, sought.sequences.stops))
    padded = np.append(own, 0)
    cores = np.column_stack([padded[firsts], padded[stops - 1] + 1]) - sought.sequences.starts[:count, None]
    return cores * (firsts < stops)[:, None]


def with_only(sought: Sought, is_kept: NDArray[np.bool_]) -> Sought:
    """The same with no tokens in the other texts."""
    sequences = sought.sequences
    is_kept = np.append(is_kept, np.ones(len(sequences) - len(is_kept), np.bool_))
    tokens = np.repeat(is_kept, sequences.sizes)
    kept = Sequences(sequences.ids[tokens], np.cumsum(sequences.sizes * is_kept), sequences.words)
    return sought._replace(sequences=kept, is_own=sought.is_own[tokens])


def bags_of(sought: Sought, lexicon: Lexicon, vocabulary: list[str]) -> tuple[Bags, NDArray[np.bool_], Bits]:
    """The bags, which stems are numbers, and the information in each."""
    sequences = sought.sequences
    stems = lexicon.stems(vocabulary)
    numbers = {stem: number for number, stem in enumerate(dict.fromkeys(stems))}
    stem_of = np.array([*map(numbers.__getitem__, stems), NO_STEM], np.int32)
    frequencies = np.array(list(map(lexicon.frequency, numbers)))
    bags = Bags.of(stem_of, sequences.ids, sequences.stops, sought.is_own, sought.groups, frequencies)
    is_number = np.array([stem[0].isdecimal() for stem in numbers], np.bool_)
    return bags, is_number, word_bits(pa.array(list(numbers), pa.string()))


def is_readable(sought: Sought, languages: Sequence[str | None]) -> NDArray[np.bool_]:
    """Whether each text's rare words can be told from its common ones. A Thai letter is too little of a word."""
    sequences, count = sought.sequences, len(sought.written)
    letters = np.append(0, np.cumsum((script_sixths(sequences.words) < HALF_WORD)[sequences.ids]))
    has_words = (2 * (letters[sequences.stops] - letters[sequences.starts]) < sequences.sizes)[:count]
    in_large_group = np.bincount(sought.groups, sequences.sizes)[sought.groups[:count]] >= _TOKENS_FOR_FREQUENCIES
    return has_words & (in_large_group | np.array([own is not None for own in languages]))
