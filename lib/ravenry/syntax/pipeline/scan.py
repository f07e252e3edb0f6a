"""Streaming the training parses past the generated items. Tasks return only what they saw of those items."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from ravenry.corpus.config import ReadSettings
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Part
from ravenry.io.blocks import Faults
from ravenry.io.listing import Listing
from ravenry.runtime.paths import is_remote
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import Shipped, ship
from ravenry.runtime.tasks import Feed, over_feeds
from ravenry.syntax.config import Scheme, SyntaxOptions
from ravenry.syntax.method.census import ParseCensus
from ravenry.syntax.method.inventory import Inventory, Sieve, Sightings
from ravenry.syntax.method.items import arc_items, tree_items
from ravenry.syntax.method.labels import sentence_to_stanford
from ravenry.syntax.method.parses import ParsedSentence
from ravenry.syntax.reading.sentences import by_lines, file_sentences, is_conllu, numbered_lines, table_sentences
from ravenry.syntax.reading.sources import ParseSource, file_lines
from ravenry.syntax.reading.table import select_parses

if TYPE_CHECKING:
    pass

_BLOCK_SENTENCES = 1000
_PEEKED_SENTENCES = 200
_NEVER_SPLIT = 1 << 62


class Block(NamedTuple):
    sentences: list[ParsedSentence]
    rows: pa.RecordBatch | None = None
    """The table rows that they are from, if they are not from a file."""


class ScannedParses(NamedTuple):
    evidence: Sightings
    census: ParseCensus


def peek(session: Session, training: ParseSource, options: SyntaxOptions) -> ParseCensus:
    """The start of the first local file, so that most mistakes are found before Spark starts."""
    census = ParseCensus(training.name, set(training.parsers))
    for file in islice((file for file in training.text_files if file.size and not is_remote(file.path)), 1):
        skip = options.skip_bad_records
        reading = replace(by_lines(training.encodings[file.path]), skip_bad=skip, passages=False)
        lines = file_lines(session, file.path, reading)
        census.add_file(list(islice(file_sentences(Part(file.path), lines, Faults(skip)), _PEEKED_SENTENCES)))
    return census


def scan(
    session: Session, training: ParseSource, inventory: Inventory, scheme: Scheme, options: SyntaxOptions
) -> tuple[ScannedParses, Counter[str]]:
    """One pass over the training parses. Also returns the counts of skipped input."""
    with ship(session, inventory) as shipped:
        work = partial(_sift, shipped, scheme, training.name)
        scanned, skipped = over_feeds(session, _feeds(session, training, options), work, _merged)
    scanned.census.parsers |= training.parsers
    return scanned, skipped


def _feeds(session: Session, training: ParseSource, options: SyntaxOptions) -> list[Feed]:
    skip = options.skip_bad_records
    blocks = partial(_table_blocks, training.name, skip)
    feeds = [Feed(select_parses(frame, training.name), blocks) for frame in training.tables(session.get())]
    # A CoNLL-U sentence spans lines, so those files are read whole.
    listings: defaultdict[tuple[int | None, str], Listing] = defaultdict(Listing)
    for file in training.text_files:
        split_bytes = _NEVER_SPLIT if is_conllu(file.path) else options.split_bytes
        listings[split_bytes, training.encodings[file.path].name].files.append(file)
    for (split_bytes, encoding), listing in listings.items():
        settings = ReadSettings(
            corpus_format="text",
            line_documents=True,
            skip_bad_records=skip,
            split_bytes=split_bytes,
            corpus_encoding=encoding,
        )
        for feed in TextCorpus(training.name, Tokenizer(), settings, listing).text_feeds(session):
            feeds.append(feed._replace(blocks=partial(_file_blocks, feed.blocks, skip)))
    return feeds


def _table_blocks(name: str, skip: bool, batches: Iterator[pa.RecordBatch], skipped: Counter[str]) -> Iterator[Block]:
    for batch in batches:
        for start in range(0, len(batch), _BLOCK_SENTENCES):
            rows = batch.slice(start, _BLOCK_SENTENCES)
            yield Block(table_sentences(rows, name, Faults(skip, skipped)), rows)


def _file_blocks(
    read: Callable[..., Iterator[Any]], skip: bool, batches: Iterator[pa.RecordBatch], skipped: Counter[str]
) -> Iterator[Block]:
    for part, reads in groupby(read(batches, skipped), key=lambda read: read[0]):
        sentences = file_sentences(part, numbered_lines(block for _, block in reads), Faults(skip, skipped))
        while block := list(islice(sentences, _BLOCK_SENTENCES)):
            yield Block([sentence for sentence in block if not sentence.is_blank])


def _sift(inventory: Shipped[Inventory], scheme: Scheme, name: str, blocks: Iterable[Block]) -> ScannedParses:
    sieve, census = Sieve(inventory.get()), ParseCensus(name)
    for sentences, rows in blocks:
        if rows is None:
            census.add_file(sentences)
            sentences = [sentence_to_stanford(sentence, scheme) for sentence in sentences]
        else:
            census.add_table(sentences, rows)
        tree_items([tree for sentence in sentences for tree in sentence.trees], sieve)
        arc_items([arcs for sentence in sentences for arcs in sentence.arcs], sieve)
    return ScannedParses(sieve.evidence, census)


def _merged(results: list[ScannedParses]) -> ScannedParses:
    for other in results[1:]:
        results[0].evidence.absorb(other.evidence)
        results[0].census.absorb(other.census)
    return results[0]
