"""One file of model outputs: the original's JSON Lines, or a table with the same columns.

Only the fields named here are read. `raw_output`, a pickle in the original's files, is never decoded.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from pydantic import ValidationError

from ravenry.books.config import MatchOptions
from ravenry.books.reading.prompts import Rules, explained
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.columns import Wanted
from ravenry.io.config import Encoding
from ravenry.io.fields import plain, value_at
from ravenry.io.files import Reading
from ravenry.io.listing import Listing
from ravenry.io.names import suffixes
from ravenry.io.passages import columns_of, first_rows
from ravenry.io.row_text import RowText, label
from ravenry.io.rows import Fields, RowSource, open_rows
from ravenry.io.whole_files import read_bytes, text_of
from ravenry.runtime.errors import InputError, check_format
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

FORMAT = 1
"""A model's answers about a book: `format` in each record."""
TABLE_FORMATS = ("csv", "tsv", "parquet", "arrow", "xlsx")
_FIELDS = ("output", "final_prompt", "rules", "format")
_KEYS = ("model", "trial", "book_id")
"""Columns of a table. The original's JSON Lines have these in their path."""
_UNDECODABLE = "records_with_invalid_utf8"
_ANY_BYTES = Encoding("latin-1")


class Row(NamedTuple):
    """What a file says of one output."""

    prompt_id: str
    id: str | None
    output: str | None
    final_prompt: str | None
    rules: Rules | None
    model: str | None = None
    trial: str | None = None
    book_id: str | None = None


@dataclass
class _ForgivingLastLine(Faults):
    """Holds back an unreadable line, which is no error if it turns out to be the last, and unfinished."""

    held: list[tuple[str, str, int, str]] = field(default_factory=list)

    def report(self, kind: str, cause: str, where: int | str | None, remedy: str = "") -> None:
        if kind in ("broken_json_lines", _UNDECODABLE) and isinstance(where, int):
            self.held.append((kind, cause, where, remedy))
        else:
            super().report(kind, cause, where, remedy)

    def release(self, encoding: Encoding) -> None:
        """Report the faults that are still held back."""
        for kind, cause, where, remedy in self.held:
            super().report(kind, cause, where, encoding.remedy if kind == _UNDECODABLE else remedy)


def read_output_file(session: Session, path: str, encoding: Encoding, skip_bad: bool, run: Run) -> list[Row]:
    """The rows in the order of the file."""
    is_table = suffixes(path)[0] in TABLE_FORMATS
    reading = Reading(Wanted("prompt_id", extras=_FIELDS + _KEYS * is_table), encoding=encoding)
    faults = Faults(skip_bad) if is_table else _ForgivingLastLine(skip_bad)
    with open_rows(session, path, reading, faults) as source:
        numbered = list(_rows(source, reading.wanted, faults))
    if isinstance(faults, _ForgivingLastLine):
        _settle_held_lines(session, path, faults, numbered[-1][0] if numbered else -1, encoding, run)
    run.skip(faults.counts, f"{path} has damaged records", "They were left out.")
    rows = [row for _, row in numbered]
    if len(rows) > (0 if is_table else 1) and all(row.output is None for row in rows):
        raise InputError(f"{path}: no record has text in its field `output`.")
    return rows


def _settle_held_lines(
    session: Session, path: str, faults: _ForgivingLastLine, last_good_line: int, encoding: Encoding, run: Run
) -> None:
    if faults.held and faults.held[-1][2] > last_good_line:
        # A cut may fall inside a character. A line that is whole and still cannot be decoded is in another encoding.
        undecodable = faults.held[-1][0] == _UNDECODABLE
        if not (undecodable and text_of(path, read_bytes(session, path), _ANY_BYTES).rstrip().endswith("}")):
            faults.held.pop()
            what = f"The last line of {path} is cut off or broken"
            run.skip({"cut_off_last_lines": 1}, what, "That output was left out.")
    try:
        faults.release(encoding)
    except BadInput as fault:
        raise fault.explained(path) from None


def _rows(source: RowSource, wanted: Wanted, faults: Faults) -> Iterator[tuple[int, Row]]:
    """Each row with its line, or with its number in a file that has no lines. Both count from 0."""
    path = source.name
    for prompt_id, id, number, line, values in RowText(wanted, columns_of(source, wanted), faults).records(source.rows):
        unit, place = ("row", number) if line is None else ("line", line)
        output, final_prompt, rules, format, *keys = (label(value_at(values, name)) for name in wanted.extras)
        if rules and format:
            check_format(path, format, FORMAT)
        try:
            own = _rules(rules) if rules else None
        except ValidationError as error:
            raise InputError(f"{path}, {unit} {place + 1}: the rules are invalid. {explained(error)}") from None
        yield place, Row(prompt_id, id, output, final_prompt, own, *(key and key.strip() for key in keys))


@cache
def _rules(text: str) -> Rules:
    return Rules.model_validate_json(text)


def holds_generations(session: Session, location: str, listing: Listing, options: MatchOptions) -> bool:
    """Whether it is a file or a table that lacks this audit's columns. A folder is looked at only with `--unfiled`."""
    if not listing.files:
        return bool(listing.tables)
    path = listing.files[0].path
    if not options.unfiled and os.path.basename(path) != os.path.basename(location):
        return False
    columns = _columns(session, path, options)
    return not ({"prompt_id", "output"} <= columns or "book_id" in columns)


def _columns(session: Session, path: str, options: MatchOptions) -> set[str]:
    reading = Fields.named(["prompt_id", "book_id"]).reading(options.encoding_of_passages, "either")
    try:
        with open_rows(session, path, reading, Faults(True)) as source:
            rows = [row.values for row in first_rows(source) if isinstance(row.values, dict)]
            return {plain(name) for row in [source.columns or (), *rows] for name in row}
    except InputError:  # if the file is damaged, its reader says so
        return set()
