"""Turning a token file's ids into the tokens that ravenry gives the same text.

A token file has each document tokenized whole, between special tokens. ravenry tokenizes line by line, and keeps no
token for a line end. So those tokens are dropped. Where a token joins a line end to other characters, or where the
tokenizer marks the start of a text, the word around the line end is tokenized again.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.subwords import Subwords, spelling_of, subwords_of
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Longs
from ravenry.corpus.vocabulary import spans_of

_SPECIAL, _LINE_END, _JOINS_LINES, _STARTS_WORD, _ENDS_IN_SPACE, _ENDS_LINE = (1 << bit for bit in range(6))
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_CACHED_WORDS = 200_000


class Documents(NamedTuple):
    """Ids laid end to end, and how many there are up to the end of each document."""

    ids: NDArray
    stops: Longs


class LineTokens:
    """The driver works out what each id is, once, and tasks get these tables."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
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
        self._kinds[subwords.special_ids()] = _SPECIAL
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
        is_cut[1:-1] = ((kinds[1:] & _STARTS_WORD > 0) & (kinds[:-1] & _ENDS_IN_SPACE == 0)) | (
            (kinds[:-1] & (_ENDS_LINE | _SPECIAL) > 0) | (kinds[1:] == _SPECIAL)
        )
        is_cut[stops] = True
        cuts = np.flatnonzero(is_cut)
        words = np.unique(np.searchsorted(cuts, np.flatnonzero(kinds & _JOINS_LINES), side="right"))
        starts, ends = cuts[words - 1].tolist(), cuts[words].tolist()
        anew = self._by_lines([ids[start:end].tobytes() for start, end in zip(starts, ends, strict=True)])
        pieces = [ids[: starts[0]]]
        for word, end, next_start in zip(anew, ends, [*starts[1:], len(ids)], strict=True):
            pieces += word, ids[end:next_start]
        growth = np.cumsum([0, *(len(word) - end + start for word, start, end in zip(anew, starts, ends, strict=True))])
        return Documents(np.concatenate(pieces), stops + growth[np.searchsorted(ends, stops, side="right")])

    def _by_lines(self, words: list[bytes]) -> list[NDArray[np.int32]]:
        if len(self._words) > _CACHED_WORDS:
            self._words.clear()
        new = [word for word in dict.fromkeys(words) if word not in self._words]
        texts = self.subwords.decode([np.frombuffer(word, np.int32).tolist() for word in new])
        lines = [_LINE_BREAK.split(text) for text in texts]
        encoded = iter(self.subwords.encode([line for own in lines for line in own]))
        for word, own in zip(new, lines, strict=True):
            self._words[word] = np.array([id for _ in own for id in (*next(encoded), self.size)][:-1], np.int32)
        return [self._words[word] for word in words]


def _kind(text: str, marks_starts: bool) -> int:
    kind = _ENDS_IN_SPACE * text[-1:].isspace()
    if "\n" not in text and "\r" not in text:
        return kind | _STARTS_WORD * (text[:1] == " " and bool(text[1:2].strip()))
    if marks_starts:
        return kind | _JOINS_LINES
    return kind | _ENDS_LINE * (text[-1] in "\r\n") | (_JOINS_LINES if text.strip("\r\n") else _LINE_END)


def _specials_at_edges(kinds: NDArray[np.uint8], stops: Longs) -> Longs:
    """The special tokens that open, close or pad a document. One inside it stays, so no match runs across it."""
    places = np.flatnonzero(kinds == _SPECIAL)
    documents, numbers = np.searchsorted(stops, places, side="right"), np.arange(len(places))
    opens = places - np.append(0, stops)[documents] == numbers - np.searchsorted(documents, documents)
    closes = stops[documents] - places == np.searchsorted(documents, documents, side="right") - numbers
    return places[opens | closes]
