"""Whole texts as the passages whose rewordings are sought, and what a passage shares with its source."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Ints, Longs
from ravenry.corpus.weights import WHOLE_WORD, script_sixths
from ravenry.corpus.written import Written
from ravenry.search.similar.code import DEFINITION, changeable_words, is_code
from ravenry.search.similar.comparing import densest
from ravenry.search.similar.lexicon import ENGLISH, common_words, language_of, lexicon_of
from ravenry.search.similar.meanings import Subjects
from ravenry.search.similar.rewordings import Rewordings
from ravenry.search.similar.segments import paragraph_bounds, segment_bounds, sentence_bounds, tokens_after
from ravenry.search.similar.shapes import shape_of
from ravenry.search.similar.shortlist import Pair
from ravenry.search.similar.sought import Sought

_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
_LINE = re.compile(r"\n")
_NEW_WORDS = 0.07
"""Here the text is the rewording. Its new words tend to be rare, and its source lacks them, so it seems less alike."""
_GATHERED_WORDS, _LONGEST_CODE, _STRAY_TOKENS = 40, 200, 6


class Place(NamedTuple):
    """Where a text has a passage, in its tokens."""

    text: int
    start: int
    stop: int


@dataclass
class Passages:
    """The distinct ones, in the order in which the texts first have them."""

    sequences: Sequences
    """Of the whole texts."""
    written: list[str] = field(default_factory=list)
    places: list[list[Place]] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    """What the passes have found."""
    _changeable: dict[int, NDArray[np.bool_]] = field(default_factory=dict)
    """For those that are code, the tokens that a copy may have changed."""

    @classmethod
    def of(cls, texts: Sequence[str], sequences: Sequences, tokenizer: Tokenizer, least_words: int) -> Passages:
        passages, numbers, of_words = cls(sequences), dict[str, int](), script_sixths(sequences.words)
        for text, string in enumerate(texts):
            sixths = of_words[sequences.ids_of(text)]
            if sixths.sum() < WHOLE_WORD * least_words:
                continue
            written = Written.of_text(string, tokenizer)
            for start, stop, is_program in _cut(written, sixths, WHOLE_WORD * least_words):
                own = written.cut(start, stop)
                closing = written.text[written.end_of(stop) : written.start_of(stop)].partition("\n")[0].rstrip()
                number = numbers.setdefault(own.text + closing, len(numbers))
                if number == len(passages.written):
                    passages.written.append(own.text + closing)
                    passages.places.append([])
                    passages._changeable |= {number: changeable_words(own)} if is_program else {}
                passages.places[number].append(Place(text, start, stop))
        return passages

    def batch(self, start: int, tokens: int) -> PassageBatch | None:
        """The passages that the texts first have among these of their tokens, if there is one."""
        firsts = [self.sequences.starts[own[0].text] for own in self.places]
        chosen = range(*np.searchsorted(firsts, [start, start + tokens]).tolist())
        return PassageBatch(self, chosen) if chosen else None

    def subjects(self) -> Subjects:
        return Subjects(self.written, np.arange(len(self.written)), [""] * len(self.written))

    def reworded_part(self, pair: Pair, tokenizer: Tokenizer) -> tuple[int, int]:
        """The passage's tokens among which the source's are dense, and the rest of their sentences if that is short."""
        text, (_, start, stop) = self.written[pair.text], self.places[pair.text][0]
        if pair.text in self._changeable or pair.is_swept:
            return 0, stop - start
        marks = Shared.of(text, pair.source_text, tokenizer).marks[0]
        first, last = densest(np.where(marks, 1, -1), 0.6)
        bounds = sentence_bounds(Written.of_text(text, tokenizer))
        before, after = bounds[bounds <= first].max(), bounds[bounds >= last].min()
        return before if first - before <= _STRAY_TOKENS else first, after if after - last <= _STRAY_TOKENS else last

    def sought(self, chosen: range) -> Sought:
        """Each is a group of its own, so none depends on the other texts."""
        ids = [self.sequences.ids_of(text)[start:stop] for text, start, stop in (self.places[own][0] for own in chosen)]
        names = (
            self._changeable.get(number, np.zeros(len(own), np.bool_)) for number, own in zip(chosen, ids, strict=True)
        )
        shapes = {own - chosen.start: shape_of(self.written[own]) for own in chosen if own in self._changeable}
        return Sought(
            Sequences(np.concatenate(ids), np.cumsum(list(map(len, ids))), self.sequences.words),
            self.written[chosen.start : chosen.stop],
            np.arange(len(chosen)),
            ~np.concatenate(list(names)),
            np.array([own not in shapes or len(shapes[own]) > 0 for own in range(len(chosen))]),
            np.zeros((len(chosen), 0), np.int64),
            shapes,
            _NEW_WORDS,
        )


class PassageBatch(NamedTuple):
    """Those that one pass over the corpus seeks."""

    passages: Passages
    chosen: range

    def rewordings(self, first_number: int) -> Rewordings:
        return Rewordings.of(self.passages.sought(self.chosen), first_number)

    def note(self, pairs: Iterable[Pair]) -> None:
        self.passages.pairs += [pair._replace(text=self.chosen.start + pair.text) for pair in pairs]


def _cut(written: Written, sixths: Longs, least: int) -> Iterator[tuple[int, int, bool]]:
    """The tokens of each passage, and whether it is code."""
    spans = [own.span(1) for own in _FENCED.finditer(written.text)] or [(0, len(written.text))]
    code = [np.searchsorted(written.starts, span) for span in spans if is_code(written.text[slice(*span)])]
    edges, reached = np.concatenate([[0], *code, [len(written)]]), np.append(0, np.cumsum(sixths))
    bounds = segment_bounds(written, sixths, np.union1d(paragraph_bounds(written), edges))
    for number, (first, last) in enumerate(pairwise(edges.tolist())):
        if number % 2:
            found = _functions(written, first, last, least // WHOLE_WORD)
        else:
            found = _gathered(bounds[(first <= bounds) & (bounds <= last)].tolist(), reached, least)
        yield from ((start, stop, number % 2 == 1) for start, stop in found if reached[stop] - reached[start] >= least)


def _gathered(bounds: list[int], reached: Longs, least: int) -> Iterator[tuple[int, int]]:
    """A paragraph that is long enough stands alone. Shorter ones, such as the lines of a list, are taken together."""
    first = bounds[0]
    for start, stop in pairwise(bounds):
        if reached[stop] - reached[start] >= least and not 0 < reached[start] - reached[first] < least:
            yield from ((first, start), (start, stop))
            first = stop
        elif reached[stop] - reached[first] >= max(WHOLE_WORD * _GATHERED_WORDS, least):
            yield first, stop
            first = stop
    yield first, bounds[-1]


def _functions(written: Written, first: int, last: int, least: int) -> Iterator[tuple[int, int]]:
    """A function that is too short goes with its neighbour, and a long one is cut between its lines."""
    definitions = set(np.searchsorted(written.starts, [own.start() for own in DEFINITION.finditer(written.text)]))
    for line in tokens_after(_LINE, written).tolist():
        is_due = line in definitions or line - first >= _LONGEST_CODE
        if is_due and line - first >= least and last - line >= least:
            yield first, line
            first = line
    yield first, last


class Shared(NamedTuple):
    """A text and its source, token by token."""

    ids: tuple[Ints, Ints]
    marks: tuple[NDArray[np.bool_], NDArray[np.bool_]]
    """The stems that both have, in any order. A common word counts only beside the same neighbour."""

    @classmethod
    def of(cls, text: str, source: str, tokenizer: Tokenizer) -> Shared:
        both = Sequences.of_texts([text, source], tokenizer)
        ours, theirs = both.as_tuples()
        language = language_of(ours) or ENGLISH
        stems = [lexicon_of(language).stems(tokens) for tokens in (ours, theirs)]
        common, pairs = set(stems[0]) & set(stems[1]), set(pairwise(stems[0])) & set(pairwise(stems[1]))

        def marks(tokens: Sequence[str], own: list[str]) -> NDArray[np.bool_]:
            is_paired = np.array([False, *(pair in pairs for pair in pairwise(own)), False])
            is_telling = [
                (len(token) > 1 and token not in common_words(language)) or token.isdecimal() for token in tokens
            ]
            alone = np.array([stem in common for stem in own], np.bool_) & np.array(is_telling, np.bool_)
            return alone | is_paired[: len(own)] | is_paired[1 : len(own) + 1]

        return cls((both.ids_of(0), both.ids_of(1)), (marks(ours, stems[0]), marks(theirs, stems[1])))

    def ranges(self, side: int, skipped: int = 0) -> list[tuple[int, int]]:
        """The runs of marked tokens of the text (0) or the source (1), counted from so many tokens before it."""
        edges = np.flatnonzero(np.diff(self.marks[side], prepend=False, append=False)) + skipped
        return [(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
