"""`ravenry index`: building an index, or adding to one."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.corpus.index.manifest import Manifest
from ravenry.corpus.index.storage import Tables, open_tables
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import start_for_corpus
from ravenry.indexing.build import Build
from ravenry.indexing.config import IndexConfig, IndexOptions
from ravenry.indexing.losses import lost_by_rebuilding, outdated_content
from ravenry.io.walk import INDEX_FILE
from ravenry.report.numbers import counted, number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import folder_path, is_remote
from ravenry.runtime.results import RUN_FILE, is_unused
from ravenry.runtime.session import Session
from ravenry.search.methods import SEARCH_KERNELS

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_SCANS_PER_BUILD = 12
"""A build takes about as long as this many scans of its corpus."""


def index(job: Job, config: IndexConfig) -> Output:
    return write_index(job, config.corpus, config)


def write_index(job: Job, source: Sequence[str] | DataFrame, options: IndexOptions) -> Output:
    session, run, folder = job.session, job.run, folder_path(options.out)
    store = file_system(session, folder)
    committed = _existing(store, folder)
    earlier = committed if committed and committed.versions else None
    if earlier and options.append:
        earlier.check(options, folder, also=("ngrams", "format"))
        pending, tokenizer = earlier.model_copy(deep=True), earlier.tokenizer(store, folder, run)
        options = options.model_copy(update={"line_documents": earlier.settings["line_documents"]})
    else:
        if earlier and earlier.table_format != options.format:
            raise InputError(
                f"{folder} holds a {earlier.table_format} index. Match its --format, or choose another --out."
            )
        tokenizer = Tokenizer.load(options)
        settings = {**tokenizer.describe(), "line_documents": options.line_documents, "ngrams": options.ngrams}
        pending = Manifest(table_format=options.format, settings=settings)
    if options.lookup and is_remote(folder):
        raise InputError(
            f"Lookup shards are mapped into memory, so --out must be a local or mounted folder, not {folder}."
        )
    tables = open_tables(session, store, folder, pending.table_format)
    session.brief = pending.table_format == "parquet" and not is_remote(folder)
    corpus = TextCorpus.open(session, source, options, tokenizer, run)
    run.inputs["corpus"] = corpus.fingerprint()
    start_for_corpus(session, corpus, SEARCH_KERNELS, math.inf if options.ngrams else _SCANS_PER_BUILD)
    if earlier and not _can_append(session, corpus, earlier, tables, options):
        pending.versions = []
    changed = Build(job, store, folder, tables, committed, pending, options).update(corpus)
    summary = _summary(pending)
    return Output(
        {os.path.basename(folder): summary},
        page=job.page("report.html", manifest=pending, folder=folder),
        terminal=partial(_print_summary, summary, changed, options.out),
        attributes={"changed": changed},
        writes=changed or not store.exists(f"{folder}/{RUN_FILE}"),
    )


def _can_append(session: Session, corpus: TextCorpus, index: Manifest, tables: Tables, options: IndexOptions) -> bool:
    """If not, the index is built anew. Without --replace, that is refused where it would lose something."""
    if not options.append:
        if not options.replace and (lost := lost_by_rebuilding(session, corpus, index, tables)):
            raise InputError(
                f"Building the index {options.out} again would drop {lost}. Give --append to add to the index, or "
                "--replace to start afresh."
            )
        return False
    outdated = outdated_content(session, corpus, index, tables)
    if outdated and not options.replace:
        raise InputError(
            f"Appending to the index {options.out} would keep {outdated}. Give --replace, with the whole corpus, to "
            "build it again."
        )
    return not outdated


def _existing(store: FileSystem, folder: str) -> Manifest | None:
    manifest = Manifest.read(store, folder)
    if manifest is None and not is_unused(store.names(folder)):
        raise InputError(
            f"{folder} is not empty and has no {INDEX_FILE}, so it will not be replaced. "
            "Choose a new or empty folder for --out."
        )
    return manifest


def _summary(manifest: Manifest) -> dict[str, Any]:
    version = manifest.versions[-1]
    return {
        "version": version.version,
        "table_format": manifest.table_format,
        "settings": manifest.settings,
        "documents": version.census.documents,
        "tokens": version.census.tokens,
        "digest": version.digest,
        "distinct_ngrams": {str(n): rows for n, rows in version.ngram_rows.items()},
        "lookup_shards": sum(len(segment.shards) for segment in manifest.lookup_segments()),
    }


def _print_summary(summary: dict[str, Any], changed: bool, out: str) -> None:
    if not changed:
        print_line("Nothing was added: the index already holds all of this.")
    elif summary["distinct_ngrams"]:
        print_table(("n", "Distinct n-grams"), [(n, number(rows)) for n, rows in summary["distinct_ngrams"].items()])
    size = f"{counted(summary['tokens'], 'token')} in {counted(summary['documents'], 'document')}"
    lookup = f", {counted(summary['lookup_shards'], 'lookup shard')}" if summary["lookup_shards"] else ""
    print_line(f"Index: {out}, version {summary['version']}, {size}{lookup}")
