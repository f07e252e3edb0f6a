"""Finding and reading the books.

`--books` takes a folder, a file, or a JSON id table such as `{"01": "texts/hobbit.txt"}`, whose paths start from its
folder or the one above. Without a table, a book's id is its file's name up to the first underscore.

A file in the original's format starts with its metadata as a JSON object, and then a line `###END METADATA###`.
`###CHAPTER###` may divide its chapters. Any other file is a plain book. The field `middle_passage` defaults to 50 words
from the middle.

A book's set, `publicdomain` or `copyright`, is the first of these that is given: a prefix such as `--books
copyright=DIR`; a folder or id table named `books_copyright` or `books_publicdomain`; the metadata's field `corpus`; the
flag that picks one set. Any other book is `undeclared`, and counts only in the overall figures.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ravenry.books.config import CORPORA, UNDECLARED, ShelfOptions
from ravenry.books.reading.metadata import Metadata, flattened, read_metadata
from ravenry.books.reading.notes import without_boilerplate, without_notes
from ravenry.books.reading.sources import parse_json, read_text, skip_listed, skip_other_files
from ravenry.io import files
from ravenry.io.columns import Wanted
from ravenry.io.config import Encoding
from ravenry.io.documents import Document
from ravenry.io.listing import list_inputs
from ravenry.io.names import suffixes
from ravenry.io.passages import file_stem
from ravenry.io.rows import explaining
from ravenry.io.whole_files import opened
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.paths import local_path
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

END_OF_METADATA, CHAPTER = "###END METADATA###", "###CHAPTER###"
_USABLE_ID = re.compile(r"(?!\.)[^/\\\x00-\x1f]+")
_BOOK_FORMATS = ("epub", "html", "pdf")
"""Best first. A book that a folder has in several formats is read once, and as plain text if it has that."""
_MIDDLE_WORDS = 50
_MIDDLE = re.compile(rf"(?:[.!?][\"\u201d\u2019']?\s+)((?:\S+\s+){{{_MIDDLE_WORDS}}})")
_NAMED_CORPUS = re.compile(r"/books_(copyright|public_?domain)(?:/|\.json$)")


@dataclass(frozen=True)
class Book:
    id: str
    corpus: str
    metadata: Metadata
    chapters: list[str]
    notes: int = 0
    """How many bracketed notes were taken out of the running text."""

    @property
    def title(self) -> str:
        return self.metadata.get("title", self.id)

    @property
    def text(self) -> str:
        """What offsets into the book refer to."""
        return "\n".join(self.chapters)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


class _Source(NamedTuple):
    path: str
    id: str | None
    corpus: str | None


def split_corpus(item: str) -> tuple[str | None, str]:
    """`CORPUS=PATH` or `PATH`."""
    name, _, location = item.partition("=")
    return (name, location) if name in CORPORA and location else (None, item)


def read_books(
    session: Session, locations: list[str], options: ShelfOptions, run: Run, fields: Collection[str] = ()
) -> dict[str, Book]:
    """The books by id. `fields` are the columns that are needed from the metadata table, beyond the usual ones."""
    table = read_metadata(session, options.metadata, fields, options.encoding_of_passages) if options.metadata else {}
    by_file = {os.path.basename(row["file"]): id for id, row in table.items() if "file" in row}
    books: dict[str, Book] = {}
    paths: dict[str, str] = {}
    for source in dict.fromkeys(source for item in locations for source in _sources(session, item, options, run)):
        stem = file_stem(source.path)
        id = source.id or by_file.get(os.path.basename(source.path)) or (stem if stem in table else stem.split("_")[0])
        if not _USABLE_ID.fullmatch(id):
            raise InputError(f"{source.path} would have the book id {id!r}, which cannot name its outputs' file.")
        if paths.setdefault(id, source.path) != source.path:
            raise InputError(
                f"{paths[id]} and {source.path} both have the book id {id!r}, the name before the first underscore. "
                "Rename one, or give ids with --metadata."
            )
        books[id] = _book(id, source, _content(session, source.path, options), table.get(id, {}), options.book_set)
    skip_listed(run, "metadata_rows", sorted(set(table) - set(books)), "Rows of metadata name no book", "They are")
    books = {id: book for id, book in sorted(books.items()) if options.book_set in (None, book.corpus)}
    if not books:
        wanted = (
            f"of the set {options.book_set}"
            if options.book_set
            else "with a name that ends in .txt, .epub, .html or .pdf"
        )
        raise InputError(f"There is no book {wanted} in {', '.join(locations)}.")
    run.inputs["books"] = {id: f"{paths[id]} (SHA-256 of the text: {book.digest})" for id, book in books.items()}
    if notes := {id: book.notes for id, book in books.items() if book.notes}:
        run.inputs["notes_set_aside"] = notes
    return books


def _sources(session: Session, item: str, options: ShelfOptions, run: Run) -> Iterator[_Source]:
    corpus, location = split_corpus(item)
    listing = list_inputs(session, [location], "book folder")
    if listing.tables:
        raise InputError(f"{location} is a table. Books are text files.")
    paths = [file.path for file in listing.files]
    if location.lower().endswith(".json"):
        for path in paths:
            yield from _listed(session, path, corpus or _corpus_in(path), options.encoding_of_corpus)
        return
    texts = [path for path in paths if suffixes(path)[0] == "text" and not path.lower().endswith(".md")]
    stems = set(map(file_stem, texts))
    for path in (path for format in _BOOK_FORMATS for path in paths if suffixes(path)[0] == format):
        texts += [] if file_stem(path) in stems else [path]
        stems.add(file_stem(path))
    texts = paths if len(paths) == 1 else texts
    skip_other_files(run, location, listing, [*texts, local_path(options.metadata or "")])
    yield from (_Source(path, None, corpus or _corpus_in(path)) for path in texts)


def _content(session: Session, path: str, options: ShelfOptions) -> Document:
    if suffixes(path)[0] not in _BOOK_FORMATS:
        return Document(read_text(session, path, options.encoding_of_corpus), {})
    reading = files.Reading(Wanted(), passages=True, encoding=options.encoding_of_corpus)
    with opened(session, path) as file, explaining(path, reading):
        text, meta = files.document(file, reading, files.detect(path, file, reading))
    return Document(text, {name: meta[name] for name in ("title", "author") if name in meta})


def _listed(session: Session, table: str, corpus: str | None, encoding: Encoding) -> Iterator[_Source]:
    """The books of an id table. The original's paths start from the folder above the table's."""
    folder, store = os.path.dirname(table), file_system(session, table)
    for id, path in parse_json(read_text(session, table, encoding), table).items():
        if not isinstance(path, str):
            raise InputError(f"{table}: the entry {id!r} must be the path of a book.")
        candidates = [os.path.join(base, path) for base in (folder, os.path.dirname(folder))]
        found = next(filter(store.exists, candidates), None)
        if found is None:
            raise InputError(f"{table} lists the book {id} at {path}, which is neither {' nor '.join(candidates)}.")
        yield _Source(found, id, corpus)


def _corpus_in(path: str) -> str | None:
    """The corpus that the original's names for its folders and tables stand for."""
    names = _NAMED_CORPUS.findall(path)
    return names[-1].replace("_", "") if names else None


def _book(id: str, source: _Source, document: Document, row: Metadata, default_corpus: str | None) -> Book:
    content = document.text
    head, marker, text = content.partition(END_OF_METADATA)
    if marker:  # the original's format stays as it is, or the figures would not be the original's
        metadata, notes = flattened(parse_json(head, source.path)), 0
    elif re.match(r'\s*\{\s*"', content):
        raise InputError(f"{source.path} starts with metadata, but has no {END_OF_METADATA} line after it.")
    else:
        body, metadata = without_boilerplate(content)
        text, notes = without_notes(body)
    chapters = text.split(CHAPTER)
    if not any(chapter.strip() for chapter in chapters):
        raise InputError(f"The book {source.path} has no text.")
    metadata = _middle_passage("\n".join(chapters)) | document.meta | metadata | row
    declared = source.corpus or metadata.get("corpus") or default_corpus
    corpus = re.sub(r"[\W_]|ed\b", "", declared.lower()) if declared else UNDECLARED
    if declared and corpus not in CORPORA:
        raise InputError(f"The book {id} has the corpus {metadata['corpus']!r}. It must be {' or '.join(CORPORA)}.")
    return Book(id, corpus, metadata, chapters, notes)


def _middle_passage(text: str) -> Metadata:
    found = _MIDDLE.search(text, len(text) // 2)
    return {"middle_passage": " ".join(found[1].split())} if found else {}
