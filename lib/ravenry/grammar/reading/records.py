"""Small files read on the driver through the guarded reader, with the place of each record kept for messages."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ravenry.grammar.tables import FORMAT
from ravenry.io import files
from ravenry.io.blocks import BadInput, Faults, Records
from ravenry.io.columns import Columns, Wanted, plain
from ravenry.io.config import UTF8, Encoding
from ravenry.io.listing import Listing, list_inputs
from ravenry.io.names import suffixes
from ravenry.io.whole_files import read_bytes
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import open_store, read_run
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import find_step


class PlacedRecord(NamedTuple):
    where: str
    """The file and the line or row."""
    text: str
    fields: dict[str, str]
    """The wanted extra columns that are not blank."""


@dataclass(frozen=True)
class Named(Wanted):
    """Columns that must be there. The first of `by_flag` is the text, and the others are among the extras."""

    by_flag: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, by_flag: Mapping[str, str], optional: Sequence[str] = ()) -> Named:
        (flag, text), *others = by_flag.items()
        extras = tuple(dict.fromkeys([*(name for _, name in others), *optional]))
        return cls(text, text_flag=flag, extras=extras, by_flag=tuple(by_flag.items()))

    def missing(self, columns: Iterable[str]) -> dict[str, str]:
        present = set(map(plain, columns))
        return {flag: name for flag, name in self.by_flag if plain(name) not in present}

    def choose(self, columns: Sequence[str], strings: Sequence[str] = ()) -> Columns:
        if missing := self.missing(columns):
            raise BadInput(
                f"there is no column {' and no '.join(map(repr, missing.values()))}",
                remedy=f"The columns are: {', '.join(columns[:40]) or 'none'}. "
                f"Name {'it' if len(missing) == 1 else 'them'} with {' and '.join(missing)}.",
            )
        return super().choose(columns, strings)


def encoding_of(session: Session, path: str, given: Encoding) -> Encoding:
    """What ravenry wrote is UTF-8, whatever the flag says. A file that the user put beside it is not ours."""
    record = read_run(session, os.path.dirname(path))
    return UTF8 if record and os.path.basename(path) in record.get("files", ()) else given


def table_format(path: str) -> str:
    """The format of a file that must be a table: CSV, unless its name says that it is not text."""
    format = suffixes(path)[0]
    return format if format in ("parquet", "arrow", "xlsx") else "csv"


def parse_records(path: str, data: bytes, wanted: Wanted, format: str, encoding: Encoding = UTF8) -> list[PlacedRecord]:
    """The records of a file's bytes, without white space around their values."""
    reading = files.Reading(wanted, format, line_documents=True, passages=True, encoding=encoding)
    records = []
    for block in files.read(path, io.BytesIO(data), reading, Faults()):
        assert isinstance(block, Records)
        unit, numbers = ("row", block.rows) if block.lines is None else ("line", block.lines)
        for at, (number, text) in enumerate(zip(numbers.tolist(), block.texts.to_pylist(), strict=True)):
            fields = {name: value for name, values in block.extras.items() if (value := (values[at] or "").strip())}
            records.append(PlacedRecord(f"{path}, {unit} {number + 1}", text.strip(), fields))
    return records


def read_records(session: Session, path: str, wanted: Wanted, format: str, encoding: Encoding) -> list[PlacedRecord]:
    return parse_records(path, read_bytes(session, path), wanted, format, encoding_of(session, path, encoding))


def read_lines(session: Session, path: str, encoding: Encoding) -> list[PlacedRecord]:
    """Every line, blank ones included."""
    return read_records(session, path, Wanted(), "text", encoding)


def read_lines_or_table(
    session: Session, path: str, wanted: Named, encoding: Encoding
) -> tuple[list[PlacedRecord], bool]:
    """A text file's lines or another file's records, and whether they are lines."""
    format = suffixes(path)[0]
    if format is None or format == "text":
        lines = read_lines(session, path, encoding)
        first = next((line.text for line in lines if line.text), "")
        if first.startswith('{"'):
            format = "jsonl"
        elif wanted.missing(re.split(r"[,;\t|]", first.replace('"', ""))):
            return lines, True
        else:  # a header, as in a spreadsheet that was saved as text
            format = "csv"
    return read_records(session, path, wanted, format, encoding), False


def one_file(session: Session, location: str, what: str) -> str:
    listing = list_inputs(session, [location], what)
    if listing.tables or len(listing.files) != 1:
        raise InputError(f"The {what} {location} must be one file.")
    return listing.files[0].path


def written_by(session: Session, location: str, job: str) -> list[str] | None:
    """The entries of a result folder of `job`, with any that the user added; None for any other location."""
    return open_store(session, location).names(location) if find_step(session, location, [job], FORMAT) else None


def list_data(session: Session, locations: Sequence[str], what: str, run: Run) -> Listing:
    """The files at the locations, without the notes that come with a data set."""
    listing = list_inputs(session, locations, what)
    if prose := [file for file in listing.files if file.path.lower().endswith(".md") and len(listing.files) > 1]:
        listing.files = [file for file in listing.files if file not in prose]
        listing.notes += [file.path for file in prose]
    listing.tell(run, what)
    return listing
