"""An index, opened for reading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Union

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ravenry.corpus.config import STANDARD
from ravenry.corpus.digest import Digest
from ravenry.corpus.index import shards
from ravenry.corpus.index.config import CorpusOptions
from ravenry.corpus.index.manifest import Manifest, Version
from ravenry.corpus.index.storage import NGRAMS, TOKENS, Tables, open_tables
from ravenry.corpus.lookup.documents import Lookup
from ravenry.corpus.lookup.texts import text_feed
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Origin, tokenized_feed
from ravenry.io.files import opened
from ravenry.io.sources import InMemory, Path, locations_or_frame
from ravenry.io.walk import INDEX_FILE
from ravenry.runtime import progress
from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.paths import common_folder, folder_path, is_remote
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed, unit_feed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

CorpusSource = Union["DataFrame", Path, Sequence[Path], InMemory]
"""A DataFrame or a list with a document per row, one or more locations of text, or the folder of an index."""
_TOKEN_COLUMN = "tokens.list.element"
_BYTES_PER_TOKEN = 5
_BYTES_PER_NGRAM = 10


class _RowGroup(NamedTuple):
    unit: int
    path: str
    number: int
    items: int
    """Tokens, or n-grams."""


@dataclass
class IndexCorpus:
    name: str
    tokenizer: Tokenizer
    manifest: Manifest
    """It ends at the version in use."""
    tables: Tables
    has_ngrams: bool = False
    scanned_text: Lookup | None = None
    """If present, a scan tokenizes the text of these shards, instead of reading the stored tokens."""
    has_own_tokenizer: bool = True

    @classmethod
    def open(cls, session: Session, location: str, options: CorpusOptions, run: Run) -> IndexCorpus:
        """Check the index against the settings given. A local Parquet index needs no Spark for that."""
        folder, store = folder_path(location), file_system(session, location)
        latest = Manifest.read(store, folder)
        if latest is None:
            cause = f"is not an index: it has no {INDEX_FILE}" if store.exists(folder) else "does not exist"
            raise InputError(f"{location} {cause}. Build an index with `ravenry index --corpus PATH --out {location}`.")
        manifest = latest.until(options.as_of, folder)
        manifest.check(options, folder)
        tables = open_tables(session, store, folder, manifest.table_format)
        # Parquet keeps only the latest version's n-grams.
        kept = manifest.table_format == "delta" or len(manifest.versions) == len(latest.versions)
        index = cls(
            location,
            manifest.tokenizer(store, folder, run),
            manifest,
            tables,
            kept and bool(manifest.settings["ngrams"]),
        )
        skipped = sum((Counter(version.skipped) for version in manifest.versions), Counter[str]())
        run.skip(skipped, "Part of the corpus was skipped when it was indexed", "No match is found there.")
        return index

    def as_needed_by(self, options: CorpusOptions) -> IndexCorpus:
        """The index under the tokenizer that a job needs, which the index's own is unless the job would miss copies."""
        stored = self.tokenizer
        if "tokenizer" in options.model_fields_set:
            return self.under(stored) if options.needs_folding else self
        if options.needs_folding:
            return self.for_copies(Tokenizer.load(options))
        if options.tokenizer_selected_by and stored.name == STANDARD and self.has_text:
            return self.under(Tokenizer.load(options))
        if stored.name != STANDARD or options.tokenizer_selected_by:
            progress.announce(f"The index {self.name} has the tokenizer {stored.name}, so that one is used.")
        return self

    def for_copies(self, wanted: Tokenizer) -> IndexCorpus:
        """The index under the wanted tokenizer or, if that one folds, under its own that does."""
        stored = self.tokenizer
        if stored == wanted or (stored.folds and wanted.folds):
            return self.under(stored)
        if not self.has_text:
            raise InputError(
                f"The index {self.name} holds only tokens of the tokenizer {stored.name}, and this job needs "
                f"{wanted.name}: it would find other copies than in the corpus. Give the corpus itself, or build the "
                f"index again in a local or mounted folder. To use these tokens anyway, give --tokenizer {stored.name}."
            )
        return self.under(wanted)

    def under(self, tokenizer: Tokenizer) -> IndexCorpus:
        """The index for a job that needs text. One that holds none has no other tokens than its own."""
        is_own = tokenizer == self.tokenizer
        if not self.has_text or (is_own and not tokenizer.is_compiled):
            return self
        text = self.scanned_text or self.lookup
        has_own = is_own and self.has_own_tokenizer
        has_ngrams = self.has_ngrams and has_own
        return replace(self, tokenizer=tokenizer, has_ngrams=has_ngrams, scanned_text=text, has_own_tokenizer=has_own)

    @property
    def has_text(self) -> bool:
        return self.scanned_text is not None or (self.lookup is not None and self.lookup.has_text)

    @property
    def is_local(self) -> bool:
        return not is_remote(self.name) and self.manifest.table_format == "parquet"

    @property
    def version(self) -> Version:
        return self.manifest.versions[-1]

    @cached_property
    def lookup(self) -> Lookup | None:
        """Its lookup shards, if it has them for the tokenizer in use and they can be mapped into memory."""
        segments = self.manifest.lookup_segments()
        if not segments or not self.has_own_tokenizer or is_remote(self.name):
            return None
        return self.scanned_text or Lookup(folder_path(self.name), segments, self.tokenizer)

    @property
    def known_tokens(self) -> int | None:
        return self.version.census.tokens if self.has_own_tokenizer else None

    @property
    def digest(self) -> Digest:
        return Digest(self.version.digest, is_settled=True)

    def fingerprint(self) -> dict[str, Any]:
        version = self.version
        return {
            "name": self.name,
            "root": common_folder(file.path for own in self.manifest.versions for file in own.files),
            "index_version": version.version,
            "created": version.created,
            **self.manifest.settings,
            **({} if self.has_own_tokenizer else self.tokenizer.describe()),
        }

    def tokens(self) -> DataFrame:
        return self.tables.frame(self.manifest, TOKENS)

    def ngrams(self) -> DataFrame:
        self.check_ngrams()
        return self.tables.frame(self.manifest, NGRAMS)

    def check_ngrams(self) -> None:
        if not self.has_ngrams:
            built = self.manifest.settings["ngrams"]
            cause = "keeps them only for its latest version" if built else "was built without --ngrams"
            cause = cause if self.has_own_tokenizer else "was built with another tokenizer"
            raise InputError(f"The index {self.name} has no n-grams to join: it {cause}.")

    def feeds(self, session: Session, only: Collection[Origin] | None = None) -> list[Feed]:
        if self.scanned_text is None:
            return [self.feed(shards.token_blocks, only)]
        text = text_feed(self.scanned_text, only, as_written=False, splits_documents=self.has_own_tokenizer)
        return [tokenized_feed(text, self.tokenizer)]

    def feed(
        self,
        convert: Callable[[pa.RecordBatch, int], Iterator[Any]],
        only: Collection[Origin] | None = None,
    ) -> Feed:
        """A feed of what `convert` makes of each batch of rows, given the number of its unit."""
        if self._row_groups is None:
            rows = self.tokens()
            rows = rows.select(*(name for name in shards.COLUMNS if name in rows.columns))
            if only is not None:
                rows = rows.where(rows["file"].isin(list({origin.part.file for origin in only})))
                rows = rows.where(rows["row"].isNull() | rows["row"].isin(list({origin.row or 0 for origin in only})))
            return Feed(rows, partial(_from_spark, convert))
        groups = (
            self._row_groups if only is None else [self._row_groups[u] for u in sorted({o.part.unit for o in only})]
        )
        weights = [_BYTES_PER_TOKEN * group.items + 1 for group in groups]
        return unit_feed(groups, weights, partial(_from_file, convert))

    def ngram_feeds(self, max_n: int) -> list[Feed]:
        """Feeds of arrays of the n-grams of up to `max_n` tokens."""
        self.check_ngrams()
        if (paths := self.tables.local_files(self.manifest, NGRAMS)) is None:
            return [Feed(self.ngrams().where(f"n <= {max_n}").select("ngram"), _first_columns)]
        groups = [
            _RowGroup(0, path, number, group.num_rows)
            for path, number, group in _row_groups_in(paths)
            if not (sizes := group.column(0).statistics) or sizes.min <= max_n
        ]
        weights = [_BYTES_PER_NGRAM * group.items + 1 for group in groups]
        return [unit_feed(groups, weights, partial(_ngrams_in, max_n))] if groups else []

    @cached_property
    def _row_groups(self) -> list[_RowGroup] | None:
        paths = self.tables.local_files(self.manifest, TOKENS)
        if paths is None:
            return None
        return [
            _RowGroup(unit, path, number, group.column(shards.COLUMNS.index("tokens")).num_values)
            for unit, (path, number, group) in enumerate(_row_groups_in(paths))
        ]


def _row_groups_in(paths: Sequence[str]) -> Iterator[tuple[str, int, pq.RowGroupMetaData]]:
    for path in paths:
        try:
            metadata = pq.read_metadata(path)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(path, error) from None
        for number in range(metadata.num_row_groups):
            yield path, number, metadata.row_group(number)


def open_corpus(
    session: Session, source: Sequence[str] | DataFrame, index: str | None, options: CorpusOptions, run: Run
) -> TextCorpus | IndexCorpus:
    """The index if one is named, and otherwise the text."""
    if index is not None:
        return IndexCorpus.open(session, index, options, run).as_needed_by(options)
    if options.as_of is not None:
        raise InputError("--as-of picks a version of an index, so it needs --index.")
    return TextCorpus.open(session, source, options, Tokenizer.load(options), run)


def is_index(session: Session, location: str) -> bool:
    return file_system(session, location).exists(f"{folder_path(location)}/{INDEX_FILE}")


def _from_spark(convert: Any, batches: Iterator[pa.RecordBatch], _: Counter[str]) -> Iterator[Any]:
    for batch in batches:
        yield from convert(batch, -1)


def _from_file(convert: Any, group: _RowGroup, _: Counter[str]) -> Iterator[Any]:
    with opened(group.path) as file:
        try:
            parquet = pq.ParquetFile(file, read_dictionary=[_TOKEN_COLUMN], page_checksum_verification=True)
            columns = [name for name in shards.COLUMNS if name in parquet.schema_arrow.names]
            table = parquet.read_row_group(group.number, columns, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise _damaged(group.path, error) from None
    for batch in table.to_batches():
        yield from convert(batch, group.unit)


def _first_columns(batches: Iterator[pa.RecordBatch], _: Counter[str]) -> Iterator[pa.Array]:
    return (batch[0] for batch in batches)


def _ngrams_in(max_n: int, group: _RowGroup, _: Counter[str]) -> Iterator[pa.Array]:
    with opened(group.path) as file:
        try:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            for batch in parquet.iter_batches(row_groups=[group.number], columns=["n", "ngram"], use_threads=False):
                wanted = pc.less_equal(batch["n"], max_n)
                yield batch["ngram"].filter(wanted) if wanted.false_count else batch["ngram"]
        except (pa.ArrowException, OSError) as error:
            raise _damaged(group.path, error) from None


def _damaged(path: str, error: Exception) -> InputError:
    return InputError(f"The index's file {path} is damaged ({first_line(error)}). Restore it, or build a new index.")


def open_source(session: Session, corpus: CorpusSource, options: CorpusOptions, run: Run) -> TextCorpus | IndexCorpus:
    source = locations_or_frame(corpus, "corpus", session)
    index = source[0] if isinstance(source, list) and len(source) == 1 and is_index(session, source[0]) else None
    return open_corpus(session, source, index, options, run)
