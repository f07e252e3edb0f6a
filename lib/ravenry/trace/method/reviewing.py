"""A reviewer decides each copied passage of a text, for all the documents that hold it, listed or not.

Copies that overlap by 8 words, or by half of the shorter one, are one passage. The copies of a rejected passage are in
no figure and in no table but `pairs`, and it is not taken for a rewording instead. Its name there depends on the text,
its prompt, the passage's place in it and the length of its longest copy. So the same words in another answer are
decided apart, and a verdict lapses if a new corpus has more of the passage.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ravenry.contract.rewordings import Overruled, copy_row, source_columns
from ravenry.contract.tables import Row
from ravenry.corpus.written import Excerpt
from ravenry.runtime.resume import work_key
from ravenry.search.questions import CopiedDocument, CopyGroup, Match, NearCopy
from ravenry.search.similar.deciding import Deciders, copy_id, pair_id
from ravenry.search.similar.rewordings import matched_text
from ravenry.search.similar.shortlist import ACCEPTED
from ravenry.search.tracing import TracedText

_JOINING_WORDS = 8
"""The copies of two unrelated sources may share a few words by chance, where one ends and the other begins."""


@dataclass
class _Passage:
    start: int
    stop: int
    matches: list[Match] = field(default_factory=list)
    documents: set[CopiedDocument] = field(default_factory=set)
    listed: dict[bytes, NearCopy] = field(default_factory=dict)
    """The first copy of each wording that its sources have."""


@dataclass
class Reviewed:
    """One model's texts, without the copies that a reviewer rejected."""

    texts: list[TracedText] = field(default_factory=list)
    pairs: list[list[Row]] = field(default_factory=list)
    """For each text, the rows of its copied passages in that table, the rejected ones too."""
    overruled: Overruled = field(default_factory=Overruled)

    @classmethod
    def of(cls, texts: Iterable[TracedText], prompts: Sequence[str], deciders: Deciders) -> Reviewed:
        reviewed = cls()
        for text, prompt in zip(texts, prompts, strict=True):
            reviewed._add(text, prompt, deciders)
            reviewed._count_rewordings(text, deciders)
        return reviewed

    def _add(self, text: TracedText, prompt: str, deciders: Deciders) -> None:
        rows, rejected = list[Row](), set[Match]()
        answer = work_key(prompt, text.text)
        for passage in _passages(text):
            name = copy_id(answer, passage.start, passage.stop, max(match.words for match in passage.matches))
            verdict = deciders.verdict_on(name)
            if verdict is False:
                rejected.update(passage.matches)
                self.overruled.rejected += 1
            words = matched_text(Excerpt(text.written, passage.start, passage.stop))
            for match, source, excerpt, _ in passage.listed.values():
                row = copy_row(name, verdict, words, match.identity, len(passage.documents))
                rows.append(row | source_columns(source, excerpt))
        self.texts.append(_without(text, rejected) if rejected else text)
        self.pairs.append(rows)

    def _count_rewordings(self, text: TracedText, deciders: Deciders) -> None:
        for rewording in text.rewordings:
            if not rewording.from_prompt:
                pairs = [(pair_id(pair, rewording.passage), pair.decision == ACCEPTED) for pair in rewording.pairs]
                self.overruled.count(pairs, deciders)


def _passages(text: TracedText) -> list[_Passage]:
    """Those with the longest copies are first."""
    passages = list(_joined({place.match for group in text.copies for place in group.places}))
    numbers = {match: number for number, passage in enumerate(passages) for match in passage.matches}
    for places, documents in text.copies:
        for number in {numbers[place.match] for place in places}:
            passages[number].documents.update(documents)
    for copy in text.listed:
        if copy.match in numbers:
            passages[numbers[copy.match]].listed.setdefault(copy.match.source_bytes, copy)
    return sorted(passages, key=lambda passage: -max(match.words for match in passage.matches))


def _joined(matches: Iterable[Match]) -> Iterator[_Passage]:
    passage = None
    for match in sorted(matches, key=lambda match: (match.start, -match.stop)):
        if passage is None or not _overlaps(passage, match):
            if passage:
                yield passage
            passage = _Passage(match.start, match.stop)
        passage.stop = max(passage.stop, match.stop)
        passage.matches.append(match)
    if passage:
        yield passage


def _overlaps(passage: _Passage, later: Match) -> bool:
    shorter = min(passage.stop - passage.start, later.stop - later.start)
    return min(passage.stop, later.stop) - later.start >= min(_JOINING_WORDS, shorter / 2)


def _without(text: TracedText, rejected: set[Match]) -> TracedText:
    groups = [
        CopyGroup(tuple(place for place in places if place.match not in rejected), documents)
        for places, documents in text.groups
    ]
    listed = [copy for copy in text.listed if copy.match not in rejected]
    return replace(text, listed=listed, groups=[group for group in groups if group.places])
