"""Counting phrases by a field of the documents that hold them, such as their licence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.stored_meta import group_of
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.search.align.aligner import Alignments
from ravenry.search.align.exact import exact_aligner
from ravenry.search.align.passes import AlignmentPass, Rider
from ravenry.search.align.stretches import Documents
from ravenry.search.interface import LocatingSearch

_Key = tuple[int, str | None]
"""A phrase's number, and a group."""


class GroupCount(NamedTuple):
    group: str | None
    """None for the documents that lack the field."""
    occurrences: int
    documents: int


@dataclass
class _Tally:
    occurrences: Counter[_Key] = field(default_factory=Counter)
    records: Counter[_Key] = field(default_factory=Counter)
    files: set[tuple[_Key, str]] = field(default_factory=set)
    """Those that are one document. Several tasks may see one, so they are counted at the end."""

    @classmethod
    def merged(cls, several: Sequence[_Tally]) -> _Tally:
        merged = cls()
        for own in several:
            merged.occurrences.update(own.occurrences)
            merged.records.update(own.records)
            merged.files |= own.files
        return merged


def count_by_group(search: LocatingSearch, phrases: Sequences, by: str) -> list[list[GroupCount]]:
    """For each phrase, the groups that hold it, those with the most occurrences first. It takes a pass of its own."""
    tokenizer = search.corpus.tokenizer
    aligner = exact_aligner(phrases.ids, phrases.starts, phrases.stops, np.arange(len(phrases)), phrases.sizes)
    plan = AlignmentPass(tokenizer, Vocabulary.of(phrases.words, tokenizer.eos), aligner, partial(_Recorder, by))
    aligned = search.align(phrases, Rider(plan, _Tally.merged))
    tally = _Tally.merged([aligned.in_parts, aligned.across_parts])
    documents = tally.records + Counter(key for key, _ in tally.files)
    groups: list[list[GroupCount]] = [[] for _ in range(len(phrases))]
    for (phrase, group), count in tally.occurrences.items():
        groups[phrase].append(GroupCount(group, count, documents[phrase, group]))
    return [sorted(own, key=lambda one: (-one.occurrences, one.group or "")) for own in groups]


class _Recorder:
    def __init__(self, by: str) -> None:
        self._by, self._tally = by, _Tally()
        self._documents: Documents | None = None
        self._counted: set[tuple[int, int]] = set()
        """Phrases with their records in those documents, whose occurrences may come in several turns."""

    def record(self, documents: Documents, alignments: Alignments) -> None:
        if documents is not self._documents:
            self._documents, self._counted = documents, set()
        distinct = np.unique(alignments.document)
        origins = dict(zip(distinct.tolist(), documents.origins(distinct), strict=True))
        groups = {number: group_of(origin.part.file, origin.meta, self._by) for number, origin in origins.items()}
        pairs, counts = np.unique(alignments.text << 32 | alignments.document, return_counts=True)
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            phrase, number = divmod(pair, 1 << 32)
            key = phrase, groups[number]
            self._tally.occurrences[key] += count
            if origins[number].row is None:
                self._tally.files.add((key, origins[number].part.file))
            elif (phrase, number) not in self._counted:
                self._counted.add((phrase, number))
                self._tally.records[key] += 1

    def result(self) -> _Tally:
        return self._tally
