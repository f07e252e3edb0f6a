"""Turning a token file's ids into the tokens that ravenry gives the same text.

A token file has each document tokenized whole, between special tokens. ravenry tokenizes line by line, and keeps no
token for a line end. So those tokens are dropped. Where a token joins a line end to other characters, or where the
tokenizer marks the start of a text, the word around the line end is tokenized again.

That takes time on text with short lines, above all under a SentencePiece tokenizer that keeps line ends. A special
token inside a document stays, so no match runs across it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.splitting import Spans, padded
from ravenry.corpus.subwords import Subwords, spelling_of, subwords_of
from ravenry.corpus.tokenizers import LINE_BREAK, Tokenizer
from ravenry.corpus.tokens import Longs
from ravenry.corpus.vocabulary import encode, spans_of, strings_of

_SPECIAL, _LINE_END, _JOINS_LINES = 1, 2, 4
_LINE, _WORD, _SIGN, _AFTER_LINE = 1, 2, 4, 8
"""Kinds of cut: places where no token would form, however the text around them were tokenized.

A cut lies between two tokens if the first can end before a cut of some kind, and the second can start after it.
"""
_CACHED_WORDS = 200_000


class Documents(NamedTuple):
    """Ids laid end to end, and how many there are up to the end of each document."""

    ids: NDArray
    stops: Longs


class LineTokens:
    """The driver works out what each id is, once, and tasks get these tables."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.as_stored = False
        """Whether a document keeps its ids as they are, line ends included."""
        subwords = self.subwords
        tokens = subwords.tokens_by_id()
        self.size = len(tokens)
        self.spellings = spans_of(pa.array(map(spelling_of, tokens), pa.string()))
        texts = [subwords.continued([token]) for token in tokens]
        breaks = {id for id, text in enumerate(texts) if "\n" in text or "\r" in text}
        whole, first, second = subwords.encode(["one\ntwo", "one", "two"])
        marks_starts = [id for id in whole if id not in breaks] != first + second
        # The id after the vocabulary's last stands for a line end in a word that was tokenized again.
        self._kinds = np.array([*(_kind(text, marks_starts) for text in texts), _LINE_END], np.uint8)
        specials = subwords.special_ids()
        self._kinds[specials] = _SPECIAL
        self._cuts_before = np.array([_cuts_before(text) for text in texts], np.uint8)
        self._cuts_after = np.array([_cuts_after(text, marks_starts) for text in texts], np.uint8)
        self._cuts_before[specials] = self._cuts_after[specials] = _LINE | _AFTER_LINE
        self._words: dict[bytes, NDArray[np.int32]] = {}

    @property
    def subwords(self) -> Subwords:
        return subwords_of(self.tokenizer.definition)

    def are_special(self, ids: NDArray) -> NDArray[np.bool_]:
        return self._kinds.take(ids) == _SPECIAL

    def by_lines(self, documents: Documents) -> tuple[Documents, Longs]:
        """The documents' tokens, and how many there are up to each line end."""
        ids, stops = documents.ids.astype(np.int32), documents.stops
        kinds = self._kinds.take(ids)
        if self.as_stored:
            kinds &= _SPECIAL
        if (kinds & _JOINS_LINES).any():
            ids, stops = self._tokenized_again(Documents(ids, stops), kinds)
            kinds = self._kinds.take(ids)
        line_ends = np.flatnonzero(kinds & _LINE_END > 0)
        dropped = np.sort(np.concatenate([line_ends, _specials_at_edges(kinds, stops)]), kind="stable")
        kept = Documents(np.delete(ids, dropped), stops - np.searchsorted(dropped, stops))
        return kept, line_ends - np.searchsorted(dropped, line_ends)

    def as_texts(self, documents: Documents) -> list[str]:
        ids, stops = documents
        dropped = _specials_at_edges(self._kinds.take(ids), stops)
        own = np.split(np.delete(ids, dropped), stops - np.searchsorted(dropped, stops))[:-1]
        return self.subwords.decode([document.tolist() for document in own])

    def _tokenized_again(self, documents: Documents, kinds: NDArray[np.uint8]) -> Documents:
        ids, stops = documents
        is_cut = np.ones(len(ids) + 1, np.bool_)
        is_cut[1:-1] = self._cuts_after.take(ids[:-1]) & self._cuts_before.take(ids[1:])
        is_cut[stops] = True
        cuts = np.flatnonzero(is_cut)
        words = np.unique(np.searchsorted(cuts, np.flatnonzero(kinds & _JOINS_LINES > 0), side="right"))
        starts, ends = cuts[words - 1], cuts[words]
        numbers, distinct = encode(_as_spans(ids, starts, ends), None)
        anew = self._by_lines(distinct.view(pa.binary()).to_pylist())
        sizes = np.array([len(word) for word in anew])
        new_ends = (len(ids) + np.cumsum(sizes))[numbers]
        # The new words go after the ids. The result is then stretches of ids and of new words, in turn.
        firsts = np.append(0, np.column_stack([new_ends - sizes[numbers], ends]))
        lasts = np.append(np.column_stack([starts, new_ends]), len(ids))
        stretches = strings_of(_as_spans(np.concatenate([ids, *anew]), firsts, lasts), None)
        growth = np.append(0, np.cumsum(sizes[numbers] - (ends - starts)))
        joined = np.frombuffer(stretches.buffers()[2], np.int32)
        return Documents(joined, stops + growth[np.searchsorted(ends, stops, side="right")])

    def _by_lines(self, words: list[bytes]) -> list[NDArray[np.int32]]:
        if len(self._words) > _CACHED_WORDS:
            self._words.clear()
        new = [word for word in words if word not in self._words]
        texts = self.subwords.decode([np.frombuffer(word, np.int32).tolist() for word in new])
        lines = [LINE_BREAK.split(text) for text in texts]
        encoded = iter(self.subwords.encode([line for own in lines for line in own]))
        for word, own in zip(new, lines, strict=True):
            self._words[word] = np.array([id for _ in own for id in (*next(encoded), self.size)][:-1], np.int32)
        return [self._words[word] for word in words]


def _as_spans(ids: NDArray[np.int32], starts: Longs, ends: Longs) -> Spans:
    """Runs of ids as runs of bytes, which the vocabulary's kernels can tell apart and join."""
    return Spans(padded(ids.view(np.uint8)), *((ids.itemsize * at).astype(np.int32) for at in (starts, ends)))


def _kind(text: str, marks_starts: bool) -> int:
    if "\n" not in text and "\r" not in text:
        return 0
    return _JOINS_LINES if marks_starts or text.strip("\r\n") else _LINE_END


def _cuts_before(text: str) -> int:
    """Byte pieces decode as U+FFFD, and an apostrophe may belong to the word before it."""
    first = text[:1]
    starts_word = first == " " and bool(text[1:2].strip())
    starts_with_sign = first.isascii() and not first.isalnum() and first != "'"
    return _AFTER_LINE | _LINE * (first in ("\r", "\n")) | _WORD * starts_word | _SIGN * starts_with_sign


def _cuts_after(text: str, marks_starts: bool) -> int:
    """A tokenizer that marks the start of a text would mark a piece of a word, and a lone space may be its mark."""
    last = text[-1:]
    if marks_starts:
        return _LINE * (text != " ") | _WORD * (not last.isspace())
    return _LINE | _WORD | _SIGN * last.isalnum() | _AFTER_LINE * (last in ("\r", "\n"))


def _specials_at_edges(kinds: NDArray[np.uint8], stops: Longs) -> Longs:
    """The special tokens that open, close or pad a document. One inside it stays, so no match runs across it."""
    places = np.flatnonzero(kinds == _SPECIAL)
    documents, numbers = np.searchsorted(stops, places, side="right"), np.arange(len(places))
    opens = places - np.append(0, stops)[documents] == numbers - np.searchsorted(documents, documents)
    closes = stops[documents] - places == np.searchsorted(documents, documents, side="right") - numbers
    return places[opens | closes]
