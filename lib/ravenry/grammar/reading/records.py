"""Finding the audit's small files, and keeping the place of each of their records for messages."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from ravenry.contract.result import find_step
from ravenry.grammar.tables import FORMAT
from ravenry.io import rows
from ravenry.io.blocks import Row
from ravenry.io.config import UTF8, Encoding
from ravenry.io.listing import Listing, list_inputs
from ravenry.io.row_text import label
from ravenry.io.rows import Fields, RowSource, Values, open_rows
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.record import Run
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session


class PlacedRecord(NamedTuple):
    where: str
    """The file and the line or row."""
    text: str
    fields: dict[str, str]
    """The wanted extra columns that are not blank."""


def encoding_of(session: Session, path: str, given: Encoding) -> Encoding:
    """What ravenry wrote is UTF-8, whatever the flag says. A file that the user put beside it is not ours."""
    record = read_run(session, os.path.dirname(path))
    return UTF8 if record and os.path.basename(path) in record.get("files", ()) else given


def placed_records(source: RowSource, fields: Fields) -> list[PlacedRecord]:
    """The rows, without white space around their values. The first required field is their text."""

    def placed(values: Values, row: Row) -> PlacedRecord:
        texts = {name: (label(value) or "").strip() for name, value in values.items()}
        text = texts.pop(next(iter(fields.required)))
        return PlacedRecord(source.place_of(row), text, {name: value for name, value in texts.items() if value})

    if source.format == "text":
        return [PlacedRecord(source.place_of(row), row.values.strip(), {}) for row in source.rows]
    return list(fields.read(source, placed))


def read_records(session: Session, path: str, fields: Fields, encoding: Encoding) -> list[PlacedRecord]:
    with open_rows(session, path, fields.reading(encoding_of(session, path, encoding))) as source:
        return placed_records(source, fields)


def read_lines(session: Session, path: str, encoding: Encoding) -> list[PlacedRecord]:
    """Every line, blank ones included."""
    lines = rows.read_lines(session, path, encoding_of(session, path, encoding))
    return [PlacedRecord(f"{path}, line {number}", line.strip(), {}) for number, line in enumerate(lines, 1)]


def read_lines_or_table(
    session: Session, path: str, fields: Fields, encoding: Encoding
) -> tuple[list[PlacedRecord], bool]:
    """A text file's lines or another file's records, and whether they are lines."""
    with open_rows(session, path, fields.reading(encoding_of(session, path, encoding), "either")) as source:
        return placed_records(source, fields), source.format == "text"


def one_file(session: Session, location: str, what: str) -> str:
    listing = list_inputs(session, [location], what)
    if listing.tables or len(listing.files) != 1:
        raise InputError(f"The {what} {location} must be one file.")
    return listing.files[0].path


def written_by(session: Session, location: str, job: str) -> list[str] | None:
    """The entries of a result folder of `job`, with any that the user added; None for any other location."""
    return file_system(session, location).names(location) if find_step(session, location, [job], FORMAT) else None


def list_data(session: Session, locations: Sequence[str], what: str, run: Run) -> Listing:
    """The files at the locations, without the notes that come with a data set."""
    listing = list_inputs(session, locations, what)
    if prose := [file for file in listing.files if file.path.lower().endswith(".md") and len(listing.files) > 1]:
        listing.files = [file for file in listing.files if file not in prose]
        listing.notes += [file.path for file in prose]
    listing.tell(run, what)
    return listing
