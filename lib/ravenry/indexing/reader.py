"""Questions to a lookup index from Python, with no Spark and no Java."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ravenry.contract.alignments import alignment_rows
from ravenry.contract.tables import Row
from ravenry.corpus.index.config import CorpusOptions
from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.lookup.documents import Document
from ravenry.corpus.places import Source
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.stored_meta import meta_at
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER
from ravenry.corpus.tokens import Ints
from ravenry.corpus.written import Excerpt, Written
from ravenry.indexing.phrases import longest_part, tokenize_phrases
from ravenry.indexing.stretches import find_words, read_stretch, tokens_between
from ravenry.report.numbers import some
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import is_remote
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.interface import LocatingSearch
from ravenry.search.lookup.exact import ExactMatches
from ravenry.search.lookup.neighbours import documents_with_all, following_words
from ravenry.search.lookup.search import LookupSearch
from ravenry.search.lookup.stored_text import StoredTextSearch
from ravenry.search.questions import Limits, NearCopyRule
from ravenry.search.similar.deciding import Deciders
from ravenry.search.tracing import trace_to_sources


def open_index(index: str | os.PathLike[str], as_of: int | None = None) -> Index:
    """Open an index that has lookup shards, as one in a local or mounted folder has by default.

    Args:
        index: Its folder, on a local or mounted file system.
        as_of: An earlier version. By default, the latest.

    Example:
        ravenry.open_index("out/index").count("call me Ishmael")["documents"]
    """
    options, folder = load_settings(CorpusOptions, {"as_of": as_of}), os.fspath(index)
    if is_remote(folder):
        raise InputError(f"A lookup index is mapped into memory, so {folder} must be copied or mounted here first.")
    session, run = Session(), Run("lookup", options)
    corpus = IndexCorpus.open(session, folder, options, run)
    if corpus.lookup is None:
        raise InputError(
            f"Version {corpus.version.version} of the index {folder} has no lookup shards. Add them for the latest "
            f"version with `ravenry index --corpus PATH --append --lookup --out {folder}`."
        )
    search = LookupSearch(session, corpus, run, only=True)
    if corpus.tokenizer.folds or not corpus.has_text:
        return Index(search, search)
    return Index(search, StoredTextSearch(session, corpus.under(STANDARD_TOKENIZER), run))


class Index:
    """What `open_index` gives. A phrase is tokenized as the corpus was, and a place is a dict as in `count`'s samples.

    Attributes:
        tokens: How many the corpus has.
        documents: Likewise.
        tokenizer: Its name.
    """

    def __init__(self, search: LookupSearch, copy_search: LocatingSearch) -> None:
        assert search.census is not None
        self._search, self._copy_search, self._tokenizer = search, copy_search, search.corpus.tokenizer
        self.tokens, self.documents, self.tokenizer = (
            search.census.tokens,
            search.census.documents,
            self._tokenizer.name,
        )

    def __repr__(self) -> str:
        return f"<Index {self._search.corpus.name}: {self.tokens:,} tokens in {self.documents:,} documents>"

    def count(self, phrase: str) -> Row:
        """Its `query`, `count` and `documents`; and if it does not occur, the `longest_part` that does."""
        matches = self._matches(phrase)
        sequences = matches.query.sequences
        (found,) = matches.find(sequences.starts, sequences.sizes, 0)
        row = {"query": phrase, "count": found.count, "documents": found.documents}
        if not found.count:
            lengths = _longest(matches)
            length, end = int(lengths.max()), int(lengths.argmax())
            row["longest_part"] = longest_part(phrase, self._tokenizer, end + 1 - length, length)
        return row

    def find(self, phrase: str, limit: int = 10, skip: int = 0, window: int = 10) -> list[Row]:
        """Up to `limit` occurrences in the order of the corpus, after the first `skip`.

        Each has its place, the `match` with `window` tokens `before` and `after`, its `length` in tokens, and its
        `start` and `end` in the document's characters. `pieces` has the three texts with the spaces between them.
        """
        _refuse_below(0, limit=limit, skip=skip, window=window)
        matches = self._matches(phrase)
        sequences = matches.query.sequences
        size, most = len(sequences.ids), min(skip + limit, int(matches.counts(sequences.stops - 1, sequences.sizes)[0]))
        sources = matches.find(sequences.starts, sequences.sizes, most)[0].sources[skip:]
        excerpts = self._search.excerpts([(own, size) for own in sources], window)
        return [_occurrence(source, excerpt) for source, excerpt in zip(sources, excerpts, strict=True)]

    def documents_with(self, phrases: Sequence[str], limit: int = 10) -> Row:
        """The `count` of the documents that hold all the phrases, and the first `limit` of those `documents`."""
        _refuse_below(0, limit=limit)
        sequences = tokenize_phrases([phrases] if isinstance(phrases, str) else phrases, self._tokenizer)
        count, documents = documents_with_all(self._search.matches(sequences).query, limit)
        return {"count": count, "documents": [_describe(document) for document in documents]}

    def longest_matches(self, text: str) -> list[Row]:
        """For each `token`, its `start` and `end`, and the `length` of the longest match that ends with it."""
        sequences, written = Sequences.of_texts([text], self._tokenizer), Written.of_text(text, self._tokenizer)
        lengths = _longest(self._search.matches(sequences))
        columns = sequences.as_tuples()[0], written.starts.tolist(), written.ends.tolist(), lengths.tolist()
        return [dict(zip(("token", "start", "end", "length"), row, strict=True)) for row in zip(*columns, strict=True)]

    def next_tokens(self, phrase: str, limit: int | None = 10) -> dict[str, int]:
        """How often each token follows the phrase, the most frequent first. With no `limit`, all of them."""
        _refuse_below(0, limit=limit or 0)
        counts: Counter[str] = following_words(self._matches(phrase).query)
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit])

    def document(self, document: str | Mapping[str, Any], file: str | None = None) -> str:
        """A whole document, given a place in it, or its id and, if that is not enough, its file."""
        place = document if isinstance(document, Mapping) else {"document": document, "file": file}
        return self._document_at(place).text()

    def read(self, place: Mapping[str, Any], skip: int | None = None, limit: int = 2000) -> Row:
        """Up to `limit` tokens of a place's document, after the first `skip`. By default, those around the place.

        The place's match is given by `start` and `end` in characters, or by `token_offset` and a `length` in tokens.
        The row has the text `before`, in (`match`) and `after` it, the `start` of that `match` in characters,
        the `skip` used, and the document's `tokens`.
        """
        _refuse_below(0, skip=skip or 0)
        _refuse_below(1, limit=limit)
        document, marked = self._document_at(place), range(0)
        if place.get("start") is not None and place.get("end") is not None:
            marked = tokens_between(document, place["start"], place["end"])
        elif place.get("token_offset") is not None:
            marked = range(place["token_offset"], place["token_offset"] + (place.get("length") or 0))
        if skip is None:
            skip = max(0, min(marked.start - limit // 4, document.size - limit))
        elif skip and skip >= document.size:
            raise InputError(f"skip must be less than the document's {document.size:,} tokens.")
        shown = range(skip, min(skip + limit, document.size))
        return _describe(document) | read_stretch(document, shown, marked) | {"skip": skip}

    def locate(self, place: Mapping[str, Any], phrase: str, window: int = 10) -> Row | None:
        """The phrase's occurrence in a place's document, as `find` gives it. None if it is not there.

        It is sought at the place's `start` or `token_offset`, and then in the document's first million tokens. So the
        place may come from a result that was made with another tokenizer.
        """
        _refuse_below(0, window=window)
        document, expected = self._document_at(place), place.get("token_offset")
        # Subwords differ after a space, and some tables hold a phrase as its tokens with spaces between them.
        spellings = [*Sequences.of_texts([phrase, f" {phrase}"], self._tokenizer).as_tuples(), tuple(phrase.split())]
        if place.get("start") is not None:
            expected = tokens_between(document, place["start"], place["start"] + 1).start
        if (found := find_words(document, spellings, expected)) is None:
            return None
        return _occurrence(document.source(found.start), document.excerpt(found.start, found.stop, window))

    def trace(
        self,
        text: str,
        prompt: str = "",
        min_words: int = 20,
        min_identity: float = 0.5,
        max_sources: int = 10,
        reworded: bool = True,
    ) -> list[Row]:
        """The text's near copies and then its rewordings, as rows of the table `alignments` of `ravenry trace`.

        If the index's tokenizer keeps case or punctuation, this reads all of its text under `standard`.
        """
        return self.trace_with_totals(text, prompt, min_words, min_identity, max_sources, reworded)["alignments"]

    def trace_with_totals(
        self,
        text: str,
        prompt: str = "",
        min_words: int = 20,
        min_identity: float = 0.5,
        max_sources: int = 10,
        reworded: bool = True,
    ) -> Row:
        """Those `alignments`; the text's `words`, `copied_words` and `reworded_words`; and its copies' `documents`."""
        _refuse_below(1, min_words=min_words, max_sources=max_sources)
        if not 0 <= min_identity <= 1:
            raise InputError("min_identity must be from 0 to 1.")
        rule, limits = NearCopyRule(min_words, min_identity=min_identity), Limits(sources=max_sources)
        (traced,) = trace_to_sources(
            self._copy_search, [prompt], [text], rule, limits, Deciders() if reworded else None
        )
        return {
            "alignments": [{"model": "text", "passage": 0, "id": None} | row for row in alignment_rows(traced)],
            "words": traced.words,
            "copied_words": traced.copied_words,
            "reworded_words": traced.reworded_words,
            "documents": traced.documents,
        }

    def _document_at(self, place: Mapping[str, Any]) -> Document:
        name, file = str(place["document"]), place.get("file")
        found = self._search.lookup.documents_named(name)
        found = [own for own in found if file is None or own.origin.part.file in (str(file), os.path.abspath(file))]
        if place.get("line") and len(found) > 1:
            found = [own for own in found if own.source(0).line == place["line"]]
        if not found:
            raise InputError(f"The index has no document {name!r}{f' in {file}' if file else ''}.")
        if len(found) > 1 and len({own.text() for own in found}) > 1:
            files = some(own.origin.part.file for own in found)
            raise InputError(
                f"{len(found):,} documents have the id {name!r}, in {files}. Give a place, with its file and line."
            )
        return found[0]

    def _matches(self, phrase: str) -> ExactMatches:
        return self._search.matches(tokenize_phrases([phrase], self._tokenizer))


def _longest(matches: ExactMatches) -> Ints:
    lengths = matches.longest(sys.maxsize)
    assert lengths is not None
    return np.asarray(lengths)


def _occurrence(source: Source, excerpt: Excerpt) -> Row:
    pieces = excerpt.written.pieces([(excerpt.start, excerpt.stop)])
    return source.as_json() | excerpt.shown() | excerpt.bounds() | {"length": excerpt.length, "pieces": pieces}


def _describe(document: Document) -> Row:
    return document.source(0).as_json() | {"meta": meta_at(document.origin.meta, None), "tokens": document.size}


def _refuse_below(least: int, **values: int) -> None:
    for name, value in values.items():
        if value < least:
            raise InputError(f"{name} must be at least {least}.")
