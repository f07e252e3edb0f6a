"""Opening a corpus or an index as whole documents, which the model's own tokenizer is to read.

Each document is tokenized whole, line ends included, and a token file is taken as it is. Only the roles and text of a
conversation's turns reach the chat template, so store tool calls as the model saw them.

An index gives the text of its lookup shards. Without those, with memorization's `--by`, or first of all for a
model with a chat template, the files that it was built from are read. They must not have changed. `privacy` reads them
too if they may hold records, whose short fields an index lacks, unless it was built with `--text-column` or `--roles`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ravenry.contract.config import ContinuationOptions
from ravenry.contract.subjects import WriteChat
from ravenry.corpus.config import ReadSettings
from ravenry.corpus.digest import Digest
from ravenry.corpus.index.config import CorpusOptions
from ravenry.corpus.index.index_corpus import CorpusSource, IndexCorpus, is_index
from ravenry.corpus.lookup.documents import Lookup
from ravenry.corpus.lookup.texts import text_feed
from ravenry.corpus.places import Extent, Extents
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Part, Read
from ravenry.indexing.survey import new_files
from ravenry.io.names import holds_records, is_code, suffixes
from ravenry.io.sources import locations_or_frame
from ravenry.io.splits import SplitChoice
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed, over_feeds

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_READING = set(ReadSettings.model_fields)


@dataclass
class Documents:
    name: str
    fingerprint: dict[str, Any]
    source: TextCorpus | Lookup
    digest: Digest
    """Text that a chat template has written out is not the corpus's own, and gives it none."""

    def feeds(self, session: Session) -> tuple[list[Feed], Extents]:
        """Of `Read` items; and the rows of each split, which take a quick pass of their own if there are splits."""
        if isinstance(self.source, Lookup):
            return [text_feed(self.source)], Extents({})
        corpus = self.source.in_whole_documents(session)
        feeds = corpus.text_feeds(session)
        return feeds, Extents(over_feeds(session, feeds, _sizes, _joined)[0] if corpus.splits_files(session) else {})

    def feeds_alone(self, session: Session) -> list[Feed]:
        """The same feeds, for a pass that notes the rows of each split itself."""
        if isinstance(self.source, Lookup):
            return [text_feed(self.source)]
        return self.source.in_whole_documents(session).text_feeds(session)


def source_and_index(session: Session, corpus: CorpusSource) -> tuple[Sequence[str] | DataFrame, str | None]:
    """What a public function was given as its corpus, and the folder of the index if that is one."""
    source = locations_or_frame(corpus, "corpus", session)
    only = source[0] if isinstance(source, list) and len(source) == 1 else None
    return source, only if only and is_index(session, only) else None


def open_text(
    session: Session,
    source: Sequence[str] | DataFrame,
    tokenizer: Tokenizer,
    options: ContinuationOptions,
    run: Run,
    template: WriteChat | None = None,
    held_out: SplitChoice | None = None,
) -> Documents:
    """Held-out text is read as the corpus is, but from the splits that are `held_out`.

    Token files are read only under a model's tokenizer.
    """
    settings: dict[str, Any] = options.model_dump(include=_READING) | {"keep": options.kept_fields}
    reading = CorpusOptions(**settings) if tokenizer.definition else ReadSettings(**settings)
    corpus = TextCorpus.open(session, source, reading, tokenizer, run, held_out, options.needs_every_field)
    extras = (options.extra_column,) if options.extra_column and not held_out else ()
    read = replace(corpus, extras=extras, chat_template=template)
    return Documents(corpus.name, corpus.fingerprint(), read, Digest(is_settled=template is not None))


def open_indexed(
    session: Session,
    location: str,
    tokenizer: Tokenizer,
    options: ContinuationOptions,
    run: Run,
    template: WriteChat | None = None,
) -> Documents:
    """An index's tokens are not the model's, and have lost line ends. So this takes its text, or else its files.

    Its text has lost the roles of a conversation's turns. So for a model with a chat template, the files come first.
    """
    index = IndexCorpus.open(session, location, CorpusOptions(as_of=options.as_of), run)
    fingerprint = index.fingerprint() | tokenizer.describe()
    if (
        index.lookup
        and index.has_text
        and not options.extra_column
        and not _lacks_fields(session, location, index, options)
    ):
        if template:
            with suppress(InputError):
                return _open_files(session, location, index, tokenizer, options, run, template)
            run.warn(
                f"The files behind {location} cannot be read again, so any conversations in it are tested without the "
                "model's chat template. If it has some, give the documents with --corpus."
            )
        return Documents(location, fingerprint, index.lookup, index.digest)
    return _open_files(session, location, index, tokenizer, options, run, template)


def _lacks_fields(session: Session, location: str, index: IndexCorpus, options: ContinuationOptions) -> bool:
    """Whether fields are needed that the index may have left out. A file of an unknown kind may hold records."""
    if not options.needs_every_field:
        return False
    built_with, versions = _built_with(session, location), index.manifest.versions
    if built_with.get("text_column") or built_with.get("roles"):
        return bool(options.text_column or options.roles)
    paths = [file.path for version in versions for file in version.files]
    are_documents = all(is_code(path) or (suffixes(path)[0] and not holds_records(path)) for path in paths)
    has_format = built_with.get("corpus_format") not in (None, "text", "html")
    return has_format or not are_documents or any(version.tables for version in versions)


def _built_with(session: Session, location: str) -> dict[str, Any]:
    settings = (read_run(session, location) or {}).get("settings", {})
    return {name: settings[name] for name in _READING & settings.keys()}


def _open_files(
    session: Session,
    location: str,
    index: IndexCorpus,
    tokenizer: Tokenizer,
    options: ContinuationOptions,
    run: Run,
    template: WriteChat | None,
) -> Documents:
    """The files that an index was built from, if they are unchanged."""
    fields = f"column {options.extra_column!r}" if options.extra_column else None
    if _lacks_fields(session, location, index, options):
        fields = "short fields of records, such as an email column"
    lacks = f"The index {location} keeps no {fields or 'text'}"
    remedy = "Give the documents with --corpus." + ("" if fields else " Or build the index with --lookup.")
    versions = index.manifest.versions
    if any(version.tables for version in versions):
        raise InputError(f"{lacks}, and it was built from tables. {remedy}")
    reading = _built_with(session, location) | options.model_dump(include=_READING, exclude_unset=True)
    indexed = [file for version in versions for file in version.files]
    try:
        documents = open_text(
            session, [file.path for file in indexed], tokenizer, options.model_copy(update=reading), run, template
        )
        assert isinstance(documents.source, TextCorpus)
        new_files(session, documents.source.listing.files, indexed)
    except InputError as error:
        cause = str(error).partition(". ")[0].partition(", and appending")[0]
        raise InputError(f"{lacks}, and the files that it was built from cannot stand in: {cause}. {remedy}") from None
    return replace(
        documents, name=location, fingerprint=index.fingerprint() | tokenizer.describe(), digest=index.digest
    )


def _sizes(reads: Iterator[Read]) -> dict[Part, Extent]:
    return {
        part: Extent(lines=block.line_count, rows=block.row_count)
        for part, block in reads
        if part.split and not isinstance(block, bytes)
    }


def _joined(results: list[dict[Part, Extent]]) -> dict[Part, Extent]:
    return {part: extent for sizes in results for part, extent in sizes.items()}
