"""Finding the files and tables of parses that a location names, and reading them on the driver."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ravenry.io import files, spark_tables
from ravenry.io.blocks import Faults
from ravenry.io.config import UTF8, Encoding
from ravenry.io.listing import File, Listing, list_inputs
from ravenry.io.names import suffixes
from ravenry.io.whole_files import opened
from ravenry.runtime.errors import InputError
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session
from ravenry.syntax.config import SyntaxOptions
from ravenry.syntax.reading.sentences import numbered_lines
from ravenry.syntax.reading.table import GENERATIONS, TRAINING

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_FLAGS = {TRAINING: "--corpus", GENERATIONS: "--generations"}


@dataclass
class ParseSource:
    """The parses of the training text, or of one `--generations`."""

    name: str
    listing: Listing = field(default_factory=Listing)
    frame: DataFrame | None = None
    parsers: set[str | None] = field(default_factory=set)
    """The parsers known before any row is read. None stands for files that record none."""
    encodings: dict[str, Encoding] = field(default_factory=dict)
    """Of each text file, by its path. Those that ravenry wrote are UTF-8, whatever the user named."""
    records: list[dict[str, Any]] = field(default_factory=list)
    """The `run.json` of each result of `parse` that was named."""

    @classmethod
    def open(cls, session: Session, given: Sequence[str] | DataFrame, side: str, options: SyntaxOptions) -> ParseSource:
        if not isinstance(given, Sequence):
            return cls(f"the {side} DataFrame", frame=given)
        source, locations = cls(", ".join(given)), []
        for location in given:
            if (record := read_run(session, location)) is not None:
                location = _table_of(record, location, side)
                source.records.append(record)
            locations.append(location)
        source.listing = list_inputs(session, locations, f"{side} input")
        writers = _writers(session, source.text_files)
        named = options.encoding_of_corpus if side == TRAINING else options.encoding_of_passages
        source.encodings = {path: UTF8 if record else named for path, record in writers.items()}
        source.parsers = {_parser_of(record) for record in (*source.records, *writers.values())}
        return source

    @property
    def text_files(self) -> list[File]:
        return [file for file in self.listing.files if suffixes(file.path)[0] != "parquet"]

    def tables(self, spark: SparkSession) -> list[DataFrame]:
        parquet = [file.path for file in self.listing.files if suffixes(file.path)[0] == "parquet"]
        tables = [spark_tables.open_table(spark, table) for table in self.listing.tables]
        return tables + ([spark_tables.load(spark, "parquet", parquet)] if parquet else []) + self._given_frames

    @property
    def has_tables(self) -> bool:
        return bool(self._given_frames or self.listing.tables) or len(self.text_files) < len(self.listing.files)

    @property
    def _given_frames(self) -> list[DataFrame]:
        return [] if self.frame is None else [self.frame]

    def fingerprint(self) -> dict[str, Any]:
        return {"name": self.name, **self.listing.fingerprint()}


def file_lines(session: Session, path: str, reading: files.Reading) -> Iterator[tuple[int, str]]:
    """A file's lines with their numbers, read on the driver."""
    with opened(session, path) as stream:
        yield from numbered_lines(files.read(path, stream, reading, Faults(reading.skip_bad)))


def _table_of(record: dict[str, Any], folder: str, side: str) -> str:
    if record.get("job") != "parse":
        raise InputError(f"{folder} holds the result of `ravenry {record.get('job')}`. Run `ravenry parse` first.")
    if record["settings"].get("sample"):
        raise InputError(f"{folder} holds only an estimate of the time. Run `ravenry parse` again without --sample.")
    if side not in record["inputs"]:
        raise InputError(f"{folder} holds no parsed {side} text. Run `ravenry parse` with {_FLAGS[side]}.")
    return f"{folder.rstrip('/')}/tables/{side}"


def _parser_of(record: dict[str, Any]) -> str | None:
    return record.get("inputs", {}).get("parser")


def _writers(session: Session, text_files: list[File]) -> dict[str, dict[str, Any]]:
    """By path, the `run.json` of the job that wrote each file, or nothing. A file has no room for its parser."""
    records = {folder: read_run(session, folder) or {} for folder in {os.path.dirname(f.path) for f in text_files}}
    named = ((file.path, *os.path.split(file.path)) for file in text_files)
    return {path: records[folder] if name in records[folder].get("files", ()) else {} for path, folder, name in named}
