"""A corpus of files, tables and DataFrames, tokenized as it is read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from ravenry.corpus import spark_feeds
from ravenry.corpus.config import ReadSettings
from ravenry.corpus.tasks import unit_feed
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Feed, Origin, Part, Read, TokenBlock, tokenized
from ravenry.io import files, frames
from ravenry.io.blocks import BLOCK_BYTES, Faults
from ravenry.io.columns import Wanted
from ravenry.io.listing import File, Listing, list_inputs
from ravenry.report.lists import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.runtime.storage import is_remote

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_SPLIT_BYTES = 8 << 20
_SLOW_SPLIT_BYTES = 1 << 20
_MOST_SPLITS = 100_000
_COMPRESSION_RATIO = 4
_FILE_COST_BYTES = 16 << 10


class Unit(NamedTuple):
    """A local file, or a split of one."""

    part: Part
    stop: int
    size: int
    shape: files.Shape | None


@dataclass
class TextCorpus:
    name: str
    tokenizer: Tokenizer
    settings: ReadSettings
    listing: Listing = field(default_factory=Listing)
    frames: dict[str, DataFrame] = field(default_factory=dict)
    """Tables and DataFrames, by the name that their sources get."""
    known_rows: DataFrame | None = None
    """Rows of an index. Table rows that are among them are left out."""
    known_tokens: int | None = None
    _units: list[Unit] | None = None

    @classmethod
    def open(
        cls, session: Session, source: Sequence[str] | DataFrame, settings: ReadSettings, tokenizer: Tokenizer, run: Run
    ) -> TextCorpus:
        """List and check the corpus. Local files need no Spark for that."""
        if not isinstance(source, Sequence):
            return cls("DataFrame", tokenizer, settings, frames={"DataFrame": source})
        corpus = cls(", ".join(source), tokenizer, settings, list_inputs(session, source, "corpus"))
        listing = corpus.listing
        if not listing.tables and not any(file.size for file in listing.files):
            raise InputError(f"The corpus {corpus.name} is empty.")
        if listing.ignored:
            run.skipped["ignored_paths"] = len(listing.ignored)
            run.warn(
                f"Left out of the corpus, as hidden, unfinished or written by ravenry: {some(listing.ignored)}. "
                "To read a hidden file, name it with its own --corpus."
            )
        kinds: dict[str, list[str]] = {}
        for file in listing.files:
            kinds.setdefault(settings.corpus_format or files.suffixes(file.path)[0] or "text", []).append(file.path)
        if "text" in kinds and len(kinds) > 1:
            run.warn(f"The corpus mixes formats. Read as plain training text: {some(kinds['text'])}.")
        for path in (paths[0] for paths in kinds.values() if not is_remote(paths[0])):
            with files.opened(path) as stream:
                files.probe(path, stream, corpus.reading)
        return corpus

    @property
    def reading(self) -> files.Reading:
        settings = self.settings
        return files.Reading(
            Wanted(settings.text_column, settings.id_column),
            settings.corpus_format,
            line_documents=settings.line_documents,
            cuts_at_spaces=self.tokenizer.cuts_at_spaces,
            skip_bad=settings.skip_bad_records,
            block_bytes=min(BLOCK_BYTES, max(1, (settings.split_bytes or 2 * BLOCK_BYTES) // 2)),
            encoding=settings.encoding_of_corpus,
        )

    def fingerprint(self) -> dict[str, Any]:
        return {"name": self.name, **self.listing.fingerprint(), **self.tokenizer.describe()}

    def restricted(self, kept: Collection[str]) -> TextCorpus:
        """The same corpus with only these files and tables."""
        listing = Listing(
            [f for f in self.listing.files if f.path in kept], [t for t in self.listing.tables if t.name in kept]
        )
        return replace(self, listing=listing, frames={n: f for n, f in self.frames.items() if n in kept}, _units=None)

    def tables(self, spark: SparkSession) -> dict[str, DataFrame]:
        """The corpus's tables, opened once."""
        for table in self.listing.tables:
            if table.name not in self.frames:
                self.frames[table.name] = frames.open_table(spark, table)
        return self.frames

    def feeds(self, spark: SparkSession, only: Collection[Origin] | None = None) -> list[Feed]:
        feeds = self._feeds(spark, self.reading, only)
        return [feed._replace(blocks=partial(_tokenized, feed.blocks, self.tokenizer)) for feed in feeds]

    def text_feeds(self, spark: SparkSession) -> list[Feed]:
        """Feeds of `Read` items, not tokenized. A file that is one document comes in pieces that end at line ends."""
        return self._feeds(spark, replace(self.reading, cuts_at_spaces=False), None)

    def _feeds(self, spark: SparkSession, reading: files.Reading, only: Collection[Origin] | None) -> list[Feed]:
        feeds = []
        planned = self._planned()
        numbers = range(len(planned)) if only is None else sorted({origin.part.unit for origin in only} - {-1})
        if units := [planned[number] for number in numbers]:
            weights = [_weight(unit) * (1 if self.tokenizer.cuts_at_spaces else 16) for unit in units]
            small = {"least_task_bytes": 1} if self.settings.split_bytes else {}
            feeds.append(unit_feed(spark, units, weights, partial(_read_unit, reading), **small))
        if remote := [file for file in self.listing.files if is_remote(file.path)]:
            feeds += spark_feeds.remote_feeds(spark, remote, reading, self.settings.split_bytes, only)
        for name, frame in self.tables(spark).items():
            ids = None if only is None else {origin.id for origin in only if origin.part.file == name}
            if ids is None or ids:
                feeds.append(spark_feeds.table_feed(frame, name, reading, ids, self.known_rows))
        return feeds

    def splits_documents(self) -> bool:
        """Whether a file that is one document may be read in several parts."""
        split = any(unit.part.split and unit.shape and unit.shape.format == "text" for unit in self._planned())
        return not self.settings.line_documents and (split or any(is_remote(file.path) for file in self.listing.files))

    def _planned(self) -> list[Unit]:
        if self._units is None:
            self._units = self._plan([file for file in self.listing.files if not is_remote(file.path)])
        return self._units

    def _plan(self, local: list[File]) -> list[Unit]:
        usual = _SPLIT_BYTES if self.tokenizer.cuts_at_spaces else _SLOW_SPLIT_BYTES
        step = self.settings.split_bytes or max(usual, sum(file.size for file in local) // _MOST_SPLITS)
        units: list[Unit] = []
        for file in local:
            shape = None
            if file.size > step and not files.suffixes(file.path)[1]:
                with files.opened(file.path) as stream:
                    shape = files.probe(file.path, stream, self.reading)
            split = shape is not None and shape.splittable
            for start in range(0, file.size, step) if split else (0,):
                stop = min(start + step, file.size) if split else file.size
                units.append(Unit(Part(file.path, start, split, len(units)), stop, file.size, shape))
        return units


def _weight(unit: Unit) -> int:
    format, compression = files.suffixes(unit.part.file)
    ratio = _COMPRESSION_RATIO if compression or format == "parquet" else 1
    return (unit.stop - unit.part.start) * ratio + _FILE_COST_BYTES


def _read_unit(reading: files.Reading, unit: Unit, skipped: Counter[str]) -> Iterator[Read]:
    part = unit.part
    with files.opened(part.file) as stream:
        if stream.seek(0, 2) != unit.size:
            raise InputError(f"{part.file} changed size during the run. Wait until it is complete, and run again.")
        split = (part.start, unit.stop, unit.size) if part.split else None
        blocks = files.read(part.file, stream, reading, Faults(reading.skip_bad, skipped), unit.shape, split)
        yield from zip(repeat(part), blocks)


def _tokenized(read: Any, tokenizer: Tokenizer, batches: Any, skipped: Counter[str]) -> Iterator[TokenBlock]:
    return tokenized(read(batches, skipped), tokenizer)
