"""Which windows are rewordings of a text.

A rewording keeps much of the text's weight and some of its order, all over the text. It keeps the numbers, and it fits
this text better than it fits any other of the group. A window that falls somewhat short is *doubtful*.

- A stem weighs more the rarer it is in the language and in the benchmark, and an instruction that many questions share
  weighs nothing. A number is the same in words and in digits. Stems are Snowball's. A benchmark of 5,000 words in a
  language that wordfreq lacks supplies its own frequencies.
- The `score` combines the weight that a window holds with the words that it has in order. Lost numbers lower it, except
  in code. It must reach 0.38 for a long text, and up to 1 for a short one of common words.
- A question of one sentence must still be a question. Its own passage or worked answer is no rewording of it.
- `trace` seeks each paragraph or function that lies mostly outside any copy. Code is reworded if it has the text's
  calls and members in their order, and three quarters of its shape. Comments and docstrings are ignored.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.written import Excerpt
from ravenry.runtime.checkpoints import checkpoint
from ravenry.search.align.aligner import Alignments, Several
from ravenry.search.align.chains import MARGIN
from ravenry.search.align.exact import exact_aligner
from ravenry.search.align.stretches import Documents
from ravenry.search.questions import Phrase
from ravenry.search.similar.bags import NAT, Pairs
from ravenry.search.similar.code import is_code
from ravenry.search.similar.comparing import Comparison, common_in_order, common_neighbours, compare
from ravenry.search.similar.lexicon import ENGLISH, lexicon_of
from ravenry.search.similar.shapes import Shapes, Symbols, same_shapes
from ravenry.search.similar.sought import Sought, bags_of, cores_of, is_readable, languages_of, with_only
from ravenry.search.similar.windows import WindowAligner

CONTEXT = 12
"""The tokens that are quoted on each side of a window."""
_CHANCE_SIMILARITY, _LEAST_STRENGTH, _MOST_NATS = 0.33, 7, 140
_SAME_ANSWER = 0.03
"""What it adds to the similarity that the same number follows as the answer."""
_DOUBTFUL = 0.7
"""A doubtful window has at least this share of the similarity that it would need."""
_FLOOR, _SHORT_FLOOR, _SHORT_NATS = 0.3, 0.42, 18
"""A window is compared if it holds the first share of a text's weight. Of a short text it needs up to the second."""
_CODE_FLOOR, _SAME_SHAPE, _DOUBTFUL_SHAPE = 0.7, 0.75, 0.65
_LEAST_HALF, _LEAST_LENGTH = 0.15, 0.5
_MOST_LOST_NUMBERS = 0.4
_UNCHANGED, _MOST_OF_IT, _SHORT_TOKENS = 0.65, 0.7, 30
_MOST_COMPANION_NATS = 10
_RIVALS, _RIVAL_SHARE, _SIBLING_SHARE, _TEMPLATED = 8, 0.6, 0.7, 0.8
_ALL_OF_IT, _QUOTED_TOKENS, _TELLING_NATS = 0.99, 8, 5
_LONGEST_TEXT = 1000
_READ_AT_ONCE = 1 << 14
"""About the most tokens of a document whose symbols are read together."""
_ONE_QUESTION = re.compile(r"(?:[^.!?\u3002\uff1f]|\.(?! )|(?<=[A-Z])\.)*[?\uff1f]\s*")
_ASKS = re.compile(r"[^.!\u3002]*[?\uff1f]")


class Match(NamedTuple):
    """A text and a stretch of one of a block's documents."""

    text: int
    document: int
    source_start: int
    source_stop: int
    score: float
    is_accepted: bool
    """If not, it is doubtful."""


@dataclass
class _Language:
    """The bags under one lexicon. Those of the texts in other languages are empty."""

    aligner: WindowAligner
    is_number: NDArray[np.bool_]
    groups: Longs
    texts: int

    @cached_property
    def _holders(self) -> tuple[Longs, Longs]:
        """Each group and stem as one key, in order, and a text that has it."""
        bags = self.aligner.bags
        owners = np.repeat(np.arange(self.texts), np.diff(bags.bounds[: self.texts + 1]))
        stems = bags.stems[: len(owners)]
        firsts = np.flatnonzero(np.diff(owners << 32 | stems, prepend=-1))
        keys = self.groups[owners[firsts]] << 32 | stems[firsts]
        order = np.argsort(keys, kind="stable")
        return keys[order], owners[firsts[order]]

    def rivals(self, text: int, source: Ints) -> dict[int, float]:
        """The few other texts of the group that have most of what the text shares with the source, and how much."""
        bags, (keys, holders) = self.aligner.bags, self._holders
        entries = slice(*bags.bounds[text : text + 2])
        stems, firsts = np.unique(bags.stems[entries], return_index=True)
        weights = bags.weights[entries][firsts] * np.isin(stems, source)
        wanted, weights = self.groups[text] << 32 | stems[weights >= NAT // 2], weights[weights >= NAT // 2]
        starts, stops = np.searchsorted(keys, wanted), np.searchsorted(keys, wanted, side="right")
        others = np.concatenate([[text], *map(holders.__getitem__, map(slice, starts, stops))])
        shares = np.bincount(others, np.append(0, np.repeat(weights / max(weights.sum(), 1), stops - starts)))
        shares[text] = 0
        near = np.flatnonzero(shares >= _RIVAL_SHARE)
        return {other: shares[other] for other in near[np.argsort(-shares[near], kind="stable")[:_RIVALS]].tolist()}


@dataclass
class Rewordings:
    """It is shipped to the executors."""

    sought: Sought
    """Its vocabulary also has the other forms of its words."""
    languages: list[str | None]
    """Of each text."""
    is_sought: NDArray[np.bool_]
    """Whether each text has enough words of its own, in a language whose common words are known."""
    is_code: list[bool]
    first_number: int
    _cores: Longs
    _by_language: dict[str, _Language]
    rejected: Mapping[int, Collection[str]] = field(default_factory=dict)
    """For each text, the digests of the stretches that a model or a reviewer has turned down."""
    _accepted: Sequence[tuple[int, float]] = ()
    """The text and the score of each stretch that they have accepted."""
    _exact: Several = field(default_factory=lambda: Several(()))
    """It finds those stretches, and numbers them after the texts."""

    @classmethod
    def of(cls, sought: Sought, first_number: int = 0) -> Rewordings:
        """Alignments number the texts from `first_number`."""
        sequences, count = sought.sequences, len(sought.written)
        languages = languages_of(sought)
        of_texts = np.array([own or ENGLISH for own in languages])
        lexicons = {language: lexicon_of(language) for language in np.unique(of_texts).tolist()}
        words, forms = sequences.words.to_pylist(), []
        parts = {language: with_only(sought, of_texts == language) for language in lexicons}
        for language, lexicon in lexicons.items():
            used = [words[id] for id in np.unique(parts[language].sequences.ids).tolist()]
            forms += [form for stem in lexicon.stems(used) for form in lexicon.forms(stem)]
        sought = sought._replace(sequences=replace(sequences, words=Sequences.of_tokens([words, forms]).words))
        cores, is_sought, by_language = cores_of(sought), np.zeros(count, np.bool_), {}
        sizes, is_shaped = cores[:, 1] - cores[:, 0], np.isin(np.arange(count), list(sought.shapes))
        is_wanted = sought.is_wanted & (sizes <= _LONGEST_TEXT) & (is_shaped | is_readable(sought, languages))
        for language, lexicon in lexicons.items():
            bags, is_number, bits = bags_of(parts[language], lexicon, sought.sequences.words.to_pylist())
            totals = bags.totals(bags.weights)[:count]
            wanted = is_wanted & (totals > 0)
            pairs = Pairs.of(bags, sought.groups, wanted, bits)
            wanted &= np.bincount(pairs.texts, minlength=count) > 1
            lengths = np.where(is_shaped, 2, 1) * _window_length(sizes) * wanted  # the source may have comments
            floors = np.maximum(_FLOOR * totals, np.minimum(_SHORT_FLOOR * totals, _SHORT_NATS * NAT))
            floors = np.where(is_shaped, _CODE_FLOOR * totals, floors).astype(np.int64)
            aligner = WindowAligner(bags, pairs, lengths, floors, first_number)
            by_language[language] = _Language(aligner, is_number, sought.groups, count)
            is_sought |= wanted
        return cls(sought, languages, is_sought, list(map(is_code, sought.written)), first_number, cores, by_language)

    def decided(
        self, accepted: Sequence[tuple[int, float, Phrase]], rejected: Mapping[int, Collection[str]]
    ) -> Rewordings:
        """The same search, which also finds each of these stretches as a rewording of its text, with its score."""
        sequences = self.sought.sequences
        added = Sequences.of_tokens([sequences.words.to_pylist(), *(tokens for _, _, tokens in accepted)])
        numbers = self.first_number + len(self.is_sought) + np.arange(len(accepted))
        exact = exact_aligner(added.ids, added.starts[1:], added.stops[1:], numbers, added.sizes[1:])
        widened = Rewordings.of(
            self.sought._replace(sequences=replace(sequences, words=added.words)), self.first_number
        )
        return replace(widened, rejected=rejected, _accepted=[own[:2] for own in accepted], _exact=exact)

    @property
    def aligner(self) -> Several:
        return Several([self._exact, *(own.aligner for own in self._by_language.values() if own.aligner.lengths.any())])

    def text_of(self, numbers: Longs) -> Longs:
        """The text that each of these numbers of its alignments stands for."""
        texts = np.append(np.arange(len(self.is_sought)), np.array([text for text, _ in self._accepted], np.int64))
        return texts[numbers - self.first_number]

    def matches(self, documents: Documents, alignments: Alignments) -> Iterator[Match]:
        """Of the alignments that are this aligner's."""
        own = alignments.take(alignments.text >= self.first_number)
        own = own._replace(text=own.text - self.first_number)
        if self.sought.shapes:
            is_shaped = np.isin(own.text, list(self.sought.shapes))
            for peaks in _in_stretches(own.take(is_shaped)):
                yield from self._renamed(documents, peaks)
            own = own.take(~is_shaped)
        columns = own.text, own.document, own.source_start, own.source_stop
        for text, document, start, stop in np.column_stack(columns).tolist():
            checkpoint()
            peak = Match(text, document, start, stop, 0, False)
            if text >= len(self.is_sought):
                text, score = self._accepted[text - len(self.is_sought)]
                yield peak._replace(text=text, score=score, is_accepted=True)
            elif match := self._match(documents, peak):
                yield match

    @cached_property
    def _shapes(self) -> Shapes:
        return Shapes.of(self.sought.shapes, len(self.is_sought))

    def _renamed(self, documents: Documents, peaks: Alignments) -> Iterator[Match]:
        """Each peak is compared with as many tokens on both sides as its text has. They lie in one stretch."""
        checkpoint()
        sizes, document = self._cores[peaks.text, 1] - self._cores[peaks.text, 0], int(peaks.document[0])
        first, last = int(peaks.source_start.min()), int(peaks.source_stop.max())
        written, before, _ = documents.quote(document, first, last, int(sizes.max()) + 1).excerpt
        skipped, firsts, lasts = first - before, peaks.source_start - sizes, peaks.source_stop + sizes
        starts = np.append(0, written.starts).take(firsts - skipped + 1, mode="clip")
        ends = np.append(written.ends, len(written.text)).take(lasts - skipped - 1, mode="clip")
        found = same_shapes(self._shapes, Symbols.of(written.text), peaks.text, starts, ends, _DOUBTFUL_SHAPE)
        for peak, share, *characters in found:
            text, ids = int(peaks.text[peak]), documents.ids_between(document, max(firsts[peak], 0), lasts[peak])
            kept = self._core(text)[self._is_own(text)[slice(*self._cores[text])]]
            in_order = common_in_order(kept, self._language(text).aligner.bags.stem_of[ids])
            start, stop = (np.searchsorted(written.starts, characters) + skipped).tolist()
            if in_order >= _CODE_FLOOR * len(kept) and start < stop:
                yield Match(text, document, start, stop, round(share, 4), share >= _SAME_SHAPE)

    def _match(self, documents: Documents, peak: Match) -> Match | None:
        text, size = peak.text, len(self._core(peak.text))
        length = int(self._language(text).aligner.lengths[text])
        first = max(peak.source_stop - 2 * length - MARGIN, 0)
        ids = documents.ids_between(peak.document, first, peak.source_stop + length + MARGIN)
        around = self._language(text).aligner.bags.stem_of[ids]
        found = self._compare(text, around, peak.source_start - first, peak.source_stop - first + size // 4)
        start, stop = found.source_start, found.source_stop
        if found.similarity + self.sought.allowance < _DOUBTFUL * _least_similarity(
            found.evidence + _MOST_COMPANION_NATS
        ):
            return None
        if _is_fragment(found, size) or _is_unchanged(found, size):
            return None
        if found.lost_numbers > _MOST_LOST_NUMBERS or self._is_companion(text, around[start:stop]):
            return None
        match = peak._replace(source_start=first + start, source_stop=first + stop, score=round(found.similarity, 4))

        def excerpt() -> Excerpt:
            return documents.quote(match.document, match.source_start, match.source_stop, CONTEXT).excerpt

        twins = self._twins(text, found, around)
        if twins is None or (twins and not self._is_nearest(text, twins, matched_text(excerpt()))):
            return None
        if text in self.rejected and digest(excerpt()) in self.rejected[text]:
            return None
        least = _least_similarity(found.evidence + self._evidence_beside(text, around, start, stop))
        least -= self.sought.allowance + _SAME_ANSWER * self._has_same_answer(text, around[stop : stop + MARGIN])
        if found.similarity < _DOUBTFUL * least:
            return None
        is_accepted = found.similarity >= least and found.poorer_half >= _LEAST_HALF
        if is_accepted and _ONE_QUESTION.fullmatch(self.sought.written[text]):
            is_accepted = _asks(excerpt())
        return match._replace(is_accepted=is_accepted)

    def _language(self, text: int) -> _Language:
        return self._by_language[self.languages[text] or ENGLISH]

    def _core(self, text: int) -> Ints:
        return self._stems(text, text)[slice(*self._cores[text])]

    def _is_own(self, text: int) -> NDArray[np.bool_]:
        return self.sought.is_own[self.sought.sequences.starts[text] : self.sought.sequences.stops[text]]

    def _stems(self, text: int, companion: int) -> Ints:
        bags = self._language(text).aligner.bags
        return bags.in_order[slice(*bags.bounds[companion : companion + 2])]

    def _compare(self, text: int, around: Ints, start: int, stop: int) -> Comparison:
        language, start = self._language(text), max(start, 0)
        found = compare(language.aligner.bags, language.is_number, text, self._core(text), around[start:stop])
        lost = 0.0 if self.is_code[text] else found.lost_numbers  # a rewritten function gets other examples
        return Comparison(start + found.source_start, start + found.source_stop, *found[2:-1], lost)

    def _twins(self, text: int, found: Comparison, around: Ints) -> list[int] | None:
        """The texts that the stretch fits equally well. None if one fits better, or if it may be of their template."""
        start, stop, twins = found.source_start, found.source_stop, []
        rivals = self._language(text).rivals(text, around[start:stop])
        if max(rivals.values(), default=0) >= _SIBLING_SHARE and self._is_own(text).mean() < _TEMPLATED:
            return None
        for rival, share in rivals.items():
            quotes_both = share > _ALL_OF_IT and found.longest_run >= _QUOTED_TOKENS
            if quotes_both and self._weight_beyond(text, rival) >= _TELLING_NATS:
                return None  # it has only what the two have in common, such as an instruction
            room = max(_window_length(len(self._core(rival))) - (stop - start), 0)
            if self._cores[rival, 0] < self._cores[rival, 1]:
                lead = self._compare(rival, around, start - room, stop + room).fit - found.fit
                if lead > 0.5:
                    return None
                twins += [rival] * (lead > -0.5)
        return twins

    def _weight_beyond(self, text: int, rival: int) -> float:
        """That of the text's stems which the rival lacks."""
        bags = self._language(text).aligner.bags
        entries = slice(*bags.bounds[text : text + 2])
        return float(bags.weights[entries][~np.isin(bags.stems[entries], self._stems(text, rival))].sum() / NAT)

    def _is_nearest(self, text: int, twins: Sequence[int], source: str) -> bool:
        """Twins may differ in their order or their operators, so their characters decide."""
        written = self.sought.written
        own = Indel.normalized_similarity(written[text], source)
        others = (written[twin] for twin in twins if written[twin] != written[text])
        return all(Indel.normalized_similarity(other, source) < own for other in others)

    def _is_companion(self, text: int, source: Ints) -> bool:
        """A passage has most of the words of a question about it, and so does a worked answer."""
        least = max(common_neighbours(self._core(text), source), len(source) / 2)
        return any(common_neighbours(self._stems(text, own), source) >= least for own in self.sought.companions[text])

    def _has_same_answer(self, text: int, after: Ints) -> bool:
        answers = [self._stems(text, other) for other in self.sought.companions[text, 1:]]
        is_number = self._language(text).is_number
        return any(len(own) and is_number[own].all() and np.isin(own, after).all() for own in answers)

    def _evidence_beside(self, text: int, around: Ints, start: int, stop: int) -> float:
        """The weight of the companions' stems around the stretch, for those of which much is there.

        A question that is asked of a passage tells little without it.
        """
        bags, evidence = self._language(text).aligner.bags, 0.0
        beside = np.concatenate([around[max(start - MARGIN, 0) : start], around[stop : stop + MARGIN]])
        for column, other in enumerate(self.sought.companions[text]):
            entries = slice(*bags.bounds[other : other + 2])
            weights = bags.weights[entries] / NAT
            held = weights[np.isin(bags.stems[entries], beside)].sum()
            if held >= min(weights.sum(), MARGIN) / 3:
                evidence += held
            elif column == 0:
                evidence -= _MOST_COMPANION_NATS
        return min(evidence, _MOST_COMPANION_NATS)


def _in_stretches(peaks: Alignments) -> Iterator[Alignments]:
    """Group the peaks that lie near each other in one document."""
    peaks = peaks.take(np.lexsort((peaks.source_start, peaks.document)))
    cells = peaks.document << 32 | peaks.source_start // _READ_AT_ONCE
    is_far = peaks.source_start[1:] > peaks.source_stop[:-1] + _LONGEST_TEXT
    cuts = np.flatnonzero((cells[1:] != cells[:-1]) | is_far) + 1
    return map(peaks.take, np.split(np.arange(len(cells)), cuts) if len(cells) else ())


def matched_text(excerpt: Excerpt) -> str:
    return excerpt.written.pieces([(excerpt.start, excerpt.stop)])[1]


def digest(excerpt: Excerpt) -> str:
    """It names a stretch by its words, whatever its place, case or spacing."""
    words = " ".join(re.findall(r"\w+", matched_text(excerpt).casefold()))
    return hashlib.sha256(words.encode()).hexdigest()[:12]


def _least_similarity(evidence: float) -> float:
    """Texts on one subject are somewhat alike. The less evidence a window has, the more it must exceed that."""
    return _CHANCE_SIMILARITY + _LEAST_STRENGTH / min(max(evidence, 1), _MOST_NATS)


def _is_fragment(found: Comparison, size: int) -> bool:
    """Whether it is much shorter than the text, or has little more than one quotation of a part of it."""
    is_excerpt = 3 * found.longest_run >= 2 * found.in_order and found.held < _MOST_OF_IT * found.total
    return is_excerpt or found.source_stop - found.source_start < _LEAST_LENGTH * size


def _is_unchanged(found: Comparison, size: int) -> bool:
    """The rules for verbatim copies decide those. In a short text, one other word is already a rewording."""
    return found.neighbours >= _UNCHANGED * size and (size >= _SHORT_TOKENS or found.in_order == size)


def _asks(excerpt: Excerpt) -> bool:
    """A statement that has the words of a question is its answer, and no copy of it."""
    _, match, after = excerpt.written.pieces([(excerpt.start, excerpt.stop)])
    return "?" in match or "\uff1f" in match or _ASKS.match(after) is not None


def _window_length(size: Any) -> Any:
    return size * 3 // 2 + 10
