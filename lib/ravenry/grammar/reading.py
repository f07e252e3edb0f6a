"""Small files read on the driver through the guarded reader, with the place of each record kept for messages."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ravenry.grammar.tables import FORMAT
from ravenry.io import files
from ravenry.io.blocks import Faults, Records
from ravenry.io.columns import Wanted
from ravenry.io.listing import Listing, list_inputs
from ravenry.io.whole_files import read_bytes
from ravenry.report.lists import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import open_store
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import find_step

_NOTES = re.compile(r"(readme|licen[cs]e|notice)\b.*|.*\.md", re.IGNORECASE)


class Record(NamedTuple):
    where: str
    """The file and the line or row."""
    text: str
    fields: dict[str, str]
    """The wanted extra columns that are not blank."""


def parse_records(path: str, data: bytes, wanted: Wanted, format: str | None = None) -> list[Record]:
    """The records of a file's bytes, without white space around their values."""
    reading = files.Reading(wanted, format, line_documents=True, passages=True)
    records = []
    for block in files.read(path, io.BytesIO(data), reading, Faults()):
        assert isinstance(block, Records)
        unit, numbers = ("row", block.rows) if block.lines is None else ("line", block.lines)
        for at, (number, text) in enumerate(zip(numbers.tolist(), block.texts.to_pylist(), strict=True)):
            fields = {name: value for name, values in block.extras.items() if (value := (values[at] or "").strip())}
            records.append(Record(f"{path}, {unit} {number + 1}", text.strip(), fields))
    return records


def read_lines(session: Session, path: str) -> list[Record]:
    """Every line, blank ones included."""
    return parse_records(path, read_bytes(session, path), Wanted(), "text")


def read_lines_or_table(session: Session, path: str, wanted: Wanted) -> tuple[list[Record], bool]:
    """A text file's lines or another file's records, and whether they are lines."""
    data, format = read_bytes(session, path), files.suffixes(path)[0]
    if format in (None, "text"):
        lines = parse_records(path, data, Wanted(), "text")
        if not next((line.text for line in lines if line.text), "").startswith('{"'):
            return lines, True
        format = "jsonl"
    return parse_records(path, data, wanted, format), False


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
    notes = [file for file in listing.files if _NOTES.fullmatch(os.path.basename(file.path))]
    if len(notes) < len(listing.files):
        listing.files = [file for file in listing.files if file not in notes]
        listing.ignored += [file.path for file in notes]
    if listing.ignored:
        run.skipped["ignored_paths"] += len(listing.ignored)
        run.warn(f"Not read as {what}, being notes or hidden files: {some(listing.ignored)}.")
    return listing
