"""Changing an index: a new version, or lookup shards for what it holds. Each change is committed whole.

A build reads the corpus twice: once to check it and measure its splits, and once to write. A second build of the same
index is refused while one is writing.

An append leaves out a file that is indexed already, or that has the same name and content as one. Of a table, it adds
the rows whose id and text are not there yet. If nothing is new, nothing is written. It tokenizes only the new text, but
counts the n-grams of the whole index again.

It refuses a file whose content has changed, and a table from which an indexed row was deleted or in which one was
changed. Files on the hub are compared by content, and other remote files by size and time. With `--replace` too, such
an append builds the index anew from the corpus given, with the same settings.

Building anew needs `--replace` if the index has several versions, or holds a file or a row that the corpus no longer
has in the same state.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial

from ravenry.contract.runner import Job
from ravenry.corpus.census import Census
from ravenry.corpus.config import ReadSettings
from ravenry.corpus.digest import combined
from ravenry.corpus.index import shards
from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.index.manifest import LookupSegment, Manifest, Version, definition_path
from ravenry.corpus.index.storage import NGRAMS, TOKENS, Tables
from ravenry.corpus.index.writing import Produced
from ravenry.corpus.places import Extents
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Corpus, TokenBlock, over_corpus
from ravenry.indexing.config import IndexOptions
from ravenry.indexing.lookup_build import build_segment, tidy_segments
from ravenry.indexing.survey import new_files, survey
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import is_remote
from ravenry.search.ngrams.counting import count_ngrams

_READ_SETTINGS = set(ReadSettings.model_fields)


class Build:
    def __init__(
        self,
        job: Job,
        store: FileSystem,
        folder: str,
        tables: Tables,
        committed: Manifest | None,
        pending: Manifest,
        options: IndexOptions,
    ) -> None:
        self._run, self._store, self._folder, self._tables = job.run, store, folder, tables
        self._committed, self._pending = committed, pending
        self._job, self._session = job, job.session
        self._shard_tokens = options.shard_tokens
        if pending.versions:
            self._has_lookup = bool(options.lookup or pending.versions[-1].lookup)
        else:
            self._has_lookup = options.lookup is not False and not is_remote(folder)

    def update(self, corpus: TextCorpus) -> bool:
        """False if the index stays as it was."""
        lacks_lookup = self._has_lookup and bool(self._pending.versions) and not self._pending.versions[-1].lookup
        if lacks_lookup:
            self._add_lookup(corpus)
        return self._add_version(corpus) or lacks_lookup

    def _add_lookup(self, corpus: TextCorpus) -> None:
        """For all that the index holds already. Only the files that it was built from have the text."""
        session, pending, latest = self._session, self._pending, self._pending.versions[-1]
        indexed = [file for version in pending.versions for file in version.files]
        paths = {file.path for file in indexed}
        given = [file for file in corpus.listing.files if file.path in paths]
        new_files(session, given, indexed)  # refuses one that has changed
        source: Corpus = corpus.restricted(paths)
        if len(given) < len(paths) or any(version.tables for version in pending.versions):
            source = IndexCorpus(self._folder, corpus.tokenizer, pending, self._tables)
            self._run.warn(
                "The index holds tables, or files that --corpus does not name, so its lookup shards get tokens but no "
                "text. To see sources as they were written, build it again with --replace."
            )
        with self._changing():
            latest.lookup = self._build_lookup(source, latest.census.tokens)
        self._committed = pending.model_copy(deep=True)

    def _build_lookup(self, corpus: Corpus, tokens: int) -> LookupSegment:
        """A build that repeats one that was stopped has the same identity, and no other has."""
        reading = (
            corpus.settings.model_dump(mode="json", include=_READ_SETTINGS) if isinstance(corpus, TextCorpus) else None
        )
        identity = self._pending.versions[-1].version, self._pending.settings, corpus.fingerprint(), reading
        with self._step("Building the lookup shards"):
            return build_segment(self._session, corpus, self._folder, tokens, self._shard_tokens, identity)

    def _add_version(self, corpus: TextCorpus) -> bool:
        """Add what is new in the corpus as the next version. False if nothing is."""
        session, run, pending = self._session, self._run, self._pending
        with self._step("Checking the corpus"):
            files = new_files(
                session, corpus.listing.files, [file for version in pending.versions for file in version.files]
            )
            if known := len(corpus.listing.files) - len(files):
                run.skipped["files_already_indexed"] = known
            names = list(corpus.tables(session))
            corpus = corpus.restricted({*(file.path for file in files), *names})
            if names and pending.versions:
                corpus = replace(corpus, known_rows=self._tables.frame(pending, TOKENS))
            found, skipped = survey(session, corpus)
        run.skip(skipped, "Part of the corpus was skipped", "Text copied from there will count as novel.")
        if not pending.versions and not found.has_text:
            raise InputError(f"The corpus {corpus.name} is empty: it holds no tokens.")
        if not found.blocks:
            return False
        number = self._committed.versions[-1].version + 1 if self._committed and self._committed.versions else 0
        created = datetime.now(timezone.utc).isoformat(timespec="seconds")
        extents = Extents(found.sizes)
        write_rows = partial(
            shards.token_rows, extents=extents, following=found.following(extents), tokenizer=corpus.tokenizer
        )
        rows = Produced(corpus.feeds(session), write_rows, shards.SPARK_SCHEMA)
        tokens_before = pending.versions[-1].census.tokens if pending.versions else 0
        digest = combined(pending.versions[-1].digest, found.digest) if pending.versions else found.digest
        with self._changing() as committed:
            pending.versions.append(
                Version(
                    version=number,
                    created=created,
                    files=files,
                    tables=names,
                    skipped=skipped,
                    census=Census(),
                    digest=digest,
                )
            )
            self._write(committed, rows, corpus.tokenizer)
            if self._has_lookup:
                added = pending.versions[-1]
                added.lookup = self._build_lookup(corpus, added.census.tokens - tokens_before)
            corpus.check_unchanged(session)
        return True

    def _write(self, committed: Manifest, rows: Produced, tokenizer: Tokenizer) -> None:
        session, pending, version = self._session, self._pending, self._pending.versions[-1]
        index = IndexCorpus(self._folder, tokenizer, pending, self._tables, True)
        with self._step("Writing the tokens"):
            self._tables.write(committed, pending, TOKENS, rows)
            version.census = over_corpus(session, index, _census, _total)[0]
        if k := pending.settings["ngrams"]:
            with self._step("Counting the n-grams"):
                self._tables.write(committed, pending, NGRAMS, count_ngrams(session.get(), index, k))
                counted = self._tables.ngram_rows(pending)
                version.ngram_rows = {n: counted.get(n, 0) for n in range(1, k + 1)}
        if tokenizer.definition:
            self._store.pipe_file(definition_path(self._folder, pending.settings), tokenizer.definition.encode())

    @contextmanager
    def _changing(self) -> Iterator[Manifest]:
        """Hold the index while the block writes, and then commit. Yields the manifest that stays valid until then."""
        store, folder, committed = self._store, self._folder, self._committed
        self._job.lock()
        self._check_unchanged(committed)
        if not (committed and committed.versions):  # claim the folder, so that a rerun knows its leftovers are ours
            committed = self._pending.model_copy(update={"versions": []})
            committed.commit(store, folder)
        self._tables.tidy(committed)
        yield committed
        self._check_unchanged(committed)
        self._tables.publish(self._pending)
        self._pending.commit(store, folder)
        self._tables.tidy(self._pending)
        if not is_remote(folder):
            tidy_segments(folder, self._pending)

    def _step(self, label: str) -> AbstractContextManager[None]:
        return self._run.step(label, self._run.spark_if_used(self._session))

    def _check_unchanged(self, expected: Manifest | None) -> None:
        if Manifest.read(self._store, self._folder) != expected:
            raise InputError(f"Another run changed the index {self._folder} during this one. Run this one again.")


def _census(blocks: Iterator[TokenBlock]) -> Census:
    return _total(block.census(block.part.start == 0) for block in blocks)


def _total(counts: Iterable[Census]) -> Census:
    return sum(counts, Census())
