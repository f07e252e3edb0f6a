"""`ravenry index`: building an index, or adding to one."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contract.released_results import DictResult
from ravenry.corpus.census import Census
from ravenry.corpus.index import shards
from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.index.manifest import Manifest, Store, Version, definition_path
from ravenry.corpus.index.storage import NGRAMS, TOKENS, Tables, open_tables
from ravenry.corpus.index.writing import Produced
from ravenry.corpus.places import Extents
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import TokenBlock, over_corpus
from ravenry.indexing.config import IndexConfig, IndexOptions
from ravenry.indexing.survey import new_files, survey
from ravenry.io.walk import INDEX_FILE
from ravenry.report.numbers import counted, number
from ravenry.report.page import render_page
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime import swap
from ravenry.runtime.errors import InputError
from ravenry.runtime.lock import run_lock
from ravenry.runtime.paths import folder_path, is_remote
from ravenry.runtime.record import Run
from ravenry.runtime.results import RUN_FILE, is_unused, open_store, refuse_hub, summary_json, to_json
from ravenry.runtime.session import Session
from ravenry.search.methods import SEARCH_KERNELS
from ravenry.search.ngrams.counting import count_ngrams

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def run_index(config: IndexConfig, spark: SparkSession | None = None) -> DictResult:
    """Run `ravenry index`. The result is also a dict of what `summary.json` says of the index, with `changed` added.

    json` says of the index, with `changed` added.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.IndexConfig(corpus=["train/"], out="out/index")
        ravenry.run_index(config, spark).summary
    """
    return write_index(Session(spark, config.spark_conf), config.corpus, config)


def write_index(session: Session, source: Sequence[str] | DataFrame, options: IndexOptions) -> DictResult:
    run, folder = Run("index", options), folder_path(options.out)
    session.delta |= options.format == "delta"  # before a remote folder makes Spark start
    store = open_store(session, folder)
    committed = _existing(store, folder)
    if options.append and committed and committed.versions:
        committed.check(options, folder, also=("ngrams", "format"))
        pending, tokenizer = committed.model_copy(deep=True), committed.tokenizer(store, folder, run)
        options = options.model_copy(update={"line_documents": committed.settings["line_documents"]})
    else:
        if committed and committed.versions and committed.table_format != options.format:
            raise InputError(
                f"{folder} holds a {committed.table_format} index. Match its --format, or choose another --out."
            )
        tokenizer = Tokenizer.load(options)
        settings = {**tokenizer.describe(), "line_documents": options.line_documents, "ngrams": options.ngrams}
        pending = Manifest(table_format=options.format, settings=settings)
    tables = open_tables(session, store, folder, pending.table_format)
    session.brief = pending.table_format == "parquet" and not is_remote(folder)
    corpus = TextCorpus.open(session, source, options, tokenizer, run)
    run.inputs["corpus"] = corpus.fingerprint()
    session.start(SEARCH_KERNELS)
    changed = _Build(session, run, store, folder, tables, committed, pending).add(corpus)
    summary = _summary(pending)
    if changed or not store.exists(f"{folder}/{RUN_FILE}"):
        store.replace(f"{folder}/summary.json", summary_json({os.path.basename(folder): summary}).encode())
        page = render_page("ravenry.indexing", "report.html", run, manifest=pending, folder=folder)
        store.replace(f"{folder}/report.html", page.encode(errors="backslashreplace"))
        store.replace(f"{folder}/{RUN_FILE}", to_json(run.as_json()).encode())
    return DictResult(session, folder, {**summary, "changed": changed})


def _existing(store: Store, folder: str) -> Manifest | None:
    refuse_hub(folder)
    if not is_remote(folder):
        swap.check_writable(folder)
    manifest = Manifest.read(store, folder)
    if manifest is None and not is_unused(store.names(folder)):
        raise InputError(
            f"{folder} is not empty and has no {INDEX_FILE}, so it will not be replaced. "
            "Choose a new or empty folder for --out."
        )
    return manifest


class _Build:
    def __init__(
        self,
        session: Session,
        run: Run,
        store: Store,
        folder: str,
        tables: Tables,
        committed: Manifest | None,
        pending: Manifest,
    ) -> None:
        self._run, self._store, self._folder, self._tables = run, store, folder, tables
        self._committed, self._pending = committed, pending
        self._session, self._spark = session, run.spark(session)

    def add(self, corpus: TextCorpus) -> bool:
        """Add what is new in the corpus as the next version. False if nothing is."""
        spark, run, pending = self._spark, self._run, self._pending
        with run.step("Checking the corpus", spark):
            files = new_files(
                spark, corpus.listing.files, [file for version in pending.versions for file in version.files]
            )
            if known := len(corpus.listing.files) - len(files):
                run.skipped["files_already_indexed"] = known
            names = list(corpus.tables(spark))
            corpus = corpus.restricted({*(file.path for file in files), *names})
            if names and pending.versions:
                corpus = replace(corpus, known_rows=self._tables.frame(pending, TOKENS))
            found, skipped = survey(spark, corpus)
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
        steps = [(feed.frame, partial(_rows, feed.blocks, write_rows)) for feed in corpus.feeds(spark)]
        with self._changing() as committed:
            pending.versions.append(
                Version(version=number, created=created, files=files, tables=names, skipped=skipped, census=Census())
            )
            self._write(committed, Produced(list(steps), shards.SPARK_SCHEMA), corpus.tokenizer)
            corpus.check_unchanged(spark)
        return True

    def _write(self, committed: Manifest, rows: Produced, tokenizer: Tokenizer) -> None:
        spark, run, pending, version = self._spark, self._run, self._pending, self._pending.versions[-1]
        index = IndexCorpus(self._folder, tokenizer, pending, self._tables, True)
        with run.step("Writing the tokens", spark):
            self._tables.write(committed, pending, TOKENS, rows)
            version.census = over_corpus(spark, index, _census, _total)[0]
        if k := pending.settings["ngrams"]:
            with run.step("Counting the n-grams", spark):
                self._tables.write(committed, pending, NGRAMS, count_ngrams(spark, index, k))
                counted = self._tables.ngram_rows(pending)
                version.ngram_rows = {n: counted.get(n, 0) for n in range(1, k + 1)}
        if tokenizer.definition:
            self._store.replace(definition_path(self._folder, pending.settings), tokenizer.definition.encode())

    @contextmanager
    def _changing(self) -> Iterator[Manifest]:
        """Hold the index while the block writes, and then commit. Yields the manifest that stays valid until then."""
        store, folder, committed = self._store, self._folder, self._committed
        with run_lock(self._session, folder):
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

    def _check_unchanged(self, expected: Manifest | None) -> None:
        if Manifest.read(self._store, self._folder) != expected:
            raise InputError(f"Another run changed the index {self._folder} during this one. Run this one again.")


def _rows(blocks: Any, write_rows: Any, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return write_rows(blocks(batches, Counter()))


def _census(blocks: Iterator[TokenBlock]) -> Census:
    return _total(block.census(block.part.start == 0) for block in blocks)


def _total(counts: Iterable[Census]) -> Census:
    return sum(counts, Census())


def _summary(manifest: Manifest) -> dict[str, Any]:
    version = manifest.versions[-1]
    return {
        "version": version.version,
        "table_format": manifest.table_format,
        "settings": manifest.settings,
        "documents": version.census.documents,
        "tokens": version.census.tokens,
        "distinct_ngrams": {str(n): rows for n, rows in version.ngram_rows.items()},
    }


def print_summary(result: DictResult, config: IndexConfig) -> None:
    if not result["changed"]:
        print_line("Nothing was added: the index already holds all of this.")
    elif result["distinct_ngrams"]:
        print_table(("n", "Distinct n-grams"), [(n, number(rows)) for n, rows in result["distinct_ngrams"].items()])
    size = f"{counted(result['tokens'], 'token')} in {counted(result['documents'], 'document')}"
    print_line(f"Index: {config.out}, version {result['version']}, {size}")
